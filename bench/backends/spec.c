#include "bench/backends/spec.h"

#include "common/range.h"
#include "common/text.h"

#include <ctype.h>
#include <stdio.h>

enum {
    LONGEST_LABEL = 250,
};

const struct parameter levels_parameter = {
    .name = "levels",
    .help = "2 combines within each node first, and runs the algorithm between nodes",
    .quantity = QUANTITY_COUNT,
    .least = 1,
    .most = 2,
};

/* For backends that run only between nodes. Their results say levels=2, and can be named so. */
static const struct parameter two_levels = {
    .name = "levels", .quantity = QUANTITY_COUNT, .least = 2, .most = 2};

static const char *const shares[HIERARCHY_COUNT] = {
    [HIERARCHY_LEADER] = "leader", [HIERARCHY_ALL] = "everyone"};

const struct parameter share_parameter = {
    .name = "share",
    .help = "who carries a node's data between nodes, with two levels",
    CHOICES(shares),
};

static const char *const choice_names[] = {[SPEC_AUTO] = "auto", [SPEC_ALL] = "all"};

/* Key `index` of those that an implementation takes, or NULL past the last. */
static const struct parameter *parameter_at(const struct backend *backend,
                                            const struct implementation *one, size_t index)
{
    const struct parameter *own = one->algorithm->parameters;
    size_t count = 0;
    while (count < PARAMETERS_MAX && own[count].name)
        count++;
    if (index < count)
        return &own[index];
    if (one->call)
        return NULL;
    if (index == count)
        return &share_parameter;
    if (index > count + 1)
        return NULL;
    return backend->between_nodes ? &two_levels : &levels_parameter;
}

const struct parameter *spec_parameter(const struct backend *backend,
                                       const struct implementation *implementation, const char *key)
{
    const struct parameter *parameter = NULL;
    for (size_t i = 0; (parameter = parameter_at(backend, implementation, i)); i++)
        if (names_equal(parameter->name, key))
            break;
    return parameter;
}

/* `auto` picks among schedules. */
static bool may_mean(const struct backend_spec *spec, const struct implementation *one)
{
    if (spec->choice == SPEC_AUTO && backend_first(spec->backend, false))
        return !one->call;
    return spec->choice != SPEC_NAMED || spec->implementation == one;
}

const char *spec_label(struct pool *pool, const struct backend_spec *spec)
{
    const bool plugin = spec->backend == &plugin_backend;
    const struct option_value *path = plugin ? options_find(spec->options, "path") : NULL;
    struct texts fields = {0};
    texts_add(pool, &fields, "%s", path ? basename(path->text) : spec->backend->name);
    if (spec->choice != SPEC_BARE && !plugin)
        texts_add(pool, &fields, "%s",
                  spec->choice == SPEC_NAMED ? spec->implementation->algorithm->name
                                             : choice_names[spec->choice]);
    for (size_t i = 0; i < spec->options.count; i++) {
        const struct option_value *option = &spec->options.at[i];
        if (option != path && options_find(spec->options, option->key) == option)
            texts_add(pool, &fields, "%s=%s", option->key, option->text);
    }
    return texts_join(pool, fields, ":");
}

void spec_list_choices(struct pool *pool, const struct call *call, enum collective collective,
                       struct texts *texts)
{
    json_t *choices = call->choices(collective);
    for (size_t i = 0; i < json_array_size(choices); i++)
        texts_intern(pool, texts, pool_copy(pool, json_string_value(json_array_get(choices, i))));
    json_decref(choices);
}

/* "16K" for 16384 bytes. */
static const char *spell(struct pool *pool, int64_t value, enum quantity quantity)
{
    struct units_text spelt = units_format_digits((double)value, quantity, 14);
    char *unit = spelt.text;
    const char *number = strsep(&unit, " ");
    if (unit && quantity == QUANTITY_SIZE)
        unit[strcspn(unit, "iB")] = '\0';
    return pool_format(pool, "%s%s", number, unit ? unit : "");
}

