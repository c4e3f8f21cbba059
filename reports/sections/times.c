/* The main tables: rivals side by side. */
#include "common/names.h"
#include "reports/pick.h"
#include "reports/ranking.h"
#include "reports/rates.h"
#include "reports/sections.h"

#include <math.h>
#include <string.h>

const char *section_time_cell(struct pool *pool, struct table *table, const struct record *record,
                              enum statistic statistic)
{
    if (!record || !record->ok)
        return record ? record_text(record, FIELD_STATUS) : "";
    if (isnan(record_time(record, statistic)))
        return pool_format(pool, "no %s", record_statistics[statistic]);
    const struct caveat *caveat = record->caveat;
    if (caveat)
        texts_intern(pool, &table->notes, caveat->note);
    return pool_format(pool, "%s%s", caveat ? caveat->sign : "",
                       units_format(record_time(record, statistic), QUANTITY_TIME).text);
}

const char *section_share_cell(struct pool *pool, const struct record *record)
{
    const double share = record_share_of_bound(record);
    return isnan(share) ? "" : pool_format(pool, share < 0.0995 ? "%.2g%%" : "%.0f%%", 100 * share);
}

/* One result in its table. */
struct entry {
    const struct layout *layout;
    struct pool *pool;
    struct table *table;
    const struct panel *panel;
    const struct case_row *row;
    const struct record *record;
};

/* What a table holds. A table of times holds the other parts too if it has room for them. */
enum {
    PART_TIMES = 1,
    PART_RATES = 2,
    PART_DETAILS = 4,
};

/* A column that each series has, unless it would be empty. */
struct facet {
    const char *title;
    const char *(*cell)(const struct entry *entry, const char *title);
    int part;
};

struct facets {
    struct facet *at;
    size_t count;
};

static const char *time_cell(const struct entry *entry, const char *title)
{
    (void)title;
    return section_time_cell(entry->pool, entry->table, entry->record, entry->panel->statistic);
}

/* A series with no rival has no ratio to carry its uncertainty, and has room for this instead. */
static const char *interval_cell(const struct entry *entry, const char *title)
{
    (void)title;
    const struct timing *timing = &entry->record->time;
    if (entry->panel->series.count > 1 || entry->panel->statistic != STATISTIC_MEDIAN ||
        !entry->record->ok || !(timing->ci95_low < timing->ci95_high))
        return "";
    return pool_format(entry->pool, "%s to %s", units_format(timing->ci95_low, QUANTITY_TIME).text,
                       units_format(timing->ci95_high, QUANTITY_TIME).text);
}

static const char *range_cell(const struct entry *entry, const char *title)
{
    (void)title;
    const double *range = entry->record->range;
    const double time_ns = record_time(entry->record, entry->panel->statistic);
    if (isnan(time_ns * range[0]))
        return "";
    return pool_format(entry->pool, "%s to %s",
                       units_format_digits(time_ns * range[0], QUANTITY_TIME, 2).text,
                       units_format_digits(time_ns * range[1], QUANTITY_TIME, 2).text);
}

static const char *baseline_cell(const struct entry *entry, const char *title)
{
    (void)title;
    const struct record *baseline = case_row_record(entry->row, entry->panel->baseline);
    struct ratio ratio;
    if (entry->record == baseline ||
        !record_ratio(entry->record, baseline, entry->panel->statistic, &ratio))
        return "";
    return ratio_cell(entry->pool, entry->table, &ratio);
}

static const char *bound_cell(const struct entry *entry, const char *title)
{
    (void)title;
    return units_time(entry->pool, entry->record->bound_ns);
}

static const char *share_cell(const struct entry *entry, const char *title)
{
    (void)title;
    return section_share_cell(entry->pool, entry->record);
}

static const char *rate_cell(const struct entry *entry, const char *title)
{
    const enum rate rate = (enum rate)names_index(NAMES(rate_units), title);
    const double time_ns = record_time(entry->record, entry->panel->statistic);
    return rate_text(entry->pool, rate, rate_of(entry->record, rate, time_ns));
}

static const char *overlap_cell(const struct entry *entry, const char *title)
{
    (void)title;
    const double share = entry->record->overlap;
    return isnan(share) ? "" : pool_format(entry->pool, "%.0f%%", 100 * share);
}

static const char *cpu_cell(const struct entry *entry, const char *title)
{
    (void)title;
    return units_time(entry->pool, entry->record->host_cpu_ns);
}

static const char *counter_cell(const struct entry *entry, const char *title)
{
    json_t *counter = json_object_get(entry->record->counters, title);
    const char *reason = result_text(counter, "unavailable");
    if (*reason) {
        texts_intern(entry->pool, &entry->table->notes,
                     pool_format(entry->pool, "%s is unavailable: %s", title, reason));
        return "unavailable";
    }
    double min = 0, median = 0, max = 0;
    if (json_unpack(counter, "{sF sF sF}", "min", &min, "median", &median, "max", &max) < 0)
        return "";
    texts_intern(entry->pool, &entry->table->notes,
                 "Counters are per call: the median over ranks [least, most].");
    return pool_format(entry->pool, "%.4g [%.4g, %.4g]", median, min, max);
}

