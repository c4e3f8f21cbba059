#include "bench/model/rounds.h"

#include "bench/model/simulation.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBED_ACTORS = 16,
    PROBED_STEPS = 32,
    WHOLLY_READ = 4,    /* of those actors */
    WIDEST_MARGIN = 48, /* room for a tree before or after the rounds, on the most ranks */
    FEWEST_KEPT = 16,
    TOTALS_KEPT = 8,
    LEAST_MIDDLE = 300, /* below this, the three runs that it takes save too little */
    ROUGH_SHARE = 4,    /* if more than one round in so many is unlike the next, none is typical */
};

/* Two forecasts this close agree. It is a quarter of the error that is allowed. */
#define CLOSE 0.005

/* Finding the rounds. */

struct survey {
    const struct plan *plan;
    struct step step, other;
    struct rounds rounds;
    int32_t compared, unlike;
};

/* The root and its device have the most to do, and the rank before it the least. */
static int32_t probed_actor(const struct plan *plan, int32_t probe)
{
    const int32_t devices = plan_devices(plan);
    if (probe < 2)
        return (plan->root + probe * (plan->ranks - 1)) % plan->ranks;
    if (probe == 2 && devices > 0)
        return plan->ranks + plan_node(plan, plan->root) % devices;
    return (int32_t)(random_at((uint64_t)plan->actors, (uint64_t)probe) % (uint64_t)plan->actors);
}

/* A seeded member of part `part` of `parts` of the middle. */
static int32_t typical_index(const struct rounds *rounds, int32_t parts, int32_t part)
{
    const double within = random_fraction((uint64_t)parts, (uint64_t)part);
    return rounds->margin + (int32_t)((part + within) * rounds->middle / parts);
}

/* Every lane must be about as long as the longest, or so short that it has no middle. */
static void measure_lanes(struct survey *survey)
{
    const struct plan *plan = survey->plan;
    int32_t lengths[PROBED_ACTORS * SCHEDULE_MAX_LANES], longest = 0, spread = 0;
    const int32_t count = PROBED_ACTORS * plan->lanes;
    for (int32_t i = 0; i < count; i++) {
        lengths[i] = schedule_length(plan, probed_actor(plan, i / plan->lanes), i % plan->lanes,
                                     &survey->step);
        longest = (int32_t)larger(longest, lengths[i]);
    }
    int32_t shortest = longest; /* of the long ones */
    for (int32_t i = 0; i < count; i++) {
        spread = (int32_t)larger(spread, smaller(lengths[i], longest - lengths[i]));
        shortest = lengths[i] > longest / 2 ? (int32_t)smaller(shortest, lengths[i]) : shortest;
    }
    const int32_t margin = spread + 2, middle = shortest - 2 * margin;
    if (margin <= WIDEST_MARGIN && middle >= LEAST_MIDDLE)
        survey->rounds = (struct rounds){margin, middle, 0};
}

static int32_t hops_to(const struct plan *plan, int32_t actor, int32_t peer)
{
    return topology_distance(plan->topology, plan_site(plan, actor), plan_site(plan, peer));
}

/* Where ranks share a node and move from peer to peer, how they queue in a round depends on the
 * rounds just before it, which a sample leaves out. That was 4% of the time on a dragonfly. */
static bool peers_alike(const struct plan *plan, int32_t actor, int32_t one, int32_t other)
{
    return one == other ||
           (plan->ranks_per_node == 1 && hops_to(plan, actor, one) == hops_to(plan, actor, other));
}

/* Parts of a vector may differ by an element. */
static bool transfers_alike(const struct plan *plan, int32_t actor, const struct transfer *one,
                            const struct transfer *other, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (one[i].combine != other[i].combine ||
            llabs(one[i].span.count - other[i].span.count) > 1 ||
            !peers_alike(plan, actor, one[i].peer, other[i].peer))
            return false;
    return true;
}

static bool steps_alike(const struct survey *survey, int32_t actor)
{
    const struct step *one = &survey->step, *other = &survey->other;
    return one->sends == other->sends && one->receives == other->receives &&
           one->copy.count == other->copy.count &&
           transfers_alike(survey->plan, actor, one->send, other->send, one->sends) &&
           transfers_alike(survey->plan, actor, one->receive, other->receive, one->receives);
}

/* Whether the steps that the one in hand sends to may be left out as well. */
static bool peers_have_middles(struct survey *survey)
{
    const struct step *step = &survey->step;
    for (int32_t i = 0; i < step->sends; i++)
        if (!schedule_step(survey->plan, step->send[i].peer, step->to_lane, survey->rounds.middle,
                           &survey->other))
            return false;
    return true;
}

