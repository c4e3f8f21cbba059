/* Measuring through workers. A library's forced algorithms are its least tried code: one that kills
 * a rank, or hangs, fails its own case, and the rest are launched again. */
#include "bench/experiment/task.h"

#include "bench/launch/launcher.h"
#include "bench/launch/stop.h"
#include "reports/result.h"

#include <stdlib.h>
#include <string.h>

/* One launch, and what came of it. */
struct attempt {
    const struct task *task; /* which loses the mark of each case whose result it is given */
    char *awaited;           /* the marks of this launch's cases whose results have not come */
    bool rehearsal;          /* its results are thrown away */
    bool began;              /* the ranks started, and nothing has gone wrong at this end */
    bool forced_failed;      /* the last result was a forced algorithm's failure, as after a hang */
};

static bool is_forced(const struct bench_case *one)
{
    return options_find(one->spec->options, "force") != NULL;
}

static int take_report(void *context, json_t *report, struct error *error)
{
    struct attempt *attempt = context;
    const struct task *task = attempt->task;
    json_t *result = json_object_get(report, "result");
    const int64_t index = case_of_result(task->experiment, result);
    if (index >= 0) {
        attempt->awaited[index] = '0';
        if (!attempt->rehearsal)
            task->wanted[index] = '0';
        attempt->forced_failed = is_forced(&task->experiment->cases[index]) &&
                                 strcmp(result_text(result, "status"), "failed") == 0;
    }
    int status = 0;
    if (!result)
        status = task->sink.environment(task->sink.context, json_object_get(report, "environment"),
                                        error);
    else if (!attempt->rehearsal)
        status = task->sink.result(task->sink.context, result, error);
    attempt->began = status == 0 && (attempt->began || !result);
    return status;
}

/* Launches the wanted cases of a crew, among those from `first` to `end`. To leave some of a node's
 * ranks out, it takes all the ranks that the launcher has. */
static int launch(struct attempt *attempt, struct crew crew, size_t first, size_t end,
                  struct error *error)
{
    struct task part = *attempt->task;
    const struct bench_case *cases = part.experiment->cases;
    attempt->awaited = part.wanted = memory_text(part.wanted, SIZE_MAX);
    for (size_t i = 0; part.wanted[i]; i++)
        if (i < first || i >= end || !crew_has(crew, &cases[i]))
            part.wanted[i] = '0';
    json_t *job = task_message(&part);
    const int32_t ranks = crew.ranks > crew.per_node && crew.per_node
                              ? (int32_t)larger(crew.ranks, launcher_default_ranks(part.launcher))
                              : crew.ranks;
    const struct launch_order order = {part.launcher, ranks, job, take_report, attempt};
    bool died = false;
    int status = channel_launch(&order, &died, error);
    const size_t next = strcspn(part.wanted, "1");
    if (died && !part.wanted[next]) {
        status = 0;
    } else if (died) {
        const bool rivals =
            part.wanted[next + 1] == '1' && cases[next + 1].group == cases[next].group;
        error_prepend(error, "a rank died during %s%s", case_name(&cases[next]).text,
                      rivals ? " and its rivals" : "");
    } else if (status == 0 && part.wanted[next]) {
        stop_watch()->stop = true; /* a signal reached only the workers */
    }
    json_decref(job);
    free(part.wanted);
    return status;
}

/* Launches a case alone, and records it as failed if that dies too. Returns whether it did. */
static bool fails_alone(const struct task *task, struct crew crew, size_t index)
{
    struct attempt attempt = {task, .rehearsal = true};
    struct error cause, unused;
    if (launch(&attempt, crew, index, index + 1, &cause) == 0 || !attempt.began)
        return false;
    task->wanted[index] = '0';
    return task_fail(task, index, &cause, &unused) == 0;
}

/* Looks for the cause among the forced cases of the first group that is left. The labels in
 * `culprits` have killed before, so the others are tried only if none of those is to blame. */
static bool find_culprits(const struct task *task, struct crew crew, json_t *culprits)
{
    const char *wanted = task->wanted;
    const struct bench_case *cases = task->experiment->cases;
    size_t first = 0;
    while (wanted[first] && (wanted[first] == '0' || !crew_has(crew, &cases[first])))
        first++;
    bool found = false;
    for (int known = 1; known >= 0 && !found; known--)
        for (size_t i = first; wanted[i] && cases[i].group == cases[first].group; i++) {
            const char *label = cases[i].spec->label;
            if (wanted[i] == '1' && is_forced(&cases[i]) && !stop_requested() &&
                (json_object_get(culprits, label) != NULL) == known && fails_alone(task, crew, i)) {
                json_object_set_new(culprits, label, json_true());
                found = true;
            }
        }
    return found;
}

/* Each crew has its own launch, so that it is bound and oversubscribed as if it ran alone. */
int task_launch(const struct task *task, struct error *error)
{
    json_t *culprits = json_object();
    int status = 0;
    for (struct crew crew; status == 0 && !stop_requested() &&
                           (crew = task_next_crew(task, (struct crew){0})).ranks;) {
        struct attempt attempt = {.task = task};
        status = launch(&attempt, crew, 0, SIZE_MAX, error);
        if (status < 0 && attempt.began &&
            (attempt.forced_failed || find_culprits(task, crew, culprits)))
            status = 0;
    }
    json_decref(culprits);
    return status;
}
