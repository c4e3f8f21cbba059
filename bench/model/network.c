/* Moves pieces from an engine, over links, to a lane. Packets cut through: one reaches the next
 * link a hop after it started on this one, and its length is paid once, at the end. */
#include "bench/model/simulation.h"

enum {
    CACHED_LINKS = 1 << 17,
    PREFETCH_EVENTS = 6,
};

static int64_t link_ps(const struct costs *costs, int64_t bytes)
{
    return work_ps((struct work){.byte_ps = costs->link_byte_ps}, bytes);
}

static int64_t packets_of(const struct costs *costs, int64_t bytes)
{
    return bytes <= costs->mtu_bytes ? 1 : divide_up(bytes, costs->mtu_bytes);
}

static int64_t framed_bytes(const struct costs *costs, enum channel_kind kind, int64_t bytes)
{
    const bool framed = costs->channel[kind].medium == MEDIUM_NETWORK;
    return bytes + (framed ? packets_of(costs, bytes) * costs->header_bytes : 0);
}

static bool crosses_links(const struct simulation *simulation, const struct shipment *shipment)
{
    return simulation->costs->channel[shipment->kind].medium == MEDIUM_NETWORK &&
           topology_apart(simulation->topology, simulation->site[shipment->connection.sender],
                          simulation->site[shipment->receiver]);
}

int64_t network_flight_ps(const struct simulation *simulation, const struct shipment *shipment,
                          int64_t bytes)
{
    const struct costs *costs = simulation->costs;
    struct work flight = {shipment->protocol->latency_ps, shipment->protocol->engine.byte_ps};
    if (crosses_links(simulation, shipment)) {
        const int32_t hops =
            topology_distance(simulation->topology, simulation->site[shipment->connection.sender],
                              simulation->site[shipment->receiver]);
        flight.fixed_ps += hops * costs->hop_ps;
        flight.byte_ps = most(flight.byte_ps, costs->link_byte_ps);
    }
    return work_ps(flight, framed_bytes(costs, shipment->kind, bytes));
}

/* Queues a packet of a train at an engine or a link, and returns when its service starts. The tail
 * that trails it, each unit of which takes `unit_ps`, leaves as slowly as the crowd there makes it.
 */
static int64_t pass_train(struct simulation *simulation, const struct resource_set *set,
                          int64_t number, int64_t owner, int64_t now_ps, int64_t cost_ps,
                          struct packet_state *state, double unit_ps)
{
    struct resource *resource = &set->resources[number];
    const double work_ps = state->tail.amount * unit_ps;
    int64_t start_ps = larger(now_ps, resource->free_ps - cost_ps);
    if (!state->multicast || set->multicast[number] != state->multicast) {
        start_ps = resource_serve(resource, &simulation->streams, owner, now_ps, cost_ps);
        if (work_ps > 0)
            resource_open(resource, &simulation->streams, owner, now_ps, work_ps,
                          state->tail.per_ps * unit_ps);
        if (state->multicast)
            set->multicast[number] = state->multicast;
    }
    if (work_ps > 0) {
        const double overload = resource_overload(resource);
        state->tail.per_ps /= overload;
        state->pace_ps *= overload;
    }
    return start_ps;
}

static inline int64_t pass(struct simulation *simulation, const struct resource_set *set,
                           int64_t number, struct connection connection, int64_t now_ps,
                           int64_t cost_ps, struct packet_state *state, double unit_ps)
{
    const int64_t owner = connection_key(connection);
    if (state)
        return pass_train(simulation, set, number, owner, now_ps, cost_ps, state, unit_ps);
    return resource_serve(&set->resources[number], &simulation->streams, owner, now_ps, cost_ps);
}

/* The pieces that trail a shipment, of so many units each. */
static struct tail tail_of(const struct shipment *shipment, int64_t units, double pace_ps)
{
    if (!shipment->trailing)
        return (struct tail){0};
    return (struct tail){(double)shipment->trailing * (double)units,
                         (double)units / most(pace_ps, 1)};
}

int64_t network_use_memory(struct simulation *simulation, const struct shipment *shipment,
                           int64_t start_ps)
{
    const int64_t cost_ps = memory_ps(simulation->costs, shipment->bytes);
    struct packet_state state = {.tail = tail_of(shipment, 1, shipment->pace_ps)};
    return cost_ps + pass(simulation, &simulation->memories,
                          simulation->site[shipment->connection.sender], shipment->connection,
                          start_ps, cost_ps, &state, (double)cost_ps);
}

