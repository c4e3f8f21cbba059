/* The share of a result's samples at or below each time. */
#include "plots/charts.h"

#include <math.h>

static bool has_samples(const struct record *record)
{
    return json_array_size(json_object_get(record->json, "samples_ns")) > 0;
}

static bool has_several_samples(const struct record *record)
{
    return json_array_size(json_object_get(record->json, "samples_ns")) > 1;
}

static void add_steps(struct figure *figure, struct chart *chart, struct chart_trace *trace,
                      const struct record *record)
{
    enum {
        MOST_STEPS = 200
    };
    const json_t *samples = json_object_get(record->json, "samples_ns");
    const size_t count = json_array_size(samples), steps = count < MOST_STEPS ? count : MOST_STEPS;
    double *sorted = POOL_NEW(figure->pool, double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_number_value(json_array_get(samples, i));
    statistics_median(sorted, count);
    /* One interruption among thousands of calls would squeeze all the rest into a corner. */
    const bool trimmed = steps == MOST_STEPS;
    if (trimmed)
        texts_intern(figure->pool, &figure->notes, "Curves of 200 samples or more end at 99.5%.");
    for (size_t step = 0; step < steps - trimmed; step++) {
        const size_t ends[] = {step * count / steps, (step + 1) * count / steps};
        for (size_t side = 0; side < 2; side++)
            chart_add_point(figure, chart, trace,
                            (struct point){sorted[ends[side] - side],
                                           (double)ends[side] / (double)count, NAN, .high = NAN},
                            NULL);
    }
}

void charts_distribution(struct figure *figure)
{
    /* An exact time is only an upright line, which is worth a panel if there is nothing else. */
    const struct panels all = panels_along(figure->layout, 0);
    struct panels panels = charts_choose(figure, all, has_several_samples);
    panels = panels.count ? panels : charts_choose(figure, all, has_samples);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        struct chart chart = chart_begin(figure, panel, MARK_CURVES);
        chart.x = (struct axis){"time", QUANTITY_TIME, .scale = SCALE_DECADES};
        chart.y = (struct axis){"share of samples", QUANTITY_SHARE, .scale = SCALE_LINEAR};
        for (size_t i = 0; i < panel->records.count; i++) {
            const struct record *record = panel->records.at[i];
            if (record->ok && has_samples(record))
                add_steps(figure, &chart, chart_trace(&chart, panel, record), record);
        }
        chart_finish(figure, &chart);
    }
}
