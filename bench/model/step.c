/* Carries out a step, one send or receive of one piece at a time. Whatever has to wait returns
 * false, and is tried again from the top when the lane next runs.
 *
 * The commonest step is *plain*: an exchange of single eager packets between ranks that share
 * nothing, with no trace or data. Most of what follows cannot apply to one, so it is
 * compiled a second time with that left out, which doubles the speed of a large barrier. */
#include "bench/model/piece.h"

static bool is_plain(const struct simulation *simulation, const struct step *step)
{
    int64_t longest = 0;
    for (int32_t i = 0; i < step->sends; i++)
        longest = larger(longest, step->send[i].span.count);
    for (int32_t i = 0; i < step->receives; i++)
        longest = larger(longest, step->receive[i].span.count);
    return longest <= simulation->plain_count && !step->segment && !step->relay &&
           !step->copy.count;
}

static inline const struct plain_costs *plain_costs(struct simulation *simulation, int64_t bytes)
{
    const struct costs *costs = simulation->costs;
    const struct protocol *eager = costs->channel[CHANNEL_RANK_TO_RANK].protocol;
    if (simulation->plain.bytes != bytes)
        simulation->plain =
            (struct plain_costs){bytes, work_ps(eager->send, bytes), work_ps(eager->receive, bytes),
                                 bytes > 0 ? work_ps(costs->reduce, bytes) : 0};
    return &simulation->plain;
}

/* Has the lane's processor do `cost_ps` of work. */
SPECIALISED void work(struct lane_cursor *cursor, int64_t cost_ps, enum expense expense,
                      const bool plain)
{
    struct simulation *simulation = cursor->simulation;
    struct lane *lane = cursor->lane;
    struct processor *processor = &simulation->processors[lane->actor];
    if (cursor->rank && cost_ps == 0) /* the NIC or the card does it all */
        return;
    int64_t start_ps = larger(lane->clock.ps, processor->free_ps);
    if (!plain && processor->streams)
        processor_flow(processor, start_ps);
    else if (cursor->rank)
        start_ps = cpu_recall(simulation, lane->actor, start_ps);
    if (!cursor->rank)
        start_ps = logic_edge_ps(simulation->costs, start_ps);
    cursor_spend(cursor, start_ps, cursor->rank ? WAIT_FOR_CPU : WAIT_FOR_DEVICE);
    cursor_spend(cursor, start_ps + cost_ps, expense);
    if (simulation->calm_ps && cursor->rank)
        cursor_spend(cursor, cpu_finish_ps(simulation, lane->actor, start_ps, cost_ps),
                     EXPENSE_HOST);
    processor->busy_ps += cost_ps;
    cursor->turn_end_ps = processor->free_ps = lane->clock.ps;
    if (lane->clock.ps >= HORIZON_PS)
        simulation->overrun = true;
}

static void unpack(const struct lane_cursor *cursor, struct span span, bool combine)
{
    vectors_apply(cursor->simulation->job.vectors, cursor->lane->actor, span, cursor->pipe->parcel,
                  combine);
    pool_free(cursor->pipe->parcel);
    cursor->pipe->parcel = NULL;
}

static bool passes_gpu_bus(const struct lane_cursor *cursor, const struct shipment *shipment)
{
    const struct simulation *simulation = cursor->simulation;
    return cursor->rank && simulation->gpus.count &&
           !(simulation->costs->gpus_joined && shipment->kind == CHANNEL_WITHIN_NODE);
}

/* Hands a piece to the network, with all that may go with it. */
static void ship(struct lane_cursor *cursor, struct piece *piece, int64_t cost_ps)
{
    struct simulation *simulation = cursor->simulation;
    struct shipment *shipment = &piece->shipment;
    if (shipment->trailing)
        shipment->pace_ps = pipeline_trail_send(cursor, piece, cost_ps);
    if (piece->credits)
        credit_spend(cursor, piece);
    if (simulation->job.vectors)
        shipment->parcel = pack(cursor, piece->span);
    struct moment fetched = cursor->lane->clock;
    if (passes_gpu_bus(cursor, shipment))
        moment_pass(cursor->trace, &fetched,
                    network_use_gpu(simulation, shipment, false, fetched.ps), EXPENSE_BUS,
                    shipment->connection);
    const struct moment left = network_send(simulation, shipment, fetched);
    if (shipment->protocol->waits) {
        moment_wait(&cursor->pipe->flushed, left);
        cursor->lane->flushing = true;
    }
}

