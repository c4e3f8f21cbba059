#include "reports/tune/tune.h"

#include "common/json.h"
#include "common/numbers.h"
#include "reports/ranking.h"

#include <math.h>
#include <string.h>

/* The chance that noise alone gives any rule at all. */
#define SIGNIFICANCE 0.05

/* The same case differs by about 10% between launches (see reports/statistics/ratio.c), which one
 * launch cannot show. Its gain must outlast twice that. */
#define LAUNCH_ALLOWANCE 1.2

struct chooser {
    struct pool *pool;
    const struct tune_criteria *criteria;
    struct tuning *tuning;
    size_t tests;
};

/* What an algorithm gains in one case, as a share of the default's time. */
struct gain {
    double share;
    const char *objection; /* NULL if a rule may claim it */
};

const char *tune_algorithm(const struct record *record)
{
    return result_text(json_object_get(record->json, "options"), "force");
}

static bool is_blocking_library_call(const struct record *record)
{
    const char *mode = json_string_value(record_detail(record, "conditions", "mode"));
    return record_is(record, FIELD_BACKEND, "host") &&
           record_is(record, FIELD_ALGORITHM, "library") &&
           !record_is(record, FIELD_SOURCE, "modelled") && (!mode || !strcmp(mode, "blocking"));
}

static int64_t number_of(const struct record *record, int field)
{
    return record->value[field] ? (int64_t)record->value[field]->number : 0;
}

/* The default under the same settings, from the same file if that has one. */
static const struct record *find_default(struct records rivals, const struct record *record)
{
    const struct record *found = NULL;
    for (size_t i = 0; i < rivals.count; i++) {
        const struct record *rival = rivals.at[i];
        if (rival->ok && !*tune_algorithm(rival) &&
            record_compare(rival, record, FIELDS_SETTING | FIELDS_PLACEMENT) == 0 &&
            (!found || (found->input != record->input && rival->input == record->input)))
            found = rival;
    }
    return found;
}

/* A result's faster and slower mode. If it has only one, both are its median. */
struct modes {
    double fast_ns, slow_ns;
};

static struct modes find_modes(struct pool *pool, const struct record *record)
{
    const json_t *stated = result_measurement(record->json, "modes_ns");
    const json_t *samples = json_object_get(record->json, "samples_ns");
    const size_t count = json_array_size(samples);
    const double *samples_ns = array_numbers(pool, samples);
    double modes_ns[2] = {record->time.median, record->time.median};
    if (!statistics_two_modes(samples_ns, count, modes_ns) && json_array_size(stated) == 2)
        for (size_t i = 0; i < 2; i++)
            modes_ns[i] = json_number_value(json_array_get(stated, i));
    return (struct modes){fmin(modes_ns[0], record->time.median),
                          fmax(modes_ns[1], record->time.median)};
}

/* Whether another launch might undo a gain that rests on one: the default was at times as fast as
 * its rival, or the most that their ratio could be is within the spread between launches. */
static bool needs_more_launches(const struct record *record, const struct record *standard,
                                double highest_ratio)
{
    const json_t *blocks = result_measurement(standard->json, "blocks_ns");
    if (!json_object_get(standard->json, "measurement") ||
        json_number_value(result_measurement(standard->json, "launches")) > 1)
        return false;
    for (size_t i = 0; i < json_array_size(blocks); i++)
        if (json_number_value(json_array_get(blocks, i)) <= record->time.median)
            return true;
    return highest_ratio * LAUNCH_ALLOWANCE >= 1;
}

/* Nothing, unless the result is clearly faster than the default. */
static struct gain judge_result(const struct chooser *chooser, const struct record *record,
                                const struct record *standard)
{
    const struct tune_criteria *criteria = chooser->criteria;
    const bool verified = chooser->tuning->verified;
    struct ratio ratio;
    if (!standard || !record_ratio(record, standard, STATISTIC_MEDIAN, &ratio) ||
        ratio.verdict != VERDICT_FASTER ||
        !(ratio.p_value <= SIGNIFICANCE / (double)chooser->tests))
        return (struct gain){0};
    const double choosing = verified ? 0 : criteria->choosing_ns / standard->time.median;
    if (ratio.high + choosing >= 1)
        return (struct gain){0};
    const struct modes ours = find_modes(chooser->pool, record);
    const struct modes theirs = find_modes(chooser->pool, standard);
    if (verified)
        return (struct gain){.share = 1 - ours.slow_ns / theirs.fast_ns};

    const char *chosen_by = result_text(record->json, "default_chosen_by");
    struct gain gain = {1 - ratio.value - choosing, criteria->objection(record, criteria)};
    if (*chosen_by && strcmp(chosen_by, "rules") != 0)
        gain.objection = pool_format(chooser->pool,
                                     "%s outranks a tuning file, so no program would meet the "
                                     "rule; turn that off, to measure and to run",
                                     chosen_by);
    if (gain.objection || criteria->to_verify)
        return gain;
    if (ours.fast_ns != ours.slow_ns || theirs.fast_ns != theirs.slow_ns)
        gain.objection = "the times have two modes, and a program may meet the other one; "
                         "--verify settles that";
    else if (needs_more_launches(record, standard, ratio.high + choosing))
        gain.objection = "one launch cannot show that the gain would last; give --verify, or "
                         "measure with --launches 5";
    return gain;
}

