/* Where, along a swept machine value, offload starts to pay. */
#include "common/numbers.h"
#include "reports/pick.h"
#include "reports/ranking.h"
#include "reports/sections.h"

#include <math.h>
#include <string.h>

/* One series against the best that can be done without it, along a panel. */
struct duel {
    const struct layout *layout;
    const struct panel *panel;
    const struct series *series;
    bool against_baseline; /* and not against the fastest that is no offload */
    struct texts rivals;
    struct texts unsettled; /* the values at which it cannot be told from its rival */
    bool extrapolated;
};

/* The series' speed-up in one row, or NAN. */
static double speed_up(struct duel *duel, const struct case_row *row)
{
    const enum statistic statistic = duel->panel->statistic;
    const struct record *own = case_row_record(row, duel->series), *rival = NULL;
    for (size_t i = 0; own && i < row->records.count; i++) {
        const struct record *other = row->records.at[i];
        const bool eligible = duel->against_baseline
                                  ? other->series == duel->panel->baseline
                                  : !series_is_offload(other->series) && !row->measurements[i];
        const double best = rival ? record_time(rival, statistic) : INFINITY;
        if (eligible && record_time(other, statistic) < best)
            rival = other;
    }
    struct ratio ratio;
    if (!rival || !record_ratio(rival, own, statistic, &ratio))
        return NAN;
    const struct value *place = row->key->value[duel->panel->axis];
    if (ratio.verdict == VERDICT_UNSETTLED)
        texts_add(duel->layout->pool, &duel->unsettled, "%s", place ? place->shown : "default");
    texts_intern(duel->layout->pool, &duel->rivals,
                 layout_series_name(duel->layout, rival->series));
    duel->extrapolated |= own->caveat == &caveat_extrapolated;
    return ratio.value;
}

/* To three digits, even for a size, which is otherwise written exactly. */
static const char *rough_text(struct pool *pool, double value, enum quantity quantity)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (quantity != QUANTITY_SIZE || value < 1000)
        return pool_format(
            pool, "%s",
            units_format(quantity == QUANTITY_SIZE ? round(value) : value, quantity).text);
    size_t unit = 0;
    for (value /= 1024; value >= 1000 && unit + 1 < LENGTH(units); value /= 1024)
        unit++;
    return pool_format(pool, "%s %s", units_format(value, QUANTITY_NUMBER).text, units[unit]);
}

/* The value between `a` and `b` at which the speed-up is 1. Time is close to linear in a latency,
 * and in the inverse of a rate or a clock, so the slow-down is interpolated in that. */
static const char *describe_crossing(struct pool *pool, const struct value *a,
                                     const struct value *b, double gain_a, double gain_b)
{
    const char *verb = gain_b > 1 ? "pays above" : "pays below";
    if (!a || !b || isnan(a->number) || isnan(b->number))
        return pool_format(pool, "pays at %s",
                           gain_b > 1 ? (b ? b->shown : "default") : (a ? a->shown : "default"));
    const double share = (1 - 1 / gain_a) / (1 / gain_b - 1 / gain_a);
    const bool inverse = gain_b > gain_a && a->number > 0;
    const double value = inverse ? 1 / (1 / a->number + share * (1 / b->number - 1 / a->number))
                                 : a->number + share * (b->number - a->number);
    return pool_format(pool, "%s about %s (between %s and %s)", verb,
                       rough_text(pool, value, b->quantity), a->shown, b->shown);
}

static void add_duel(struct duel *duel, const char *case_text, struct table *table)
{
    struct pool *pool = duel->layout->pool;
    const struct panel *panel = duel->panel;
    struct texts crossings = {0};
    const struct value *place = NULL;
    struct ratio_range gains = {NAN, NAN};
    double previous = NAN;
    size_t rated = 0;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct value *here = panel->rows.at[i].key->value[panel->axis];
        const double gain = speed_up(duel, &panel->rows.at[i]);
        if (isnan(gain))
            continue;
        if (!isnan(previous) && (gain > 1) != (previous > 1))
            texts_add(pool, &crossings, "%s", describe_crossing(pool, place, here, previous, gain));
        ratio_range_add(&gains, gain);
        rated++;
        previous = gain;
        place = here;
    }
    if (rated == 0)
        return;
    const char *verdict = crossings.count   ? texts_join(pool, crossings, "; ")
                          : gains.least > 1 ? "pays at every value"
                                            : "pays at no value";
    if (duel->unsettled.count == rated)
        verdict = verdict_names[VERDICT_UNSETTLED];
    else if (duel->unsettled.count > 0)
        verdict = pool_format(pool, "%s, but cannot tell at %s", verdict,
                              texts_join(pool, duel->unsettled, ", "));
    if (duel->extrapolated)
        texts_intern(pool, &table->notes, caveat_extrapolated.note);
    table_add_row(pool, table,
                  (const char *[]){case_text, layout_series_name(duel->layout, duel->series),
                                   texts_join(pool, duel->rivals, ", "),
                                   pool_format(pool, "%s%s",
                                               duel->extrapolated ? caveat_extrapolated.sign : "",
                                               ratio_range_text(pool, gains)),
                                   verdict});
}

