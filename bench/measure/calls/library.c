/* host:library, the MPI library's own calls. */
#include "bench/measure/call.h"
#include "bench/measure/calls/calls.h"
#include "bench/measure/calls/force.h"
#include "bench/measure/calls/irregular.h"
#include "bench/measure/calls/operation.h"

#include <stdlib.h>
#include <string.h>

/* Persistent collectives came with MPI 4. Open MPI 5 has them, though it claims only MPI 3.1. */
#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define HAS_PERSISTENT true
#define PREPARE(call, ...) call##_init(__VA_ARGS__, MPI_INFO_NULL, request)
#else
#define HAS_PERSISTENT false
#define PREPARE(call, ...) MPI_ERR_UNSUPPORTED_OPERATION
#endif

/* Makes the blocking call, starts the non-blocking one, or prepares the persistent one. */
#define IN_MODE(blocking, nonblocking, ...)                                                        \
    (mode == MODE_BLOCKING      ? blocking(__VA_ARGS__)                                            \
     : mode == MODE_NONBLOCKING ? nonblocking(__VA_ARGS__, request)                                \
                                : PREPARE(blocking, __VA_ARGS__))

struct library {
    const struct call_setup *setup;
    struct operation operation;
    struct irregular blocks;
    MPI_Comm comm;
    struct force force;
    MPI_Request *requests; /* by root */
    int32_t *partners;     /* by root, in a test of links */
    MPI_Request *window;   /* of a stream, each way */
    MPI_Status *statuses;  /* as many */
    int32_t root;          /* of the call under way */
};

static int pingpong(const struct library *self, int root)
{
    const struct team *team = self->setup->team;
    const int next = self->partners[root], count = self->operation.count;
    void *data = self->setup->output;
    if (team->rank == root)
        return MPI_Send(data, count, MPI_BYTE, next, 0, self->comm) ||
               MPI_Recv(data, count, MPI_BYTE, next, 0, self->comm, MPI_STATUS_IGNORE);
    if (team->rank == next)
        return MPI_Recv(data, count, MPI_BYTE, root, 0, self->comm, MPI_STATUS_IGNORE) ||
               MPI_Send(data, count, MPI_BYTE, root, 0, self->comm);
    return MPI_SUCCESS;
}

/* All messages of a window use one buffer, as in OSU's tests. They carry the same data, so the
 * order in which they land does not matter. */
static int stream(const struct library *self, int root)
{
    const struct call_setup *setup = self->setup;
    struct workload workload = setup->workload;
    workload.root = root;
    workload.partner = self->partners[root];
    const int peer = workload_peer(&workload, setup->team->rank), count = self->operation.count;
    if (peer < 0)
        return MPI_SUCCESS;
    const bool mutual = collectives[workload.collective].mutual;
    const bool leads = workload_leads(&workload, setup->team->rank);
    const int window = workload_window(&workload);
    MPI_Request *next = self->window;
    int code = MPI_SUCCESS;
    for (int i = 0; !code && (mutual || !leads) && i < window; i++)
        code = MPI_Irecv(setup->output, count, MPI_BYTE, peer, 0, self->comm, next++);
    for (int i = 0; !code && (mutual || leads) && i < window; i++)
        code = MPI_Isend(setup->input, count, MPI_BYTE, peer, 0, self->comm, next++);
    code = code ? code : MPI_Waitall((int)(next - self->window), self->window, self->statuses);
    if (code || mutual)
        return code;
    return leads ? MPI_Recv(NULL, 0, MPI_BYTE, peer, 0, self->comm, MPI_STATUS_IGNORE)
                 : MPI_Send(NULL, 0, MPI_BYTE, peer, 0, self->comm);
}

