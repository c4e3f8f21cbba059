#include "plots/charts.h"

#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_LINES = 7, /* in one chart */
    MOST_ROWS = 32, /* of bars, or of winners in a legend */
};

/* The figure itself says so too, since it travels without the warning. */
static void leave_out_series(struct figure *figure)
{
    texts_intern(figure->pool, &figure->notes, "Some series are left out.");
    texts_intern(figure->pool, &figure->warnings,
                 "there are too many series to show; --where chooses among them");
}

/* The charts that so many lines take, with the baseline in each. */
static size_t count_parts(size_t lines)
{
    return lines <= MOST_LINES ? lines > 0 : (size_t)divide_up((int64_t)lines - 1, MOST_LINES - 1);
}

static bool any(struct records records, bool (*usable)(const struct record *record))
{
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->ok && (!usable || usable(records.at[i])))
            return true;
    return false;
}

static bool same_collective(const struct panel *a, const struct panel *b)
{
    return record_compare(a->records.at[0], b->records.at[0], FIELD(FIELD_COLLECTIVE)) == 0;
}

struct panels charts_choose(struct figure *figure, struct panels panels,
                            bool (*usable)(const struct record *record))
{
    const size_t most = figure->most_charts;
    struct panels all = {panels.at, 0}, chosen = all; /* empty, but not NULL, for loops */
    int64_t collectives = 0, charts = 0;
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        if (!any(panel->records, usable))
            continue;
        collectives += all.count == 0 || !same_collective(panel, &all.at[all.count - 1]);
        charts += (int64_t)count_parts(panel->series.count);
        POOL_APPEND(figure->pool, all) = *panel;
    }
    if (charts <= (int64_t)most)
        return all;
    const int64_t quota = larger(1, (int64_t)(most * all.count) / larger(1, charts * collectives));
    for (size_t first = 0, end = 0; first < all.count && chosen.count < FIGURE_MOST_CHARTS;
         first = end) {
        while (end < all.count && same_collective(&all.at[first], &all.at[end]))
            end++;
        const int64_t count = (int64_t)(end - first), kept = smaller(count, quota);
        for (int64_t i = 0; i < kept; i++)
            POOL_APPEND(figure->pool, chosen) =
                all.at[end - 1 - (size_t)((kept - 1 - i) * (count - 1) / larger(1, kept - 1))];
    }
    if (chosen.count < all.count) {
        texts_add(figure->pool, &figure->notes, "These are %zu of %zu panels.", chosen.count,
                  all.count);
        texts_add(figure->pool, &figure->warnings,
                  "showing %zu of %zu panels; --where chooses others, and --by joins them",
                  chosen.count, all.count);
    }
    return chosen;
}

struct panels charts_choose_rivalled(struct figure *figure, struct panels panels)
{
    struct panels rivalled = {0};
    for (size_t i = 0; i < panels.count; i++)
        if (panel_has_rivals(&panels.at[i]))
            POOL_APPEND(figure->pool, rivalled) = panels.at[i];
    if (rivalled.count == 0)
        texts_add(figure->pool, &figure->warnings,
                  "no case has rivals to compare; --by KEY makes one of each value of a key");
    else if (rivalled.count < panels.count)
        texts_add(figure->pool, &figure->warnings,
                  "%zu of %zu panels have no rivals, and are not drawn",
                  panels.count - rivalled.count, panels.count);
    return charts_choose(figure, rivalled.count ? rivalled : panels, NULL);
}

struct chart chart_begin_bare(struct figure *figure, const struct panel *panel,
                              enum figure_mark mark)
{
    panel_note_unlike(figure->pool, panel, &figure->notes);
    return (struct chart){panel->heading, .mark = mark, .key = panel->rows.at[0].key};
}

struct chart chart_begin(struct figure *figure, const struct panel *panel, enum figure_mark mark)
{
    struct chart chart = chart_begin_bare(figure, panel, mark);
    for (size_t i = 0; i < panel->series.count; i++) {
        const struct series *series = panel->series.at[i];
        POOL_APPEND(figure->pool, chart.traces) = (struct chart_trace){
            layout_series_name(figure->layout, series), .style = figure->styles[series->index],
            .order = series->first->value[FIELD_LABEL]->order * figure->layout->series.count + i};
    }
    for (size_t i = 0; i < panel->series.count; i++)
        if (panel->series.at[i] == panel->baseline)
            chart.baseline = &chart.traces.at[i];
    return chart;
}

static int compare_series(const void *key, const void *member)
{
    const size_t a = ((const struct series *)key)->index,
                 b = (*(const struct series *const *)member)->index;
    return (a > b) - (a < b);
}

struct chart_trace *chart_trace(const struct chart *chart, const struct panel *panel,
                                const struct record *record)
{
    const struct series **found = bsearch(record->series, panel->series.at, panel->series.count,
                                          sizeof(struct series *[1]), compare_series);
    return &chart->traces.at[found - panel->series.at];
}

