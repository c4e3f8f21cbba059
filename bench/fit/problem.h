/* What a fit is asked: which observations to reproduce, and how much each counts. */
#ifndef BENCH_FIT_PROBLEM_H
#define BENCH_FIT_PROBLEM_H

#include "bench/fit/observation.h"

struct fit_problem {
    struct pool *pool;
    const json_t *description; /* of `start` */
    struct machine start;
    bool link_given;  /* its network.bandwidth is more than a placeholder */
    bool any_trusted; /* of the observations */
    const struct observation *observations;
    const struct observation *models; /* the stand-in for each, at the start */
    const double *weights;
    size_t count;
    size_t few; /* the first of them: quick to model, and enough to find the limits */
};

/* Sorts the observations, and completes the problem with them. Those from `background`, which may
 * be NULL, count for little. */
void fit_problem_pose(struct fit_problem *problem, struct observations *observations,
                      const struct input *background);

#endif
