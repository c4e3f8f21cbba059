/* Some of an experiment's cases, and the three ways to get them done. Each returns 0 also when it
 * was stopped early (stop.h), so that the caller must see for itself which results came. */
#ifndef BENCH_EXPERIMENT_TASK_H
#define BENCH_EXPERIMENT_TASK_H

#include "bench/experiment/experiment.h"
#include "bench/launch/channel.h"

/* Where outcomes go, on rank 0. No two calls overlap. */
struct sink {
    int (*result)(void *context, json_t *result, struct error *error);
    int (*environment)(void *context, json_t *environment, struct error *error);

    /* The main thread is stuck in a collective, and a watchdog thread calls this in its place. It
     * must end the process. `error` is NULL if all that is wrong is that a stop is overdue. */
    void (*stuck)(void *context, const struct error *error);

    void *context;
};

struct task {
    struct experiment *experiment;
    char *wanted; /* '1' or '0' for each case */
    struct sink sink;
    double hang_ns;       /* a measured call that takes this long has hung */
    int lifeline;         /* a descriptor whose end of file asks for a stop, or -1 */
    int32_t jobs;         /* modelling threads of each rank; 0 for one on each core */
    const char *launcher; /* NULL for the MPI library's mpiexec */
};

/* Collective. The first models the cases on every core of every rank. The second measures each on
 * its crew, out of a world that has joined, while the rest sleep. */
typedef int task_work(const struct task *task, const struct world *world, struct error *error);
task_work task_model, task_measure;

/* Has workers measure the cases, in one launch for each crew. It uses up `wanted`. */
int task_launch(const struct task *task, struct error *error);

/* What such a worker does. */
channel_work task_serve;

/* Gives the sink a case's result that says why it has no time. */
int task_fail(const struct task *task, size_t index, const struct error *reason,
              struct error *error);

/* A new object that tells another process the task. */
json_t *task_message(const struct task *task);

/* Collective. A rank whose task has no experiment completes it from rank 0's `message`, and then
 * all do the `work`. */
int task_share(struct task task, json_t *message, const struct world *world, task_work *work,
               struct error *error);

/* The ranks that measure a case: the first of the world, or the first `per_node` of its first
 * hosts. */
struct crew {
    int32_t ranks, per_node;
};

static inline bool crew_has(struct crew crew, const struct bench_case *one)
{
    return one->workload.ranks == crew.ranks && one->instance->ranks_per_node == crew.per_node;
}

/* Of those that a wanted case has, the next after `after`, by size. It has no ranks if there is
 * none. */
struct crew task_next_crew(const struct task *task, struct crew after);

#endif