/* A rule sees neither datatype nor root, so an algorithm gains what it does in its worst result. */
static struct gain find_gain(const struct chooser *chooser, struct records rivals,
                             const char *algorithm)
{
    struct gain worst = {.share = 1};
    for (size_t i = 0; i < rivals.count; i++) {
        const struct record *record = rivals.at[i];
        if (strcmp(tune_algorithm(record), algorithm) != 0)
            continue;
        const struct gain gain = judge_result(chooser, record, find_default(rivals, record));
        worst.share = fmin(worst.share, gain.share);
        worst.objection = worst.objection ? worst.objection : gain.objection;
    }
    if (worst.share < chooser->criteria->least_gain)
        worst.share = 0;
    return worst;
}

static void add_note(const struct chooser *chooser, const char *collective, const char *algorithm,
                     const char *reason)
{
    struct tuning *tuning = chooser->tuning;
    size_t i = 0;
    while (i < tuning->notes.count && strcmp(tuning->notes.at[i].reason, reason) != 0)
        i++;
    if (i == tuning->notes.count)
        POOL_APPEND(chooser->pool, tuning->notes) = (struct tune_note){.reason = reason};
    texts_intern(chooser->pool, &tuning->notes.at[i].winners,
                 pool_format(chooser->pool, "%s with %s", collective, algorithm));
}

static void add_winners(const struct chooser *chooser, struct records rivals, const char *algorithm)
{
    struct records won = {0};
    for (size_t i = 0; i < rivals.count; i++)
        if (strcmp(tune_algorithm(rivals.at[i]), algorithm) == 0)
            POOL_APPEND(chooser->pool, won) = rivals.at[i];
    const struct groups settings =
        records_group(chooser->pool, won, FIELDS_SETTING | FIELDS_PLACEMENT);
    for (size_t i = 0; i < settings.count; i++)
        POOL_APPEND(chooser->pool, chooser->tuning->winners) = settings.at[i].at[0];
}

/* The rule for one case alone. Its algorithm is NULL if the default stays. */
static struct tune_rule judge_case(struct chooser *chooser, struct records rivals)
{
    const int64_t bytes = number_of(rivals.at[0], FIELD_BYTES);
    struct tune_rule rule = {.collective = record_text(rivals.at[0], FIELD_COLLECTIVE),
                             .ranks = number_of(rivals.at[0], FIELD_RANKS),
                             .first_bytes = bytes,
                             .last_bytes = bytes};
    struct gain best = {0};
    const char *fastest = NULL;
    bool rivalled = false;
    for (size_t i = 0; i < rivals.count; i++) {
        const char *algorithm = tune_algorithm(rivals.at[i]);
        if (!*algorithm)
            continue;
        rivalled |= find_default(rivals, rivals.at[i]) != NULL;
        const struct gain gain = find_gain(chooser, rivals, algorithm);
        if (gain.share > best.share) {
            best = gain;
            fastest = algorithm;
        }
        if (!gain.objection && gain.share > rule.least_gain) {
            rule.algorithm = algorithm;
            rule.least_gain = rule.most_gain = gain.share;
        }
    }
    if (best.objection)
        add_note(chooser, rule.collective, fastest, best.objection);
    if (rule.algorithm)
        add_winners(chooser, rivals, rule.algorithm);
    chooser->tuning->cases += rivalled;
    return rule;
}

/* A measured size speaks for those within a factor of the root of 2 that are not nearer to another.
 * This is the last one above `bytes`, where the next measured size is `next` or there is none. */
static int64_t reach_up(int64_t bytes, double next)
{
    return (int64_t)sqrt((double)bytes * fmin(2 * (double)bytes, next));
}

/* Judges each size of one collective and rank count. */
static void choose_sizes(struct chooser *chooser, struct records records)
{
    const struct groups sizes = records_group(chooser->pool, records, FIELD(FIELD_BYTES));
    int64_t reached = -1;
    for (size_t i = 0; i < sizes.count; i++) {
        struct tune_rule rule = judge_case(chooser, sizes.at[i]);
        const double next =
            i + 1 < sizes.count ? (double)number_of(sizes.at[i + 1].at[0], FIELD_BYTES) : INFINITY;
        rule.least_bytes = larger(reached + 1, (int64_t)ceil((double)rule.first_bytes / M_SQRT2));
        rule.most_bytes = reached = reach_up(rule.first_bytes, next);
        POOL_APPEND(chooser->pool, chooser->tuning->sizes) = rule;
    }
}

