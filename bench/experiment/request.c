#include "bench/experiment/request.h"

#include "bench/backends/spec.h"
#include "bench/experiment/arrangement.h"
#include "common/file.h"
#include "reports/document.h"
#include "reports/journal.h"
#include "reports/result.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Keys of a file that are not options. Only the last may stand in a run. */
static const char *const other_keys[] = {"$schema", "format", "runs", "description"};

/* The options that a part of a file may hold, followed by the other keys. */
struct request_reader {
    struct option_row rows[OPTIONS_MAX + LENGTH(other_keys)];
    size_t options, keys;
    const char *path; /* beside which relative paths lie; NULL to leave them alone */
};

static struct request_reader reader_for(const struct option_group *const *table, const char *path)
{
    struct request_reader reader = {.path = path};
    reader.keys = reader.options = options_rows(table, reader.rows);
    for (size_t i = table == settings_table ? LENGTH(other_keys) - 1 : 0; i < LENGTH(other_keys);
         i++)
        reader.rows[reader.keys++].name = other_keys[i];
    return reader;
}

/* A string or a number as it would be typed, or NULL. */
static json_t *as_text(json_t *value)
{
    if (json_is_number(value))
        return json_sprintf("%.16g", json_number_value(value));
    return json_is_string(value) ? json_incref(value) : NULL;
}

/* The same for one of them or an array of them, joined by commas. */
static json_t *as_list(json_t *value)
{
    if (!json_is_array(value))
        return as_text(value);
    char *joined = NULL;
    size_t length = 0;
    FILE *stream = memory_stream(&joined, &length);
    bool valid = json_array_size(value) > 0;
    for (size_t i = 0; valid && i < json_array_size(value); i++) {
        json_t *item = as_text(json_array_get(value, i));
        valid = item && fprintf(stream, "%s%s", i ? "," : "", json_string_value(item)) >= 0;
        json_decref(item);
    }
    memory_stream_close(stream);
    json_t *list = valid ? json_stringn(joined, length) : NULL;
    free(joined);
    return list;
}

/* Takes `text` over. */
static int add_text(json_t *values, const struct option_row *row, json_t *text, struct error *error)
{
    if (!text)
        return error_input(error, "expected a string or a number%s",
                           row->arity == OPTION_ONE ? "" : ", or an array of at least one");
    const int status = options_add(values, row, json_string_value(text), error);
    json_decref(text);
    return status;
}

/* Adds "KEY=VALUE" for each member of `object`, which may be nested as in a machine file. */
static int add_pairs(json_t *values, const struct option_row *row, const char *prefix,
                     json_t *object, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        json_t *list = json_is_boolean(value) ? json_string(json_is_true(value) ? "true" : "false")
                                              : as_list(value);
        json_t *text = list ? json_sprintf("%s%s=%s", prefix, key, json_string_value(list)) : NULL;
        json_decref(list);
        char section[128];
        snprintf(section, sizeof section, "%s.", key);
        if ((json_is_object(value) && !*prefix ? add_pairs(values, row, section, value, error)
                                               : add_text(values, row, text, error)) < 0)
            return error_context(error, "\"%.200s\"", key);
    }
    return 0;
}

static int add_flag(json_t *values, const struct option_row *row, const json_t *value,
                    struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes"};
    const int word = json_is_boolean(value)  ? json_is_true(value)
                     : json_is_string(value) ? names_index(NAMES(words), json_string_value(value))
                                             : -1;
    if (word < 0)
        return error_input(error, "expected true or false");
    return json_object_set_new(values, row->name, json_boolean(word % 2));
}

static int add_value(json_t *values, const struct option_row *row, json_t *value,
                     struct error *error)
{
    if (!row->value)
        return add_flag(values, row, value, error);
    if (row->arity == OPTION_REPEATED && json_is_object(value))
        return add_pairs(values, row, "", value, error);
    if (row->arity == OPTION_ONE || json_array_size(value) == 0)
        return add_text(values, row, as_text(value), error);
    if (strcmp(row->name, "shape") == 0 && json_is_number(json_array_get(value, 1)))
        return error_input(error, "an array lists several shapes; write one as \"8x8x8\"");
    for (size_t i = 0; i < json_array_size(value); i++)
        if (add_text(values, row, as_text(json_array_get(value, i)), error) < 0)
            return -1;
    return 0;
}

