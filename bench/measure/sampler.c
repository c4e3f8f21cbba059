#include "bench/measure/sampler.h"

#include "bench/measure/block.h"
#include "collectors/timer.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

/* Down to this precision, blocks have their full length. With 40 us at 3%, a backend against itself
 * was "cannot tell" in 11 cases of 100 instead of 4. */
#define BLOCK_PRECISION 0.03

enum {
    BLOCK_NS = 100000, /* short, so that rivals meet the same state of the machine */

    /* On one host, MPICH's times fell until it had gone once through its 64 cells, and no further.
     */
    WARM_UP_CALLS = 63,
    WARM_UP_NS = 150000,

    MOST_WARM_UP_NS = 5000000,
    SLOW_CALL_NS = 100000000, /* one such is warm-up enough */
    SETTLE_NS = 5000000,      /* a longer call does not notice the rival that ran before it, */
    LONE_SETTLE_NS = 10000,   /* and one longer than this, our own messages between blocks */
    ATTEMPTS = 3,             /* at a start; the last is kept even if it is late */
    MOST_STRETCHES = 40,
    CROWDED_PARTS = 40, /* of --max-time, of which an oversubscribed case gets one */
};

void sampler_account(struct tally *tally, int64_t sign)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    tally->faults += sign * (usage.ru_minflt + usage.ru_majflt);
    tally->preemptions += sign * usage.ru_nivcsw;
    tally->cpu_ns += sign * timer_read_ns(CLOCK_THREAD_CPUTIME_ID);
    tally->wall_ns += sign * timer_now_ns();
}

/* Runs blocks of growing length, and learns from the last how long a call takes. A library touches
 * the pages of its queues one call at a time, so it is not warm while page faults go on. */
static void warm_up(struct measurement *measurement)
{
    enum {
        ELAPSED_NS,
        FAULTS,
        SIGNS
    };
    struct iteration iterations[BLOCK_MAX];
    const int64_t began = timer_now_ns();
    bool warm = false;
    measurement_enter(measurement);
    for (int32_t count = 1; !warm; count = (int32_t)smaller(2L * count, BLOCK_MAX)) {
        struct tally used = {0};
        sampler_account(&used, -1);
        block_time(measurement, count, false, 0, iterations);
        sampler_account(&used, 1);
        double worst[SIGNS] = {
            [ELAPSED_NS] = (double)(timer_now_ns() - began), [FAULTS] = (double)used.faults};
        team_max(&measurement->session->team, worst, SIGNS);
        measurement->typical_ns = block_median_ns(iterations, count);
        const bool enough = measurement->calls >= WARM_UP_CALLS || worst[ELAPSED_NS] >= WARM_UP_NS;
        warm = count == 1 ? worst[ELAPSED_NS] >= SLOW_CALL_NS
                          : (enough && worst[FAULTS] == 0) || worst[ELAPSED_NS] >= MOST_WARM_UP_NS;
    }
    measurement_leave(measurement);
}

/* An interval narrows with the root of the number of samples, so one that may be wider than
 * BLOCK_PRECISION needs only shorter blocks. The rounds, on which its honesty rests, stay as many.
 */
static int32_t block_length(const struct measurement *measurement)
{
    const struct measure_settings *settings = measurement->setup.settings;
    const double share = settings->iterations ? 1 : fmin(BLOCK_PRECISION / settings->precision, 1);
    const double block_ns = BLOCK_NS * share * share;
    const double iteration_ns = measurement->typical_ns + 2 * measurement->session->lead_ns;
    return 1 << log2_down((int64_t)fmin(fmax(block_ns / (iteration_ns + 1), 1), BLOCK_MAX));
}

static void keep(struct measurement *measurement, const struct iteration *iteration)
{
    struct tally *tally = &measurement->tally;
    if (measurement->session->team.rank == 0 && tally->count >= tally->room) {
        tally->room = larger(2 * tally->count, 1024);
        tally->samples_ns = memory_resize(tally->samples_ns, (size_t)tally->room, sizeof(double));
    }
    const double messages = (double)workload_messages(&measurement->setup.workload);
    if (tally->count < tally->room)
        tally->samples_ns[tally->count] = iteration->sample_ns / messages;
    tally->count++;
    tally->late += iteration->late;
    tally->slowest += iteration->slowest;
    tally->own_ns += iteration->own_ns / messages;
}

/* Takes `wanted` samples. Only a late start has one retaken, never its outcome. Ranks that share
 * a core cannot start together however often they try. */
static void take_turn(struct measurement *measurement, int32_t wanted, bool alone)
{
    struct iteration iterations[BLOCK_MAX];
    const bool settle = measurement->typical_ns < (alone ? LONE_SETTLE_NS : SETTLE_NS);
    measurement_enter(measurement);
    for (int attempt = 1; wanted > 0; attempt++) {
        const int32_t count = wanted;
        block_time(measurement, count, attempt == 1 && settle, 0, iterations);
        for (int32_t i = 0; i < count; i++)
            if (iterations[i].late && attempt < ATTEMPTS && !measurement->session->crowded) {
                measurement->tally.retaken++;
            } else {
                keep(measurement, &iterations[i]);
                wanted--;
            }
    }
    measurement_leave(measurement);
}

size_t sampler_stretches(int64_t rounds)
{
    return (size_t)smaller(rounds, MOST_STRETCHES);
}

