#include "bench/measure/probes.h"

#include "bench/measure/block.h"
#include "bench/measure/sampler.h"
#include "collectors/counters.h"
#include "reports/statistics.h"

#include <math.h>

/* Blocks with and without the computation alternate, so that each pair meets the same machine. */
void probe_overlap(struct measurement *measurement)
{
    const int32_t count = measurement->block_length;
    const size_t pairs = (size_t)smaller(measurement->tally.count, SAMPLER_LEAST_ROUNDS);
    struct iteration iterations[BLOCK_MAX];
    double hidden[SAMPLER_LEAST_ROUNDS];
    measurement_enter(measurement);
    for (size_t pair = 0; pair < pairs; pair++) {
        session_pause(measurement->session);
        block_time(measurement, count, count > 1, 0, iterations);
        const double alone_ns = fmax(block_median_ns(iterations, count), 1);
        block_time(measurement, count, count > 1, (int64_t)alone_ns, iterations);
        hidden[pair] = 2 - block_median_ns(iterations, count) / alone_ns;
    }
    measurement_leave(measurement);
    measurement->setup.result->overlap = fmin(fmax(statistics_median(hidden, pairs), 0), 1);
}

/* A reading costs a microsecond, so it spans many calls, back to back. When the buffers must be
 * prepared for each call, it can only span one. */
static void count_events(struct measurement *measurement, struct counters *counters,
                         double *per_call)
{
    enum {
        MOST_CALLS = 1024
    };
    const enum buffers buffers = measurement->setup.settings->buffers;
    const int64_t calls = smaller(measurement->tally.count, MOST_CALLS);
    const int64_t batch = buffers == BUFFERS_WARM ? calls : 1;
    double before[COUNTERS_MAX], after[COUNTERS_MAX], sums[COUNTERS_MAX] = {0};
    counters_read(counters, before); /* the first reading faults in its own code */
    for (int64_t call = 0; call < calls;) {
        operands_condition(measurement->operands, buffers);
        team_barrier(&measurement->session->team);
        counters_read(counters, before);
        for (const int64_t end = call + batch; call < end; call++)
            measurement_call(measurement, measurement_root(measurement, call), 0);
        counters_read(counters, after);
        for (size_t i = 0; i < COUNTERS_MAX; i++)
            sums[i] += after[i] - before[i];
    }
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        per_call[i] = sums[i] / (double)calls;
}

static struct counted gather_counter(const struct team *team, struct pool *pool, const char *name,
                                     const char *refusal, double per_call)
{
    struct error reason;
    const int status =
        isnan(per_call) ? error_set(&reason, "%s", refusal ? refusal : "it could not be read") : 0;
    if (team_agree(team, status, &reason) < 0)
        return (struct counted){name, .unavailable = pool_copy(pool, reason.text)};
    double *ranks = POOL_NEW(pool, double, team->size);
    ranks[team->rank] = per_call;
    team_gather(team, ranks, sizeof *ranks);
    const double median = statistics_median(ranks, (size_t)team->size);
    return (struct counted){name, .min = ranks[0], .median = median, .max = ranks[team->size - 1]};
}

void probe_counters(struct measurement *measurement)
{
    const json_t *names = measurement->setup.settings->counters;
    struct measure_result *result = measurement->setup.result;
    struct counters *counters = counters_open(names);
    double per_call[COUNTERS_MAX];
    measurement_enter(measurement);
    count_events(measurement, counters, per_call);
    measurement_leave(measurement);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const struct counted counted = gather_counter(
            &measurement->session->team, result->pool, json_string_value(json_array_get(names, i)),
            counters_unavailable(counters, i), per_call[i]);
        POOL_APPEND(result->pool, result->counters) = counted;
    }
    counters_close(counters);
}
