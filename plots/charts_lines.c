/* The kinds that follow a value along an axis, or show it as bars where there is no axis. */
#include "plots/charts.h"
#include "reports/ranking.h"
#include "reports/rates.h"

#include <math.h>

/* A value and its interval. */
struct ordinate {
    double value, low, high;
};

typedef struct ordinate reader(const struct panel *panel, const struct case_row *row,
                               const struct record *record);

static struct ordinate read_time(const struct panel *panel, const struct case_row *row,
                                 const struct record *record)
{
    (void)row;
    const double time_ns = record_time(record, panel->statistic);
    if (!isnan(record->range[0]))
        return (struct ordinate){time_ns, time_ns * record->range[0], time_ns * record->range[1]};
    const bool median = panel->statistic == STATISTIC_MEDIAN;
    return (struct ordinate){time_ns, median ? record->time.ci95_low : NAN,
                             median ? record->time.ci95_high : NAN};
}

static bool has_bandwidth(const struct record *record)
{
    return !isnan(rate_of(record, RATE_BANDWIDTH, 1));
}

static bool has_bus_bandwidth(const struct record *record)
{
    return !isnan(rate_of(record, RATE_BUS, 1));
}

static struct ordinate as_rate(const struct record *record, enum rate rate, struct ordinate ns)
{
    return (struct ordinate){rate_of(record, rate, ns.value), rate_of(record, rate, ns.high),
                             rate_of(record, rate, ns.low)};
}

static struct ordinate read_bandwidth(const struct panel *panel, const struct case_row *row,
                                      const struct record *record)
{
    return as_rate(record, RATE_BANDWIDTH, read_time(panel, row, record));
}

static struct ordinate read_bus_bandwidth(const struct panel *panel, const struct case_row *row,
                                          const struct record *record)
{
    return as_rate(record, RATE_BUS, read_time(panel, row, record));
}

static struct ordinate read_speedup(const struct panel *panel, const struct case_row *row,
                                    const struct record *record)
{
    const struct record *baseline = case_row_record(row, panel->baseline);
    struct ratio ratio;
    if (!record_ratio(baseline, record, panel->statistic, &ratio))
        return (struct ordinate){NAN, NAN, NAN};
    return record == baseline ? (struct ordinate){1, NAN, NAN}
                              : (struct ordinate){ratio.value, ratio.low, ratio.high};
}

/* The axis of `field`, with one of its own ticks for each row. */
static struct axis make_axis(struct figure *figure, const struct panel *panel, int field)
{
    struct axis axis = {.title = chart_axis_title(figure, field)};
    bool numbers = field != FIELD_DATE; /* runs stand evenly, however many share a day */
    double first = INFINITY, last = 0;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct value *value = panel->rows.at[i].key->value[field];
        numbers = numbers && value && isfinite(value->number);
        if (numbers) {
            axis.quantity = value->quantity;
            first = fmin(first, value->number);
            last = value->number;
        }
        POOL_APPEND(figure->pool, axis.own) =
            (struct tick){numbers ? value->number : 0, value ? value->shown : "default"};
    }

    if (!numbers) {
        axis.scale = SCALE_PLACES;
        for (size_t i = 0; i < axis.own.count; i++)
            axis.own.at[i].value = (double)i;
    } else if (field == FIELD_RANKS || (field == FIELD_BYTES && last > 0)) {
        axis.scale = SCALE_DOUBLINGS;
    } else if (first > 0 && last >= 8 * first) {
        axis.scale = axis.quantity == QUANTITY_SIZE ? SCALE_DOUBLINGS : SCALE_DECADES;
    }
    return axis;
}

