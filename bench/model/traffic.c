#include "bench/model/traffic.h"

enum {
    SAMPLED_ACTORS = 48, /* ranks, and as many devices */
    SAMPLED_STEPS = 64,
};

/* One of `most` stretches of 0 .. total - 1, and a seeded member that stands for it. */
struct stratum {
    int32_t member, size;
};

static struct stratum stratum_at(int32_t total, int32_t most, int32_t number)
{
    const struct span span = span_part((struct span){0, total}, most, number);
    const uint64_t pick = random_at((uint64_t)total, (uint64_t)number) % (uint64_t)span.count;
    return (struct stratum){(int32_t)span.offset + (int32_t)pick, (int32_t)span.count};
}

struct step_sampler {
    const struct plan *plan;
    struct step step;
    step_visitor *visit;
    void *context;
};

static void add_actor(struct step_sampler *sampler, int32_t actor, double weight)
{
    const struct plan *plan = sampler->plan;
    for (int32_t lane = 0; lane < plan->lanes; lane++) {
        const int32_t length = schedule_length(plan, actor, lane, &sampler->step);
        for (int32_t i = 0; i < smaller(length, SAMPLED_STEPS); i++) {
            const struct stratum steps = stratum_at(length, SAMPLED_STEPS, i);
            schedule_step(plan, actor, lane, steps.member, &sampler->step);
            sampler->visit(sampler->context, actor, &sampler->step, weight * steps.size);
        }
    }
}

/* Adds `count` actors from `first` on. Number `hub` among them is unlike the rest. */
static void add_actors(struct step_sampler *sampler, int32_t first, int32_t count, int32_t hub)
{
    add_actor(sampler, first + hub, 1);
    for (int32_t i = 0; i < smaller(count - 1, SAMPLED_ACTORS); i++) {
        const struct stratum others = stratum_at(count - 1, SAMPLED_ACTORS, i);
        add_actor(sampler, first + others.member + (others.member >= hub), others.size);
    }
}

void traffic_sample(const struct plan *plan, step_visitor *visit, void *context)
{
    struct step_sampler sampler = {plan, step_for(plan->pool, plan), visit, context};
    add_actors(&sampler, 0, plan->ranks, plan->root);
    const int32_t devices = plan_devices(plan);
    const int32_t root_node = plan->inner ? plan->inner->root : plan->root;
    if (devices > 0)
        add_actors(&sampler, plan->ranks, devices, root_node % devices);
}
