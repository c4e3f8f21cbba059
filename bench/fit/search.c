#include "bench/fit/search.h"

#include "bench/fit/limit.h"

#include <math.h>

#define MOST_ASSUMED 0.75  /* of any real time, that costs may take before they are fitted */
#define LEAST_LATENCY 0.1  /* of the shortest time for one message */
#define OVERHEAD_SHARE 0.2 /* of a message's time; about what fits to supercomputers give */
#define LEAST_OVERHEAD 0.1 /* of what is assumed for it */
#define MOST_SPEED_UP 8    /* of a link, over the best that any result shows */
#define HIDDEN 0.1     /* a cost is hidden if at most this share of the rows have a slope in it */
#define SHOWS 1.5      /* times the loss */
#define SETTLING_S 0.3 /* for modelling all rows in full, more than once */
#define SETTLED 1.05   /* times the loss that was hoped for */

#define STRAY 0.1 /* among many rows; the best for the real machines' left-out jobs */
#define LEAST_NODE_LATENCY_NS 50 /* for a cache line to pass from one core to another */

enum {
    ROUNDS = 12,
    LEADING_COSTS = 2, /* are fitted alone at first, so that no lesser cost stands in for them */
    SWEEPS = 2,        /* of leaps: after one, another may now pay */
    DOUBLINGS = 4,
    MANY_ROWS = 100,
};

/* No network is free and no CPU crawls, though either could reproduce some times. A start that
 * gives a value beyond such a bound is believed. */
static void set_bounds(struct descent *descent)
{
    const int bandwidth = space_find(&descent->space, "network.bandwidth");
    const int latency = space_find(&descent->space, "network.latency");
    double *least = descent->regression.least;
    if (bandwidth >= 0) {
        least[bandwidth] = descent->space.byte_ns / MOST_SPEED_UP;
        if (descent->problem->link_given)
            least[bandwidth] = fmin(least[bandwidth], descent->assumed[bandwidth]);
        descent->assumed[bandwidth] = fmax(descent->assumed[bandwidth], least[bandwidth]);
    }
    for (int i = 0; i < descent->regression.count; i++) {
        const struct machine_key *key = descent->space.keys.costs[i];
        const struct fit_key facts = fit_key_facts(key);
        const double most = key->quantity == QUANTITY_TIME ? facts.most * descent->space.step_ns
                                                           : 1e9 / facts.least;
        if (key->quantity == QUANTITY_RATE && facts.most > 0)
            least[i] = fmin(1e9 / facts.most, descent->assumed[i]);
        descent->regression.most[i] = most > 0 ? fmax(most, descent->assumed[i]) : 0;
    }
    const int nic = space_find(&descent->space, "nic.bandwidth");
    if (nic >= 0) /* any faster, and it would be hidden behind its link */
        least[nic] = fmin(descent->assumed[nic], 1e9 / descent->space.machine.network.bandwidth);
    const int within = space_find(&descent->space, "host.node_latency");
    if (within >= 0)
        least[within] = fmin(descent->assumed[within], LEAST_NODE_LATENCY_NS);
    if (latency >= 0) {
        least[latency] = LEAST_LATENCY * descent->space.step_ns;
        descent->assumed[latency] = fmax(descent->assumed[latency], least[latency]);
    }
    memcpy(descent->solution.costs, descent->assumed, sizeof descent->assumed);
}

/* A start that is slower than the real machine must leave room for the leading costs. */
static void make_room(struct descent *descent)
{
    const int count = descent->regression.count;
    const double *costs = descent->solution.costs;
    descent_draw(descent);
    for (size_t row = 0; row < descent->regression.rows; row++) {
        const double *slopes = descent->planes[row].slopes;
        double taken_ns = 0;
        for (int i = LEADING_COSTS; i < count; i++)
            taken_ns += slopes[i] * costs[i];
        for (int i = LEADING_COSTS; i < count; i++)
            if (slopes[i] * costs[i] > taken_ns / count)
                descent->assumed[i] =
                    fmin(descent->assumed[i],
                         costs[i] * MOST_ASSUMED * descent->times_ns[row] / taken_ns);
    }
    descent_move(descent, descent->assumed);
}

