/* The state of one call, shared by the engine's parts: engine.c starts and ends it, lane.c takes
 * each lane through its steps, dispatch.c sends its pieces off, and network.c moves them. */
#ifndef BENCH_MODEL_SIMULATION_H
#define BENCH_MODEL_SIMULATION_H

#include "bench/model/engine.h"
#include "bench/model/mailbox.h"
#include "bench/model/processor.h"
#include "bench/model/queue.h"

/* For a function of the engine's inner loops, so that each caller gets one without the branches
 * that it does not need. */
#define SPECIALISED static inline __attribute__((always_inline))

/* No single cost comes near this, so that a sum of a few cannot wrap before it is noticed. */
#define HORIZON_PS (INT64_C(1) << 61)

static inline int64_t within_horizon(double time_ps)
{
    return (int64_t)least(time_ps, (double)HORIZON_PS);
}

enum {
    ANY_SENDER = -1,
};

enum lane_state {
    LANE_ACTIVE, /* running, or due to wake */
    LANE_AWAITS_PIECE,
    LANE_AWAITS_TOKEN,
    LANE_AWAITS_LANES,
    LANE_ENDED,
};

/* A lane is no more than its place in the schedule; the step itself is worked out when needed. */
struct lane {
    struct moment clock;
    int64_t owed_ps; /* of a plain step that is over but for the piece awaited: the work on that */
    int32_t actor;
    int32_t index;          /* of the step */
    int32_t sent, received; /* the next piece of each */
    int32_t awaited;        /* the actor that a piece, or the lane that a token, must come from */
    int32_t mail;           /* pieces waiting in the mailbox */
    uint16_t peer;          /* the next transfer, for the piece in hand */
    uint8_t number;         /* among its actor's lanes */
    uint8_t state;          /* enum lane_state */
    bool entered;           /* the step has begun */
    bool ready;             /* what the next send or receive waits for has come */
    bool flushing;          /* the step is not over until `pipe.flushed` */
    bool streaming;         /* it has a stream on its processor */
};

/* The rest of a lane, which short messages never touch. */
struct pipe {
    struct stream stream;
    struct moment flushed; /* when its sends have left */
    double pace_ps;        /* between the pieces that trail the one in hand */
    double turn_ps;        /* its processor's work on the piece in hand so far */
    int64_t sent_ps;       /* when the last piece of a windowed exchange was sent */
    double loop_ps;        /* and how long one takes to come back */
    int32_t streamed;      /* the piece that its stream trails */
    void *parcel;          /* the data of the piece in hand */
    struct moment posted;  /* when the step's sends asked their receivers */
    uint64_t combined;     /* where the order is free: a bit for each child that gave that piece */
    int32_t child;         /* and the one whose turn it is */
};

/* A piece, with those that trail it, as a lane hands it to the network. */
struct shipment {
    struct connection connection;
    int32_t receiver;
    enum channel_kind kind;
    const struct protocol *protocol;
    int64_t bytes;
    int64_t trailing;
    bool one_of_many; /* in a long pipeline */
    double pace_ps;
    int32_t multicast; /* the same number, not 0, on each copy */
    void *parcel;
};

/* Engines or links. A multicast passes each once, however many copies there are. */
struct resource_set {
    struct resource *resources;
    int32_t *multicast; /* the last that each one served */
    int64_t count;
};

/* What a message of a plain step costs a CPU. The last is kept, since converting bytes to time for
 * each message made a large barrier a tenth slower. */
struct plain_costs {
    int64_t bytes, send_ps, receive_ps, reduce_ps;
};

struct simulation {
    struct model_job job;
    const struct plan *plan; /* the job's, with its costs and topology, kept at hand */
    const struct costs *costs;
    const struct topology *topology;
    struct pool *pool;
    struct step step; /* of the lane that runs */
    struct outcome outcome;
    struct train_head head;
    bool shared;         /* a rank's lanes, or a node's ranks, contend for something */
    int64_t plain_count; /* the longest span of a plain step (step.c); -1 if none is plain */
    struct plain_costs plain;
    int64_t limit_ps;   /* HORIZON_PS, or when the job gives up */
    bool overrun;       /* the clock has passed that */
    bool recalled;      /* a CPU that had been left alone was needed again */
    int32_t multicasts; /* the number of the latest */

    int32_t *site;       /* each actor's vertex */
    uint8_t *rail;       /* and its rail; NULL if there is only one */
    int32_t *twin_links; /* under a symmetry: the link that stands for each */
    struct lane *lanes;
    struct pipe *pipes;
    struct step *held_steps; /* what each lane has entered; NULL where that would not pay */
    struct processor *processors;
    int64_t *calm_ps; /* under noise: for each rank, a time up to which it is not interrupted */
    bool *computed;   /* for each rank, whether it has done the job's computation */
    struct resource_set memories, gpus, links, engines[CHANNEL_COUNT];
    struct resource_set transmitters, intakes; /* of each device, and of each port of a card */
    struct resource_set receivers;             /* all the engines of a node's rail, taking in */
    int32_t rank_lanes;                        /* the devices' follow */
    void *hardware;                            /* the emulator's own */
    struct free_list flows, packet_states;
    struct mailbox mailbox;
    struct queue queue;
};

/* The key of the pieces from an actor to a lane. Tokens go the other way, under its complement. */
static inline int64_t connection_key(struct connection connection)
{
    return (int64_t)connection.lane << 32 | connection.sender;
}

static inline bool is_rank(const struct simulation *simulation, int32_t actor)
{
    return actor < simulation->plan->ranks;
}

