/* Moves packets over the links to a lane. They cut through: one reaches the next
 * link a hop after it started on this one, and its length is paid once, at the end. */
#include "bench/model/passage.h"

enum {
    CACHED_LINKS = 1 << 17,
    PREFETCH_EVENTS = 6,
};

/* Sends off the sample after `packet`, which takes the packets between them as its tail. Over a
 * single link no one sees how their rate changes, so the first and the last are enough. */
SPECIALISED void pull_next(struct simulation *simulation, struct event packet, bool one_link)
{
    const struct model_job *job = &simulation->job;
    struct packet_state *state = packet.state;
    const struct train *train = &state->train;
    struct event next = packet;
    state->tail = train->tail;
    if (!state->last) {
        next.state = free_list_take(&simulation->packet_states);
        *next.state = *state;
        next.state->train.packet =
            one_link && job->detail == DETAIL_TRAIN
                ? train->packets - 1
                : engine_next_sample(simulation->head.packets, train->packet, train->packets);
        place_in_train(simulation->costs, &next);
        struct moment moment = {packet.time_ps, packet.cause};
        moment_pass(job->trace, &moment, next.time_ps, EXPENSE_WIRE,
                    (struct connection){packet.to, packet.from});
        next.time_ps = moment.ps;
        next.cause = moment.cause;
        simulation_push(simulation, next);

        state->tail.amount = (double)(next.state->train.packet - train->packet - 1) * packet.bytes;
        state->tail.per_ps = packet.bytes / most(packet.bytes * train->byte_ps, 1);
    }
    state->pulls = false;
}

/* A port takes in a word a cycle, and a packet can be used from its first on. Only a card's ports
 * are shared between peers. */
static void take_in(struct simulation *simulation, const struct event *packet, int64_t bytes,
                    struct moment *ready)
{
    const struct costs *costs = simulation->costs;
    const struct connection connection = {packet->to, packet->from};
    int64_t start_ps = logic_edge_ps(costs, ready->ps);
    if (simulation->intakes.count && !is_rank(simulation, packet->from)) {
        const int64_t card = (packet->to - simulation->rank_lanes) / simulation->plan->lanes;
        const int64_t port =
            card * costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines +
            network_port(simulation->plan, packet->target, simulation->site[packet->from]);
        start_ps = pass(simulation, &simulation->intakes, port, connection, start_ps,
                        logic_words(costs, bytes) * costs->cycle_ps, NULL, 0);
    }
    moment_pass(simulation->job.trace, ready, start_ps + LOGIC_ARRIVAL_CYCLES * costs->cycle_ps,
                WAIT_FOR_DEVICE, connection);
}

/* A node's engines share what comes in. They take a packet in as it arrives, unless others are in
 * its way. */
static void pass_receiver(struct simulation *simulation, struct event *packet)
{
    const struct connection connection = {packet->to, packet->from};
    const enum channel_kind kind =
        is_rank(simulation, packet->from) ? CHANNEL_RANK_TO_RANK : CHANNEL_DEVICE_TO_DEVICE;
    const struct work rate = {.byte_ps = packet->state->train.byte_ps /
                                         simulation->costs->channel[kind].engines};
    const int64_t cost_ps = work_ps(rate, packet->bytes);
    const int32_t node = simulation->twin_links ? simulation->twin_links[packet->at] : packet->at;
    const int64_t start_ps =
        pass(simulation, &simulation->receivers, on_rail(simulation, packet->from, node),
             connection, packet->time_ps - cost_ps, cost_ps, packet->state, rate.byte_ps);
    struct moment moment = {packet->time_ps, packet->cause};
    moment_pass(simulation->job.trace, &moment, start_ps + cost_ps, WAIT_FOR_ENGINE, connection);
    packet->time_ps = moment.ps;
    packet->cause = moment.cause;
}

SPECIALISED void arrive(struct simulation *simulation, struct event packet)
{
    if (packet.state && packet.state->slow)
        pass_receiver(simulation, &packet);
    struct mail mail = {.ready = {packet.time_ps, packet.cause}};
    const int64_t bytes =
        packet.state ? packet.state->train.bytes : packet.bytes - simulation->costs->header_bytes;
    if (packet.state) {
        const bool last = packet.state->last;
        if (last)
            moment_pass(simulation->job.trace, &mail.ready, packet.time_ps + packet.state->fetch_ps,
                        EXPENSE_WIRE, (struct connection){packet.to, packet.from});
        mail.pace_ps = packet.state->pace_ps;
        mail.parcel = packet.state->parcel;
        free_list_give(&simulation->packet_states, packet.state);
        if (!last)
            return;
    }
    const struct connection connection = {packet.to, packet.from};
    if (packet.to >= simulation->rank_lanes && simulation->job.emulator) {
        simulation->job.emulator->take_packet(simulation, connection, &mail, bytes);
        return;
    }
    if (packet.to >= simulation->rank_lanes)
        take_in(simulation, &packet, bytes, &mail.ready);
    lane_deliver(simulation, connection_in_cell(simulation, connection, false), &mail);
}

