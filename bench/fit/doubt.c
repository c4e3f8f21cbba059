#include "bench/fit/doubt.h"

#include "bench/fit/holdout.h"
#include "bench/machine/calibrated.h"
#include "common/parallel.h"

#include <math.h>

/* An assumed value is listed if it could change a time by so much. One that only shares its effect
 * with another decides what a device can save, and is listed sooner. */
#define NOTEWORTHY 0.1
#define NOTEWORTHY_IF_SHARED 0.02

/* A rival cause may fit this much worse. The fit's own errors are partly the model's, and so no
 * proof against it. */
#define RIVAL_LOSS 2

enum {
    PROBE_NODES = 16,
    PROBES = 2 * CALIBRATED_SIZES, /* first those that move data, then those that reduce it */
    LEAST_HALVINGS = 2,            /* of a cost, for it to count as unseen */
    MOST_HALVINGS = 7,             /* more than a range can hold */
    UNSEEN_RAISE = 8,              /* from what is assumed for a link, to the slowest there is */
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
    double gains[REGRESSION_MAX_COSTS][PROBES];   /* the same, where an unseen cost is lowered */
    bool unseen[REGRESSION_MAX_COSTS];
};

static double raised_cost(const struct doubts *doubts, const struct machine_key *key, double factor)
{
    const double cost = fit_key_cost(&doubts->machine, key);
    return cost > 0 ? factor * cost : space_unit(&doubts->descent->space, key) / 4;
}

/* The other fitted costs make up for one that stays as it is in `from`. */
static struct solution refit(const struct doubts *doubts, struct solution from, int cost,
                             cost_set rivals)
{
    struct regression regression = doubts->descent->regression;
    regression.held = ~(doubts->descent->solution.fitted | rivals) | COST(cost);
    return regression_solve(&regression, from.costs);
}

/* The machine with one cost raised by a factor, or as far as the results allow. */
static struct machine raise_key(const struct doubts *doubts, const struct machine_key *key,
                                double factor)
{
    const struct descent *descent = doubts->descent;
    const int cost = space_position(&descent->space, key);
    if (cost < 0) {
        struct machine moved = doubts->machine;
        if (!fit_key_is_tied(&descent->space.keys, key))
            fit_key_set_cost(&moved, key, raised_cost(doubts, key, factor));
        return moved;
    }
    const double now = doubts->best.costs[cost];
    struct solution from = doubts->best;
    from.costs[cost] = raised_cost(doubts, key, factor);
    struct solution moved = refit(doubts, from, cost, 0);
    for (int i = 0; i < SHORTENINGS && !(descent->regression.held & COST(cost)) &&
                    moved.loss > doubts->best.loss + doubts->margin;
         i++) {
        const double share = sqrt(doubts->margin / (moved.loss - doubts->best.loss));
        from.costs[cost] = now + share * (from.costs[cost] - now);
        moved = refit(doubts, from, cost, 0);
    }
    return space_machine(&descent->space, moved.costs);
}

static cost_set cost_named(const struct fit_space *space, const char *name)
{
    const int position = space_find(space, name);
    return position < 0 ? 0 : COST(position);
}

/* A link that the start does not give takes all the time that it can explain. These costs may be
 * the true cause: short messages do not show a bandwidth, nor do long ones or a stream show a
 * latency, and where all long ones are reduced, a slow sum looks like a slow link. */
static cost_set rivals_of(const struct descent *descent, int cost)
{
    const struct fit_problem *problem = descent->problem;
    const struct fit_space *space = &descent->space;
    if (cost < 0 || problem->link_given)
        return 0;
    bool any_short = false, any_long = false, streams = true, reducing = true;
    for (size_t row = 0; row < problem->count; row++) {
        const struct workload *workload = &problem->observations[row].workload;
        const bool is_short = workload->bytes <= EAGER_BYTES;
        any_short |= is_short;
        any_long |= !is_short;
        streams &= collectives[workload->collective].stream;
        reducing &= is_short || collectives[workload->collective].reduces;
    }
    const cost_set bandwidth = cost_named(space, "network.bandwidth");
    const cost_set latency = cost_named(space, "network.latency");
    if (COST(cost) == bandwidth && !any_long)
        return latency | cost_named(space, "host.copy_rate") |
               cost_named(space, "host.reduce_rate");
    if (COST(cost) == bandwidth && reducing)
        return cost_named(space, "host.reduce_rate");
    if (COST(cost) == latency && streams)
        return cost_named(space, "nic.gap");
    if (COST(cost) == latency && !any_short)
        return bandwidth | cost_named(space, "host.fetch_latency");
    return 0;
}

