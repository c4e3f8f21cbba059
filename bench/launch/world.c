#include "bench/launch/world.h"

#include "bench/measure/calls/force.h"
#include "common/memory.h"
#include "common/numbers.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TAG_MESSAGE = 1,
    TAG_WAKE,
    LONGEST_NAP_US = 20000,
    FINALISE_S = 10,
};

/* An outer launcher's variables are inherited, so the innermost come first. srun sets those of the
 * rows below its own too, depending on --mpi. */
static const struct launcher_variables {
    const char *sign; /* is set by that launcher */
    const char *rank;
    const char *size, *neighbours; /* NULL where it does not say */
    bool srun;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     .neighbours = "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_ID", "PMI_ID", .neighbours = "MPI_LOCALNRANKS"}, /* Hydra with -pmi-port */
    {"MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", .neighbours = "MPI_LOCALNRANKS"}, /* Hydra */
    {"PRTE_LAUNCHED", .rank = "PMIX_RANK"},                                       /* prterun */
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE",
     .srun = true},
    {"PMI_SIZE", "PMI_RANK", "PMI_SIZE", .neighbours = "PMI_LOCAL_SIZE"},
    {"PALS_RANKID", "PALS_RANKID", .neighbours = "PALS_LOCAL_SIZE"},
    {"PMIX_RANK", .rank = "PMIX_RANK"},
};

static int32_t read_variable(const char *name)
{
    const char *text = name ? getenv(name) : NULL;
    return text ? (int32_t)smaller(larger(strtol(text, NULL, 10), 0), INT32_MAX) : 0;
}

static const struct launcher_variables *find_launcher(void)
{
    for (const struct launcher_variables *row = launchers; row < launchers + LENGTH(launchers);
         row++) {
        const bool outer = row->srun && getenv("PMI_SIZE") &&
                           read_variable("PMI_SIZE") != read_variable(row->size);
        if (getenv(row->sign) && !outer)
            return row;
    }
    return NULL;
}

/* Ranks that this process starts must not take the place of its own task, in MPI or on the CPUs,
 * and their step must not wait for the end of this one. */
static void leave_step(void)
{
    static const char *const inherited[] = {
        "PMI_FD",    "PMI_JOBID",      "PMI_RANK",       "PMI_SIZE",
        "PMIX_RANK", "PMIX_NAMESPACE", "SLURM_CPU_BIND", "SLURM_CPU_BIND_LIST",
    };
    for (size_t i = 0; i < LENGTH(inherited); i++)
        unsetenv(inherited[i]);
    setenv("SLURM_OVERLAP", "1", 0);
}

struct world world_detect(void)
{
    const struct launcher_variables *launcher = find_launcher();
    if (!launcher)
        return WORLD_ALONE;
    const struct world world = {
        .launched = true,
        .scripted = launcher->srun && read_variable("SLURM_TASK_PID") != getpid(),
        .team = {.rank = read_variable(launcher->rank), .size = read_variable(launcher->size)},
        .neighbours = (int32_t)larger(read_variable(launcher->neighbours), 1),
    };
    /* srun also starts shells: as a step of one task, or on the terminal that task 0 gets. */
    const bool shell =
        launcher->srun && (world.team.size < 2 || (world.scripted && getenv("SLURM_PTY_PORT")));
    if (!shell)
        return world;
    struct world alone = WORLD_ALONE;
    alone.in_step = true;
    return alone;
}

void world_prepare_launch(const struct world *world)
{
    if (world->in_step)
        leave_step();
}

/* A launcher's socket serves one MPI program, and is then closed. */
static bool socket_is_spent(void)
{
    struct pollfd socket = {.fd = read_variable("PMI_FD")};
    return socket.fd > 0 && poll(&socket, 1, 0) > 0;
}

/* Only a launcher makes MPICH give a program its number. Open MPI always does, but hears of a job
 * through a PMIx server alone, and goes on by itself if it cannot reach one. An older PMIx does not
 * say whether it has; a server names itself in one variable for each version of its protocol. */
static bool mpi_met_launcher(void)
{
#ifdef OPEN_MPI
    bool (*const is_connected)(void) =
        __extension__(bool (*)(void)) dlsym(RTLD_DEFAULT, "PMIx_tool_is_connected");
    if (is_connected)
        return is_connected();
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "PMIX_SERVER_URI", strlen("PMIX_SERVER_URI")) == 0)
            return true;
    return false;
