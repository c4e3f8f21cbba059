#include "reports/ranking.h"

#include "common/names.h"
#include "common/numbers.h"

#include <math.h>
#include <string.h>

#define LEAST_LEAD 1.0005 /* a smaller one would be written as 1.000 */

static const struct ratio no_ratio = {
    .value = NAN, .low = NAN, .high = NAN, .verdict = VERDICT_UNSETTLED};

const struct record *case_row_record(const struct case_row *row, const struct series *series)
{
    const size_t found = series ? case_row_find(row, series) : row->records.count;
    return found < row->records.count ? row->records.at[found] : NULL;
}

/* Only a median has an interval. A launch of ours is no guide to the spread of another figure,
 * which one interruption can move without bound. */
struct evidence record_evidence(const struct record *record, enum statistic statistic)
{
    struct evidence evidence = record->evidence;
    if (statistic != STATISTIC_MEDIAN) {
        evidence.ns = record_time(record, statistic);
        evidence.low_ns = evidence.high_ns = NAN;
        evidence.one_launch &= !evidence.group;
    }
    return evidence;
}

static enum runs find_runs(const struct input *a, const struct input *b)
{
    static const char *const keys[] = {"hosts", "binding"};
    if (a == b)
        return RUNS_SAME;
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const json_t *ours = input_environment(a, keys[i]), *theirs = input_environment(b, keys[i]);
        if (ours != theirs && !json_equal(ours, theirs))
            return RUNS_UNLIKE;
    }
    return RUNS_ALIKE;
}

/* How far the real time may lie below (`end` 0) or above its prediction, as a logarithm. */
static double range_width(const struct record *record, int end)
{
    return isnan(record->range[end]) ? 0 : fabs(log(record->range[end]));
}

/* On one machine, a slow job or a wrong value moves two algorithms alike, and what is left of their
 * errors makes up about one range. The same algorithm has the same error on both sides. */
static void allow_for_ranges(const struct record *record, const struct record *baseline,
                             struct ratio *ratio)
{
    const field_set algorithm =
        FIELD(FIELD_BACKEND) | FIELD(FIELD_ALGORITHM) | FIELD(FIELD_OPTIONS);
    const bool one_machine = record_compare(record, baseline, FIELD(FIELD_MACHINE)) == 0;
    if (one_machine && record_compare(record, baseline, algorithm) == 0)
        return;
    double (*combine)(double, double) = one_machine ? fmax : hypot;
    statistics_widen(ratio, combine(range_width(record, 0), range_width(baseline, 1)),
                     combine(range_width(record, 1), range_width(baseline, 0)));
}

bool record_ratio(const struct record *record, const struct record *baseline,
                  enum statistic statistic, struct ratio *ratio)
{
    if (!record || !baseline ||
        !isnormal(record_time(record, statistic) / record_time(baseline, statistic)))
        return false;
    const struct evidence ours = record_evidence(record, statistic);
    const struct evidence theirs = record_evidence(baseline, statistic);
    *ratio = statistics_ratio(&ours, &theirs, find_runs(record->input, baseline->input));
    allow_for_ranges(record, baseline, ratio);
    ratio->figure = record_statistics[statistic];
    return true;
}

/* Whether only their labels differ, as with `auto` and its pick, or a control. */
static bool is_alias(const struct record *a, const struct record *b)
{
    return a->input == b->input && a->value[FIELD_ALGORITHM] &&
           record_compare(a, b, ~FIELD(FIELD_LABEL)) == 0;
}

bool ratio_is_behind(const struct ratio *ratio)
{
    return ratio->value >= LEAST_LEAD && ratio->verdict != VERDICT_SAME &&
           ratio->verdict != VERDICT_UNSETTLED;
}

bool case_row_opposes(const struct case_row *row, size_t rival, const struct record *record)
{
    const struct record *other = row->records.at[rival];
    if (row->measurements[rival])
        return record->modelled && record_compare(other, record, FIELD(FIELD_MACHINE)) == 0;
    return other != record && !is_alias(other, record);
}

/* The fastest of the winner's rivals. A slower one that may yet be ahead, by its wider interval,
 * takes the place of one that is clearly behind. */
