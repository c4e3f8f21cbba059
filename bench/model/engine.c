/* Sets a simulation up, runs its events and reads off the outcome. */
#include "bench/model/passage.h"

#include "bench/check/check.h"
#include "bench/model/bundle.h"

enum {
    MOST_HELD_STEPS = 1 << 14, /* more would miss the cache, and be slower than working them out */
};

static struct resource_set new_resources(struct pool *pool, int64_t count)
{
    return (struct resource_set){POOL_NEW(pool, struct resource, count),
                                 POOL_NEW(pool, int32_t, count), count};
}

static int64_t engine_count(const struct plan *plan, enum channel_kind kind)
{
    const int64_t local = plan->ranks_per_node > 1 ? plan->ranks : 0;
    const int64_t owners = kind == CHANNEL_WITHIN_NODE
                               ? local
                               : (int64_t)plan->topology->nodes * plan->topology->rails;
    return owners * plan->costs->channel[kind].engines;
}

static int64_t link_count(const struct plan *plan)
{
    return (int64_t)plan->topology->links * plan->topology->rails;
}

static int64_t port_count(const struct plan *plan)
{
    return (int64_t)plan_devices(plan) * plan->costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines;
}

/* None, unless some engines are slower than a link. */
static int64_t receiver_count(const struct plan *plan)
{
    const struct costs *costs = plan->costs;
    for (enum channel_kind kind = 0; kind < CHANNEL_COUNT; kind++)
        for (int size = 0; costs->channel[kind].medium == MEDIUM_NETWORK && size < 2; size++)
            if (costs->channel[kind].protocol[size].engine.byte_ps > costs->link_byte_ps)
                return (int64_t)plan->topology->nodes * plan->topology->rails;
    return 0;
}

int64_t engine_memory_bytes(const struct plan *plan)
{
    int64_t resources = (int64_t)plan->actors + link_count(plan);
    resources += plan_devices(plan) + port_count(plan);
    for (enum channel_kind kind = 0; kind < CHANNEL_COUNT; kind++)
        resources += engine_count(plan, kind);
    return (int64_t)plan->actors * plan->lanes * (int64_t)sizeof(struct lane) +
           resources * (int64_t)sizeof(struct resource);
}

static int64_t longest_plain_span(const struct model_job *job)
{
    const struct costs *costs = job->plan->costs;
    const struct channel *channel = &costs->channel[CHANNEL_RANK_TO_RANK];
    if (job->plan->actors > job->plan->ranks || job->trace || job->vectors ||
        costs->memory_byte_ps > 0 || costs->gpu_byte_ps > 0 ||
        channel->protocol->engine.byte_ps > costs->link_byte_ps)
        return -1;
    const int64_t packet_bytes = smaller(channel->short_bytes, costs->mtu_bytes);
    return (channel->fetch_ps ? smaller(packet_bytes, channel->inline_bytes) : packet_bytes) /
           job->plan->element_bytes;
}

