/* Moves packets over the links to a lane. They cut through: one reaches the next link a hop after
 * it started on this one, and its length is paid once, at the end. */
#include "bench/model/passage.h"

enum {
    CACHED_LINKS = 1 << 14,
    PREFETCH_EVENTS = 6,
};

/* Sends off the sample after `packet`, which takes the packets between them as its tail. */
SPECIALISED void pull_next(struct simulation *simulation, struct event packet)
{
    struct packet_state *state = packet.state;
    const struct train *train = &state->train;
    struct event next = packet;
    state->tail = train->tail;
    if (!state->last) {
        next.state = free_list_take(&simulation->packet_states);
        *next.state = *state;
        next.state->train.packet = engine_next_sample(train->head, train->packet, train->packets);
        packet_pass(simulation->job.trace, &next, place_in_train(simulation->costs, &next),
                    EXPENSE_WIRE);
        simulation_push(simulation, next);

        state->tail.amount = (double)(next.state->train.packet - train->packet - 1) * packet.bytes;
        state->tail.per_ps = packet.bytes / most(packet.bytes * train->byte_ps, 1);
    }
    state->pulls = false;
}

/* A port takes in a word a cycle, and a packet can be used from its first on. Only a card's ports
 * are shared between peers. */
SPECIALISED void take_in(struct simulation *simulation, const struct event *packet, int64_t bytes,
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
SPECIALISED void pass_receiver(struct simulation *simulation, struct event *packet)
{
    const struct connection connection = {packet->to, packet->from};
    const enum channel_kind kind =
        is_rank(simulation, packet->from) ? CHANNEL_RANK_TO_RANK : CHANNEL_DEVICE_TO_DEVICE;
    const int32_t inlets =
        topology_inlets(simulation->topology, simulation->costs->channel[kind].engines);
    const struct work rate = {.byte_ps = packet->state->train.byte_ps / inlets};
    const int64_t cost_ps = work_ps(rate, packet->bytes);
    const int32_t node =
        simulation->twin_links ? simulation->twin_links[packet->target] : packet->target;
    const int64_t start_ps =
        pass(simulation, &simulation->receivers, on_rail(simulation, packet->from, node),
             connection, packet->time_ps - cost_ps, cost_ps, packet->state, rate.byte_ps);
    packet_pass(simulation->job.trace, packet, start_ps + cost_ps, WAIT_FOR_ENGINE);
}

SPECIALISED void arrive(struct simulation *simulation, struct event packet)
{
    struct packet_state *state = packet.state;
    struct mail mail = {.ready.ps = packet.time_ps};
    int64_t bytes = packet.bytes - simulation->costs->header_bytes;
    if (state) {
        if (state->slow)
            pass_receiver(simulation, &packet);
        const bool last = state->last;
        if (last)
            packet_pass(simulation->job.trace, &packet, packet.time_ps + state->fetch_ps,
                        EXPENSE_WIRE);
        mail =
            (struct mail){{packet.time_ps, state->cause}, state->pace_ps, .parcel = state->parcel};
        bytes = state->train.bytes;
        free_list_give(&simulation->packet_states, state);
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
SPECIALISED int64_t pass_link(struct simulation *simulation, struct event packet, int64_t cost_ps)
{
    struct connection rival = {packet.to, packet.from};
    int32_t link = packet.link;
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
    const bool final = packet.next == packet.target;
    if (packet.state && packet.state->pulls)
        pull_next(simulation, packet);

    const int64_t cost_ps = link_ps(simulation->costs, packet.bytes);
    const int64_t start_ps = pass_link(simulation, packet, cost_ps);
    packet_pass(trace, &packet, start_ps, WAIT_FOR_LINK);
    packet_pass(trace, &packet, start_ps + simulation->costs->hop_ps + (final ? cost_ps : 0),
                EXPENSE_WIRE);
    simulation->outcome.packet_hops++;
    if (!final) {
        aim(simulation, &packet, packet.next);
        simulation_push(simulation, packet);
    } else if (packet.time_ps < HORIZON_PS && !(packet.state && packet.state->slow) &&
               !(simulation->intakes.count && packet.to >= simulation->rank_lanes)) {
        arrive(simulation, packet);
    } else {
        packet.link = EVENT_ARRIVAL;
        simulation_push(simulation, packet);
    }
}

/* On a large network nearly every event misses the cache, so what a coming one needs is asked for
 * early: its link, and after the last one what its receiver needs to send on. */
SPECIALISED void prefetch(const struct simulation *simulation)
{
    const struct event *coming = queue_peek(&simulation->queue, PREFETCH_EVENTS);
    if (!coming)
        return;
    if (coming->state)
        __builtin_prefetch(coming->state);
    if (coming->link >= 0)
        __builtin_prefetch(&simulation->links.resources[coming->link]);
    if (coming->next != coming->target)
        return;
    __builtin_prefetch(&simulation->lanes[coming->to]);
    const struct resource_set *set = &simulation->engines[CHANNEL_RANK_TO_RANK];
    const int64_t engines = simulation->costs->channel[CHANNEL_RANK_TO_RANK].engines;
    for (int64_t engine = coming->target * engines;
         engine < smaller((coming->target + 1) * engines, set->count); engine += 2)
        __builtin_prefetch(&set->resources[engine]);
}

void network_run(struct simulation *simulation)
{
    const bool sprawling = simulation->links.count > CACHED_LINKS && !simulation->twin_links;
    struct trace *trace = simulation->job.trace;
    for (const struct event *event;
         !simulation->overrun && (event = queue_pop(&simulation->queue));) {
        if (sprawling)
            prefetch(simulation);
        if (event->link == EVENT_WAKE)
            lane_run(simulation, event->to);
        else if (event->link == EVENT_ARRIVAL)
            arrive(simulation, *event);
        else if (!event->state) /* so it is not traced */
            cross_link(simulation, *event, NULL);
        else
            cross_link(simulation, *event, trace);
    }
}
