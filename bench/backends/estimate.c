#include "bench/backends/estimate.h"

#include "bench/backends/load.h"

#include <math.h>

/* A step along a chain takes as long as some 4 events, and one in which messages are only routed as
 * long as one. These give each part of a hunt up to a fifth of the time of the simulation. */
#define EVENTS_FOR_A_STEP 20
#define EVENTS_FOR_ROUTING 4

/* A plan that takes more may well be past the limits, and must not hold that news up. */
#define MOST_EVENTS 1e8

/* The busiest link waits for the first data, and the last has a way to go from it. In pipelined
 * trees on the presets' tori, the two come to about this share of the time that they take to fill.
 */
#define LINK_IDLES 0.5

/* The search for a plan's longest chain. */
struct hunt {
    struct chain_walk walk;
    struct chain longest;
    double enough_ps;
    double steps; /* that it may yet follow */
};

/* True if it is the longest so far. */
static bool try_chain(struct hunt *hunt, struct chain chain)
{
    if (hunt->steps <= 0 || hunt->longest.time_ps >= hunt->enough_ps)
        return false;
    chain_follow(&hunt->walk, &chain, hunt->enough_ps);
    hunt->steps -= chain.steps + 1;
    const bool longer = chain.time_ps > hunt->longest.time_ps;
    if (longer)
        hunt->longest = chain;
    return longer;
}

static bool try_end(struct hunt *hunt, int64_t rank, uint32_t lanes)
{
    return try_chain(
        hunt, (struct chain){.rank = (int32_t)(rank % hunt->walk.plan->ranks), .lanes = lanes});
}

/* In most trees the rank before the root is among the deepest, and in the rest the one across. */
static void try_usual_ends(struct hunt *hunt, uint32_t lanes, size_t count)
{
    const struct plan *plan = hunt->walk.plan;
    const int64_t ends[] = {plan->ranks - 1, 0, plan->ranks / 2 + (plan->ranks > 2),
                            plan->ranks / 3, 1};
    for (size_t i = 0; i < count && i < LENGTH(ends); i++)
        try_end(hunt, plan->root + ends[i], lanes);
}

/* Moves the chain's end by powers of two, for as long as that lengthens it. */
static void move_end(struct hunt *hunt)
{
    const struct chain *longest = &hunt->longest;
    const int64_t ranks = hunt->walk.plan->ranks;
    for (bool moved = true; moved;) {
        moved = false;
        for (int64_t distance = INT64_C(1) << log2_up(ranks) >> 1; distance > 0; distance /= 2)
            moved |= try_end(hunt, longest->rank + distance, longest->lanes) ||
                     try_end(hunt, longest->rank + ranks - distance, longest->lanes);
    }
}

/* Settles one fork after another, by where each way leads if it then takes the likeliest turns. */
static void settle_forks(struct hunt *hunt)
{
    for (int32_t fork = 0; fork < hunt->longest.forks; fork++) {
        struct chain chain = hunt->longest;
        while (++chain.turn[fork] < chain.ways[fork])
            try_chain(hunt, chain);
    }
}

/* What a call takes before its first step and after its last. */
static double fixed_ps(const struct plan *plan)
{
    const struct costs *costs = plan->costs;
    const int32_t lanes = plan->inner ? plan->inner->lanes : plan->lanes;
    return (double)(costs->call_ps + lanes * costs->lane_ps + costs->return_ps);
}

static void start_hunt(struct hunt *hunt, const struct plan *plan, double enough_ps,
                       struct pool *scratch)
{
    *hunt = (struct hunt){chain_walk_for(plan, scratch), .longest.lanes = UINT32_MAX,
                          .enough_ps = enough_ps - fixed_ps(plan), .steps = INFINITY};
    try_usual_ends(hunt, UINT32_MAX, collectives[plan->collective].rooted ? 4 : 2);
}

/* Raises `time_ps` to all the work of an actor's busiest resource. */
static double with_load_ps(struct hunt *hunt, int32_t actor, double time_ps)
{
    const struct plan *plan = hunt->walk.plan;
    struct step *step = &hunt->walk.step;
    struct actor_load load = {0};
    for (int32_t lane = 0; lane < plan->lanes; lane++)
        for (int32_t index = 0;
             time_ps < hunt->enough_ps && schedule_step(plan, actor, lane, index, step); index++) {
            load_add_step(&load, plan, actor, step);
            time_ps = fmax(time_ps, load_busiest_ps(&load));
        }
    return time_ps;
}

double estimate_ps(const struct plan *plan, double enough_ps, struct pool *scratch)
{
    struct hunt hunt;
    start_hunt(&hunt, plan, enough_ps, scratch);
    double time_ps = with_load_ps(&hunt, plan->root, hunt.longest.time_ps);
    if (plan_devices(plan) > 0)
        time_ps = with_load_ps(
            &hunt, plan->ranks + plan_node(plan, plan->root) % plan_devices(plan), time_ps);
    return fixed_ps(plan) + time_ps;
}

static double held_up_ps(const struct plan *plan, const struct bottleneck *bottleneck)
{
    const struct chain *chain = &bottleneck->chain;
    const double idle_ps = LINK_IDLES * chain->filling_ps;
    return fixed_ps(plan) + fmax(chain->time_ps, bottleneck->links_ps + idle_ps);
}

/* Links matter only where data takes time, and where one can carry more than an actor sends. A
 * chain of exchanges has counted their crowds already, so only long routes are likely to add to it.
 */
static bool is_worth_routing(const struct plan *plan, const struct chain *chain, double step_events)
{
    const bool exchanges = chain->filling_ps < chain->time_ps / 4;
    return step_events > (exchanges ? 3 : 1) * EVENTS_FOR_ROUTING &&
           chain->flowing_ps > chain->time_ps / 20 &&
           (chain->most_hops > 1 || plan->ranks_per_node > 1);
}

double estimate_closely_ps(const struct plan *plan, const struct effort *effort, double enough_ps,
                           struct bottleneck *found, struct pool *scratch)
{
    const double events = fmin(effort->shortcuts.events, MOST_EVENTS);
    struct hunt hunt;
    start_hunt(&hunt, plan, enough_ps, scratch);
    hunt.steps = events / EVENTS_FOR_A_STEP / 2;
    for (int32_t lane = 0; lane < plan->lanes; lane++)
        try_usual_ends(&hunt, 1U << lane, SIZE_MAX);
    move_end(&hunt);
    hunt.steps += events / EVENTS_FOR_A_STEP / 2;
    settle_forks(&hunt);

    *found = (struct bottleneck){hunt.longest, .rough = hunt.longest.time_ps >= hunt.enough_ps};
    if (found->rough)
        chain_follow(&hunt.walk, &found->chain, INFINITY);
    else if (is_worth_routing(plan, &found->chain, events / effort->steps))
        found->links_ps = load_busiest_links_ps(plan, scratch);
    return held_up_ps(plan, found);
}

double estimate_alike_ps(const struct plan *plan, const struct bottleneck *known,
                         struct pool *scratch)
{
    struct chain_walk walk = chain_walk_for(plan, scratch);
    struct bottleneck own = *known;
    chain_follow(&walk, &own.chain, INFINITY);
    return own.chain.steps == known->chain.steps ? held_up_ps(plan, &own) : 0;
}
