#include "reports/comparison.h"

#include "reports/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SIGNIFICANCE 0.05

/* A case within the limit passes only if its measurements exclude this share more. With none, no
 * case near the limit could pass; with much more, a wide interval would hide a real loss. */
#define GRACE 0.1

static struct records join(struct pool *pool, const struct records sides[2])
{
    struct records both = {0};
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            POOL_APPEND(pool, both) = sides[side].at[i];
    return both;
}

static void split(const struct comparison *comparison, struct records records,
                  struct records sides[2])
{
    sides[0] = sides[1] = (struct records){0};
    for (size_t i = 0; i < records.count; i++) {
        const struct input *input = records.at[i]->input;
        if (input == comparison->old || input == comparison->new)
            POOL_APPEND(comparison->dataset->pool, sides[input == comparison->new]) = records.at[i];
    }
}

/* Pairs the results that are still alone and agree in `fields`: several in their order if
 * `in_order`, and otherwise only where there is no choice. A repeat is no new case, so when the old
 * repeats run out they serve again. */
static void match(struct comparison *comparison, field_set fields, bool in_order)
{
    struct pool *pool = comparison->dataset->pool;
    const struct groups groups = records_group(pool, join(pool, comparison->alone), fields);
    comparison->alone[0] = comparison->alone[1] = (struct records){0};
    for (size_t g = 0; g < groups.count; g++) {
        struct records sides[2];
        split(comparison, groups.at[g], sides);
        size_t paired = 0;
        const bool pairs = sides[0].count > 0 && (in_order || groups.at[g].count == 2);
        for (; pairs && paired < sides[1].count; paired++)
            POOL_APPEND(pool, comparison->pairs) = (struct pair){
                .old = sides[0].at[paired % sides[0].count], .new = sides[1].at[paired]};
        for (int side = 0; side < 2; side++)
            for (size_t i = paired; i < sides[side].count; i++)
                POOL_APPEND(pool, comparison->alone[side]) = sides[side].at[i];
    }
}

/* The settings that vary among like results of one file. The others, if they differ, are the very
 * change whose effect is being asked for. */
static field_set varying_in_a_file(const struct comparison *comparison, field_set settings)
{
    struct pool *pool = comparison->dataset->pool;
    field_set varying = 0;
    for (int side = 0; side < 2; side++)
        varying |= records_varying_within(pool, comparison->alone[side], settings,
                                          FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_SOURCE), true);
    return varying;
}

/* A model does not vary from night to night, so it is held to its last time. */
static void rate_against_runs(struct pool *pool, struct pair *pair, struct records earlier)
{
    double *earlier_ns = POOL_NEW(pool, double, earlier.count);
    size_t count = 0;
    for (size_t i = 0; i < earlier.count; i++)
        if (record_time(earlier.at[i], pair->statistic) > 0)
            earlier_ns[count++] = record_time(earlier.at[i], pair->statistic);
    if (count < STATISTICS_LEAST_RUNS || pair->new->modelled || pair->new->evidence.too_few)
        return;
    const struct evidence evidence = record_evidence(pair->new, pair->statistic);
    pair->ratio = statistics_ratio_to_runs(&evidence, earlier_ns, count);
    pair->ratio.figure = record_statistics[pair->statistic];
    pair->runs = count;
    pair->old_ns = statistics_median(earlier_ns, count);
}

/* One slow host does not move the median of all pairs. Each side is taken against its own median,
 * so that what differs between two runs as a whole cancels. */
static const json_t *find_new_suspect(const struct pair *pair, double factor)
{
    const json_t *slowest = json_array_get(record_detail(pair->new, "measurement", "suspects"), 0);
    const double before = pair->old->time.max / pair->old->time.median;
    const double now = json_number_value(json_object_get(slowest, "slowdown"));
    return now > before * factor * (1 + GRACE) ? slowest : NULL;
}

static void rate(const struct comparison *comparison, struct pair *pair, const char *asked,
                 struct records earlier)
{
    for (enum statistic statistic = 0; statistic < STATISTICS && !pair->rated; statistic++) {
        if (asked && strcmp(asked, record_statistics[statistic]) != 0)
            continue;
        pair->rated = record_ratio(pair->new, pair->old, statistic, &pair->ratio);
        if (pair->rated || asked)
            pair->statistic = statistic;
    }
    pair->old_ns = record_time(pair->old, pair->statistic);
    if (!pair->rated)
        return;
    pair->suspect = find_new_suspect(pair, 1 + comparison->matters);
    rate_against_runs(comparison->dataset->pool, pair, earlier);
    pair->ratio.verdict = statistics_verdict(&pair->ratio, comparison->matters);
}

/* A figure that has no interval, such as `p99`, is shown to be above the limit if the median is. */
static double find_p_above(const struct pair *pair, double factor)
{
    struct ratio median;
    const double p_value = statistics_p_above(&pair->ratio, factor);
    if (pair->ratio.verdict != VERDICT_UNTESTED || pair->ratio.value <= factor ||
        !record_ratio(pair->new, pair->old, STATISTIC_MEDIAN, &median))
        return p_value;
    return fmin(p_value, statistics_p_above(&median, factor));
}

