/* A schedule works in one vector, but MPI's caller has an input that must stay as it is, and an
 * output that may be too small. What a library has to copy and allocate for that follows from the
 * steps. The root's stand for every rank's. */
#include "bench/backends/buffers.h"

#include <math.h>

enum {
    LEAST_TRIMMED_BYTES = 128 << 10, /* glibc's M_TRIM_THRESHOLD */
};

struct buffer_needs {
    int64_t pipelines;
    int64_t landing; /* the most elements that one step receives to combine them */
    bool overwrites; /* a step receives into what it sends, so the result has to be copied out */
};

/* A relay takes a piece at a time from the caller's own buffers, and needs nothing. */
static void note_step(struct buffer_needs *needs, const struct step *step)
{
    int64_t landing = 0;
    needs->pipelines += step->relay;
    for (int32_t i = 0; !step->relay && i < step->receives; i++)
        landing += step->receive[i].combine ? step->receive[i].span.count : 0;
    needs->landing = larger(needs->landing, landing);
    if (landing && step->sends)
        needs->overwrites |= step_overwrites(step, step->send);
}

static struct buffer_needs needs_of(const struct plan *plan)
{
    struct buffer_needs needs = {0};
    struct step step = step_for(plan->pool, plan);
    for (int32_t lane = 0; lane < plan->lanes; lane++)
        for (int32_t index = 0; schedule_step(plan, plan->root, lane, index, &step); index++)
            note_step(&needs, &step);
    return needs;
}

static int64_t copied_elements(const struct plan *plan, struct buffer_needs needs)
{
    if (needs.landing)
        return (1 + needs.overwrites) * plan->count;
    const struct collective_traits *traits = &collectives[plan->collective];
    return traits->output.each && !traits->input.each ? plan->block : 0; /* its own block */
}

/* The vector is a buffer of the library's where a rank reduces more than it is owed. */
static int64_t allocated_elements(const struct plan *plan, struct buffer_needs needs)
{
    const struct collective_traits *traits = &collectives[plan->collective];
    const struct span input = plan_input(plan, plan->root);
    const int64_t scratch = plan->extent - larger(plan->count, span_end(input));
    const bool own_vector = needs.landing && (traits->rooted || traits->input.each);
    return scratch + needs.landing + (own_vector ? plan->count : 0);
}

/* For each byte that is allocated, where the system has to supply its pages in each call. malloc
 * maps a very long buffer anew. It also hands back the top of its heap once that has room for two
 * of the longest that it has seen, as it does after a call with a second long buffer. */
static double fault_ps(const struct plan *plan, int64_t allocated)
{
    const struct machine_host *host = &plan->machine->host;
    if (plan_bytes(plan) >= (double)host->heap_limit_bytes)
        return byte_ps(host->fault_rate);
    const bool two_buffers = allocated >= plan->count + plan->count / 2;
    return two_buffers && plan_bytes(plan) > LEAST_TRIMMED_BYTES ? byte_ps(host->trim_rate) : 0;
}

void buffers_price(const struct plan *plan, struct costs *costs)
{
    const struct machine_host *host = &plan->machine->host;
    if (costs->pipeline_ps > 0)
        costs->call_ps += costs->pipeline_ps * needs_of(plan->inner ? plan->inner : plan).pipelines;

    const double missed = fmax(0, 1 - (double)host->cache_bytes / fmax(plan_bytes(plan), 1));
    const double miss_ps = missed * byte_ps(host->miss_rate);
    costs->reduce.byte_ps += miss_ps;
    costs->copy.byte_ps += miss_ps;

    const double copy_ps = byte_ps(host->buffer_rate) + miss_ps;
    if (copy_ps == 0 && fault_ps(plan, INT64_MAX) == 0)
        return;
    const struct buffer_needs needs =
        collectives[plan->collective].reduces ? needs_of(plan) : (struct buffer_needs){0};
    const int64_t allocated = allocated_elements(plan, needs);
    const double element_ps = (double)copied_elements(plan, needs) * copy_ps +
                              (double)allocated * fault_ps(plan, allocated);
    costs->call_ps += (int64_t)fmin(element_ps * plan->element_bytes, 0x1p61);
}
