/* The machines that a fit can reach: one for each vector of costs and each value of the limits. */
#ifndef BENCH_FIT_SPACE_H
#define BENCH_FIT_SPACE_H

#include "bench/fit/keys.h"
#include "bench/fit/problem.h"

/* A key that is not fitted, and moves with another: their costs keep their ratio. */
struct follower {
    const struct machine_key *key, *leader;
    double ratio;
};

struct fit_space {
    struct machine machine; /* has the limits, and all that is not fitted */
    struct fit_keys keys;   /* of the costs, only those on which some time depends */
    struct {
        struct follower *at;
        size_t count;
    } followers;

    /* The least that any result takes for a message, and for a byte. Short messages are all latency
     * and long ones all bandwidth, so either kind alone overstates the other unit. These two have
     * been divided by as much as is sure. */
    double step_ns, byte_ns;
    double step_divisor, byte_divisor;
    double least_in_flight, most_in_flight; /* bytes that a link carries during its latency */
};

struct fit_space space_of(const struct fit_problem *problem, const struct fit_keys *keys);

struct machine space_machine(const struct fit_space *space, const double *costs);

/* The position of a key among the costs, or -1. */
int space_position(const struct fit_space *space, const struct machine_key *key);
int space_find(const struct fit_space *space, const char *name);

/* A cost of the key that would fill the shortest time. */
double space_unit(const struct fit_space *space, const struct machine_key *key);

/* The modelled time of an observation, or NAN. */
double space_time(const struct fit_space *space, const struct observation *observation,
                  const double *costs);

/* The same with each of `nudged` a little dearer, by the step over which slopes are taken. */
double space_time_nudged(const struct fit_space *space, const struct observation *observation,
                         const double *costs, cost_set nudged);

/* Makes `plane` touch the modelled time at `costs`, which is `time_ns`. A modelled time is
 * piecewise linear in the costs, so the plane holds until another path becomes the critical one.
 * It takes a simulation for each slope that `plane` had, and one for all that were 0 and still
 * are. */
void space_draw_plane(const struct fit_space *space, const struct observation *observation,
                      const double *costs, double time_ns, struct plane *plane);

#endif
