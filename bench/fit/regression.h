/* Fits costs to times that are linear in them, by robust least squares on the logarithm of the
 * modelled over the real time. It simulates nothing, and so may be repeated freely.
 *
 * Costs are taken in order: one that the times cannot tell from earlier ones does not move. */
#ifndef BENCH_FIT_REGRESSION_H
#define BENCH_FIT_REGRESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REGRESSION_MAX_COSTS = 63, /* one less than a set has bits */
};

typedef uint64_t cost_set;
#define COST(index) ((cost_set)1 << ((index)&REGRESSION_MAX_COSTS))
#define COSTS_BELOW(count) (COST(count) - 1)

/* A time as a linear function of the costs. */
struct plane {
    double base_ns;
    double slopes[REGRESSION_MAX_COSTS];
};

double plane_time(const struct plane *plane, const double *costs, int count);

struct regression {
    size_t rows;
    int count; /* of costs */
    const struct plane *planes;
    const double *times_ns;                                         /* above 0 */
    const double *weights;                                          /* 0 leaves a row out */
    double least[REGRESSION_MAX_COSTS], most[REGRESSION_MAX_COSTS]; /* a `most` of 0 is none */
    cost_set held;                                                  /* these do not move */

    /* If not 0, the error that pulls hardest. A far larger one hardly counts (Cauchy's loss), so
     * that many rows can outvote a stray job. */
    double stray;
};

struct solution {
    double costs[REGRESSION_MAX_COSTS];
    cost_set fitted; /* those that the times determine */
    double loss;     /* for small errors, the weighted sum of their squares */
};

double regression_loss(const struct regression *regression, const double *costs);

/* The least change in the loss that is more than the times' scatter: two standard errors. Only
 * the share `kept` of the variance at `costs` counts. */
double regression_margin(const struct regression *regression, const double *costs, double kept);

/* The costs, not held, that bear on the times only as some mix of earlier such costs would. */
cost_set regression_dependent(const struct regression *regression);

/* The solution with the least loss, as reached from `costs`. */
struct solution regression_solve(const struct regression *regression, const double *costs);

/* The same, but a cost that the times' scatter leaves open has its `assumed` value. */
struct solution regression_select(const struct regression *regression, const double *costs,
                                  const double *assumed);

#endif
