/* Where, along a swept machine value, offload starts to pay. */
#include "common/numbers.h"
#include "reports/pick.h"
#include "reports/ranking.h"
#include "reports/sections.h"

#include <math.h>
#include <string.h>

/* Algorithms change along a wider one: between rates 100 times apart, a guess was 2 times off. */
#define WIDEST_STEP 10

/* One series against the best that can be done without it, along a panel. */
struct duel {
    const struct layout *layout;
    const struct panel *panel;
    const struct series *series;
    bool against_baseline; /* and not against the fastest that is no offload */
    struct texts rivals;
    struct texts paying;    /* the values at which it is faster than its rival, */
    struct texts unsettled; /* cannot be told from it, */
    struct texts untimed;   /* or has no time to compare */
    bool extrapolated, untested;
};

/* Their times at one swept value. */
struct bout {
    const struct value *place;
    double own_ns, rival_ns;
};

static const struct record *find_rival(const struct duel *duel, const struct case_row *row,
                                       const struct record *own)
{
    const enum statistic statistic = duel->panel->statistic;
    if (duel->against_baseline)
        return case_row_record(row, duel->panel->baseline);
    const struct record *rival = NULL;
    for (size_t i = 0; i < row->records.count; i++) {
        const struct record *other = row->records.at[i];
        if (!series_is_offload(other->series) && case_row_opposes(row, i, own) &&
            record_time(other, statistic) < (rival ? record_time(rival, statistic) : INFINITY))
            rival = other;
    }
    return rival;
}

/* False if the row has no two times to compare. */
static bool fight(struct duel *duel, size_t index, struct bout *bout)
{
    struct pool *pool = duel->layout->pool;
    const struct case_row *row = &duel->panel->rows.at[index];
    const enum statistic statistic = duel->panel->statistic;
    const char *place = panel_place(duel->panel, index);
    const struct record *own = case_row_record(row, duel->series);
    const struct record *rival = own ? find_rival(duel, row, own) : NULL;
    struct ratio ratio;
    if (!rival || !record_ratio(rival, own, statistic, &ratio)) {
        if (own)
            POOL_APPEND(pool, duel->untimed) = place;
        return false;
    }
    if (ratio.value > 1)
        POOL_APPEND(pool, duel->paying) = place;
    if (ratio.verdict == VERDICT_UNSETTLED || (ratio.low < 1 && ratio.high > 1))
        POOL_APPEND(pool, duel->unsettled) = place;
    texts_intern(pool, &duel->rivals, layout_series_name(duel->layout, rival->series));
    duel->extrapolated |= own->caveat == &caveat_extrapolated;
    duel->untested |= ratio.verdict == VERDICT_UNTESTED;
    *bout = (struct bout){row->key->value[duel->panel->axis], record_time(own, statistic),
                          record_time(rival, statistic)};
    return true;
}

static bool pays(struct bout bout)
{
    return bout.own_ns < bout.rival_ns;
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

/* The value between `a` and `b` at which the times meet. A time that grows with the value is close
 * to linear in it, as in a latency; one that falls, in its inverse, as in a rate or a clock. */
static double interpolate(struct bout a, struct bout b)
{
    const double from = a.place->number, to = b.place->number;
    const double lag = a.own_ns - a.rival_ns, share = lag / (lag - (b.own_ns - b.rival_ns));
    if (from > 0 && b.own_ns + b.rival_ns < a.own_ns + a.rival_ns)
        return 1 / (1 / from + share * (1 / to - 1 / from));
    return from + share * (to - from);
}

/* NULL unless both values are numbers. At a limit, such as host.eager_limit, times jump. */
static const char *describe_crossing(const struct duel *duel, struct bout a, struct bout b)
{
    struct pool *pool = duel->layout->pool;
    if (!a.place || !b.place || isnan(a.place->number + b.place->number))
        return NULL;
    const char *side = pays(b) ? "above" : "below";
    if (strstr(duel->layout->dataset->fields[duel->panel->axis].name, "_limit") ||
        (a.place->number > 0 && b.place->number > WIDEST_STEP * a.place->number))
        return pool_format(pool, "pays %s some value between %s and %s", side, a.place->shown,
                           b.place->shown);
    return pool_format(pool, "pays %s about %s (between %s and %s)", side,
                       rough_text(pool, interpolate(a, b), b.place->quantity), a.place->shown,
                       b.place->shown);
}

static const char *describe_duel(const struct duel *duel, struct texts crossings, size_t bouts)
{
    struct pool *pool = duel->layout->pool;
    const char *verdict = "pays at no value";
    bool numbers = crossings.count > 0;
    for (size_t i = 0; i < crossings.count; i++)
        numbers = numbers && crossings.at[i];
    if (numbers)
        verdict = texts_join(pool, crossings, "; ");
    else if (duel->paying.count == duel->panel->rows.count)
        verdict = "pays at every value";
    else if (duel->paying.count > 0)
        verdict = pool_format(pool, "pays at %s", texts_join(pool, duel->paying, ", "));
    if (duel->unsettled.count == bouts)
        verdict = verdict_names[VERDICT_UNSETTLED];
    else if (duel->unsettled.count > 0)
        verdict = pool_format(pool, "%s, but cannot tell at %s", verdict,
                              texts_join(pool, duel->unsettled, ", "));
    if (duel->untested)
        verdict = pool_format(pool, "%s (untested)", verdict);
    if (duel->untimed.count > 0)
        verdict =
            pool_format(pool, "%s; no time at %s", verdict, texts_join(pool, duel->untimed, ", "));
    return verdict;
}

static void add_duel(struct duel *duel, const char *case_text, struct table *table)
{
    struct pool *pool = duel->layout->pool;
    const struct panel *panel = duel->panel;
    struct texts crossings = {0};
    struct ratio_range gains = {NAN, NAN};
    struct bout previous = {0}, bout = {0};
    size_t bouts = 0;
    for (size_t i = 0; i < panel->rows.count; i++, previous = bout) {
        if (!fight(duel, i, &bout))
            continue;
        ratio_range_add(&gains, bout.rival_ns / bout.own_ns);
        if (bouts++ > 0 && pays(bout) != pays(previous))
            POOL_APPEND(pool, crossings) = describe_crossing(duel, previous, bout);
    }
    if (bouts == 0)
        return;
    if (duel->extrapolated)
        texts_intern(pool, &table->notes, caveat_extrapolated.note);
    panel_note_unlike(pool, panel, &table->notes);
    table_add_row(pool, table,
                  (const char *[]){case_text, layout_series_name(duel->layout, duel->series),
                                   texts_join(pool, duel->rivals, ", "),
                                   pool_format(pool, "%s%s",
                                               duel->extrapolated ? caveat_extrapolated.sign : "",
                                               ratio_range_text(pool, gains)),
                                   describe_duel(duel, crossings, bouts)});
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
