/* What disturbs a collective: ranks that enter late, and interruptions of their CPUs. */
#ifndef BENCH_MACHINE_DISTURBANCE_H
#define BENCH_MACHINE_DISTURBANCE_H

#include "common/error.h"

#include <stdbool.h>
#include <stdint.h>

enum skew_kind {
    SKEW_NONE,
    SKEW_LATE,        /* one rank is `time_ns` late */
    SKEW_UNIFORM,     /* each rank is up to `time_ns` late */
    SKEW_EXPONENTIAL, /* each rank is `time_ns` late on average */
};

struct skew {
    enum skew_kind kind;
    double time_ns;
    int32_t rank; /* the late one, or -1 for the last */
};

/* Every CPU stops for `length_ns` once in each `period_ns`, at a phase of its own. */
struct noise {
    double period_ns, length_ns; /* 0: no noise */
};

/* "none", "TIME" (the last rank), "TIME@RANK", "uniform:TIME" or "exponential:TIME". */
int skew_parse(const char *text, struct skew *skew, struct error *error);

/* "none" or "PERIOD:LENGTH". */
int noise_parse(const char *text, struct noise *noise, struct error *error);

/* Whether a call's time depends on the seed. */
static inline bool disturbance_is_random(const struct skew *skew, const struct noise *noise)
{
    const bool drawn = skew->kind == SKEW_UNIFORM || skew->kind == SKEW_EXPONENTIAL;
    return noise->length_ns > 0 || (drawn && skew->time_ns > 0);
}

/* How late `rank` enters call number `call`. */
double skew_delay_ns(const struct skew *skew, uint64_t seed, int64_t call, int32_t rank,
                     int32_t ranks);

struct noisy_finish {
    int64_t ps;
    int64_t next_ps; /* when the next interruption starts */
};

/* When the CPU of `rank` finishes `work_ps` that it is given at `start_ps` of call `call`. */
struct noisy_finish noise_finish(const struct noise *noise, uint64_t seed, int64_t call,
                                 int32_t rank, int64_t start_ps, int64_t work_ps);

#endif
