#include "bench/fit/space.h"

#include <math.h>
#include <stddef.h>

#define NUDGE 0.1       /* of a cost: enough to span the jumps that contention makes in a time */
#define NO_EFFECT 0.001 /* of a time, when nudged: the cost makes up less than 1% of it */

/* Bytes in flight. Gigabit Ethernet has 3 KiB (25 us, 115 MB/s), a link of 400 Gbit/s has 100 KiB
 * (2 us), and GPUs, which start a kernel, have 8 MiB (20 us, 400 GB/s). */
#define LEAST_IN_FLIGHT 2048.0
#define MOST_IN_FLIGHT 131072.0
#define GPU_IN_FLIGHT 64 /* times those */

struct machine space_machine(const struct fit_space *space, const double *costs)
{
    struct machine machine = space->machine;
    for (int i = 0; i < space->keys.cost_count; i++)
        fit_key_set_cost(&machine, space->keys.costs[i], costs[i]);
    for (size_t i = 0; i < space->followers.count; i++) {
        const struct follower *follower = &space->followers.at[i];
        fit_key_set_cost(&machine, follower->key,
                         follower->ratio * fit_key_cost(&machine, follower->leader));
    }
    return machine;
}

int space_position(const struct fit_space *space, const struct machine_key *key)
{
    for (int i = 0; i < space->keys.cost_count; i++)
        if (space->keys.costs[i] == key)
            return i;
    return -1;
}

int space_find(const struct fit_space *space, const char *name)
{
    struct error unused;
    return space_position(space, machine_key_find(name, &unused));
}

double space_unit(const struct fit_space *space, const struct machine_key *key)
{
    return key->quantity == QUANTITY_TIME     ? space->step_ns
           : key->quantity == QUANTITY_RATE   ? space->byte_ns
           : key->quantity == QUANTITY_NUMBER ? 1
                                              : fit_key_cost(&space->machine, key);
}

double space_time(const struct fit_space *space, const struct observation *observation,
                  const double *costs)
{
    const struct machine machine = space_machine(space, costs);
    struct error unused;
    return observation_model(observation, &machine, &unused);
}

/* A cost of 0 may be hidden behind another until it is of some size, beside the results' own
 * times. */
static double nudge_of(const struct fit_space *space, const double *costs, int cost)
{
    const struct machine_key *key = space->keys.costs[cost];
    const double divisor = key->quantity == QUANTITY_TIME   ? space->step_divisor
                           : key->quantity == QUANTITY_RATE ? space->byte_divisor
                                                            : 1;
    const double unit = divisor * space_unit(space, key);
    return costs[cost] == 0 ? unit / 4 : NUDGE * fmax(costs[cost], unit / 4);
}

double space_time_nudged(const struct fit_space *space, const struct observation *observation,
                         const double *costs, cost_set nudged)
{
    double dearer[REGRESSION_MAX_COSTS];
    for (int i = 0; i < space->keys.cost_count; i++)
        dearer[i] = costs[i] + (nudged & COST(i) ? nudge_of(space, costs, i) : 0);
    return space_time(space, observation, dearer);
}

static cost_set lower_half(cost_set set)
{
    cost_set upper = set;
    for (int i = __builtin_popcountll(set) / 2; i > 0; i--)
        upper &= upper - 1;
    return set & ~upper;
}

struct touch {
    const struct fit_space *space;
    const struct observation *observation;
    const double *costs;
    double time_ns;
    struct plane *plane;
};

/* How much longer it takes with a group of costs nudged. */
static double rise_of(const struct touch *touch, cost_set group)
{
    return space_time_nudged(touch->space, touch->observation, touch->costs, group) -
           touch->time_ns;
}

static bool is_felt(const struct touch *touch, double rise_ns)
{
    return rise_ns > NO_EFFECT * fmin(touch->time_ns, touch->observation->time_ns);
}

/* Finds the slopes of a group of costs, by halving it for as long as it has an effect. What the
 * lower half leaves of the rise is the upper's, which is simulated only if that is one cost. */
static void find_slopes(const struct touch *touch, cost_set group, double rise_ns)
{
    if (!is_felt(touch, rise_ns))
        return;
    const cost_set lower = lower_half(group), upper = group & ~lower;
    if (!lower) {
        const int cost = __builtin_ctzll(group);
        touch->plane->slopes[cost] = rise_ns / nudge_of(touch->space, touch->costs, cost);
        return;
    }
    const double lower_ns = rise_of(touch, lower), rest_ns = rise_ns - lower_ns;
    find_slopes(touch, lower, lower_ns);
    if (is_felt(touch, rest_ns))
        find_slopes(touch, upper,
                    lower_half(upper) || lower_ns == 0 ? rest_ns : rise_of(touch, upper));
}

void space_draw_plane(const struct fit_space *space, const struct observation *observation,
                      const double *costs, double time_ns, struct plane *plane)
{
    const struct plane before = *plane;
    const struct touch touch = {space, observation, costs, time_ns, plane};
    cost_set flat = 0;
    *plane = (struct plane){0};
    for (int i = 0; i < space->keys.cost_count; i++)
        if (before.slopes[i] > 0)
            find_slopes(&touch, COST(i), rise_of(&touch, COST(i)));
        else
            flat |= COST(i);
    if (flat)
        find_slopes(&touch, flat, rise_of(&touch, flat));
    plane->base_ns = time_ns - plane_time(plane, costs, space->keys.cost_count);
}

