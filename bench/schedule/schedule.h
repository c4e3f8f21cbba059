/* The schedule interface. An algorithm is a pure function from (plan, actor, lane, index) to a
 * step. It does no I/O and stores nothing, so the same code is measured, modelled and checked.
 *
 * Each actor has a memory of `extent` elements, which opens with the vector. A rank's input lies
 * in it at the start and its result must at the end (plan_input, plan_output); all else starts
 * undefined. Unless the collective has a block for each rank, data keeps its position: both ends of
 * a message name the same span.
 *
 * An actor's lanes run side by side on that memory, and each takes its steps in order. Messages
 * from one actor to one lane of another arrive in order, and only one lane of an actor may send to
 * a given lane of a peer. */
#ifndef BENCH_SCHEDULE_SCHEDULE_H
#define BENCH_SCHEDULE_SCHEDULE_H

#include "bench/collective/workload.h"
#include "bench/machine/costs.h"
#include "bench/machine/topology.h"
#include "bench/schedule/parameter.h"
#include "bench/schedule/step.h"

enum {
    SCHEDULE_WIDTH = 64, /* the sends, or receives, of one step, unless a plan asks for more */
    SCHEDULE_MAX_LANES = 16,
};

/* How ranks that share a node work together. hierarchy.h has more. */
enum hierarchy {
    HIERARCHY_FLAT,   /* the algorithm runs on all ranks alike */
    HIERARCHY_LEADER, /* on one rank of each node */
    HIERARCHY_ALL,    /* on each of a node's ranks, with a share of the data */
    HIERARCHY_COUNT,
};

struct plan;

/* Fills the cleared `step`, or returns false for any index past the lane's end. A step may be
 * empty. */
typedef bool step_function(const struct plan *plan, int32_t actor, int32_t lane, int32_t index,
                           struct step *step);

/* All that a schedule depends on, and all that an interpreter needs. */
struct plan {
    struct pool *pool; /* for whatever it points to */
    const struct algorithm *algorithm;
    struct options asked;           /* of the user */
    int64_t option[PARAMETERS_MAX]; /* by position in the algorithm's parameters */
    enum hierarchy hierarchy;

    enum collective collective;
    enum datatype datatype;
    enum op op;
    int32_t ranks, root;   /* actors 0 .. ranks - 1 are the ranks */
    int64_t block;         /* the case's size in elements; 0 for a barrier */
    double imbalance;      /* as in the workload */
    int32_t element_bytes; /* 1 for a collective that reduces nothing */

    int32_t ranks_per_node;
    const int32_t *node_of_rank; /* NULL: consecutive ranks share a node */
    struct shape shape;          /* of the nodes; no axes if the case has none */

    /* NULL unless it is modelled. */
    const struct machine *machine;
    const struct topology *topology;
    const struct costs *costs;
    bool emulated;   /* its devices are to be run by the design in bench/rtl */
    bool gpu_memory; /* the ranks' buffers are on GPUs */

    /* plan_prepare sets these, and the algorithm's `prepare` may change them. */
    step_function *step;
    int64_t count;  /* of the vector: one block, or one for each rank */
    int64_t extent; /* see plan_add_scratch */
    int32_t actors, lanes, width;
    bool remote_partner;     /* see plan_partner */
    bool reuses_connections; /* with devices: steps send to one lane, so that credits carry over */
    int32_t *site;           /* the vertex of the network where each device is */
    void *state;             /* anything that `prepare` worked out once */
    struct plan *inner;      /* of a two-level plan: what runs between the nodes */
};

struct algorithm {
    const char *name;
    const char *summary;  /* one line for `collbench list` */
    uint32_t collectives; /* COLLECTIVE_BIT of each that it implements */
    struct parameter parameters[PARAMETERS_MAX];

    /* Optional. Replaces each PARAMETER_UNSET with the value used (it leaves one that has no effect
     * on this case), and refuses with error_unsupported a case that the algorithm cannot do. */
    int (*prepare)(struct plan *plan, struct error *error);

    step_function *step;

    /* For a schedule that looks at what has arrived. The model calls it before each step of a
     * device, with the peers whose messages are waiting; it notes its choice in the plan's state,
     * from which the check then replays it. */
    void (*adapt)(const struct plan *plan, int32_t actor, int32_t index,
                  bool (*arrived)(const void *context, int32_t peer), const void *context);
};

/* A plan with default options for one rank a node, to be given a machine and then prepared. */
struct plan plan_of(struct pool *pool, const struct algorithm *algorithm,
                    const struct workload *workload);
struct workload plan_workload(const struct plan *plan);

/* Completes a plan. A copy of one that is complete may be given another root and prepared again. */
int plan_prepare(struct plan *plan, struct error *error);

/* For plan_prepare. The algorithm sees `inner`, which has a rank for each node. Its lanes keep
 * their numbers, and its devices follow the ranks in their order. */
int plan_prepare_two_level(struct plan *plan, struct error *error);

/* For `prepare`: adds `count` elements to each actor's memory, and returns where they are. */
struct span plan_add_scratch(struct plan *plan, int64_t count);

