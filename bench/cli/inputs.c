#include "bench/cli/inputs.h"

#include "bench/backends/spec.h"
#include "bench/experiment/settings.h"
#include "common/file.h"

#include <string.h>
#include <unistd.h>

static const char *const output_options[] = {"output", "report", "timeline"};

void inputs_add(json_t *inputs, const char *path)
{
    json_array_append_new(inputs,
                          json_string_nocheck(strcmp(path, "-") == 0 ? "/dev/stdin" : path));
}

/* A preset or a backend is no file, even where a file has its name. Listing the presets takes a
 * millisecond, so that is left until there is such a file. */
static void add_value(json_t *inputs, const struct option_row *row, const json_t *value)
{
    const char *text = json_string_value(value);
    json_t *names = text && row->suggest && access(text, F_OK) == 0 ? row->suggest() : NULL;
    if (text && !json_object_get(names, text) && !(row->preset && names_equal(text, row->preset))) {
        inputs_add(inputs, text);
        json_array_append_new(inputs, json_stringn_nocheck(text, spec_path_length(text)));
    }
    json_decref(names);
}

void inputs_add_options(json_t *inputs, const struct option_group *const *table,
                        const json_t *values)
{
    struct option_row rows[OPTIONS_MAX];
    const size_t count = options_rows(table, rows);
    for (const struct option_row *row = rows; row < rows + count; row++) {
        const json_t *value = json_object_get(values, row->name);
        if (!value || !row->path || names_index(NAMES(output_options), row->name) >= 0)
            continue;
        if (json_is_string(value))
            add_value(inputs, row, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_value(inputs, row, json_array_get(value, i));
    }
}

void inputs_add_request(json_t *inputs, const struct request *request)
{
    for (size_t i = 0; !request->repeated && i < json_array_size(request->runs); i++)
        inputs_add_options(inputs, settings_table, json_array_get(request->runs, i));
}

int inputs_spare(const json_t *inputs, const char *output, struct error *error)
{
    for (size_t i = 0; output && access(output, F_OK) == 0 && i < json_array_size(inputs); i++)
        if (file_same(output, json_string_value(json_array_get(inputs, i))))
            return error_input(error, "%s is one of the inputs; give another output", output);
    return 0;
}

int inputs_spare_outputs(const json_t *inputs, const json_t *values, struct error *error)
{
    for (size_t i = 0; i < LENGTH(output_options); i++)
        if (inputs_spare(inputs, option_text(values, output_options[i]), error) < 0)
            return -1;
    return 0;
}
