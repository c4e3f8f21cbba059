/* How a device sends a piece. */
#include "bench/model/piece.h"

/* The last peer's credit tends to come last, so that a lane which waits for that is woken least. */
static bool await_credits(const struct lane_cursor *cursor, int64_t count)
{
    struct moment due = cursor->lane->clock;
    for (int32_t peer = cursor->step->sends - 1; peer >= 0; peer--) {
        struct piece piece;
        find_piece(cursor, &cursor->step->send[peer], true, count, &piece, false);
        if (!credit_find(cursor, &piece, &due))
            return false;
        if (piece.shipment.trailing)
            cursor->pipe->pace_ps = most(cursor->pipe->pace_ps, credit_pace_ps(cursor, &piece));
    }
    credit_wait(cursor, due);
    return true;
}

__attribute__((flatten)) bool transmit(struct lane_cursor *cursor, int64_t count)
{
    struct simulation *simulation = cursor->simulation;
    const struct costs *costs = simulation->costs;
    const struct step *step = cursor->step;
    struct piece piece;
    find_piece(cursor, step->send, true, count, &piece, false);
    if (simulation->plan->lanes > 1) /* the other may yet ask for the transmitter before it */
        cursor->turn_end_ps = -1;
    if ((!cursor->lane->ready && !await_credits(cursor, count)) || !take_turn(cursor, &piece))
        return false;
    if (piece.shipment.trailing)
        pipeline_trail(cursor, &piece, 0);
    const int64_t copy_ps = logic_send_ps(costs, piece.shipment.bytes);
    double pace_ps = most(cursor->pipe->pace_ps, cursor->pipe->turn_ps);
    cursor_spend(cursor,
                 network_use_transmitter(simulation, &piece.shipment, cursor->lane->clock.ps,
                                         step->multicast ? copy_ps : step->sends * copy_ps,
                                         &pace_ps),
                 WAIT_FOR_DEVICE);
    const int32_t multicast = step->multicast ? network_new_multicast(simulation) : 0;
    for (int32_t peer = 0; peer < step->sends; peer++) {
        find_piece(cursor, &step->send[peer], true, count, &piece, false);
        credit_spend(cursor, &piece);
        piece.shipment.pace_ps = piece.shipment.trailing ? pace_ps : 0;
        piece.shipment.multicast = multicast;
        piece.shipment.parcel = simulation->job.vectors ? pack(cursor, piece.span) : NULL;
        struct moment out = cursor->lane->clock;
        moment_pass(cursor->trace, &out,
                    out.ps + (step->multicast ? 1 : peer + 1) * copy_ps +
                        LOGIC_OUTPUT_CYCLES * costs->cycle_ps,
                    EXPENSE_WIRE, piece.shipment.connection);
        network_send(simulation, &piece.shipment, out);
    }
    cursor_spend(cursor, cursor->lane->clock.ps + LOGIC_ISSUE_CYCLES * costs->cycle_ps,
                 EXPENSE_WIRE);
    cursor->lane->ready = false;
    end_sends(cursor, &piece, false);
    return !simulation->overrun;
}
