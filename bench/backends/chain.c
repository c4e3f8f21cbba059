#include "bench/backends/chain.h"

#include <math.h>

#include "bench/backends/load.h"

enum {
    LINK_CLASSES = 16,   /* of as many links as there are nodes: on a torus, one direction each */
    CROWD_SAMPLES = 8,   /* nodes whose routes show how crowded a round is */
    CROWD_STRIDE = 16,   /* in a long lane, a crowd is taken to last for so many steps */
    SEARCHED_STEPS = 80, /* on either side of a receive's index, for its send */
    MOST_WAYS = 16,      /* that are told apart at a fork */
};

struct position {
    int32_t actor, lane, index;
};

struct chain_walk chain_walk_for(const struct plan *plan, struct pool *pool)
{
    return (struct chain_walk){plan, step_for(pool, plan), .other = step_for(pool, plan)};
}

static bool step_at(const struct plan *plan, struct position at, struct step *step)
{
    return at.index >= 0 && schedule_step(plan, at.actor, at.lane, at.index, step);
}

static int32_t lane_length(struct chain_walk *walk, int32_t actor, int32_t lane)
{
    return schedule_length(walk->plan, actor, lane, &walk->other);
}

/* The lanes that a lane waits for before its first step. */
static uint32_t lanes_before(struct chain_walk *walk, int32_t actor, int32_t lane)
{
    return step_at(walk->plan, (struct position){actor, lane, 0}, &walk->other) ? walk->other.after
                                                                                : UINT32_MAX;
}

/* The step in hand, and those of the same index in the lanes that run beside it. */
static struct actor_load load_at(struct chain_walk *walk, struct position at)
{
    const struct plan *plan = walk->plan;
    struct actor_load load = {0};
    load_add_step(&load, plan, at.actor, &walk->step);
    const uint32_t before = plan->inner ? lanes_before(walk, at.actor, at.lane) : 0;
    for (int32_t lane = 0; lane < plan->lanes; lane++)
        if (lane != at.lane && (!plan->inner || lanes_before(walk, at.actor, lane) == before) &&
            step_at(plan, (struct position){at.actor, lane, at.index}, &walk->other))
            load_add_step(&load, plan, at.actor, &walk->other);
    return load;
}

/* Adds a route to the loads of the classes of links, each as if it had a link for each node. Where
 * nodes are routers a class is a direction. Otherwise there are the nodes' links, and the rest. */
static void add_route(const struct topology *topology, int32_t source, int32_t target, double load,
                      double *crossing)
{
    const int64_t between_switches = larger(topology->links - 2 * (int64_t)topology->nodes, 1);
    for (int32_t at = source; topology_apart(topology, at, target);) {
        const struct hop hop = topology_hop(topology, at, target);
        if (topology_has_routers(topology->kind))
            crossing[hop.link / topology->nodes % LINK_CLASSES] += load;
        else if (at == source)
            crossing[0] += load;
        else if (hop.next != target)
            crossing[1] += load * topology->nodes / (double)between_switches;
        at = hop.next;
    }
}

/* In an exchange all ranks send at once. For how long is an average link of the busiest class then
 * at work? Whole nodes are sampled, since their ranks differ. */
static double sample_crowd_ps(struct chain_walk *walk, struct position at)
{
    const struct plan *plan = walk->plan;
    const bool ranks = at.actor < plan->ranks;
    const int32_t first = ranks ? 0 : plan->ranks, end = ranks ? plan->ranks : plan->actors;
    const int32_t each = ranks ? plan->ranks_per_node : 1;
    const struct span nodes = {0, divide_up(end - first, each)};
    const int32_t samples = (int32_t)smaller(nodes.count, each > CROWD_SAMPLES ? 2 : CROWD_SAMPLES);
    double crossing[LINK_CLASSES] = {0}, most = 0;
    for (int32_t sample = 0; sample < samples; sample++) {
        const struct span stretch = span_part(nodes, samples, sample);
        const uint64_t pick = random_at((uint64_t)at.index, (uint64_t)sample);
        const int64_t start =
            first + each * (stretch.offset + (int64_t)(pick % (uint64_t)stretch.count));
        for (at.actor = (int32_t)start; at.actor < smaller(start + each, end); at.actor++) {
            const int32_t sends = step_at(plan, at, &walk->other) ? walk->other.sends : 0;
            for (const struct transfer *send = walk->other.send; send < walk->other.send + sends;
                 send++)
                add_route(plan->topology, plan_site(plan, at.actor), plan_site(plan, send->peer),
                          load_link_ps(plan, send, walk->other.segment), crossing);
        }
    }
    for (int i = 0; i < LINK_CLASSES; i++)
        most = fmax(most, crossing[i]);
    return most / samples * (double)nodes.count / plan->topology->nodes / plan->topology->rails;
}

