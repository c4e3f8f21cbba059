/* Takes a lane through its schedule, and gives it the pieces that come for it. */
#include "bench/model/cursor.h"

void lane_wake(struct simulation *simulation, int32_t id)
{
    struct lane *lane = &simulation->lanes[id];
    lane->state = LANE_ACTIVE;
    const int64_t time_ps = larger(lane->clock.ps, simulation->queue.now_ps);
    simulation_push(simulation, (struct event){.time_ps = time_ps, .to = id, .link = EVENT_WAKE});
}

static bool has_arrived(const void *context, int32_t peer)
{
    const struct lane_cursor *cursor = context;
    const struct connection connection = {cursor->connection.lane, peer};
    return mailbox_count(&cursor->simulation->mailbox, connection_key(connection),
                         cursor->lane->clock.ps) > 0;
}

bool lane_adapt(struct simulation *simulation, int32_t id)
{
    const struct plan *plan = simulation->plan;
    const struct lane_cursor cursor = cursor_of(simulation, id, NULL);
    if (!cursor_catch_up(&cursor))
        return false;
    plan->algorithm->adapt(plan, cursor.lane->actor, cursor.lane->index, has_arrived, &cursor);
    return true;
}

bool lane_choose_child(const struct lane_cursor *cursor)
{
    struct lane *lane = cursor->lane;
    struct pipe *pipe = cursor->pipe;
    if (lane->ready)
        return true;
    if (lane->peer == 0)
        pipe->combined = 0;
    int64_t first_ps = INT64_MAX;
    for (int32_t child = 0; child < cursor->step->receives; child++) {
        const struct connection from = {cursor->connection.lane, cursor->step->receive[child].peer};
        const struct mail *oldest =
            mailbox_oldest(&cursor->simulation->mailbox, connection_key(from));
        const int64_t ready_ps = oldest ? oldest->ready.ps : INT64_MAX;
        if (!(pipe->combined >> child & 1) && ready_ps < first_ps) {
            first_ps = ready_ps;
            pipe->child = child;
        }
    }
    if (first_ps == INT64_MAX) {
        lane->state = LANE_AWAITS_PIECE;
        lane->awaited = ANY_SENDER;
        return false;
    }
    pipe->combined |= UINT64_C(1) << pipe->child;
    return true;
}

void lane_run(struct simulation *simulation, int32_t id)
{
    const struct plan *plan = simulation->plan;
    struct lane *lane = &simulation->lanes[id];
    if (id >= simulation->rank_lanes && simulation->job.emulator) {
        simulation->job.emulator->run(simulation, lane->actor);
        return;
    }
    if (!steps_carry_out(simulation, id))
        return;
    lane->state = LANE_ENDED;
    for (int32_t other = id - lane->number; other < id - lane->number + plan->lanes; other++)
        if (simulation->lanes[other].state == LANE_AWAITS_LANES)
            lane_wake(simulation, other);
}

void lane_deliver(struct simulation *simulation, struct connection connection,
                  const struct mail *mail)
{
    struct lane *lane = &simulation->lanes[connection.lane];
    const bool waiting = lane->state == LANE_AWAITS_PIECE;
    if (waiting && lane->awaited == connection.sender && !lane_is_adaptive(simulation, lane)) {
        lane_accept(simulation, connection.lane, mail);
        if (takes_turns(simulation, lane->actor) && lane->clock.ps > simulation->queue.now_ps)
            lane_wake(simulation, connection.lane);
        else
            lane_run(simulation, connection.lane);
    } else {
        mailbox_put(&simulation->mailbox, connection_key(connection), mail);
        lane->mail++;
        /* An adaptive schedule may by now want this piece instead of the one that it waits for. */
        if (waiting && (lane->awaited == ANY_SENDER || lane_is_adaptive(simulation, lane)))
            lane_wake(simulation, connection.lane);
    }
}
