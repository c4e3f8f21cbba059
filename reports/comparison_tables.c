/* Writes a comparison. */
#include "common/numbers.h"
#include "reports/comparison.h"
#include "reports/csv.h"
#include "reports/placement.h"
#include "reports/sections.h"

#include <math.h>

enum {
    MOST_LISTED = 10,
};

static const char *const gate_names[GATES] = {[GATE_PASSED] = "PASSED",
                                              [GATE_UNSETTLED] = "UNSETTLED",
                                              [GATE_REGRESSED] = "REGRESSION",
                                              [GATE_LOST] = "LOST"};

static const char *change_text(const struct pair *pair)
{
    if (!pair->rated)
        return pair->old->ok && pair->new->ok ? "no like figure" : "";
    return pair->ratio.verdict == VERDICT_UNTESTED ? "" : verdict_names[pair->ratio.verdict];
}

static const char *old_cell(struct pool *pool, struct table *table, const struct pair *pair)
{
    if (pair->runs)
        return units_time(pool, pair->old_ns);
    return section_time_cell(pool, table, pair->old, pair->statistic);
}

/* Says what the gate holds against a case. */
static void add_gate_column(struct pool *pool, struct table *table, const struct pair *pairs,
                            size_t count)
{
    struct column column = {.title = "gate", .left = true};
    bool marked = false;
    for (size_t i = 0; i < count; i++) {
        POOL_APPEND(pool, column.cells) =
            pairs[i].gate == GATE_PASSED ? "" : gate_names[pairs[i].gate];
        marked |= pairs[i].gate != GATE_PASSED;
    }
    if (marked)
        POOL_APPEND(pool, table->columns) = column;
}

static void note_differences(const struct dataset *dataset, const struct pair *pair,
                             struct table *table)
{
    const field_set settings = ~(FIELD(FIELD_DATE) | FIELD(FIELD_FILE) | FIELD(FIELD_LIBRARY) |
                                 FIELD(FIELD_STATUS) | FIELD(FIELD_BACKEND));
    for (int field = 0;
         field < dataset->field_count && table->notes.count < (size_t)MOST_LISTED * 2; field++) {
        const struct value *old = pair->old->value[field], *new = pair->new->value[field];
        const bool comparable =
            (old && new) || record_compare(pair->old, pair->new, FIELD(FIELD_SOURCE)) == 0;
        if ((settings & FIELD(field)) && comparable && value_compare(old, new) != 0 &&
            pair->old->ok && pair->new->ok)
            texts_intern(dataset->pool, &table->notes,
                         pool_format(dataset->pool, "Not alike: %s was %s and is %s.",
                                     dataset->fields[field].name, old ? old->shown : "not given",
                                     new ? new->shown : "not given"));
    }
    if (pair->suspect)
        texts_add(dataset->pool, &table->notes,
                  "%s: %.2f times the usual time at %s, which is new.",
                  section_describe_suspect(dataset->pool, pair->suspect),
                  json_number_value(json_object_get(pair->suspect, "slowdown")),
                  dataset_describe_record(dataset, pair->new, FIELD(FIELD_BYTES)));
    const struct record *sides[] = {pair->old, pair->new};
    for (size_t i = 0; i < LENGTH(sides); i++)
        if (!sides[i]->ok && table->notes.count < (size_t)MOST_LISTED * 2)
            texts_intern(dataset->pool, &table->notes,
                         pool_format(dataset->pool, "%s in %s: %s",
                                     record_text(sides[i], FIELD_STATUS), sides[i]->input->name,
                                     result_text(sides[i]->json, "reason")));
}

static const char *title_of(const struct dataset *dataset, const struct pair *pairs, size_t count,
                            field_set named)
{
    struct pool *pool = dataset->pool;
    struct records timed = {0};
    field_set alike = FIELDS_PLACEMENT;
    for (size_t i = 0; i < count; i++) {
        struct record *both[] = {pairs[i].old, pairs[i].new};
        alike &= ~records_varying((struct records){both, 2}, alike, both[0]->ok && both[1]->ok);
        POOL_APPEND(pool, timed) = pairs[i].new->ok ? pairs[i].new : pairs[i].old;
    }
    struct texts parts = {0};
    POOL_APPEND(pool, parts) = dataset_describe_record(dataset, pairs->new, named);
    placement_describe(pool, timed, alike, &parts);
    texts_add(pool, &parts, "%s (%s)", record_text(pairs->new, FIELD_LABEL),
              record_text(pairs->new, FIELD_SOURCE));
    return texts_join(pool, parts, ", ");
}

/* Writes the table of the pairs from `first` on that differ only in size, rank count and shape, and
 * returns how many they are. */
