#include "plots/figure.h"

#include "plots/charts.h"
#include "reports/headings.h"

#include <string.h>

static bool varies(const struct layout *layout, int field, field_set within)
{
    return records_varying_within(layout->pool, layout->dataset->records, FIELD(field),
                                  within | FIELD(FIELD_COLLECTIVE), false);
}

static bool has_sizes(const struct layout *layout)
{
    return varies(layout, FIELD_BYTES, 0);
}

/* With one size, the first figure already runs along the ranks. */
static bool has_scales(const struct layout *layout)
{
    return has_sizes(layout) && varies(layout, FIELD_RANKS, FIELD(FIELD_MACHINE));
}

static bool has_rivals(const struct layout *layout)
{
    return layout->series.count > 1;
}

static bool has_spread(const struct layout *layout)
{
    const struct records records = layout->dataset->records;
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->time.min < records.at[i]->time.max)
            return true;
    return false;
}

static bool always(const struct layout *layout)
{
    (void)layout;
    return true;
}

const struct figure_kind figure_kinds[] = {
    {"auto", "The time of each case.", "a result with a time", charts_auto, always, 18,
     .bounded = true},
    {"time", "Time against message size.", "a result with a time", charts_time, .bounded = true},
    {"scaling", "Time against the number of ranks.", "a result with a time", charts_scaling,
     has_scales, 18, .bounded = true},
    {"speedup", "The baseline's time over each series' time.", "a result with a time",
     charts_speedup, has_rivals, 18, .bounded = true},
    {"winner", "The fastest in each case.", "a result with a time", charts_winner, has_rivals,
     .overview = 18},
    {"bandwidth", "The size, of all blocks if there are several, over the time.",
     "a time for a size above 0", charts_bandwidth, has_sizes, 18, .bounded = true},
    {"bus-bandwidth", "Bus bandwidth, as nccl-tests defines it.",
     "a collective that nccl-tests has, with a size above 0", charts_bus_bandwidth,
     .bounded = true},
    {"sweep", "Time against the swept machine value.",
     "a sweep, as run --set KEY=A,B,C makes, or --axis KEY", charts_sweep, has_sizes, 18,
     .bounded = true},
    {"model", "Modelled against measured time of the same algorithm.",
     "a modelled and a measured result of one algorithm and case", charts_model, has_rivals,
     .overview = 18},
    {"matrix", "The time from each node to each other.", "a result of --collective pairs",
     charts_matrix, always, .overview = 2},
    {"program", "The program's predicted time with each backend.", "the results of run --workload",
     charts_program, always, .overview = 6},
    {"distribution", "The share of the samples at or below each time.", "a result with samples",
     charts_distribution, has_spread, .overview = 6},
    {"breakdown", "Where the modelled time goes.",
     "a modelled result with a breakdown, as explain -o writes", charts_breakdown, always,
     .overview = 6},
};

/* Charts of the same cases under other settings share a scale, or it would hide their effect. So do
 * lines on other rank counts. */
static void share_scales(struct figure *figure)
{
    struct chart *charts = figure->charts.at;
    for (size_t i = 0; i < figure->charts.count; i++)
        for (size_t j = 0; j < figure->charts.count; j++) {
            const bool upright = charts[i].mark == MARK_LINES;
            const field_set alike =
                (FIELDS_CASE | FIELD(FIELD_MACHINE)) & ~(upright ? FIELD(FIELD_RANKS) : 0);
            if (charts[i].mark != charts[j].mark || charts[i].mark == MARK_CELLS ||
                charts[i].mark == MARK_DOTS ||
                record_compare(charts[i].key, charts[j].key, alike) != 0)
                continue;
            const struct axis *other = upright ? &charts[j].y : &charts[j].x;
            axis_include(upright ? &charts[i].y : &charts[i].x, other->low);
            axis_include(upright ? &charts[i].y : &charts[i].x, other->high);
        }
}

static const char *with_remark(struct pool *pool, const char *title, const char *remark)
{
    return remark ? pool_format(pool, "%s%s%s", title, *title ? ": " : "", remark) : title;
}

static void share_titles(struct figure *figure)
{
    struct chart *charts = figure->charts.at;
    struct texts titles = {0};
    const char *remark = charts[0].remark;
    for (size_t i = 0; i < figure->charts.count; i++) {
        POOL_APPEND(figure->pool, titles) = charts[i].title;
        remark =
            remark && charts[i].remark && strcmp(remark, charts[i].remark) == 0 ? remark : NULL;
    }
    figure->title = with_remark(figure->pool, headings_take_shared(figure->pool, titles), remark);
    for (size_t i = 0; i < figure->charts.count; i++)
        charts[i].title = with_remark(figure->pool, titles.at[i], remark ? NULL : charts[i].remark);
}

static void list_styles(struct pool *pool, const struct chart *chart, struct style_list *styles)
{
    for (size_t i = 0; i < chart->traces.count; i++)
        if (chart->traces.at[i].style.name)
            POOL_APPEND(pool, *styles) = &chart->traces.at[i].style;
}

/* With more series than colours, each chart has its own legend and only it can be told apart. */
static void separate_styles(const struct figure *figure)
{
    struct style_list all = {0};
    for (size_t i = 0; i < figure->charts.count; i++)
        list_styles(figure->pool, &figure->charts.at[i], &all);
    if (styles_count(figure->pool, all) <= STYLE_COLOURS) {
        styles_separate(all);
        return;
    }
    for (size_t i = 0; i < figure->charts.count; i++) {
        struct style_list own = {0};
        list_styles(figure->pool, &figure->charts.at[i], &own);
        styles_separate(own);
    }
}

static bool are_extrapolated(struct records records)
{
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->caveat != &caveat_extrapolated)
            return false;
    return true;
}

int figure_make(struct figure *figure, const struct figure_kind *kind, const struct layout *layout,
                size_t most_charts, bool bounded, struct error *error)
{
    *figure = (struct figure){layout,
                              layout->pool,
                              kind,
                              .styles = styles_choose(layout),
                              .most_charts = most_charts,
                              .bounded = bounded};
    const struct records records = layout->records;
    const struct records timed = records_timed(figure->pool, records);
    const size_t timeless = records.count - timed.count;
    if (timeless)
        texts_add(figure->pool, &figure->warnings,
                  "%zu of %zu results are unsupported, skipped or failed, and are not drawn",
                  timeless, records.count);
    figure->extrapolated = layout->source && are_extrapolated(timed);
    if (layout->source)
        texts_add(figure->pool, &figure->notes, "All series are %s%s.", layout->source,
                  figure->extrapolated ? ", outside the calibrated range" : "");
    kind->fill(figure);
    if (figure->charts.count == 0)
        return error_input(error, "nothing to draw: the kind '%s' needs %s", kind->name,
                           kind->needs);
    separate_styles(figure);
    share_scales(figure);
    share_titles(figure);
    return 0;
}