struct timing sampler_summarise(const struct measurement *measurement, int64_t rounds)
{
    return statistics_summarise_series(measurement->tally.samples_ns,
                                       (size_t)measurement->tally.count, sampler_stretches(rounds));
}

bool sampler_is_precise(const struct measurement *measurement, const struct timing *timing)
{
    return timing->ci95_high - timing->ci95_low <=
           2 * measurement->setup.settings->precision * timing->median;
}

struct sampler {
    struct session *session;
    const struct measure_settings *settings;
    struct measurement *group;
    size_t count;
    int64_t began_ns, rounds;
    int64_t planned;       /* rounds, when the number of iterations is given */
    int64_t next_look;     /* the round after which precision is judged again */
    struct tally *charged; /* with the resources that are now being used */
};

/* Reading the kernel's accounts takes longer than a short block, so it is done only when the turn
 * passes to another rival. */
static void charge(struct sampler *sampler, struct tally *tally)
{
    if (sampler->charged == tally)
        return;
    if (sampler->charged)
        sampler_account(sampler->charged, 1);
    if (tally)
        sampler_account(tally, -1);
    sampler->charged = tally;
}

static bool all_precise(const struct sampler *sampler)
{
    for (const struct measurement *measurement = sampler->group;
         measurement < sampler->group + sampler->count; measurement++) {
        if (measurement->status < 0)
            continue;
        const struct timing timing = sampler_summarise(measurement, sampler->rounds);
        if (!sampler_is_precise(measurement, &timing))
            return false;
    }
    return true;
}

/* Rank 0's view. Rivals go on together until all are done, so that their blocks stay in pairs. */
static enum ending judge(struct sampler *sampler)
{
    double budget_ns = 0;
    bool full = false;
    for (size_t i = 0; i < sampler->count; i++)
        if (sampler->group[i].status == 0) {
            budget_ns += sampler->settings->max_time_ns;
            full |= sampler->group[i].tally.count >= MEASURE_MAX_ITERATIONS;
        }
    if (sampler->planned > 0)
        return sampler->rounds == sampler->planned || budget_ns == 0 ? ENDING_ITERATIONS
                                                                     : ENDING_NONE;
    if (sampler->rounds >= sampler->next_look) {
        if (all_precise(sampler))
            return ENDING_PRECISION;
        /* Looking seldom is cheaper, and less likely to catch a chance narrowing. */
        sampler->next_look += sampler->next_look / 3;
    }
    /* Ranks that take turns on a core seldom reach any precision, and then it is the scheduler's.
     */
    if (sampler->session->crowded && sampler->rounds >= SAMPLER_LEAST_ROUNDS)
        budget_ns /= CROWDED_PARTS;
    const bool overdue = (double)(timer_now_ns() - sampler->began_ns) >= budget_ns;
    const bool has_interval = sampler->rounds >= STATISTICS_LEAST_SAMPLES;
    return full || (overdue && has_interval) ? ENDING_MAX_TIME : ENDING_NONE;
}

static int64_t plan_rounds(const struct sampler *sampler)
{
    const int64_t iterations = sampler->settings->iterations;
    int64_t rounds = smaller(iterations, SAMPLER_LEAST_ROUNDS);
    for (size_t i = 0; i < sampler->count; i++)
        if (sampler->group[i].status == 0)
            rounds = larger(rounds, divide_up(iterations, sampler->group[i].block_length));
    return rounds;
}

/* False if a stop was asked for. */
static bool run_round(struct sampler *sampler, int32_t *order)
{
    const uint64_t seed = random_at(sampler->session->identity, sampler->session->groups);
    const int64_t round = sampler->rounds++, iterations = sampler->settings->iterations;
    random_order(random_at(seed, (uint64_t)round), order, (int32_t)sampler->count);
    for (size_t i = 0; i < sampler->count; i++) {
        struct measurement *measurement = &sampler->group[order[i]];
        if (measurement->status < 0)
            continue;
        charge(sampler, &measurement->tally);
        control_prepare(&sampler->session->control);
        if (session_pause(sampler->session))
            return false;
        measurement->tally.control_logs += log1p(control_time_ns(&sampler->session->control));
        const int64_t wanted = sampler->planned > 0 ? (round + 1) * iterations / sampler->planned -
                                                          measurement->tally.count
                                                    : measurement->block_length;
        take_turn(measurement, (int32_t)wanted, sampler->count == 1);
    }
    return true;
}

struct sampling sampler_run(struct measurement *group, size_t count, int32_t *order)
{
    struct sampler sampler = {.session = group->session,
                              .settings = group->setup.settings,
                              .group = group,
                              .count = count,
                              .next_look = SAMPLER_LEAST_ROUNDS};
    for (struct measurement *measurement = group; measurement < group + count; measurement++)
        if (measurement->status == 0) {
            if (session_pause(sampler.session))
                return (struct sampling){.ending = ENDING_STOPPED};
            warm_up(measurement);
            measurement->block_length = block_length(measurement);
        }
    sampler.planned = plan_rounds(&sampler);
    sampler.began_ns = timer_now_ns();
    enum ending ending = ENDING_NONE;
    while (ending == ENDING_NONE) {
        if (!run_round(&sampler, order))
            return (struct sampling){.ending = ENDING_STOPPED};
        if (sampler.session->team.rank == 0)
            ending = judge(&sampler);
        team_broadcast(&sampler.session->team, 0, &ending, sizeof ending);
    }
    charge(&sampler, NULL);
    return (struct sampling){.ending = ending, .rounds = sampler.rounds};
}
