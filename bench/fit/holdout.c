#include "bench/fit/holdout.h"

#include "bench/machine/calibrated.h"
#include "common/parallel.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>

#define TAIL 0.05 /* of the real times lie beyond each end of a range */

/* A fit flatters its own rows. One without a job is worse than the whole fit, since few jobs leave
 * wide gaps. So a range takes an error between the two, with the weight of Efron (JASA, 1983). */
#define LEFT_OUT_SHARE 0.632

/* One way to divide the rows, and each row's error when its group is left out. */
struct holdout {
    const struct descent *descent;
    bool (*together)(const struct observation *a, const struct observation *b);
    struct {
        const struct observation **at;
        size_t count;
    } groups; /* one row of each */
    double *errors;
};

/* How far real times lie below and above the modelled ones, in logarithms. */
struct widths {
    double below, above;
};

static bool is_same_job(const struct observation *a, const struct observation *b)
{
    return a->workload.ranks == b->workload.ranks && a->ranks_per_node == b->ranks_per_node;
}

static bool is_same_collective(const struct observation *a, const struct observation *b)
{
    return a->workload.collective == b->workload.collective;
}

/* Values that only this group determines stay as they are. What the results leave open is counted
 * apart, in doubt.c. A group with over three quarters of the rows keeps its errors in the fit:
 * without it there would be another calibration, and not this one less a part. */
static void leave_out(void *context, size_t group)
{
    const struct holdout *holdout = context;
    const struct descent *descent = holdout->descent;
    const struct observation *all = descent->problem->observations;
    struct regression rest = descent->regression;
    double *weights = memory_new(rest.rows, sizeof *weights);
    size_t left_out = 0;
    for (size_t row = 0; row < rest.rows; row++) {
        const bool out = holdout->together(&all[row], holdout->groups.at[group]);
        weights[row] = out ? 0 : rest.weights[row];
        left_out += out;
    }
    rest.weights = weights;
    rest.held = ~descent->solution.fitted;
    const struct solution refit = regression_solve(&rest, descent->solution.costs);
    for (size_t row = 0; row < rest.rows && 4 * left_out <= 3 * rest.rows; row++)
        if (weights[row] == 0)
            holdout->errors[row] +=
                log(plane_time(&rest.planes[row], refit.costs, rest.count) /
                    plane_time(&rest.planes[row], descent->solution.costs, rest.count));
    free(weights);
}

static struct holdout hold_out(const struct descent *descent, const double *errors,
                               bool (*together)(const struct observation *a,
                                                const struct observation *b))
{
    const struct fit_problem *problem = descent->problem;
    struct holdout holdout = {descent, together,
                              .errors = POOL_NEW(problem->pool, double, problem->count)};
    for (size_t row = 0; row < problem->count; row++) {
        size_t group = 0;
        while (group < holdout.groups.count &&
               !together(holdout.groups.at[group], &problem->observations[row]))
            group++;
        if (group == holdout.groups.count)
            POOL_APPEND(problem->pool, holdout.groups) = &problem->observations[row];
        holdout.errors[row] = errors[row];
    }
    parallel_for(holdout.groups.count, leave_out, &holdout);
    return holdout;
}

struct error_list {
    double *at;
    size_t count;
};

/* Those of the rows that are `together` with `like`, or of all rows; sorted. Each repeat of a case
 * has its own, since a range is for real times and not for their median. */
static struct error_list errors_of(const struct holdout *holdout, const struct observation *like,
                                   bool (*together)(const struct observation *a,
                                                    const struct observation *b))
{
    const struct fit_problem *problem = holdout->descent->problem;
    struct error_list list = {0};
    for (size_t row = 0; row < problem->count; row++) {
        const struct observation *one = &problem->observations[row];
        if (!isfinite(holdout->errors[row]) || (like && !together(like, one)))
            continue;
        for (size_t i = 0; i < one->repeats.count; i++)
            POOL_APPEND(problem->pool, list) =
                holdout->errors[row] + log(one->time_ns / one->repeats.at[i]);
    }
    if (list.count > 0)
        statistics_median(list.at, list.count);
    return list;
}

/* The error that a share of them lie below, interpolated. */
static double quantile_of(struct error_list errors, double share)
{
    const double place = share * (double)(errors.count - 1);
    const double lower = errors.at[(size_t)floor(place)], upper = errors.at[(size_t)ceil(place)];
    return lower + fmod(place, 1) * (upper - lower);
}

static struct widths widths_of(struct error_list errors)
{
    if (errors.count == 0)
        return (struct widths){0};
    return (struct widths){fmax(quantile_of(errors, 1 - TAIL), 0),
                           fmax(-quantile_of(errors, TAIL), 0)};
}

static struct widths wider(struct widths a, struct widths b)
{
    return (struct widths){fmax(a.below, b.below), fmax(a.above, b.above)};
}

/* A few groups may agree by luck, so what is assumed counts as one more. It only ever widens. */
static double tempered(double found, size_t groups, double assumed)
{
    const double others = (double)groups - 1;
    return fmax(found, sqrt((others * found * found + assumed * assumed) / (others + 1)));
}

