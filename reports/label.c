#include "reports/label.h"

#include <string.h>
#include <strings.h>

/* A field ends at the next, or at the number of a repeat, as in "host:levels=2#2". */
static size_t field_length(const char *field)
{
    return strcspn(field, ":#");
}

static const char *find_option(const char *label, const char *key)
{
    const size_t length = strlen(key);
    for (const char *colon = strchr(label, ':'); colon; colon = strchr(colon + 1, ':'))
        if (strncmp(colon + 1, key, length) == 0 && colon[1 + length] == '=')
            return colon + 1;
    return NULL;
}

void label_add_keys(struct pool *pool, const char *label, struct texts *keys)
{
    for (const char *colon = strchr(label, ':'); colon; colon = strchr(colon + 1, ':')) {
        const size_t length = strcspn(colon + 1, ":#=");
        if (length > 0 && colon[1 + length] == '=')
            texts_intern(pool, keys, pool_format(pool, "%.*s", (int)length, colon + 1));
    }
}

const char *label_value(struct pool *pool, const char *label, const char *key)
{
    const char *option = find_option(label, key);
    const char *value = option ? option + strlen(key) + 1 : NULL;
    return value ? pool_format(pool, "%.*s", (int)field_length(value), value) : NULL;
}

const char *label_with(struct pool *pool, const char *label, const char *key, const char *value)
{
    const char *option = find_option(label, key);
    return pool_format(pool, "%.*s%s%s", (int)(option - 1 - label), label,
                       value ? pool_format(pool, ":%s=%s", key, value) : "",
                       option + field_length(option));
}

bool label_is_plain_host(const char *label)
{
    static const char *const plain[] = {"host", "host:auto", "host:library"};
    return names_index(NAMES(plain), label) >= 0;
}

bool label_extends(const char *label, const char *start)
{
    return strncasecmp(label, start, strlen(start)) == 0 && label[strlen(start)] == ':';
}