/* Adds the record's point for one row of the panel. */
static void add_reading(struct figure *figure, struct chart *chart, struct chart_trace *trace,
                        size_t row, const struct record *record, struct ordinate reading)
{
    const bool bars = chart->mark == MARK_BARS;
    struct point point = {.x = reading.value, .y = reading.value, reading.low, reading.high};
    if (isnan(reading.value) ||
        (bars && !chart_add_row(figure, chart, record, reading.value, &point.y)))
        return;
    point.x = bars ? point.x : chart->x.own.at[row].value;
    chart_add_point(figure, chart, trace, point, bars ? NULL : record);
    if (reading.low < reading.high)
        texts_intern(figure->pool, &figure->notes,
                     isnan(record->range[0]) ? "Intervals are at 95% confidence."
                                             : "Predictions have 90% ranges.");
}

/* The record as it would be if it took its lower bound. That holds for the last rank to finish, and
 * so not for the mean over the ranks. */
static struct record at_bound(const struct record *record, const struct series *series)
{
    const double ns = record->bound_ns;
    struct record ideal = *record;
    ideal.series = series;
    ideal.range[0] = ideal.range[1] = NAN;
    ideal.time = (struct timing){ns, NAN, NAN, ns, ns, ns, ns, .rank_mean = NAN};
    ideal.evidence = (struct evidence){.ns = ns, .exact = true, .control_ns = NAN};
    return ideal;
}

/* Adds the one bound of the `like` records, which differ only in how they use a machine. */
static void add_bound(struct figure *figure, struct chart *chart, const struct panel *panel,
                      reader *read, struct records like, field_set telling)
{
    struct pool *pool = figure->pool;
    const char *whose = dataset_describe_record(figure->layout->dataset, like.at[0], telling);
    const size_t named =
        texts_intern(pool, &figure->bound_names,
                     layout_rename(figure->layout, pool_format(pool, "lower bound%s%s",
                                                               *whose ? ", " : "", whose)));
    const struct series series = {.name = figure->bound_names.at[named],
                                  .title = figure->bound_names.at[named]};
    struct chart_trace trace = {
        series.title,
        .style = {telling ? figure->styles[like.at[0]->series->index].colour : "#777777",
                  .stroke = STROKE_CHAIN},
        .order = SIZE_MAX};
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct case_row *row = &panel->rows.at[i];
        const struct record *least = NULL;
        for (size_t r = 0; r < row->records.count; r++)
            if (record_compare(row->records.at[r], like.at[0], telling) == 0 &&
                row->records.at[r]->bound_ns < (least ? least->bound_ns : INFINITY))
                least = row->records.at[r];
        if (!least)
            continue;
        const struct record ideal = at_bound(least, &series);
        add_reading(figure, chart, &trace, i, &ideal, read(panel, row, &ideal));
    }
    if (trace.points.count)
        POOL_APPEND(pool, chart->bounds) = trace;
}

static bool bounds_differ(const struct case_row *row)
{
    double least_ns = NAN, most_ns = NAN;
    for (size_t i = 0; i < row->records.count; i++) {
        least_ns = fmin(least_ns, row->records.at[i]->bound_ns);
        most_ns = fmax(most_ns, row->records.at[i]->bound_ns);
    }
    return least_ns < most_ns;
}

static void add_bounds(struct figure *figure, struct chart *chart, const struct panel *panel,
                       reader *read)
{
    struct records bounded = {0};
    for (size_t i = 0; i < panel->records.count; i++)
        if (!isnan(panel->records.at[i]->bound_ns))
            POOL_APPEND(figure->pool, bounded) = panel->records.at[i];
    const field_set places =
        FIELDS_SETTING | FIELDS_CASE | FIELDS_PLACEMENT | FIELD(FIELD_SHAPE) | FIELD(FIELD_FILE);
    bool differ = false;
    for (size_t i = 0; i < panel->rows.count; i++)
        differ |= bounds_differ(&panel->rows.at[i]);
    const field_set telling =
        differ ? records_varying(bounded, figure->layout->series_fields & places, true) : 0;
    const struct groups groups = records_group(figure->pool, bounded, telling);
    for (size_t i = 0; i < groups.count; i++)
        add_bound(figure, chart, panel, read, groups.at[i], telling);
}