static struct widths overall_widths(const struct holdout *holdout, double assumed)
{
    const struct widths found = widths_of(errors_of(holdout, NULL, NULL));
    return (struct widths){tempered(found.below, holdout->groups.count, assumed),
                           tempered(found.above, holdout->groups.count, assumed)};
}

/* The width that would hold nine in ten errors if they were normal. Strays do not move it. */
static double typical_width(struct error_list errors)
{
    for (size_t i = 0; i < errors.count; i++)
        errors.at[i] = fabs(errors.at[i]);
    return errors.count ? CALIBRATED_NINE_IN_TEN * statistics_median(errors.at, errors.count) : 0;
}

/* One end of a series' range. Its few jobs may all have been lucky, so that is no nearer than
 * halfway from the typical width to the overall one, which strays have widened. */
static double series_end(double own, double overall, double typical)
{
    return fmax(own, (overall + fmin(overall, fmax(typical, CALIBRATED_SEEN))) / 2);
}

static struct widths series_widths(const struct holdout *jobs, const struct observation *like,
                                   struct widths overall, double typical)
{
    const struct widths own = widths_of(errors_of(jobs, like, observation_shares_name));
    return (struct widths){series_end(own.below, overall.below, typical),
                           series_end(own.above, overall.above, typical)};
}

json_t *holdout_factor(double logarithm)
{
    return json_real(round(exp(fmin(fmax(logarithm, -5), 5)) * 1e3) / 1e3);
}

static json_t *describe_widths(struct widths widths)
{
    return json_pack("[oo]", holdout_factor(-widths.below), holdout_factor(widths.above));
}

static json_t *describe_errors(struct error_list errors)
{
    if (errors.count == 0)
        return NULL;
    json_t *range = describe_widths(widths_of(errors));
    for (size_t i = 0; i < errors.count; i++)
        errors.at[i] = fabs(expm1(errors.at[i]));
    return json_pack("{sf so}", "median_error",
                     round(statistics_median(errors.at, errors.count) * 1e4) / 1e4, "range", range);
}

static int64_t nodes_of(const struct observation *one)
{
    return divide_up(one->workload.ranks, one->ranks_per_node);
}

/* The job on the most nodes. With `below`, among the smaller ones that have as many ranks a node:
 * a fuller node is another matter than a larger job. NULL if there is none. */
static const struct observation *largest_job(const struct holdout *jobs,
                                             const struct observation *below)
{
    const struct observation *found = NULL;
    for (size_t i = 0; i < jobs->groups.count; i++) {
        const struct observation *job = jobs->groups.at[i];
        const bool counts = !below || (job->ranks_per_node == below->ranks_per_node &&
                                       nodes_of(job) < nodes_of(below));
        if (counts && (!found || nodes_of(job) > nodes_of(found)))
            found = job;
    }
    return found;
}

/* What the largest job is missed by beyond the usual, for each doubling from the next largest. */
static double width_per_doubling(const struct holdout *jobs, double typical)
{
    const struct observation *largest = largest_job(jobs, NULL);
    const struct observation *next = largest_job(jobs, largest);
    if (!next)
        return CALIBRATED_RANKS;
    const double far = typical_width(errors_of(jobs, largest, is_same_job));
    const double excess = far * far - typical * typical;
    const double doublings = fmax(log2((double)largest->workload.ranks / next->workload.ranks), 1);
    return tempered(sqrt(fmax(excess, 0) / doublings), 2, CALIBRATED_RANKS);
}

static void record_ranges(const struct holdout *jobs, const struct holdout *kinds,
                          json_t *calibration)
{
    const struct fit_problem *problem = jobs->descent->problem;
    const struct widths seen = overall_widths(jobs, CALIBRATED_SEEN);
    const double typical = typical_width(errors_of(jobs, NULL, NULL));
    const struct widths unseen = wider(seen, overall_widths(kinds, CALIBRATED_UNSEEN));
    for (const struct observation *one = problem->observations;
         one < problem->observations + problem->count; one++)
        if (one->shortest)
            json_object_set_new(json_object_get(json_object_get(calibration, "series"), one->name),
                                "range", describe_widths(series_widths(jobs, one, seen, typical)));
    json_object_set_new(calibration, "range",
                        json_pack("{so so}", "unseen", describe_widths(unseen), "per_doubling",
                                  holdout_factor(width_per_doubling(jobs, typical))));
}

void holdout_record(const struct descent *descent, const double *errors, json_t *calibration)
{
    const struct holdout jobs = hold_out(descent, errors, is_same_job);
    const struct holdout kinds = hold_out(descent, errors, is_same_collective);
    const bool several = jobs.groups.count > 1;
    const struct observation *largest = largest_job(&jobs, NULL);
    json_object_set_new(
        calibration, "left_out",
        json_pack("{so* so* so*}", "each job",
                  several ? describe_errors(errors_of(&jobs, NULL, NULL)) : NULL, "the largest job",
                  several ? describe_errors(errors_of(&jobs, largest, is_same_job)) : NULL,
                  "each collective",
                  kinds.groups.count > 1 ? describe_errors(errors_of(&kinds, NULL, NULL)) : NULL));

    for (size_t row = 0; row < descent->problem->count; row++)
        jobs.errors[row] = errors[row] + LEFT_OUT_SHARE * (jobs.errors[row] - errors[row]);
    record_ranges(&jobs, &kinds, calibration);
}
