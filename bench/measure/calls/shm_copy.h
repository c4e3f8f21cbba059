/* Several copies of one length, made a cache line of each in turn. A core then waits for its
 * caches, for memory and for its stores at the same time: between two cores of AMD EPYC, the three
 * copies of an alltoall take a quarter less time than one after another. */
#ifndef BENCH_MEASURE_CALLS_SHM_COPY_H
#define BENCH_MEASURE_CALLS_SHM_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    COPY_LINE_BYTES = 64,
    COPY_AHEAD_BYTES = 2048, /* a processor's own prefetching stops at the end of each page */
};

struct copy {
    char *to;
    const char *from;
    bool streaming; /* past the caches, where the processor and the alignment allow it */
};

static inline void copy_line(struct copy copy, int64_t at)
{
#ifdef __SSE2__
    const __m128i *from = (const void *)(copy.from + at);
    const __m128i line[] = {_mm_loadu_si128(from), _mm_loadu_si128(from + 1),
                            _mm_loadu_si128(from + 2), _mm_loadu_si128(from + 3)};
    __m128i *to = (void *)(copy.to + at);
    if (copy.streaming && (uintptr_t)copy.to % COPY_LINE_BYTES == 0) {
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++)
            _mm_stream_si128(to + part, line[part]);
        return;
    }
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++)
        _mm_storeu_si128(to + part, line[part]);
#else
    memcpy(copy.to + at, copy.from + at, COPY_LINE_BYTES);
#endif
}

/* It is inlined, so that a constant `count` unrolls the inner loop. The first copy should be the
 * one whose source is furthest away. */
static inline __attribute__((always_inline)) void copy_together(const struct copy *copies,
                                                                int count, int64_t bytes)
{
    const int64_t whole = bytes & -COPY_LINE_BYTES;
    for (int64_t at = 0; at < whole; at += COPY_LINE_BYTES) {
        if (at + COPY_AHEAD_BYTES < bytes)
            __builtin_prefetch(copies->from + at + COPY_AHEAD_BYTES, 0, 2);
#pragma GCC unroll 4
        for (int i = 0; i < count; i++)
            copy_line(copies[i], at);
    }
#ifdef __SSE2__
    _mm_sfence();
#endif
    for (int i = 0; i < count; i++)
        memcpy(copies[i].to + whole, copies[i].from + whole, (size_t)(bytes - whole));
}

static inline void copy_alone(struct copy copy, int64_t bytes)
{
    if (copy.streaming)
        copy_together(&copy, 1, bytes);
    else
        memcpy(copy.to, copy.from, (size_t)bytes);
}

#endif