/* Compares steps all along the middle of a lane with the next. False if it cannot be abridged. */
static bool survey_lane(struct survey *survey, int32_t actor, int32_t lane)
{
    const struct rounds *rounds = &survey->rounds;
    for (int32_t i = 1; i < PROBED_STEPS; i++) {
        if (!schedule_step(survey->plan, actor, lane, typical_index(rounds, PROBED_STEPS, i),
                           &survey->step))
            return i == 1;
        if (!peers_have_middles(survey))
            return false;
        schedule_step(survey->plan, actor, lane, typical_index(rounds, PROBED_STEPS, i - 1),
                      &survey->other);
        survey->compared++;
        survey->unlike += !steps_alike(survey, actor);
    }
    return true;
}

static void find_longest(struct survey *survey, int32_t actor, int32_t lane)
{
    struct rounds *rounds = &survey->rounds;
    const struct step *step = &survey->step;
    for (int32_t index = rounds->margin;
         index < rounds->margin + rounds->middle &&
         schedule_step(survey->plan, actor, lane, index, &survey->step);
         index++)
        if (step->sends)
            rounds->longest = larger(rounds->longest, step->send->span.count);
}

struct rounds rounds_find(const struct plan *plan)
{
    struct survey survey = {plan, step_for(plan->pool, plan), .other = step_for(plan->pool, plan)};
    const struct rounds none = {0};
    if (!plan->algorithm->adapt)
        measure_lanes(&survey);
    for (int32_t i = 0; survey.rounds.middle && i < PROBED_ACTORS * plan->lanes; i++)
        if (!survey_lane(&survey, probed_actor(plan, i / plan->lanes), i % plan->lanes))
            return none;
    if (survey.unlike * ROUGH_SHARE > survey.compared)
        return none;
    for (int32_t i = 0; i < WHOLLY_READ * plan->lanes; i++)
        find_longest(&survey, probed_actor(plan, i / plan->lanes), i % plan->lanes);
    return survey.rounds;
}

/* The schedule with only a seeded sample of its middle. */

struct abridged_plan {
    struct plan plan; /* first, so that its steps can find the rest */
    const struct plan *whole;
    struct rounds rounds;
    int32_t kept;
    const int32_t *index; /* of each step that is kept, in the whole */
};

/* A part of the vector that is an element longer than others sets the pace, as it goes from rank to
 * rank. A sample of the rounds would lose track of it, so there all parts are that long. */
static void even_out(struct transfer *transfers, int32_t count, int64_t longest)
{
    for (int32_t i = 0; i < count; i++)
        transfers[i].span.count += transfers[i].span.count == longest - 1;
}

static bool abridged_step(const struct plan *plan, int32_t actor, int32_t lane, int32_t index,
                          struct step *step)
{
    const struct abridged_plan *abridged = (const struct abridged_plan *)plan;
    const struct plan *whole = abridged->whole;
    const int32_t within = index - abridged->rounds.margin;
    if (within >= abridged->kept)
        index += abridged->rounds.middle - abridged->kept;
    else if (within >= 0)
        index = abridged->index[within];
    if (!whole->step(whole, actor, lane, index, step))
        return false;
    even_out(step->send, step->sends, abridged->rounds.longest);
    even_out(step->receive, step->receives, abridged->rounds.longest);
    return true;
}

static bool run_abridged(const struct rounds *rounds, struct model_job job, int32_t kept,
                         struct outcome *outcome)
{
    int32_t *index = POOL_NEW(job.plan->pool, int32_t, kept);
    for (int32_t number = 0; number < kept; number++)
        index[number] = typical_index(rounds, kept, number);
    struct abridged_plan abridged = {*job.plan, job.plan, *rounds, kept, index};
    struct error unused; /* the whole schedule will tell */
    abridged.plan.step = abridged_step;
    job.plan = &abridged.plan;
    return engine_run(&job, outcome, &unused) == 0;
}

/* Forecasting. */

/* What the whole would take at the pace of the last rank to finish, and at that of the average
 * rank. The true pace lies between them: the first is raised by luck along one chain of waits, and
 * the second is slow to learn of a bottleneck. */
struct forecast {
    double last_ps, average_ps;
    double lead_ps; /* by how much more than now the average rank will end ahead of the last */
    bool may_hide;  /* the ranks are so far apart that a bottleneck need not have shown yet */
};

/* Where a figure that went from `before` to `after` gets to in `times` as many rounds again. */
static double carried_on(double before, double after, double times)
{
    return after + (after - before) * times;
}

