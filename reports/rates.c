#include "reports/rates.h"

#include "common/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const rate_units[] = {
    [RATE_BANDWIDTH] = "GB/s", [RATE_BUS] = "bus GB/s", [RATE_MESSAGES] = "messages/s"};

/* Any other collective has a bandwidth of its size over its time, and no bus bandwidth. */
static const struct rate_rule {
    const char *collective;
    bool blocks; /* `bytes` is one of as many blocks as there are ranks */
    int passes;  /* times that a rank's link carries all but its own share; 0 for once, whole */
} rules[] = {
    {"allreduce", .passes = 2},
    {"bcast", .passes = 0},
    {"reduce", .passes = 0},
    {"sendrecv", .passes = 0},
    {"allgather", .blocks = true, .passes = 1},
    {"allgatherv", .blocks = true, .passes = 1},
    {"alltoall", .blocks = true, .passes = 1},
    {"alltoallv", .blocks = true, .passes = 1},
    {"alltoallw", .blocks = true, .passes = 1},
    {"reduce-scatter", .blocks = true, .passes = 1},
    {"reduce-scatterv", .blocks = true, .passes = 1},
    {"gather", .blocks = true, .passes = 1},
    {"gatherv", .blocks = true, .passes = 1},
    {"scatter", .blocks = true, .passes = 1},
    {"scatterv", .blocks = true, .passes = 1},
    {"hypercube", .blocks = true, .passes = 1},
};

bool rate_is_stream(const struct record *record)
{
    return strstr(record_text(record, FIELD_COLLECTIVE), "bandwidth") != NULL;
}

/* nccl-tests' alltoallv, whose blocks are unequal, prints only their total. */
static bool has_total_size(const struct record *record)
{
    return record->total_size || (record_is(record, FIELD_BACKEND, "nccl") &&
                                  record_is(record, FIELD_COLLECTIVE, "alltoallv"));
}

double rate_of(const struct record *record, enum rate rate, double time_ns)
{
    const double each_second = time_ns > 0 ? 1e9 / time_ns : NAN;
    if (rate == RATE_MESSAGES)
        return rate_is_stream(record) ? each_second : NAN;
    const struct value *size = record->value[FIELD_BYTES];
    if (!size || !(size->number > 0))
        return NAN;
    const int found = names_index(NAMES(rules), record_text(record, FIELD_COLLECTIVE));
    if (found < 0)
        return rate == RATE_BUS ? NAN : size->number * each_second;

    const struct rate_rule *rule = &rules[found];
    const double ranks = record->value[FIELD_RANKS]->number;
    const double bytes = size->number * (rule->blocks && !has_total_size(record) ? ranks : 1);
    /* The bandwidth of nccl-tests' hypercube already leaves a rank's own block out. */
    const bool scaled = rate == RATE_BUS || record_is(record, FIELD_COLLECTIVE, "hypercube");
    return bytes * each_second * (scaled && rule->passes ? rule->passes * (ranks - 1) / ranks : 1);
}

const char *rate_text(struct pool *pool, enum rate rate, double value)
{
    if (!isfinite(value))
        return "";
    const double shown =
        strtod(pool_format(pool, "%.3g", rate == RATE_MESSAGES ? value : value / 1e9), NULL);
    const int decimals = shown > 0 ? 2 - (int)floor(log10(shown)) : 0;
    return pool_format(pool, "%.*f", decimals > 0 ? decimals : 0, shown);
}

const char *rate_or_time_text(struct pool *pool, const struct record *record,
                              enum statistic statistic)
{
    const double time_ns = record_time(record, statistic);
    const double rate = rate_is_stream(record) ? rate_of(record, RATE_BANDWIDTH, time_ns) : NAN;
    return pool_copy(pool, isnan(rate) ? units_format(time_ns, QUANTITY_TIME).text
                                       : units_format(rate, QUANTITY_RATE).text);
}
