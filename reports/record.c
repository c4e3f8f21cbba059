#include "reports/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const record_statistics[] = {
    [STATISTIC_MEDIAN] = "median", [STATISTIC_RANK_MEAN] = "rank_mean",
    [STATISTIC_MEAN] = "mean",     [STATISTIC_MIN] = "min",
    [STATISTIC_P99] = "p99",       [STATISTIC_MAX] = "max",
};

double record_time(const struct record *record, enum statistic statistic)
{
    const struct timing *time = &record->time;
    const double figures[] = {
        [STATISTIC_MEDIAN] = time->median, [STATISTIC_RANK_MEAN] = time->rank_mean,
        [STATISTIC_MEAN] = time->mean,     [STATISTIC_MIN] = time->min,
        [STATISTIC_P99] = time->p99,       [STATISTIC_MAX] = time->max,
    };
    return record->ok ? figures[statistic] : NAN;
}

enum statistic record_best_statistic(const struct record *record, const char *asked)
{
    for (enum statistic statistic = 0; statistic < STATISTICS; statistic++)
        if (asked ? strcmp(asked, record_statistics[statistic]) == 0
                  : !isnan(record_time(record, statistic)))
            return statistic;
    return STATISTIC_MEDIAN;
}

const char *record_algorithm(struct pool *pool, const struct record *record)
{
    return pool_format(pool, "%s%s%s", record_text(record, FIELD_BACKEND),
                       record->value[FIELD_ALGORITHM] ? ":" : "",
                       record_text(record, FIELD_ALGORITHM));
}

json_t *record_detail(const struct record *record, const char *group, const char *key)
{
    return json_object_get(json_object_get(record->json, group), key);
}