/* All that can be said of a case by itself: whether it has regressed depends on their number. */
static enum gate screen(const struct pair *pair, double factor)
{
    if (!pair->old->ok)
        return GATE_PASSED;
    if (!pair->new->ok)
        return GATE_LOST;
    if (pair->suspect)
        return GATE_REGRESSED;
    if (!pair->rated)
        return record_time(pair->new, pair->statistic) <= pair->old_ns ? GATE_PASSED
                                                                       : GATE_UNSETTLED;
    /* An excess within half a reading of the clock is only where the times fell between ticks. */
    const struct evidence *old = &pair->old->evidence;
    const double allowed = factor + old->reading_ns / 2 / pair->old_ns;
    const bool suspect =
        pair->ratio.value > allowed + 1e-12 || pair->ratio.measured_high > allowed * (1 + GRACE);
    /* A result cannot have regressed from its own copy, however wide its interval. */
    return suspect && !json_equal(pair->old->json, pair->new->json) ? GATE_UNSETTLED : GATE_PASSED;
}

static int compare_p_values(const void *first, const void *second)
{
    const double a = (*(struct pair *const *)first)->p_above;
    const double b = (*(struct pair *const *)second)->p_above;
    return (a > b) - (a < b);
}

/* Holm's procedure: however many cases there are, the chance that noise alone makes any of them a
 * regression is at most SIGNIFICANCE. */
static void find_regressions(struct comparison *comparison)
{
    struct pair **tested =
        POOL_NEW(comparison->dataset->pool, struct pair *, comparison->pairs.count);
    size_t count = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        struct pair *pair = &comparison->pairs.at[i];
        if (pair->rated) {
            pair->p_above = find_p_above(pair, 1 + comparison->matters);
            tested[count++] = pair;
        }
    }
    qsort(tested, count, sizeof(struct pair *[1]), compare_p_values);
    for (size_t i = 0; i < count && tested[i]->p_above <= SIGNIFICANCE / (double)(count - i); i++)
        tested[i]->gate = GATE_REGRESSED;
}

static const char *find_gap(const struct comparison *comparison)
{
    struct pool *pool = comparison->dataset->pool;
    const struct input *old = comparison->old, *new = comparison->new;
    if (input_is_incomplete(new))
        return pool_format(pool, "%s is incomplete", new->name);
    if (input_is_incomplete(old) && comparison->alone[1].count > 0)
        return pool_format(pool, "%s is incomplete, and lacks cases that %s has", old->name,
                           new->name);
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (comparison->pairs.at[i].old->ok)
            return NULL;
    return pool_format(pool, "%s has no time for any of the cases", old->name);
}

static void judge(struct comparison *comparison)
{
    struct pair *pairs = comparison->pairs.at;
    for (size_t i = 0; i < comparison->pairs.count; i++)
        pairs[i].gate = screen(&pairs[i], 1 + comparison->matters);
    find_regressions(comparison);
    for (size_t i = 0; i < comparison->pairs.count; i++)
        comparison->counts[pairs[i].gate]++;
    for (size_t i = 0; i < comparison->alone[0].count; i++)
        if (comparison->alone[0].at[i]->ok)
            POOL_APPEND(comparison->dataset->pool, comparison->missing) =
                comparison->alone[0].at[i];
    comparison->counts[GATE_LOST] += comparison->missing.count;
    comparison->gap = find_gap(comparison);
}

enum gate comparison_gate(const struct comparison *comparison, const char **reason)
{
    struct pool *pool = comparison->dataset->pool;
    const size_t *counts = comparison->counts;
    const size_t cases = comparison->pairs.count + comparison->missing.count;
    const char *limit = pool_copy(pool, units_format(comparison->matters, QUANTITY_SHARE).text);
    struct texts parts = {0};
    if (counts[GATE_REGRESSED])
        texts_add(pool, &parts, "regression in %zu of %zu cases: more than %s slower",
                  counts[GATE_REGRESSED], cases, limit);
    if (counts[GATE_LOST])
        texts_add(pool, &parts, "lost %zu of %zu cases, which were ok and now %s",
                  counts[GATE_LOST], cases,
                  comparison->pairs.count ? "have no time"
                                          : "have no counterpart (--by KEY pairs across a key)");
    if (counts[GATE_UNSETTLED])
        texts_add(pool, &parts, "cannot tell whether %zu of %zu cases are more than %s slower",
                  counts[GATE_UNSETTLED], cases, limit);
    if (comparison->gap && (comparison->pairs.count || !parts.count))
        texts_add(pool, &parts, "%s", comparison->gap);
    *reason = texts_join(pool, parts, "; ");
    if (counts[GATE_REGRESSED])
        return GATE_REGRESSED;
    if (counts[GATE_LOST])
        return GATE_LOST;
    return parts.count ? GATE_UNSETTLED : GATE_PASSED;
}