static int issue(const struct library *self, enum mode mode, int root)
{
    const struct call_setup *setup = self->setup;
    const enum collective collective = setup->plan->collective;
    const bool in_place =
        setup->settings->in_place && (!collectives[collective].rooted || setup->team->rank == root);
    void *in = in_place ? MPI_IN_PLACE : setup->input, *out = setup->output;
    const int n = self->operation.count;
    MPI_Datatype type = self->operation.type;
    /* These are ignored in place, so programs pass none; but libraries choose algorithms by them.
     */
    const int in_n = in_place ? 0 : n;
    MPI_Datatype in_type = in_place ? MPI_DATATYPE_NULL : type;
    MPI_Op op = self->operation.op;
    MPI_Comm comm = self->comm;
    MPI_Request *request = &self->requests[root];
    const struct block_list from = self->blocks.input, to = self->blocks.output;
    switch (collective) {
    case COLLECTIVE_BARRIER:
        return IN_MODE(MPI_Barrier, MPI_Ibarrier, comm);
    case COLLECTIVE_ALLREDUCE:
        return IN_MODE(MPI_Allreduce, MPI_Iallreduce, in, out, n, type, op, comm);
    case COLLECTIVE_BCAST:
        return IN_MODE(MPI_Bcast, MPI_Ibcast, out, n, type, root, comm);
    case COLLECTIVE_REDUCE:
        return IN_MODE(MPI_Reduce, MPI_Ireduce, in, in == out ? NULL : out, n, type, op, root,
                       comm);
    case COLLECTIVE_SCAN:
        return IN_MODE(MPI_Scan, MPI_Iscan, in, out, n, type, op, comm);
    case COLLECTIVE_ALLGATHER:
        return IN_MODE(MPI_Allgather, MPI_Iallgather, in, in_n, in_type, out, n, type, comm);
    case COLLECTIVE_ALLTOALL:
        return IN_MODE(MPI_Alltoall, MPI_Ialltoall, in, in_n, in_type, out, n, type, comm);
    case COLLECTIVE_REDUCE_SCATTER:
        return IN_MODE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, in, out, n, type, op,
                       comm);
    case COLLECTIVE_GATHER:
        return IN_MODE(MPI_Gather, MPI_Igather, in, n, type, out, n, type, root, comm);
    case COLLECTIVE_SCATTER:
        return IN_MODE(MPI_Scatter, MPI_Iscatter, setup->input, n, type,
                       in_place ? MPI_IN_PLACE : out, n, type, root, comm);
    case COLLECTIVE_ALLGATHERV:
        return IN_MODE(MPI_Allgatherv, MPI_Iallgatherv, in, in_place ? 0 : *from.counts, in_type,
                       out, to.counts, to.offsets, type, comm);
    case COLLECTIVE_ALLTOALLV:
        return IN_MODE(MPI_Alltoallv, MPI_Ialltoallv, in, from.counts, from.offsets, type, out,
                       to.counts, to.offsets, type, comm);
    case COLLECTIVE_HALO:
        return IN_MODE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, in, n, type, out, n, type,
                       comm);
    default:
        return collectives[collective].stream ? stream(self, root) : pingpong(self, root);
    }
}

static int check_code(int code, struct error *error)
{
    if (code == MPI_SUCCESS)
        return 0;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    const char *last_line = strrchr(text, '\n');
    return error_set(error, "the MPI library says: %s", last_line ? last_line + 1 : text);
}

static int library_run(void *state, int32_t root, struct error *error)
{
    return check_code(issue(state, MODE_BLOCKING, root), error);
}

static int library_start(void *state, int32_t root, struct error *error)
{
    struct library *self = state;
    self->root = root;
    return check_code(self->setup->settings->mode == MODE_PERSISTENT
                          ? MPI_Start(&self->requests[root])
                          : issue(self, MODE_NONBLOCKING, root),
                      error);
}

static int library_finish(void *state, struct error *error)
{
    struct library *self = state;
    (void)error;
    team_wait(self->setup->team, &self->requests[self->root]);
    return 0;
}

static void library_turn(void *state, bool begins)
{
    struct library *self = state;
    force_apply(&self->force, begins);
    yield_timer_set(&self->setup->node->yield_timer, begins);
}

/* Told not to fall back, the library fails a call that the forced algorithm cannot do. */
static int try_forced(struct library *self, const char *name, struct error *error)
{
    const struct call_setup *setup = self->setup;
    if (setup->settings->mode != MODE_BLOCKING)
        return error_unsupported(error, "only the algorithms of blocking calls can be forced");
    if (team_agree(setup->team, force_open(&self->force, setup, name, error), error) < 0)
        return -1;
    self->comm = force_communicator(&self->force, setup->team);
    library_turn(self, true);
    const int status = library_run(self, setup->plan->root, error);
    library_turn(self, false);
    if (status < 0) {
        error->kind = ERROR_UNSUPPORTED;
        return error_context(error, "%s cannot do this case", name);
    }
    force_record(&self->force, setup);
    return 0;
}

