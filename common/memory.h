/* Memory. No allocation returns NULL: one that is refused ends the work in hand. That is the call
 * that memory_guard is making on this thread, or else the program, with status 1. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include "common/error.h"

#include <stddef.h>
#include <stdio.h>

/* Zeroed memory, for free(). A large array lies in huge pages, since page faults would otherwise
 * bound a big model, and costs nothing until it is touched. */
void *memory_new(size_t count, size_t item_bytes) __attribute__((malloc, returns_nonnull));

/* Like realloc. What is added is not zeroed. */
void *memory_resize(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* An array that only this function has grown, with room for an item after its `count`. */
void *memory_grow(void *items, size_t count, size_t item_bytes);

/* Like strndup. */
char *memory_text(const char *text, size_t most) __attribute__((malloc, returns_nonnull));

/* Like open_memstream and fclose. */
FILE *memory_stream(char **text, size_t *length) __attribute__((returns_nonnull));
void memory_stream_close(FILE *stream);

/* Puts jansson's allocations under this policy. Call it before there are threads. */
void memory_serve_json(void);

/* Keeps freed memory for reuse, so that many short simulations do not each fault it in again. That
 * would speed up an MPI library's own buffers too, so nothing may be measured afterwards. */
void memory_keep_freed(void);

/* Returns what `work` does, or fails with "out of memory" after closing the pools that it has
 * opened. So `work` takes its memory from pools, and holds no lock. */
int memory_guard(int (*work)(void *context, struct error *error), void *context,
                 struct error *error);

/* A member of a list that insque and remque keep. */
struct list_link {
    struct list_link *next, *previous;
};

/* For pool.c: the list of pools that the guard on this thread would close, or NULL. */
struct list_link *memory_guarded_pools(void);

#endif
