#include "bench/fit/descent.h"

#include "common/parallel.h"

#include <math.h>
#include <string.h>

#define PLANE_TOLERANCE 0.02 /* of a time; a plane that misses it by more is stale */
#define PROGRESS 0.99        /* a round that leaves more of the loss is the last */

/* A leap is the best of many tries and may add costs, so it must gain this many margins. */
#define CONVINCING 2.5

enum {
    HALVINGS = 3,
    SHORT_BYTES = 4096,       /* up to here MPI libraries send in one piece, with no handshake */
    GUESSED_SHORT_BYTES = 64, /* and up to here they keep to one algorithm */
    LINE_BYTES = 64,          /* of a cache; any part of one takes as long as the whole */
};

static void *copy_of(struct pool *pool, const void *items, size_t count, size_t item_bytes)
{
    return memcpy(pool_array(pool, count, item_bytes), items, count * item_bytes);
}

struct descent descent_start(const struct fit_problem *problem, const struct fit_keys *keys)
{
    struct descent descent = {
        .problem = problem,
        .space = space_of(problem, keys),
        .models = copy_of(problem->pool, problem->models, problem->count, sizeof *problem->models),
        .planes = POOL_NEW(problem->pool, struct plane, problem->count),
        .times_ns = POOL_NEW(problem->pool, double, problem->count),
        .stale = POOL_NEW(problem->pool, bool, problem->count),
    };
    descent.regression = (struct regression){0, descent.space.keys.cost_count, descent.planes,
                                             descent.times_ns, .weights = problem->weights};
    for (int i = 0; i < descent.regression.count; i++)
        descent.solution.costs[i] = descent.assumed[i] =
            fit_key_cost(&problem->start, descent.space.keys.costs[i]);
    return descent;
}

struct descent descent_copy(const struct descent *descent)
{
    struct pool *pool = descent->problem->pool;
    const size_t count = descent->problem->count;
    struct descent copy = *descent;
    copy.regression.planes = copy.planes = copy_of(pool, copy.planes, count, sizeof *copy.planes);
    copy.regression.times_ns = copy.times_ns =
        copy_of(pool, copy.times_ns, count, sizeof *copy.times_ns);
    copy.stale = copy_of(pool, copy.stale, count, sizeof *copy.stale);
    return copy;
}

static void move_row(void *context, size_t row)
{
    struct descent *descent = context;
    struct plane *plane = &descent->planes[row];
    const double *costs = descent->solution.costs;
    const double time_ns = space_time(&descent->space, &descent->models[row], costs);
    const double miss_ns = time_ns - plane_time(plane, costs, descent->regression.count);
    descent->stale[row] |= !(fabs(miss_ns) < PLANE_TOLERANCE * time_ns);
    plane->base_ns = 0;
    plane->base_ns = time_ns - plane_time(plane, costs, descent->regression.count);
}

void descent_move(struct descent *descent, const double *costs)
{
    memmove(descent->solution.costs, costs, sizeof descent->solution.costs);
    parallel_for(descent->regression.rows, move_row, descent);
    descent->solution.loss = regression_loss(&descent->regression, descent->solution.costs);
}

static void scale_row(void *context, size_t row)
{
    struct descent *descent = context;
    struct observation real = descent->problem->observations[row];
    const double *costs = descent->solution.costs;
    const struct machine machine = space_machine(&descent->space, costs);
    const bool smaller_job = descent->models[row].workload.ranks != real.workload.ranks;
    const double real_ns = real.searched || smaller_job ? observation_settle(&real, &machine) : NAN;
    if (real.searched)
        descent->models[row] = observation_stand_in(&real, &machine);
    move_row(descent, row);
    const double scale =
        plane_time(&descent->planes[row], costs, descent->regression.count) / real_ns;
    descent->times_ns[row] = real.time_ns * (scale > 0 ? scale : 1);
}

/* Of the first `known` rows, the one that is likeliest to depend on the same costs as `row`. */
static size_t most_alike(const struct observation *models, size_t known, size_t row)
{
    size_t found = row;
    double least = INFINITY;
    for (size_t other = 0; other < known; other++) {
        const double distance = fabs(log((double)(models[other].workload.bytes + 1) /
                                         (double)(models[row].workload.bytes + 1)));
        if (models[other].series == models[row].series && distance <= least) {
            least = distance;
            found = other;
        }
    }
    return found;
}

void descent_widen(struct descent *descent, size_t rows)
{
    const size_t known = descent->regression.rows;
    for (size_t row = known; row < rows; row++) {
        descent->planes[row] = descent->planes[most_alike(descent->models, known, row)];
        descent->stale[row] = true;
    }
    descent->regression.rows = rows;
    parallel_for(rows, scale_row, descent);
    descent->solution.loss = regression_loss(&descent->regression, descent->solution.costs);
}

static void draw_row(void *context, size_t row)
{
    struct descent *descent = context;
    struct plane *plane = &descent->planes[row];
    const double *costs = descent->solution.costs;
    if (descent->stale[row])
        space_draw_plane(&descent->space, &descent->models[row], costs,
                         plane_time(plane, costs, descent->regression.count), plane);
    descent->stale[row] = false;
}

void descent_draw(struct descent *descent)
{
    parallel_for(descent->regression.rows, draw_row, descent);
}

