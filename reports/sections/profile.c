/* Where a profiled program spent its time. */
#include "reports/sections.h"

#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 12,
};

static double spent_ns(const struct record *record, const char *key)
{
    return json_number_value(record_detail(record, "profile", key));
}

static int compare_own(const void *first, const void *second)
{
    const struct record *a = *(struct record *const *)first, *b = *(struct record *const *)second;
    const double a_ns = spent_ns(a, "own_ns"), b_ns = spent_ns(b, "own_ns");
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a->order > b->order ? 1 : -1);
}

static const char *shown(const struct record *record, int field)
{
    return record->value[field] ? record->value[field]->shown : "";
}

static void add_case(struct pool *pool, struct table *table, const struct record *record,
                     double wall_ns)
{
    const char *mode = result_text(json_object_get(record->json, "conditions"), "mode");
    const bool binned = json_is_true(record_detail(record, "profile", "binned"));
    table_add_row(
        pool, table,
        (const char *[]){
            shown(record, FIELD_COLLECTIVE), strcmp(mode, "blocking") == 0 ? "" : mode,
            pool_format(pool, "%s%s", binned ? "about " : "", shown(record, FIELD_BYTES)),
            record->value[FIELD_OP]
                ? pool_format(pool, "%s %s", shown(record, FIELD_DATATYPE), shown(record, FIELD_OP))
                : "",
            shown(record, FIELD_RANKS), shown(record, FIELD_NODES),
            dataset_json_text(pool, json_object_get(record->json, "calls")),
            units_time(pool, record->time.mean), units_time(pool, spent_ns(record, "own_ns")),
            pool_format(pool, "%.1f%%", 100 * spent_ns(record, "own_ns") / wall_ns),
            units_time(pool, spent_ns(record, "waiting_ns"))});
}

static void write_program(struct writer *writer, struct records records)
{
    struct pool *pool = writer->pool;
    const json_t *program = json_object_get(records.at[0]->input->document, "program");
    const double wall_ns = fmax(json_number_value(json_object_get(program, "wall_ns")), 1);
    const double ranks = json_number_value(json_object_get(program, "ranks"));
    qsort((void *)records.at, records.count, sizeof(struct record *[1]), compare_own);
    struct table table = {0};
    table_add_columns(pool, &table,
                      (const char *[]){"<collective", "<mode", "size", "<of", "ranks", "nodes",
                                       "calls", "a call", "own time", "share", "waiting", NULL});
    double own_ns = 0, waiting_ns = 0;
    for (size_t i = 0; i < records.count; i++) {
        own_ns += spent_ns(records.at[i], "own_ns");
        waiting_ns += spent_ns(records.at[i], "waiting_ns");
        if (i < MOST_ROWS)
            add_case(pool, &table, records.at[i], wall_ns);
    }
    table.title =
        pool_format(pool, "%s on %.0f rank%s took %s (profiled)", result_text(program, "name"),
                    ranks, ranks == 1 ? "" : "s", units_time(pool, wall_ns));
    if (records.count > MOST_ROWS)
        texts_add(pool, &table.notes, "These are the %d that took longest, of %zu cases.",
                  MOST_ROWS, records.count);
    texts_add(pool, &table.notes, "The collectives' own time is %s, or %.1f%% of the program's.",
              units_time(pool, own_ns), 100 * own_ns / wall_ns);
    texts_add(pool, &table.notes,
              "Waiting in them for late ranks took another %s, or %.1f%%, which no faster "
              "collective saves.",
              units_time(pool, waiting_ns), 100 * waiting_ns / wall_ns);
    table_drop_empty(&table);
    write_table(writer, &table);
}

void section_profile(struct writer *writer, const struct layout *layout)
{
    struct records profiled = {0};
    for (size_t i = 0; i < layout->dataset->records.count; i++) {
        struct record *record = layout->dataset->records.at[i];
        if (record->ok && json_object_get(record->json, "profile"))
            POOL_APPEND(layout->pool, profiled) = record;
    }
    const struct groups files = records_group(layout->pool, profiled, FIELD(FIELD_FILE));
    if (files.count > 0)
        write_heading(writer, "The program");
    for (size_t i = 0; i < files.count; i++)
        write_program(writer, files.at[i]);
}
