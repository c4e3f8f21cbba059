/* The answer in brief: who wins where and by how much, and what that rests on. */
#include "common/numbers.h"
#include "common/text.h"
#include "reports/headings.h"
#include "reports/leads.h"
#include "reports/outliers.h"
#include "reports/rates.h"
#include "reports/sections.h"

#include <math.h>
#include <string.h>

enum {
    ENOUGH_ROWS = 20, /* no further panel is begun */
    MOST_MACHINES = 6,
    MOST_OUTLIERS = 3,
    MOST_CONTENDERS = 3,
};

/* A fitted machine would seem better known than it is, if the verdict rests on a default card. */
static const char *describe_devices(struct pool *pool, struct records records, json_t *sources)
{
    struct texts names = {0};
    const struct groups backends = records_group(pool, records, FIELD(FIELD_BACKEND));
    for (size_t i = 0; i < backends.count; i++) {
        const struct record *record = backends.at[i].at[0];
        const char *name = record_text(record, FIELD_BACKEND), *key = NULL;
        bool documented = false;
        json_t *source = NULL;
        json_object_foreach(sources, key, source)
            documented |= text_starts(key, name);
        if (series_is_offload(record->series) && !documented)
            POOL_APPEND(pool, names) = name;
    }
    if (names.count == 0)
        return "";
    return pool_format(pool, " Those of %s are not among them, and count as assumed.",
                       texts_join(pool, names, " and "));
}

/* How much of the machine of some modelled records is known, and how much assumed. */
static const char *describe_machine(struct pool *pool, struct records records)
{
    const struct record *record = records.at[0];
    static const char *const kinds[] = {"published", "fitted", "assumed"};
    const json_t *machines = json_object_get(record->input->document, "machines");
    const json_t *machine = json_object_get(machines, record_text(record, FIELD_MACHINE));
    json_t *sources = json_object_get(machine, "sources");
    struct texts parts = {0};
    size_t all = 0;
    const char *last = NULL;
    for (size_t k = 0; k < LENGTH(kinds); k++) {
        size_t count = 0;
        const char *key = NULL;
        json_t *source = NULL;
        json_object_foreach(sources, key, source)
            count += text_starts(result_text(sources, key), kinds[k]);
        if (count)
            texts_add(pool, &parts, "%zu %s", count, kinds[k]);
        all += count;
        last = count ? kinds[k] : last;
    }
    if (all == 0)
        return machine ? " Its description does not say where its values come from." : "";
    const char *devices = describe_devices(pool, records, sources);
    if (parts.count == 1)
        return pool_format(pool, " All of its %zu documented values are %s.%s", all, last, devices);
    return pool_format(pool, " It has %zu documented values: %s.%s", all,
                       texts_join(pool, parts, ", "), devices);
}

static void add_sources(const struct layout *layout, struct texts *lines)
{
    struct pool *pool = layout->pool;
    const struct records timed = records_timed(pool, layout->records);
    const struct groups sources = records_group(pool, timed, FIELD(FIELD_SOURCE));
    for (const struct records *own = sources.at; own < sources.at + sources.count; own++) {
        const bool modelled = own->at[0]->modelled;
        const int field = modelled ? FIELD_MACHINE : FIELD_LIBRARY;
        const struct groups groups = records_group(pool, *own, FIELD(field));
        for (size_t i = 0; i < groups.count && i < MOST_MACHINES; i++) {
            const struct record *record = groups.at[i].at[0];
            const char *link = !record->value[field] ? "" : modelled ? " on " : " with ";
            texts_add(pool, lines, "%zu %s %s%s%s.%s", groups.at[i].count,
                      groups.at[i].count == 1 ? "time is" : "times are",
                      record_text(record, FIELD_SOURCE), link, record_text(record, field),
                      modelled ? describe_machine(pool, groups.at[i]) : "");
        }
        if (groups.count > MOST_MACHINES)
            texts_add(pool, lines, "Further times are %s.", record_text(own->at[0], FIELD_SOURCE));
    }
    if (timed.count < layout->records.count)
        texts_add(pool, lines, "%zu of %zu results have no time; the tables say why.",
                  layout->records.count - timed.count, layout->records.count);
}

static void add_outliers(const struct layout *layout, struct panels panels, struct texts *lines)
{
    size_t count = 0;
    for (size_t i = 0; i < panels.count; i++) {
        struct texts own = {0};
        outliers_describe(layout, &panels.at[i], &own);
        if (own.count && count++ < MOST_OUTLIERS)
            texts_add(layout->pool, lines, "%s: %s", panels.at[i].heading, own.at[0]);
    }
    if (count > MOST_OUTLIERS)
        texts_add(layout->pool, lines, "Further tables with outliers: %zu.", count - MOST_OUTLIERS);
}

static const char *join_ends(struct pool *pool, const char *first, const char *last)
{
    return strcmp(first, last) == 0 ? first : pool_format(pool, "%s to %s", first, last);
}

/* The best time of a row, or for a stream its rate. */
static const char *best_figure(struct pool *pool, const struct panel *panel, size_t row)
{
    const struct record *best = case_row_rank(&panel->rows.at[row], panel->statistic).winner;
    return rate_or_time_text(pool, best, panel->statistic);
}