/* Cuts the next field off `rest`, and returns it without the spaces around it. */
static char *next_field(char **rest, const char *separator)
{
    char *field = strsep(rest, separator);
    size_t length = strlen(field);
    field += text_trim(field, &length);
    field[length] = '\0';
    return field;
}

static void add_once(struct pool *pool, struct options *options, struct option_value value)
{
    for (size_t i = 0; i < options->count; i++)
        if (!strcmp(options->at[i].key, value.key) && !strcmp(options->at[i].text, value.text))
            return;
    POOL_APPEND(pool, *options) = value;
}

static int add_quantities(struct pool *pool, const struct parameter *parameter, const char *item,
                          struct options *values, struct error *error)
{
    json_t *items = json_pack("[o]", json_string_nocheck(item));
    json_t *numbers =
        range_numbers(items, parameter->quantity, parameter->least, parameter->most, error);
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const int64_t number = json_integer_value(json_array_get(numbers, i));
        add_once(pool, values,
                 (struct option_value){parameter->name, spell(pool, number, parameter->quantity),
                                       number});
    }
    const int status = numbers ? 0 : error_context(error, "%s", parameter->name);
    json_decref(numbers);
    json_decref(items);
    return status;
}

/* Adds the values that one item of a list stands for. */
static int add_values(struct pool *pool, const struct call *call, const struct parameter *parameter,
                      const char *item, struct options *values, struct error *error)
{
    struct names choices = parameter->choices;
    if (parameter->text && call->choices) {
        struct texts valid = {0};
        texts_add(pool, &valid, "all");
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            spec_list_choices(pool, call, collective, &valid);
        choices = texts_names(valid);
    }
    if (choices.count > 0) {
        const int found =
            names_find(choices, parameter->text ? "value" : parameter->name, item, error);
        if (found < 0)
            return -1;
        item = names_at(choices, (size_t)found);
    } else if (!parameter->text) {
        return add_quantities(pool, parameter, item, values, error);
    }
    add_once(pool, values, (struct option_value){.key = parameter->name, .text = item});
    return 0;
}

/* The same, as the first implementation that takes the key and the item reads them. */
static int add_item(struct pool *pool, const struct backend_spec *spec, const char *key,
                    const char *item, struct options *values, struct error *error)
{
    const struct backend *backend = spec->backend;
    struct texts keys = {0};
    bool known = false;
    for (const struct implementation *one = backend->implementations; one->algorithm; one++) {
        if (!may_mean(spec, one))
            continue;
        for (size_t i = 0; parameter_at(backend, one, i); i++)
            texts_intern(pool, &keys, parameter_at(backend, one, i)->name);
        const struct parameter *parameter = spec_parameter(backend, one, key);
        if (parameter && add_values(pool, one->call, parameter, item, values, error) == 0)
            return 0;
        known = known || parameter;
    }
    return known ? -1 : names_find(texts_names(keys), "key", key, error);
}

int spec_add_option(struct pool *pool, struct backend_spec *spec, const char *key, const char *text,
                    struct error *error)
{
    struct options values = {0};
    if (spec->backend == &plugin_backend)
        POOL_APPEND(pool, values) = (struct option_value){.key = key, .text = text};
    else
        for (char *rest = pool_copy(pool, text); rest && values.count <= SPECS_MAX;)
            if (add_item(pool, spec, key, next_field(&rest, ","), &values, error) < 0)
                return -1;
    for (size_t i = 0; i < values.count; i++) {
        if (i == 0 && options_find(spec->options, values.at[i].key))
            return error_input(error, "'%s' is given twice", values.at[i].key);
        POOL_APPEND(pool, spec->options) = values.at[i];
    }
    return 0;
}

static int read_backend(struct pool *pool, struct backend_spec *spec, const char *name,
                        struct error *error)
{
    spec->backend = backend_find(name);
    if (spec->backend)
        return 0;
    struct texts valid = {0};
    for (const struct backend *const *backend = backends; *backend; backend++) {
        POOL_APPEND(pool, valid) = (*backend)->name;
        for (const struct implementation *one = (*backend)->implementations; one->algorithm; one++)
            if (names_equal(one->algorithm->name, name))
                return error_input(error, "unknown backend '%s'; did you mean '%s:%s'?", name,
                                   (*backend)->name, one->algorithm->name);
    }
    return names_find(texts_names(valid), "backend", name, error);
}

