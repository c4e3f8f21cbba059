#include "bench/machine/disturbance.h"

#include "common/names.h"
#include "common/shape.h"
#include "common/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_NS 10e9

static const char *const distributions[] = {
    [SKEW_LATE] = "late", [SKEW_UNIFORM] = "uniform", [SKEW_EXPONENTIAL] = "exponential"};

static int parse_time(const char *text, double *time_ns, struct error *error)
{
    if (units_parse(text, QUANTITY_TIME, time_ns, error) < 0)
        return -1;
    if (*time_ns > LONGEST_NS)
        return error_input(error, "'%s' is too long; the most is %s", text,
                           units_format(LONGEST_NS, QUANTITY_TIME).text);
    return 0;
}

int skew_parse(const char *text, struct skew *skew, struct error *error)
{
    *skew = (struct skew){.kind = SKEW_NONE, .rank = -1};
    if (names_equal(text, "none"))
        return 0;
    char copy[128], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    const char *name = strchr(rest, ':') ? strsep(&rest, ":") : distributions[SKEW_LATE];
    const int kind = names_find(NAMES(distributions), "distribution", name, error);
    if (kind < 0 || parse_time(strsep(&rest, "@"), &skew->time_ns, error) < 0)
        return -1;
    skew->kind = (enum skew_kind)kind;
    if (!rest)
        return 0;
    if (skew->kind != SKEW_LATE)
        return error_input(error, "'%s': a distribution delays every rank; leave out @RANK", text);
    int64_t rank = 0;
    if (units_parse_whole(rest, QUANTITY_COUNT, 0, SHAPE_MAX_POINTS - 1, &rank, error) < 0)
        return error_context(error, "the late rank");
    skew->rank = (int32_t)rank;
    return 0;
}

int noise_parse(const char *text, struct noise *noise, struct error *error)
{
    *noise = (struct noise){0};
    if (names_equal(text, "none"))
        return 0;
    char copy[128], *length = copy;
    snprintf(copy, sizeof copy, "%s", text);
    const char *period = strsep(&length, ":");
    if (!length)
        return error_input(error, "'%s' is not PERIOD:LENGTH, such as 1ms:25us", text);
    if (parse_time(period, &noise->period_ns, error) < 0 ||
        parse_time(length, &noise->length_ns, error) < 0)
        return -1;
    if (noise->period_ns < 1 || noise->length_ns > 0.99 * noise->period_ns)
        return error_input(error,
                           "'%s' leaves the CPU no time; give PERIOD:LENGTH with a period of at "
                           "least 1ns and a shorter length, such as 1ms:25us",
                           text);
    return 0;
}

double skew_delay_ns(const struct skew *skew, uint64_t seed, int64_t call, int32_t rank,
                     int32_t ranks)
{
    if (skew->kind == SKEW_NONE)
        return 0;
    if (skew->kind == SKEW_LATE)
        return rank == (skew->rank < 0 ? ranks - 1 : skew->rank) ? skew->time_ns : 0;
    const double draw = random_fraction(random_at(seed, (uint64_t)call), (uint64_t)rank);
    return skew->time_ns * (skew->kind == SKEW_UNIFORM ? draw : -log1p(-draw));
}

/* Counts only the time between interruptions, adds the work, and counts back. */
struct noisy_finish noise_finish(const struct noise *noise, uint64_t seed, int64_t call,
                                 int32_t rank, int64_t start_ps, int64_t work_ps)
{
    const int64_t period_ps = llround(noise->period_ns * 1e3),
                  length_ps = llround(noise->length_ns * 1e3);
    const int64_t useful_ps = period_ps - length_ps;
    const uint64_t draw = random_at(random_at(~seed, (uint64_t)call), (uint64_t)rank);
    const int64_t phase_ps = (int64_t)(draw % (uint64_t)period_ps), since_ps = start_ps + phase_ps;
    const int64_t done_ps =
        since_ps / period_ps * useful_ps + larger(0, since_ps % period_ps - length_ps) + work_ps;
    const int64_t last_ps = done_ps / useful_ps * period_ps - phase_ps;
    return (struct noisy_finish){last_ps + length_ps + done_ps % useful_ps, last_ps + period_ps};
}
