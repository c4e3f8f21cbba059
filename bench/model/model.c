#include "bench/model/model.h"

#include "bench/check/backtrack.h"
#include "bench/machine/bound.h"
#include "bench/model/effort.h"

#include <math.h>

/* Above these the rounding of a sum, which doubles the check, and the overlap, which takes a second
 * simulation, are looked at only with --check full. */
#define EXTRAS_MAX_STEPS 100000
#define OVERLAP_MAX_EVENTS 4e5

/* A case on its way to a result. */
struct modelling {
    const struct model_settings *settings;
    const struct effort *effort;
    struct model_result *result;
    struct error *error;
};

static int run_call(const struct modelling *modelling, const struct model_job *job,
                    struct outcome *outcome)
{
    return shortcuts_run(&modelling->effort->shortcuts, job, modelling->settings->max_events,
                         outcome, modelling->error);
}

/* At packet detail the first call's messages carry the data, so that the result is computed in the
 * engine's own order. The check of the schedule comes after, to replay any choice made. */
static int first_call(const struct modelling *modelling, struct model_job job)
{
    struct model_result *result = modelling->result;
    struct pool pool;
    pool_open(&pool);
    if (job.detail != DETAIL_TRAIN && result->check != CHECK_OFF)
        job.vectors = vectors_new(&pool, job.plan, check_contents(result->check, job.plan));
    int status = run_call(modelling, &job, &result->first);
    if (status == 0 && job.vectors)
        status = vectors_verify(job.vectors, modelling->error);
    pool_close(&pool);
    return status;
}

/* Only a replay can fail a schedule, so backtracking gives up once that would be quicker. */
static int check(const struct modelling *modelling, const struct plan *plan)
{
    const struct effort *effort = modelling->effort;
    const int64_t max_events = modelling->settings->max_events;
    struct model_result *result = modelling->result;
    result->backtracked =
        effort->backtracks && backtrack_passes(plan, fmin(4 * effort->steps, (double)max_events));
    if (result->backtracked) {
        result->check = CHECK_SAMPLED;
        return 0;
    }
    if (effort->backtracks && effort_allow_events(effort->steps, max_events, modelling->error) < 0)
        return -1;
    return check_schedule(plan, result->check, modelling->error);
}

static int take_samples(const struct modelling *modelling, struct model_job job)
{
    const struct plan *plan = job.plan;
    struct model_result *result = modelling->result;
    struct outcome outcome = result->first;
    result->samples_ns = POOL_NEW(plan->pool, double, result->calls);
    for (; job.call < result->calls; job.call++) {
        if (job.call > 0 && run_call(modelling, &job, &outcome) < 0)
            return -1;
        const double sample_ns = model_reported_ns(plan, (double)outcome.finish_ps);
        result->samples_ns[job.call] = sample_ns;
        result->rank_mean_ns +=
            collectives[plan->collective].pairing ? sample_ns : outcome.rank_mean_ps / 1e3;
    }
    result->rank_mean_ns /= (double)result->calls;
    return 0;
}

/* As it is measured: the first call again, with as long a computation between start and wait.
 * Where the CPUs only start the call, that changes none of its messages. */
static int find_overlap(const struct modelling *modelling, struct model_job job)
{
    struct model_result *result = modelling->result;
    struct outcome busy = result->first;
    job.trace = NULL;
    job.compute_ps = larger(result->first.finish_ps, 1);
    if (busy.cpus_done_ps >= 0)
        busy.finish_ps =
            larger(busy.finish_ps, busy.cpus_done_ps + job.compute_ps + job.plan->costs->return_ps);
    else if (run_call(modelling, &job, &busy) < 0)
        return -1;
    const double hidden = 2 - (double)busy.finish_ps / (double)job.compute_ps;
    result->overlap = result->first.finish_ps > 0 ? fmin(fmax(hidden, 0), 1) : 0;
    return 0;
}

static double lower_bound_ns(const struct plan *plan)
{
    if (collectives[plan->collective].stream) /* its messages share their latency */
        return 0;
    const struct workload workload = plan_workload(plan);
    const int32_t other =
        plan->collective == COLLECTIVE_PINGPONG ? workload.partner : plan->ranks - 1;
    return bound_ns(plan->machine, plan->topology, &workload, plan_node(plan, plan->root),
                    plan_node(plan, other));
}

struct model_job model_job_of(const struct plan *plan, const struct model_settings *settings)
{
    return (struct model_job){
        .plan = plan,
        .detail = settings->detail,
        .skew = settings->skew,
        .noise = settings->noise,
        .seed = settings->seed,
        .emulator = model_is_emulated(plan, settings) ? settings->emulator : NULL,
    };
}

int model_run(const struct plan *plan, const struct model_settings *settings,
              const struct effort *effort, const struct outcome *known, struct trace *trace,
              struct model_result *result, struct error *error)
{
    struct model_job job = model_job_of(plan, settings);
    job.trace = trace;
    job.bundle = effort->bundle;
    const bool full = settings->check == CHECK_FULL, small = effort->steps <= EXTRAS_MAX_STEPS;
    const bool quick = effort->shortcuts.whole_events <= OVERLAP_MAX_EVENTS || effort->bundle;
    *result = (struct model_result){
        .check = check_resolve(model_check(plan, settings), plan),
        .calls = trace ? 1 : effort_calls(settings),
        .lower_bound_ns = lower_bound_ns(plan),
        .has_overlap = !settings->time_only && !collectives[plan->collective].stream &&
                       (full || (small && quick)),
        .has_rounding = rounding_applies(plan) && settings->check != CHECK_OFF && (full || small),
    };
    if (trace)
        *trace = (struct trace){.ranks = plan->ranks, .actors = plan->actors, .lanes = plan->lanes};
    const bool done = known && !trace && job.detail == DETAIL_TRAIN && job.noise.length_ns == 0;
    if (done)
        result->first = *known;
    const struct modelling modelling = {settings, effort, result, error};
    if ((!done && first_call(&modelling, job) < 0) || check(&modelling, plan) < 0 ||
        (result->has_rounding && rounding_find(plan, &result->rounding, error) < 0) ||
        (result->has_overlap && find_overlap(&modelling, job) < 0))
        return -1;
    return take_samples(&modelling, job);
}