static const char *describe_gain(const struct layout *layout, struct ratio_range range,
                                 const struct series *over)
{
    if (isnan(range.most))
        return "";
    return pool_format(layout->pool, "%s\u00d7 over %s", ratio_range_text(layout->pool, range),
                       over ? layout_series_name(layout, over) : "the next");
}

/* Whether it is not shown to be slower than the fastest, in some case of the stretch. */
static bool contends(const struct panel *panel, const struct lead *lead,
                     const struct series *series)
{
    for (const struct case_row *row = panel->rows.at + lead->first;
         row <= panel->rows.at + lead->last; row++) {
        const struct record *winner = case_row_rank(row, panel->statistic).winner;
        const size_t own = case_row_find(row, series);
        struct ratio ratio;
        if (own < row->records.count && !row->measurements[own] &&
            record_ratio(row->records.at[own], winner, panel->statistic, &ratio) &&
            !ratio_is_behind(&ratio))
            return true;
    }
    return false;
}

/* What stands in place of a winner's name. */
static const char *describe_draw(const struct layout *layout, const struct panel *panel,
                                 const struct lead *lead)
{
    struct pool *pool = layout->pool;
    struct texts names = {0};
    for (size_t i = 0; i < panel->series.count && names.count <= MOST_CONTENDERS; i++)
        if (contends(panel, lead, panel->series.at[i]))
            POOL_APPEND(pool, names) = layout_series_name(layout, panel->series.at[i]);
    if (!lead->rivalled)
        return pool_format(pool, "%s, with no rival", names.count == 1 ? names.at[0] : "each");
    if (names.count < 2 || names.count > MOST_CONTENDERS || names.count == panel->series.count)
        return "no clear winner";
    return pool_format(pool, "no clear winner: %s", texts_join(pool, names, " or "));
}

static void add_panel(const struct layout *whole, const struct panel *full, const char *name,
                      struct table *table)
{
    struct pool *pool = whole->pool;
    const struct layout own = panel_layout(whole, full), *layout = &own;
    const struct leads leads = leads_find(pool, full);
    const struct panel *panel = &leads.panel;
    for (const struct lead *lead = leads.at; lead < leads.at + leads.count; lead++) {
        const bool first = lead == leads.at;
        const char *where = panel_span(layout, panel, lead->first, lead->last);
        const char *fastest = lead->series              ? layout_series_name(layout, lead->series)
                              : whole->series.count > 1 ? describe_draw(layout, panel, lead)
                                                        : "";
        table_add_row(
            pool, table,
            (const char *[]){
                first ? name : "", first && layout->source && !whole->source ? layout->source : "",
                where + (*where == ' '), fastest,
                pool_format(pool, "%s%s", describe_gain(layout, lead->next, lead->second),
                            lead->doubt),
                describe_gain(layout, lead->base, panel->baseline),
                join_ends(pool, best_figure(pool, panel, lead->first),
                          best_figure(pool, panel, lead->last)),
                first && panel->statistic != STATISTIC_MEDIAN ? record_statistics[panel->statistic]
                                                              : ""});
    }
    panel_note_unlike(pool, panel, &table->notes);
}

static struct table tabulate(const struct layout *layout, struct panels all)
{
    struct pool *pool = layout->pool;
    struct panels panels = {0};
    struct texts names = {0};
    bool rivals = false;
    for (const struct panel *panel = all.at; panel < all.at + all.count; panel++) {
        if (!panel->baseline) /* it has no time */
            continue;
        POOL_APPEND(pool, panels) = *panel;
        POOL_APPEND(pool, names) = panel->heading;
        rivals |= panel_has_rivals(panel);
    }
    const char *shared = headings_take_shared(pool, names);
    const char *title = pool_format(pool, "%s%s%s", rivals ? "Who wins where" : "In brief",
                                    *shared ? ": " : "", shared);
    struct table table = {.title = layout_with_source(layout, title)};
    table_add_columns(pool, &table,
                      (const char *[]){"<case", "<source", "<where", "<fastest", "<lead", "<gain",
                                       rivals ? "best" : "result", "<statistic", NULL});
    size_t shown = 0;
    for (; shown < panels.count && table.columns.at[0].cells.count < ENOUGH_ROWS; shown++)
        add_panel(layout, &panels.at[shown], names.at[shown], &table);
    if (shown < panels.count)
        texts_add(pool, &table.notes,
                  "These are the first %zu of %zu tables; --where chooses others.", shown,
                  panels.count);
    table_drop_empty(&table);
    return table;
}

void section_summary(struct writer *writer, const struct layout *layout)
{
    struct pool *pool = layout->pool;
    const struct panels panels = panels_best(layout, layout->view.axis);
    struct texts lines = {0};
    leads_tally(layout, panels, &lines);
    add_outliers(layout, panels, &lines);
    add_sources(layout, &lines);
    for (size_t i = 0; i < writer->gist.count; i++)
        POOL_APPEND(pool, lines) = writer->gist.at[i];
    const struct table table = tabulate(layout, panels);
    write_heading(writer, "Summary");
    write_list(writer, lines);
    write_table(writer, &table);
}
