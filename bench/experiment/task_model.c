/* Modelling a sweep. Each rank takes a fixed share of the cases, and its threads take those in
 * turn. The main thread only passes results on, so that it can stop at once. */
#include "bench/experiment/task.h"

#include "bench/experiment/results.h"
#include "bench/launch/stop.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 8 << 20,
    POLL_NS = 2000000,
    MOST_WAITING = 256, /* results, or threads that outrun the journal would fill the memory */
};

/* The threads of one rank. */
struct modellers {
    struct experiment experiment; /* only its cases, for a thread may outlive its owner */
    pthread_t *threads;
    size_t thread_count;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t finished, released;
    json_t *results;    /* that the main thread has yet to pass on */
    int64_t held_bytes; /* the estimated memory of the cases that are running */
    size_t running, next, count;
    size_t share[]; /* this rank's cases */
};

/* Waits until a case fits in memory beside those that are running, and returns what it holds. */
static int64_t reserve(struct modellers *modellers, const struct prediction *prediction)
{
    const int64_t limit = prediction->subject->settings->model.max_memory_bytes;
    const int64_t bytes = prediction->status < 0 ? 0 : (int64_t)prediction->effort.bytes;
    pthread_mutex_lock(&modellers->lock);
    while ((modellers->held_bytes > 0 && modellers->held_bytes + bytes > limit) ||
           json_array_size(modellers->results) > MOST_WAITING)
        pthread_cond_wait(&modellers->released, &modellers->lock);
    modellers->held_bytes += bytes;
    pthread_mutex_unlock(&modellers->lock);
    return bytes;
}

static void *work(void *context)
{
    struct modellers *modellers = context;
    pthread_mutex_lock(&modellers->lock);
    while (modellers->next < modellers->count) {
        const size_t index = modellers->share[modellers->next++];
        modellers->running++;
        pthread_mutex_unlock(&modellers->lock);

        struct prediction prediction;
        prediction_open(&prediction, &modellers->experiment.cases[index], NULL);
        const int64_t bytes = reserve(modellers, &prediction);
        prediction_run(&prediction);
        json_t *result = case_result(&modellers->experiment, index);
        result_add_prediction(result, &prediction);
        prediction_close(&prediction);

        pthread_mutex_lock(&modellers->lock);
        json_array_append_new(modellers->results, result);
        modellers->held_bytes -= bytes;
        modellers->running--;
        pthread_cond_broadcast(&modellers->released);
        pthread_cond_signal(&modellers->finished);
    }
    pthread_mutex_unlock(&modellers->lock);
    return NULL;
}

/* A rank that is not bound shares the node's cores with its neighbours. */
static int64_t default_jobs(const struct world *world)
{
    const int64_t fair = larger(sysconf(_SC_NPROCESSORS_ONLN) / world->neighbours, 1);
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) < 0 ? fair
                                                              : smaller(CPU_COUNT(&allowed), fair);
}

static struct modellers *modellers_new(const struct task *task, const struct world *world)
{
    const struct experiment *experiment = task->experiment;
    struct modellers *modellers =
        memory_new(1, sizeof *modellers + experiment->count * sizeof *modellers->share);
    *modellers =
        (struct modellers){.experiment = {.cases = experiment->cases, .count = experiment->count},
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .finished = PTHREAD_COND_INITIALIZER,
                           .released = PTHREAD_COND_INITIALIZER,
                           .results = json_array()};
    /* Each round of dealing starts one rank later, or a rank could get every case of one backend.
     */
    const size_t size = (size_t)world->team.size;
    for (size_t i = 0, dealt = 0; i < experiment->count; i++)
        if (task->wanted[i] == '1') {
            if ((dealt + dealt / size) % size == (size_t)world->team.rank)
                modellers->share[modellers->count++] = i;
            dealt++;
        }
    return modellers;
}

