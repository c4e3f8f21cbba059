#include "bench/model/bundle.h"

/* In a pipeline, and in a buffer. With these, exchanges between the presets' cards were within 5%
 * of single pieces; with 2 in a buffer they were 30% slow. */
enum {
    FEWEST_BUNDLES = 32,
    FEWEST_CREDITS = 6,
};

struct bundled_plan {
    struct plan plan; /* first, so that its steps can find the rest */
    const struct plan *single;
    struct costs costs;
    int32_t bundle;
};

int32_t bundle_limit(const struct plan *plan, double pieces)
{
    int64_t limit = (int64_t)pieces / FEWEST_BUNDLES;
    for (enum channel_kind kind = 0; kind < CHANNEL_COUNT; kind++)
        if (plan->costs->channel[kind].credits)
            limit = smaller(limit, plan->costs->channel[kind].credits / FEWEST_CREDITS);
    const int64_t packet_bytes = plan->costs->mtu_bytes + plan->costs->header_bytes;
    return (int32_t)larger(smaller(limit, (1 << 30) / packet_bytes), 1);
}

static bool bundled_step(const struct plan *plan, int32_t actor, int32_t lane, int32_t index,
                         struct step *step)
{
    const struct bundled_plan *bundled = (const struct bundled_plan *)plan;
    if (!bundled->single->step(bundled->single, actor, lane, index, step))
        return false;
    const int32_t peer = step->sends ? step->send->peer : step->receives ? step->receive->peer : 0;
    if (larger(actor, peer) >= plan->ranks)
        step->segment *= bundled->bundle;
    return true;
}

const struct plan *bundle_plan(struct pool *pool, const struct plan *plan, int32_t bundle)
{
    struct bundled_plan *bundled = POOL_NEW(pool, struct bundled_plan, 1);
    *bundled = (struct bundled_plan){*plan, plan, *plan->costs, bundle};
    struct costs *costs = &bundled->costs;
    bundled->plan.step = bundled_step;
    bundled->plan.costs = costs;
    costs->piece_bytes *= bundle;
    costs->mtu_bytes *= bundle;
    costs->header_bytes *= bundle;
    costs->packet_cycles *= bundle;
    for (enum channel_kind kind = 0; kind < CHANNEL_COUNT; kind++)
        costs->channel[kind].credits = (costs->channel[kind].credits + bundle / 2) / bundle;
    return &bundled->plan;
}

int64_t bundle_messages(struct pool *pool, const struct plan *plan)
{
    struct step step = step_for(pool, plan);
    int64_t messages = 0;
    for (int32_t actor = 0; actor < plan->actors; actor++)
        for (int32_t lane = 0; lane < plan->lanes; lane++)
            for (int32_t index = 0; schedule_step(plan, actor, lane, index, &step); index++)
                messages += step.sends * step_pieces_sent(&step);
    return messages;
}
