#include "reports/document.h"

#include "common/names.h"
#include "common/shape.h"
#include "reports/journal.h"
#include "reports/result.h"

#include <math.h>
#include <string.h>

const char *const document_sources[] = {"measured", "imported", "profiled", "modelled"};
const char *const document_statuses[] = {"ok", "unsupported", "skipped", "failed"};

json_t *document_new(void)
{
    return json_pack("{ss sb s{ss ss} s{} s{} s{} s[] s[]}", "format", DOCUMENT_FORMAT, "complete",
                     0, "tool", "name", "collbench", "version", COLLBENCH_VERSION, "settings",
                     "environment", "machines", "warnings", "results");
}

/* Numbers, and the plain objects inside a result, stay on one line. */
static bool fits_a_line(json_t *value, int depth)
{
    if (json_is_array(value))
        return json_array_size(value) == 0 || json_is_number(json_array_get(value, 0));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member)
        if (depth < 3 || json_is_object(member))
            return false;
    return true;
}

static void write_value(FILE *stream, json_t *value, int depth, bool of_results)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    if (fits_a_line(value, depth)) {
        json_dumpf(value, stream, flags | (json_is_array(value) ? JSON_COMPACT : 0));
        return;
    }
    const bool array = json_is_array(value);
    const size_t count = array ? json_array_size(value) : json_object_size(value);
    void *member = json_object_iter(value);
    fputc(array ? '[' : '{', stream);
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(value, member)) {
        fprintf(stream, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        if (!array) {
            json_t *key = json_string_nocheck(json_object_iter_key(member));
            json_dumpf(key, stream, flags);
            json_decref(key);
            fputs(": ", stream);
        }
        json_t *part = array ? json_array_get(value, i) : json_object_iter_value(member);
        part = of_results ? result_unpack(part) : json_incref(part);
        write_value(stream, part, depth + 1,
                    depth == 0 && strcmp(json_object_iter_key(member), "results") == 0);
        json_decref(part);
    }
    fprintf(stream, "\n%*s%c", 2 * depth, "", array ? ']' : '}');
}

static int write_document(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    write_value(stream, *(json_t *const *)context, 0, false);
    fputc('\n', stream);
    return 0;
}

int document_write(const char *path, json_t *document, struct error *error)
{
    return file_write(path, write_document, &document, error);
}

/* What a key must hold. A number must be whole and lie in least .. most. */
struct rule {
    const char *key;
    json_type type;
    bool required;
    double least, most;
};

static const struct rule document_rules[] = {
    {.key = "results", .type = JSON_ARRAY, .required = true},
    {.key = "complete", .type = JSON_TRUE},
    {.key = "tool", .type = JSON_OBJECT},
    {.key = "settings", .type = JSON_OBJECT},
    {.key = "environment", .type = JSON_OBJECT},
    {.key = "machines", .type = JSON_OBJECT},
    {.key = "warnings", .type = JSON_ARRAY},
};

static const struct rule result_rules[] = {
    {.key = "collective", .type = JSON_STRING, .required = true},
    {.key = "backend", .type = JSON_STRING, .required = true},
    {.key = "source", .type = JSON_STRING, .required = true},
    {.key = "status", .type = JSON_STRING, .required = true},
    {.key = "ranks", .type = JSON_INTEGER, .required = true, .least = 1, .most = SHAPE_MAX_POINTS},
    {.key = "nodes", .type = JSON_INTEGER, .least = 1, .most = SHAPE_MAX_POINTS},
    {.key = "ranks_per_node", .type = JSON_INTEGER, .least = 1, .most = SHAPE_MAX_POINTS},
    {.key = "between_nodes", .type = JSON_TRUE},
    {.key = "bytes", .type = JSON_INTEGER, .most = 0x1p53},
    {.key = "calls", .type = JSON_INTEGER, .most = 0x1p53},
    {.key = "label", .type = JSON_STRING},
    {.key = "algorithm", .type = JSON_STRING},
    {.key = "machine", .type = JSON_STRING},
    {.key = "reason", .type = JSON_STRING},
    {.key = "options", .type = JSON_OBJECT},
    {.key = "set", .type = JSON_OBJECT},
    {.key = "conditions", .type = JSON_OBJECT},
    {.key = "time_ns", .type = JSON_OBJECT},
    {.key = "samples_ns", .type = JSON_ARRAY},
    {.key = "warnings", .type = JSON_ARRAY},
};