static double number_or_nan(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

double record_share_of_bound(const struct record *record)
{
    return record->time.median > 0 ? record->bound_ns / record->time.median : NAN;
}

static const struct caveat caveat_imprecise = {"*",
                                               "* stopped at --max-time, short of its precision"};
const struct caveat caveat_extrapolated = {"\u2020",
                                           "\u2020 predicted outside the calibrated range"};

static const struct caveat *find_caveat(const struct record *record)
{
    if (json_is_true(record_detail(record, "model", "extrapolated")))
        return &caveat_extrapolated;
    const char *stopped = result_text(json_object_get(record->json, "measurement"), "stopped");
    return strcmp(stopped, "max-time") == 0 ? &caveat_imprecise : NULL;
}

void record_read_details(struct pool *pool, struct record *record)
{
    record->reason = record->ok ? "" : pool_copy(pool, result_text(record->json, "reason"));
    record->caveat = find_caveat(record);
    record->label = record_text(record, FIELD_LABEL);
    const char *size = result_text(json_object_get(record->json, "conditions"), "size");
    record->total_size = strcmp(size, "total") == 0;
    const double bound_ns = json_number_value(record_detail(record, "model", "lower_bound_ns"));
    record->bound_ns = record->ok && bound_ns > 0 ? bound_ns : NAN;
    const json_t *range = record_detail(record, "model", "range_ns");
    const double low = number_or_nan(json_array_get(range, 0)) / record->time.median;
    const double high = number_or_nan(json_array_get(range, 1)) / record->time.median;
    const bool ranged = record->ok && low > 0 && low <= 1 && high >= 1 && isfinite(high);
    record->range[0] = ranged ? low : NAN;
    record->range[1] = ranged ? high : NAN;
    record->overlap = number_or_nan(json_object_get(record->json, "overlap"));
    record->host_cpu_ns = number_or_nan(record_detail(record, "model", "host_cpu_ns"));
}

const char *record_text(const struct record *record, int field)
{
    return record->value[field] ? record->value[field]->text : "";
}

bool record_is(const struct record *record, int field, const char *text)
{
    return strcmp(record_text(record, field), text) == 0;
}

field_set record_fields(const struct record *record, field_set fields)
{
    field_set held = 0;
    for (; fields; fields &= fields - 1)
        held |= record->value[field_first(fields)] ? FIELD(field_first(fields)) : 0;
    return held;
}

int value_compare(const struct value *a, const struct value *b)
{
    if (a == b || !a || !b)
        return (a != NULL) - (b != NULL);
    if (isnan(a->number) != isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    if (isnan(a->number))
        return a->order < b->order ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

int record_compare(const struct record *a, const struct record *b, field_set fields)
{
    for (; fields; fields &= fields - 1) {
        const int order =
            value_compare(a->value[field_first(fields)], b->value[field_first(fields)]);
        if (order != 0)
            return order;
    }
    return 0;
}

static int compare_in_order(const void *first, const void *second, void *fields)
{
    const struct record *a = *(struct record *const *)first, *b = *(struct record *const *)second;
    const int order = record_compare(a, b, *(const field_set *)fields);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

struct groups records_group(struct pool *pool, struct records records, field_set fields)
{
    struct record **sorted = POOL_NEW(pool, struct record *, records.count);
    for (size_t i = 0; i < records.count; i++)
        sorted[i] = records.at[i];
    qsort_r(sorted, records.count, sizeof(struct record *[1]), compare_in_order, &fields);
    struct groups groups = {0};
    for (size_t first = 0, end = 0; first < records.count; first = end) {
        while (end < records.count && record_compare(sorted[first], sorted[end], fields) == 0)
            end++;
        POOL_APPEND(pool, groups) = (struct records){sorted + first, end - first};
    }
    return groups;
}

struct records records_timed(struct pool *pool, struct records records)
{
    struct records timed = {0};
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->ok)
            POOL_APPEND(pool, timed) = records.at[i];
    return timed;
}

const struct value *records_value(struct records records, int field)
{
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->value[field])
            return records.at[i]->value[field];
    return NULL;
}

const char *records_source(struct records records)
{
    const bool shared = records.count && !records_varying(records, FIELD(FIELD_SOURCE), true);
    return shared ? record_text(records.at[0], FIELD_SOURCE) : NULL;
}

const char *records_span(struct pool *pool, struct records records, int field)
{
    const struct value *some = records_value(records, field);
    if (!records_varying(records, FIELD(field), false))
        return some ? some->shown : NULL;
    const struct groups groups = records_group(pool, records, FIELD(field));
    struct texts values = {0};
    for (size_t i = 0; i < groups.count; i++)
        if (groups.at[i].at[0]->value[field])
            POOL_APPEND(pool, values) = groups.at[i].at[0]->value[field]->shown;
    if (values.count < 2 || isnan(some->number))
        return texts_join(pool, values, " or ");
    return pool_format(pool, "%s to %s", values.at[0], values.at[values.count - 1]);
}

field_set records_varying(struct records records, field_set fields, bool strictly)
{
    field_set varying = 0;
    for (; fields; fields &= fields - 1) {
        const int field = field_first(fields);
        const struct value *some = records_value(records, field);
        for (size_t i = 0; some && i < records.count && !(varying & FIELD(field)); i++) {
            const struct value *value = records.at[i]->value[field];
            if ((value || strictly) && value_compare(value, some) != 0)
                varying |= FIELD(field);
        }
    }
    return varying;
}

field_set records_varying_within(struct pool *pool, struct records records, field_set fields,
                                 field_set within, bool strictly)
{
    fields = records_varying(records, fields, strictly); /* which often saves the sorting */
    const struct groups groups =
        records_group(pool, fields ? records : (struct records){0}, within);
    field_set varying = 0;
    for (size_t i = 0; i < groups.count; i++)
        varying |= records_varying(groups.at[i], fields & ~varying, strictly);
    return varying;
}

struct texts records_counters(struct pool *pool, struct records records)
{
    enum {
        MOST_COUNTERS = 64
    };
    struct texts names = {0};
    for (size_t i = 0; i < records.count; i++) {
        const char *name = NULL;
        json_t *counter = NULL;
        json_object_foreach(records.at[i]->counters, name, counter)
            if (names.count < MOST_COUNTERS)
                texts_intern(pool, &names, name);
    }
    return names;
}
