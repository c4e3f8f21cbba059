#include "reports/launches.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The figures of all launches together. Returns whether one was badly disturbed. */
static bool merge_timings(const struct timing *each, size_t count, double *scratch,
                          struct timing *all)
{
    const double share = 1 / (double)count;
    *all = (struct timing){.min = INFINITY};
    for (size_t i = 0; i < count; i++) {
        scratch[i] = each[i].median;
        all->min = fmin(all->min, each[i].min);
        all->max = fmax(all->max, each[i].max);
        all->mean += share * each[i].mean;
        all->rank_mean += share * each[i].rank_mean;
    }
    const struct launch_summary summary = statistics_summarise_launches(scratch, count);
    const bool disturbed =
        summary.undisturbed < count && scratch[count - 1] > 2 * summary.median_ns;

    /* A few launches may agree by chance, more closely than their own intervals allow. */
    for (size_t i = 0; i < count; i++)
        scratch[i] = fmax(0, log(each[i].ci95_high / each[i].ci95_low) / 2);
    const double least_reach = exp(statistics_median(scratch, count) * sqrt(share));
    all->median = summary.median_ns;
    all->ci95_low = fmin(summary.low_ns, all->median / least_reach);
    all->ci95_high = fmin(fmax(summary.high_ns, all->median * least_reach), RESULT_MAX_NS);
    return disturbed;
}

/* Takes as many samples from each launch, evenly spaced, so that each weighs the same. */
static size_t pool_samples(const json_t *launches, double *pool, size_t room)
{
    const size_t count = json_array_size(launches);
    size_t each = room / count;
    for (size_t i = 0; i < count; i++) {
        const json_t *samples = json_object_get(json_array_get(launches, i), "samples_ns");
        each = each < json_array_size(samples) ? each : json_array_size(samples);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *samples = json_object_get(json_array_get(launches, i), "samples_ns");
        for (size_t taken = 0; taken < each; taken++)
            *pool++ =
                json_number_value(json_array_get(samples, taken * json_array_size(samples) / each));
    }
    return each * count;
}

/* Launches take the place of blocks, so that rivals are compared launch by launch. */
static void merge_details(const json_t *launches, double *controls_ns, json_t *merged)
{
    static const char *const totals[] = {"iterations", "blocks", "late_starts", "retaken"};
    json_t *details = json_object_get(merged, "measurement"), *medians = json_array();
    size_t index = 0;
    const json_t *launch = NULL;
    json_array_foreach(launches, index, launch) {
        const char *stopped = json_string_value(result_measurement(launch, "stopped"));
        json_array_append(medians, json_object_get(json_object_get(launch, "time_ns"), "median"));
        result_warn_all(merged, json_object_get(launch, "warnings"));
        for (size_t i = 0; i < LENGTH(totals); i++) {
            json_t *total = json_object_get(details, totals[i]);
            json_integer_set(total, (index > 0 ? json_integer_value(total) : 0) +
                                        json_integer_value(result_measurement(launch, totals[i])));
        }
        controls_ns[index] = json_number_value(result_measurement(launch, "control_ns"));
        if (stopped && strcmp(stopped, "max-time") == 0)
            json_object_set_new(details, "stopped", json_string(stopped));
    }
    json_integer_set(json_object_get(details, "control_ns"),
                     llround(statistics_median(controls_ns, json_array_size(launches))));
    json_object_set_new(details, "launches", json_integer((json_int_t)json_array_size(launches)));
    json_object_set_new(details, "blocks_ns", medians);
}

