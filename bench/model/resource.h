/* Something that does one thing at a time: a processor, an engine, a link or a node's memory.
 *
 * Work reaches it in two forms. A *sample* is one packet or piece, served in full detail. The
 * others that follow it, up to the next sample, are a *stream*: a fluid that arrives at a steady
 * rate. At packet detail everything is a sample and there are no streams. */
#ifndef BENCH_MODEL_RESOURCE_H
#define BENCH_MODEL_RESOURCE_H

#include "common/free_list.h"
#include "common/numbers.h"

/* Unlike fmin and fmax these are one instruction, as they need not mind NaN. */
static inline double least(double a, double b)
{
    return a < b ? a : b;
}

static inline double most(double a, double b)
{
    return a > b ? a : b;
}

struct stream {
    struct stream *next;
    int64_t owner;
    double left_ps;  /* of work */
    double demand;   /* the share of the resource that keeps up with its arrival */
    double slack_ps; /* idle time that it could have used, had it come faster than expected */
    double turn_ps;  /* on a processor: one piece's work */
    double share;    /* on a processor: what it gets */
};

/* Zero is an idle resource. */
struct resource {
    int64_t free_ps; /* when the work that it has accepted is done */
    int64_t busy_ps; /* all its work so far */
    int64_t updated_ps;
    struct stream *streams;
};

/* Engines, links and memory serve first come, first served. */

/* Lets the streams flow until `now_ps`, when a sample of `owner` comes and ends its stream. */
void resource_flow(struct resource *resource, struct free_list *spares, int64_t owner,
                   int64_t now_ps);

/* Queues a sample that comes at `now_ps`, and returns when its service starts. */
static inline int64_t resource_serve(struct resource *resource, struct free_list *spares,
                                     int64_t owner, int64_t now_ps, int64_t work_ps)
{
    if (resource->streams)
        resource_flow(resource, spares, owner, now_ps);
    const int64_t start_ps = larger(now_ps, resource->free_ps);
    resource->free_ps = start_ps + work_ps;
    resource->busy_ps += work_ps;
    return start_ps;
}

/* Opens the stream behind the sample just served. */
void resource_open(struct resource *resource, struct free_list *spares, int64_t owner,
                   int64_t now_ps, double work_ps, double demand);

/* How many times slower than they arrive the streams now leave; at least 1. */
double resource_overload(const struct resource *resource);

/* A processor takes its lanes in turn, so a backlog delays only the lane that has it. Each lane
 * keeps its `own` stream, which has no work left when it is not in use. */

/* Lets the streams run until `now_ps`. */
void processor_flow(struct resource *processor, int64_t now_ps);

/* Adds `pieces` of `work_ps` each, which come one every `pace_ps`, to a lane's stream. */
void processor_add(struct resource *processor, struct stream *own, int64_t pieces, double work_ps,
                   double pace_ps);

/* All of a lane's stream has come by `now_ps`. Returns `now_ps` if it is done, and otherwise the
 * next time at which it may be. */
int64_t processor_finish(struct resource *processor, struct stream *own, int64_t now_ps);

#endif
