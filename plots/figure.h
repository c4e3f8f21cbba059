/* A figure as data: charts of traces of points. The kinds fill it, and script.h draws it. */
#ifndef PLOTS_FIGURE_H
#define PLOTS_FIGURE_H

#include "plots/axis.h"
#include "plots/style.h"
#include "reports/panel.h"

struct point {
    double x, y;
    double low, high; /* its interval or extent, along y for a line and otherwise x; NAN if none */
    const char *text; /* for a cell that has room; optional */
    const char *sign; /* of a caveat, or "" */
};

struct chart_trace {
    const char *name;
    struct style style;
    size_t order; /* in a legend or a split chart; it keeps a model with its measurement */
    struct {
        struct point *at;
        size_t count;
    } points;
};

struct traces {
    struct chart_trace *at;
    size_t count;
};

enum figure_mark {
    MARK_LINES,
    MARK_CURVES, /* lines with only a few markers */
    MARK_DOTS,   /* around the diagonal */
    MARK_BARS,   /* a row for each of the y axis's own ticks */
    MARK_STACKS, /* the same, with each trace a part of every row */
    MARK_CELLS,
};

struct chart {
    const char *title;
    const char
        *remark; /* on what it shows; optional, and a part of a title once the figure is made */
    enum figure_mark mark;
    struct axis x, y;
    const struct record *key; /* of its first case */
    bool unity;               /* has a rule at y = 1 */
    struct traces traces;
    struct traces bounds; /* these and the baseline are in each part, if the chart is split */
    const struct chart_trace *baseline; /* one of `traces`, until the chart is finished */
};

enum {
    FIGURE_MOST_CHARTS = 42,
};

struct figure {
    const struct layout *layout;
    struct pool *pool;
    const struct figure_kind *kind;
    const struct style *styles; /* by series */
    size_t most_charts;
    bool bounded;      /* lower bounds are drawn */
    bool extrapolated; /* every time is, which one note says in place of a sign on each */
    struct texts bound_names;
    const char *title; /* what all its charts share, and their own titles leave out */
    struct {
        struct chart *at;
        size_t count;
    } charts;
    struct texts notes;    /* stand under the charts */
    const char *cell_note; /* explains the texts of cells, where they fit */
    struct texts warnings; /* what was left out */
};

struct figure_kind {
    const char *name;
    const char *caption;
    const char *needs; /* for the error when there is nothing to draw */
    void (*fill)(struct figure *figure);
    bool (*worthwhile)(const struct layout *layout); /* beside the first, in a report */
    size_t overview;                                 /* the charts that it has there */
    bool bounded;                                    /* it can draw lower bounds */
};

/* The first is "auto". */
extern const struct figure_kind figure_kinds[13];

/* With about `most_charts` at most. Fails if the results hold nothing of this kind. */
int figure_make(struct figure *figure, const struct figure_kind *kind, const struct layout *layout,
                size_t most_charts, bool bounded, struct error *error);

#endif