/* Neighbouring sizes with one winner share a rule. */
static struct tune_rules join_sizes(struct pool *pool, struct tune_rules sizes)
{
    struct tune_rules rules = {0};
    for (size_t first = 0; first < sizes.count;) {
        const struct tune_rules same = tune_same_ranks(sizes, first);
        const char *previous = NULL;
        for (const struct tune_rule *size = same.at; size < same.at + same.count; size++) {
            if (size->algorithm && previous && strcmp(size->algorithm, previous) == 0) {
                struct tune_rule *last = &rules.at[rules.count - 1];
                last->most_bytes = size->most_bytes;
                last->last_bytes = size->last_bytes;
                last->least_gain = fmin(last->least_gain, size->least_gain);
                last->most_gain = fmax(last->most_gain, size->most_gain);
            } else if (size->algorithm) {
                POOL_APPEND(pool, rules) = *size;
            }
            previous = size->algorithm;
        }
        first += same.count;
    }
    return rules;
}

int tune_choose(const struct dataset *dataset, const struct tune_criteria *criteria,
                struct tuning *tuning, struct error *error)
{
    struct chooser chooser = {dataset->pool, criteria, tuning, 0};
    struct records calls = {0};
    *tuning = (struct tuning){0};
    for (size_t i = 0; i < dataset->records.count; i++) {
        struct record *record = dataset->records.at[i];
        if (!is_blocking_library_call(record))
            continue;
        POOL_APPEND(dataset->pool, calls) = record;
        chooser.tests += record->ok && *tune_algorithm(record);
    }
    const struct groups groups =
        records_group(dataset->pool, calls, FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_RANKS));
    for (size_t i = 0; i < groups.count; i++)
        choose_sizes(&chooser, groups.at[i]);
    tuning->rules = join_sizes(dataset->pool, tuning->sizes);
    if (tuning->cases > 0)
        return 0;
    return error_input(error, "no case has both a forced algorithm and the library's default; "
                              "measure them with 'collbench run --backend "
                              "host:library,host:library:force=all'");
}

static struct records find_case(const struct dataset *dataset, const struct tune_rule *size)
{
    struct records found = {0};
    for (size_t i = 0; i < dataset->records.count; i++) {
        struct record *record = dataset->records.at[i];
        if (record_is(record, FIELD_COLLECTIVE, size->collective) &&
            number_of(record, FIELD_RANKS) == size->ranks &&
            number_of(record, FIELD_BYTES) == size->first_bytes)
            POOL_APPEND(dataset->pool, found) = record;
    }
    return found;
}

void tune_confirm(const struct dataset *retest, const struct tune_criteria *criteria,
                  struct tuning *tuning)
{
    const struct chooser chooser = {retest->pool, criteria, tuning, tuning->winners.count};
    tuning->verified = true;
    for (size_t i = 0; i < tuning->sizes.count; i++) {
        struct tune_rule *size = &tuning->sizes.at[i];
        if (!size->algorithm)
            continue;
        const struct records rivals = find_case(retest, size);
        size->least_gain = size->most_gain =
            rivals.count > 0 ? find_gain(&chooser, rivals, size->algorithm).share : 0;
        if (size->least_gain > 0)
            continue;
        add_note(&chooser, size->collective, size->algorithm,
                 "at some sizes no gain was shown with the file loaded");
        size->algorithm = NULL;
    }
    tuning->rules = join_sizes(retest->pool, tuning->sizes);
}

void tune_describe(struct writer *writer, const struct tuning *tuning)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "Where the library's default is beaten"};
    const char *saved = tuning->verified ? "<time saved, verified" : "<time saved in the sweep";
    table_add_columns(
        pool, &table,
        (const char *[]){"<collective", "ranks", "<sizes", "<algorithm", saved, NULL});
    for (size_t i = 0; i < tuning->rules.count; i++) {
        const struct tune_rule *rule = &tuning->rules.at[i];
        table_add_row(
            pool, &table,
            (const char *[]){rule->collective, pool_format(pool, "%lld", (long long)rule->ranks),
                             units_span(pool, (double)rule->first_bytes, (double)rule->last_bytes,
                                        QUANTITY_SIZE),
                             rule->algorithm,
                             units_span(pool, rule->least_gain, rule->most_gain, QUANTITY_SHARE)});
    }
    write_table(writer, &table);
}

static struct tune_rules run_from(struct tune_rules rules, size_t first, bool same_ranks)
{
    struct tune_rules run = {rules.at + first, 1};
    while (first + run.count < rules.count &&
           strcmp(run.at[run.count].collective, run.at[0].collective) == 0 &&
           (!same_ranks || run.at[run.count].ranks == run.at[0].ranks))
        run.count++;
    return run;
}

struct tune_rules tune_same_collective(struct tune_rules rules, size_t first)
{
    return run_from(rules, first, false);
}

struct tune_rules tune_same_ranks(struct tune_rules rules, size_t first)
{
    return run_from(rules, first, true);
}
