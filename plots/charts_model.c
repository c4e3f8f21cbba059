/* Modelled against measured time. */
#include "plots/charts.h"
#include "reports/sections/model_error.h"

#include <math.h>

static void add_scatter(struct figure *figure, const struct panel *panel)
{
    struct chart chart = chart_begin(figure, panel, MARK_DOTS);
    chart.x = chart.y = (struct axis){"modelled time", QUANTITY_TIME, .scale = SCALE_DECADES};
    const struct predictions all = predictions_find(figure->pool, panel);
    for (const struct modelled_pair *one = all.at; one < all.at + all.count; one++) {
        const bool median = panel->statistic == STATISTIC_MEDIAN;
        const struct point point = {record_time(one->measurement, panel->statistic),
                                    record_time(one->model, panel->statistic),
                                    median ? one->measurement->time.ci95_low : NAN,
                                    .high = median ? one->measurement->time.ci95_high : NAN};
        struct chart_trace *trace = chart_trace(&chart, panel, one->model);
        trace->name = one->model->series->name; /* a dot is of both sources */
        chart_add_point(figure, &chart, trace, point, one->model);
        axis_include(&chart.x, point.y);
        chart.x.title =
            pool_format(figure->pool, "%s time", record_text(one->measurement, FIELD_SOURCE));
    }
    chart.y.low = chart.x.low;
    chart.y.high = chart.x.high;
    chart.remark = pool_format(figure->pool, "median error %.0f%%",
                               100 * predictions_median_error(figure->pool, all));
    texts_intern(figure->pool, &figure->notes, "The band is within 20% of the measurement.");
    predictions_note_fit(figure->pool, all, &figure->notes);
    chart_finish(figure, &chart);
}

void charts_model(struct figure *figure)
{
    const struct panels all = panels_along(figure->layout, FIELD(FIELD_RANKS) | FIELD(FIELD_BYTES));
    struct panels panels = {all.at, 0};
    for (size_t i = 0; i < all.count; i++)
        if (predictions_find(figure->pool, &all.at[i]).count)
            POOL_APPEND(figure->pool, panels) = all.at[i];
    panels = charts_choose(figure, panels, NULL);
    for (size_t i = 0; i < panels.count; i++)
        add_scatter(figure, &panels.at[i]);
}