static int check_rule(const json_t *object, const struct rule *rule, struct error *error)
{
    static const char *const types[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "an array",
                                        [JSON_STRING] = "a string",
                                        [JSON_TRUE] = "true or false"};
    const json_t *value = json_object_get(object, rule->key);
    if (!value || json_is_null(value))
        return rule->required ? error_input(error, "\"%s\" is missing", rule->key) : 0;
    if (rule->required && json_is_string(value) && json_string_length(value) == 0)
        return error_input(error, "\"%s\" is empty", rule->key);
    if (rule->type != JSON_INTEGER) {
        if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) == rule->type)
            return 0;
        return error_input(error, "\"%s\" must be %s", rule->key, types[rule->type]);
    }
    const double number = json_number_value(value);
    if (json_is_number(value) && number == floor(number) && number >= rule->least &&
        number <= rule->most)
        return 0;
    return error_input(error, "\"%s\" must be a whole number from %.0f to %.0f", rule->key,
                       rule->least, rule->most);
}

/* Checks a word against the valid ones, and stores it in their spelling. */
static int check_word(json_t *result, const char *key, struct names words, struct error *error)
{
    const int word = names_find(words, key, result_text(result, key), error);
    if (word >= 0 && strcmp(result_text(result, key), names_at(words, (size_t)word)) != 0)
        json_object_set_new(result, key, json_string(names_at(words, (size_t)word)));
    return word;
}

static int check_pair(json_t *result, struct error *error)
{
    json_t *pair = json_object_get(result, "pair");
    json_int_t first = 0, second = 0;
    if (!pair || json_is_null(pair) ||
        (json_unpack(pair, "[II!]", &first, &second) == 0 && first >= 0 && second >= 0))
        return 0;
    return error_input(error, "\"pair\" must be [RANK, RANK]");
}

static int check_result(json_t *result, struct error *error)
{
    if (!json_is_object(result))
        return error_input(error, "expected an object, {...}");
    for (size_t i = 0; i < LENGTH(result_rules); i++)
        if (check_rule(result, &result_rules[i], error) < 0)
            return -1;
    struct timing time;
    if (check_word(result, "source", NAMES(document_sources), error) < 0 ||
        check_word(result, "status", NAMES(document_statuses), error) < 0 ||
        check_pair(result, error) < 0 || result_get_time(result, &time, error) < 0)
        return -1;
    if (strcmp(result_text(result, "status"), "ok") == 0 && !timing_has_figure(&time))
        return error_input(error, "the status is \"ok\", but \"time_ns\" holds no figure");
    return 0;
}

static int check_document(json_t *document, struct error *error)
{
    const char *format = result_text(document, "format");
    if (strcmp(format, DOCUMENT_FORMAT) != 0)
        return error_input(error, "not a result file: \"format\" is \"%.80s\", not \"%s\"", format,
                           DOCUMENT_FORMAT);
    for (size_t i = 0; i < LENGTH(document_rules); i++)
        if (check_rule(document, &document_rules[i], error) < 0)
            return -1;
    json_t *results = json_object_get(document, "results");
    if (json_array_size(results) > DOCUMENT_MAX_RESULTS)
        return error_input(error, "too many results; the most is %d", DOCUMENT_MAX_RESULTS);
    for (size_t i = 0; i < json_array_size(results); i++)
        if (check_result(json_array_get(results, i), error) < 0)
            return error_context(error, "result %zu", i + 1);
    return 0;
}

json_t *document_read(const char *path, struct error *error)
{
    json_t *document = journal_recognise(path) ? journal_read(path, DOCUMENT_MAX_BYTES, NULL, error)
                                               : file_read_json(path, DOCUMENT_MAX_BYTES, error);
    if (!document || check_document(document, error) == 0)
        return document;
    error_prepend(error, "%s", path);
    json_decref(document);
    return NULL;
}

/* The first fault among the results, which counts only if the rest is a result file. */
struct scanning {
    const struct item_sink *sink;
    size_t count;
    int status;
    struct error error;
};

static void scan_result(void *context, json_t *result)
{
    struct scanning *scanning = context;
    if (scanning->status < 0)
        return;
    scanning->count++;
    if (check_result(result, &scanning->error) < 0)
        scanning->status = error_context(&scanning->error, "result %zu", scanning->count);
    else if (scanning->sink)
        scanning->sink->take(scanning->sink->context, result);
}

json_t *document_scan(const char *path, const struct item_sink *sink, struct error *error)
{
    struct scanning scanning = {.sink = sink};
    const struct item_sink checker = {scan_result, &scanning};
    json_t *document = journal_recognise(path)
                           ? journal_read(path, DOCUMENT_MAX_BYTES, &checker, error)
                           : file_scan_json(path, DOCUMENT_MAX_BYTES, "results", &checker, error);
    if (!document)
        return NULL;
    if (check_document(document, &scanning.error) == 0 && scanning.status == 0)
        return document;
    *error = scanning.error;
    error_prepend(error, "%s", path);
    json_decref(document);
    return NULL;
}
