/* Takes a piece from its lane through the sender's engine, and puts its first packet on its way. */
#include "bench/model/passage.h"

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

/* Starts the train of a piece whose first packet is at its engine, and returns when that reaches
 * the first link. */
SPECIALISED int64_t form_train(const struct simulation *simulation, const struct shipment *shipment,
                               int64_t framed, struct event *packet)
{
    const int64_t packets = packets_of(simulation->costs, shipment->bytes);
    packet->state->train = (struct train){
        .packets = packets,
        .head = engine_packet_head(simulation->head, packets,
                                   shipment->one_of_many || packet->next == packet->target),
        .bytes = shipment->bytes,
        .start_ps = packet->time_ps + shipment->protocol->latency_ps,
        .byte_ps = shipment->protocol->engine.byte_ps,
        .tail = tail_of(shipment, framed, packet->state->pace_ps),
    };
    return place_in_train(simulation->costs, packet);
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
           byte_ps * topology_node_cut(simulation->topology).links >
               topology_inlets(simulation->topology, engines) * costs->link_byte_ps;
}

/* A `lone` piece is one packet with nothing behind it, and needs no state. */
SPECIALISED struct moment send_piece(struct simulation *simulation, const struct shipment *shipment,
                                     struct moment moment, bool routed, bool lone,
                                     struct trace *trace)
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

    const int32_t site = simulation->site[connection.sender];
    struct event packet = {.from = connection.sender,
                           .to = connection.lane,
                           .link = EVENT_ARRIVAL,
                           .target = simulation->site[shipment->receiver],
                           .bytes = lone ? (int32_t)framed : 0};
    if (routed)
        aim(simulation, &packet, site);
    if (!lone) {
        packet.state = free_list_take(&simulation->packet_states);
        *packet.state = (struct packet_state){
            .tail = tail_of(shipment, 1, shipment->pace_ps),
            .pace_ps = shipment->pace_ps,
            .multicast = shipment->multicast,
            .last = true,
            .slow = routed && takes_in_slowly(simulation, shipment),
            .fetch_ps = fetch_ps(channel, shipment->bytes),
            .parcel = shipment->parcel,
            .train.bytes = shipment->bytes,
        };
    }
    if (channel->engines)
        moment_pass(trace, &moment,
                    pass(simulation, &simulation->engines[shipment->kind],
                         engine_of(simulation, shipment, site, packet.target), connection,
                         moment.ps, cost_ps, packet.state, (double)cost_ps),
                    engine_wait(channel), connection);
    int64_t left_ps = moment.ps + cost_ps - protocol->engine.fixed_ps;
    if (!routed && channel->medium == MEDIUM_MEMORY && costs->memory_byte_ps > 0)
        left_ps = larger(left_ps, network_use_memory(simulation, shipment, moment.ps));
    packet.time_ps = moment.ps;
    if (trace)
        packet.state->cause = moment.cause;
    const int64_t due_ps = routed && !lone ? form_train(simulation, shipment, framed, &packet)
                                           : (routed ? moment.ps : left_ps) + protocol->latency_ps;

    /* What a long message takes to set up is spent before it has left, or a short one that follows
     * could overtake it. */
    const int64_t setup_ps = protocol->latency_ps - channel->protocol[0].latency_ps;
    const enum expense expense = channel->medium == MEDIUM_NETWORK ? EXPENSE_WIRE : EXPENSE_BUS;
    struct moment left = moment;
    moment_pass(protocol->waits ? trace : NULL, &left, left_ps + setup_ps, expense, connection);
    packet_pass(trace, &packet, due_ps, expense);
    simulation_push(simulation, packet);
    return left;
}

struct moment network_send(struct simulation *simulation, const struct shipment *shipment,
                           struct moment moment)
{
    const struct costs *costs = simulation->costs;
    const bool routed = crosses_links(simulation, shipment);
    const bool lone = routed && !simulation->job.trace && !shipment->trailing &&
                      !shipment->multicast && !shipment->parcel &&
                      shipment->bytes <= costs->mtu_bytes &&
                      !fetch_ps(&costs->channel[shipment->kind], shipment->bytes) &&
                      shipment->protocol->engine.byte_ps <= costs->link_byte_ps;
    return lone ? send_piece(simulation, shipment, moment, true, true, NULL)
                : send_piece(simulation, shipment, moment, routed, false, simulation->job.trace);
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
