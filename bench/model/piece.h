/* Which piece a lane handles next, and when: what step.c and transmit.c share. The former says what
 * `plain` means. */
#ifndef BENCH_MODEL_PIECE_H
#define BENCH_MODEL_PIECE_H

#include "bench/model/cursor.h"

/* The lane's next piece of `count` in a transfer. */
SPECIALISED void find_piece(const struct lane_cursor *cursor, const struct transfer *transfer,
                            bool sending, int64_t count, struct piece *piece, const bool plain)
{
    const struct simulation *simulation = cursor->simulation;
    const struct plan *plan = simulation->plan;
    const struct step *step = cursor->step;
    const int32_t sender = sending ? cursor->lane->actor : transfer->peer;
    const int32_t receiver = sending ? transfer->peer : cursor->lane->actor;
    const enum channel_kind kind =
        plain ? CHANNEL_RANK_TO_RANK : plan_channel(plan, sender, receiver);
    const struct channel *channel = &simulation->costs->channel[kind];
    piece->span = (struct span){transfer->span.offset, transfer->span.count};
    piece->count = count;
    piece->credits = channel->credits;
    piece->number = 0;
    int64_t first_count = transfer->span.count, trailing = 0;
    if (!plain && count > 1) {
        piece->number = sending ? cursor->lane->sent : cursor->lane->received;
        piece->span = span_piece(transfer->span, step->segment, piece->number);
        trailing =
            engine_next_sample(simulation->head.pieces, piece->number, count) - piece->number - 1;
        first_count = step->segment;
    }
    /* A pipeline keeps to one protocol, so that its short last piece cannot overtake. */
    const bool is_long = !plain && first_count * plan->element_bytes > channel->short_bytes;
    piece->shipment = (struct shipment){
        .connection = {sending ? receiver * plan->lanes + step->to_lane : cursor->connection.lane,
                       sender},
        .receiver = receiver,
        .kind = kind,
        .protocol = &channel->protocol[is_long],
        .bytes = piece->span.count * plan->element_bytes,
        .trailing = trailing,
        .one_of_many = count >= MANY_PIECES,
    };
}

/* False if the lane has to wait: for the pieces that trailed the last, or for the present. */
static inline bool take_turn(struct lane_cursor *cursor, const struct piece *piece)
{
    if (cursor->lane->streaming && piece->number > cursor->pipe->streamed &&
        !pipeline_finish(cursor))
        return false;
    return cursor_catch_up(cursor);
}

/* A copy of the actor's data, for a message to carry. */
static inline void *pack(const struct lane_cursor *cursor, struct span span)
{
    const struct vectors *vectors = cursor->simulation->job.vectors;
    void *parcel = pool_raw_block(cursor->simulation->pool, vectors_bytes(vectors, span));
    vectors_read(vectors, cursor->lane->actor, span, parcel);
    return parcel;
}

/* Moves on to the next piece, once all peers have been sent this one. */
SPECIALISED void end_sends(struct lane_cursor *cursor, const struct piece *piece, const bool plain)
{
    cursor->lane->peer = 0;
    cursor->lane->sent = (int32_t)(piece->number + piece->shipment.trailing + 1);
    if (!plain && piece->count > 1) {
        cursor->turn_end_ps = -1;
        cursor->pipe->pace_ps = cursor->step->relay ? 0 : cursor->pipe->pace_ps;
    }
}

/* A device's lane hands a piece for all its peers to the transmitter, and goes on while that sends
 * one copy after another, or one for all. */
bool transmit(struct lane_cursor *cursor, int64_t count);

#endif