static int read_algorithm(struct pool *pool, struct backend_spec *spec, const char *name,
                          struct error *error)
{
    struct texts valid = {0};
    texts_add(pool, &valid, "auto");
    texts_add(pool, &valid, "all");
    for (const struct implementation *one = spec->backend->implementations; one->algorithm; one++) {
        POOL_APPEND(pool, valid) = one->algorithm->name;
        if (names_equal(one->algorithm->name, name))
            spec->implementation = one;
    }
    const int found = names_find(texts_names(valid), "algorithm", name, error);
    spec->choice = found == 0 ? SPEC_AUTO : found == 1 ? SPEC_ALL : SPEC_NAMED;
    return found;
}

static int read_fields(struct pool *pool, char *rest, struct backend_spec *spec,
                       struct error *error)
{
    const size_t path_length = spec_path_length(rest);
    if (path_length > 0) {
        *spec = (struct backend_spec){.backend = &plugin_backend,
                                      .implementation = plugin_backend.implementations,
                                      .choice = SPEC_NAMED};
        spec_add_option(pool, spec, "path", pool_format(pool, "%.*s", (int)path_length, rest),
                        error);
        rest = rest[path_length] ? rest + path_length + 1 : NULL;
    } else if (read_backend(pool, spec, next_field(&rest, ":"), error) < 0) {
        return -1;
    } else if (rest && rest[strcspn(rest, ":=")] != '=') {
        if (read_algorithm(pool, spec, next_field(&rest, ":"), error) < 0)
            return -1;
    }
    while (rest) {
        char *value = next_field(&rest, ":");
        const char *key = next_field(&value, "=");
        if (!value || !*key)
            return error_input(error, "expected KEY=VALUE, not '%s'", key);
        if (spec_add_option(pool, spec, key, next_field(&value, ":"), error) < 0)
            return -1;
    }
    spec->label = spec_label(pool, spec);
    if (strlen(spec->label) > LONGEST_LABEL)
        return error_input(error, "too long; the most is %d letters", LONGEST_LABEL);
    return 0;
}

size_t spec_path_length(const char *text)
{
    const char *suffix = strstr(text, ".so:");
    const size_t length = suffix ? (size_t)(suffix - text) + strlen(".so") : strcspn(text, ":");
    const bool library = length > 3 && strncmp(text + length - 3, ".so", 3) == 0;
    return library || memchr(text, '/', length) ? length : 0;
}

/* A word after a number is no value either, so that a misspelt backend is reported as one. */
bool spec_continues(const char *entry, const char *item)
{
    const char *value = strrchr(entry, '=');
    if (!value || spec_path_length(entry) > 0 || spec_path_length(item) > 0)
        return false;
    char name[32] = "";
    sscanf(item, "%31[^: \t]", name);
    if (backend_find(name))
        return false;
    value += 1 + strspn(value + 1, " \t");
    return !isalpha((unsigned char)*item) || isalpha((unsigned char)*value);
}

int spec_parse(struct pool *pool, const char *text, struct backend_spec *spec, struct error *error)
{
    *spec = (struct backend_spec){0};
    if (!text_is_utf8(text))
        return error_input(error, "'%.200s' is not UTF-8", text);
    char *copy = pool_copy(pool, text);
    return read_fields(pool, copy, spec, error) < 0 ? error_context(error, "'%.200s'", text) : 0;
}

bool spec_same_options(const struct backend_spec *a, const struct backend_spec *b)
{
    for (size_t i = 0; i < a->options.count; i++) {
        const struct option_value *other = options_find(b->options, a->options.at[i].key);
        if (!other || strcmp(other->text, a->options.at[i].text) != 0)
            return false;
    }
    return a->options.count == b->options.count;
}