/* The same, unless it is known. Far into a lane, rounds of about one size stand for each other. */
static double crowd_ps(struct chain_walk *walk, struct position at, const struct transfer *receive)
{
    struct crowd_round round = {true, at.actor < walk->plan->ranks, at.lane, at.index, 0};
    if (at.index >= CHAIN_CROWDS) {
        round.index -= at.index % CROWD_STRIDE;
        round.size_order = log2_down(receive->span.count);
    }
    struct crowd *crowd = &walk->crowds[round.index % CHAIN_CROWDS];
    if (memcmp(&crowd->round, &round, sizeof round) != 0)
        *crowd = (struct crowd){round, sample_crowd_ps(walk, at)};
    return crowd->link_ps;
}

/* Finds the send that feeds a receive of `at`: the likeliest near its index. Returns its number
 * in the step at `*from`, or -1. */
static int32_t find_send(struct chain_walk *walk, struct position at,
                         const struct transfer *receive, struct position *from)
{
    const struct plan *plan = walk->plan;
    const bool moves =
        collective_has_blocks(plan->collective) && larger(at.actor, receive->peer) < plan->ranks;
    /* Round a ring of relays, empty parts at one index would feed each other for ever. */
    const bool lags = walk->step.relay && at.index > 0 && plan_reuses_connections(plan);
    for (int32_t turn = 0; turn < plan->lanes; turn++) {
        *from = (struct position){receive->peer, (at.lane + turn) % plan->lanes, at.index};
        int32_t earlier = at.index - lags, later = earlier + 1;
        if (!step_at(plan, *from, &walk->other))
            later = earlier = lane_length(walk, from->actor, from->lane) - 1;
        for (int32_t tried = 0; tried < 2 * SEARCHED_STEPS && (earlier >= 0 || later > 0);
             tried++) {
            const bool forward = later > 0 && (tried % 2 || earlier < 0);
            from->index = forward ? later++ : earlier--;
            if (!step_at(plan, *from, &walk->other)) {
                later = forward ? 0 : later;
                continue;
            }
            for (int32_t i = 0; walk->other.to_lane == at.lane && i < walk->other.sends; i++) {
                const struct transfer *send = &walk->other.send[i];
                if (send->peer == at.actor && send->span.count == receive->span.count &&
                    (moves || send->span.offset == receive->span.offset))
                    return i;
            }
        }
    }
    return -1;
}

/* The last step of the latest of these lanes that receives anything there, or else of any. */
static struct position end_of_lanes(struct chain_walk *walk, int32_t actor, uint32_t lanes)
{
    struct position end = {actor, 0, -1};
    int32_t best = -1;
    for (int32_t lane = walk->plan->lanes - 1; lane >= 0; lane--) {
        const struct position last = {actor, lane,
                                      lanes >> lane & 1 ? lane_length(walk, actor, lane) - 1 : -1};
        if (last.index < 0)
            continue;
        const int32_t waits = __builtin_popcount(lanes_before(walk, actor, lane));
        step_at(walk->plan, last, &walk->other);
        const int32_t lateness = 2 * waits + (walk->other.receives > 0);
        if (lateness > best) {
            best = lateness;
            end = last;
        }
    }
    return end;
}

/* What the actor's other transfers add to a piece that is received in an exchange. Lanes, and the
 * ranks of a node, fall out of step, and then one has the network while another does the rest of
 * its work. */
static double sharing_ps(struct chain_walk *walk, struct position at, const struct piece_cost *cost,
                         double own_ps)
{
    if (walk->plan->lanes == 1 && walk->step.sends == 1 && walk->step.receives == 1)
        return 0;
    const struct actor_load load = load_at(walk, at);
    return fmax(load_network_ps(&load) - own_ps, load.processor_ps - piece_alone_ps(cost));
}

/* And what other actors' add. They reach a link from near and far, so it is at work for about half
 * of the piece's hops before the piece comes. */
