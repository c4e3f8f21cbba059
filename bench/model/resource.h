/* Something that serves first come, first served: an engine, a link or a node's memory.
 *
 * Work reaches it in two forms. A *sample* is one packet or piece, served in full detail. The
 * others that follow it, up to the next sample, are a *flow*: a fluid that arrives at a steady
 * rate. At packet detail everything is a sample and there are no flows. */
#ifndef BENCH_MODEL_RESOURCE_H
#define BENCH_MODEL_RESOURCE_H

#include "common/free_list.h"
#include "common/numbers.h"

/* Less work than this is rounding error. */
#define NEGLIGIBLE_PS 0.5

/* Unlike fmin and fmax these are one instruction, as they need not mind NaN. */
static inline double least(double a, double b)
{
    return a < b ? a : b;
}

static inline double most(double a, double b)
{
    return a > b ? a : b;
}

/* Work that is not over when its next sample comes was faster than expected. It is credited with
 * the earliest idle time that it could have used, which the others then cannot claim. This is what
 * stays of another's `slack_ps`, when one that had `had_ps` uses `used_ps`. */
static inline double slack_left_ps(double slack_ps, double had_ps, double used_ps)
{
    return slack_ps > had_ps ? slack_ps - used_ps : least(slack_ps, had_ps - used_ps);
}

struct flow {
    struct flow *next;
    int64_t owner;
    double end_ps;   /* when the last of it is expected */
    double demand;   /* the share of the resource that keeps up with it */
    double slack_ps; /* idle time that it could have used */
};

/* Zero is an idle resource. */
struct resource {
    int64_t free_ps; /* when the work that it has accepted is done */
    int64_t busy_ps; /* all its work so far */
    int64_t updated_ps;
    struct flow *flows;
};

/* Lets the flows run until `now_ps`, when a sample of `owner` comes and ends its flow. Returns the
 * demand of those that go on. */
double resource_update(struct resource *resource, struct free_list *spares, int64_t owner,
                       int64_t now_ps);

/* The demand of all its flows. */
double resource_demand(const struct resource *resource);

/* Queues a sample that comes at `now_ps`, to which any flows must have been updated, and returns
 * when its service starts. */
static inline int64_t resource_serve(struct resource *resource, int64_t now_ps, int64_t work_ps)
{
    const int64_t start_ps = larger(now_ps, resource->free_ps);
    resource->free_ps = start_ps + work_ps;
    resource->busy_ps += work_ps;
    return start_ps;
}

/* Opens the flow behind the sample just served. */
static inline void resource_open(struct resource *resource, struct free_list *spares, int64_t owner,
                                 int64_t now_ps, double work_ps, double demand)
{
    resource->updated_ps = larger(now_ps, resource->updated_ps);
    resource->busy_ps += (int64_t)work_ps;
    struct flow *flow = free_list_take(spares);
    *flow = (struct flow){resource->flows, owner, (double)resource->updated_ps + work_ps / demand,
                          demand, 0};
    resource->flows = flow;
}

#endif