SPECIALISED bool send(struct lane_cursor *cursor, int64_t count, const bool plain)
{
    struct lane *lane = cursor->lane;
    const struct step *step = cursor->step;
    if (!plain && !cursor->rank)
        return transmit(cursor, count);
    struct piece piece;
    find_piece(cursor, &step->send[lane->peer], true, count, &piece, plain);
    const struct shipment *shipment = &piece.shipment;
    /* A short message must not overtake a long one of the same step. */
    if (!plain && lane->flushing && !shipment->protocol->waits && lane->peer > 0 &&
        step->send[lane->peer - 1].peer == shipment->receiver)
        moment_wait(&lane->clock, cursor->pipe->flushed);
    if (!plain && (!flow_may_send(cursor, &piece) || !take_turn(cursor, &piece)))
        return false;

    const int64_t cost_ps = plain ? plain_costs(cursor->simulation, shipment->bytes)->send_ps
                                  : sending_ps(cursor->simulation, shipment, true);
    if (!plain && step->window && lane->peer == 0)
        cursor->pipe->sent_ps = lane->clock.ps;
    const int64_t completion_ps = cursor->simulation->costs->channel[shipment->kind].completion_ps;
    work(cursor, cost_ps, cursor_expense(cursor, false), plain);
    if (plain)
        network_send_packet(cursor->simulation, lane->actor, shipment->receiver, shipment->bytes,
                            lane->clock.ps);
    else
        ship(cursor, &piece, cost_ps + completion_ps);
    work(cursor, completion_ps, EXPENSE_HOST, plain);

    lane->ready = false;
    if (++lane->peer == step->sends)
        end_sends(cursor, &piece, plain);
    return !cursor->simulation->overrun;
}

/* A CPU reduces or copies no faster than the memory that its node shares. Returns what that takes
 * it alone. */
static int64_t work_on_memory(struct lane_cursor *cursor, struct work rate,
                              const struct shipment *shipment, enum expense expense)
{
    const int64_t traffic_ps = memory_ps(cursor->simulation->costs, shipment->bytes);
    const int64_t cost_ps = larger(work_ps(rate, shipment->bytes), traffic_ps);
    work(cursor, cost_ps, expense, false);
    if (traffic_ps > 0) {
        struct shipment traffic = *shipment;
        traffic.connection = (struct connection){cursor->connection.lane, cursor->lane->actor};
        traffic.pace_ps = most(cursor->pipe->pace_ps, (double)cost_ps);
        cursor_spend(
            cursor,
            network_use_memory(cursor->simulation, &traffic, cursor->lane->clock.ps - cost_ps),
            expense);
    }
    return cost_ps;
}

/* Makes the lane `ready` with the next piece from `sender`, or else has it wait for that. */
SPECIALISED bool take_mail(const struct lane_cursor *cursor, int32_t sender)
{
    struct lane *lane = cursor->lane;
    const struct connection connection = {cursor->connection.lane, sender};
    struct mail mail;
    if (!lane->mail ||
        !mailbox_take(&cursor->simulation->mailbox, connection_key(connection), &mail)) {
        lane->state = LANE_AWAITS_PIECE;
        lane->awaited = sender;
        return false;
    }
    lane->mail--;
    lane_accept(cursor->simulation, connection.lane, &mail);
    return true;
}

/* A piece enters the GPU as it arrives, unless others are in its way. */
static void enter_gpu(const struct lane_cursor *cursor, struct shipment shipment)
{
    const int64_t cost_ps = gpu_ps(cursor->simulation->costs, shipment.bytes);
    shipment.pace_ps = most(cursor->pipe->pace_ps, (double)cost_ps);
    const int64_t start_ps =
        network_use_gpu(cursor->simulation, &shipment, true, cursor->lane->clock.ps - cost_ps);
    cursor_spend(cursor, start_ps + cost_ps, EXPENSE_BUS);
}

/* A card reads its host's piece beside the next, so that one's pass frees the room of both. */
static void free_room(const struct lane_cursor *cursor, const struct piece *piece, int64_t cost_ps,
                      bool joins_host)
{
    if (joins_host && cursor->lane->peer == 0)
        return;
    credit_return(cursor, piece, cost_ps);
    if (joins_host && cursor->lane->peer == 1) {
        struct piece hosts;
        find_piece(cursor, cursor->step->receive, false, piece->count, &hosts, false);
        credit_return(cursor, &hosts, cost_ps);
    }
}

