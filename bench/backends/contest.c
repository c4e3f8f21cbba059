/* Finds the fastest of a search's candidates. It looks ever closer at whichever has the least
 * estimate, and in the end simulates it, until no estimate promises a gain. */
#include "bench/backends/search.h"

#include <math.h>
#include <stdlib.h>

/* A candidate is simulated unless its estimate shows that it could gain less than this. */
#define WORTHWHILE 0.98

/* Or than this, once one simulation has taken LONG_EVENTS, about a tenth of a second. Estimates err
 * low: tried on 240 smaller cases, it made the picks 0.1% slower, and none of them 5%. */
#define WORTHWHILE_IF_LONG 0.96
#define LONG_EVENTS 1e6

/* One quick estimate in a hundred is over 7% too high, and one in a thousand 24%. So while a search
 * is cheap, it also simulates those that are estimated at up to DOUBT times the best. It is cheap
 * up to SPARE_EVENTS, about a millisecond, for each rank of a node: shared nodes are the hardest to
 * estimate. Both come from simulating every candidate of 1,500 cases on the presets. */
#define DOUBT 1.25
#define SPARE_EVENTS 1e4

/* So few are simulated in the time of a close estimate. */
#define FEW_EVENTS 2000

/* An estimate is first cut short at this many times the least of its kind. */
#define PROMISING 1.5

/* Makes its quick estimate, which is infinite if it cannot do the case. */
static void appraise(const struct search *search, struct candidate *candidate, double cut_ps,
                     struct pool *scratch)
{
    struct plan plan = *search->blank;
    struct error unused;
    const struct pool_mark mark = pool_mark(scratch);
    plan.pool = scratch;
    const bool able = choice_apply(search->spec->backend, &candidate->choice, &plan, &unused) == 0;
    candidate->estimate_ps = able ? estimate_ps(&plan, cut_ps, scratch) : INFINITY;
    candidate->standing =
        able && candidate->estimate_ps >= cut_ps ? STANDING_ROUGH : STANDING_QUICK;
    pool_rewind(scratch, mark);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->estimate_ps != b->estimate_ps)
        return a->estimate_ps < b->estimate_ps ? -1 : 1;
    return a->number - b->number;
}

void search_order(struct search *search)
{
    if (search->count < 2)
        return;
    struct pool scratch;
    pool_open(&scratch);
    double least_ps = INFINITY;
    for (struct candidate *one = search->at; one < search->at + search->count; one++) {
        appraise(search, one, PROMISING * least_ps, &scratch);
        least_ps = fmin(least_ps, one->estimate_ps);
    }
    pool_close(&scratch);
    qsort(search->at, search->count, sizeof *search->at, compare_candidates);
    while (search->count > 1 && isinf(search->at[search->count - 1].estimate_ps))
        search->count--;
}

struct contest {
    struct search *search;
    struct model_settings settings;
    struct pool scratch;
    const struct bottleneck **bottlenecks; /* the latest of each family, or NULL */
    double spare_events;                   /* what is left for doubtful candidates */
    double least_close_ps;                 /* of the close estimates */
    double last_entry_ps;                  /* under skew; no candidate can end before it */
    bool is_long;                          /* a simulation has passed LONG_EVENTS */
    struct candidate *best;
    double best_ps;
    struct outcome outcome; /* of the best */
};

static double worth_trying_ps(const struct contest *contest)
{
    const double share = contest->is_long ? WORTHWHILE_IF_LONG : WORTHWHILE;
    return (contest->spare_events > 0 ? DOUBT : share) * contest->best_ps;
}

/* Where an estimate is cut short: well past `least_ps`, even if that is 0. */
static double enough_ps(const struct contest *contest, double least_ps)
{
    return fmin(worth_trying_ps(contest), PROMISING * least_ps + 1);
}

/* NULL once none is worth trying. */
static struct candidate *likeliest(const struct contest *contest)
{
    const struct search *search = contest->search;
    struct candidate *found = NULL;
    double least_ps = worth_trying_ps(contest);
    if (least_ps <= contest->last_entry_ps)
        return NULL;
    for (struct candidate *one = search->at; one < search->at + search->count; one++)
        if (one->standing != STANDING_DONE && one->estimate_ps < least_ps) {
            found = one;
            least_ps = one->estimate_ps;
        }
    return found;
}

/* Only close estimates tell enough apart to be compared between families. */
static bool are_akin(const struct candidate *candidate, const struct candidate *other)
{
    return candidate->family == other->family ||
           (candidate->standing == STANDING_CLOSE &&
            candidate->choice.algorithm == other->choice.algorithm &&
            candidate->choice.hierarchy == other->choice.hierarchy);
}

/* Options that have no effect, such as segments that cut nothing, give the very same estimate and
 * effort. */
static bool repeats(const struct search *search, const struct candidate *candidate)
{
    for (const struct candidate *one = search->at; one < search->at + search->count; one++)
        if (one->standing == STANDING_DONE && one->estimate_ps == candidate->estimate_ps &&
            one->events == candidate->events && one->pieces == candidate->pieces &&
            are_akin(candidate, one))
            return true;
    return false;
}