static size_t write_pairs(struct writer *writer, const struct comparison *comparison, size_t first,
                          field_set named)
{
    const struct dataset *dataset = comparison->dataset;
    struct pool *pool = dataset->pool;
    const struct pair *pairs = comparison->pairs.at + first;
    struct table table = {0};
    table_add_columns(
        pool, &table,
        (const char *[]){"ranks", "size", "<figure", "old", "new", "new/old", "<change", NULL});
    if (comparison->old->labelled && dataset->inputs.count == 2)
        table.columns.at[3].title = comparison->old->name;
    if (comparison->new->labelled)
        table.columns.at[4].title = comparison->new->name;
    struct column runs = {.title = "old runs"};
    size_t count = 0;
    for (; first + count < comparison->pairs.count &&
           record_compare(pairs->new, pairs[count].new, FIELDS_SERIES | comparison->apart) == 0;
         count++) {
        const struct pair *pair = &pairs[count];
        const struct value *size = pair->new->value[FIELD_BYTES],
                           *shape = pair->new->value[FIELD_SHAPE];
        note_differences(dataset, pair, &table);
        POOL_APPEND(pool, runs.cells) = pool_format(pool, "%zu", pair->runs ? pair->runs : 1);
        table_add_row(pool, &table,
                      (const char *[]){shape ? shape->shown : record_text(pair->new, FIELD_RANKS),
                                       size ? size->shown : "", record_statistics[pair->statistic],
                                       old_cell(pool, &table, pair),
                                       section_time_cell(pool, &table, pair->new, pair->statistic),
                                       pair->rated ? ratio_interval_text(pool, &pair->ratio) : "",
                                       change_text(pair)});
    }
    if (dataset->inputs.count > 2)
        POOL_APPEND(pool, table.columns) = runs;
    add_gate_column(pool, &table, pairs, count);
    table.title = title_of(dataset, pairs, count, named);
    write_table(writer, &table);
    return count;
}

static void add_totals(const struct comparison *comparison, struct texts *lines)
{
    struct pool *pool = comparison->dataset->pool;
    size_t verdicts[VERDICT_SLOWER + 1] = {0}, rated = 0;
    double logs = 0;
    const size_t olds = comparison->dataset->inputs.count - 1;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct pair *pair = &comparison->pairs.at[i];
        if (!pair->rated)
            continue;
        rated++;
        verdicts[pair->ratio.verdict]++;
        logs += log(pair->ratio.value);
    }
    texts_add(pool, lines,
              "%s against %s: %zu compared, %zu faster, %zu slower, %zu with no difference, %zu "
              "cannot tell, %zu untested.",
              comparison->new->name,
              olds > 1 ? pool_format(pool, "%zu earlier files", olds) : comparison->old->name,
              rated, verdicts[VERDICT_FASTER], verdicts[VERDICT_SLOWER], verdicts[VERDICT_SAME],
              verdicts[VERDICT_UNSETTLED], verdicts[VERDICT_UNTESTED]);
    if (rated)
        texts_add(pool, lines, "The geometric mean of new/old is %s.",
                  ratio_number(pool, exp(logs / (double)rated)));
    if (olds > 1)
        texts_add(
            pool, lines,
            "With %d or more old runs, old is their median and their spread is the noise. Any "
            "other case is held to its last run.",
            STATISTICS_LEAST_RUNS);
    if (verdicts[VERDICT_SAME])
        texts_add(pool, lines, "%s", verdict_note(pool, VERDICT_SAME, comparison->matters));
    if (verdicts[VERDICT_UNSETTLED])
        texts_add(pool, lines, "%s More --launches of both, 5 at least, narrow the intervals.",
                  verdict_note(pool, VERDICT_UNSETTLED, comparison->matters));
}

static void add_gate(const struct comparison *comparison, struct texts *lines)
{
    struct pool *pool = comparison->dataset->pool;
    const char *reason = NULL;
    const enum gate gate = comparison_gate(comparison, &reason);
    if (gate != GATE_PASSED) {
        texts_add(pool, lines, "The gate %s: %s.",
                  gate == GATE_UNSETTLED ? "is unsettled" : "fails", reason);
        return;
    }
    double highest = 0;
    size_t wide = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const struct pair *pair = &comparison->pairs.at[i];
        highest = fmax(highest, pair->ratio.high);
        wide += pair->ratio.high > 1 + comparison->matters;
    }
    texts_add(pool, lines, "The gate passes: no case is lost, and none seems over %s slower.",
              units_format(comparison->matters, QUANTITY_SHARE).text);
    if (wide > 0)
        texts_add(pool, lines,
                  "That is no proof for %zu of %zu cases: they pass because their measurements "
                  "give no cause for suspicion, but their intervals leave room for a ratio of up "
                  "to %s.",
                  wide, comparison->pairs.count, ratio_number(pool, highest));
}