static void add_panel(const struct layout *layout, const struct panel *panel, field_set telling,
                      struct table *table)
{
    bool offloads = false, others = false;
    for (size_t i = 0; i < panel->series.count; i++) {
        offloads |= series_is_offload(panel->series.at[i]);
        others |= !series_is_offload(panel->series.at[i]);
    }
    const bool against_baseline = layout->view.baseline || !offloads || !others;
    const char *case_text = layout_rename(
        layout, dataset_describe_record(layout->dataset, panel->rows.at[0].key, telling));
    for (size_t i = 0; i < panel->series.count; i++) {
        const struct series *series = panel->series.at[i];
        if (against_baseline ? series != panel->baseline : series_is_offload(series))
            add_duel(&(struct duel){layout, panel, series, .against_baseline = against_baseline},
                     case_text, table);
    }
}

/* If every row sets the same two against each other, a note can say so in place of two columns. */
static void note_lone_duel(struct pool *pool, struct table *table)
{
    const struct texts own = table->columns.at[1].cells, rivals = table->columns.at[2].cells;
    for (size_t i = 1; i < own.count; i++)
        if (strcmp(own.at[i], own.at[0]) != 0 || strcmp(rivals.at[i], rivals.at[0]) != 0)
            return;
    if (own.count > 0)
        texts_add(pool, &table->notes, "Speed-ups are of %s over %s.", own.at[0], rivals.at[0]);
    for (size_t i = 0; i < own.count; i++)
        own.at[i] = rivals.at[i] = "";
}

/* What all its rows share stands in the title, so that the table fits a column of a paper. */
static void write_sweep(struct writer *writer, const struct layout *whole, int axis)
{
    struct pool *pool = whole->pool;
    const struct panels panels = panels_along(whole, FIELD(axis));
    struct layout layout = *whole;
    struct records keys = layout.records = (struct records){0};
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        if (panel->axis == AXIS_NONE)
            continue;
        POOL_APPEND(pool, keys) = panel->rows.at[0].key;
        for (size_t i = 0; i < panel->records.count; i++)
            POOL_APPEND(pool, layout.records) = panel->records.at[i];
    }
    if (keys.count == 0)
        return;
    layout.source = records_source(layout.records);
    const field_set named = (FIELDS_CASE | layout.settings) & layout.case_fields & ~FIELD(axis);
    const field_set telling = records_varying(keys, named, true);
    const char *shared = layout_rename(
        &layout, dataset_describe_record(layout.dataset, keys.at[0], named & ~telling));
    const char *key = layout_rename(&layout, layout.dataset->fields[axis].name);
    const char *title = pool_format(pool, "Break-even in %s%s%s", key, *shared ? ": " : "", shared);
    struct table table = {.title = layout_with_source(&layout, title)};
    const char *titles[] = {"<case", "<backend", "<against", "speed-up", "<break-even", NULL};
    table_add_columns(pool, &table, titles);
    for (size_t i = 0; i < panels.count; i++)
        if (panels.at[i].axis != AXIS_NONE)
            add_panel(&layout, &panels.at[i], telling, &table);
    if (writer->markup->floats)
        note_lone_duel(pool, &table);
    table_drop_empty(&table);
    pick_note_records(&layout, &table);
    write_table(writer, &table);
}

void section_break_even(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Break-even");
    for (field_set swept = layout_swept(layout); swept; swept &= swept - 1)
        write_sweep(writer, layout, field_first(swept));
}
