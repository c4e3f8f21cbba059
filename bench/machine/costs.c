#include "bench/machine/costs.h"

#include "bench/machine/topology.h"

#include <math.h>

/* An eager message is copied at both ends; a longer one waits for its receiver instead. */
static struct channel mpi_channel(const struct machine_host *host, enum medium medium,
                                  int64_t engines, struct work engine, double latency_ns)
{
    const struct work bare = {.fixed_ps =
                                  picoseconds(host->overhead_ns + host->rendezvous_overhead_ns)};
    const struct work copied = {picoseconds(host->overhead_ns), byte_ps(host->copy_rate)};
    return (struct channel){
        .medium = medium,
        .engines = (int32_t)engines,
        .short_bytes = host->eager_limit_bytes,
        .protocol = {{copied, copied, engine, picoseconds(latency_ns), false, false},
                     {bare, bare, engine, picoseconds(latency_ns), .waits = true,
                      .handshake = true}},
    };
}

/* A pingpong does not show what a copy within an algorithm costs, but on a real machine none is
 * free. It is then taken to be as fast as a sum. */
static double local_copy_rate(const struct machine *machine)
{
    const struct machine_host *host = &machine->host;
    return machine->calibrated.present && isinf(host->copy_rate) ? host->reduce_rate
                                                                 : host->copy_rate;
}

struct costs costs_of_host(const struct machine *machine)
{
    const struct machine_host *host = &machine->host;
    const struct machine_network *network = &machine->network;
    const struct work nic = {picoseconds(machine->nic.gap_ns), byte_ps(machine->nic.bandwidth)};
    const struct work copy = {.byte_ps = byte_ps(host->node_bandwidth)};
    struct channel remote = mpi_channel(host, MEDIUM_NETWORK, machine->nic.engines, nic,
                                        network->latency_ns + host->latency_ns);
    remote.inline_bytes = host->inline_limit_bytes;
    remote.completion_ps = picoseconds(host->completion_overhead_ns);
    remote.fetch_ps = picoseconds(host->fetch_latency_ns);
    return (struct costs){
        .call_ps = picoseconds(host->call_overhead_ns),
        .reduce = {picoseconds(host->reduce_overhead_ns), byte_ps(host->reduce_rate)},
        .copy = {picoseconds(host->copy_overhead_ns), byte_ps(local_copy_rate(machine))},
        .memory_byte_ps = byte_ps(host->memory_bandwidth),
        .hop_ps = topology_kind_of(network)->switches ? 0 : picoseconds(network->hop_latency_ns),
        .mtu_bytes = network->mtu_bytes,
        .header_bytes = network->header_bytes,
        .link_byte_ps = byte_ps(network->bandwidth),
        .channel[CHANNEL_RANK_TO_RANK] = remote,
        .channel[CHANNEL_WITHIN_NODE] =
            mpi_channel(host, MEDIUM_MEMORY, 1, copy, host->node_latency_ns),
    };
}

void costs_add_logic(struct costs *costs, const struct machine_logic *logic, bool reduces)
{
    costs->cycle_ps = llround(1e12 / logic->clock_hz);
    costs->word_bytes = logic->width_bytes;
    costs->packet_cycles = logic->packet_cycles;
    /* The design's ALU lies within a packet's time. A deeper one delays what leaves. */
    const int64_t deeper = reduces ? larger(logic->alu_cycles - LOGIC_ALU_CYCLES, 0) : 0;
    for (int size = 0; size < 2; size++) {
        costs->channel[CHANNEL_DEVICE_TO_RANK].protocol[size].latency_ps +=
            deeper * costs->cycle_ps;
        costs->channel[CHANNEL_DEVICE_TO_DEVICE].protocol[size].latency_ps +=
            deeper * costs->cycle_ps;
    }
}

/* A message of one block is copied to the host, sent, and copied to the other GPU. The blocks of a
 * longer one do all three at once, so it pays for the two faster stages only while it starts. */
static void stage(struct channel *channel, const struct machine_gpu *gpu)
{
    struct protocol *whole = &channel->protocol[0], *piped = &channel->protocol[1];
    const double copy_ps = byte_ps(gpu->bandwidth);
    channel->short_bytes = gpu->staging_bytes;
    piped->handshake = false; /* it is over before the first block has been copied */
    whole->send.byte_ps = whole->receive.byte_ps = copy_ps;
    piped->latency_ps +=
        work_ps((struct work){.byte_ps = copy_ps + fmin(copy_ps, piped->engine.byte_ps)},
                gpu->staging_bytes);
}

/* Joined GPUs write into each other's memory over their own links, and leave the host's alone. */
static void join_gpus(struct costs *costs, const struct machine_gpu *gpu)
{
    costs->gpus_joined = true;
    costs->memory_byte_ps = 0;
    costs->copy.byte_ps = byte_ps(gpu->reduce_rate);
    for (int size = 0; size < 2; size++) {
        struct protocol *protocol = &costs->channel[CHANNEL_WITHIN_NODE].protocol[size];
        protocol->send.byte_ps = protocol->receive.byte_ps = 0;
        protocol->engine.byte_ps = byte_ps(gpu->link_bandwidth);
        protocol->latency_ps += picoseconds(gpu->latency_ns);
    }
}

void costs_add_gpu(struct costs *costs, const struct machine_gpu *gpu)
{
    costs->reduce = (struct work){picoseconds(gpu->reduce_overhead_ns), byte_ps(gpu->reduce_rate)};
    costs->gpu_byte_ps = byte_ps(gpu->bandwidth);
    if (gpu->link_bandwidth > 0)
        join_gpus(costs, gpu);
    for (int kind = 0; kind < CHANNEL_COUNT; kind++) {
        if (kind == CHANNEL_DEVICE_TO_DEVICE || (kind == CHANNEL_WITHIN_NODE && costs->gpus_joined))
            continue;
        /* The latency is for both ends of a message, and a device is not on a GPU. */
        const bool both = kind == CHANNEL_RANK_TO_RANK || kind == CHANNEL_WITHIN_NODE;
        const bool staged = both && gpu->staging_bytes > 0;
        if (staged)
            stage(&costs->channel[kind], gpu);
        for (int size = 0; size < 2; size++) {
            struct protocol *protocol = &costs->channel[kind].protocol[size];
            protocol->latency_ps += picoseconds(both ? gpu->latency_ns : gpu->latency_ns / 2);
            if (size || !staged)
                protocol->engine.byte_ps = fmax(protocol->engine.byte_ps, costs->gpu_byte_ps);
        }
    }
}

int64_t costs_packet_bytes(const struct machine *machine, int64_t buffer_bytes)
{
    const int64_t widest = sizeof(double);
    return smaller(machine->network.mtu_bytes, buffer_bytes) / widest * widest;
}