static void add_alone(const struct dataset *dataset, struct records alone, field_set named,
                      struct texts *lines)
{
    struct texts cases = {0};
    for (size_t i = 0; i < alone.count && i < MOST_LISTED; i++)
        texts_add(dataset->pool, &cases, "%s",
                  dataset_describe_record(dataset, alone.at[i],
                                          named | FIELDS_CASE | FIELD(FIELD_LABEL)));
    if (alone.count)
        texts_add(dataset->pool, lines, "Only in %s (%zu): %s%s.", alone.at[0]->input->name,
                  alone.count, texts_join(dataset->pool, cases, "; "),
                  alone.count > MOST_LISTED ? "; and more" : "");
}

static void write_tables(struct writer *writer, const struct comparison *comparison)
{
    static const char *const parts[] = {"tool", "environment", "settings", "machines"};
    const struct dataset *dataset = comparison->dataset;
    const field_set named =
        FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_MACHINE) |
        records_varying_within(dataset->pool, dataset->records, FIELDS_SETTING,
                               FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_SOURCE), true);
    for (size_t first = 0; first < comparison->pairs.count;)
        first += write_pairs(writer, comparison, first, named);

    struct dataset last = *dataset;
    last.inputs.at += last.inputs.count - 2;
    last.inputs.count = 2;
    write_heading(writer, "What differed");
    for (size_t i = 0; i < LENGTH(parts); i++) {
        const struct table table = section_tabulate_inputs(&last, parts[i], true);
        /* An import has no environment to differ in. */
        if (json_object_size(json_object_get(comparison->old->document, parts[i])) > 0 &&
            json_object_size(json_object_get(comparison->new->document, parts[i])) > 0)
            write_table(writer, &table);
    }
    struct texts lines = {0};
    add_totals(comparison, &lines);
    for (int side = 0; side < 2; side++)
        add_alone(dataset, comparison->alone[side], named, &lines);
    if (comparison->gated)
        add_gate(comparison, &lines);
    write_heading(writer, "Summary");
    write_list(writer, lines);
}

/* The pair of a case that is missing has no new result. */
static void add_csv_row(const struct comparison *comparison, const struct pair *pair,
                        struct table *table)
{
    struct csv_row row = {comparison->dataset->pool, table, 0};
    const struct record *shown = pair->new ? pair->new : pair->old;
    const char *fails = pair->gate == GATE_REGRESSED || pair->gate == GATE_LOST ? "true" : "false";
    csv_fields(&row, comparison->dataset, shown);
    csv_text(&row, "old_label", record_text(pair->old, FIELD_LABEL));
    csv_text(&row, "old_source", record_text(pair->old, FIELD_SOURCE));
    csv_text(&row, "old_status", record_text(pair->old, FIELD_STATUS));
    csv_text(&row, "new_status", pair->new ? record_text(pair->new, FIELD_STATUS) : "missing");
    csv_number(&row, "old_ns", pair->runs ? pair->old_ns : record_time(pair->old, pair->statistic));
    csv_number(&row, "new_ns", pair->new ? record_time(pair->new, pair->statistic) : NAN);
    csv_ratio(&row, pair->rated ? &pair->ratio : NULL);
    csv_number(&row, "p_value", pair->rated ? pair->ratio.p_value : NAN);
    csv_text(&row, "regression", comparison->gated ? fails : "");
    csv_placement(&row, comparison->dataset, shown);
    csv_text(&row, "gate", comparison->gated ? gate_names[pair->gate] : "");
    csv_number(&row, "old_runs", pair->runs ? (double)pair->runs : 1);
}

static void write_csv(struct writer *writer, const struct comparison *comparison)
{
    struct table table = {0};
    for (size_t i = 0; i < comparison->pairs.count; i++)
        add_csv_row(comparison, &comparison->pairs.at[i], &table);
    for (size_t i = 0; i < comparison->missing.count; i++)
        add_csv_row(comparison, &(struct pair){.old = comparison->missing.at[i], .gate = GATE_LOST},
                    &table);
    write_table(writer, &table);
}

void comparison_write(struct writer *writer, const struct comparison *comparison)
{
    fputs(writer->markup->document[0], writer->stream);
    (writer->markup == &markup_csv ? write_csv : write_tables)(writer, comparison);
    fputs(writer->markup->document[1], writer->stream);
}