static struct simulation *new_simulation(struct pool *pool, const struct model_job *job)
{
    const struct plan *plan = job->plan;
    const int64_t lanes = (int64_t)plan->actors * plan->lanes;
    const bool shared = plan->ranks_per_node > 1 || (plan->lanes > 1 && !engine_is_hands_off(plan));
    struct simulation *simulation = POOL_NEW(pool, struct simulation, 1);
    *simulation = (struct simulation){
        .job = *job,
        .plan = plan,
        .costs = plan->costs,
        .topology = plan->topology,
        .pool = pool,
        .step = step_for(pool, plan),
        .head = engine_head(plan, job->detail, &job->noise),
        .shared = shared,
        .limit_ps = job->give_up_ps ? smaller(job->give_up_ps, HORIZON_PS) : HORIZON_PS,
        .plain_count = shared ? -1 : longest_plain_span(job),
        .plain.bytes = -1,
        .site = POOL_NEW(pool, int32_t, plan->actors),
        .rail = plan_rails(pool, plan),
        .twin_links =
            job->symmetry ? symmetry_links(pool, job->symmetry, plan->topology->links) : NULL,
        .lanes = POOL_NEW(pool, struct lane, lanes),
        .pipes = POOL_NEW(pool, struct pipe, lanes),
        .processors = POOL_NEW(pool, struct processor, plan->actors),
        .calm_ps = job->noise.length_ns > 0 ? POOL_NEW(pool, int64_t, plan->ranks) : NULL,
        .computed = POOL_NEW(pool, bool, plan->ranks),
        .memories =
            new_resources(pool, plan->costs->memory_byte_ps > 0 ? plan->topology->nodes : 0),
        .gpus = new_resources(pool, plan->costs->gpu_byte_ps > 0 ? 2 * plan->ranks : 0),
        .links = new_resources(pool, link_count(plan)),
        .transmitters = new_resources(pool, plan_devices(plan)),
        .intakes = new_resources(pool, port_count(plan)),
        .receivers = new_resources(pool, receiver_count(plan)),
        .rank_lanes = plan->ranks * plan->lanes,
        .flows = {.pool = pool, .item_bytes = sizeof(struct flow)},
        .packet_states = {.pool = pool, .item_bytes = sizeof(struct packet_state)},
        .mailbox = mailbox_for(pool, lanes),
        .queue.chunks = {.pool = pool, .item_bytes = sizeof(struct event_chunk)},
    };
    /* An adaptive schedule may change a step that a lane has entered. */
    if (simulation->plain_count < 0 && lanes <= MOST_HELD_STEPS && !plan->algorithm->adapt)
        simulation->held_steps = POOL_NEW(pool, struct step, lanes);
    if (job->bundle)
        simulation->head.pieces = INT64_MAX;
    for (enum channel_kind kind = 0; kind < CHANNEL_COUNT; kind++)
        simulation->engines[kind] = new_resources(pool, engine_count(plan, kind));
    return simulation;
}

static int64_t entry_ps(const struct model_job *job, int32_t rank)
{
    return picoseconds(skew_delay_ns(&job->skew, job->seed, job->call, rank, job->plan->ranks));
}

/* Has a rank's CPU spend `cost_ps` at the start or the end of its call. */
static void charge(struct simulation *simulation, int32_t rank, struct moment *clock,
                   int64_t cost_ps)
{
    const struct model_job *job = &simulation->job;
    moment_pass(job->trace, clock, cpu_finish_ps(simulation, rank, clock->ps, cost_ps),
                EXPENSE_HOST, (struct connection){rank * job->plan->lanes, -1});
    simulation->processors[rank].busy_ps += cost_ps;
    simulation->processors[rank].free_ps = clock->ps;
}

static void start(struct simulation *simulation)
{
    const struct model_job *job = &simulation->job;
    const struct plan *plan = job->plan, *between_nodes = plan->inner ? plan->inner : plan;
    for (int32_t actor = 0; actor < plan->actors; actor++) {
        struct moment clock = {0};
        simulation->site[actor] = plan_site(plan, actor);
        if (!is_simulated(simulation, actor))
            continue;
        if (is_rank(simulation, actor)) {
            moment_pass(job->trace, &clock, entry_ps(job, actor), EXPENSE_HOST,
                        (struct connection){actor * plan->lanes, -1});
            charge(simulation, actor, &clock,
                   simulation->costs->call_ps + between_nodes->lanes * simulation->costs->lane_ps);
        }
        for (int32_t number = 0; number < plan->lanes; number++)
            simulation->lanes[actor * plan->lanes + number] =
                (struct lane){.clock = clock, .actor = actor, .number = (uint8_t)number};
    }
    for (int32_t id = 0; id < plan->actors * plan->lanes; id++)
        if (is_simulated(simulation, id / plan->lanes))
            lane_run(simulation, id);
}

/* The check names the actors that wait, unless only a want of credits holds them up. */
static int rule_out_deadlock(const struct simulation *simulation, struct error *error)
{
    const struct plan *plan = simulation->plan;
    for (int32_t id = 0; id < plan->actors * plan->lanes; id++)
        if (simulation->lanes[id].state != LANE_ENDED && is_simulated(simulation, id / plan->lanes))
            return !simulation->job.symmetry && check_schedule(plan, CHECK_SAMPLED, error) < 0
                       ? -1
                       : error_set(error,
                                   "deadlock: the devices' buffers are too small for the schedule");
    return 0;
}

