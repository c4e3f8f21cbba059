/* How samples and their tails pass the resources on their way: what dispatch.c and network.c share.
 */
#ifndef BENCH_MODEL_PASSAGE_H
#define BENCH_MODEL_PASSAGE_H

#include "bench/model/simulation.h"

/* What trails a sample: bytes on the network's links, and whole pieces elsewhere. */
struct tail {
    double amount, per_ps;
};

/* A packet that is part of something larger, or is traced. What every hop reads comes first. */
struct packet_state {
    struct tail tail;
    double pace_ps;
    int32_t multicast;
    bool last;  /* its arrival is the piece's */
    bool slow;  /* the engines that take it in may hold it up */
    bool pulls; /* the first link that it reaches, which is the next, sends off the next sample */
    int32_t cause; /* in the trace */
    int64_t fetch_ps;
    void *parcel;
    struct train {
        int64_t packet, packets; /* this one's number, of so many */
        int64_t head;            /* see engine_packet_head */
        int64_t bytes;           /* of the piece */
        int64_t start_ps;        /* when packet 0 set out */
        double byte_ps;          /* at which they leave */
        struct tail tail;        /* behind the last packet */
    } train;
};

static inline int64_t link_ps(const struct costs *costs, int64_t bytes)
{
    return work_ps((struct work){.byte_ps = costs->link_byte_ps}, bytes);
}

/* Queues a sample at one of a set of resources, and returns when its service starts. If it has a
 * `state`, its tail takes `unit_ps` a unit, and leaves as slowly as the crowd there makes it. */
SPECIALISED int64_t pass(struct simulation *simulation, const struct resource_set *set,
                         int64_t number, struct connection connection, int64_t now_ps,
                         int64_t cost_ps, struct packet_state *state, double unit_ps)
{
    struct resource *resource = &set->resources[number];
    const int64_t owner = connection_key(connection);
    const bool copy = state && state->multicast && set->multicast[number] == state->multicast;
    double demand = !resource->flows ? 0
                    : copy           ? resource_demand(resource)
                                     : resource_update(resource, &simulation->flows, owner, now_ps);
    const int64_t start_ps = copy ? larger(now_ps, resource->free_ps - cost_ps)
                                  : resource_serve(resource, now_ps, cost_ps);
    if (!state)
        return start_ps;
    if (state->multicast)
        set->multicast[number] = state->multicast;
    const double work_ps = state->tail.amount * unit_ps;
    if (work_ps > 0 && !copy) {
        resource_open(resource, &simulation->flows, owner, now_ps, work_ps,
                      state->tail.per_ps * unit_ps);
        demand += resource->flows->demand;
    }
    if (work_ps > 0 && demand > 1) {
        state->tail.per_ps /= demand;
        state->pace_ps *= demand;
    }
    return start_ps;
}

/* Points a packet at the link after vertex `at`. This is done a hop early, so that the search for
 * the link and the wait for its memory hold nothing up. */
SPECIALISED void aim(const struct simulation *simulation, struct event *packet, int32_t at)
{
    const struct hop hop = topology_hop(simulation->topology, at, packet->target);
    packet->link = hop.link;
    packet->next = hop.next;
}

/* Moves a packet's time on to `until_ps`, if that is later. */
SPECIALISED void packet_pass(struct trace *trace, struct event *packet, int64_t until_ps,
                             enum expense expense)
{
    struct moment moment = {packet->time_ps, trace ? packet->state->cause : 0};
    moment_pass(trace, &moment, until_ps, expense, (struct connection){packet->to, packet->from});
    packet->time_ps = moment.ps;
    if (trace)
        packet->state->cause = moment.cause;
}

/* Makes `packet` number `train.packet` of its train, and returns when it reaches the first link. */
SPECIALISED int64_t place_in_train(const struct costs *costs, struct event *packet)
{
    const struct train *train = &packet->state->train;
    const int64_t before = train->packet * (costs->mtu_bytes + costs->header_bytes);
    const int64_t left = train->bytes - train->packet * costs->mtu_bytes;
    packet->bytes = (int32_t)(smaller(left, costs->mtu_bytes) + costs->header_bytes);
    /* A link cannot finish a packet before a slower engine has. */
    const double lag_ps = packet->bytes * most(0, train->byte_ps - costs->link_byte_ps);
    packet->state->last = train->packet == train->packets - 1;
    packet->state->pulls = true;
    return train->start_ps + (int64_t)((double)before * train->byte_ps + lag_ps + 0.5);
}

#endif