static int modellers_start(struct modellers *modellers, int64_t jobs, struct error *error)
{
    const size_t wanted = (size_t)smaller(jobs, (int64_t)modellers->count);
    modellers->threads = memory_new(wanted, sizeof *modellers->threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (modellers->thread_count < wanted &&
           pthread_create(&modellers->threads[modellers->thread_count], &attributes, work,
                          modellers) == 0)
        modellers->thread_count++;
    pthread_attr_destroy(&attributes);
    return modellers->thread_count > 0 || wanted == 0 ? 0
                                                      : error_set(error, "cannot start a thread");
}

/* Moves the results that are ready to `results`, after a short wait for one. False after the last.
 */
static bool modellers_collect(struct modellers *modellers, json_t *results)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + POLL_NS) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + POLL_NS) % 1000000000;
    pthread_mutex_lock(&modellers->lock);
    if (json_array_size(modellers->results) == 0)
        pthread_cond_timedwait(&modellers->finished, &modellers->lock, &deadline);
    json_array_extend(results, modellers->results);
    json_array_clear(modellers->results);
    pthread_cond_broadcast(&modellers->released);
    const bool more = modellers->running > 0 || modellers->next < modellers->count;
    pthread_mutex_unlock(&modellers->lock);
    return more;
}

/* A case cannot be interrupted and may take minutes, so a thread that is in one is left behind,
 * with the modellers and the experiment that it reads. */
static void modellers_dismiss(struct modellers *modellers, struct experiment *experiment)
{
    pthread_mutex_lock(&modellers->lock);
    modellers->next = modellers->count;
    experiment->abandoned = modellers->running > 0;
    pthread_mutex_unlock(&modellers->lock);
    if (experiment->abandoned)
        return;
    for (size_t i = 0; i < modellers->thread_count; i++)
        pthread_join(modellers->threads[i], NULL);
    json_decref(modellers->results);
    free(modellers->threads);
    free(modellers);
}

/* The last message each way is empty. Another rank's says that it has no more results, and rank 0's
 * that it wants no more. */
static int gather(const struct task *task, const struct world *world, struct modellers *modellers,
                  struct error *error)
{
    json_t *results = json_array();
    int32_t busy = world->team.size - 1;
    int status = 0;
    for (bool more = true, wanted = true; wanted || busy > 0;) {
        more = modellers_collect(modellers, results);
        for (json_t *message = NULL; busy > 0 && world_poll(world, &message);)
            busy -= json_array_append_new(results, message) < 0;
        for (size_t i = 0; status == 0 && i < json_array_size(results); i++)
            status = task->sink.result(task->sink.context, json_array_get(results, i), error);
        json_array_clear(results);
        if (wanted && (status < 0 || stop_requested() || (!more && busy == 0))) {
            wanted = false;
            for (int32_t rank = 1; rank < world->team.size; rank++)
                world_send(world, rank, NULL);
        }
    }
    json_decref(results);
    return status;
}

static void contribute(const struct world *world, struct modellers *modellers)
{
    json_t *results = json_array(), *message = NULL;
    bool wanted = true;
    for (bool more = true; more && wanted && !stop_requested();) {
        more = modellers_collect(modellers, results);
        for (size_t i = 0; i < json_array_size(results); i++)
            world_send(world, 0, json_array_get(results, i));
        json_array_clear(results);
        wanted = !world_poll(world, &message);
    }
    json_decref(results);
    world_send(world, 0, NULL);
    while (wanted && !world_poll(world, &message))
        usleep(POLL_NS / 1000);
}

int task_model(const struct task *task, const struct world *world, struct error *error)
{
    memory_keep_freed();
    struct modellers *modellers = modellers_new(task, world);
    int status = modellers_start(modellers, task->jobs ? task->jobs : default_jobs(world), error);
    status = world_agree(world, status, error);
    if (status == 0 && world->team.rank == 0)
        status = gather(task, world, modellers, error);
    else if (status == 0)
        contribute(world, modellers);
    modellers_dismiss(modellers, task->experiment);
    return world_agree(world, status, error);
}
