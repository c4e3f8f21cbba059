/* What each thing costs, in the engine's terms. A backend fills this in from the machine, and the
 * engine knows nothing else about hosts, cards and switches. Times are in picoseconds. */
#ifndef BENCH_MACHINE_COSTS_H
#define BENCH_MACHINE_COSTS_H

#include "bench/machine/logic.h"
#include "bench/machine/machine.h"
#include "common/numbers.h"

/* A cost that grows with size. */
struct work {
    int64_t fixed_ps;
    double byte_ps;
};

static inline int64_t work_ps(struct work work, int64_t bytes)
{
    return work.fixed_ps + (int64_t)((double)bytes * work.byte_ps + 0.5);
}

/* One way of sending a message. */
struct protocol {
    struct work send, receive; /* on the CPUs at either end */
    struct work engine;        /* the gap after a message, and the rate at which it leaves */
    int64_t latency_ps;        /* besides the hops */
    bool waits;                /* the send is not over until its last byte has left */
    bool handshake;            /* it does not start until the receiver has been asked */
};

enum medium {
    MEDIUM_NETWORK,
    MEDIUM_BUS,    /* between a host and its card */
    MEDIUM_MEMORY, /* between ranks of one node */
};

/* How one kind of actor reaches another. */
struct channel {
    enum medium medium;
    int32_t engines; /* for each node, or for each rank in memory; 0: straight onto the links */
    int32_t credits; /* pieces that the receiver has room for; 0: any number */
    int64_t inline_bytes, fetch_ps; /* a longer piece reaches its receiver that much later */
    int64_t completion_ps;          /* on the sender's CPU, once a piece is on its way */
    int64_t short_bytes;
    struct protocol protocol[2]; /* up to `short_bytes`, and above */
};

enum channel_kind {
    CHANNEL_RANK_TO_RANK,
    CHANNEL_RANK_TO_DEVICE,
    CHANNEL_DEVICE_TO_RANK,
    CHANNEL_DEVICE_TO_DEVICE,
    CHANNEL_WITHIN_NODE,
    CHANNEL_COUNT,
};

struct costs {
    int64_t call_ps;     /* on a rank, before its first step */
    int64_t lane_ps;     /* on a rank, for each lane that has anything to do */
    int64_t pipeline_ps; /* on a rank, to announce the buffers of each relay between nodes */
    int64_t return_ps;   /* on a rank, after its last step */
    struct work reduce;
    struct work copy;      /* its fixed part is for each unbroken run */
    double memory_byte_ps; /* on the node's memory, for each byte reduced or passed in the node */
    double gpu_byte_ps;    /* on a rank's GPU, each way, for each byte sent or received */
    bool gpus_joined;      /* a node's ranks reach each other without that */

    int64_t cycle_ps;    /* a device starts work on the edges of this clock */
    int64_t word_bytes;  /* and moves whole words */
    int64_t piece_bytes; /* the most that it takes in one message */
    int64_t packet_cycles;

    int64_t hop_ps, mtu_bytes, header_bytes;
    double link_byte_ps;
    struct channel channel[CHANNEL_COUNT];
};

static inline int64_t memory_ps(const struct costs *costs, int64_t bytes)
{
    return work_ps((struct work){.byte_ps = costs->memory_byte_ps}, bytes);
}

static inline int64_t gpu_ps(const struct costs *costs, int64_t bytes)
{
    return work_ps((struct work){.byte_ps = costs->gpu_byte_ps}, bytes);
}

/* An empty message is one packet. */
static inline int64_t packets_of(const struct costs *costs, int64_t bytes)
{
    return bytes <= costs->mtu_bytes ? 1 : divide_up(bytes, costs->mtu_bytes);
}

static inline int64_t fetch_ps(const struct channel *channel, int64_t bytes)
{
    return bytes > channel->inline_bytes ? channel->fetch_ps : 0;
}

/* The first edge of the devices' clock from `time_ps` on. */
static inline int64_t logic_edge_ps(const struct costs *costs, int64_t time_ps)
{
    return divide_up(time_ps, costs->cycle_ps) * costs->cycle_ps;
}

/* An empty packet is one word. */
static inline int64_t logic_words(const struct costs *costs, int64_t bytes)
{
    return 1 + (larger(bytes - 1, 0) >> log2_down(costs->word_bytes));
}

/* What a packet takes a device's transmitter, and its receiver. */
static inline int64_t logic_send_ps(const struct costs *costs, int64_t bytes)
{
    return (costs->packet_cycles + logic_words(costs, bytes)) * costs->cycle_ps;
}

static inline int64_t logic_receive_ps(const struct costs *costs, int64_t bytes)
{
    return larger(logic_send_ps(costs, bytes), bytes ? LOGIC_LOOP_CYCLES * costs->cycle_ps : 0);
}

static inline int64_t picoseconds(double nanoseconds)
{
    return (int64_t)(nanoseconds * 1e3 + 0.5);
}

/* The time for one byte at `rate` bytes a second. */
static inline double byte_ps(double rate)
{
    return 1e12 / rate;
}

/* The costs of the host's MPI, from which every backend starts. */
struct costs costs_of_host(const struct machine *machine);

/* Sets what a device's own logic costs, once its channels are there. */
void costs_add_logic(struct costs *costs, const struct machine_logic *logic, bool reduces);

/* Moves the ranks' buffers to their GPUs. */
void costs_add_gpu(struct costs *costs, const struct machine_gpu *gpu);

/* The most that a device with `buffer_bytes` takes in one packet: whole elements of any type. */
int64_t costs_packet_bytes(const struct machine *machine, int64_t buffer_bytes);

#endif