/* Makes a relative path relative to the directory of `file`. */
static void move_beside(const char *file, json_t *path)
{
    const char *text = json_string_value(path);
    char moved[2 * PATH_MAX];
    if (text[0] == '/' || strcmp(text, "-") == 0)
        return;
    snprintf(moved, sizeof moved, "%.*s%s", (int)(basename(file) - file), file, text);
    json_string_set_nocheck(path, moved);
}

/* The items of a list are names, unless they look like paths. */
static void move_paths(const char *file, json_t *value)
{
    if (json_is_string(value))
        move_beside(file, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *item = json_string_value(json_array_get(value, i));
        if (spec_path_length(item) > 0 || item[strcspn(item, ".:")] == '.')
            move_beside(file, json_array_get(value, i));
    }
}

/* Reads the options of `object` into `values`, and its other keys as they are. */
static int read_object(const struct request_reader *reader, json_t *object, json_t *values,
                       struct error *error)
{
    if (!json_is_object(object))
        return error_input(error, "expected an object, {...}");
    const struct names names = {reader->rows, reader->keys, sizeof *reader->rows};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (settings_advise(key, error) < 0)
            return -1;
        const int found = names_find(names, "key", key + strspn(key, "-"), error);
        if (found < 0)
            return -1;
        const struct option_row *row = &reader->rows[found];
        if (json_object_get(values, row->name))
            return error_input(error, "\"%s\" is given twice, once as \"%.200s\"", row->name, key);
        if ((size_t)found >= reader->options)
            json_object_set(values, row->name, value);
        else if (add_value(values, row, value, error) < 0)
            return error_context(error, "\"%s\"", key);
        if (row->path && reader->path)
            move_paths(reader->path, json_object_get(values, row->name));
    }
    return 0;
}

/* Whether two uses of --set are for one key. */
static bool same_key(const json_t *a, const json_t *b)
{
    char keys[2][128] = {"", ""};
    sscanf(json_string_value(a), "%127[^= ]", keys[0]);
    sscanf(json_string_value(b), "%127[^= ]", keys[1]);
    return names_equal(keys[0], keys[1]);
}

/* Overrides `values`. A rank count replaces a shape and the reverse; --set goes key by key. */
static void override(json_t *values, json_t *stronger)
{
    if (json_object_get(stronger, "ranks") || json_object_get(stronger, "shape")) {
        json_object_del(values, "ranks");
        json_object_del(values, "shape");
    }
    const json_t *old = json_object_get(values, "set");
    json_t *new = json_object_get(stronger, "set"), *merged = json_array();
    for (size_t i = 0; i < json_array_size(old); i++) {
        bool replaced = false;
        for (size_t j = 0; j < json_array_size(new); j++)
            replaced = replaced || same_key(json_array_get(old, i), json_array_get(new, j));
        if (!replaced)
            json_array_append(merged, json_array_get(old, i));
    }
    json_array_extend(merged, new);
    json_object_update(values, stronger);
    if (json_array_size(merged) > 0)
        json_object_set(values, "set", merged);
    json_decref(merged);
}

/* Adds one run: the file's common values, then the run's `own`, then those that were typed. */
static void add_run(struct request *request, json_t *common, json_t *own, json_t *given)
{
    json_t *values = json_copy(common);
    if (own)
        override(values, own);
    override(values, given);
    json_array_append_new(request->runs, options_complete(settings_table, values));
    json_decref(values);
}

static int read_runs(struct request *request, json_t *common, const char *path, json_t *given,
                     struct error *error)
{
    const json_t *runs = json_object_get(common, "runs");
    if (!runs)
        add_run(request, common, NULL, given);
    else if (json_array_size(runs) == 0 || json_array_size(runs) > REQUEST_MAX_RUNS)
        return error_input(error, "\"runs\" must be an array of 1 to %d objects", REQUEST_MAX_RUNS);
    const struct request_reader reader = reader_for(settings_table, path);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *own = json_object();
        const int status = read_object(&reader, json_array_get(runs, i), own, error);
        add_run(request, common, own, given);
        json_decref(own);
        if (status < 0)
            return error_context(error, "run %zu", i + 1);
    }
    return 0;
}