static void add_chart(struct figure *figure, const struct panel *panel, int field, reader *read,
                      struct axis values)
{
    const bool bars = field == AXIS_NONE;
    struct chart chart = chart_begin(figure, panel, bars ? MARK_BARS : MARK_LINES);
    values.scale = bars ? SCALE_LINEAR : values.scale;
    if (values.scale == SCALE_LINEAR)
        axis_include(&values, 0);
    if (read == read_speedup) {
        chart.remark = pool_format(figure->pool, "speed-up over %s",
                                   layout_series_name(figure->layout, panel->baseline));
        chart.unity = !bars;
    }
    chart.x = bars ? values : make_axis(figure, panel, field);
    chart.y = bars ? chart.y : values;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct case_row *row = &panel->rows.at[i];
        for (size_t r = 0; r < row->records.count; r++) {
            const struct record *record = row->records.at[r];
            add_reading(figure, &chart, chart_trace(&chart, panel, record), i, record,
                        read(panel, row, record));
        }
    }
    if (figure->bounded)
        add_bounds(figure, &chart, panel, read);
    chart_finish(figure, &chart);
}

/* With AXIS_NONE for `field`, each panel runs along its own axis. */
static void add_times(struct figure *figure, struct panels panels, int field)
{
    panels = charts_choose(figure, panels, NULL);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        const char *title =
            pool_format(figure->pool, "%s time", record_statistics[panel->statistic]);
        add_chart(figure, panel, field == AXIS_NONE ? panel->axis : field, read_time,
                  (struct axis){title, QUANTITY_TIME, .scale = SCALE_DECADES});
    }
}

void charts_auto(struct figure *figure)
{
    add_times(figure, panels_best(figure->layout, figure->layout->view.axis), AXIS_NONE);
}

/* The panels along the size, unless --axis names another. */
static struct panels panels_by_size(const struct layout *layout)
{
    return panels_best(layout, layout->view.axis == AXIS_NONE ? FIELD_BYTES : layout->view.axis);
}

void charts_time(struct figure *figure)
{
    add_times(figure, panels_by_size(figure->layout), AXIS_NONE);
}

void charts_scaling(struct figure *figure)
{
    add_times(figure, panels_along(figure->layout, FIELD(FIELD_RANKS)), FIELD_RANKS);
}

void charts_sweep(struct figure *figure)
{
    const struct layout *layout = figure->layout;
    const field_set swept =
        layout->view.axis == AXIS_NONE ? layout_swept(layout) : FIELD(layout->view.axis);
    if (swept)
        add_times(figure, panels_along(layout, FIELD(field_first(swept))), field_first(swept));
}

/* The title of what is derived from a time. The median goes without saying. */
static const char *derived_title(struct figure *figure, const struct panel *panel, const char *name)
{
    if (panel->statistic == STATISTIC_MEDIAN)
        return name;
    return pool_format(figure->pool, "%s (%s)", name, record_statistics[panel->statistic]);
}

static void add_rates(struct figure *figure, const char *name,
                      bool (*usable)(const struct record *record), reader *read)
{
    const struct panels panels = charts_choose(figure, panels_by_size(figure->layout), usable);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        add_chart(figure, panel, panel->axis, read,
                  (struct axis){derived_title(figure, panel, name), QUANTITY_RATE,
                                .scale = SCALE_LINEAR});
    }
}

void charts_bandwidth(struct figure *figure)
{
    add_rates(figure, "bandwidth", has_bandwidth, read_bandwidth);
}

void charts_bus_bandwidth(struct figure *figure)
{
    add_rates(figure, "bus bandwidth", has_bus_bandwidth, read_bus_bandwidth);
}

void charts_speedup(struct figure *figure)
{
    const struct panels panels =
        charts_choose_rivalled(figure, panels_best(figure->layout, figure->layout->view.axis));
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        if (!panel->baseline)
            continue;
        struct axis values = {derived_title(figure, panel, "speed-up"), QUANTITY_NUMBER,
                              .scale = SCALE_DECADES};
        axis_include(&values, 1);
        add_chart(figure, panel, panel->axis, read_speedup, values);
    }
}
