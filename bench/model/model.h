/* The model: runs a schedule on a described machine, against a virtual clock. */
#ifndef BENCH_MODEL_MODEL_H
#define BENCH_MODEL_MODEL_H

#include "bench/check/check.h"
#include "bench/check/rounding.h"
#include "bench/model/engine.h"

struct model_settings {
    enum model_detail detail;
    const struct emulator *emulator; /* for DETAIL_RTL */
    enum check_level check;
    bool gpu_memory; /* the user's buffers are on a GPU */
    bool time_only;  /* no overlap is wanted */
    bool no_shortcuts;
    struct skew skew;
    struct noise noise;
    uint64_t seed;
    int64_t iterations; /* runs under random skew or noise; 0 for the default */
    int64_t max_events; /* a case estimated to need more of either is skipped */
    int64_t max_memory_bytes;
};

#define MODEL_DEFAULT_MAX_EVENTS INT64_C(1000000000)
#define MODEL_DEFAULT_MAX_MEMORY_BYTES (INT64_C(4) << 30)

/* What the model found. Times are as they are reported: see workload_messages. */
struct model_result {
    enum check_level check;
    struct outcome first; /* of the first call */
    double *samples_ns;   /* in the plan's pool */
    int64_t calls;
    double rank_mean_ns;
    double lower_bound_ns; /* see bound.h */
    double overlap; /* the share of the time that hides behind a computation of the same length */
    bool has_overlap, has_rounding;
    bool backtracked; /* the check took that shortcut */
    struct rounding rounding;
};

static inline double model_reported_ns(const struct plan *plan, double time_ps)
{
    const struct workload workload = plan_workload(plan);
    return time_ps / 1e3 / (double)workload_messages(&workload);
}

static inline bool model_is_emulated(const struct plan *plan, const struct model_settings *settings)
{
    return settings->detail == DETAIL_RTL && plan_devices(plan) > 0;
}

/* What an emulator computes is checked in full, if at all. */
static inline enum check_level model_check(const struct plan *plan,
                                           const struct model_settings *settings)
{
    return model_is_emulated(plan, settings) && settings->check != CHECK_OFF ? CHECK_FULL
                                                                             : settings->check;
}

struct effort;

struct model_job model_job_of(const struct plan *plan, const struct model_settings *settings);

/* Models and checks a plan that has a machine. With a `trace` it makes one call, and the trace
 * holds all that happened. `known`, unless NULL, is the first call as trains without noise. It may
 * be called from several threads at once. */
int model_run(const struct plan *plan, const struct model_settings *settings,
              const struct effort *effort, const struct outcome *known, struct trace *trace,
              struct model_result *result, struct error *error);

#endif