static double crowding_ps(struct chain_walk *walk, struct position at,
                          const struct transfer *receive, const struct piece_cost *cost,
                          double own_ps)
{
    const bool may_crowd = cost->hops > 1 || walk->plan->ranks_per_node > 1;
    if (!may_crowd || receive->span.count == 0 || cost->link_ps <= cost->latency_ps / 16)
        return 0;
    const double hops_ps = (double)(cost->hops * walk->plan->costs->hop_ps);
    return crowd_ps(walk, at, receive) - fmax(own_ps, piece_wire_ps(cost) + hops_ps / 2);
}

/* The receive of the step in hand that is likely to end it: in an exchange, that from farthest. */
static int32_t latest_receive(const struct chain_walk *walk, int32_t actor)
{
    const struct plan *plan = walk->plan;
    const struct step *step = &walk->step;
    int32_t latest = step->receives - 1, farthest = -1;
    for (int32_t i = latest; step->receives > 1 && step->sends && !step->relay && i >= 0; i--) {
        const int32_t hops = topology_distance(
            plan->topology, plan_site(plan, step->receive[i].peer), plan_site(plan, actor));
        latest = hops > farthest ? i : latest;
        farthest = (int32_t)larger(farthest, hops);
    }
    return latest;
}

/* The receive that a chain follows from the step in hand, or -1 for the step before. */
static int32_t take_turn(const struct chain_walk *walk, struct position at, struct chain *chain)
{
    const struct step *step = &walk->step;
    const bool may_lag = at.index > 0 && !step->relay && !step->segment;
    const int32_t receives = (int32_t)smaller(step->receives, MOST_WAYS);
    int32_t turn = 0;
    if (receives + may_lag > 1 && chain->forks < CHAIN_FORKS) {
        chain->ways[chain->forks] = (uint8_t)(receives + may_lag);
        turn = chain->turn[chain->forks++] % (receives + may_lag);
    }
    if (turn == receives)
        return -1;
    const int32_t back = turn * step->receives / receives;
    return (latest_receive(walk, at.actor) + step->receives - back) % step->receives;
}

/* Part of a chain that passes from actor to actor, in one step of each. Their first piece is timed,
 * and the rest come at the pace of the busiest actor on the way. */
struct relay_run {
    double rest_ps;
    double least_ps;                /* that the chain takes up to the end of the run */
    double hidden_ps, handshake_ps; /* only the first piece waits for those; the rest hide them */
    double trips, trip_began_ps;    /* of an exchange with a window */
    int32_t sent; /* the send of the step in hand that the chain came by; -1: its end */
};

/* A chain while it is followed. */
struct tracker {
    struct chain_walk *walk;
    struct chain *chain;
    struct position at; /* of the step in hand */
    struct relay_run run;
    struct position crowded; /* the last round whose crowd was counted */
};

static const struct relay_run new_run = {.trips = 1, .sent = -1};

/* Some ranks number their rounds differently from others, and a chain must not count one twice. */
static double exchange_wait_ps(struct tracker *tracker, const struct transfer *receive,
                               const struct piece_cost *cost)
{
    const struct plan *plan = tracker->walk->plan;
    const struct position at = tracker->at;
    const bool shares = plan->lanes > 1 || plan->ranks_per_node > 1;
    const double own_ps = shares ? piece_alone_ps(cost) : piece_wire_ps(cost);
    const double wait_ps = sharing_ps(tracker->walk, at, cost, own_ps);
    if (tracker->crowded.lane == at.lane && tracker->crowded.index <= at.index)
        return wait_ps;
    tracker->crowded = at;
    return fmax(wait_ps, crowding_ps(tracker->walk, at, receive, cost, own_ps));
}

/* Goes from a receive of the step in hand to the step that sends it. */
static void cross(struct tracker *tracker, int32_t which)
{
    struct chain_walk *walk = tracker->walk;
    struct chain *chain = tracker->chain;
    struct relay_run *run = &tracker->run;
    const struct step *step = &walk->step;
    const struct transfer *receive = &step->receive[which];
    const struct piece_cost cost =
        load_piece(walk->plan, receive->peer, tracker->at.actor, receive, step->segment);
    struct position from = {0};
    run->sent = find_send(walk, tracker->at, receive, &from);
    /* The receives after it, and the sends before it. */
    const double others_ps =
        (step->receives - 1 - which) * cost.receive_ps +
        load_sending_ps(walk->plan, from.actor, &walk->other, (int32_t)larger(run->sent, 0), false);
    const bool exchange = step->sends && !step->relay;
    if (step->window) {
        run->trips = cost.pieces / step->window;
        run->trip_began_ps = chain->time_ps;
    } else if (exchange) {
        run->rest_ps = fmax(run->rest_ps, exchange_wait_ps(tracker, receive, &cost) - others_ps);
    }
    chain->time_ps += piece_alone_ps(&cost) + others_ps;
    const double flowing_ps = cost.pieces > 1 ? 0 : piece_wire_ps(&cost) + others_ps;
    chain->flowing_ps += flowing_ps;
    chain->filling_ps += exchange ? 0 : piece_alone_ps(&cost) + others_ps - flowing_ps;
    chain->most_hops = (int32_t)larger(chain->most_hops, cost.hops);
    run->hidden_ps += run->handshake_ps;
    run->handshake_ps = cost.handshake_ps;
    tracker->at = run->sent < 0 ? (struct position){.index = -1} : from;
}

