/* Measuring, one crew after another, under the eye of a watchdog. */
#include "bench/experiment/task.h"

#include "bench/experiment/results.h"
#include "bench/launch/stop.h"
#include "bench/launch/watchdog.h"
#include "bench/measure/result.h"
#include "collectors/environment.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct measuring {
    const struct task *task;
    const struct world *world;

    pthread_mutex_t lock;          /* over the sink and what follows, which the watchdog uses too */
    const struct session *session; /* while one is open */
    size_t count;
    size_t indices[SPECS_MAX];
    size_t jobs[SPECS_MAX]; /* the case of each that is being measured */
};

/* Records the running case as failed, so that a resumed run gets past it. */
static void report_hang(const struct measuring *measuring, struct error *error)
{
    const struct task *task = measuring->task;
    const size_t index = measuring->jobs[stop_watch()->job];
    struct error unused;
    if (measuring->session)
        measure_describe_hang(measuring->session, error);
    else
        error_set(error, "no call returned for %s; if it is only slow, raise --hang-timeout",
                  units_format(task->hang_ns, QUANTITY_TIME).text);
    if (measuring->count > 0)
        task_fail(task, index, error, &unused);
    error_prepend(error, "%s hangs",
                  measuring->count > 0 ? case_name(&task->experiment->cases[index]).text : "MPI");
}

/* The lock is kept, since the process ends. */
static void give_up(void *context, bool hung)
{
    struct measuring *measuring = context;
    const struct sink *sink = &measuring->task->sink;
    struct error error;
    pthread_mutex_lock(&measuring->lock);
    if (hung)
        report_hang(measuring, &error);
    sink->stuck(sink->context, hung ? &error : NULL);
}

static bool is_wanted(const struct task *task, size_t index, struct crew crew)
{
    return task->wanted[index] == '1' && crew_has(crew, &task->experiment->cases[index]);
}

/* Takes the wanted rivals of the group that starts at case `first`. Returns the next group's. */
static size_t gather_rivals(struct measuring *measuring, size_t first, struct crew crew)
{
    const struct experiment *experiment = measuring->task->experiment;
    size_t next = first;
    pthread_mutex_lock(&measuring->lock);
    measuring->count = 0;
    for (; next < experiment->count && experiment->cases[next].group == first; next++)
        if (is_wanted(measuring->task, next, crew))
            measuring->indices[measuring->count++] = next;
    measuring->jobs[0] = measuring->indices[0];
    stop_watch()->job = 0;
    pthread_mutex_unlock(&measuring->lock);
    return next;
}

/* Plans each rival, and makes a job of each that can run. All ranks come to the same ones. */
static size_t plan_jobs(struct measuring *measuring, const struct rank_layout *layout,
                        struct pool *pool, json_t **results, struct measure_job *jobs)
{
    const struct experiment *experiment = measuring->task->experiment;
    size_t count = 0;
    for (size_t i = 0; i < measuring->count; i++) {
        const struct bench_case *one = &experiment->cases[measuring->indices[i]];
        struct plan *plan = POOL_NEW(pool, struct plan, 1);
        struct error reason;
        const int status = case_plan(one, layout, pool, plan, &reason);
        results[i] = case_result(experiment, measuring->indices[i]);
        result_add_plan(results[i], plan, layout);
        if (status < 0) {
            result_set_error(results[i], &reason);
            continue;
        }
        measuring->jobs[count] = measuring->indices[i];
        jobs[count++] = (struct measure_job){plan, case_implementation(one, plan)->call,
                                             one->spec->backend->shaped};
    }
    return count;
}

/* Sets the watch's `stop` on every rank if it was set on any. */
static int measure_rivals(struct measuring *measuring, struct session *session, struct error *error)
{
    const struct task *task = measuring->task;
    const bool first = measuring->world->team.rank == 0;
    const struct case_settings *settings = task->experiment->cases[measuring->indices[0]].settings;
    json_t *results[SPECS_MAX] = {0};
    struct measure_job jobs[SPECS_MAX];
    struct pool pool;
    pool_open(&pool);
    const size_t count = plan_jobs(measuring, measure_layout(session), &pool, results, jobs);
    const struct measure_result *found =
        count > 0 ? measure_group(session, &settings->measure, jobs, count, &pool) : NULL;
    const bool whole = count == 0 || found;
    for (size_t i = 0, job = 0; first && found && job < count; i++)
        if (measuring->indices[i] == measuring->jobs[job])
            result_add_measured(results[i], &found[job++]);
    pool_close(&pool);
    int status = 0;
    pthread_mutex_lock(&measuring->lock);
    for (size_t i = 0; i < measuring->count; i++) {
        if (first && whole && status == 0)
            status = task->sink.result(task->sink.context, results[i], error);
        json_decref(results[i]);
    }
    pthread_mutex_unlock(&measuring->lock);
    stop_watch()->beats++;
    if (!whole)
        stop_watch()->stop = true;
    return status;
}