/* For `prepare`: adds actors after the ranks, whose `site` it then fills in. */
void plan_add_devices(struct plan *plan, int32_t devices);

/* The rank that `root` meets in a pingpong: the next, or with `remote_partner` the next that is on
 * another node, if any is. */
int32_t plan_partner(const struct plan *plan, int32_t root);

/* The rail of each actor, or NULL if there is only one. A node's ranks share them out in order,
 * and each share of a hierarchy has the devices of one. */
uint8_t *plan_rails(struct pool *pool, const struct plan *plan);

/* A step with room for any of the plan's. */
struct step step_for(struct pool *pool, const struct plan *plan);

/* Step `index` of a lane, or false when the lane has ended. */
static inline bool schedule_step(const struct plan *plan, int32_t actor, int32_t lane,
                                 int32_t index, struct step *step)
{
    step->sends = step->receives = step->window = 0;
    step->to_lane = lane;
    step->segment = step->copy.count = 0;
    step->after = 0;
    step->relay = step->multicast = step->overfull = false;
    return plan->step(plan, actor, lane, index, step);
}

/* How many steps a lane has. It overwrites `step`. */
int32_t schedule_length(const struct plan *plan, int32_t actor, int32_t lane, struct step *step);

static inline int32_t plan_devices(const struct plan *plan)
{
    return plan->actors - plan->ranks;
}

static inline int32_t plan_node(const struct plan *plan, int32_t rank)
{
    return plan->node_of_rank ? plan->node_of_rank[rank] : rank / plan->ranks_per_node;
}

/* The vertex of the network where an actor is. */
static inline int32_t plan_site(const struct plan *plan, int32_t actor)
{
    return actor < plan->ranks ? plan->topology->vertex_of_node[plan_node(plan, actor)]
                               : plan->site[actor - plan->ranks];
}

static inline enum channel_kind plan_channel(const struct plan *plan, int32_t sender,
                                             int32_t receiver)
{
    if (sender >= plan->ranks)
        return receiver < plan->ranks ? CHANNEL_DEVICE_TO_RANK : CHANNEL_DEVICE_TO_DEVICE;
    if (receiver >= plan->ranks)
        return CHANNEL_RANK_TO_DEVICE;
    const bool together =
        plan->ranks_per_node > 1 && plan_node(plan, sender) == plan_node(plan, receiver);
    return together ? CHANNEL_WITHIN_NODE : CHANNEL_RANK_TO_RANK;
}

static inline bool plan_reuses_connections(const struct plan *plan)
{
    return (plan->inner ? plan->inner : plan)->reuses_connections;
}

/* Whether its devices lie behind their hosts' buses, and not in the network. */
static inline bool plan_has_cards(const struct plan *plan)
{
    return plan->costs->channel[CHANNEL_RANK_TO_DEVICE].medium == MEDIUM_BUS;
}

/* Whether a card's step combines a piece from its host with the next, which it does in one pass. */
static inline bool plan_joins_host(const struct plan *plan, const struct step *step)
{
    return step->receives > 1 && step->receive[0].peer < plan->ranks && !step->receive[0].combine &&
           plan_has_cards(plan);
}

/* The step_lead of a device. Two that exchange pieces keep half of their credits for data on its
 * way, and half for credits on their way back. */
static inline int64_t plan_device_lead(const struct plan *plan, const struct step *step)
{
    return step->relay ? 0 : (plan->costs->channel[CHANNEL_DEVICE_TO_DEVICE].credits + 1) / 2;
}

/* What a copy costs a CPU, as a function of all its bytes. */
static inline struct work plan_copy_work(const struct plan *plan, const struct local_copy *copy)
{
    const struct work run = plan->costs->copy;
    return (struct work){run.fixed_ps * divide_up(copy->count, copy->run), run.byte_ps};
}

/* What `count` starts as. */
static inline int64_t plan_vector_count(const struct plan *plan)
{
    return plan->block * (collective_has_blocks(plan->collective) ? plan->ranks : 1);
}

static inline struct span plan_vector(const struct plan *plan)
{
    return (struct span){0, plan->count};
}

static inline double plan_bytes(const struct plan *plan)
{
    return (double)plan->count * plan->element_bytes;
}

/* A rank's own block of a vector that has one for each rank. */
static inline struct span plan_block(const struct plan *plan, int32_t rank)
{
    return (struct span){rank * plan->block, plan->block};
}

/* Where a rank's result lies, if it has one. */
static inline struct span plan_output(const struct plan *plan, int32_t rank)
{
    const struct collective_traits *traits = &collectives[plan->collective];
    return traits->input.each && !traits->output.each ? plan_block(plan, rank) : plan_vector(plan);
}

/* Where its input lies. If both have a block for each rank, the input follows the vector. */
static inline struct span plan_input(const struct plan *plan, int32_t rank)
{
    const struct collective_traits *traits = &collectives[plan->collective];
    if (!traits->output.each)
        return plan_vector(plan);
    return traits->input.each ? (struct span){plan->count, plan->count} : plan_block(plan, rank);
}

#endif
