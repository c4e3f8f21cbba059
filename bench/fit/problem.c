#include "bench/fit/problem.h"

#include <stdlib.h>

#define BACKGROUND_WEIGHT 0.1

/* To model the first few rows once. A search for one limit does that about a hundred times. */
#define SEARCHING_PASS_S 0.01

enum {
    LEAST_FEW = 48, /* several series at all their sizes, and two rows for each key */
};

/* Each series has its quickest among the first, so that every key that matters shows there. Then
 * they go by their messages and not by their effort, which would put the long ones last. */
static int compare_efforts(const void *first, const void *second)
{
    const struct observation *a = first, *b = second;
    if (a->shortest != b->shortest)
        return a->shortest ? -1 : 1;
    if (a->messages != b->messages)
        return a->messages < b->messages ? -1 : 1;
    return (a->record->order > b->record->order) - (a->record->order < b->record->order);
}

static bool is_same_series(const struct observation *a, const struct observation *b)
{
    return observation_shares_name(a, b) && a->gpu_memory == b->gpu_memory &&
           (a->ranks_per_node > 1) == (b->ranks_per_node > 1) &&
           (!observation_is_pair(a) || a->between_nodes == b->between_nodes);
}

static void find_series(struct observation *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (!is_same_series(&all[first], &all[i]))
            first++;
        all[i].series = first;
        all[first].scales |= all[i].workload.ranks != all[first].workload.ranks;
    }
    for (size_t i = 0; i < count; i++) {
        all[i].scales = all[all[i].series].scales;
        struct observation *least = &all[i];
        for (struct observation *one = least; all[i].series == i && one < all + count; one++)
            if (one->series == i && (one->workload.ranks != least->workload.ranks
                                         ? one->workload.ranks < least->workload.ranks
                                         : one->workload.bytes < least->workload.bytes))
                least = one;
        least->shortest |= all[i].series == i;
    }
}

static size_t count_few(const struct observation *models, size_t count)
{
    size_t few = 0;
    double pass_s = 0;
    while (few < count && ((pass_s += models[few].effort_s) <= SEARCHING_PASS_S ||
                           few < LEAST_FEW || models[few].shortest))
        few++;
    return few;
}

static bool crosses_link(const struct observation *one)
{
    return observation_is_pair(one) && one->between_nodes;
}

/* Every message that is longer than those measured depends on the link's own rate, and only a
 * pair's longest messages show that: shorter ones may fit in a buffer or a cache. So that those
 * cannot outvote them, the last two doublings of size count as much as all others together. */
static const double *weigh(const struct fit_problem *problem, const struct input *background)
{
    const struct observation *all = problem->observations;
    int64_t longest = 0;
    for (size_t i = 0; i < problem->count; i++)
        if (crosses_link(&all[i]))
            longest = larger(longest, all[i].workload.bytes);
    double counts[2] = {0}; /* of the shorter, and of the longest */
    for (size_t i = 0; i < problem->count; i++)
        counts[all[i].workload.bytes >= longest / 4] += crosses_link(&all[i]);

    double *weights = POOL_NEW(problem->pool, double, problem->count);
    for (size_t i = 0; i < problem->count; i++) {
        const bool is_longest = crosses_link(&all[i]) && all[i].workload.bytes >= longest / 4;
        const bool lesser = all[i].record->input == background ||
                            (problem->any_trusted && !observation_is_trusted(&all[i]));
        weights[i] = (is_longest && counts[0] > counts[1] ? counts[0] / counts[1] : 1) *
                     (lesser ? BACKGROUND_WEIGHT : 1);
    }
    return weights;
}

void fit_problem_pose(struct fit_problem *problem, struct observations *observations,
                      const struct input *background)
{
    struct observation *all = observations->at;
    const size_t count = observations->count;
    find_series(all, count);
    qsort(all, count, sizeof *all, compare_efforts);
    struct observation *models = POOL_NEW(problem->pool, struct observation, count);
    for (size_t i = 0; i < count; i++) {
        models[i] = observation_stand_in(&all[i], &problem->start);
        problem->any_trusted |= observation_is_trusted(&all[i]);
    }

    problem->observations = all;
    problem->models = models;
    problem->count = count;
    problem->few = count_few(models, count);
    problem->weights = weigh(problem, background);
}