static bool are_close(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * a;
}

/* A bottleneck is felt by more ranks in each round, so the average pace drifts steadily, until it
 * is the last rank's. Such a gap between them no more than doubles from run to run. */
static double lead_ps(struct forecast now, struct forecast earlier, double times)
{
    const double gap_ps = now.last_ps - now.average_ps;
    const double drift_ps = (now.average_ps - earlier.average_ps) * times * 2 / 3;
    const bool by_chance = drift_ps < 0 && earlier.last_ps - earlier.average_ps < gap_ps / 3;
    if (gap_ps <= 0 || by_chance)
        return 0;
    return gap_ps < 2 * drift_ps ? gap_ps * gap_ps / (4 * drift_ps) : gap_ps - drift_ps;
}

/* From two runs, of which `after` kept twice as many rounds. */
static struct forecast forecast_of(const struct outcome *before, const struct outcome *after,
                                   struct forecast earlier, double times)
{
    const double spread_ps = (double)after->finish_ps - after->rank_mean_ps;
    struct forecast now = {
        carried_on((double)before->finish_ps, (double)after->finish_ps, times),
        carried_on(before->rank_mean_ps, after->rank_mean_ps, times) + spread_ps,
        .may_hide = spread_ps > 8 * CLOSE * (double)(after->finish_ps - before->finish_ps),
    };
    now.lead_ps = lead_ps(now, earlier, times);
    return now;
}

/* Of the last three forecasts, the newest first. Either both paces agree, or that of the last rank
 * holds, as it does behind a bottleneck. */
static bool has_settled(const struct forecast *forecasts)
{
    const struct forecast now = forecasts[0];
    if (fabs(now.lead_ps - forecasts[1].lead_ps) > 8 * CLOSE * now.last_ps)
        return false;
    if (!now.may_hide && are_close(now.last_ps, now.average_ps, CLOSE))
        return are_close(now.last_ps, forecasts[1].last_ps, 2 * CLOSE);
    return now.average_ps <= (1 + CLOSE) * now.last_ps &&
           are_close(now.last_ps, forecasts[1].last_ps, CLOSE / 2) &&
           are_close(now.last_ps, forecasts[2].last_ps, CLOSE / 2);
}

/* The data and the work add up round by round. They are taken with the parts as they are. */
static bool find_totals(const struct rounds *rounds, const struct model_job *job,
                        struct outcome *outcome)
{
    const struct rounds uneven = {rounds->margin, rounds->middle, .longest = 0};
    const double times = (rounds->middle - TOTALS_KEPT) / (double)TOTALS_KEPT;
    struct outcome ends, some;
    if (!run_abridged(&uneven, *job, 0, &ends) || !run_abridged(&uneven, *job, TOTALS_KEPT, &some))
        return false;
    outcome->packet_hops += ends.packet_hops + some.packet_hops;
    outcome->messages = llround(carried_on((double)ends.messages, (double)some.messages, times));
    outcome->bytes = round(carried_on(ends.bytes, some.bytes, times));
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++) {
        const double busy_ps =
            carried_on((double)ends.busy_ps[kind], (double)some.busy_ps[kind], times);
        outcome->busy_ps[kind] = llround(fmin(busy_ps, (double)outcome->finish_ps));
    }
    return true;
}

bool rounds_run(const struct rounds *rounds, const struct model_job *job, double most_share,
                struct outcome *outcome)
{
    struct forecast forecasts[3] = {{0}};
    struct outcome before = {0};
    int32_t spent = 0;
    for (int32_t kept = FEWEST_KEPT;; before = *outcome, kept *= 2) {
        spent += kept + 2 * rounds->margin;
        if (spent > most_share * rounds->middle || !run_abridged(rounds, *job, kept, outcome))
            return false;
        outcome->packet_hops += before.packet_hops;
        if (outcome->finish_ps == INT64_MAX)
            return true;
        if (kept == FEWEST_KEPT)
            continue;
        const double times = (rounds->middle - kept) / (kept / 2.0);
        forecasts[2] = forecasts[1];
        forecasts[1] = forecasts[0];
        forecasts[0] = forecast_of(&before, outcome, forecasts[1], times);
        const double finish_ps = forecasts[0].last_ps;
        if (has_settled(forecasts) && finish_ps < (double)HORIZON_PS) {
            outcome->rank_mean_ps += finish_ps - (double)outcome->finish_ps - forecasts[0].lead_ps;
            outcome->finish_ps = llround(finish_ps);
            outcome->cpus_done_ps = -1;
            return find_totals(rounds, job, outcome);
        }
    }
}
