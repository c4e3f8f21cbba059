/* Credits for a buffer. A sender starts with one for each piece that fits, spends one on each, and
 * gets it back when that piece leaves the buffer.
 *
 * Those that have come back wait among the sender's tokens, in runs: one for each sampled piece and
 * those that trail it. The oldest run counts what has been spent, which may be more than it has. */
#include "bench/model/cursor.h"

/* Most schedules put one message on a connection, and then a short one has nothing to count. */
static bool are_counted(const struct simulation *simulation, const struct piece *piece)
{
    return piece->credits &&
           (piece->count > piece->credits || plan_reuses_connections(simulation->plan));
}

/* From the send of a piece until its credit is back, if it meets no queue. */
static int64_t round_trip_ps(const struct simulation *simulation, const struct shipment *shipment)
{
    const bool from_rank = is_rank(simulation, shipment->connection.sender);
    const bool to_rank = is_rank(simulation, shipment->receiver);
    const int64_t cycles = (from_rank ? 0 : LOGIC_OUTPUT_CYCLES + LOGIC_ARRIVAL_CYCLES) +
                           (to_rank ? 0 : LOGIC_ARRIVAL_CYCLES + LOGIC_CREDIT_CYCLES);
    return sending_ps(simulation, shipment, from_rank) +
           network_flight_ps(simulation, shipment, shipment->bytes) +
           receiving_ps(simulation, shipment, to_rank) +
           network_flight_ps(simulation, shipment, 0) + cycles * simulation->costs->cycle_ps;
}

double credit_pace_ps(const struct lane_cursor *cursor, const struct piece *piece)
{
    if (!are_counted(cursor->simulation, piece))
        return 0;
    return (double)round_trip_ps(cursor->simulation, &piece->shipment) / (double)piece->credits;
}

/* The run that holds the next credit, or NULL if that has not been given back yet. */
static struct mail *next_run(struct mailbox *mailbox, const struct piece *piece)
{
    const int64_t key = ~connection_key(piece->shipment.connection);
    struct mail *run = mailbox_oldest(mailbox, key);
    if (!run) {
        mailbox_put(mailbox, key, &(struct mail){.credits = (int32_t)piece->credits});
        run = mailbox_oldest(mailbox, key);
    }
    while (run && run->spent >= run->credits) {
        const int32_t owed = run->spent - run->credits;
        if ((run = mailbox_move_on(mailbox, run)))
            run->spent = owed;
    }
    return run;
}

/* Pieces come in bursts of as many as there are credits, and so do the credits of a run. */
static struct moment due_in_run(const struct lane_cursor *cursor, const struct piece *piece,
                                const struct mail *run)
{
    const struct simulation *simulation = cursor->simulation;
    struct shipment whole = piece->shipment; /* as those of a run are, though this may be short */
    whole.bytes = simulation->costs->piece_bytes;
    const struct shipment *shipment = &whole;
    struct moment due = run->ready;
    if (run->spent == 0 || due.ps == 0) /* it is the first, or one of those that it started with */
        return due;
    const int64_t credits = piece->credits;
    const double each_ps =
        most(run->pace_ps, (double)work_ps(shipment->protocol->engine, shipment->bytes));
    const double burst_ps = (double)credits * each_ps;
    const double window_ps = most(burst_ps, (double)round_trip_ps(simulation, shipment));
    const int64_t first = ((piece->number - run->spent) % credits + credits) % credits;
    const int64_t windows = (first + run->spent) / credits;
    const int64_t pieces = (first + run->spent) % credits - first;
    const enum expense limit = window_ps > burst_ps ? WAIT_FOR_CREDIT
                               : each_ps == run->pace_ps
                                   ? WAIT_FOR_DEVICE
                                   : engine_wait(&simulation->costs->channel[shipment->kind]);
    moment_pass(cursor->trace, &due,
                due.ps + within_horizon((double)windows * window_ps + (double)pieces * each_ps),
                limit, shipment->connection);
    return due;
}

bool credit_find(const struct lane_cursor *cursor, const struct piece *piece, struct moment *due)
{
    if (!are_counted(cursor->simulation, piece))
        return true;
    const struct mail *run = next_run(&cursor->simulation->mailbox, piece);
    if (run) {
        moment_wait(due, due_in_run(cursor, piece, run));
    } else {
        cursor->lane->state = LANE_AWAITS_TOKEN;
        cursor->lane->awaited = piece->shipment.connection.lane;
    }
    return run;
}

void credit_wait(const struct lane_cursor *cursor, struct moment due)
{
    struct outcome *outcome = &cursor->simulation->outcome;
    struct lane *lane = cursor->lane;
    if (due.ps > lane->clock.ps) {
        outcome->stalls++;
        outcome->stalled_ps += (double)(due.ps - lane->clock.ps);
        lane->clock = due;
    }
    lane->ready = true;
}

void credit_spend(const struct lane_cursor *cursor, const struct piece *piece)
{
    const int64_t key = ~connection_key(piece->shipment.connection);
    if (are_counted(cursor->simulation, piece))
        mailbox_oldest(&cursor->simulation->mailbox, key)->spent +=
            (int32_t)(1 + piece->shipment.trailing);
}

void credit_send(struct simulation *simulation, const struct shipment *shipment, struct moment left,
                 int64_t cost_ps)
{
    const struct emulator *emulator = simulation->job.emulator;
    const bool to_device = !is_rank(simulation, shipment->connection.sender);
    const int64_t cycles = to_device && !emulator ? LOGIC_ARRIVAL_CYCLES : 0;
    struct mail run = {left, (double)cost_ps, .credits = (int32_t)(1 + shipment->trailing)};
    moment_pass(simulation->job.trace, &run.ready,
                left.ps + network_flight_ps(simulation, shipment, 0) +
                    cycles * simulation->costs->cycle_ps,
                WAIT_FOR_CREDIT, shipment->connection);
    if (to_device && emulator)
        emulator->take_credit(simulation, shipment->connection, run.ready);
    else
        flow_give_token(simulation, shipment->connection, &run);
}

void credit_return(const struct lane_cursor *cursor, const struct piece *piece, int64_t cost_ps)
{
    struct simulation *simulation = cursor->simulation;
    if (!are_counted(simulation, piece))
        return;
    struct moment left = cursor->lane->clock;
    if (!cursor->rank)
        moment_pass(cursor->trace, &left,
                    left.ps + LOGIC_CREDIT_CYCLES * simulation->costs->cycle_ps, WAIT_FOR_CREDIT,
                    piece->shipment.connection);
    credit_send(simulation, &piece->shipment, left, cost_ps);
}

void credit_note_buffer(const struct lane_cursor *cursor, const struct piece *piece)
{
    struct simulation *simulation = cursor->simulation;
    int32_t *peak = &simulation->outcome.peak_packets;
    if (*peak > cursor->lane->mail || *peak == piece->credits)
        return;
    const int64_t now_ps =
        larger(cursor->lane->clock.ps, simulation->processors[cursor->lane->actor].free_ps);
    *peak = (int32_t)larger(*peak,
                            1 + mailbox_count(&simulation->mailbox,
                                              connection_key(piece->shipment.connection), now_ps));
}
