/* How and where results were made, and what went wrong. */
#include "common/numbers.h"
#include "reports/sections.h"

#include <string.h>

enum {
    MOST_WARNINGS = 100, /* of one file */
    LONGEST_VALUE = 300,
};

struct texts section_list_warnings(const struct dataset *dataset)
{
    struct pool *pool = dataset->pool;
    struct texts lines = {0};
    size_t failed = 0;
    for (size_t i = 0; i < dataset->records.count; i++)
        failed += record_is(dataset->records.at[i], FIELD_STATUS, "failed");
    if (failed)
        texts_add(pool, &lines, "%zu of %zu results failed", failed, dataset->records.count);
    for (size_t i = 0; i < dataset->inputs.count; i++) {
        const struct input *input = dataset->inputs.at[i];
        const bool resumable = json_object_size(json_object_get(input->document, "settings")) > 0;
        if (input_is_incomplete(input))
            texts_add(pool, &lines, "%s is incomplete: its run stopped early%s", input->name,
                      resumable ? ", and --resume finishes it" : "");
        const json_t *warnings = json_object_get(input->document, "warnings");
        for (size_t w = 0; w < json_array_size(warnings) && w < MOST_WARNINGS; w++)
            texts_add(pool, &lines, "%s%s%s", dataset->inputs.count > 1 ? input->name : "",
                      dataset->inputs.count > 1 ? ": " : "",
                      dataset_json_text(pool, json_array_get(warnings, w)));
        if (json_array_size(warnings) > MOST_WARNINGS)
            texts_add(pool, &lines, "%s holds %zu more warnings", input->name,
                      json_array_size(warnings) - MOST_WARNINGS);
    }
    return lines;
}

void section_warnings(struct writer *writer, const struct layout *layout)
{
    write_heading(writer, "Warnings");
    write_list(writer, section_list_warnings(layout->dataset));
}

/* Puts each plain value under `json` in the object `flat`, by its dotted path. The runs of an
 * experiment are numbered. */
static void flatten(struct pool *pool, const char *path, json_t *json, json_t *flat)
{
    const bool runs = strcmp(path, "runs") == 0 && json_is_array(json);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(json, key, member)
        flatten(pool, pool_format(pool, "%s%s%s", path, *path ? "." : "", key), member, flat);
    for (size_t i = 0; runs && i < json_array_size(json); i++)
        flatten(pool, pool_format(pool, "runs.%zu", i + 1), json_array_get(json, i), flat);
    if (json && !json_is_object(json) && !runs)
        json_object_set(flat, path, json);
}

/* Sets the source of each machine value beside it: "300 ns (assumed)". */
static void join_sources(struct pool *pool, json_t *flat)
{
    static const char infix[] = ".sources.";
    const char *key = NULL;
    json_t *source = NULL;
    void *next = NULL;
    json_object_foreach_safe(flat, next, key, source) {
        const char *middle = strstr(key, infix);
        const char *name =
            middle ? pool_format(pool, "%.*s.%s", (int)(middle - key), key, middle + strlen(infix))
                   : NULL;
        json_t *value = name ? json_object_get(flat, name) : NULL;
        if (!value)
            continue;
        json_object_set_new(flat, name,
                            json_sprintf("%s (%s)", dataset_json_text(pool, value),
                                         dataset_json_text(pool, source)));
        json_object_del(flat, key);
    }
}

/* A copy, which outlives the JSON that `text` is from. */
static const char *shorten(struct pool *pool, const char *text, size_t letters)
{
    if (markup_length(text) <= letters)
        return pool_copy(pool, text);
    size_t bytes = letters;
    while ((text[bytes] & 0xc0) == 0x80)
        bytes--;
    return pool_format(pool, "%.*s...", (int)bytes, text);
}

