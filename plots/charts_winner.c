/* The map of winners. */
#include "common/numbers.h"
#include "plots/charts.h"
#include "reports/ranking.h"

#include <math.h>

/* Names a place of `axis` for each value of `field`, and returns the place of each row. */
static const double *place_rows(struct figure *figure, const struct panel *panel, int field,
                                struct axis *axis)
{
    struct record *keys = POOL_NEW(figure->pool, struct record, panel->rows.count);
    struct records records = {0};
    for (size_t i = 0; i < panel->rows.count; i++) {
        keys[i].value[field] = panel->rows.at[i].key->value[field];
        POOL_APPEND(figure->pool, records) = &keys[i];
    }
    double *places = POOL_NEW(figure->pool, double, records.count);
    const struct groups groups = records_group(figure->pool, records, FIELD(field));
    for (size_t g = 0; g < groups.count; g++) {
        const struct value *value = groups.at[g].at[0]->value[field];
        const double place = chart_add_place(figure, axis, value ? value->shown : "any");
        for (size_t i = 0; i < groups.at[g].count; i++)
            places[groups.at[g].at[i] - keys] = place;
    }
    return places;
}

/* Takes out of `fields` the one that best serves as an axis. */
static int take_axis(field_set *fields)
{
    const int field = *fields & FIELD(FIELD_BYTES) ? FIELD_BYTES
                      : *fields                    ? field_first(*fields)
                                                   : AXIS_NONE;
    *fields &= ~FIELD(field);
    return field;
}

static const char *lead_text(struct pool *pool, const struct ranking *ranking)
{
    const double lead = ranking->margin.value;
    if (!ranking->second)
        return "only";
    return pool_format(pool, "%.*f", lead < 1.005 ? 3 : lead < 1.095 ? 2 : lead < 9.95, lead);
}

static void add_map(struct figure *figure, const struct panel *panel, field_set axes)
{
    static const char tie[] = "no clear winner";
    struct chart chart = chart_begin(figure, panel, MARK_CELLS);
    field_set varying = records_varying(panel->records, axes, true);
    const int across = varying ? take_axis(&varying) : FIELD_RANKS, up = take_axis(&varying);
    chart.x.title = chart_axis_title(figure, across);
    chart.y.title = up == AXIS_NONE ? NULL : chart_axis_title(figure, up);
    const double *x = place_rows(figure, panel, across, &chart.x);
    const double *y = place_rows(figure, panel, up, &chart.y);
    POOL_APPEND(figure->pool, chart.traces) =
        (struct chart_trace){tie, .style = {"#d8d8d8", .darkness = 0.05}, .order = SIZE_MAX};
    const bool rivals = panel_has_rivals(panel);
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct ranking ranking = case_row_rank(&panel->rows.at[i], panel->statistic);
        struct point point = {x[i], y[i], NAN, .high = NAN};
        if (ranking.tied) {
            chart_add_point(figure, &chart, &chart.traces.at[chart.traces.count - 1], point, NULL);
        } else if (!ranking.second && rivals) {
            texts_intern(figure->pool, &figure->notes, "A gap has no two times to compare.");
        } else if (ranking.winner) {
            point.text = lead_text(figure->pool, &ranking);
            chart_add_point(figure, &chart, chart_trace(&chart, panel, ranking.winner), point,
                            ranking.winner);
            if (ranking.margin.verdict == VERDICT_UNTESTED)
                texts_intern(figure->pool, &figure->notes,
                             "Leads between times that have no interval are untested.");
        }
    }
    chart_finish(figure, &chart);
}

/* The colours of lines make much the same grey, so winners take turns to be light and dark. */
static void shade_winners(struct figure *figure)
{
    static const double darknesses[] = {0.13, 0.38, 0.25};
    struct texts names = {0};
    for (size_t i = 0; i < figure->charts.count; i++) {
        const struct traces traces = figure->charts.at[i].traces;
        for (struct chart_trace *trace = traces.at; trace < traces.at + traces.count; trace++)
            if (trace->style.marker)
                trace->style.darkness = darknesses[texts_intern(figure->pool, &names, trace->name) %
                                                   LENGTH(darknesses)];
    }
}

/* Size and ranks, with swept values in place of any that does not vary. */
static field_set choose_axes(const struct layout *layout)
{
    const field_set usual = FIELD(FIELD_RANKS) | FIELD(FIELD_BYTES);
    const field_set varying =
        records_varying_within(layout->pool, layout->records, usual & layout->case_fields,
                               FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_MACHINE), false);
    field_set axes = usual, swept = layout_swept(layout);
    for (int count = __builtin_popcountll(varying); count < 2 && swept; count++)
        axes |= FIELD(take_axis(&swept));
    return axes;
}

void charts_winner(struct figure *figure)
{
    const field_set axes = choose_axes(figure->layout);
    const struct panels panels = charts_choose_rivalled(figure, panels_along(figure->layout, axes));
    figure->cell_note = "A number is the runner-up's time over the winner's.";
    for (size_t i = 0; i < panels.count; i++)
        add_map(figure, &panels.at[i], axes & figure->layout->case_fields);
    shade_winners(figure);
}
