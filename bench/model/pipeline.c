/* In a train, a lane handles only a few of a pipeline's pieces one by one. Its work on the others
 * is a stream on its processor, which must end before it takes up the next sample. */
#include "bench/model/cursor.h"

void pipeline_trail(const struct lane_cursor *cursor, const struct piece *piece, int64_t cost_ps)
{
    struct pipe *pipe = cursor->pipe;
    cursor->simulation->recalled |= cursor->rank && cost_ps > 0;
    if (cost_ps > 0)
        processor_add(&cursor->simulation->processors[cursor->lane->actor], &pipe->stream,
                      piece->shipment.trailing, (double)cost_ps, pipe->pace_ps);
    pipe->turn_ps += (double)cost_ps;
    pipe->streamed = (int32_t)larger(pipe->streamed, piece->number);
    cursor->lane->streaming = true;
}

/* The pace leaves out the other lanes' turns. Too fast a guess is put right by the next sample,
 * whereas too slow a one would leave processors idle all the way down the pipeline. */
double pipeline_trail_send(const struct lane_cursor *cursor, const struct piece *piece,
                           int64_t cost_ps)
{
    struct pipe *pipe = cursor->pipe;
    pipe->pace_ps = most(pipe->pace_ps, credit_pace_ps(cursor, piece));
    pipeline_trail(cursor, piece, cost_ps);
    const int32_t still_to_send = cursor->step->sends - 1 - cursor->lane->peer;
    return most(pipe->pace_ps, pipe->turn_ps + (double)(still_to_send * cost_ps));
}

bool pipeline_finish(struct lane_cursor *cursor)
{
    struct processor *processor = &cursor->simulation->processors[cursor->lane->actor];
    const struct step *step = cursor->step;
    const bool combines = step->receives && step->receive[step->receives - 1].combine;
    for (cursor->turn_end_ps = -1; cursor_catch_up(cursor);) {
        const int64_t until_ps =
            processor_finish(processor, &cursor->pipe->stream, cursor->lane->clock.ps);
        if (until_ps == cursor->lane->clock.ps) {
            if (cursor->pipe->turn_ps > 0)
                processor->free_ps = larger(processor->free_ps, until_ps);
            cursor->lane->streaming = false;
            cursor->pipe->turn_ps = 0;
            cursor->pipe->streamed = 0;
            return true;
        }
        cursor_spend(cursor, until_ps, cursor_expense(cursor, combines));
    }
    return false;
}

/* Each takes as long to come back as the timed piece did. A later sample would be a poor guide,
 * since the lane's peers get to it by the same guess. */
void pipeline_repeat_round_trip(const struct lane_cursor *cursor, const struct piece *piece)
{
    struct pipe *pipe = cursor->pipe;
    const int64_t now_ps = cursor->lane->clock.ps;
    if (piece->number == TIMED_PIECE)
        pipe->loop_ps = (double)(now_ps - pipe->sent_ps) / cursor->step->window;
    pipe->pace_ps = pipe->loop_ps;
    cursor_spend(cursor, now_ps + within_horizon((double)piece->shipment.trailing * pipe->loop_ps),
                 WAIT_FOR_CREDIT);
}
