#include "common/memory.h"

#include "common/pool.h"

#include <jansson.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    KEPT_BYTES = 32 << 20, /* the longest block that glibc will take from its heap */
};

struct guard {
    jmp_buf refusal;
    struct list_link pools;
};

static _Thread_local struct guard *innermost;

static void *granted(void *items)
{
    if (items)
        return items;
    if (!innermost) {
        fputs("collbench: out of memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    while (innermost->pools.next)
        pool_close((struct pool *)innermost->pools.next);
    longjmp(innermost->refusal, 1);
}

void *memory_new(size_t count, size_t item_bytes)
{
    const size_t bytes = count * item_bytes;
    char *items = granted(count && item_bytes ? calloc(count, item_bytes) : malloc(1));
    const size_t before = -(uintptr_t)items % HUGE_PAGE_BYTES;
    if (bytes >= before + HUGE_PAGE_BYTES)
        madvise(items + before, (bytes - before) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
    return items;
}

void *memory_resize(void *items, size_t count, size_t item_bytes)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        return granted(NULL);
    return granted(items ? realloc(items, bytes + !bytes) : malloc(bytes + !bytes));
}

void *memory_grow(void *items, size_t count, size_t item_bytes)
{
    const bool full = (count & (count - 1)) == 0; /* the room is the next power of two */
    return full ? memory_resize(items, count ? 2 * count : 1, item_bytes) : items;
}

char *memory_text(const char *text, size_t most)
{
    return granted(strndup(text, most));
}

FILE *memory_stream(char **text, size_t *length)
{
    return granted(open_memstream(text, length));
}

void memory_stream_close(FILE *stream)
{
    const bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole)
        granted(NULL);
}

static void *new_json(size_t bytes)
{
    return granted(malloc(bytes));
}

void memory_serve_json(void)
{
    json_set_alloc_funcs(new_json, free);
}

void memory_keep_freed(void)
{
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES);
}

int memory_guard(int (*work)(void *context, struct error *error), void *context,
                 struct error *error)
{
    struct guard guard = {0}, *outer = innermost;
    innermost = &guard;
    if (setjmp(guard.refusal)) {
        innermost = outer;
        return error_set(error, "out of memory");
    }
    const int status = work(context, error);
    innermost = outer;
    return status;
}

struct list_link *memory_guarded_pools(void)
{
    return innermost ? &innermost->pools : NULL;
}