static int prepare_link(struct library *self, struct error *error)
{
    const struct call_setup *setup = self->setup;
    const struct plan *plan = setup->plan;
    if (setup->settings->mode != MODE_BLOCKING)
        return error_unsupported(error, "the library's %s is blocking only",
                                 collectives[plan->collective].name);
    self->window = POOL_NEW(plan->pool, MPI_Request, 2 * workload_window(&setup->workload));
    self->statuses = POOL_NEW(plan->pool, MPI_Status, 2 * workload_window(&setup->workload));
    self->partners = POOL_NEW(plan->pool, int32_t, setup->team->size);
    for (int32_t root = 0; root < setup->team->size; root++)
        self->partners[root] = plan_partner(plan, root);
    return 0;
}

static int prepare(struct library *self, struct error *error)
{
    const struct call_setup *setup = self->setup;
    self->requests = POOL_NEW(setup->plan->pool, MPI_Request, setup->team->size);
    for (int32_t root = 0; root < setup->team->size; root++)
        self->requests[root] = MPI_REQUEST_NULL;
    const struct collective_traits *traits = &collectives[setup->plan->collective];
    if (traits->pairing && prepare_link(self, error) < 0)
        return -1;
#ifdef OPEN_MPI
    /* It has a component that copies to the host and back. Elsewhere it reduces with the CPU. */
    if (setup->gpu && traits->reduces &&
        (setup->settings->mode != MODE_BLOCKING || call_option(setup, "force")))
        return error_unsupported(error, "Open MPI reduces a GPU's memory only in blocking calls "
                                        "whose algorithm is not forced");
#endif
    if (traits->uneven && irregular_blocks(setup, &self->blocks, error) < 0)
        return -1;
    return operation_of(&setup->workload, &self->operation, error);
}

static int library_open(const struct call_setup *setup, void *state, struct error *error)
{
    struct library *self = state;
    self->setup = setup;
    self->comm = setup->team->comm;
    if (team_agree(setup->team, prepare(self, error), error) < 0)
        return -1;
    if (call_option(setup, "force"))
        return try_forced(self, call_option(setup, "force"), error);
    if (collectives[setup->plan->collective].neighbours)
        self->comm = irregular_grid(setup);
    for (int32_t root = 0; setup->settings->mode == MODE_PERSISTENT && root < setup->team->size;
         root++)
        if ((root == setup->plan->root || call_rotates(setup)) &&
            check_code(issue(self, MODE_PERSISTENT, root), error) < 0)
            return -1;
    return 0;
}

static void library_close(void *state)
{
    struct library *self = state;
    for (int32_t root = 0; self->requests && root < self->setup->team->size; root++)
        if (self->requests[root] != MPI_REQUEST_NULL)
            MPI_Request_free(&self->requests[root]);
    if (self->comm != self->setup->team->comm)
        MPI_Comm_free(&self->comm);
    force_close(&self->force);
}

const struct call library_call = {.state_bytes = sizeof(struct library),
                                  .open = library_open,
                                  .close = library_close,
                                  .run = library_run,
                                  .start = library_start,
                                  .finish = library_finish,
                                  .turn = library_turn,
                                  .choices = force_choices,
                                  .persistent = HAS_PERSISTENT,
                                  .takes_gpu = true};

static int cross_network(struct plan *plan, struct error *error)
{
    (void)error;
    plan->remote_partner = collectives[plan->collective].pairing == PAIRING_ROOT;
    return 0;
}

const struct algorithm library_algorithm = {
    .name = "library",
    .summary = "the MPI library's own call",
    .collectives = COLLECTIVES_ALL,
    .prepare = cross_network,
    .parameters = {{.name = "force",
                    .help = "one of the library's own algorithms, or `all` for each in turn",
                    .text = true}},
};