/* The experiment in a file. If it is a result file, that goes to `repeated`. */
static json_t *load(const char *path, json_t **repeated, struct error *error)
{
    struct stat file;
    const bool large = stat(path, &file) == 0 && file.st_size > REQUEST_MAX_BYTES;
    if (!large && !journal_recognise(path)) {
        json_t *json = file_read_json(path, REQUEST_MAX_BYTES, error);
        if (strcmp(result_text(json, "format"), DOCUMENT_FORMAT) != 0)
            return json;
        json_decref(json);
    }
    *repeated = document_scan(path, NULL, error);
    if (!*repeated && large)
        error_prepend(error, "%s is too large for an experiment (the most is %s)", path,
                      units_format(REQUEST_MAX_BYTES, QUANTITY_SIZE).text);
    json_t *settings = json_object_get(*repeated, "settings");
    if (json_object_get(settings, "collective") || json_object_get(settings, "workload") ||
        json_object_get(settings, "runs"))
        return json_incref(settings);
    if (*repeated)
        error_input(error, "%s was not written by 'collbench run', and cannot be repeated", path);
    return NULL;
}

static int check_format(const json_t *file, struct error *error)
{
    const char *format = result_text(file, "format");
    if (!json_object_get(file, "format") || names_equal(format, REQUEST_FORMAT))
        return 0;
    return error_input(error, "not an experiment file: \"format\" is \"%.80s\", not \"%s\"%s",
                       format, REQUEST_FORMAT,
                       strstr(format, "machine") ? "; give it as --machine" : "");
}

/* Takes from the `values` of a result file all that no run records, such as a launcher. */
static void ignore_orders(struct request *request, const struct request_reader *reader,
                          json_t *values)
{
    const struct request_reader settings = reader_for(settings_table, NULL);
    const struct names recorded = {settings.rows, settings.options, sizeof *settings.rows};
    for (const struct option_row *row = reader->rows; row < reader->rows + reader->options; row++)
        if (names_index(recorded, row->name) < 0 &&
            names_index(NAMES(arrangement_keys), row->name) < 0 &&
            json_object_del(values, row->name) == 0)
            json_array_append_new(request->ignored, json_string(row->name));
}

bool request_may_read(const struct request *request, const char *option)
{
    return !request->repeated || json_object_get(request->given, option);
}

int request_refuse_file(const char *option, const char *path, struct error *error)
{
    return error_input(error, "it names %.200s without holding it; to read that file, give --%s",
                       path, option);
}

int request_allow_plugin(const struct request *request, const char *path, struct error *error)
{
    const json_t *allowed = json_object_get(request->given, "allow-plugin");
    for (size_t i = 0; i < json_array_size(allowed); i++)
        if (file_same(path, json_string_value(json_array_get(allowed, i))))
            return 0;
    if (request_may_read(request, "backend"))
        return 0;
    return error_input(error,
                       "%s names the plug-in %.200s, and a result file runs no program; if you "
                       "trust it, name it with --allow-plugin",
                       json_string_value(request->path), path);
}

int request_read(const char *path, const struct option_group *const *table, json_t *given,
                 struct request *request, struct error *error)
{
    *request = (struct request){.path = json_string_nocheck(path),
                                .given = given,
                                .runs = json_array(),
                                .ignored = json_array()};
    json_t *file = path ? load(path, &request->repeated, error) : json_object();
    if (!file)
        return -1;
    const struct request_reader reader = reader_for(table, request->repeated ? NULL : path);
    json_t *common = json_object();
    int status = check_format(file, error);
    if (status == 0)
        status = read_object(&reader, file, common, error);
    if (request->repeated)
        ignore_orders(request, &reader, common);
    if (status == 0)
        status = read_runs(request, common, reader.path, given, error);
    json_object_update(common, given);
    request->values = options_complete(table, common);
    json_decref(common);
    json_decref(file);
    return status < 0 ? error_context(error, "%s", path ? path : "options") : 0;
}

void request_release(struct request *request)
{
    json_decref(request->path);
    json_decref(request->values);
    json_decref(request->runs);
    json_decref(request->repeated);
    json_decref(request->ignored);
}
