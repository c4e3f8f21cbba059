#include "bench/model/effort.h"

#include "bench/check/backtrack.h"
#include "bench/model/bundle.h"
#include "bench/model/passage.h"
#include "bench/model/traffic.h"

#include <math.h>

enum {
    DEFAULT_CALLS = 100,
    WAKES_PER_PIECE =
        3, /* of lanes that take turns: to send it, to receive it, to end its stream */
    STRETCHES_PER_EVENT = 4, /* in a trace: a wait and a service, on a processor and on a link */
};

/* Cards' pieces are all simulated up to so many events, and past the first in bundles. Trains were
 * over 10% off in t/421-trains.c for trees that are smaller than that, and for exchanges. */
#define FEW_EVENTS 4e5
#define FEW_EVENTS_OF_EXCHANGES 3e7
#define FEW_EVENTS_OF_MANY_CALLS 1e6 /* each; a hundred such take about five seconds */

int64_t effort_calls(const struct model_settings *settings)
{
    const bool by_chance = disturbance_is_random(&settings->skew, &settings->noise);
    return !by_chance ? 1 : settings->iterations ? settings->iterations : DEFAULT_CALLS;
}

/* How many of a train's `count` packets or pieces are simulated. */
static double sampled(int64_t head, int64_t count)
{
    if (count <= head)
        return (double)count;
    double found = 0;
    for (int64_t index = 0; index < count; index = engine_next_sample(head, index, count))
        found++;
    return found;
}

struct census {
    const struct plan *plan;
    struct train_head head;
    struct effort effort;
    bool exchanges;   /* devices send and receive in one step that is no relay */
    double in_flight; /* packets of an average transfer, times `effort.messages` */
};

/* A pipeline may be in flight all at once, as far as it has credits. A message's packets pile up
 * where its route is long enough to share links. */
static void count_transfer(struct census *census, int32_t actor, const struct transfer *transfer,
                           int64_t segment, double weight)
{
    const struct plan *plan = census->plan;
    const int64_t pieces = span_pieces(transfer->span, segment);
    const int64_t piece_bytes = span_piece(transfer->span, segment, 0).count * plan->element_bytes;
    const double simulated = sampled(census->head.pieces, pieces);
    const double hops = fmax(1, topology_distance(plan->topology, plan_site(plan, actor),
                                                  plan_site(plan, transfer->peer)));
    const int64_t all = packets_of(plan->costs, piece_bytes);
    const double packets =
        sampled(engine_packet_head(census->head, all, hops == 1 || pieces >= MANY_PIECES), all);
    const bool takes_turns = plan->lanes > 1 || plan->ranks_per_node > 1;
    const double credits = plan->costs->channel[CHANNEL_RANK_TO_DEVICE].credits;
    census->effort.messages += weight;
    census->effort.events += weight * simulated * (takes_turns * WAKES_PER_PIECE + packets * hops);
    census->effort.pieces = fmax(census->effort.pieces, (double)pieces);
    if (pieces > 1 || packets > 1)
        census->in_flight += weight * fmin(simulated, credits > 0 ? credits : INFINITY) *
                             fmax(1, packets * (1 - 1 / hops));
}

/* Half of a message is counted at each end, so that a hub that the sample misses costs little. */
static void count_step(void *context, int32_t actor, const struct step *step, double weight)
{
    struct census *census = context;
    census->effort.steps += weight;
    census->exchanges |=
        actor >= census->plan->ranks && step->sends && step->receives && !step->relay;
    for (int32_t i = 0; i < step->sends; i++)
        count_transfer(census, actor, &step->send[i], step->segment, weight / 2);
    for (int32_t i = 0; i < step->receives; i++)
        count_transfer(census, actor, &step->receive[i], step->segment, weight / 2);
}

static struct census take_census(const struct plan *plan, struct train_head head)
{
    struct census census = {plan, head, .effort.pieces = 1};
    traffic_sample(plan, count_step, &census);
    return census;
}

/* Trains are least right for cards, whose short pipelines share links and wait for credits. So
 * their pieces are all simulated where that costs little. */
static struct census census_of(const struct plan *plan, const struct model_settings *settings)
{
    const struct train_head head = engine_head(plan, settings->detail, &settings->noise);
    const struct census trains = take_census(plan, head);
    const bool cards = plan->costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines > 0;
    const double few = trains.exchanges ? FEW_EVENTS_OF_EXCHANGES : FEW_EVENTS;
    if (!cards || trains.effort.pieces <= (double)head.pieces || trains.effort.events > few)
        return trains;
    struct census pieces = take_census(plan, (struct train_head){head.packets, INT64_MAX});
    if (pieces.effort.events > few)
        return trains;
    pieces.effort.bundle = (int32_t)fmin(ceil(pieces.effort.events / FEW_EVENTS),
                                         bundle_limit(plan, pieces.effort.pieces));
    pieces.effort.events /= pieces.effort.bundle;
    const bool repeated = disturbance_is_random(&settings->skew, &settings->noise);
    return repeated && pieces.effort.events > FEW_EVENTS_OF_MANY_CALLS ? trains : pieces;
}