int64_t network_use_gpu(struct simulation *simulation, struct shipment *shipment, bool inward,
                        int64_t now_ps)
{
    const int64_t cost_ps = gpu_ps(simulation->costs, shipment->bytes);
    const int64_t rank = inward ? shipment->receiver : shipment->connection.sender;
    struct packet_state state = {.tail = tail_of(shipment, 1, shipment->pace_ps),
                                 .pace_ps = shipment->pace_ps};
    const int64_t start_ps = pass(simulation, &simulation->gpus, 2 * rank + inward,
                                  shipment->connection, now_ps, cost_ps, &state, (double)cost_ps);
    shipment->pace_ps = state.pace_ps;
    return start_ps;
}

int64_t network_use_transmitter(struct simulation *simulation, const struct shipment *shipment,
                                int64_t now_ps, int64_t cost_ps, double *pace_ps)
{
    const double alone_ps = most(*pace_ps, (double)cost_ps);
    struct packet_state state = {.tail = tail_of(shipment, 1, alone_ps), .pace_ps = alone_ps};
    const int64_t start_ps =
        pass(simulation, &simulation->transmitters,
             shipment->connection.sender - simulation->plan->ranks, shipment->connection,
             logic_edge_ps(simulation->costs, now_ps), cost_ps, &state, (double)cost_ps);
    *pace_ps = state.pace_ps;
    return start_ps;
}

/* Engines belong to the node of the rank at either end, or else to the sending card. */
static inline int64_t engine_of(const struct simulation *simulation,
                                const struct shipment *shipment, int32_t here, int32_t there)
{
    const struct topology *topology = simulation->topology;
    const int32_t engines = simulation->costs->channel[shipment->kind].engines;
    if (shipment->kind == CHANNEL_WITHIN_NODE)
        return shipment->connection.sender;
    const int32_t node = shipment->kind == CHANNEL_DEVICE_TO_RANK ? there : here;
    const int64_t first = engines * on_rail(simulation, shipment->connection.sender, node);
    if (engines == 1 || (shipment->multicast && !topology_has_routers(topology->kind)))
        return first;
    return first + topology_way(topology, here, there) % engines;
}

/* Makes `packet` number `train.packet` of its train, at the first link. */
static void place_in_train(const struct costs *costs, struct event *packet)
{
    const struct train *train = &packet->state->train;
    const int64_t before = train->packet * (costs->mtu_bytes + costs->header_bytes);
    const int64_t left = train->bytes - train->packet * costs->mtu_bytes;
    packet->bytes = (int32_t)(smaller(left, costs->mtu_bytes) + costs->header_bytes);
    /* A link cannot finish a packet before a slower engine has. */
    const double lag_ps = packet->bytes * most(0, train->byte_ps - costs->link_byte_ps);
    packet->time_ps = train->start_ps + (int64_t)((double)before * train->byte_ps + lag_ps + 0.5);
    packet->state->last = train->packet == train->packets - 1;
}

static struct packet_state *copy_state(struct simulation *simulation,
                                       const struct packet_state *state)
{
    struct packet_state *copy = free_list_take(&simulation->packet_states);
    *copy = *state;
    return copy;
}

/* Sends off the sample after `packet`, which takes the packets between them as its tail. Over a
 * single link no one sees how their rate changes, so the first and the last are enough. */