static void raise_estimate(struct candidate *candidate, const struct bottleneck *bottleneck,
                           double estimate_ps)
{
    candidate->bottleneck = bottleneck;
    candidate->estimate_ps = fmax(candidate->estimate_ps, estimate_ps);
    if (estimate_ps > 0 && !bottleneck->rough)
        candidate->standing = STANDING_CLOSE;
}

static void look_closely(struct contest *contest, struct candidate *candidate,
                         const struct plan *plan, const struct effort *effort)
{
    const double cut_ps = enough_ps(contest, fmax(contest->least_close_ps, candidate->estimate_ps));
    struct bottleneck *found = POOL_NEW(contest->search->blank->pool, struct bottleneck, 1);
    const double close_ps = estimate_closely_ps(plan, effort, cut_ps, found, &contest->scratch);
    raise_estimate(candidate, found, found->rough ? fmax(close_ps, cut_ps) : close_ps);
    contest->bottlenecks[candidate->family] = found;
    contest->least_close_ps = fmin(contest->least_close_ps, candidate->estimate_ps);
}

/* It gives up once it falls behind the best. */
static int simulate(struct contest *contest, struct candidate *candidate, const struct plan *plan,
                    const struct effort *effort, struct error *error)
{
    struct outcome outcome;
    struct model_job job = model_job_of(plan, &contest->settings);
    job.bundle = effort->bundle;
    job.give_up_ps = isinf(contest->best_ps) ? 0 : (int64_t)contest->best_ps;
    candidate->standing = STANDING_DONE;
    contest->is_long |= effort->shortcuts.events > LONG_EVENTS;
    if (effort_allow(*effort, &contest->settings, error) < 0 ||
        shortcuts_run(&effort->shortcuts, &job, contest->settings.max_events, &outcome, error) < 0)
        return error_context(error, "%s may be the fastest", plan->algorithm->name);
    if ((double)outcome.finish_ps < contest->best_ps) {
        contest->best = candidate;
        contest->best_ps = (double)outcome.finish_ps;
        contest->outcome = outcome;
    }
    return 0;
}

/* Simulates a candidate, unless its effort or a close estimate shows that to be needless. */
static int weigh(struct contest *contest, struct candidate *one, const struct plan *plan,
                 struct error *error)
{
    const struct effort effort = effort_of(plan, &contest->settings, false);
    one->events = effort.events;
    one->pieces = effort.pieces;
    if (!repeats(contest->search, one)) {
        contest->spare_events -= fmax(effort.events, effort.steps);
        if (one->standing == STANDING_QUICK && contest->spare_events <= 0 &&
            effort.events > FEW_EVENTS) {
            look_closely(contest, one, plan, &effort);
            if (one->standing != STANDING_CLOSE)
                return 0;
        }
    }
    if (repeats(contest->search, one))
        one->standing = STANDING_DONE;
    return likeliest(contest) == one ? simulate(contest, one, plan, &effort, error) : 0;
}

/* Does the cheapest thing that tells more about a candidate. */
static int look_at(struct contest *contest, struct candidate *one, struct error *error)
{
    const struct search *search = contest->search;
    if (one->standing == STANDING_ROUGH) {
        appraise(search, one, enough_ps(contest, 2 * one->estimate_ps), &contest->scratch);
        return 0;
    }
    struct plan plan = *search->blank;
    plan.pool = &contest->scratch;
    if (choice_apply(search->spec->backend, &one->choice, &plan, error) < 0)
        return -1;
    const struct bottleneck *known = contest->bottlenecks[one->family];
    if (one->standing == STANDING_QUICK && known != one->bottleneck) {
        raise_estimate(one, known, estimate_alike_ps(&plan, known, &contest->scratch));
        return 0;
    }
    return weigh(contest, one, &plan, error);
}

static struct model_settings quietly(struct model_settings settings)
{
    settings.detail = DETAIL_TRAIN;
    settings.check = CHECK_OFF;
    settings.noise = (struct noise){0};
    settings.iterations = 1;
    return settings;
}

static double last_entry_ps(const struct model_settings *settings, int32_t ranks)
{
    double last_ns = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        last_ns = fmax(last_ns, skew_delay_ns(&settings->skew, settings->seed, 0, rank, ranks));
    return last_ns * 1e3;
}

int search_simulate(struct search *search, const struct model_settings *settings,
                    struct outcome *outcome, struct error *error)
{
    int32_t families = 0;
    for (size_t i = 0; i < search->count; i++)
        families = (int32_t)larger(families, search->at[i].family + 1);
    struct contest contest = {
        .search = search,
        .settings = quietly(*settings),
        .bottlenecks = POOL_NEW(search->blank->pool, const struct bottleneck *, families),
        .spare_events = SPARE_EVENTS * search->blank->ranks_per_node,
        .least_close_ps = INFINITY,
        .last_entry_ps = last_entry_ps(settings, search->blank->ranks),
        .best = search->at,
        .best_ps = INFINITY,
    };
    pool_open(&contest.scratch);
    const struct pool_mark mark = pool_mark(&contest.scratch);
    int status = 0;
    for (struct candidate *one; status == 0 && (one = likeliest(&contest));) {
        status = look_at(&contest, one, error);
        pool_rewind(&contest.scratch, mark);
    }
    pool_close(&contest.scratch);
    *outcome = contest.outcome;
    *search->at = *contest.best;
    search->count = 1;
    return status;
}
