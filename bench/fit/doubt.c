#include "bench/fit/doubt.h"

#include "bench/fit/holdout.h"
#include "bench/machine/calibrated.h"
#include "common/parallel.h"

#include <math.h>

/* An assumed value is listed if it could change a time by so much. One that only shares its effect
 * with another decides what a device can save, and is listed sooner. */
#define NOTEWORTHY 0.1
#define NOTEWORTHY_IF_SHARED 0.02

enum {
    PROBE_NODES = 16,
    PROBES = 2 * CALIBRATED_SIZES, /* first those that move data, then those that reduce it */
    LEAST_HALVINGS = 2,            /* of a cost, for it to count as unseen */
    MOST_HALVINGS = 7,             /* more than a range can hold */
    SHORTENINGS = 3,               /* of a step, each as if the loss grew with its square */
    EAGER_BYTES = 16 << 10,        /* up to here libraries may copy a message at both ends */
};

struct doubts {
    const struct descent *descent;
    const struct fit_keys *keys;
    struct solution best; /* on the planes, where the others are found too */
    double margin;
    struct machine machine; /* of `best` */
    struct observation probes[PROBES];
    double times_ns[PROBES];
    double effects[REGRESSION_MAX_COSTS][PROBES]; /* the sizes of logarithms */
    bool unseen[REGRESSION_MAX_COSTS];
};

static double doubled(const struct doubts *doubts, const struct machine_key *key)
{
    const double cost = fit_key_cost(&doubts->machine, key);
    return cost > 0 ? 2 * cost : space_unit(&doubts->descent->space, key) / 4;
}

/* The other fitted costs make up for one that is given this value. */
static struct solution refit(const struct doubts *doubts, int cost, double value, cost_set rivals)
{
    struct regression regression = doubts->descent->regression;
    struct solution from = doubts->best;
    regression.held = ~(doubts->descent->solution.fitted | rivals) | COST(cost);
    from.costs[cost] = value;
    return regression_solve(&regression, from.costs);
}

/* The machine with one cost doubled, or raised as far as the results allow. */
static struct machine raise_key(const struct doubts *doubts, const struct machine_key *key)
{
    const struct descent *descent = doubts->descent;
    const int cost = space_position(&descent->space, key);
    if (cost < 0) {
        struct machine moved = doubts->machine;
        if (!fit_key_is_tied(&descent->space.keys, key))
            fit_key_set_cost(&moved, key, doubled(doubts, key));
        return moved;
    }
    const double now = doubts->best.costs[cost];
    double step = doubled(doubts, key) - now;
    struct solution moved = refit(doubts, cost, now + step, 0);
    for (int i = 0; i < SHORTENINGS && !(descent->regression.held & COST(cost)) &&
                    moved.loss > doubts->best.loss + doubts->margin;
         i++) {
        step *= sqrt(doubts->margin / (moved.loss - doubts->best.loss));
        moved = refit(doubts, cost, now + step, 0);
    }
    return space_machine(&descent->space, moved.costs);
}

static cost_set cost_named(const struct fit_space *space, const char *name)
{
    const int position = space_find(space, name);
    return position < 0 ? 0 : COST(position);
}

/* A link that the start does not give takes all the time that it can explain. These costs may be
 * the true cause: short messages do not show a bandwidth, nor does a stream show a latency. */
static cost_set rivals_of(const struct descent *descent, int cost)
{
    const struct fit_problem *problem = descent->problem;
    const struct fit_space *space = &descent->space;
    if (cost < 0 || problem->link_given)
        return 0;
    bool eager = true, streams = true;
    for (size_t row = 0; row < problem->count; row++) {
        eager &= problem->observations[row].workload.bytes <= EAGER_BYTES;
        streams &= collectives[problem->observations[row].workload.collective].stream;
    }
    if (eager && COST(cost) == cost_named(space, "network.bandwidth"))
        return cost_named(space, "network.latency") | cost_named(space, "host.copy_rate");
    if (streams && COST(cost) == cost_named(space, "network.latency"))
        return cost_named(space, "nic.gap");
    return 0;
}

/* Whether the results suit a much lower cost too, with its rivals making up for it. If so, `moved`
 * is the machine with the lowest, and without what the rivals would add. */