/* Takes a piece that has come from the network, with all that may go with it. */
static bool unload(struct lane_cursor *cursor, const struct piece *piece, int64_t cost_ps,
                   bool combine)
{
    const struct shipment *shipment = &piece->shipment;
    if (!take_turn(cursor, piece))
        return false;
    const bool joins_host =
        !cursor->rank && plan_joins_host(cursor->simulation->plan, cursor->step);
    if (piece->credits && !cursor->rank)
        credit_note_buffer(cursor, piece);
    if (passes_gpu_bus(cursor, shipment))
        enter_gpu(cursor, *shipment);
    if (joins_host && cursor->lane->peer == 0)
        cost_ps = 0;
    else
        work(cursor, cost_ps, cursor_expense(cursor, combine && !cursor->rank), false);
    if (combine && cursor->rank && shipment->bytes > 0)
        cost_ps +=
            work_on_memory(cursor, cursor->simulation->costs->reduce, shipment, EXPENSE_ARITHMETIC);
    if (cursor->simulation->job.vectors && cursor->pipe->parcel)
        unpack(cursor, piece->span, combine);
    if (piece->credits)
        free_room(cursor, piece, cost_ps, joins_host);
    if (shipment->trailing)
        pipeline_trail(cursor, piece, cost_ps);
    return true;
}

SPECIALISED bool receive(struct lane_cursor *cursor, int64_t count, const bool plain)
{
    struct lane *lane = cursor->lane;
    const struct step *step = cursor->step;
    const bool free_order = !plain && lane_has_free_order(cursor);
    if (free_order && !lane_choose_child(cursor))
        return false;
    const struct transfer *transfer = &step->receive[free_order ? cursor->pipe->child : lane->peer];
    const bool arrived = lane->ready || take_mail(cursor, transfer->peer);
    if (!plain && !arrived)
        return false;
    struct piece piece;
    find_piece(cursor, transfer, false, count, &piece, plain);
    const int64_t bytes = piece.shipment.bytes;
    const struct plain_costs *known = plain ? plain_costs(cursor->simulation, bytes) : NULL;
    const int64_t cost_ps = plain ? known->receive_ps + (transfer->combine ? known->reduce_ps : 0)
                                  : receiving_ps(cursor->simulation, &piece.shipment, cursor->rank);
    if (!arrived) {
        lane->owed_ps = lane->peer == step->receives - 1 ? cost_ps : 0;
        return false;
    }
    if (plain)
        work(cursor, cost_ps, EXPENSE_HOST, plain);
    else if (!unload(cursor, &piece, cost_ps, transfer->combine))
        return false;

    lane->ready = false;
    if (++lane->peer < step->receives)
        return true;
    lane->peer = 0;
    lane->received = (int32_t)(piece.number + piece.shipment.trailing + 1);
    if (!plain && count > 1 && !(step->relay && step->sends)) {
        cursor->turn_end_ps = -1;
        cursor->pipe->pace_ps = 0;
        if (step->window)
            pipeline_repeat_round_trip(cursor, &piece);
    }
    return true;
}

static bool copy_locally(struct lane_cursor *cursor)
{
    const struct simulation *simulation = cursor->simulation;
    const struct local_copy *copy = &cursor->step->copy;
    if (!cursor_catch_up(cursor))
        return false;
    const struct shipment data = {.bytes = copy->count * simulation->plan->element_bytes};
    work_on_memory(cursor, plan_copy_work(simulation->plan, copy), &data, EXPENSE_HOST);
    if (simulation->job.vectors)
        vectors_copy(simulation->job.vectors, cursor->lane->actor, copy);
    return true;
}

/* Waits for the lanes that must end first, and invites the step's senders. */
static bool enter(const struct lane_cursor *cursor, int64_t incoming)
{
    struct lane *lane = cursor->lane;
    for (uint32_t after = cursor->step->after; after; after &= after - 1) {
        const struct lane *other = lane - lane->number + __builtin_ctz(after);
        if (other->state != LANE_ENDED) {
            lane->state = LANE_AWAITS_LANES;
            return false;
        }
        moment_wait(&lane->clock, other->clock);
    }
    for (int32_t peer = 0; cursor->rank && peer < cursor->step->receives; peer++) {
        struct piece piece;
        find_piece(cursor, &cursor->step->receive[peer], false, incoming, &piece, false);
        flow_invite(cursor, &piece);
    }
    lane->entered = true;
    return true;
}

