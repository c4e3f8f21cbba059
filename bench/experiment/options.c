#include "bench/experiment/options.h"

#include "common/text.h"

#include <assert.h>
#include <string.h>

size_t options_rows(const struct option_group *const *table, struct option_row *rows)
{
    size_t count = 0;
    for (; *table; table++)
        for (const struct option_row *row = (*table)->rows; row->name; row++) {
            assert(count < OPTIONS_MAX);
            rows[count++] = *row;
        }
    return count;
}

/* Values are stored unchecked, since a file's name need not be UTF-8. */
static json_t *trimmed(const char *text, size_t length)
{
    text += text_trim(text, &length);
    return json_stringn_nocheck(text, length);
}

int options_split(const char *text, json_t *items, struct error *error)
{
    for (const char *rest = text;; rest++) {
        const size_t length = strcspn(rest, ",");
        json_t *item = trimmed(rest, length);
        json_array_append_new(items, item);
        if (json_string_length(item) == 0)
            return error_input(error, "'%.200s' has an empty item", text);
        rest += length;
        if (!*rest)
            return 0;
    }
}

static void rejoin(const struct option_row *row, json_t *items)
{
    for (size_t i = 1; row->continues && i < json_array_size(items); i++) {
        const char *value = json_string_value(json_array_get(items, i - 1));
        const char *item = json_string_value(json_array_get(items, i));
        json_t *joined = row->continues(value, item) ? json_sprintf("%s,%s", value, item) : NULL;
        if (joined) {
            json_array_set_new(items, i - 1, joined);
            json_array_remove(items, i--);
        }
    }
}

/* Appends the values in one use of an option to `items`. */
static int read_items(const struct option_row *row, const char *text, json_t *items,
                      struct error *error)
{
    if (!*text)
        return error_input(error, "the value is empty; give %s", row->value);
    if (row->arity != OPTION_LIST)
        json_array_append_new(items,
                              row->path ? json_string_nocheck(text) : trimmed(text, strlen(text)));
    else if (options_split(text, items, error) < 0)
        return -1;
    rejoin(row, items);
    for (size_t i = 0; row->choices.count > 0 && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        const int choice = names_find(row->choices, row->name, json_string_value(item), error);
        if (choice < 0)
            return -1;
        json_string_set(item, names_at(row->choices, (size_t)choice));
    }
    return 0;
}

int options_add(json_t *values, const struct option_row *row, const char *text, struct error *error)
{
    if (!row->value)
        return json_object_set_new(values, row->name, json_true());
    json_t *earlier = json_object_get(values, row->name);
    if (earlier && row->arity == OPTION_ONE)
        return error_input(error, "given twice, as '%.200s' and '%.200s'; it takes one value",
                           json_string_value(earlier), text);
    json_t *items = json_array();
    const int status = read_items(row, text, items, error);
    if (status == 0 && earlier)
        json_array_extend(earlier, items);
    else if (status == 0)
        json_object_set(values, row->name,
                        row->arity == OPTION_ONE ? json_array_get(items, 0) : items);
    json_decref(items);
    return status;
}

json_t *options_complete(const struct option_group *const *table, const json_t *given)
{
    struct option_row rows[OPTIONS_MAX];
    const size_t count = options_rows(table, rows);
    json_t *values = json_object();
    for (size_t i = 0; i < count; i++) {
        struct error unused;
        const json_t *value = json_object_get(given, rows[i].name);
        if (value)
            json_object_set_new(values, rows[i].name, json_deep_copy(value));
        else if (rows[i].preset)
            options_add(values, &rows[i], rows[i].preset, &unused);
    }
    return values;
}

const char *option_text(const json_t *values, const char *name)
{
    return json_string_value(json_object_get(values, name));
}

bool option_flag(const json_t *values, const char *name)
{
    return json_is_true(json_object_get(values, name));
}

int option_choice(const json_t *values, const char *name, struct names choices)
{
    const char *text = option_text(values, name);
    return text ? names_index(choices, text) : -1;
}

int option_quantity(const json_t *values, const char *name, enum quantity quantity, double *number,
                    struct error *error)
{
    const char *text = option_text(values, name);
    if (text && units_parse(text, quantity, number, error) < 0)
        return error_context(error, "--%s", name);
    return 0;
}

int option_whole(const json_t *values, const char *name, enum quantity quantity, int64_t least,
                 int64_t most, int64_t *number, struct error *error)
{
    const char *text = option_text(values, name);
    if (text && units_parse_whole(text, quantity, least, most, number, error) < 0)
        return error_context(error, "--%s", name);
    return 0;
}

int option_time(const json_t *values, const char *name, double *time_ns, struct error *error)
{
    const double year_ns = 366 * 24 * 3600e9;
    if (option_quantity(values, name, QUANTITY_TIME, time_ns, error) < 0)
        return -1;
    if (option_text(values, name) && (*time_ns <= 0 || *time_ns > year_ns))
        return error_input(error, "--%s: '%s' must be above zero and at most a year", name,
                           option_text(values, name));
    return 0;
}