static void slowest_of(struct work work, struct work *slowest)
{
    slowest->fixed_ps = larger(slowest->fixed_ps, work.fixed_ps);
    slowest->byte_ps = fmax(slowest->byte_ps, work.byte_ps);
}

static double longest_ps(const struct costs *costs, double bytes, double pieces)
{
    struct work slowest = {costs->hop_ps, fmax(costs->link_byte_ps, costs->memory_byte_ps)};
    slowest_of(costs->reduce, &slowest);
    if (costs->word_bytes)
        slowest_of((struct work){logic_receive_ps(costs, 1),
                                 (double)costs->cycle_ps / (double)costs->word_bytes},
                   &slowest);
    for (int kind = 0; kind < CHANNEL_COUNT; kind++)
        for (int size = 0; size < 2; size++) {
            const struct protocol *protocol = &costs->channel[kind].protocol[size];
            slowest_of(protocol->send, &slowest);
            slowest_of(protocol->receive, &slowest);
            slowest_of(protocol->engine, &slowest);
            slowest_of((struct work){.fixed_ps = protocol->latency_ps}, &slowest);
        }
    const double packets = pieces + bytes / (double)costs->mtu_bytes;
    const double framed = bytes + packets * (double)(costs->header_bytes + costs->word_bytes);
    return pieces * (double)slowest.fixed_ps + framed * slowest.byte_ps;
}

/* Turns the events of one whole call into those of all calls and the check. */
static void take_shortcuts(struct effort *effort, const struct plan *plan,
                           const struct model_settings *settings, bool traced)
{
    const struct model_job job = model_job_of(plan, settings);
    const double events = effort->events + (double)plan->actors * plan->lanes;
    const bool allowed = !settings->no_shortcuts && settings->detail == DETAIL_TRAIN;
    const bool may_sample = settings->check == CHECK_AUTO || settings->check == CHECK_SAMPLED;
    effort->shortcuts = allowed && !traced ? shortcuts_find(&job, events) : shortcuts_none(events);
    effort->backtracks = allowed && may_sample && backtrack_suits(plan, effort->steps);
    effort->events = effort->shortcuts.events * (double)(traced ? 1 : effort_calls(settings));
    if (settings->check != CHECK_OFF)
        effort->events += effort->backtracks ? backtrack_reads(plan) : effort->steps;
}

struct effort effort_of(const struct plan *plan, const struct model_settings *settings, bool traced)
{
    const struct census census = census_of(plan, settings);
    struct effort effort = census.effort;

    const double lanes = (double)plan->actors * plan->lanes;
    const double in_flight = lanes * census.in_flight / fmax(1, effort.messages);
    const double engine = (double)engine_memory_bytes(plan) +
                          (lanes + in_flight) * sizeof(struct event) +
                          in_flight * sizeof(struct packet_state) +
                          traced * effort.events * STRETCHES_PER_EVENT * sizeof(struct stretch);
    const double check = (double)check_memory_bytes(plan, model_check(plan, settings));
    effort.bytes = settings->detail != DETAIL_TRAIN ? engine + check : fmax(engine, check);
    take_shortcuts(&effort, plan, settings, traced);
    effort.longest_ps = longest_ps(plan->costs, plan_bytes(plan), effort.pieces);
    return effort;
}

int effort_allow_events(double events, int64_t max_events, struct error *error)
{
    if (events <= (double)max_events)
        return 0;
    return error_limit(error, "needs about %.2g events, past the limit of %.2g; raise --max-events",
                       events, (double)max_events);
}

int effort_allow(struct effort effort, const struct model_settings *settings, struct error *error)
{
    double unit = 1 << 20;
    while (effort.bytes >= 10240 * unit)
        unit *= 1024;
    if (effort_allow_events(effort.events, settings->max_events, error) < 0)
        return -1;
    if (effort.bytes > (double)settings->max_memory_bytes)
        return error_limit(error, "needs about %s, past the limit of %s; raise --max-memory",
                           units_format(ceil(effort.bytes / unit) * unit, QUANTITY_SIZE).text,
                           units_format((double)settings->max_memory_bytes, QUANTITY_SIZE).text);
    /* Messages differ, so these keep a wide margin to what the engine's integers hold. */
    if (effort.pieces > INT32_MAX / SCHEDULE_WIDTH)
        return error_limit(error,
                           "cuts a message into about %.2g pieces, past the limit of %d; use "
                           "larger ones",
                           effort.pieces, INT32_MAX / SCHEDULE_WIDTH);
    if (effort.longest_ps > (double)HORIZON_PS / SCHEDULE_WIDTH)
        return error_limit(error, "one message may take %.2g hours, past the model's limit of 10",
                           effort.longest_ps / 3600e12);
    return 0;
}