static inline int64_t lead_of(const struct lane_cursor *cursor)
{
    return cursor->rank ? step_lead(cursor->step)
                        : plan_device_lead(cursor->simulation->plan, cursor->step);
}

static inline void end_step(struct lane *lane)
{
    lane->entered = lane->flushing = lane->ready = false;
    lane->sent = lane->received = lane->peer = 0;
}

SPECIALISED bool carry_out(struct lane_cursor *cursor, const bool plain)
{
    struct lane *lane = cursor->lane;
    const struct step *step = cursor->step;
    const int64_t outgoing = plain ? step->sends > 0 : step_pieces_sent(step);
    const int64_t incoming = plain ? step->receives > 0 : step_pieces_received(step);
    if (!plain && ((!lane->entered && !enter(cursor, incoming)) ||
                   (step->copy.count && !copy_locally(cursor))))
        return false;
    while (lane->sent < outgoing || lane->received < incoming) {
        const bool sending =
            lane->sent < outgoing &&
            (plain || lane->received >= incoming || lane->sent < lane->received + lead_of(cursor));
        if (!(sending ? send(cursor, outgoing, plain) : receive(cursor, incoming, plain)))
            return false;
    }
    if (!plain && lane->streaming && !pipeline_finish(cursor))
        return false;
    if (!plain && lane->flushing)
        moment_wait(&lane->clock, cursor->pipe->flushed);
    end_step(lane);
    return !cursor->simulation->overrun;
}

static inline struct lane_cursor plain_cursor(struct simulation *simulation, int32_t id)
{
    return (struct lane_cursor){simulation, &simulation->lanes[id], .step = &simulation->step,
                                .connection = {id, -1}, .rank = true};
}

__attribute__((flatten, noinline)) static bool carry_out_any(struct simulation *simulation,
                                                             int32_t id, const struct step *step)
{
    struct lane_cursor cursor = cursor_of(simulation, id, step);
    return carry_out(&cursor, false);
}

static inline bool carry_out_step(struct simulation *simulation, int32_t id,
                                  const struct step *step)
{
    if (simulation->plain_count < 0 || !is_plain(simulation, step))
        return carry_out_any(simulation, id, step);
    struct lane_cursor cursor = plain_cursor(simulation, id);
    return carry_out(&cursor, true);
}

/* Ends a step that lacked only the piece which has now come, without working it out again. */
static inline void pay_owed(struct simulation *simulation, int32_t id)
{
    struct lane_cursor cursor = plain_cursor(simulation, id);
    work(&cursor, cursor.lane->owed_ps, EXPENSE_HOST, true);
    cursor.lane->owed_ps = 0;
    end_step(cursor.lane);
}

/* Gives a held step twice the room, up to the plan's width. */
static void widen(const struct simulation *simulation, struct step *held)
{
    held->room = (int32_t)smaller(larger(2 * (int64_t)held->room, 2), simulation->plan->width);
    held->send = POOL_NEW(simulation->pool, struct transfer, 2 * held->room);
    held->receive = held->send + held->room;
}

/* A lane's present step, or NULL if it has ended. */
static inline const struct step *step_of(struct simulation *simulation, int32_t id)
{
    const struct plan *plan = simulation->plan;
    const struct lane *lane = &simulation->lanes[id];
    struct step *step = simulation->held_steps ? &simulation->held_steps[id] : &simulation->step;
    if (simulation->held_steps && lane->entered)
        return step;
    if (!step->room)
        widen(simulation, step);
    while (schedule_step(plan, lane->actor, lane->number, lane->index, step)) {
        if (!step->overfull || step->room == plan->width)
            return step;
        widen(simulation, step);
    }
    return NULL;
}

bool steps_carry_out(struct simulation *simulation, int32_t id)
{
    struct lane *lane = &simulation->lanes[id];
    if (lane->owed_ps) {
        pay_owed(simulation, id);
        lane->index++;
    }
    for (lane->state = LANE_ACTIVE;; lane->index++) {
        if (lane_is_adaptive(simulation, lane) && !lane->entered && !lane_adapt(simulation, id))
            return false;
        const struct step *step = step_of(simulation, id);
        if (!step)
            return true;
        if (!carry_out_step(simulation, id, step))
            return false;
    }
}
