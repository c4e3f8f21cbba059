/* Pieces of a gnuplot script. Places on the page are in points from its top left corner. */
#ifndef PLOTS_CANVAS_H
#define PLOTS_CANVAS_H

#include "plots/figure.h"

#include <stdio.h>

struct canvas {
    FILE *stream;
    struct pool *pool;
    bool tex; /* LaTeX sets the text */
    bool svg;
};

struct box {
    double left, top, width, height;
};

/* Writes a gnuplot string that holds `text` and runs nothing. */
void canvas_quote(FILE *stream, const char *text);

/* The same for text that is shown. gnuplot reads a tick's label as a format. */
void canvas_string(const struct canvas *canvas, const char *text, bool tick);

/* One line of text with its middle at height `y`. `how` is "left", "center rotate" or the like. */
void canvas_label(const struct canvas *canvas, const char *text, double x, double y,
                  const char *how);

/* Wraps text into the box's width, centred or from the left. Returns the height that it took. */
double canvas_paragraph(const struct canvas *canvas, const char *text, struct box box,
                        bool centred);

/* The options that draw a line, or markers, in `style`. */
void canvas_line_style(const struct canvas *canvas, const struct style *style);
void canvas_point_style(const struct canvas *canvas, const struct style *style);

/* How much of its colour fills a cell of a map, for that to have its `darkness`. */
double canvas_cell_density(const struct style *style);

struct legend {
    struct key {
        const struct chart_trace *trace;
        enum figure_mark mark;
    } * at;
    size_t count;
};

/* Adds the chart's traces that the legend lacks, in their `order`. Bars are named where they stand.
 */
void legend_add(struct pool *pool, struct legend *legend, const struct chart *chart);

/* Draws it at the top of the box. Returns the height that it took. */
double legend_draw(const struct canvas *canvas, struct legend legend, struct box box);

#endif
