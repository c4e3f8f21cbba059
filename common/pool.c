#include "common/pool.h"

#include "common/text.h"

#include <search.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 1 << 16,
    SMALL_BYTES = CHUNK_BYTES / 8,
};

/* glibc aligns the next object by adding an offset to a null pointer, which UBSan reports. */
__attribute__((no_sanitize("pointer-overflow"))) static void *finish(struct pool *pool)
{
    return obstack_finish(&pool->stack);
}

static void *new_chunk(long bytes)
{
    return memory_resize(NULL, (size_t)bytes, 1);
}

void pool_open(struct pool *pool)
{
    pool->guarded = pool->blocks = (struct list_link){0};
    obstack_specify_allocation(&pool->stack, CHUNK_BYTES, 0, new_chunk, free);
    insque(&pool->guarded, memory_guarded_pools());
}

void pool_close(struct pool *pool)
{
    remque(&pool->guarded);
    for (struct list_link *link = pool->blocks.next, *next; link; link = next) {
        next = link->next;
        free(link);
    }
    (obstack_free)(&pool->stack, NULL);
}

/* A block follows its link. A size that overflows becomes one that is refused. */
static size_t block_bytes(size_t count, size_t item_bytes)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
        return PTRDIFF_MAX;
    return sizeof(struct list_link) + bytes;
}

void *pool_block(struct pool *pool, size_t count, size_t item_bytes)
{
    struct list_link *link = memory_new(1, block_bytes(count, item_bytes));
    insque(link, &pool->blocks);
    return link + 1;
}

void *pool_raw_block(struct pool *pool, size_t bytes)
{
    struct list_link *link = memory_resize(NULL, 1, block_bytes(1, bytes));
    insque(link, &pool->blocks);
    return link + 1;
}

void pool_free(void *block)
{
    struct list_link *link = (struct list_link *)block - 1;
    remque(link);
    free(link);
}

struct pool_mark pool_mark(struct pool *pool)
{
    return (struct pool_mark){finish(pool), pool->blocks.next};
}

void pool_rewind(struct pool *pool, struct pool_mark mark)
{
    for (struct list_link *link = pool->blocks.next, *next; link != mark.block; link = next) {
        next = link->next;
        pool_free(link + 1);
    }
    (obstack_free)(&pool->stack, mark.small);
}

void *pool_array(struct pool *pool, size_t count, size_t item_bytes)
{
    if (block_bytes(count, item_bytes) > SMALL_BYTES)
        return pool_block(pool, count, item_bytes);
    obstack_blank(&pool->stack, (int)(count * item_bytes));
    memset(obstack_base(&pool->stack), 0, count * item_bytes);
    return finish(pool);
}

void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_bytes)
{
    if (count == 0)
        return pool_array(pool, 1, item_bytes);
    const bool full = (count & (count - 1)) == 0; /* the room is the next power of two */
    return full ? memcpy(pool_array(pool, 2 * count, item_bytes), items, count * item_bytes)
                : items;
}

void pool_text_add(struct pool *pool, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        obstack_1grow(&pool->stack, bytes[i]);
}

char *pool_text_end(struct pool *pool, size_t *length)
{
    if (length)
        *length = obstack_object_size(&pool->stack);
    obstack_1grow(&pool->stack, '\0');
    return finish(pool);
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    obstack_vprintf(&pool->stack, format, arguments);
    va_end(arguments);
    return pool_text_end(pool, NULL);
}

char *pool_copy(struct pool *pool, const char *text)
{
    return pool_format(pool, "%s", text);
}

const char *pool_trim(struct pool *pool, const char *text, size_t length)
{
    text += text_trim(text, &length);
    return pool_format(pool, "%.*s", (int)length, text);
}

void texts_add(struct pool *pool, struct texts *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    obstack_vprintf(&pool->stack, format, arguments);
    va_end(arguments);
    const char *text = pool_text_end(pool, NULL);
    POOL_APPEND(pool, *texts) = text;
}

size_t texts_intern(struct pool *pool, struct texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->at[i], text) == 0)
            return i;
    POOL_APPEND(pool, *texts) = text;
    return texts->count - 1;
}

const char *texts_join(struct pool *pool, struct texts texts, const char *separator)
{
    for (size_t i = 0; i < texts.count; i++)
        obstack_printf(&pool->stack, "%s%s", i ? separator : "", texts.at[i]);
    return pool_text_end(pool, NULL);
}