static const char *pick_cell(const struct entry *entry, const char *title)
{
    (void)title;
    const struct record *record = entry->record;
    const size_t place = (size_t)(entry->row - entry->panel->rows.at);
    if (!record->ok)
        texts_add(entry->pool, &entry->table->notes, "%s%s is %s: %s", record->series->title,
                  panel_span(entry->layout, entry->panel, place, place),
                  record_text(record, FIELD_STATUS), record->reason);
    return pick_unless_labelled(entry->pool, record);
}

static struct facets list_facets(struct pool *pool, const struct panel *panel, int parts)
{
    const struct facet usual[] = {{"time", time_cell, PART_TIMES},
                                  {"90% range", range_cell, PART_TIMES},
                                  {"95% interval", interval_cell, PART_TIMES},
                                  {"ratio", baseline_cell, PART_TIMES},
                                  {rate_units[RATE_BANDWIDTH], rate_cell, PART_RATES},
                                  {rate_units[RATE_BUS], rate_cell, PART_RATES},
                                  {rate_units[RATE_MESSAGES], rate_cell, PART_RATES},
                                  {"of bound", share_cell, PART_DETAILS},
                                  {"overlap", overlap_cell, PART_DETAILS},
                                  {"host CPU", cpu_cell, PART_DETAILS}};
    const struct texts counters = records_counters(pool, panel->records);
    struct facets facets = {0};
    for (size_t i = 0; i < LENGTH(usual); i++)
        if (usual[i].part & parts)
            POOL_APPEND(pool, facets) = usual[i];
    for (size_t i = 0; i < counters.count && (parts & PART_DETAILS); i++)
        POOL_APPEND(pool, facets) = (struct facet){counters.at[i], counter_cell, PART_DETAILS};
    return facets;
}

/* Adds a column of the facet for each of `count` entries. */
static void add_column(struct column column, const struct facet *facet, const struct entry *entries,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *cell = entries[i].record ? facet->cell(&entries[i], facet->title) : "";
        POOL_APPEND(entries->pool, column.cells) = cell;
    }
    POOL_APPEND(entries->pool, entries->table->columns) = column;
}

/* Each series' own share of the bound is among the details; beside the times, the best will do. */
static void add_bound(struct entry entry)
{
    static const char group[] = "lower bound";
    static const struct facet facets[] = {{"time", .cell = bound_cell},
                                          {"reached", .cell = share_cell}};
    const struct case_rows rows = entry.panel->rows;
    struct entry *entries = POOL_NEW(entry.pool, struct entry, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        entries[i] = entry;
        entries[i].record = case_row_best_bounded(&rows.at[i]);
    }
    for (size_t f = 0; f < LENGTH(facets); f++)
        add_column((struct column){group, .title = facets[f].title}, &facets[f], entries,
                   rows.count);
}

/* A row for each case, and columns for each series, the baseline's first. */
static void add_across(struct entry entry, int parts)
{
    const struct panel *panel = entry.panel;
    const struct facets facets = list_facets(entry.pool, panel, parts);
    struct entry *entries = POOL_NEW(entry.pool, struct entry, panel->rows.count);
    for (size_t s = 0; s <= panel->series.count; s++) {
        const struct series *series = s ? panel->series.at[s - 1] : panel->baseline;
        if (!series || (s && series == panel->baseline))
            continue;
        for (size_t i = 0; i < panel->rows.count; i++) {
            entries[i] = entry;
            entries[i].row = &panel->rows.at[i];
            entries[i].record = case_row_record(entries[i].row, series);
        }
        /* The source stands above a time, or else in the title or beside the name. */
        const bool timed = parts & PART_TIMES;
        for (size_t f = 0; f < facets.count; f++) {
            const struct column column = {
                timed ? series->name : layout_series_name(entry.layout, series),
                timed && f == 0 ? record_text(series->first, FIELD_SOURCE) : facets.at[f].title,
                .repeated = timed && s == 0};
            add_column(column, &facets.at[f], entries, panel->rows.count);
        }
    }
    if (parts & PART_TIMES)
        add_bound(entry);
}

/* A row for each result, in place of the table's row for each case. */
static void add_down(struct entry entry, int parts)
{
    const struct panel *panel = entry.panel;
    const struct facets facets = list_facets(entry.pool, panel, parts);
    const size_t count = panel->records.count;
    const bool lone = panel->axis == AXIS_NONE;
    const char *titles[] = {panel_axis_name(entry.layout, panel), "<backend", "<source", NULL};
    *entry.table = (struct table){entry.table->title, .notes = entry.table->notes};
    table_add_columns(entry.pool, entry.table, titles + lone);
    struct entry *entries = POOL_NEW(entry.pool, struct entry, count), *next = entries;
    for (size_t i = 0; i < panel->rows.count; i++)
        for (size_t r = 0; r < panel->rows.at[i].records.count; r++, next++) {
            *next = entry;
            next->row = &panel->rows.at[i];
            next->record = next->row->records.at[r];
            const char *cells[] = {panel_place(panel, i), next->record->series->name,
                                   record_text(next->record, FIELD_SOURCE)};
            table_add_row(entry.pool, entry.table, cells + lone);
        }
    for (size_t f = 0; f < facets.count; f++)
        add_column((struct column){.title = facets.at[f].title, .repeated = true}, &facets.at[f],
                   entries, count);
    add_column((struct column){.title = "ran", .left = true, .repeated = true},
               &(struct facet){.cell = pick_cell}, entries, count);
}