static void find_second(const struct case_row *row, enum statistic statistic,
                        struct ranking *ranking)
{
    for (size_t i = 0; i < row->records.count; i++) {
        const struct record *record = row->records.at[i];
        if (!case_row_opposes(row, i, ranking->winner) || isnan(record_time(record, statistic)))
            continue;
        const bool was_open = ranking->margin.low <= 1;
        if (was_open && record_time(record, statistic) >= record_time(ranking->second, statistic))
            continue;
        struct ratio ratio = no_ratio; /* as over a time of 0 */
        record_ratio(record, ranking->winner, statistic, &ratio);
        const bool open = ratio.low <= 1;
        if (!ranking->second || (open == was_open ? ratio.value < ranking->margin.value : open)) {
            ranking->second = record;
            ranking->margin = ratio;
        }
    }
}

struct ranking case_row_rank(const struct case_row *row, enum statistic statistic)
{
    struct ranking ranking = {.margin = no_ratio};
    double least = INFINITY;
    size_t fastest = 0;
    for (size_t i = 0; i < row->records.count; i++) {
        const struct record *record = row->records.at[i];
        if (record_time(record, statistic) < least && !row->measurements[i] &&
            !(least < INFINITY && is_alias(record, row->records.at[fastest]))) {
            least = record_time(record, statistic);
            fastest = i;
        }
    }
    if (least == INFINITY)
        return ranking;
    ranking.winner = row->records.at[fastest];
    find_second(row, statistic, &ranking);
    if (ranking.margin.verdict == VERDICT_SLOWER && ranking.margin.value < LEAST_LEAD)
        ranking.margin.verdict = VERDICT_SAME;
    ranking.tied = ranking.second && !ratio_is_behind(&ranking.margin);
    return ranking;
}

const struct record *case_row_best_bounded(const struct case_row *row)
{
    const struct record *best = NULL;
    for (size_t i = 0; i < row->records.count; i++) {
        const struct record *record = row->records.at[i];
        if (!isnan(record_share_of_bound(record)) &&
            (!best || record->time.median < best->time.median))
            best = record;
    }
    return best;
}

const char *ratio_number(struct pool *pool, double value)
{
    if (value < 0.1)
        return pool_format(pool, "%#.2g", value);
    const bool near_one = value != 1 && fabs(value - 1) < 0.005;
    return pool_format(pool, "%.*f", near_one ? 3 : value < 9.995 ? 2 : value < 99.95, value);
}

void ratio_range_add(struct ratio_range *range, double value)
{
    *range = (struct ratio_range){fmin(range->least, value), fmax(range->most, value)};
}

const char *ratio_range_text(struct pool *pool, struct ratio_range range)
{
    const char *least = ratio_number(pool, range.least), *most = ratio_number(pool, range.most);
    return strcmp(least, most) == 0 ? least : pool_format(pool, "%s to %s", least, most);
}

const char *ratio_interval_text(struct pool *pool, const struct ratio *ratio)
{
    const char *value = ratio_number(pool, ratio->value);
    if (ratio->verdict == VERDICT_UNTESTED)
        return pool_format(pool, "%s (untested)", value);
    if (!(ratio->low < ratio->high))
        return value;
    return pool_format(pool, "%s [%s, %s]", value, ratio_number(pool, ratio->low),
                       ratio_number(pool, ratio->high));
}

const char *ratio_cell(struct pool *pool, struct table *table, const struct ratio *ratio)
{
    if (ratio->verdict != VERDICT_SAME && ratio->verdict != VERDICT_UNSETTLED)
        return ratio_interval_text(pool, ratio);
    if (ratio->low != ratio->high)
        texts_intern(pool, &table->notes, verdict_note(pool, ratio->verdict, STATISTICS_MATTERS));
    return verdict_names[ratio->verdict];
}

const char *verdict_note(struct pool *pool, enum verdict verdict, double matters)
{
    const char *share = pool_copy(pool, units_format(matters, QUANTITY_SHARE).text);
    if (verdict == VERDICT_SAME)
        return pool_format(pool, "No difference: one of over %s is excluded.", share);
    return pool_format(pool, "Cannot tell: a difference of over %s is neither shown nor excluded.",
                       share);
}

bool series_is_offload(const struct series *series)
{
    static const char *const devices[] = {"fpga", "switch", "peach"};
    return names_index(NAMES(devices), record_text(series->first, FIELD_BACKEND)) >= 0;
}
