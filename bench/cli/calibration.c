#include "bench/cli/calibration.h"

#include "bench/fit/keys.h"
#include "common/text.h"
#include "reports/dataset.h"
#include "reports/markup.h"

#include <string.h>

static const char *show_value(struct pool *pool, const struct machine_key *key, json_t *value)
{
    if (json_is_integer(value))
        return pool_copy(pool, units_format(json_number_value(value), key->quantity).text);
    return value ? dataset_json_text(pool, value) : "-";
}

static bool is_newly_fitted(const json_t *start, const json_t *fitted, const char *key)
{
    const char *source = result_text(json_object_get(fitted, "sources"), key);
    return text_starts(source, "fitted") &&
           (strcmp(source, result_text(json_object_get(start, "sources"), key)) != 0 ||
            !json_equal(machine_value(start, key), machine_value(fitted, key)));
}

static void write_values(struct writer *writer, const json_t *start, const json_t *fitted)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "Fitted values"};
    table_add_columns(pool, &table, (const char *[]){"<key", "start", "fitted", NULL});
    const struct machine_key *keys = machine_keys.rows;
    for (const struct machine_key *key = keys; key < keys + machine_keys.count; key++)
        if (is_newly_fitted(start, fitted, key->name))
            table_add_row(
                pool, &table,
                (const char *[]){key->name, show_value(pool, key, machine_value(start, key->name)),
                                 show_value(pool, key, machine_value(fitted, key->name))});
    write_table(writer, &table);
}

static const char *show_range(struct pool *pool, const json_t *range, enum quantity quantity)
{
    return units_span(pool, json_number_value(json_array_get(range, 0)),
                      json_number_value(json_array_get(range, 1)), quantity);
}

static void add_errors(struct pool *pool, struct table *table, const char *name, json_t *summary)
{
    table_add_row(
        pool, table,
        (const char *[]){
            name, dataset_json_text(pool, json_object_get(summary, "cases")),
            show_range(pool, json_object_get(summary, "bytes"), QUANTITY_SIZE),
            show_range(pool, json_object_get(summary, "ranks"), QUANTITY_COUNT),
            pool_format(pool, "%.1f%%",
                        100 * json_number_value(json_object_get(summary, "median_error"))),
            pool_format(pool, "%+.1f%%",
                        100 * json_number_value(json_object_get(summary, "worst_error")))});
}

static void write_errors(struct writer *writer, json_t *calibration)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "The fit's error, and the range that the results cover"};
    table_add_columns(
        pool, &table,
        (const char *[]){"<results", "cases", "sizes", "ranks", "median", "worst", NULL});
    const char *name = NULL;
    json_t *summary = NULL;
    json_object_foreach(json_object_get(calibration, "series"), name, summary)
        add_errors(pool, &table, name, summary);
    add_errors(pool, &table, "all", calibration);
    texts_add(pool, &table.notes,
              "A positive error is a model that is too slow. Predictions outside "
              "this range will be marked.");
    const json_t *notes = json_object_get(calibration, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        texts_add(pool, &table.notes, "Note: %s.", json_string_value(json_array_get(notes, i)));
    write_table(writer, &table);
}

static void write_left_out(struct writer *writer, json_t *calibration)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "The error of predictions"};
    table_add_columns(
        pool, &table,
        (const char *[]){"<left out of the fit", "median", "90% of real times", NULL});
    const char *name = NULL;
    json_t *summary = NULL;
    json_object_foreach(json_object_get(calibration, "left_out"), name, summary) {
        double median = 0, low = 0, high = 0;
        json_unpack(summary, "{sF s[FF]}", "median_error", &median, "range", &low, &high);
        table_add_row(
            pool, &table,
            (const char *[]){name, pool_format(pool, "%.1f%%", 100 * median),
                             pool_format(pool, "%.2f to %.2f of the model's", low, high)});
    }
    write_table(writer, &table);
}

static void write_undetermined(struct writer *writer, const json_t *fitted)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "Values that the results do not determine"};
    table_add_columns(
        pool, &table,
        (const char *[]){"<key", "assumed", "effect", "<measure this to settle it", NULL});
    struct machine machine;
    struct error unused;
    machine_parse(fitted, &machine, &unused);
    const char *name = NULL;
    json_t *doubt = NULL;
    json_object_foreach(json_object_get(json_object_get(fitted, "calibration"), "undetermined"),
                        name, doubt)
        table_add_row(
            pool, &table,
            (const char *[]){
                name, pool_copy(pool, fit_key_text(&machine, machine_key_find(name, &unused)).text),
                pool_format(pool, "%.0f%%",
                            100 * json_number_value(json_object_get(doubt, "effect"))),
                result_text(doubt, "settled_by")});
    texts_add(pool, &table.notes,
              "The effect is the most that another value which suits the results would change a "
              "bcast or an allreduce on 16 nodes. The range of each prediction allows for it.");
    write_table(writer, &table);
}

void calibration_print(FILE *stream, struct pool *pool, const json_t *start, const json_t *fitted)
{
    struct writer writer = {.markup = &markup_text, .stream = stream, .pool = pool};
    write_values(&writer, start, fitted);
    write_errors(&writer, json_object_get(fitted, "calibration"));
    write_left_out(&writer, json_object_get(fitted, "calibration"));
    write_undetermined(&writer, fitted);
}