static void find_units(struct fit_space *space, const struct fit_problem *problem)
{
    int64_t shortest = INT64_MAX, longest = 1;
    bool gpus = false;
    space->step_ns = space->byte_ns = INFINITY;
    for (size_t row = 0; row < problem->count; row++) {
        const struct observation *one = &problem->observations[row];
        const bool pair = observation_is_pair(one);
        const double rounds = one->guessed ? 0 : one->rounds;
        const double steps = pair ? 1 : fmax(log2_up(one->workload.ranks), rounds);
        space->step_ns = fmin(space->step_ns, one->time_ns / steps);
        space->byte_ns =
            fmin(space->byte_ns,
                 one->time_ns /
                     (double)larger(observation_volume(one) * (pair ? 1 : one->ranks_per_node), 1));
        shortest = smaller(shortest, one->workload.bytes);
        longest = larger(longest, observation_volume(one));
        gpus |= one->gpu_memory;
    }
    space->least_in_flight = LEAST_IN_FLIGHT * (gpus ? GPU_IN_FLIGHT : 1);
    space->most_in_flight = MOST_IN_FLIGHT * (gpus ? GPU_IN_FLIGHT : 1);
    space->step_divisor = fmax((double)shortest / space->most_in_flight, 1);
    space->byte_divisor = fmax(space->least_in_flight / (double)longest, 1);
    space->step_ns /= space->step_divisor;
    space->byte_ns /= space->byte_divisor;
}

/* Those of a group of costs that change a time if they are made dearer than all else. */
static cost_set bearing_among(const struct fit_space *space, const struct observation *observation,
                              double time_ns, cost_set group)
{
    struct machine dearer = space->machine;
    struct error unused;
    for (int i = 0; i < space->keys.cost_count; i++) {
        const struct machine_key *key = space->keys.costs[i];
        if (group & COST(i))
            fit_key_set_cost(&dearer, key,
                             4 * (fit_key_cost(&dearer, key) + 8 * space_unit(space, key)));
    }
    if (!group || !(observation_model(observation, &dearer, &unused) > time_ns))
        return 0;
    if (!lower_half(group))
        return group;
    return bearing_among(space, observation, time_ns, lower_half(group)) |
           bearing_among(space, observation, time_ns, group & ~lower_half(group));
}

/* A cost may belong to one protocol, so each limit in turn is 0, and then none is. Or it may be
 * paid only for a longer vector than the first few rows have. */
static cost_set find_bearing(struct fit_space space, const struct fit_problem *problem)
{
    const cost_set all = COSTS_BELOW(space.keys.cost_count);
    cost_set bearing = 0;
    struct error unused;
    for (int lowered = 0; lowered <= space.keys.limit_count; lowered++) {
        for (int i = 0; i < space.keys.limit_count; i++)
            fit_key_set_limit(&space.machine, space.keys.limits[i], i == lowered ? 0 : INT64_MAX);
        for (const struct observation *one = problem->models; one < problem->models + problem->few;
             one++)
            bearing |= bearing_among(&space, one, observation_model(one, &space.machine, &unused),
                                     all & ~bearing);
    }
    const struct observation *longest = problem->models;
    for (const struct observation *one = longest; one < problem->models + problem->count; one++)
        if (collectives[one->workload.collective].reduces &&
            observation_volume(one) > observation_volume(longest))
            longest = one;
    space.machine = problem->start;
    bearing |= bearing_among(&space, longest, observation_model(longest, &space.machine, &unused),
                             all & ~bearing);
    return bearing;
}

/* A key that the description lacks follows the one that its default names. */
static void find_followers(struct fit_space *space, const struct fit_problem *problem)
{
    const struct machine_key *all = machine_keys.rows;
    for (const struct machine_key *key = all; key < all + machine_keys.count; key++) {
        const struct machine_key *leader = fit_key_leader(problem->description, key);
        if (space_position(space, leader) >= 0 && space_position(space, key) < 0)
            POOL_APPEND(problem->pool, space->followers) = (struct follower){key, leader, 1};
    }
}

struct fit_space space_of(const struct fit_problem *problem, const struct fit_keys *keys)
{
    const struct machine *start = &problem->start;
    struct fit_space space = {*start, .keys = *keys};
    find_units(&space, problem);
    const cost_set bearing = find_bearing(space, problem);
    space.keys.cost_count = 0;
    for (int i = 0; i < keys->cost_count; i++) {
        const struct machine_key *key = keys->costs[i], *link = keys->costs[0];
        if (!fit_key_is_tied(keys, key)) {
            if (bearing & COST(i) || (!problem->link_given &&
                                      key->offset == offsetof(struct machine, network.bandwidth)))
                space.keys.costs[space.keys.cost_count++] = key;
        } else if (machine_value(problem->description, key->name) &&
                   fit_key_cost(start, link) > 0) {
            POOL_APPEND(problem->pool, space.followers) =
                (struct follower){key, link, fit_key_cost(start, key) / fit_key_cost(start, link)};
        }
    }
    find_followers(&space, problem);
    return space;
}