/* The costs on which only untrusted rows depend, if there are others. */
static cost_set only_guessed(const struct descent *descent)
{
    cost_set felt[2] = {0};
    for (size_t row = 0; row < descent->regression.rows; row++)
        for (int i = 0; i < descent->regression.count; i++)
            if (descent->planes[row].slopes[i] > 0)
                felt[observation_is_trusted(&descent->problem->observations[row])] |= COST(i);
    return felt[true] ? felt[false] & ~felt[true] : 0;
}

/* The fitted costs that can go no lower, so that a later one has to take over from them. */
static cost_set run_out(const struct descent *descent)
{
    cost_set lowest = 0;
    for (int i = 0; i < descent->regression.count; i++)
        lowest |= descent->solution.costs[i] <= descent->regression.least[i] * 1.001 ? COST(i) : 0;
    return lowest & descent->solution.fitted;
}

/* It takes a long message to show a rate, or two sizes of a known algorithm. */
static bool shows_rates(const struct fit_problem *problem)
{
    const struct observation *all = problem->observations;
    int64_t longest = 0;
    bool several = false;
    for (size_t row = 0; row < problem->count; row++) {
        longest = larger(longest, observation_volume(&all[row]));
        several |= all[row].workload.bytes != all->workload.bytes;
    }
    return longest > (several && problem->any_trusted ? LINE_BYTES : SHORT_BYTES);
}

/* A handshake crosses the network twice more, so a change of protocol seems to tell the latency
 * from a call's overhead. Real protocols differ too much from the model's for that: a pingpong
 * would put most of its latency into the overhead, which a collective pays only once. */
static void hold(struct descent *descent, cost_set held)
{
    const struct fit_problem *problem = descent->problem;
    const int64_t short_bytes = smaller(SHORT_BYTES, descent->space.machine.host.eager_limit_bytes);
    struct regression witnesses = descent->regression;
    double *weights = POOL_NEW(problem->pool, double, witnesses.rows);
    for (size_t row = 0; row < witnesses.rows; row++) {
        const struct observation *one = &problem->observations[row];
        const int64_t most_bytes = one->guessed ? GUESSED_SHORT_BYTES : short_bytes;
        weights[row] =
            observation_is_trusted(one) && (one->shortest || one->workload.bytes <= most_bytes);
    }
    weights[0] += !problem->any_trusted;
    witnesses.weights = weights;
    cost_set times = 0;
    for (int i = 0; i < witnesses.count; i++)
        times |= descent->space.keys.costs[i]->quantity == QUANTITY_TIME ? COST(i) : 0;
    /* With only a guess at one job, the first rate and the first time stand for all. */
    const cost_set rates = ~times;
    if (!problem->any_trusted)
        held |= (rates & (rates - 1)) | (times & (times - 1));
    witnesses.held = ~times | run_out(descent);
    descent->regression.held = held | regression_dependent(&witnesses) |
                               (only_guessed(descent) & times) | (shows_rates(problem) ? 0 : rates);
}

/* Goes as far towards `goal` as pays. The goal itself may cost a little, if it is plainer. */
static void approach(struct descent *descent, const struct solution *goal)
{
    const struct solution from = descent->solution;
    struct solution next = *goal;
    for (int halving = 0; halving <= HALVINGS; halving++) {
        descent_move(descent, next.costs);
        if (descent->solution.loss <= fmax(from.loss, goal->loss / PROGRESS)) {
            descent->solution.fitted = goal->fitted | (halving > 0 ? from.fitted : 0);
            return;
        }
        for (int i = 0; i < descent->regression.count; i++)
            next.costs[i] = (next.costs[i] + from.costs[i]) / 2;
    }
    descent->solution.fitted |= goal->fitted;
    descent_move(descent, from.costs);
}

/* Until the times say otherwise, a key that the start lacks is as its default says. */
static void follow_leaders(struct descent *descent)
{
    const struct fit_space *space = &descent->space;
    for (int i = 0; i < space->keys.cost_count; i++) {
        const int leader = space_position(
            space, fit_key_leader(descent->problem->description, space->keys.costs[i]));
        if (leader >= 0)
            descent->assumed[i] = descent->solution.costs[leader];
    }
}

void descent_run(struct descent *descent, cost_set held, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        descent_draw(descent);
        hold(descent, held);
        follow_leaders(descent);
        struct solution from = descent->solution;
        for (int i = 0; i < descent->regression.count; i++)
            if (descent->regression.held & ~held & COST(i))
                from.costs[i] = descent->assumed[i];
        from.loss = regression_loss(&descent->regression, from.costs);
        const struct solution goal =
            regression_select(&descent->regression, from.costs, descent->assumed);
        approach(descent, &goal);
        const double loss = descent->solution.loss;
        if (loss > PROGRESS * from.loss || fabs(loss - goal.loss) <= (1 - PROGRESS) * loss)
            return;
    }
}

bool descent_is_beaten(const struct descent *descent, const struct solution *rival)
{
    const struct solution *own = &descent->solution;
    const double kept = fmin(rival->loss / own->loss, 1); /* and so much of the scatter is left */
    return rival->loss <
           own->loss - CONVINCING * regression_margin(&descent->regression, own->costs, kept);
}

bool descent_adopt(struct descent *descent, const struct descent *rival)
{
    const bool better = descent_is_beaten(descent, &rival->solution);
    if (better)
        *descent = *rival;
    return better;
}