/* Under a symmetry one link stands for many, and a message that crosses several of those is a rival
 * to itself. So there it goes by a name that the true link is mixed into. */
SPECIALISED int64_t pass_link(struct simulation *simulation, int32_t link, struct event packet,
                              int64_t cost_ps)
{
    struct connection rival = {packet.to, packet.from};
    if (simulation->twin_links) {
        rival.sender ^= (int32_t)((uint32_t)link * UINT32_C(0x9e3779b1) >> 1);
        link = simulation->twin_links[link];
    }
    const int64_t start_ps =
        pass(simulation, &simulation->links, on_rail(simulation, packet.from, link), rival,
             packet.time_ps, cost_ps, packet.state, simulation->costs->link_byte_ps);
    if (simulation->twin_links)
        simulation->outcome.queued_ps += (double)(start_ps - packet.time_ps);
    return start_ps;
}

/* Takes a packet over its next link. After the last nothing can overtake it, so it is delivered
 * ahead of its time, with no further event; unless links share a card's port, or slow engines. */
SPECIALISED void cross_link(struct simulation *simulation, struct event packet, struct trace *trace)
{
    const struct connection connection = {packet.to, packet.from};
    const struct hop hop = topology_hop(simulation->topology, packet.at, packet.target);
    const bool final = hop.next == packet.target;
    if (packet.state && packet.state->pulls)
        pull_next(simulation, packet, final);

    const int64_t cost_ps = link_ps(simulation->costs, packet.bytes);
    struct moment moment = {packet.time_ps, packet.cause};
    const int64_t start_ps = pass_link(simulation, hop.link, packet, cost_ps);
    moment_pass(trace, &moment, start_ps, WAIT_FOR_LINK, connection);
    moment_pass(trace, &moment, start_ps + simulation->costs->hop_ps + (final ? cost_ps : 0),
                EXPENSE_WIRE, connection);
    simulation->outcome.packet_hops++;
    packet.time_ps = moment.ps;
    packet.cause = moment.cause;
    packet.at = hop.next;
    if (final && moment.ps < HORIZON_PS && !(packet.state && packet.state->slow) &&
        !(simulation->intakes.count && packet.to >= simulation->rank_lanes))
        arrive(simulation, packet);
    else
        simulation_push(simulation, packet);
}

/* On a large torus nearly every hop misses the cache, so what a coming packet needs is asked for
 * early: its link, and after the last one what its receiver needs to send on. */
static void prefetch(const struct simulation *simulation)
{
    const struct event *coming = queue_peek(&simulation->queue, PREFETCH_EVENTS);
    if (!coming || coming->at == EVENT_WAKE || coming->at == coming->target)
        return;
    const struct hop hop = topology_hop(simulation->topology, coming->at, coming->target);
    __builtin_prefetch(&simulation->links.resources[hop.link]);
    if (hop.next != coming->target)
        return;
    const int64_t engines = simulation->costs->channel[CHANNEL_RANK_TO_RANK].engines;
    __builtin_prefetch(&simulation->lanes[coming->to]);
    for (int64_t engine = 0; engine < engines; engine += 2)
        __builtin_prefetch(
            &simulation->engines[CHANNEL_RANK_TO_RANK].resources[hop.next * engines + engine]);
}

void network_run(struct simulation *simulation)
{
    const bool sprawling = topology_has_routers(simulation->topology->kind) &&
                           simulation->links.count > CACHED_LINKS && !simulation->job.symmetry;
    struct trace *trace = simulation->job.trace;
    for (const struct event *event;
         !simulation->overrun && (event = queue_pop(&simulation->queue));) {
        if (sprawling)
            prefetch(simulation);
        if (event->at == EVENT_WAKE)
            lane_run(simulation, event->to);
        else if (event->at == event->target)
            arrive(simulation, *event);
        else if (trace)
            cross_link(simulation, *event, trace);
        else
            cross_link(simulation, *event, NULL);
    }
}
