/* How host:shm passes data. Each rank owns a ring of slots in shared memory that only it writes. A
 * collective is a series of rounds, which all ranks number alike; in a round, a rank may fill its
 * slot and stamp it with that number, and may read the others'. A short message shares a cache line
 * with its stamp, so that it costs the one transfer between cores that nothing can avoid. */
#ifndef BENCH_MEASURE_CALLS_SHM_RING_H
#define BENCH_MEASURE_CALLS_SHM_RING_H

#include "bench/measure/calls/shm_copy.h"
#include "bench/measure/team.h"

#include <stdatomic.h>
#include <string.h>

enum {
    RING_LINE_BYTES = COPY_LINE_BYTES,
    RING_BRIEF_BYTES = RING_LINE_BYTES - sizeof(uint64_t),
    RING_CHUNK_BYTES = 131072, /* with 32 KiB, a long alltoall took a tenth longer */
    RING_SLOTS = 8,
};

/* Processors fetch lines in pairs, so that is how far apart independent data must lie. */
#define RING_APART _Alignas(2 * RING_LINE_BYTES)

struct ring_slot {
    RING_APART _Atomic uint64_t stamp;
    char brief[RING_BRIEF_BYTES];
    RING_APART char chunk[RING_CHUNK_BYTES];
};

/* The kind of stores that was last found best. It is kept here so that rivals use the same. */
struct ring_choice {
    int64_t subject;    /* stands for the collective and the size */
    double distance_ns; /* between the cores at the time */
    bool streaming;
};

struct ring {
    _Alignas(4096) _Atomic uint64_t finished; /* the rank has read all it will of this round */
    RING_APART uint64_t round;                /* private: the last that it has numbered */
    uint64_t all_finished;                    /* private: the least `finished` that it last saw */
    struct ring_choice choice;                /* private */
    struct ring_slot slots[RING_SLOTS];
};

/* One rank's view of them all. */
struct rings {
    const struct team *team;
    struct ring *all, *own;
    bool streaming; /* its chunks are written past the caches */
};

static inline uint64_t ring_wait(const struct rings *rings, const _Atomic uint64_t *counter,
                                 uint64_t round)
{
    uint64_t seen = 0;
    while ((seen = atomic_load_explicit(counter, memory_order_acquire)) < round)
        if (rings->team->yields)
            team_relax(rings->team);
    return seen;
}

static inline char *ring_data(struct ring *ring, uint64_t round, int64_t bytes)
{
    struct ring_slot *slot = &ring->slots[round % RING_SLOTS];
    return bytes <= RING_BRIEF_BYTES ? slot->brief : slot->chunk;
}

/* Where to put a round's data, once every rank has done with what was there. */
static inline char *ring_claim(const struct rings *rings, uint64_t round, int64_t bytes)
{
    if (round > rings->own->all_finished + RING_SLOTS) {
        uint64_t least = round;
        for (int32_t rank = 0; rank < rings->team->size; rank++) {
            const uint64_t finished =
                ring_wait(rings, &rings->all[rank].finished, round - RING_SLOTS);
            least = finished < least ? finished : least;
        }
        rings->own->all_finished = least;
    }
    return ring_data(rings->own, round, bytes);
}

static inline void ring_stamp(const struct rings *rings, uint64_t round)
{
    atomic_store_explicit(&rings->own->slots[round % RING_SLOTS].stamp, round,
                          memory_order_release);
}

/* Claims, fills and stamps. */
static inline void ring_publish(const struct rings *rings, uint64_t round, const char *data,
                                int64_t bytes)
{
    copy_alone((struct copy){ring_claim(rings, round, bytes), data, rings->streaming}, bytes);
    ring_stamp(rings, round);
}

/* What `rank` published in a round, once it has. It stays there until ring_finish. */
static inline const char *ring_await(const struct rings *rings, int32_t rank, uint64_t round,
                                     int64_t bytes)
{
    ring_wait(rings, &rings->all[rank].slots[round % RING_SLOTS].stamp, round);
    return ring_data(&rings->all[rank], round, bytes);
}

static inline void ring_finish(const struct rings *rings, uint64_t round)
{
    atomic_store_explicit(&rings->own->finished, round, memory_order_release);
}

/* Takes the lines of the next slot that a message of `bytes` will need back from the caches of
 * their last readers, by writing to them, so that the message need not wait for that. The stores
 * complete behind whatever the rank does next. */
static inline void ring_prefetch(const struct rings *rings, int64_t bytes)
{
    const uint64_t round = rings->own->round + 1;
    if (bytes > RING_BRIEF_BYTES) {
        volatile char *chunk = ring_claim(rings, round, bytes);
        for (int64_t at = 0; at < bytes; at += RING_LINE_BYTES)
            chunk[at] = 0;
    }
    _Atomic uint64_t *stamp = &rings->own->slots[round % RING_SLOTS].stamp;
    atomic_store_explicit(stamp, atomic_load_explicit(stamp, memory_order_relaxed),
                          memory_order_relaxed);
}

#endif