/* Each rail has engines and links of its own, and a message keeps to its sender's. */
static inline int64_t on_rail(const struct simulation *simulation, int32_t sender, int64_t number)
{
    return simulation->rail ? number * simulation->topology->rails + simulation->rail[sender]
                            : number;
}

/* Whether an actor runs. Under a symmetry, one that is outside the cell has a twin to stand for it.
 */
static inline bool is_simulated(const struct simulation *simulation, int32_t actor)
{
    const struct symmetry *symmetry = simulation->job.symmetry;
    return !symmetry || symmetry_shift(symmetry, actor, actor) == actor;
}

/* Under a symmetry, the connection like this one whose sender, or else receiver, is in the cell. */
static inline struct connection connection_in_cell(const struct simulation *simulation,
                                                   struct connection connection, bool by_sender)
{
    const struct symmetry *symmetry = simulation->job.symmetry;
    if (!symmetry)
        return connection;
    const int32_t lanes = simulation->plan->lanes, receiver = connection.lane / lanes;
    const int32_t guide = by_sender ? connection.sender : receiver;
    return (struct connection){symmetry_shift(symmetry, receiver, guide) * lanes +
                                   connection.lane % lanes,
                               symmetry_shift(symmetry, connection.sender, guide)};
}

/* The wait for one of a channel's engines. */
static inline enum expense engine_wait(const struct channel *channel)
{
    return channel->medium == MEDIUM_NETWORK ? WAIT_FOR_ENGINE
           : channel->medium == MEDIUM_BUS   ? WAIT_FOR_BUS
                                             : WAIT_FOR_MEMORY;
}

SPECIALISED void simulation_push(struct simulation *simulation, struct event event)
{
    if (event.time_ps >= simulation->limit_ps) {
        simulation->overrun = true;
        return;
    }
    /* Member by member: a copy of the whole would wait for the stores that have just made it. */
    *queue_add(&simulation->queue, event.time_ps) =
        (struct event){event.time_ps, event.state, event.from,   event.to,
                       event.link,    event.next,  event.target, event.bytes};
}

/* When a rank's CPU finishes `work_ps` that it is given at `start_ps`, allowing for noise. */
static inline int64_t cpu_finish_ps(const struct simulation *simulation, int32_t rank,
                                    int64_t start_ps, int64_t work_ps)
{
    const struct model_job *job = &simulation->job;
    if (!simulation->calm_ps || start_ps + work_ps < simulation->calm_ps[rank])
        return start_ps + work_ps;
    const struct noisy_finish finish =
        noise_finish(&job->noise, job->seed, job->call, rank, start_ps, work_ps);
    simulation->calm_ps[rank] = finish.next_ps;
    return finish.ps;
}

/* When a rank's CPU, last needed at its `free_ps`, can work from `now_ps` on. The first time that
 * it is left alone, it turns to the job's computation. */
static inline int64_t cpu_recall(struct simulation *simulation, int32_t rank, int64_t now_ps)
{
    const int64_t free_ps = simulation->processors[rank].free_ps;
    simulation->recalled |= now_ps > free_ps;
    if (!simulation->job.compute_ps || now_ps <= free_ps || simulation->computed[rank])
        return now_ps;
    simulation->computed[rank] = true;
    return larger(now_ps, free_ps + simulation->job.compute_ps);
}

/* Has a lane run again when the present has reached its clock. */
void lane_wake(struct simulation *simulation, int32_t id);

/* Takes a lane as far as it can go. */
void lane_run(struct simulation *simulation, int32_t id);

/* Gives a lane a piece that has arrived, and runs it if it was waiting for that. */
void lane_deliver(struct simulation *simulation, struct connection connection,
                  const struct mail *mail);

/* Sends a piece at `moment`, and returns when its last byte has left. */
struct moment network_send(struct simulation *simulation, const struct shipment *shipment,
                           struct moment moment);

/* The same for the one packet of a plain step. */
void network_send_packet(struct simulation *simulation, int32_t sender, int32_t receiver,
                         int64_t bytes, int64_t now_ps);

/* Handles every event, in order of time. */
void network_run(struct simulation *simulation);

/* Takes a shipment through the memory of its sender's node, and returns when it has passed. */
int64_t network_use_memory(struct simulation *simulation, const struct shipment *shipment,
                           int64_t start_ps);

/* Takes a shipment out of its sender's GPU, or into its receiver's, and returns when it starts to
 * pass. Whatever engines and links a rank's messages use, they share these two ways. */
int64_t network_use_gpu(struct simulation *simulation, struct shipment *shipment, bool inward,
                        int64_t now_ps);

/* Queues a shipment for its device's transmitter, and returns when that starts on it. `pace_ps` is
 * that of the pieces which trail it, as they come and then as they leave. */
int64_t network_use_transmitter(struct simulation *simulation, const struct shipment *shipment,
                                int64_t now_ps, int64_t cost_ps, double *pace_ps);

/* For a shipment's `multicast`. A switch's copies each have a port of their own, and need none. */
static inline int32_t network_new_multicast(struct simulation *simulation)
{
    if (!simulation->costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines)
        return 0;
    return simulation->multicasts = simulation->multicasts % INT32_MAX + 1;
}

/* Which of a card's ports leads to another card. */
static inline int32_t network_port(const struct plan *plan, int32_t site, int32_t other_site)
{
    return topology_way(plan->topology, site, other_site) %
           plan->costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines;
}

/* Sends the credits of a shipment that has `left` its buffer back to its sender. */
void credit_send(struct simulation *simulation, const struct shipment *shipment, struct moment left,
                 int64_t cost_ps);

/* The time from one actor's processor to another's, for `bytes` that meet no queue. */
int64_t network_flight_ps(const struct simulation *simulation, const struct shipment *shipment,
                          int64_t bytes);

#endif