/* The best costs, with one halved so often. A CPU's overhead that is only assumed is a share of the
 * latency, and falls with it. */
static struct solution halved(const struct doubts *doubts, int cost, int halvings)
{
    const struct descent *descent = doubts->descent;
    cost_set falling = COST(cost);
    if (falling == cost_named(&descent->space, "network.latency"))
        falling |= cost_named(&descent->space, "host.overhead") & ~descent->solution.fitted;
    struct solution lower = doubts->best;
    for (int i = 0; i < descent->regression.count; i++)
        lower.costs[i] = ldexp(lower.costs[i], falling & COST(i) ? -halvings : 0);
    return lower;
}

/* Whether the results suit a much lower cost too, with its rivals making up for it. If so, `moved`
 * is the machine with the lowest. Of what the rivals add it has only the sums, since messages of
 * other sizes do not pay the rest. */
static bool lower_key(const struct doubts *doubts, const struct machine_key *key,
                      struct machine *moved)
{
    const struct fit_space *space = &doubts->descent->space;
    const int cost = space_position(space, key), sums = space_find(space, "host.reduce_rate");
    const cost_set rivals = rivals_of(doubts->descent, cost);
    const double least = key->quantity == QUANTITY_RATE ? space->step_ns / space->most_in_flight
                                                        : space->byte_ns * space->least_in_flight;
    for (int halvings = MOST_HALVINGS; rivals && halvings >= LEAST_HALVINGS; halvings--) {
        struct solution lower = halved(doubts, cost, halvings);
        if (2 * lower.costs[cost] <= least)
            continue;
        const struct solution other = refit(doubts, lower, cost, rivals);
        if (other.loss <= RIVAL_LOSS * doubts->best.loss + doubts->margin) {
            if (sums >= 0 && rivals & COST(sums))
                lower.costs[sums] = other.costs[sums];
            *moved = space_machine(space, lower.costs);
            return true;
        }
    }
    return false;
}

/* The logarithm of a probe's time on another machine, over that on the fitted one. */
static double change_of(const struct doubts *doubts, int probe, const struct machine *moved)
{
    struct error unused;
    return log(observation_model(&doubts->probes[probe], moved, &unused) / doubts->times_ns[probe]);
}

static void find_effects(void *context, size_t index)
{
    struct doubts *doubts = context;
    const struct machine_key *key = doubts->keys->costs[index];
    struct machine lowered;
    const bool unseen = doubts->unseen[index] = lower_key(doubts, key, &lowered);
    const struct machine raised = raise_key(doubts, key, unseen ? UNSEEN_RAISE : 2);
    for (int probe = 0; probe < PROBES; probe++) {
        doubts->effects[index][probe] = fmax(fabs(change_of(doubts, probe, &raised)), 0);
        doubts->gains[index][probe] = unseen ? fmax(-change_of(doubts, probe, &lowered), 0) : 0;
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

/* NULL if no cost is unseen. */
static json_t *describe_gains(const struct doubts *doubts, int first)
{
    for (int i = 0; i < doubts->keys->cost_count; i++) {
        if (!doubts->unseen[i])
            continue;
        json_t *factors = json_array();
        for (int probe = first; probe < first + CALIBRATED_SIZES; probe++)
            json_array_append_new(factors, holdout_factor(doubts->gains[i][probe]));
        return factors;
    }
    return NULL;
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
            most = fmax(most, expm1(fmax(doubts->effects[i][probe], doubts->gains[i][probe])));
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
                           json_pack("{so so so* so*}", "open_moving", describe_effects(doubts, 0),
                                     "open_reducing", describe_effects(doubts, CALIBRATED_SIZES),
                                     "faster_moving", describe_gains(doubts, 0), "faster_reducing",
                                     describe_gains(doubts, CALIBRATED_SIZES)));
    json_object_set_new(calibration, "undetermined", describe_undetermined(doubts));
}
