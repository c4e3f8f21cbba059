#include "bench/model/symmetry.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBED_RANKS = 8,
    PROBED_STEPS = 48, /* of a lane: all that a butterfly has on the most ranks */
    PROBED_ROUTES = 2, /* of a step */
    FEWEST_CELLS = 4,  /* with fewer, a wider cell is the whole machine */
};

/* A vector seldom divides evenly, so messages count as alike if their costs are this close, which
 * is a tenth of the error that is allowed. Their lengths must be this close on average, so that
 * a result counts about the right bytes. */
#define ALIKE_COST 0.002
#define ALIKE_DATA 0.05

struct symmetry_trial {
    const struct plan *plan;
    struct symmetry symmetry; /* on trial */
    struct step own, twin;    /* of a rank, and of the one in the cell that stands for it */
    double data, unlike_data; /* the elements compared, and by how many their twins differ */
};

static double message_ps(const struct costs *costs, const struct protocol *protocol, int64_t bytes,
                         bool combine)
{
    const int64_t reduce_ps = combine && bytes ? work_ps(costs->reduce, bytes) : 0;
    return (double)(work_ps(protocol->send, bytes) + work_ps(protocol->engine, bytes) +
                    protocol->latency_ps + work_ps(protocol->receive, bytes) + reduce_ps);
}

static bool data_is_alike(const struct symmetry_trial *trial)
{
    return trial->unlike_data <= ALIKE_DATA * trial->data;
}

static bool lengths_alike(struct symmetry_trial *trial, int32_t rank, const struct transfer *own,
                          const struct transfer *twin)
{
    const struct plan *plan = trial->plan;
    trial->data += (double)own->span.count;
    trial->unlike_data += (double)llabs(own->span.count - twin->span.count);
    if (own->span.count == twin->span.count)
        return true;
    const struct channel *channel = &plan->costs->channel[plan_channel(plan, rank, own->peer)];
    const int64_t bytes = own->span.count * plan->element_bytes,
                  twin_bytes = twin->span.count * plan->element_bytes;
    const bool is_long = bytes > channel->short_bytes;
    const struct protocol *protocol = &channel->protocol[is_long];
    const double cost_ps = message_ps(plan->costs, protocol, bytes, own->combine);
    /* Uneven lanes that share a CPU drift apart, differently on each rank. */
    if (plan->lanes > 1 && work_ps(protocol->receive, bytes) + work_ps(plan->costs->reduce, bytes))
        return false;
    return is_long == (twin_bytes > channel->short_bytes) &&
           span_pieces(own->span, trial->own.segment) ==
               span_pieces(twin->span, trial->own.segment) &&
           fabs(message_ps(plan->costs, protocol, twin_bytes, own->combine) - cost_ps) <=
               ALIKE_COST * cost_ps;
}

static bool transfers_alike(struct symmetry_trial *trial, int32_t rank, const struct transfer *own,
                            const struct transfer *twin, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (symmetry_shift(&trial->symmetry, own[i].peer, rank) != twin[i].peer ||
            own[i].combine != twin[i].combine || !lengths_alike(trial, rank, &own[i], &twin[i]))
            return false;
    return true;
}

/* Whether a message between two nodes meets the same engine and links as its twin in the cell. */
static bool routes_alike(const struct symmetry_trial *trial, int32_t at, int32_t target)
{
    const struct topology *topology = trial->plan->topology;
    const struct symmetry *symmetry = &trial->symmetry;
    const int32_t engines = trial->plan->costs->channel[CHANNEL_RANK_TO_RANK].engines;
    const int32_t twin_target = symmetry_shift_node(symmetry, target, at);
    struct hop own = {.next = at}, twin = {.next = symmetry_shift_node(symmetry, at, at)};
    if (engines > 1 && topology_way(topology, at, target) % engines !=
                           topology_way(topology, twin.next, twin_target) % engines)
        return false;
    while (own.next != target && twin.next != twin_target) {
        own = topology_hop(topology, own.next, target);
        twin = topology_hop(topology, twin.next, twin_target);
        if (symmetry_link(symmetry, own.link) != symmetry_link(symmetry, twin.link))
            return false;
    }
    return own.next == target && twin.next == twin_target;
}

/* Compares a step of a rank with that of its twin, and leaves both in `trial`. */
static bool steps_alike(struct symmetry_trial *trial, int32_t rank, int32_t lane, int32_t index)
{
    const struct plan *plan = trial->plan;
    const struct step *own = &trial->own, *twin = &trial->twin;
    const bool exists = schedule_step(plan, rank, lane, index, &trial->own);
    if (exists != schedule_step(plan, symmetry_shift(&trial->symmetry, rank, rank), lane, index,
                                &trial->twin))
        return false;
    return !exists || (own->sends == twin->sends && own->receives == twin->receives &&
                       own->to_lane == twin->to_lane && own->after == twin->after &&
                       own->relay == twin->relay && own->segment == twin->segment &&
                       own->window == twin->window && own->copy.count == twin->copy.count &&
                       transfers_alike(trial, rank, own->send, twin->send, own->sends) &&
                       transfers_alike(trial, rank, own->receive, twin->receive, own->receives));
}

