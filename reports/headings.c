#include "reports/headings.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BETWEEN ", "

static struct texts split(struct pool *pool, const char *heading)
{
    struct texts parts = {0};
    for (const char *end = NULL; (end = strstr(heading, BETWEEN)); heading = end + strlen(BETWEEN))
        texts_add(pool, &parts, "%.*s", (int)(end - heading), heading);
    POOL_APPEND(pool, parts) = heading;
    return parts;
}

/* Those of `parts` that are among `others`, or else those that are not. */
static struct texts choose(struct pool *pool, struct texts parts, struct texts others, bool among)
{
    struct texts chosen = {0};
    for (size_t i = 0; i < parts.count; i++) {
        bool found = false;
        for (size_t j = 0; j < others.count && !found; j++)
            found = strcmp(parts.at[i], others.at[j]) == 0;
        if (found == among)
            POOL_APPEND(pool, chosen) = parts.at[i];
    }
    return chosen;
}

const char *headings_take_shared(struct pool *pool, struct texts headings)
{
    struct texts shared = {0};
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < headings.count; i++) {
        const struct texts parts = split(pool, headings.at[i]);
        shared = i ? choose(pool, shared, parts, true) : parts;
        fewest = parts.count < fewest ? parts.count : fewest;
    }
    if (headings.count > 1 && shared.count > 0 && shared.count >= fewest)
        shared.count--;
    for (size_t i = 0; i < headings.count; i++)
        headings.at[i] =
            texts_join(pool, choose(pool, split(pool, headings.at[i]), shared, false), BETWEEN);
    return texts_join(pool, shared, BETWEEN);
}
