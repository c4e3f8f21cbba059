/* What the kinds of figure are built from. */
#ifndef PLOTS_CHARTS_H
#define PLOTS_CHARTS_H

#include "plots/figure.h"

/* The panels for which `usable` holds. If the figure has no room for all, each collective keeps an
 * even spread of its own, with a note and a warning. */
struct panels charts_choose(struct figure *figure, struct panels panels,
                            bool (*usable)(const struct record *record));

/* The same for kinds that compare: the panels that have rivals, unless none has. */
struct panels charts_choose_rivalled(struct figure *figure, struct panels panels);

/* A chart titled for the panel; and the same with an empty trace for each of its series. */
struct chart chart_begin_bare(struct figure *figure, const struct panel *panel,
                              enum figure_mark mark);
struct chart chart_begin(struct figure *figure, const struct panel *panel, enum figure_mark mark);

/* The trace of a record's series in a chart that chart_begin made for `panel`. */
struct chart_trace *chart_trace(const struct chart *chart, const struct panel *panel,
                                const struct record *record);

/* Adds a point, with the sign of any caveat of `record` (optional), and widens the axes for it. */
void chart_add_point(struct figure *figure, struct chart *chart, struct chart_trace *trace,
                     struct point point, const struct record *record);

/* Names the next place of an axis of places, and returns it. */
double chart_add_place(struct figure *figure, struct axis *axis, const char *label);

/* Names the next row of bars for a record and its value, and gives its `y`. False if there is no
 * room. */
bool chart_add_row(struct figure *figure, struct chart *chart, const struct record *record,
                   double value, double *y);

/* Adds the chart to the figure without its empty traces, as several if it has too many. */
void chart_finish(struct figure *figure, const struct chart *chart);

/* "message size", "ranks", "fpga.clock" */
const char *chart_axis_title(const struct figure *figure, int field);

/* The kinds. */
void charts_auto(struct figure *figure);
void charts_time(struct figure *figure);
void charts_scaling(struct figure *figure);
void charts_bandwidth(struct figure *figure);
void charts_bus_bandwidth(struct figure *figure);
void charts_speedup(struct figure *figure);
void charts_sweep(struct figure *figure);
void charts_winner(struct figure *figure);
void charts_distribution(struct figure *figure);
void charts_breakdown(struct figure *figure);
void charts_program(struct figure *figure);
void charts_model(struct figure *figure);
void charts_matrix(struct figure *figure);

#endif