/* The sign of the record's caveat, which is explained under the figure; or "". */
static const char *note_caveat(struct figure *figure, const struct record *record)
{
    const struct caveat *caveat = record && !figure->extrapolated ? record->caveat : NULL;
    if (caveat)
        texts_intern(figure->pool, &figure->notes, caveat->note);
    return caveat ? caveat->sign : "";
}

void chart_add_point(struct figure *figure, struct chart *chart, struct chart_trace *trace,
                     struct point point, const struct record *record)
{
    struct axis x = chart->x, y = chart->y;
    if (!axis_include(&x, point.x) || !axis_include(&y, point.y)) {
        texts_intern(figure->pool, &figure->warnings,
                     "a logarithmic axis cannot show 0, so such points are left out");
        return;
    }
    struct axis *along = chart->mark == MARK_LINES ? &y : &x;
    if (!axis_include(along, point.low) || !axis_include(along, point.high))
        point.low = point.high = NAN;
    chart->x = x;
    chart->y = y;
    point.sign = note_caveat(figure, record);
    POOL_APPEND(figure->pool, trace->points) = point;
}

double chart_add_place(struct figure *figure, struct axis *axis, const char *label)
{
    const double place = (double)axis->own.count;
    axis->scale = SCALE_PLACES;
    axis_include(axis, place);
    POOL_APPEND(figure->pool, axis->own) = (struct tick){place, label};
    return place;
}

static int compare_traces(const void *first, const void *second)
{
    const struct chart_trace *a = first, *b = second;
    return (a->order > b->order) - (a->order < b->order);
}

/* Adds a chart of `traces`, between those that every part of it has. */
static void add_part(struct figure *figure, struct chart chart, const struct chart_trace *baseline,
                     struct traces traces)
{
    chart.traces = (struct traces){0};
    chart.baseline = NULL;
    if (baseline)
        POOL_APPEND(figure->pool, chart.traces) = *baseline;
    for (size_t i = 0; i < traces.count; i++)
        POOL_APPEND(figure->pool, chart.traces) = traces.at[i];
    for (size_t i = 0; i < chart.bounds.count; i++)
        POOL_APPEND(figure->pool, chart.traces) = chart.bounds.at[i];
    chart.x.title = chart.x.title ? layout_rename(figure->layout, chart.x.title) : NULL;
    chart.y.title = chart.y.title ? layout_rename(figure->layout, chart.y.title) : NULL;
    if (figure->charts.count < FIGURE_MOST_CHARTS)
        POOL_APPEND(figure->pool, figure->charts) = chart;
    else
        leave_out_series(figure);
}

static struct traces drawn_traces(struct pool *pool, const struct chart *chart,
                                  const struct chart_trace *except)
{
    struct traces traces = {0};
    for (size_t i = 0; i < chart->traces.count; i++)
        if (chart->traces.at[i].points.count && &chart->traces.at[i] != except)
            POOL_APPEND(pool, traces) = chart->traces.at[i];
    return traces;
}

static void add_parts(struct figure *figure, const struct chart *chart, size_t parts)
{
    const struct chart_trace *baseline =
        chart->baseline && chart->baseline->points.count ? chart->baseline : NULL;
    const struct traces traces = drawn_traces(figure->pool, chart, baseline);
    qsort(traces.at, traces.count, sizeof *traces.at, compare_traces);
    for (size_t part = 0; part < parts; part++) {
        const size_t first = part * traces.count / parts, end = (part + 1) * traces.count / parts;
        struct chart own = *chart;
        own.title = pool_format(figure->pool, "%s%spart %zu of %zu", chart->title,
                                *chart->title ? ", " : "", part + 1, parts);
        add_part(figure, own, baseline, (struct traces){traces.at + first, end - first});
    }
}

void chart_finish(struct figure *figure, const struct chart *chart)
{
    struct traces traces = drawn_traces(figure->pool, chart, NULL);
    if (chart->mark == MARK_CELLS && traces.count > MOST_ROWS) {
        traces.count = MOST_ROWS;
        leave_out_series(figure);
    }
    const bool splits =
        chart->mark == MARK_LINES || chart->mark == MARK_CURVES || chart->mark == MARK_DOTS;
    if (splits && count_parts(traces.count) > 1)
        add_parts(figure, chart, count_parts(traces.count));
    else if (traces.count > 0)
        add_part(figure, *chart, NULL, traces);
}

const char *chart_axis_title(const struct figure *figure, int field)
{
    return field == FIELD_BYTES ? "message size" : figure->layout->dataset->fields[field].name;
}

bool chart_add_row(struct figure *figure, struct chart *chart, const struct record *record,
                   double value, double *y)
{
    if (chart->y.own.count == MOST_ROWS) {
        leave_out_series(figure);
        return false;
    }
    *y = chart_add_place(
        figure, &chart->y,
        pool_format(figure->pool, "%s: %s%s", layout_series_name(figure->layout, record->series),
                    note_caveat(figure, record), units_format(value, chart->x.quantity).text));
    return true;
}