static void pull_next(struct simulation *simulation, struct event packet, bool one_link)
{
    const struct model_job *job = &simulation->job;
    struct packet_state *state = packet.state;
    const struct train *train = &state->train;
    struct event next = packet;
    state->tail = train->tail;
    if (!state->last) {
        next.state = copy_state(simulation, state);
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
    state->train.packets = 0;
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
    const struct symmetry *symmetry = simulation->job.symmetry;
    const struct connection connection = {packet->to, packet->from};
    const enum channel_kind kind =
        is_rank(simulation, packet->from) ? CHANNEL_RANK_TO_RANK : CHANNEL_DEVICE_TO_DEVICE;
    const struct work rate = {.byte_ps = packet->state->train.byte_ps /
                                         simulation->costs->channel[kind].engines};
    const int64_t cost_ps = work_ps(rate, packet->bytes);
    const int32_t node =
        symmetry ? symmetry_shift_node(symmetry, packet->at, packet->at) : packet->at;
    const int64_t start_ps =
        pass(simulation, &simulation->receivers, on_rail(simulation, packet->from, node),
             connection, packet->time_ps - cost_ps, cost_ps, packet->state, rate.byte_ps);
    struct moment moment = {packet->time_ps, packet->cause};
    moment_pass(simulation->job.trace, &moment, start_ps + cost_ps, WAIT_FOR_ENGINE, connection);
    packet->time_ps = moment.ps;
    packet->cause = moment.cause;
}

static void arrive(struct simulation *simulation, struct event packet)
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
static inline int64_t pass_link(struct simulation *simulation, int32_t link,
                                const struct event *packet, int64_t cost_ps)
{
    const struct symmetry *symmetry = simulation->job.symmetry;
    struct connection rival = {packet->to, packet->from};
    if (symmetry) {
        rival.sender ^= (int32_t)(random_at(0, (uint64_t)link) >> 33);
        link = symmetry_link(symmetry, link);
    }
    const int64_t start_ps =
        pass(simulation, &simulation->links, on_rail(simulation, packet->from, link), rival,
             packet->time_ps, cost_ps, packet->state, simulation->costs->link_byte_ps);
    if (symmetry)
        simulation->outcome.queued_ps += (double)(start_ps - packet->time_ps);
    return start_ps;
}

/* Takes a packet over its next link. True if that is the last: nothing can overtake it then, so it
 * is delivered ahead of its time, with no further event. But links may share a card's port, or slow
 * engines. */
static bool cross_link(struct simulation *simulation, struct event *packet)
{
    const struct model_job *job = &simulation->job;
    const struct connection connection = {packet->to, packet->from};
    const struct hop hop = topology_hop(simulation->topology, packet->at, packet->target);
    const bool final = hop.next == packet->target;
    if (packet->state && packet->state->train.packets)
        pull_next(simulation, *packet, final);

    const int64_t cost_ps = link_ps(simulation->costs, packet->bytes);
    struct moment moment = {packet->time_ps, packet->cause};
    const int64_t start_ps = pass_link(simulation, hop.link, packet, cost_ps);
    moment_pass(job->trace, &moment, start_ps, WAIT_FOR_LINK, connection);
    moment_pass(job->trace, &moment, start_ps + simulation->costs->hop_ps + (final ? cost_ps : 0),
                EXPENSE_WIRE, connection);
    simulation->outcome.packet_hops++;
    packet->time_ps = moment.ps;
    packet->cause = moment.cause;
    packet->at = hop.next;
    return final && moment.ps < HORIZON_PS && !(packet->state && packet->state->slow) &&
           !(simulation->intakes.count && packet->to >= simulation->rank_lanes);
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
    for (struct event event; !simulation->overrun && queue_pop(&simulation->queue, &event);) {
        if (sprawling)
            prefetch(simulation);
        if (event.at == EVENT_WAKE)
            lane_run(simulation, event.to);
        else if (event.at == event.target || cross_link(simulation, &event))
            arrive(simulation, event);
        else
            simulation_push(simulation, event);
    }
}

/* Gives the first packet the time at which it reaches its first link, or else its receiver. */
static inline void set_out(const struct costs *costs, const struct shipment *shipment, bool routed,
                           int64_t framed, int64_t start_ps, int64_t left_ps, struct event *packet)
{
    packet->time_ps = (routed ? start_ps : left_ps) + shipment->protocol->latency_ps;
    if (!routed) {
        packet->at = packet->target;
    } else if (!packet->state) {
        packet->bytes = (int32_t)framed;
    } else {
        packet->state->train = (struct train){
            .packets = packets_of(costs, shipment->bytes),
            .bytes = shipment->bytes,
            .start_ps = packet->time_ps,
            .byte_ps = shipment->protocol->engine.byte_ps,
            .tail = tail_of(shipment, framed, packet->state->pace_ps),
        };
        place_in_train(costs, packet);
    }
}

/* Whether links can bring a piece faster than the engines at its end take it in. A reducing switch
 * has none, and is the only sender to its hosts. */
static bool takes_in_slowly(const struct simulation *simulation, const struct shipment *shipment)
{
    const struct costs *costs = simulation->costs;
    const int32_t engines = costs->channel[shipment->kind].engines;
    const double byte_ps = shipment->protocol->engine.byte_ps;
    return byte_ps > costs->link_byte_ps && engines > 0 &&
           is_rank(simulation, shipment->connection.sender) ==
               is_rank(simulation, shipment->receiver) &&
           byte_ps * topology_node_cut(simulation->topology).links > engines * costs->link_byte_ps;
}

/* A `lone` piece is one packet with nothing behind it, and needs no state. */
__attribute__((always_inline)) static inline struct moment send_piece(
    struct simulation *simulation, const struct shipment *shipment, struct moment moment,
    bool routed, bool lone, struct trace *trace)
{
    const struct costs *costs = simulation->costs;
    const struct channel *channel = &costs->channel[shipment->kind];
    const struct protocol *protocol = shipment->protocol;
    const struct connection connection = shipment->connection;
    const int64_t framed = lone ? shipment->bytes + costs->header_bytes
                                : framed_bytes(costs, shipment->kind, shipment->bytes);
    const int64_t cost_ps = work_ps(protocol->engine, framed);
    simulation->outcome.messages += 1 + shipment->trailing;
    simulation->outcome.bytes += (double)((1 + shipment->trailing) * shipment->bytes);

    struct event packet = {.from = connection.sender,
                           .to = connection.lane,
                           .at = simulation->site[connection.sender],
                           .target = simulation->site[shipment->receiver]};
    if (!lone)
        packet.state = copy_state(
            simulation, &(struct packet_state){
                            tail_of(shipment, 1, shipment->pace_ps), shipment->pace_ps,
                            shipment->multicast, fetch_ps(channel, shipment->bytes), .last = true,
                            .slow = routed && takes_in_slowly(simulation, shipment),
                            .parcel = shipment->parcel, .train.bytes = shipment->bytes});
    if (channel->engines)
        moment_pass(trace, &moment,
                    pass(simulation, &simulation->engines[shipment->kind],
                         engine_of(simulation, shipment, packet.at, packet.target), connection,
                         moment.ps, cost_ps, packet.state, (double)cost_ps),
                    engine_wait(channel), connection);
    int64_t left_ps = moment.ps + cost_ps - protocol->engine.fixed_ps;
    if (!routed && channel->medium == MEDIUM_MEMORY && costs->memory_byte_ps > 0)
        left_ps = larger(left_ps, network_use_memory(simulation, shipment, moment.ps));
    set_out(costs, shipment, routed, framed, moment.ps, left_ps, &packet);

    /* What a long message takes to set up is spent before it has left, or a short one that follows
     * could overtake it. */
    const int64_t setup_ps = protocol->latency_ps - channel->protocol[0].latency_ps;
    const enum expense expense = channel->medium == MEDIUM_NETWORK ? EXPENSE_WIRE : EXPENSE_BUS;
    struct moment left = moment;
    moment_pass(protocol->waits ? trace : NULL, &left, left_ps + setup_ps, expense, connection);
    moment_pass(trace, &moment, packet.time_ps, expense, connection);
    packet.cause = moment.cause;
    simulation_push(simulation, packet);
    return left;
}

struct moment network_send(struct simulation *simulation, const struct shipment *shipment,
                           struct moment moment)
{
    const struct costs *costs = simulation->costs;
    const bool routed = crosses_links(simulation, shipment);
    const bool lone = routed && !shipment->trailing && !shipment->multicast && !shipment->parcel &&
                      shipment->bytes <= costs->mtu_bytes &&
                      !fetch_ps(&costs->channel[shipment->kind], shipment->bytes) &&
                      shipment->protocol->engine.byte_ps <= costs->link_byte_ps;
    return send_piece(simulation, shipment, moment, routed, lone, simulation->job.trace);
}

__attribute__((flatten)) void network_send_packet(struct simulation *simulation, int32_t sender,
                                                  int32_t receiver, int64_t bytes, int64_t now_ps)
{
    const struct shipment shipment = {
        .connection = {receiver, sender},
        .receiver = receiver,
        .kind = CHANNEL_RANK_TO_RANK,
        .protocol = simulation->costs->channel[CHANNEL_RANK_TO_RANK].protocol,
        .bytes = bytes,
    };
    send_piece(simulation, &shipment, (struct moment){now_ps, 0}, true, true, NULL);
}
