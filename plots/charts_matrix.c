/* The matrix of a case of pairs. A slow host is a row or a column, and a slow pair one cell. */
#include "common/numbers.h"
#include "plots/charts.h"
#include "reports/sections.h"

#include <math.h>

enum {
    MOST_SUSPECTS = 3,
    MOST_CELLS = 256,     /* along a side */
    MOST_WITH_TEXTS = 16, /* in a larger matrix, neighbours of one colour are drawn as one */
};

/* By a pair's time over the usual one. From light to dark, for greyscale, after the first. */
static const struct band {
    const char *name, *colour;
    double darkness, below;
} bands[] = {
    {"under 0.85", "#56b4e9", 0.16, 0.85}, {"usual", "#d8d8d8", 0.08, 1.15},
    {"1.15 to 1.5", "#f0b000", 0.22, 1.5}, {"1.5 to 3", "#d02000", 0.38, 3},
    {"over 3", "#400080", 0.54, INFINITY},
};

static bool has_matrix(const struct record *record)
{
    return json_array_size(
               json_object_get(record_detail(record, "measurement", "matrix"), "time_ns")) > 0 &&
           json_number_value(record_detail(record, "measurement", "usual_ns")) > 0;
}

/* LENGTH(bands) for a cell that has no time. */
static size_t band_of(double ratio)
{
    size_t band = 0;
    while (band < LENGTH(bands) && !(ratio > 0 && ratio < bands[band].below))
        band++;
    return band;
}

static void add_row(struct figure *figure, struct chart *chart, const json_t *row, double y,
                    double usual_ns)
{
    const size_t count = chart->x.own.count;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        const double ratio = json_number_value(json_array_get(row, first)) / usual_ns;
        const size_t band = band_of(ratio);
        while (count > MOST_WITH_TEXTS && last + 1 < count &&
               band_of(json_number_value(json_array_get(row, last + 1)) / usual_ns) == band)
            last++;
        const char *text =
            count > MOST_WITH_TEXTS ? NULL : pool_format(figure->pool, "%.*f", ratio < 9.95, ratio);
        if (band < LENGTH(bands))
            chart_add_point(
                figure, chart, &chart->traces.at[band],
                (struct point){(double)first, y, (double)first, (double)last, .text = text}, NULL);
    }
}

/* A large matrix has no room to name every host. */
static void note_suspects(struct figure *figure, const struct record *record)
{
    const json_t *suspects = record_detail(record, "measurement", "suspects");
    for (size_t i = 0; i < json_array_size(suspects) && i < MOST_SUSPECTS; i++) {
        const char *text = section_describe_suspect(figure->pool, json_array_get(suspects, i));
        texts_intern(figure->pool, &figure->notes, pool_format(figure->pool, "%s.", text));
    }
    if (json_array_size(suspects) > MOST_SUSPECTS)
        texts_intern(figure->pool, &figure->notes, "The report names more.");
}

static void add_matrix(struct figure *figure, const struct panel *panel,
                       const struct record *record)
{
    struct pool *pool = figure->pool;
    const json_t *matrix = record_detail(record, "measurement", "matrix"),
                 *rows = json_object_get(matrix, "time_ns");
    const double usual_ns = json_number_value(record_detail(record, "measurement", "usual_ns"));
    const bool of_ranks = record_is(record, FIELD_BETWEEN_NODES, "false");
    struct chart chart = chart_begin_bare(figure, panel, MARK_CELLS);
    chart.title = pool_format(pool, "%s%s%s", chart.title, *chart.title ? ", " : "",
                              layout_series_name(figure->layout, record->series));
    chart.remark = pool_format(pool, "time over the usual %s", units_time(pool, usual_ns));
    chart.x.title = "to";
    chart.y.title = "from";
    for (size_t i = 0; i < LENGTH(bands); i++)
        POOL_APPEND(pool, chart.traces) = (struct chart_trace){
            bands[i].name, .style = {bands[i].colour, .darkness = bands[i].darkness}, .order = i};
    for (size_t i = 0; i < json_array_size(rows) && i < MOST_CELLS; i++) {
        const char *host = json_string_value(json_array_get(json_object_get(matrix, "hosts"), i));
        const json_int_t rank =
            json_integer_value(json_array_get(json_object_get(matrix, "ranks"), i));
        const char *name = host && !of_ranks ? host : pool_format(pool, "rank %lld", rank);
        chart_add_place(figure, &chart.x, name);
    }
    for (size_t row = chart.x.own.count; row-- > 0;) /* the first stands at the top */
        add_row(figure, &chart, json_array_get(rows, row),
                chart_add_place(figure, &chart.y, chart.x.own.at[row].label), usual_ns);
    note_suspects(figure, record);
    const json_int_t each = json_integer_value(json_object_get(matrix, "nodes_per_cell"));
    if (each > 1)
        texts_intern(pool, &figure->notes,
                     pool_format(pool,
                                 "A cell is the slowest pair between %lld nodes and %lld others, "
                                 "from those named on.",
                                 each, each));
    chart_finish(figure, &chart);
}

void charts_matrix(struct figure *figure)
{
    const struct panels panels = charts_choose(figure, panels_along(figure->layout, 0), has_matrix);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++)
        for (size_t i = 0; i < panel->records.count; i++)
            if (panel->records.at[i]->ok && has_matrix(panel->records.at[i]))
                add_matrix(figure, panel, panel->records.at[i]);
}
