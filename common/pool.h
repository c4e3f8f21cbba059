/* Memory that is all released together: that of a report, an experiment or a simulation. As in
 * memory.h, no allocation returns NULL. */
#ifndef COMMON_POOL_H
#define COMMON_POOL_H

#include "common/memory.h"
#include "common/names.h"

#include <obstack.h>
#include <stddef.h>

/* It must not be moved while it is open. */
struct pool {
    struct list_link guarded; /* see memory_guard */
    struct list_link blocks;
    struct obstack stack; /* for what is small */
};

void pool_open(struct pool *pool);
void pool_close(struct pool *pool);

/* Zeroed memory. */
void *pool_array(struct pool *pool, size_t count, size_t item_bytes);

/* Zeroed memory that may also be given back early. */
void *pool_block(struct pool *pool, size_t count, size_t item_bytes);

/* The same, but not zeroed, which is quicker for what is small and brief. */
void *pool_raw_block(struct pool *pool, size_t bytes);

void pool_free(void *block);

/* Gives back all that was taken since the mark. No older block may have been freed meanwhile. */
struct pool_mark {
    void *small;
    const struct list_link *block;
};

struct pool_mark pool_mark(struct pool *pool);
void pool_rewind(struct pool *pool, struct pool_mark mark);

/* An array that only this function has grown, with room for one more zeroed item. */
void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_bytes);

#define POOL_NEW(pool, type, count)                                                                \
    ((type *)pool_array(pool, (size_t)(count), sizeof(__typeof__(type)[1])))

/* Lengthens `list`, a structure with the members `at` and `count`, and is its new last item. */
#define POOL_APPEND(pool, list)                                                                    \
    (*((list).at = pool_grow(pool, (list).at, (list).count, sizeof(__typeof__(*(list).at)[1])),    \
       &(list).at[(list).count++]))

char *pool_format(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
char *pool_copy(struct pool *pool, const char *text);

/* A copy of `length` bytes of `text`, without the white space at either end. */
const char *pool_trim(struct pool *pool, const char *text, size_t length);

/* Builds a text piece by piece. Nothing else may be taken from the pool until it ends. `length`,
 * which may be NULL, does not count the NUL that follows it. */
void pool_text_add(struct pool *pool, const char *bytes, size_t count);
char *pool_text_end(struct pool *pool, size_t *length);

struct texts {
    const char **at;
    size_t count;
};

void texts_add(struct pool *pool, struct texts *texts, const char *format, ...) PRINTF_LIKE(3, 4);

/* The position of `text`, which is appended if it is new. */
size_t texts_intern(struct pool *pool, struct texts *texts, const char *text);

const char *texts_join(struct pool *pool, struct texts texts, const char *separator);

static inline struct names texts_names(struct texts texts)
{
    return (struct names){texts.at, texts.count, sizeof *texts.at};
}

#endif