struct table section_tabulate_inputs(const struct dataset *dataset, const char *part,
                                     bool only_differing)
{
    struct pool *pool = dataset->pool;
    const size_t count = dataset->inputs.count;
    struct table table = {.title = part};
    table_add_columns(pool, &table, (const char *[]){"<key", NULL});

    json_t *flats = json_array(), *keys = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *flat = json_object();
        flatten(pool, "", json_object_get(dataset->inputs.at[i]->document, part), flat);
        join_sources(pool, flat);
        json_object_update(keys, flat);
        json_array_append_new(flats, flat);
        POOL_APPEND(pool, table.columns) =
            (struct column){.title = dataset->inputs.at[i]->name, .left = true};
    }
    const char **cells = POOL_NEW(pool, const char *, count + 1), *key = NULL;
    json_t *some = NULL;
    json_object_foreach(keys, key, some) {
        bool differs = false;
        cells[0] = pool_copy(pool, key);
        for (size_t i = 0; i < count; i++) {
            json_t *value = json_object_get(json_array_get(flats, i), key);
            differs |= !json_equal(value, some);
            cells[i + 1] = shorten(pool, dataset_json_text(pool, value), LONGEST_VALUE);
        }
        if (differs || !only_differing)
            table_add_row(pool, &table, cells);
    }
    json_decref(flats);
    json_decref(keys);
    return table;
}

void section_method(struct writer *writer, const struct layout *layout)
{
    static const struct {
        const char *source, *text;
    } methods[] = {
        {"measured",
         "Measured: one sample is the time from a common start until the last rank is done. "
         "Rivals are interleaved in shuffled blocks, and an interval holds the median with "
         "95% confidence. With one launch it does not cover the spread between launches."},
        {"modelled",
         "Modelled: the algorithm's messages are simulated on a described machine. "
         "Without random noise or skew the figure is exact for that description, and "
         "has no interval. On a calibrated machine it has a 90% range, which ratios allow for."},
        {"profiled", "Profiled: a program's own calls, from when the last rank came until the last "
                     "one left, so that waiting for late ranks is left out."},
        {"imported",
         "Imported: read from another tool's output, with only the figures that it printed. "
         "Only like figures are compared, and one without an interval is untested."},
    };
    struct pool *pool = layout->pool;
    const struct groups sources =
        records_group(pool, layout->dataset->records, FIELD(FIELD_SOURCE));
    struct texts lines = {0};
    for (size_t s = 0; s < sources.count; s++) {
        const struct records records = sources.at[s];
        size_t timed = 0, full = 0, sampled = 0;
        for (size_t i = 0; i < records.count; i++) {
            const char *check = records.at[i]->ok ? result_text(records.at[i]->json, "check") : "";
            timed += records.at[i]->ok;
            full += strcmp(check, "full") == 0;
            sampled += strcmp(check, "sampled") == 0;
        }
        for (size_t m = 0; m < LENGTH(methods); m++)
            if (record_is(records.at[0], FIELD_SOURCE, methods[m].source))
                texts_add(pool, &lines,
                          "%s Of %zu such times, the data of %zu was checked in full and of %zu by "
                          "sampling.",
                          methods[m].text, timed, full, sampled);
    }
    texts_add(pool, &lines,
              "A ratio has its 95%% interval in brackets. \"No difference\" means that the "
              "interval holds 1, and excludes a difference of over %s.",
              units_format(STATISTICS_MATTERS, QUANTITY_SHARE).text);
    write_heading(writer, "Method");
    write_list(writer, lines);
    const struct table settings = section_tabulate_inputs(layout->dataset, "settings", false);
    write_table(writer, &settings);
}

void section_environment(struct writer *writer, const struct layout *layout)
{
    static const char *const parts[] = {"tool", "environment", "machines"};
    write_heading(writer, "Environment");
    for (size_t i = 0; i < LENGTH(parts); i++) {
        const struct table table = section_tabulate_inputs(layout->dataset, parts[i], false);
        write_table(writer, &table);
    }
}
