#include "bench/backends/load.h"

#include <math.h>

static double cost_ps(struct work work, double bytes)
{
    return (double)work.fixed_ps + bytes * work.byte_ps;
}

struct piece_cost load_piece(const struct plan *plan, int32_t sender, int32_t receiver,
                             const struct transfer *transfer, int64_t segment)
{
    const struct costs *costs = plan->costs;
    const enum channel_kind kind = plan_channel(plan, sender, receiver);
    const struct channel *channel = &costs->channel[kind];
    const int64_t bytes = span_piece(transfer->span, segment, 0).count * plan->element_bytes;
    const struct protocol *protocol = &channel->protocol[bytes > channel->short_bytes];
    struct piece_cost cost = {
        .send_ps = cost_ps(protocol->send, (double)bytes),
        .receive_ps = cost_ps(protocol->receive, (double)bytes),
        .completion_ps = (double)channel->completion_ps,
        .latency_ps = (double)(protocol->latency_ps + fetch_ps(channel, bytes)),
        .pieces = segment ? fmax(1, (double)transfer->span.count / (double)segment) : 1,
        .way = LOAD_WAYS - 1,
        .waits = protocol->waits,
    };
    if (receiver >= plan->ranks)
        cost.receive_ps = (double)logic_receive_ps(costs, bytes);
    if (sender >= plan->ranks) {
        cost.send_ps = 0;
        cost.transmitter_ps = (double)logic_send_ps(costs, bytes);
    }
    double framed = (double)bytes;
    if (channel->medium == MEDIUM_NETWORK) {
        const int32_t here = plan_site(plan, sender), there = plan_site(plan, receiver);
        framed += (double)(packets_of(costs, bytes) * costs->header_bytes);
        cost.hops = topology_distance(plan->topology, here, there);
        cost.link_ps = cost.hops ? framed * costs->link_byte_ps : 0;
        cost.latency_ps += (double)(cost.hops * costs->hop_ps);
        cost.way =
            channel->engines ? topology_way(plan->topology, here, there) % channel->engines : -1;
        if (cost.hops && channel->engines && (sender < plan->ranks) == (receiver < plan->ranks))
            cost.intake_ps = framed * protocol->engine.byte_ps /
                             topology_inlets(plan->topology, channel->engines);
    }
    cost.engine_ps = cost_ps(protocol->engine, framed);
    if (protocol->handshake)
        cost.handshake_ps =
            2 * (cost.latency_ps + (double)(protocol->send.fixed_ps + protocol->receive.fixed_ps));
    if (channel->credits)
        cost.credit_ps = (cost.send_ps + cost.engine_ps + cost.receive_ps + cost.transmitter_ps +
                          2 * cost.latency_ps) /
                         channel->credits;
    if (transfer->combine && receiver < plan->ranks && bytes > 0)
        cost.receive_ps +=
            fmax(cost_ps(costs->reduce, (double)bytes), (double)bytes * costs->memory_byte_ps);
    cost.latency_ps += cost.transmitter_ps;
    cost.latency_ps -= (double)protocol->engine.fixed_ps; /* which is a gap after it */
    return cost;
}

double piece_wire_ps(const struct piece_cost *cost)
{
    return fmax(cost->engine_ps, cost->link_ps);
}

double piece_alone_ps(const struct piece_cost *cost)
{
    return cost->handshake_ps + cost->send_ps + piece_wire_ps(cost) + cost->latency_ps +
           cost->receive_ps;
}

static struct piece_cost cost_of_send(const struct plan *plan, int32_t actor,
                                      const struct step *step, int32_t which)
{
    struct piece_cost cost =
        load_piece(plan, actor, step->send[which].peer, &step->send[which], step->segment);
    if (step->multicast && which > 0 && actor >= plan->ranks)
        cost = (struct piece_cost){.way = -1};
    return cost;
}

static void add_sends(struct actor_load *load, const struct plan *plan, int32_t actor,
                      const struct step *step, int32_t sends)
{
    const bool one_link = plan->topology->kind->one_link &&
                          (actor < plan->ranks || plan_site(plan, actor) < plan->topology->nodes);
    for (int32_t i = 0; i < sends; i++) {
        const struct piece_cost cost = cost_of_send(plan, actor, step, i);
        load->processor_ps += cost.pieces * (cost.send_ps + cost.completion_ps);
        load->transmitter_ps += cost.pieces * cost.transmitter_ps;
        load->link_out_ps += one_link ? cost.pieces * cost.link_ps : 0;
        load->credits_ps = fmax(load->credits_ps, cost.pieces * cost.credit_ps);
        if (cost.way >= 0)
            load->out_ps[cost.way % LOAD_WAYS] += cost.pieces * cost.engine_ps;
    }
}

