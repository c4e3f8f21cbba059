/* The boards in the engine's event queue. A board has an event for each cycle in which it works,
 * and none while it sleeps. */
#include "bench/rtl/rtl.h"

#include "bench/rtl/board.h"
#include "bench/rtl/cache.h"

/* A cycle of 512 bits takes about as long as so many of the engine's events. */
enum {
    EVENTS_PER_WORD = 10
};

struct emulation {
    struct rack rack;
    int32_t count;
    struct board *boards;
};

static struct board *board_of(const struct simulation *simulation, int32_t device)
{
    const struct emulation *emulation = simulation->hardware;
    return &emulation->boards[device - simulation->plan->ranks];
}

/* A cycle is run a picosecond after it begins, by when all that comes on its edge is there. */
static void wake(struct simulation *simulation, struct board *board, int64_t time_ps)
{
    if (time_ps >= board->wake_ps)
        return;
    const int64_t earliest_ps = larger(simulation->queue.now_ps, board->cycle_ps + 1);
    const int64_t edge_ps = logic_edge_ps(simulation->costs, larger(time_ps, earliest_ps));
    if (edge_ps >= board->wake_ps)
        return;
    board->wake_ps = edge_ps;
    simulation_push(simulation,
                    (struct event){.time_ps = edge_ps + 1,
                                   .to = board->program->actor * simulation->plan->lanes,
                                   .link = EVENT_WAKE});
}

static void run(struct simulation *simulation, int32_t device)
{
    struct board *board = board_of(simulation, device);
    const int64_t now_ps = simulation->queue.now_ps - 1;
    if (now_ps != board->wake_ps) /* it has been woken sooner since */
        return;
    board->wake_ps = INT64_MAX;
    wake(simulation, board, board_cycle(board, now_ps));
}

static struct delivery *new_delivery(struct board *board, struct delivery delivery)
{
    struct delivery *made = free_list_take(&board->rack->deliveries);
    *made = delivery;
    wake(board->rack->simulation, board, delivery.due.ps);
    return made;
}

static void take_packet(struct simulation *simulation, struct connection connection,
                        const struct mail *mail, int64_t bytes)
{
    const int32_t lanes = simulation->plan->lanes;
    struct board *board = board_of(simulation, connection.lane / lanes);
    const struct routes inbound = board->program->inbound;
    const int32_t channel = routes_find(inbound, connection.sender, connection.lane % lanes);
    struct board_port *port = &board->ports[inbound.at[channel].port];
    struct delivery **link = port->first ? &port->last->next : &port->first;
    *link = port->last =
        new_delivery(board, (struct delivery){NULL, mail->ready, channel, bytes, mail->parcel});
}

static void take_credit(struct simulation *simulation, struct connection connection,
                        struct moment due)
{
    const int32_t lanes = simulation->plan->lanes;
    struct board *board = board_of(simulation, connection.sender);
    const int32_t channel =
        routes_find(board->program->outbound, connection.lane / lanes, connection.lane % lanes);
    struct delivery **link = &board->credits;
    while (*link && (*link)->due.ps <= due.ps)
        link = &(*link)->next;
    *link = new_delivery(board, (struct delivery){*link, due, .channel = channel});
}

static void destroy_boards(const struct emulation *emulation)
{
    for (int32_t i = 0; i < emulation->count && emulation->boards[i].instance; i++)
        emulation->rack.shim->destroy(emulation->boards[i].instance);
}

static int open_boards(struct simulation *simulation, struct error *error)
{
    const struct plan *plan = simulation->plan;
    struct emulation *emulation = simulation->hardware =
        POOL_NEW(simulation->pool, struct emulation, 1);
    struct rack *rack = &emulation->rack;
    *rack = (struct rack){
        .simulation = simulation,
        .deliveries = {.pool = simulation->pool, .item_bytes = sizeof(struct delivery)},
        .stall_chance = simulation->job.emulator->stall_chance,
    };
    if (firmware_compile(simulation->pool, plan, &rack->firmware, error) < 0 ||
        !(rack->shim = cache_load(&rack->firmware.configuration, error)))
        return -1;
    emulation->count = plan_devices(plan);
    emulation->boards = POOL_NEW(simulation->pool, struct board, emulation->count);
    for (int32_t i = 0; i < emulation->count; i++) {
        struct board *board = &emulation->boards[i];
        *board =
            (struct board){rack, &rack->firmware.programs[i], .cycle_ps = -1, .wake_ps = INT64_MAX};
        if (board_open(board, error) < 0) {
            destroy_boards(emulation);
            return -1;
        }
        wake(simulation, board, 0);
    }
    return 0;
}

static int close_boards(struct simulation *simulation, struct error *error)
{
    const struct emulation *emulation = simulation->hardware;
    const struct plan *plan = simulation->plan;
    int64_t *busy_ps = &simulation->outcome.busy_ps[RESOURCE_DEVICE];
    int status = 0;
    for (int32_t i = emulation->count - 1; i >= 0; i--) {
        const struct board *board = &emulation->boards[i];
        const int64_t cycles = larger(board->receiving_cycles, board->transmitting_cycles);
        *busy_ps = larger(*busy_ps, cycles * simulation->costs->cycle_ps);
        if (!board_is_done(board) && !simulation->overrun)
            status = error_set(error, "deadlock: device %d has descriptors left", i);
    }
    for (int32_t id = simulation->rank_lanes; id < plan->actors * plan->lanes; id++)
        simulation->lanes[id].state = LANE_ENDED;
    destroy_boards(emulation);
    return status;
}

const struct emulator rtl_emulator = {
    .open = open_boards,
    .take_packet = take_packet,
    .take_credit = take_credit,
    .run = run,
    .close = close_boards,
};

int rtl_admit(const struct plan *plan, struct error *error)
{
    struct pool pool;
    struct firmware firmware;
    pool_open(&pool);
    const int status =
        plan->actors > plan->ranks ? firmware_compile(&pool, plan, &firmware, error) : 0;
    pool_close(&pool);
    return status;
}

void rtl_add_effort(const struct plan *plan, int64_t calls, struct effort *effort)
{
    struct pool pool;
    struct firmware firmware;
    struct error unused;
    if (plan->actors == plan->ranks)
        return;
    pool_open(&pool);
    (void)firmware_compile(&pool, plan, &firmware, &unused);
    const struct configuration *each = &firmware.configuration;
    effort->shortcuts.whole_events += firmware.words * EVENTS_PER_WORD;
    effort->events += (double)calls * firmware.words * EVENTS_PER_WORD;
    effort->bytes += (double)plan_devices(plan) *
                     (double)((each->ports + 1) * each->buffer_bytes + each->memory_bytes);
    pool_close(&pool);
}
