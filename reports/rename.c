#include "reports/rename.h"

#include "common/names.h"

#include <string.h>

#define BETWEEN ", "

enum {
    MOST_SEEN = 1000,
};

int renames_read(struct renames *renames, struct pool *pool, const json_t *texts,
                 struct error *error)
{
    *renames = (struct renames){.pool = pool};
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if (!strchr(text, '=') || *text == '=')
            return error_input(error, "--rename: '%s' is not OLD=NEW, such as fpga=Ours", text);
        POOL_APPEND(pool, *renames) = (struct rename){.text = text};
    }
    return 0;
}

static size_t part_length(const char *name)
{
    const char *end = strstr(name, BETWEEN);
    return end ? (size_t)(end - name) : strlen(name);
}

/* The length of the longest OLD that `name` begins with, or 0. */
static size_t match(const struct rename *rename, const char *name)
{
    size_t longest = 0;
    for (const char *sign = rename->text; (sign = strchr(sign, '=')); sign++) {
        const size_t length = (size_t)(sign - rename->text);
        if (strncmp(name, rename->text, length) == 0 && part_length(name + length) == 0)
            longest = length;
    }
    return longest;
}

/* What stands for the first parts of `name`, whose `length` it sets. */
static const char *take_parts(struct renames *renames, const char *name, size_t *length)
{
    struct rename *best = NULL;
    *length = 0;
    for (struct rename *own = renames->at; own < renames->at + renames->count; own++)
        if (match(own, name) > *length) {
            *length = match(own, name);
            best = own;
        }
    if (best) {
        best->used = true;
        return best->text + *length + 1;
    }
    *length = part_length(name);
    const char *part = pool_format(renames->pool, "%.*s", (int)*length, name);
    if (renames->seen.count < MOST_SEEN)
        texts_intern(renames->pool, &renames->seen, part);
    return part;
}

const char *renames_apply(struct renames *renames, const char *name)
{
    if (!renames || renames->count == 0)
        return name;
    struct texts parts = {0};
    for (size_t length = 0; *name; name += length + (name[length] ? strlen(BETWEEN) : 0)) {
        const char *part = take_parts(renames, name, &length);
        if (*part)
            POOL_APPEND(renames->pool, parts) = part;
    }
    return texts_join(renames->pool, parts, BETWEEN);
}

int renames_check(const struct renames *renames, struct error *error)
{
    const struct names seen = texts_names(renames->seen);
    for (size_t i = 0; i < renames->count; i++) {
        const char *text = renames->at[i].text;
        if (renames->at[i].used)
            continue;
        const char *old =
            pool_format(renames->pool, "%.*s", (int)(strrchr(text, '=') - text), text);
        const int alike = names_find(seen, "name", old, error);
        if (alike >= 0)
            error_format(error, ERROR_INPUT, "write '%s' as '%s'", old,
                         names_at(seen, (size_t)alike));
        return error_context(error, "--rename %s", text);
    }
    return 0;
}