static int compare_pairs(const void *first, const void *second, void *apart)
{
    const struct record *a = ((const struct pair *)first)->new,
                        *b = ((const struct pair *)second)->new;
    int order = record_compare(a, b, FIELDS_SERIES);
    order = order ? order : record_compare(a, b, *(const field_set *)apart);
    order = order ? order : record_compare(a, b, FIELDS_CASE);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static int explain_no_pairs(const struct comparison *comparison, field_set fields,
                            struct error *error)
{
    const struct dataset *dataset = comparison->dataset;
    const char *firsts[2] = {"no result", "no result"};
    for (int side = 0; side < 2; side++)
        if (comparison->alone[side].count)
            firsts[side] = dataset_describe_record(dataset, comparison->alone[side].at[0], fields);
    return error_input(error,
                       "%s and %s have no case in common: one begins with (%s) and the other with "
                       "(%s); --by KEY compares across a key",
                       comparison->old->name, comparison->new->name, firsts[0], firsts[1]);
}

/* Pairs the results of its two files, and returns the fields that they had to agree in. */
static field_set pair_files(struct comparison *comparison, const struct view *view)
{
    const struct dataset *dataset = comparison->dataset;
    split(comparison, dataset->records, comparison->alone);
    field_set fields = FIELDS_CASE | varying_in_a_file(comparison, FIELDS_SETTING);
    field_set series = FIELD(FIELD_SOURCE) | FIELD(FIELD_LABEL);
    for (int side = 0; side < 2; side++) {
        const struct records own = comparison->alone[side];
        fields |= records_varying(own, FIELD(FIELD_SOURCE), true);
        fields |= placement_telling(dataset->pool, own, fields | series, 0);
        fields |=
            records_varying_within(dataset->pool, own, FIELD(FIELD_SHAPE), fields | series, true);
        series |=
            records_varying_within(dataset->pool, own, FIELD(FIELD_OPTIONS), fields | series, true);
    }
    series &= ~FIELD(FIELD_SOURCE);
    comparison->apart = FIELDS_SETTING | (fields & FIELDS_PLACEMENT);
    match(comparison, fields | series, true);
    match(comparison, (fields | series) & ~view->by, false);
    /* An import names "host:library" what a run calls "host". */
    match(comparison, (fields | FIELD(FIELD_BACKEND) | FIELD(FIELD_ALGORITHM)) & ~view->by, false);
    return fields | series;
}

/* For each new result, by its order: its counterparts that were `ok`, the latest first. */
static struct records *find_earlier(const struct comparison *comparison, const struct view *view)
{
    const struct dataset *dataset = comparison->dataset;
    struct records *earlier = POOL_NEW(dataset->pool, struct records,
                                       dataset->records.at[dataset->records.count - 1]->order + 1);
    for (size_t file = dataset->inputs.count - 1; dataset->inputs.count > 2 && file-- > 0;) {
        struct comparison own = {dataset, dataset->inputs.at[file], .new = comparison->new};
        pair_files(&own, view);
        for (size_t i = 0; i < own.pairs.count; i++)
            if (own.pairs.at[i].old->ok)
                POOL_APPEND(dataset->pool, earlier[own.pairs.at[i].new->order]) =
                    own.pairs.at[i].old;
    }
    return earlier;
}

/* A case that the last old file lacks, or has no time for, is held to the files before it. */
static void reach_back(struct comparison *comparison, const struct records *earlier)
{
    struct pool *pool = comparison->dataset->pool;
    const struct records alone = comparison->alone[1];
    comparison->alone[1] = (struct records){0};
    for (size_t i = 0; i < alone.count; i++)
        if (earlier[alone.at[i]->order].count)
            POOL_APPEND(pool, comparison->pairs) = (struct pair){.new = alone.at[i]};
        else
            POOL_APPEND(pool, comparison->alone[1]) = alone.at[i];
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        struct pair *pair = &comparison->pairs.at[i];
        if (earlier[pair->new->order].count)
            pair->old = earlier[pair->new->order].at[0];
    }
}

int comparison_make(struct comparison *comparison, const struct dataset *dataset,
                    const struct view *view, double limit, struct error *error)
{
    *comparison = (struct comparison){.dataset = dataset,
                                      .old = dataset->inputs.at[dataset->inputs.count - 2],
                                      .new = dataset->inputs.at[dataset->inputs.count - 1],
                                      .gated = !isnan(limit),
                                      .matters = isnan(limit) ? STATISTICS_MATTERS : limit};
    const field_set fields = pair_files(comparison, view);
    const struct records *earlier = find_earlier(comparison, view);
    reach_back(comparison, earlier);
    if (comparison->pairs.count > 0)
        qsort_r(comparison->pairs.at, comparison->pairs.count, sizeof *comparison->pairs.at,
                compare_pairs, &comparison->apart);
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        struct pair *pair = &comparison->pairs.at[i];
        rate(comparison, pair, view->statistic, earlier[pair->new->order]);
    }
    if (comparison->gated)
        judge(comparison);
    if (comparison->pairs.count == 0 && comparison->missing.count == 0)
        return explain_no_pairs(comparison, fields, error);
    return 0;
}