/* Pingpong cannot say how much of a message's time the two CPUs spend, but none at all would be
 * the worst guess. Unless the start or the results know better, each spends a share. */
static void share_latency(struct descent *descent)
{
    const json_t *description = descent->problem->description;
    const int latency = space_find(&descent->space, "network.latency");
    const int overhead = space_find(&descent->space, "host.overhead");
    if (latency < 0 || overhead < 0 || machine_value(description, "host.overhead"))
        return;
    double *costs = descent->solution.costs;
    costs[overhead] = OVERHEAD_SHARE * fmin(costs[latency], descent->space.step_ns);
    costs[latency] -= 2 * costs[overhead];
    descent->assumed[latency] = costs[latency];
    descent->assumed[overhead] = costs[overhead];
    descent->regression.least[overhead] = LEAST_OVERHEAD * costs[overhead];
    descent_move(descent, costs);
}

/* A cost has no slope while it hides behind another, as a NIC's gap does behind the CPU's overhead.
 * So it is raised until it shows, and all are fitted anew from there. */
static bool uncover(struct descent *descent, int cost)
{
    if ((descent->solution.fitted | descent->regression.held) & COST(cost))
        return false;
    descent_draw(descent);
    size_t sloping = 0;
    for (size_t row = 0; row < descent->regression.rows; row++)
        sloping += descent->planes[row].slopes[cost] > 0;
    if ((double)sloping > HIDDEN * (double)descent->regression.rows)
        return false;
    struct descent raised = descent_copy(descent);
    double *costs = raised.solution.costs;
    costs[cost] =
        fmax(costs[cost], space_unit(&descent->space, descent->space.keys.costs[cost]) / 4);
    for (int i = 0; i < DOUBLINGS && raised.solution.loss < SHOWS * descent->solution.loss; i++) {
        costs[cost] *= 2;
        descent_move(&raised, costs);
    }
    if (raised.solution.loss < SHOWS * descent->solution.loss)
        return false;
    descent_run(&raised, 0, LEAP_ROUNDS);
    return descent_adopt(descent, &raised);
}

/* Tries what no slope leads to, in turn, until none of it pays. */
static void leap(struct descent *descent)
{
    const struct fit_keys keys = descent->space.keys;
    const int count = keys.limit_count + keys.cost_count;
    for (int turn = 0, idle = 0; turn < SWEEPS * count && idle < count; turn++) {
        const int i = turn % count;
        const bool paid = i < keys.limit_count ? limit_move(descent, keys.limits[i])
                                               : uncover(descent, i - keys.limit_count);
        idle = paid ? 1 : idle + 1;
    }
}

/* New costs may change what `auto` picks, and how a job compares with its stand-in. So the fit is
 * repeated until they do not, as long as that is cheap. */
static void settle(struct descent *descent, size_t rows)
{
    double spent_s = 0;
    for (int pass = 0; pass < ROUNDS && spent_s < SETTLING_S; pass++) {
        const double hoped = descent->solution.loss;
        descent_widen(descent, rows);
        if (pass > 0 && descent->solution.loss <= SETTLED * hoped)
            return;
        descent_run(descent, 0, ROUNDS);
        for (size_t row = 0; row < rows; row++) {
            const struct observation *one = &descent->problem->observations[row];
            spent_s += one->searched ? descent->models[row].effort_s : one->effort_s;
        }
    }
}

struct descent search_roughly(const struct fit_problem *problem, const struct fit_keys *keys)
{
    struct descent descent = descent_start(problem, keys);
    set_bounds(&descent);
    descent_widen(&descent, problem->few);
    make_room(&descent);
    descent_run(&descent, ~COSTS_BELOW(LEADING_COSTS), ROUNDS);
    return descent;
}

struct descent search_begin(const struct fit_problem *problem, const struct fit_keys *keys)
{
    struct descent descent = search_roughly(problem, keys);
    share_latency(&descent);
    settle(&descent, problem->few);
    if (problem->any_trusted) /* or a library's change of algorithm would pass for a protocol's */
        leap(&descent);
    return descent;
}

void search_finish(struct descent *descent)
{
    descent->regression.stray = descent->problem->count >= MANY_ROWS ? STRAY : 0;
    settle(descent, descent->problem->count);
}