static bool lane_is_alike(struct symmetry_trial *trial, int32_t rank, int32_t lane)
{
    const struct plan *plan = trial->plan;
    const int32_t length = schedule_length(plan, rank, lane, &trial->own);
    const uint64_t seed = (uint64_t)rank;
    for (int32_t i = 0; i < smaller(length, PROBED_STEPS); i++) {
        const struct span stratum = span_part((struct span){0, length}, PROBED_STEPS, i);
        const uint64_t pick = random_at(seed, (uint64_t)i) % (uint64_t)stratum.count;
        if (!steps_alike(trial, rank, lane, (int32_t)stratum.offset + (int32_t)pick))
            return false;
        const int32_t sends = trial->own.sends;
        for (int32_t route = 0; route < smaller(sends, PROBED_ROUTES); route++) {
            const int32_t peer = trial->own.send[route ? sends - 1 : 0].peer;
            if (!routes_alike(trial, plan_node(plan, rank), plan_node(plan, peer)))
                return false;
        }
    }
    return steps_alike(trial, rank, lane, length);
}

/* The last node lies at the far end of every axis, where a shift is the likeliest to fail. */
static bool holds_for_sample(struct symmetry_trial *trial)
{
    const struct plan *plan = trial->plan;
    trial->data = trial->unlike_data = 0;
    for (int32_t probe = 0; probe < PROBED_RANKS; probe++) {
        const uint64_t drawn = random_at((uint64_t)plan->ranks, (uint64_t)probe);
        const int32_t rank = probe == 0   ? plan->ranks - plan->ranks_per_node
                             : probe == 1 ? plan->ranks - 1
                                          : (int32_t)(drawn % (uint64_t)plan->ranks);
        for (int32_t lane = 0; lane < plan->lanes; lane++)
            if (!lane_is_alike(trial, rank, lane))
                return false;
    }
    return data_is_alike(trial);
}

/* A rank that is unlike the rest, or a part of the vector that is, shows in the first step. */
static bool holds_at_first(struct symmetry_trial *trial)
{
    trial->data = trial->unlike_data = 0;
    for (int32_t rank = 0; rank < trial->plan->ranks; rank++)
        if (!steps_alike(trial, rank, 0, 0))
            return false;
    return data_is_alike(trial);
}

/* Adds an axis with its shortest period, if it has one. */
static void try_axis(struct symmetry_trial *trial, int32_t side, int32_t stride)
{
    struct symmetry *symmetry = &trial->symmetry;
    struct symmetry_axis *axis = &symmetry->axis[symmetry->axes++];
    for (int32_t period = 1; period <= side / 2; period++) {
        *axis = (struct symmetry_axis){side, stride, period};
        if (side % period == 0 && holds_for_sample(trial)) {
            symmetry->cells *= side / period;
            return;
        }
    }
    symmetry->axes--;
}

/* Ranks must fill the nodes in order, and those the network. */
static bool is_regular(const struct plan *plan)
{
    const struct topology *topology = plan->topology;
    if (plan->actors > plan->ranks || plan->node_of_rank || plan->ranks % plan->ranks_per_node ||
        topology->links % topology->nodes)
        return false;
    for (int32_t node = 0; node < topology->nodes; node++)
        if (topology->vertex_of_node[node] != node)
            return false;
    return true;
}

struct symmetry symmetry_find(const struct plan *plan)
{
    const struct collective_traits *traits = &collectives[plan->collective];
    const int32_t nodes = plan->topology->nodes;
    const struct symmetry none = {1, .nodes = nodes, .ranks_per_node = plan->ranks_per_node};
    if (traits->rooted || traits->prefix || !is_regular(plan))
        return none;
    struct symmetry_trial trial = {plan, none, step_for(plan->pool, plan),
                                   .twin = step_for(plan->pool, plan)};
    const struct shape shape =
        shape_points(&plan->shape) == nodes ? plan->shape : (struct shape){1, {nodes}};
    for (int32_t axis = 0; axis < shape.axes; axis++)
        try_axis(&trial, shape.side[axis], shape_stride(&shape, axis));
    return trial.symmetry.cells >= FEWEST_CELLS && holds_at_first(&trial) ? trial.symmetry : none;
}

struct symmetry symmetry_widen(const struct symmetry *symmetry, int32_t least_nodes)
{
    struct symmetry wider = *symmetry;
    struct symmetry_axis *axis = wider.axis;
    const int32_t across = symmetry->nodes / symmetry->cells / axis->period;
    do
        axis->period += symmetry->axis->period;
    while (axis->side % axis->period ||
           (axis->period < axis->side && axis->period * across < least_nodes));
    wider.cells = (int32_t)((int64_t)wider.cells * symmetry->axis->period / axis->period);
    return wider;
}

int32_t *symmetry_links(struct pool *pool, const struct symmetry *symmetry, int32_t links)
{
    int32_t *twins = POOL_NEW(pool, int32_t, links);
    for (int32_t link = 0; link < links; link++)
        twins[link] = link < symmetry->nodes ? symmetry_link(symmetry, link)
                                             : twins[link - symmetry->nodes] + symmetry->nodes;
    return twins;
}
