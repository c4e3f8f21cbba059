/* How a series looks. That follows from its name, so that it is the same in every figure. */
#ifndef PLOTS_STYLE_H
#define PLOTS_STYLE_H

#include "reports/layout.h"

enum {
    STYLE_COLOURS = 10,
};

enum stroke {
    STROKE_SOLID,  /* measured */
    STROKE_DOTTED, /* imported */
    STROKE_DASHED, /* modelled, with hollow markers */
    STROKE_CHAIN,  /* a lower bound, with no markers */
};

struct style {
    const char *colour; /* "#rrggbb" */
    int marker;         /* gnuplot's point type; 0 for none */
    enum stroke stroke;
    double darkness;  /* of a cell of a map in greyscale, from 0 to 1; its marker is black */
    const char *name; /* of its series, which a model shares with its measurement; optional */
};

/* One for each series of the layout, by its index. */
const struct style *styles_choose(const struct layout *layout);

struct style_list {
    struct style **at;
    size_t count;
};

/* How many names there are among them. */
size_t styles_count(struct pool *pool, struct style_list styles);

/* Where two names have one colour or marker, the later gets another as long as one is free. */
void styles_separate(struct style_list styles);

#endif
