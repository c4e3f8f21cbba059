/* Stacked bars: the parts of a modelled time, and those of a program's time with each backend. */
#include "common/numbers.h"
#include "plots/charts.h"
#include "reports/forecast.h"

#include <math.h>

enum {
    NAMED_CASES = 4,
    MOST_BARS = 16,
    OTHER_CASES = NAMED_CASES, /* this and the next two are traces, after those of the named */
    WAITING,
    REST,
    TRACES,
};

/* From dark to light, for greyscale. */
static const char *const shades[] = {"#222255", "#0072b2", "#44aa99", "#eeaa33", "#eeddbb"};

/* Adds a trace for the next part of every bar. */
static void name_part(struct figure *figure, struct chart *chart, const char *name,
                      const char *colour)
{
    const size_t order = chart->traces.count;
    POOL_APPEND(figure->pool, chart->traces) =
        (struct chart_trace){name, .style = {.colour = colour}, .order = order};
}

/* `parts_ns` has one for each trace. */
static void stack(struct figure *figure, struct chart *chart, double y, const double *parts_ns)
{
    double end_ns = 0;
    for (size_t i = 0; i < chart->traces.count; end_ns += parts_ns[i++])
        if (parts_ns[i] > 0)
            chart_add_point(
                figure, chart, &chart->traces.at[i],
                (struct point){end_ns + parts_ns[i], y, end_ns, .high = end_ns + parts_ns[i]},
                NULL);
}

static bool has_breakdown(const struct record *record)
{
    return json_is_object(record_detail(record, "model", "breakdown_ns"));
}

static void add_breakdown(struct figure *figure, const struct panel *panel)
{
    static const char *const parts[LENGTH(shades)] = {"host", "bus", "wire", "queueing",
                                                      "arithmetic"};
    struct chart chart = chart_begin_bare(figure, panel, MARK_STACKS);
    chart.x = (struct axis){"modelled time", QUANTITY_TIME, .scale = SCALE_LINEAR};
    axis_include(&chart.x, 0);
    for (size_t p = 0; p < LENGTH(parts); p++)
        name_part(figure, &chart, parts[p], shades[p]);
    for (size_t i = 0; i < panel->records.count; i++) {
        const struct record *record = panel->records.at[i];
        const json_t *breakdown = record_detail(record, "model", "breakdown_ns");
        double parts_ns[LENGTH(parts)], sum_ns = 0, y = 0;
        for (size_t p = 0; p < LENGTH(parts); p++) {
            parts_ns[p] = fmax(0, json_number_value(json_object_get(breakdown, parts[p])));
            sum_ns += parts_ns[p];
        }
        if (record->ok && has_breakdown(record) &&
            chart_add_row(figure, &chart, record, sum_ns, &y))
            stack(figure, &chart, y, parts_ns);
    }
    chart_finish(figure, &chart);
}

void charts_breakdown(struct figure *figure)
{
    const struct panels panels =
        charts_choose(figure, panels_along(figure->layout, 0), has_breakdown);
    for (size_t i = 0; i < panels.count; i++)
        add_breakdown(figure, &panels.at[i]);
}

static void add_bar(struct figure *figure, struct chart *chart, const struct job_forecast *forecast,
                    const struct forecast_line *line, const size_t *order)
{
    double parts_ns[TRACES] = {0};
    for (size_t i = 0; i < json_array_size(forecast->cases); i++)
        parts_ns[i < NAMED_CASES ? i : OTHER_CASES] += line->parts[order[i]].ns.value;
    const double rest_ns = fmax(forecast->rest_ns, 0);
    parts_ns[WAITING] =
        fmin(fmax(forecast_number(forecast->application, "waiting_ns"), 0), rest_ns);
    parts_ns[REST] = rest_ns - parts_ns[WAITING];
    const char *label =
        pool_format(figure->pool, "%s: %s", layout_rename(figure->layout, line->label),
                    estimate_time_text(figure->pool, line->collectives_ns, rest_ns));
    const double y = chart_add_place(figure, &chart->y, label);
    stack(figure, chart, y, parts_ns);
}

static void add_forecast(struct figure *figure, const struct job_forecast *forecast)
{
    const size_t *order = forecast_order(figure->pool, forecast);
    struct chart chart = {forecast->title, .mark = MARK_STACKS,
                          .x = {isnan(forecast->rest_ns) ? "predicted time in collectives"
                                                         : "predicted time of the program",
                                QUANTITY_TIME, .scale = SCALE_LINEAR},
                          .key = forecast->lines.at[0].first};
    axis_include(&chart.x, 0);
    for (size_t i = 0; i < NAMED_CASES; i++)
        name_part(figure, &chart,
                  i < json_array_size(forecast->cases)
                      ? forecast_case_name(figure->pool, forecast, order[i])
                      : "",
                  shades[i]);
    name_part(figure, &chart, "other cases", shades[OTHER_CASES]);
    name_part(figure, &chart, "waiting", "#c0c0c0");
    name_part(figure, &chart, "the rest", "#eeeeee");
    for (size_t i = 0; i < forecast->lines.count && i < MOST_BARS; i++)
        add_bar(figure, &chart, forecast, &forecast->lines.at[i], order);
    if (forecast->lines.count > MOST_BARS)
        texts_intern(figure->pool, &figure->warnings, "only the first backends are drawn");
    chart_finish(figure, &chart);
}

void charts_program(struct figure *figure)
{
    const struct forecasts forecasts = forecasts_make(figure->layout);
    for (size_t i = 0; i < forecasts.count && i < figure->most_charts; i++)
        add_forecast(figure, &forecasts.at[i]);
    texts_add(figure->pool, &figure->notes, "Brackets hold the range of a prediction.");
    if (forecasts.count > figure->most_charts)
        texts_add(figure->pool, &figure->warnings, "only %zu of %zu jobs and machines are drawn",
                  figure->most_charts, forecasts.count);
}