static bool lower_key(const struct doubts *doubts, const struct machine_key *key,
                      struct machine *moved)
{
    const struct descent *descent = doubts->descent;
    const int cost = space_position(&descent->space, key);
    const cost_set rivals = rivals_of(descent, cost);
    for (int halvings = MOST_HALVINGS; rivals && halvings >= LEAST_HALVINGS; halvings--) {
        struct solution lower = doubts->best;
        lower.costs[cost] = ldexp(lower.costs[cost], -halvings);
        if (refit(doubts, cost, lower.costs[cost], rivals).loss <=
            doubts->best.loss + doubts->margin) {
            *moved = space_machine(&descent->space, lower.costs);
            return true;
        }
    }
    return false;
}

static void find_effects(void *context, size_t index)
{
    struct doubts *doubts = context;
    struct machine moved;
    struct error unused;
    const struct machine_key *key = doubts->keys->costs[index];
    doubts->unseen[index] = lower_key(doubts, key, &moved);
    if (!doubts->unseen[index])
        moved = raise_key(doubts, key);
    for (int probe = 0; probe < PROBES; probe++) {
        const double time_ns = observation_model(&doubts->probes[probe], &moved, &unused);
        doubts->effects[index][probe] = fmax(fabs(log(time_ns / doubts->times_ns[probe])), 0);
    }
}

/* Whether the results pin a key's value down. */
static bool is_determined(const struct doubts *doubts, int key)
{
    const struct descent *descent = doubts->descent;
    const int position = space_position(&descent->space, doubts->keys->costs[key]);
    return position >= 0 && descent->solution.fitted & COST(position) && !doubts->unseen[key];
}

/* Each determined value was moved with the others, until the results' whole scatter was spent. So
 * only the largest of their effects counts, whereas those of the rest add up. */
static json_t *describe_effects(const struct doubts *doubts, int first)
{
    json_t *factors = json_array();
    for (int probe = first; probe < first + CALIBRATED_SIZES; probe++) {
        double determined = 0, open = 0;
        for (int i = 0; i < doubts->keys->cost_count; i++)
            if (is_determined(doubts, i))
                determined = fmax(determined, doubts->effects[i][probe]);
            else
                open = hypot(open, doubts->effects[i][probe]);
        json_array_append_new(factors, holdout_factor(hypot(determined, open)));
    }
    return factors;
}

static json_t *describe_undetermined(const struct doubts *doubts)
{
    const struct descent *descent = doubts->descent;
    json_t *undetermined = json_object();
    for (int i = 0; i < doubts->keys->cost_count; i++) {
        const struct machine_key *key = doubts->keys->costs[i];
        const int position = space_position(&descent->space, key);
        const cost_set cost = position < 0 ? 0 : COST(position);
        double most = 0;
        for (int probe = 0; probe < PROBES; probe++)
            most = fmax(most, expm1(doubts->effects[i][probe]));
        if (!is_determined(doubts, i) &&
            most >= (descent->regression.held & cost ? NOTEWORTHY_IF_SHARED : NOTEWORTHY))
            json_object_set_new(undetermined, key->name,
                                json_pack("{sf ss}", "effect", round(most * 100) / 100,
                                          "settled_by", fit_key_facts(key).settled_by));
    }
    return undetermined;
}

void doubt_record(const struct descent *descent, const struct fit_keys *keys, json_t *calibration)
{
    const struct fit_problem *problem = descent->problem;
    struct doubts *doubts = POOL_NEW(problem->pool, struct doubts, 1);
    doubts->descent = descent;
    doubts->keys = keys;
    struct regression regression = descent->regression;
    regression.held = ~descent->solution.fitted;
    doubts->best = regression_solve(&regression, descent->solution.costs);
    doubts->margin = regression_margin(&regression, doubts->best.costs, 1);
    doubts->machine = space_machine(&descent->space, doubts->best.costs);
    for (int probe = 0; probe < PROBES; probe++) {
        struct error unused;
        doubts->probes[probe] = observation_typical(
            &problem->observations[problem->count - 1], &doubts->machine, PROBE_NODES,
            probe >= CALIBRATED_SIZES, calibrated_size(probe % CALIBRATED_SIZES));
        doubts->times_ns[probe] =
            observation_model(&doubts->probes[probe], &doubts->machine, &unused);
    }
    parallel_for((size_t)keys->cost_count, find_effects, doubts);
    json_object_update_new(json_object_get(calibration, "range"),
                           json_pack("{so so}", "open_moving", describe_effects(doubts, 0),
                                     "open_reducing", describe_effects(doubts, CALIBRATED_SIZES)));
    json_object_set_new(calibration, "undetermined", describe_undetermined(doubts));
}
