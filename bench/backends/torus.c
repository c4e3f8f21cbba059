/* The torus backend: the CPU drives several links at once, with algorithms that know the shape. */
#include "bench/backends/backend.h"
#include "bench/machine/costs.h"
#include "bench/schedule/algorithms/algorithms.h"

static const struct implementation implementations[] = {
    TORUS_ALGORITHMS(IMPLEMENTATION) /* all are schedules */
    {0},
};

static void price(const struct plan *plan, struct costs *costs)
{
    const struct machine *machine = plan->machine;
    costs->call_ps = picoseconds(machine->torus.call_overhead_ns);
    costs->lane_ps = picoseconds(machine->torus.lane_overhead_ns);
    costs->pipeline_ps = picoseconds(machine->torus.pipeline_overhead_ns);
    costs->reduce = (struct work){picoseconds(machine->torus.reduce_overhead_ns),
                                  byte_ps(machine->torus.reduce_rate)};
    if (machine->torus.rdma)
        costs->channel[CHANNEL_RANK_TO_RANK].completion_ps = 0;
    for (int size = 0; size < 2; size++) {
        struct protocol *protocol = &costs->channel[CHANNEL_RANK_TO_RANK].protocol[size];
        protocol->send.fixed_ps = picoseconds(machine->torus.overhead_ns);
        protocol->latency_ps = picoseconds(machine->network.latency_ns + machine->torus.latency_ns);
        if (machine->torus.rdma) { /* straight into the peer's buffer, whose address is known */
            protocol->send.byte_ps = 0;
            protocol->handshake = false;
        }
        if (protocol->handshake)
            protocol->send.fixed_ps += picoseconds(machine->host.rendezvous_overhead_ns);
        protocol->receive = protocol->send;
    }
}

const struct backend torus_backend = {
    .name = "torus",
    .summary = "the CPU, driving several links of a torus at once",
    .implementations = implementations,
    .shaped = true,
    .between_nodes = true,
    .price = price,
};