double load_copy_ps(const struct plan *plan, const struct step *step)
{
    const int64_t bytes = step->copy.count * plan->element_bytes;
    return bytes ? cost_ps(plan_copy_work(plan, &step->copy), (double)bytes) : 0;
}

void load_add_step(struct actor_load *load, const struct plan *plan, int32_t actor,
                   const struct step *step)
{
    const bool one_link = !topology_has_routers(plan->topology->kind) &&
                          plan_site(plan, actor) < plan->topology->nodes;
    /* A message keeps to its sender's rail, and only in a hierarchy do senders have the same. */
    const int32_t rails = plan->inner ? 1 : plan->topology->rails;
    add_sends(load, plan, actor, step, step->sends);
    for (int32_t i = actor >= plan->ranks && plan_joins_host(plan, step); i < step->receives; i++) {
        const struct piece_cost cost =
            load_piece(plan, step->receive[i].peer, actor, &step->receive[i], step->segment);
        load->processor_ps += cost.pieces * cost.receive_ps;
        load->in_ps += cost.pieces * fmax(one_link ? cost.link_ps : 0, cost.intake_ps) / rails;
    }
    load->processor_ps += load_copy_ps(plan, step);
}

double load_network_ps(const struct actor_load *load)
{
    double most_ps = fmax(load->credits_ps, fmax(load->in_ps, load->link_out_ps));
    most_ps = fmax(most_ps, load->transmitter_ps);
    for (int way = 0; way < LOAD_WAYS; way++)
        most_ps = load->out_ps[way] > most_ps ? load->out_ps[way] : most_ps;
    return most_ps;
}

double load_busiest_ps(const struct actor_load *load)
{
    return fmax(load->processor_ps, load_network_ps(load));
}

double load_sending_ps(const struct plan *plan, int32_t actor, const struct step *step,
                       int32_t sends, bool to_its_end)
{
    if (sends == 0)
        return 0;
    struct actor_load load = {0};
    add_sends(&load, plan, actor, step, sends);
    const struct piece_cost last = cost_of_send(plan, actor, step, to_its_end ? 0 : sends);
    if (to_its_end)
        return last.waits ? last.handshake_ps + last.send_ps + load_network_ps(&load)
                          : load.processor_ps;
    const double queue_ps =
        fmax(load.link_out_ps, last.way < 0 ? 0 : load.out_ps[last.way % LOAD_WAYS]);
    return fmax(load.processor_ps + load.transmitter_ps, queue_ps) / (double)step_pieces_sent(step);
}

double load_link_ps(const struct plan *plan, const struct transfer *transfer, int64_t segment)
{
    const struct costs *costs = plan->costs;
    const int64_t bytes = transfer->span.count * plan->element_bytes;
    const int64_t packets = larger(packets_of(costs, bytes), span_pieces(transfer->span, segment));
    return (double)(bytes + packets * costs->header_bytes) * costs->link_byte_ps;
}

static void add_routes(const struct plan *plan, int32_t actor, const struct step *step,
                       float *link_ps)
{
    for (const struct transfer *send = step->send; send < step->send + step->sends; send++) {
        if (plan->costs->channel[plan_channel(plan, actor, send->peer)].medium != MEDIUM_NETWORK)
            continue;
        const float each_ps = (float)load_link_ps(plan, send, step->segment);
        const int32_t target = plan_site(plan, send->peer);
        for (int32_t at = plan_site(plan, actor); topology_apart(plan->topology, at, target);) {
            const struct hop hop = topology_hop(plan->topology, at, target);
            link_ps[hop.link] += each_ps;
            at = hop.next;
        }
    }
}

static double largest(const float *values, int32_t count)
{
    float found = 0;
    for (int32_t i = 0; i < count; i++)
        found = values[i] > found ? values[i] : found;
    return found;
}

double load_busiest_links_ps(const struct plan *plan, struct pool *scratch)
{
    const int32_t links = plan->topology->links;
    float *early_ps = POOL_NEW(scratch, float, links), *late_ps = POOL_NEW(scratch, float, links);
    struct step step = step_for(scratch, plan);
    for (int32_t actor = 0; actor < plan->actors; actor++)
        for (int32_t lane = 0; lane < plan->lanes; lane++)
            for (int32_t index = 0; schedule_step(plan, actor, lane, index, &step); index++)
                if (!step.multicast)
                    add_routes(plan, actor, &step, step.relay && index > 0 ? late_ps : early_ps);
    return (largest(early_ps, links) + largest(late_ps, links)) / plan->topology->rails;
}
