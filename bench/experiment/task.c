/* Handing a task to other processes. */
#include "bench/experiment/task.h"

#include "reports/result.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int task_fail(const struct task *task, size_t index, const struct error *reason,
              struct error *error)
{
    json_t *result = case_result(task->experiment, index);
    result_set_error(result, reason);
    const int status = task->sink.result(task->sink.context, result, error);
    json_decref(result);
    return status;
}

json_t *task_message(const struct task *task)
{
    return json_pack("{sO ss sf si}", "document", task->experiment->document, "wanted",
                     task->wanted, "hang_ns", task->hang_ns, "jobs", task->jobs);
}

static int read_message(struct task *task, json_t *message, struct error *error)
{
    json_t *document = NULL;
    const char *wanted = NULL;
    if (json_unpack(message, "{so ss sF si}", "document", &document, "wanted", &wanted, "hang_ns",
                    &task->hang_ns, "jobs", &task->jobs) < 0)
        return error_set(error, "rank 0 got no job; the launcher must pass standard input on");
    if (experiment_expand(task->experiment, document, error) < 0)
        return -1;
    if (strlen(wanted) != task->experiment->count)
        return error_set(error, "the ranks disagree about the cases; do all run one build?");
    task->wanted = pool_copy(&task->experiment->pool, wanted);
    return 0;
}

int task_share(struct task task, json_t *message, const struct world *world, task_work *work,
               struct error *error)
{
    struct experiment copy = {0};
    json_t *shared = world_share(world, message);
    int status = 0;
    if (!task.experiment) {
        task.experiment = &copy;
        status = read_message(&task, shared, error);
    }
    json_decref(shared);
    status = world_agree(world, status, error) < 0 ? -1 : work(&task, world, error);
    experiment_release(&copy);
    return status;
}

static bool precedes(struct crew a, struct crew b)
{
    return a.ranks != b.ranks ? a.ranks < b.ranks : a.per_node < b.per_node;
}

struct crew task_next_crew(const struct task *task, struct crew after)
{
    struct crew next = {0};
    for (size_t i = 0; i < task->experiment->count; i++) {
        const struct bench_case *one = &task->experiment->cases[i];
        const struct crew crew = {one->workload.ranks, one->instance->ranks_per_node};
        if (task->wanted[i] == '1' && precedes(after, crew) &&
            (!next.ranks || precedes(crew, next)))
            next = crew;
    }
    return next;
}

static int report_result(void *channel, json_t *result, struct error *error)
{
    return channel_report(channel, json_pack("{sO}", "result", result), error);
}

static int report_environment(void *channel, json_t *environment, struct error *error)
{
    return channel_report(channel, json_pack("{sO}", "environment", environment), error);
}

/* The launcher ends the other ranks when one fails. */
static void give_up(void *channel, const struct error *error)
{
    channel_end(channel, error);
    _exit(EXIT_FAILURE);
}

static int measure_as_worker(const struct task *task, const struct world *world,
                             struct error *error)
{
    const int32_t ranks = task_next_crew(task, (struct crew){0}).ranks;
    if (ranks <= world->team.size)
        return task_measure(task, world, error);
    return error_input(error,
                       "%d ranks are needed, but the launcher started %d; it may belong "
                       "to another MPI library (this one's is " COLLBENCH_MPIEXEC ")",
                       ranks, world->team.size);
}

int task_serve(const struct world *world, json_t *job, FILE *channel, struct error *error)
{
    const struct task task = {.sink = {report_result, report_environment, give_up, channel},
                              .lifeline = STDIN_FILENO};
    return task_share(task, job, world, measure_as_worker, error);
}