#else
    int *number = NULL, numbered = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, (void *)&number, &numbered);
    return numbered;
#endif
}

/* Whether MPI has started by itself, knowing nothing of the launcher. */
static bool is_singleton(const struct world *world, const struct team *team)
{
    const bool others = world->team.size > 1 || world->team.rank > 0 || world->neighbours > 1;
    return team->size == 1 && (others || (world->team.size == 0 && !mpi_met_launcher()));
}

int world_join(struct world *world, struct error *error)
{
    if (world->scripted && socket_is_spent())
        return error_input(error, "an earlier program in this task has used up srun's connection "
                                  "to MPI; give each run an srun of its own");
    int provided = 0;
    force_prepare();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    /* MPICH takes the buffer away, and a table would then go to the launcher letter by letter. */
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    const struct team team = team_of(MPI_COMM_WORLD, true);
    if (is_singleton(world, &team))
        return error_input(error, "MPI sees each of the launcher's processes alone, so the "
                                  "launcher belongs to another MPI library or cannot be reached; "
                                  "use " COLLBENCH_MPIEXEC
                                  ", or tell srun how to start this one, as in --mpi=pmi2");
    world->team = team;
    world->joined = true;
    return 0;
}

static void *exit_later(void *status)
{
    for (unsigned left = FINALISE_S; left > 0;)
        left = sleep(left);
    _exit(*(const int *)status);
}

/* A world that could not be joined is finalised only here, after its error has been told: Open MPI
 * may crash at that. */
void world_leave(struct world *world, int status)
{
    int initialised = 0;
    MPI_Initialized(&initialised);
    if (!initialised)
        return;
    pthread_t guard;
    const bool guarded = pthread_create(&guard, NULL, exit_later, &status) == 0;
    MPI_Finalize();
    if (guarded && pthread_cancel(guard) == 0)
        pthread_join(guard, NULL);
    world->joined = false;
}

int world_agree(const struct world *world, int status, struct error *error)
{
    return world->joined ? team_agree(&world->team, status, error) : status;
}

bool world_any(const struct world *world, bool condition)
{
    return world->joined ? team_any(&world->team, condition) : condition;
}

json_t *world_share(const struct world *world, json_t *json)
{
    if (!world->joined)
        return json_incref(json);
    const bool first = world->team.rank == 0;
    char *text = first && json ? json_dumps(json, JSON_COMPACT) : NULL;
    size_t length = text ? strlen(text) : 0;
    team_broadcast(&world->team, 0, &length, sizeof length);
    if (!first)
        text = memory_new(length, 1);
    if (length > 0)
        team_broadcast(&world->team, 0, text, length);
    json = first ? json_incref(json) : json_loadb(text, length, 0, NULL);
    free(text);
    return json;
}

/* MPI's own waits spin, which would disturb the ranks that work. */
static void sleep_until_done(MPI_Request *request)
{
    int done = 0;
    for (int64_t nap_us = 10; MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;
         nap_us = smaller(nap_us + nap_us / 4, LONGEST_NAP_US))
        usleep((useconds_t)nap_us);
}

void world_wake(const struct world *world, const int32_t *roles)
{
    MPI_Request request;
    for (int32_t rank = 1; world->joined && world->team.rank == 0 && rank < world->team.size;
         rank++) {
        if (roles[rank] >= 0)
            continue;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_WAKE, world->team.comm, &request);
        team_wait(&world->team, &request);
    }
    if (world->joined && roles[world->team.rank] < 0) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, TAG_WAKE, world->team.comm, &request);
        sleep_until_done(&request);
    }
}

void world_send(const struct world *world, int32_t to, const json_t *json)
{
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    MPI_Request request;
    MPI_Isend(text, text ? (int)strlen(text) : 0, MPI_BYTE, to, TAG_MESSAGE, world->team.comm,
              &request);
    sleep_until_done(&request);
    free(text);
}

bool world_poll(const struct world *world, json_t **json)
{
    int waiting = 0, length = 0;
    MPI_Status status;
    if (world->joined)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_MESSAGE, world->team.comm, &waiting, &status);
    if (!waiting)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &length);
    char *text = memory_new((size_t)length, 1);
    MPI_Recv(text, length, MPI_BYTE, status.MPI_SOURCE, TAG_MESSAGE, world->team.comm,
             MPI_STATUS_IGNORE);
    *json = json_loadb(text, (size_t)length, 0, NULL);
    free(text);
    return true;
}