/* The mean of each launch's overlap and median count, and the extremes of the counts. */
static void merge_probes(const json_t *launches, json_t *merged)
{
    for (size_t index = 1; index < json_array_size(launches); index++) {
        const json_t *launch = json_array_get(launches, index);
        const double weight = 1 / (double)(index + 1);
        json_t *overlap = json_object_get(merged, "overlap"), *counter = NULL;
        json_real_set(overlap, (1 - weight) * json_real_value(overlap) +
                                   weight * json_number_value(json_object_get(launch, "overlap")));
        const char *name = NULL;
        json_object_foreach(json_object_get(merged, "counters"), name, counter) {
            double least[2], median[2], most[2];
            json_t *both[2] = {counter, json_object_get(json_object_get(launch, "counters"), name)};
            int failed = 0;
            for (int i = 0; i < 2; i++)
                failed |= json_unpack(both[i], "{sF sF sF}", "min", &least[i], "median", &median[i],
                                      "max", &most[i]);
            if (!failed)
                json_object_update_new(
                    counter, json_pack("{sf sf sf}", "min", fmin(least[0], least[1]), "median",
                                       (1 - weight) * median[0] + weight * median[1], "max",
                                       fmax(most[0], most[1])));
        }
    }
}

static bool is_of_pairs(const json_t *result)
{
    return result_measurement(result, "suspects") != NULL;
}

static double slowest_ns(const json_t *result)
{
    return json_number_value(json_object_get(json_object_get(result, "time_ns"), "max"));
}

/* A disturbance passes, and a bad link is slow in every launch. So pairs keep the times of one
 * launch, as each keeps those of its best visit, and the others only give the interval. */
static void widen_interval(json_t *result, const struct timing *all)
{
    json_t *time = json_object_get(result, "time_ns");
    const double median_ns = json_number_value(json_object_get(time, "median"));
    json_object_set_new(time, "ci95",
                        json_pack("[oo]", result_encode_time(fmin(all->ci95_low, median_ns), true),
                                  result_encode_time(fmax(all->ci95_high, median_ns), true)));
}

static int merge(const json_t *launches, struct timing *each, double *scratch, json_t *merged,
                 struct error *error)
{
    const size_t count = json_array_size(launches);
    for (size_t i = 0; i < count; i++)
        if (result_get_time(json_array_get(launches, i), &each[i], error) < 0)
            return -1;
    struct timing all, pooled = {.p99 = NAN};
    if (merge_timings(each, count, scratch, &all) && !is_of_pairs(merged))
        result_warn(merged,
                    "in some cases a launch took over twice as long as the rest, as when another "
                    "process disturbs it; it counts in means and tails, but not in the "
                    "interval: if that recurs, use more --launches");
    const size_t samples = pool_samples(launches, scratch, STATISTICS_KEPT_SAMPLES);
    if (samples > 0)
        pooled = statistics_summarise(scratch, samples);
    all.p99 = pooled.p99;
    if (is_of_pairs(merged))
        widen_interval(merged, &all);
    else
        result_set_time(merged, &all, scratch, samples);
    merge_details(launches, scratch, merged);
    merge_probes(launches, merged);
    return 0;
}

static bool is_calmer(const json_t *launch, const json_t *other)
{
    const size_t own = json_array_size(result_measurement(launch, "suspects"));
    const size_t others = json_array_size(result_measurement(other, "suspects"));
    return own != others ? own < others : slowest_ns(launch) < slowest_ns(other);
}

/* The launch whose details stand for all: the first, or of pairs the calmest. */
static const json_t *choose_launch(const json_t *launches)
{
    const json_t *chosen = json_array_get(launches, 0);
    for (size_t i = 1; is_of_pairs(chosen) && i < json_array_size(launches); i++)
        if (is_calmer(json_array_get(launches, i), chosen))
            chosen = json_array_get(launches, i);
    return chosen;
}

json_t *launches_merge(const json_t *launches, struct error *error)
{
    const size_t count = json_array_size(launches);
    size_t first = 0;
    while (first < count &&
           strcmp(result_text(json_array_get(launches, first), "status"), "ok") == 0)
        first++;
    json_t *merged =
        json_deep_copy(first < count ? json_array_get(launches, first) : choose_launch(launches));
    if (first < count || count == 1)
        return merged;
    struct timing *each = memory_new(count, sizeof *each);
    double *scratch = memory_new(count + STATISTICS_KEPT_SAMPLES, sizeof *scratch);
    const int status = merge(launches, each, scratch, merged, error);
    free(each);
    free(scratch);
    if (status == 0)
        return merged;
    json_decref(merged);
    return NULL;
}
