/* The event queue: a radix heap. Events leave in order of time, and equal times in the order that
 * they were pushed. No event may be earlier than the last one popped.
 *
 * An event's bucket is given by the highest digit in which its time differs from the present. The
 * earliest bucket is emptied into finer ones, so an event moves a few times at most, and a crowd
 * of simultaneous events, which is what collectives make, does not move at all. */
#ifndef BENCH_MODEL_QUEUE_H
#define BENCH_MODEL_QUEUE_H

#include "common/free_list.h"
#include "common/numbers.h"

#include <stdbool.h>

enum {
    QUEUE_DIGIT_BITS = 6,
    QUEUE_DIGITS = 1 << QUEUE_DIGIT_BITS,
    QUEUE_LEVELS = 11,
    QUEUE_CHUNK_EVENTS = 50,
    EVENT_WAKE = -1,
    EVENT_ARRIVAL = -2,
};

/* A packet that reaches a link or its target, or a lane that wakes. */
struct event {
    int64_t time_ps;
    struct packet_state *state; /* its place in a train; NULL if it is a whole message */
    int32_t from, to;           /* the sending actor and the receiving lane */
    int32_t link;               /* or EVENT_WAKE or EVENT_ARRIVAL */
    int32_t next, target;       /* the vertices where that link ends, and where the route does */
    int32_t bytes;              /* on the wire */
};

struct event_chunk {
    struct event_chunk *next;
    struct event events[QUEUE_CHUNK_EVENTS];
};

struct bucket {
    struct event_chunk *first, *last;
    struct event *end, *limit; /* of the events in `last`, and of its room; NULL if it is empty */
    int64_t earliest_ps, latest_ps;
};

struct queue {
    int64_t now_ps;
    struct bucket present; /* the events at `now_ps` */
    int32_t taken;         /* from present.first */
    uint32_t levels_used;
    uint64_t digits_used[QUEUE_LEVELS];
    struct bucket buckets[QUEUE_LEVELS][QUEUE_DIGITS];
    struct free_list chunks;
};

/* Zero but for `chunks` is an empty queue. */

/* For queue_add: gives a bucket that is empty or full another chunk. */
void queue_extend(struct queue *queue, struct bucket *bucket);

/* Room for an event at `time_ps`, which the caller fills in. */
static inline struct event *queue_add(struct queue *queue, int64_t time_ps)
{
    struct bucket *bucket = &queue->present;
    if (time_ps != queue->now_ps) {
        const uint32_t level = (uint32_t)log2_down(time_ps ^ queue->now_ps) / QUEUE_DIGIT_BITS;
        const int64_t digit = time_ps >> level * QUEUE_DIGIT_BITS & (QUEUE_DIGITS - 1);
        bucket = &queue->buckets[level][digit];
        queue->levels_used |= 1U << level;
        queue->digits_used[level] |= UINT64_C(1) << digit;
    }
    if (bucket->end == bucket->limit)
        queue_extend(queue, bucket);
    bucket->earliest_ps = smaller(bucket->earliest_ps, time_ps);
    bucket->latest_ps = larger(bucket->latest_ps, time_ps);
    return bucket->end++;
}

/* Moves the present on to the next event. False if there is none. */
bool queue_advance(struct queue *queue);

/* The next event, or NULL. It must be read before another is added. */
static inline const struct event *queue_pop(struct queue *queue)
{
    struct bucket *present = &queue->present;
    if (!present->first && !queue_advance(queue))
        return NULL;
    struct event_chunk *chunk = present->first;
    const struct event *event = &chunk->events[queue->taken++];
    if (event + 1 == present->end)
        present->end = present->limit = NULL;
    else if (queue->taken < QUEUE_CHUNK_EVENTS)
        return event;
    present->first = chunk->next;
    queue->taken = 0;
    free_list_give(&queue->chunks, chunk);
    return event;
}

/* The event after the next `skipped`, if that is in the present and near at hand; else NULL. */
static inline const struct event *queue_peek(const struct queue *queue, int32_t skipped)
{
    const struct event_chunk *chunk = queue->present.first;
    int32_t index = queue->taken + skipped;
    if (chunk && index >= QUEUE_CHUNK_EVENTS) {
        chunk = chunk->next;
        index -= QUEUE_CHUNK_EVENTS;
    }
    return chunk && (chunk->next || &chunk->events[index] < queue->present.end)
               ? &chunk->events[index]
               : NULL;
}

#endif