static void read_times(struct simulation *simulation)
{
    const struct model_job *job = &simulation->job;
    const struct plan *plan = job->plan;
    struct outcome *outcome = &simulation->outcome;
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        struct moment end = {0};
        if (!is_simulated(simulation, rank))
            continue;
        for (int32_t number = 0; number < plan->lanes; number++)
            moment_wait(&end, simulation->lanes[rank * plan->lanes + number].clock);
        if (job->compute_ps && !simulation->computed[rank])
            end.ps = larger(end.ps, simulation->processors[rank].free_ps + job->compute_ps);
        outcome->cpus_done_ps = larger(outcome->cpus_done_ps, simulation->processors[rank].free_ps);
        charge(simulation, rank, &end, simulation->costs->return_ps);
        outcome->rank_mean_ps += (double)(end.ps - entry_ps(job, rank));
        if (job->finish_ps)
            job->finish_ps[rank] = end.ps;
        if (end.ps > outcome->finish_ps) {
            outcome->finish_ps = end.ps;
            outcome->slowest_rank = rank;
            if (job->trace)
                job->trace->last = end.cause;
        }
    }
    if (simulation->recalled || simulation->calm_ps)
        outcome->cpus_done_ps = -1;
    const int32_t cells = job->symmetry ? job->symmetry->cells : 1;
    outcome->rank_mean_ps *= cells;
    outcome->rank_mean_ps /= plan->ranks;
    outcome->messages *= cells;
    outcome->bytes *= cells;
}

/* Raises `busy_ps` to the most that any of the resources has worked, and returns which that is. */
static int64_t busiest(const struct resource_set *set, int64_t *busy_ps)
{
    int64_t found = 0;
    for (int64_t i = 0; i < set->count; i++)
        if (set->resources[i].busy_ps > *busy_ps) {
            *busy_ps = set->resources[i].busy_ps;
            found = i;
        }
    return found;
}

static void read_loads(struct simulation *simulation)
{
    static const enum resource_kind of_medium[] = {[MEDIUM_NETWORK] = RESOURCE_ENGINE,
                                                   [MEDIUM_BUS] = RESOURCE_BUS,
                                                   [MEDIUM_MEMORY] = RESOURCE_MEMORY};
    const struct plan *plan = simulation->plan;
    int64_t *busy_ps = simulation->outcome.busy_ps;
    for (int32_t actor = 0; actor < plan->actors; actor++) {
        const enum resource_kind kind = is_rank(simulation, actor) ? RESOURCE_CPU : RESOURCE_DEVICE;
        busy_ps[kind] = larger(busy_ps[kind], simulation->processors[actor].busy_ps);
    }
    busiest(&simulation->transmitters, &busy_ps[RESOURCE_DEVICE]);
    busiest(&simulation->gpus, &busy_ps[RESOURCE_BUS]);
    busiest(&simulation->memories, &busy_ps[RESOURCE_MEMORY]);
    for (int kind = 0; kind < CHANNEL_COUNT; kind++)
        busiest(&simulation->engines[kind],
                &busy_ps[of_medium[simulation->costs->channel[kind].medium]]);
    busiest(&simulation->receivers, &busy_ps[RESOURCE_ENGINE]);
    simulation->outcome.busiest_link =
        (int32_t)(busiest(&simulation->links, &busy_ps[RESOURCE_LINK]) / plan->topology->rails);
}

static int simulate(struct simulation *simulation, struct error *error)
{
    const struct emulator *emulator = simulation->job.emulator;
    if (emulator && emulator->open(simulation, error) < 0)
        return -1;
    start(simulation);
    network_run(simulation);
    if (emulator && emulator->close(simulation, error) < 0)
        return -1;
    if (simulation->overrun && simulation->job.give_up_ps) {
        simulation->outcome.finish_ps = INT64_MAX;
        return 0;
    }
    if (simulation->overrun)
        return error_limit(error, "the modelled time is past the model's limit of 26 days");
    if (rule_out_deadlock(simulation, error) < 0)
        return -1;
    read_times(simulation);
    read_loads(simulation);
    return 0;
}

int engine_run(const struct model_job *job, struct outcome *outcome, struct error *error)
{
    struct pool pool;
    pool_open(&pool);
    struct model_job bundled = *job;
    if (job->bundle > 1)
        bundled.plan = bundle_plan(&pool, job->plan, job->bundle);
    struct simulation *simulation = new_simulation(&pool, &bundled);
    const int status = simulate(simulation, error);
    *outcome = simulation->outcome;
    if (job->bundle > 1)
        outcome->messages = bundle_messages(&pool, job->plan);
    pool_close(&pool);
    return status;
}