/* Ends a run, and goes to the step before the one in hand. */
static void step_back(struct tracker *tracker)
{
    struct chain *chain = tracker->chain;
    const struct relay_run *run = &tracker->run;
    const double trips_ps = (chain->time_ps - run->trip_began_ps) * (run->trips - 1);
    const double rest_ps = fmax(fmax(run->rest_ps, trips_ps), run->least_ps - chain->time_ps);
    chain->time_ps += rest_ps;
    chain->flowing_ps += rest_ps;
    tracker->run = new_run;
    if (--tracker->at.index < 0)
        tracker->at = end_of_lanes(tracker->walk, tracker->at.actor, tracker->walk->step.after);
}

/* What the step in hand takes its actor, were there nothing to wait for. */
static struct actor_load own_load(const struct tracker *tracker)
{
    struct actor_load load = {0};
    load_add_step(&load, tracker->walk->plan, tracker->at.actor, &tracker->walk->step);
    return load;
}

/* All the pieces of the pipeline in hand. Those who carry a node's shares use the same ways in and
 * out. Other senders may be far ahead of the chain's, so the ways in can work before it comes. */
static double pipeline_ps(struct tracker *tracker)
{
    const struct plan *plan = tracker->walk->plan;
    struct actor_load load = load_at(tracker->walk, tracker->at);
    const int64_t carriers = plan->inner ? plan->count / plan->inner->count : 1;
    const double sharers = fmax(1, (double)carriers / plan->topology->rails);
    tracker->run.least_ps =
        fmax(tracker->run.least_ps, tracker->chain->time_ps + load.in_ps * sharers);
    load.in_ps = 0;
    return fmax(load.processor_ps, load_network_ps(&load) * sharers);
}

/* Counts what the step in hand does besides receiving. A device goes on to its next step while its
 * ports are still sending. */
static void count_own_work(struct tracker *tracker)
{
    const struct plan *plan = tracker->walk->plan;
    const struct step *step = &tracker->walk->step;
    struct relay_run *run = &tracker->run;
    const double pieces = (double)larger(step_pieces_sent(step), step_pieces_received(step));
    const bool hands_over = run->sent < 0 && !step->receives && tracker->at.actor >= plan->ranks;
    if (pieces > 1 && !step->window) {
        const double all_ps = hands_over ? own_load(tracker).transmitter_ps : pipeline_ps(tracker);
        run->rest_ps = fmax(run->rest_ps, all_ps * (1 - 1 / pieces) - run->hidden_ps);
    }
    if (run->sent < 0 && pieces <= 1 && (step->relay || !step->receives))
        tracker->chain->time_ps +=
            load_sending_ps(plan, tracker->at.actor, step, step->sends, true);
    tracker->chain->time_ps += load_copy_ps(plan, step);
}

void chain_follow(struct chain_walk *walk, struct chain *chain, double enough_ps)
{
    const struct step *step = &walk->step;
    struct tracker tracker = {walk, chain, end_of_lanes(walk, chain->rank, chain->lanes), new_run,
                              .crowded.lane = -1};
    chain->time_ps = chain->flowing_ps = chain->filling_ps = 0;
    chain->forks = chain->steps = chain->most_hops = 0;
    while (chain->time_ps + tracker.run.rest_ps < enough_ps &&
           step_at(walk->plan, tracker.at, &walk->step)) {
        chain->steps++;
        count_own_work(&tracker);
        const bool waits = step->receives && (tracker.run.sent < 0 || step->relay);
        const int32_t which = waits ? take_turn(walk, tracker.at, chain) : -1;
        if (which >= 0) {
            cross(&tracker, which);
            continue;
        }
        chain->time_ps += waits ? own_load(&tracker).processor_ps : 0;
        step_back(&tracker);
    }
    chain->time_ps += tracker.run.rest_ps;
}
