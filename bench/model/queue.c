#include "bench/model/queue.h"

void queue_extend(struct queue *queue, struct bucket *bucket)
{
    struct event_chunk *chunk = free_list_take(&queue->chunks);
    chunk->next = NULL;
    if (bucket->end)
        bucket->last->next = chunk;
    else
        *bucket = (struct bucket){.first = chunk, .earliest_ps = INT64_MAX};
    bucket->last = chunk;
    bucket->end = chunk->events;
    bucket->limit = chunk->events + QUEUE_CHUNK_EVENTS;
}

bool queue_advance(struct queue *queue)
{
    if (!queue->levels_used)
        return false;
    const int level = __builtin_ctz(queue->levels_used);
    const int digit = __builtin_ctzll(queue->digits_used[level]);
    queue->digits_used[level] &= queue->digits_used[level] - 1;
    if (!queue->digits_used[level])
        queue->levels_used &= queue->levels_used - 1;

    struct bucket *bucket = &queue->buckets[level][digit];
    const struct bucket earliest = *bucket;
    bucket->end = bucket->limit = NULL;
    queue->now_ps = earliest.earliest_ps;
    if (earliest.earliest_ps == earliest.latest_ps) {
        queue->present = earliest;
        return true;
    }
    for (struct event_chunk *chunk = earliest.first, *next; chunk; chunk = next) {
        next = chunk->next;
        const struct event *end = next ? chunk->events + QUEUE_CHUNK_EVENTS : earliest.end;
        for (const struct event *event = chunk->events; event < end; event++)
            *queue_add(queue, event->time_ps) = *event;
        free_list_give(&queue->chunks, chunk);
    }
    return true;
}
