/* The gnuplot commands and data of one chart. */
#ifndef PLOTS_DRAWING_H
#define PLOTS_DRAWING_H

#include "plots/canvas.h"

#define TALLEST_FRAME_PT 190.0

/* The height that the chart wants at this width, with its axes but not its title or legend. Lines
 * and dots get a frame of at most `frame_pt`. */
double drawing_height_pt(struct pool *pool, const struct chart *chart, double width_pt,
                         double frame_pt);

/* The room that it wants left of its frame. */
double drawing_indent_pt(struct pool *pool, const struct chart *chart, double width_pt);

/* Whether it is a map whose cells have texts, and room for them at this width. */
bool drawing_has_cell_texts(struct pool *pool, const struct chart *chart, double width_pt);

/* `number` tells its data from that of the other charts. */
void drawing_write(const struct canvas *canvas, const struct chart *chart, size_t number,
                   struct box box);

#endif