static int report_environment(struct measuring *measuring, const struct session *session,
                              struct error *error)
{
    const struct sink *sink = &measuring->task->sink;
    json_t *environment = environment_describe();
    json_object_update(environment, measure_environment(session));
    const time_t now = time(NULL);
    struct tm parts;
    char date[sizeof "2000-01-01"];
    if (strftime(date, sizeof date, "%F", gmtime_r(&now, &parts)) > 0)
        json_object_set_new(environment, "date", json_string(date));
    pthread_mutex_lock(&measuring->lock);
    const int status = sink->environment(sink->context, environment, error);
    pthread_mutex_unlock(&measuring->lock);
    json_decref(environment);
    return status;
}

static void show_session(struct measuring *measuring, const struct session *session)
{
    pthread_mutex_lock(&measuring->lock);
    measuring->session = session;
    pthread_mutex_unlock(&measuring->lock);
}

/* Only rank 0's status tells of an error in the sink. */
static int measure_on(struct measuring *measuring, MPI_Comm comm, struct crew crew,
                      struct error *error)
{
    struct session *session = measure_open(comm, stop_watch(), error);
    if (!session)
        return -1;
    show_session(measuring, session);
    int status =
        measuring->world->team.rank == 0 ? report_environment(measuring, session, error) : 0;
    for (size_t next = 0; next < measuring->task->experiment->count;) {
        next = gather_rivals(measuring, next, crew);
        if (measuring->count == 0)
            continue;
        if (team_any(measure_team(session), status < 0 || stop_requested()))
            break;
        status = measure_rivals(measuring, session, error);
    }
    show_session(measuring, NULL);
    measure_close(session);
    return status;
}

/* Gives each rank of the world its rank in the crew, or -1. False if there are too few to fill it.
 */
static bool cast_roles(const struct team *world, struct crew crew, int32_t *roles)
{
    int32_t hosts = 0, cast = 0;
    struct residence *homes = crew.per_node ? node_residences(world, &hosts) : NULL;
    for (int32_t rank = 0; rank < world->size; rank++) {
        int64_t role = rank;
        if (homes)
            role = homes[rank].place < crew.per_node
                       ? (int64_t)homes[rank].host * crew.per_node + homes[rank].place
                       : crew.ranks;
        roles[rank] = role < crew.ranks ? (int32_t)role : -1;
        cast += role < crew.ranks;
    }
    free(homes);
    return cast == crew.ranks;
}

/* On rank 0. */
static int refuse_crew(struct measuring *measuring, struct crew crew, struct error *error)
{
    const struct task *task = measuring->task;
    struct error reason;
    error_unsupported(&reason,
                      "%d ranks at %d a node need %d nodes with that many ranks each, and the "
                      "launcher has not started them",
                      crew.ranks, crew.per_node, (int)divide_up(crew.ranks, crew.per_node));
    int status = 0;
    pthread_mutex_lock(&measuring->lock);
    for (size_t i = 0; status == 0 && i < task->experiment->count; i++)
        if (is_wanted(task, i, crew))
            status = task_fail(task, i, &reason, error);
    pthread_mutex_unlock(&measuring->lock);
    return status;
}

/* The ranks outside the crew sleep meanwhile. */
static int measure_crew(struct measuring *measuring, struct crew crew, int32_t *roles,
                        struct error *error)
{
    const struct world *world = measuring->world;
    if (!cast_roles(&world->team, crew, roles))
        return world->team.rank == 0 ? refuse_crew(measuring, crew, error) : 0;
    const int32_t role = roles[world->team.rank];
    MPI_Comm comm = MPI_COMM_WORLD;
    if (crew.ranks < world->team.size || crew.per_node)
        MPI_Comm_split(MPI_COMM_WORLD, role < 0 ? MPI_UNDEFINED : 0, role, &comm);
    const int status = comm == MPI_COMM_NULL ? 0 : measure_on(measuring, comm, crew, error);
    if (comm != MPI_COMM_WORLD && comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    world_wake(world, roles);
    return status;
}

static int measure_all(struct measuring *measuring, struct error *error)
{
    const struct world *world = measuring->world;
    int32_t *roles = memory_new((size_t)world->team.size, sizeof *roles);
    int status = 0;
    struct crew crew = {0};
    while (status == 0 && (crew = task_next_crew(measuring->task, crew)).ranks > 0 &&
           !team_any(&world->team, stop_requested()))
        status = world_agree(world, measure_crew(measuring, crew, roles, error), error);
    free(roles);
    if (status == 0 && team_any(&world->team, stop_requested()))
        stop_watch()->stop = true;
    return status;
}

int task_measure(const struct task *task, const struct world *world, struct error *error)
{
    struct measuring measuring = {.task = task, .world = world, .lock = PTHREAD_MUTEX_INITIALIZER};
    stop_watch()->hang_ns = task->hang_ns;
    struct watchdog watchdog = {task->hang_ns, task->lifeline, give_up, .context = &measuring};
    int status =
        world_agree(world, world->team.rank == 0 ? watchdog_start(&watchdog, error) : 0, error);
    if (status == 0)
        status = measure_all(&measuring, error);
    watchdog_dismiss(&watchdog);
    return status;
}