/* Whether a panel is better as a list of its results. */
static bool is_list(const struct panel *panel)
{
    const size_t most_cells_per_result = 8;
    return panel->axis == AXIS_NONE ||
           panel->rows.count * panel->series.count > most_cells_per_result * panel->records.count;
}

static int parts_beside_times(const struct panel *panel)
{
    if (is_list(panel))
        return PART_RATES | PART_DETAILS;
    return panel->series.count == 1 || rate_is_stream(panel->records.at[0]) ? PART_RATES : 0;
}

static void explain_bound(struct pool *pool, const struct panel *panel, int parts,
                          struct table *table)
{
    bool bounded = false;
    for (size_t i = 0; i < panel->rows.count && !bounded; i++)
        bounded = case_row_best_bounded(&panel->rows.at[i]) != NULL;
    if (bounded && parts != PART_RATES)
        texts_add(pool, &table->notes, "%s: the least time that the network allows, over the %s.",
                  parts & PART_DETAILS ? "Of bound" : "Reached",
                  parts & PART_DETAILS ? "median time" : "best modelled time");
}

static void write_parts(struct writer *writer, const struct layout *layout,
                        const struct panel *panel, struct table table, int parts)
{
    const struct layout own = panel_layout(layout, panel);
    const struct entry entry = {&own, layout->pool, &table, .panel = panel};
    if (!(parts & PART_TIMES))
        table.title = layout_with_source(&own, table.title);
    struct table picks = {0};
    if (parts != PART_DETAILS)
        panel_note_unlike(layout->pool, panel, &table.notes);
    explain_bound(layout->pool, panel, parts, &table);
    (is_list(panel) ? add_down : add_across)(entry, parts);
    table_drop_empty(&table);
    if (!is_list(panel) && (parts & PART_TIMES))
        picks = pick_note_panel(layout, panel, &table);
    else if (!is_list(panel) && parts == PART_RATES)
        pick_note_records(&own, &table);
    if (table.columns.count > 1 || (parts & PART_TIMES))
        write_table(writer, &table);
    if (picks.columns.count > 1)
        write_table(writer, &picks);
}

/* A library's own algorithms have long names, and which of them is best is all that is asked. */
static bool is_crowd(const struct panel *panel)
{
    enum {
        MOST_ABREAST = 7,
        MOST_FORCED = 2,
    };
    size_t forced = 0;
    for (size_t i = 0; i < panel->series.count; i++)
        forced += strstr(panel->series.at[i]->first->label, ":force=") != NULL;
    return !is_list(panel) && panel->baseline &&
           (panel->series.count > MOST_ABREAST || forced > MOST_FORCED);
}

static void write_times(struct writer *writer, const struct layout *layout,
                        const struct panel *panel)
{
    struct pool *pool = layout->pool;
    const char *subject = pool_format(pool, "%s time", record_statistics[panel->statistic]);
    struct table table = panel_table(layout, panel, subject);
    if (panel->baseline && panel->series.count > 1)
        texts_add(pool, &table.notes, "Ratios are to %s; below 1 is faster.",
                  panel->baseline->title);
    write_parts(writer, layout, panel, table, PART_TIMES | parts_beside_times(panel));
}

void section_times(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Times");
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++)
        (is_crowd(panel) ? section_league : write_times)(writer, layout, panel);
}

void section_all_times(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Times");
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (size_t i = 0; i < panels.count; i++)
        write_times(writer, layout, &panels.at[i]);
}

void section_ranked_times(struct writer *writer, const struct layout *layout)
{
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (size_t i = 0; i < panels.count; i++)
        if (is_crowd(&panels.at[i]))
            write_times(writer, layout, &panels.at[i]);
}

static void write_rates(struct writer *writer, const struct layout *layout,
                        const struct panel *panel)
{
    const char *subject =
        pool_format(layout->pool, "bandwidth at the %s", record_statistics[panel->statistic]);
    if (records_value(panel->records, FIELD_BYTES))
        write_parts(writer, layout, panel, panel_table(layout, panel, subject), PART_RATES);
}

void section_bandwidth(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Bandwidth");
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (size_t i = 0; i < panels.count; i++)
        write_rates(writer, layout, &panels.at[i]);
}

void section_details(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Details");
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        if (!(parts_beside_times(panel) & PART_RATES) && !is_crowd(panel))
            write_rates(writer, layout, panel);
        if (!(parts_beside_times(panel) & PART_DETAILS))
            write_parts(writer, layout, panel, panel_table(layout, panel, "details"), PART_DETAILS);
    }
}
