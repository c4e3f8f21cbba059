/* Intervals and verdicts, held to their stated rates on seeded series. */
#include "common/numbers.h"
#include "reports/evidence.h"
#include "reports/launches.h"
#include "reports/statistics/student.h"
#include "t/unit.h"

#include <math.h>

enum {
    TRIALS = 400,
    BLOCKS = 24,
    SAMPLES = BLOCKS * 16
};

static double normal(uint64_t seed, uint64_t index)
{
    return sqrt(-2 * log1p(-random_fraction(seed, 2 * index))) *
           cos(2 * M_PI * random_fraction(seed, 2 * index + 1));
}

static void student_matches_the_tables(void **state)
{
    (void)state;
    static const struct {
        size_t freedom;
        double critical;
    } rows[] = {{1, 12.706}, {2, 4.303}, {5, 2.571}, {10, 2.228}, {31, 2.040}, {5000, 1.960}};
    for (size_t i = 0; i < LENGTH(rows); i++)
        assert_float_equal(student_critical(rows[i].freedom), rows[i].critical, 0.001);
    for (size_t freedom = 1; freedom <= STUDENT_NORMAL; freedom++)
        assert_float_equal(student_p_value(student_critical(freedom), freedom), 0.05, 1e-6);
    assert_float_equal(student_p_value(-3.169, 10), 0.01, 1e-4);
}

static void summary_of_known_samples(void **state)
{
    (void)state;
    double samples[100];
    for (int i = 0; i < 100; i++)
        samples[i] = 1 + i * 37 % 100;
    struct timing timing = statistics_summarise(samples, 100);
    assert_true(timing.min == 1 && timing.max == 100 && timing.median == 50.5 &&
                timing.mean == 50.5);
    assert_true(timing.ci95_low == 40 &&
                timing.ci95_high == 61); /* the binomial's order statistics */
    assert_float_equal(timing.p99, 99.01, 1e-3);
    for (size_t count = 1; count <= 6; count++) {
        timing = statistics_summarise(samples, count);
        assert_int_equal(isnan(timing.ci95_low) && isnan(timing.ci95_high), count < 6);
    }
}

/* The share of series, with a true median of 1000, whose interval holds it. */
static double coverage(double correlation, size_t blocks)
{
    int covered = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        double samples[SAMPLES], level = normal(~trial, 0);
        for (uint64_t i = 0; i < SAMPLES; i++) {
            level = correlation * level +
                    sqrt(1 - correlation * correlation) * normal(random_at(1, trial), i);
            samples[i] = 1000 * exp(0.2 * level);
        }
        struct timing timing = statistics_summarise_series(samples, SAMPLES, blocks);
        covered += timing.ci95_low <= 1000 && 1000 <= timing.ci95_high;
    }
    return (double)covered / TRIALS;
}

static void intervals_allow_for_correlation(void **state)
{
    (void)state;
    assert_true(coverage(0, BLOCKS) >= 0.94);
    assert_true(coverage(0.9, BLOCKS) >= 0.92);
    assert_true(coverage(0.9, 0) < 0.6);
}

static void two_modes_are_told_from_a_long_tail(void **state)
{
    (void)state;
    double split[SAMPLES], tailed[SAMPLES], modes[2];
    for (uint64_t i = 0; i < SAMPLES; i++) {
        split[i] = (i % 3 ? 300 : 1100) * exp(0.05 * normal(1, i));
        tailed[i] = 300 * exp(0.6 * normal(2, i));
    }
    assert_false(statistics_two_modes(tailed, SAMPLES, modes));
    assert_true(statistics_two_modes(split, SAMPLES, modes));
    assert_true(fabs(modes[0] - 300) < 15 && fabs(modes[1] - 1100) < 55);
}

/* Blocks near `time_ns`, on a machine whose speed swings widely in a way that `machine` fixes. */
static json_t *measured(double time_ns, uint64_t machine, uint64_t seed, const char *group)
{
    double samples[BLOCKS];
    json_t *blocks = json_array();
    for (uint64_t i = 0; i < BLOCKS; i++) {
        const double stall = random_fraction(~seed, i) < 0.05 ? 30 : 1;
        samples[i] = time_ns * stall * exp(0.3 * normal(machine, i) + 0.01 * normal(seed, i));
        json_array_append_new(blocks, json_real(samples[i]));
    }
    json_t *result = json_pack("{ss s{ss so si}}", "source", "measured", "measurement", "group",
                               group, "blocks_ns", blocks, "iterations", BLOCKS);
    struct timing timing = statistics_summarise(samples, BLOCKS);
    result_set_time(result, &timing, samples, BLOCKS);
    return result;
}

/* Takes both results. */
static struct ratio ratio_of(json_t *result, json_t *baseline, enum runs runs)
{
    struct pool pool;
    pool_open(&pool);
    json_t *const results[] = {result, baseline};
    struct evidence both[2];
    for (size_t i = 0; i < LENGTH(both); i++) {
        struct timing timing;
        struct error error;
        assert_ok(result_get_time(results[i], &timing, &error), error);
        both[i] = evidence_read(&pool, NULL, results[i], &timing);
    }
    const struct ratio ratio = statistics_ratio(&both[0], &both[1], runs);
    pool_close(&pool);
    json_decref(result);
    json_decref(baseline);
    return ratio;
}

static int count_verdicts(double factor, const char *group, enum verdict verdict)
{
    int count = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        const uint64_t machine = random_at(1, trial);
        const struct ratio ratio =
            ratio_of(measured(1000 * factor, machine, random_at(2, trial), group),
                     measured(1000, machine, random_at(3, trial), "a"), RUNS_SAME);
        assert_true(ratio.low <= ratio.value && ratio.value <= ratio.high);
        assert_int_equal(ratio.p_value < 0.05, ratio.verdict >= VERDICT_FASTER);
        assert_int_equal(ratio.paired, strcmp(group, "a") == 0);
        count += ratio.verdict == verdict;
    }
    return count;
}

static void pairing_finds_what_drift_would_hide(void **state)
{
    (void)state;
    assert_in_range(count_verdicts(1, "a", VERDICT_SAME), TRIALS * 3 / 4, TRIALS);
    assert_true(count_verdicts(1, "a", VERDICT_SLOWER) + count_verdicts(1, "a", VERDICT_FASTER) <=
                TRIALS * 6 / 100);
    assert_int_equal(count_verdicts(1, "b", VERDICT_SAME), 0);
    assert_true(count_verdicts(1.1, "a", VERDICT_SLOWER) >= TRIALS * 90 / 100);
    assert_true(count_verdicts(1.1, "b", VERDICT_SLOWER) <= TRIALS * 10 / 100);
    assert_true(count_verdicts(0.4, "b", VERDICT_FASTER) >= TRIALS * 95 / 100);
}

static void exact_figures_and_those_with_no_interval(void **state)
{
    (void)state;
    const struct evidence exact[] = {{.ns = 999, .exact = true}, {.ns = 1000, .exact = true}};
    struct ratio ratio = statistics_ratio(&exact[0], &exact[1], RUNS_UNLIKE);
    assert_true(ratio.verdict == VERDICT_FASTER && ratio.low == ratio.high && ratio.p_value == 0);
    ratio = statistics_ratio(&exact[0], &exact[0], RUNS_UNLIKE);
    assert_true(ratio.verdict == VERDICT_SAME && ratio.p_value == 1);

    struct evidence lone = {.ns = 3000, .low_ns = NAN, .high_ns = NAN};
    ratio = statistics_ratio(&lone, &exact[1], RUNS_SAME);
    assert_true(ratio.verdict == VERDICT_UNTESTED && ratio.value == 3 && isnan(ratio.low));
    lone.too_few = true;
    assert_int_equal(statistics_ratio(&lone, &exact[1], RUNS_SAME).verdict, VERDICT_UNSETTLED);
}

/* Launches with these medians, merged. */
static json_t *launched(const double *medians_ns, size_t count, const char *group)
{
    json_t *launches = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(launches, json_pack("{ss s{sf} s{ss sI}}", "status", "ok", "time_ns",
                                                  "median", medians_ns[i], "measurement", "group",
                                                  group, "control_ns", (json_int_t)medians_ns[i]));
    struct error error;
    json_t *merged = launches_merge(launches, &error);
    json_decref(launches);
    return merged;
}

static void a_disturbed_launch_is_set_aside(void **state)
{
    (void)state;
    static const double disturbed[] = {21158503, 511, 511, 510, 520};
    static const double slow[] = {7980, 7900, 8100, 7950, 8020};
    json_t *merged = launched(disturbed, 5, "a");
    struct timing timing;
    struct error error;
    assert_ok(result_get_time(merged, &timing, &error), error);
    assert_true(timing.median == 511 && timing.ci95_low > 500 && timing.ci95_high < 525);
    assert_int_equal(json_integer_value(result_measurement(merged, "control_ns")), 511);
    assert_int_equal(json_array_size(json_object_get(merged, "warnings")), 1);

    struct ratio ratio = ratio_of(launched(slow, 5, "b"), merged, RUNS_ALIKE);
    assert_true(ratio.verdict == VERDICT_SLOWER && ratio.low > 14 && ratio.high < 17);
    ratio = ratio_of(launched(slow, 5, "a"), launched(disturbed, 5, "a"), RUNS_SAME);
    assert_true(ratio.paired && ratio.low > 14 && ratio.high < 17);

    double two_modes[] = {500, 1500, 505, 1490, 510};
    assert_true(statistics_summarise_launches(two_modes, 5).high_ns >= 1500);
}

static void pairs_keep_their_calmest_launch(void **state)
{
    (void)state;
    static const double slowest_ns[] = {90000, 1300, 1200, 1250};
    json_t *launches = json_array();
    for (size_t i = 0; i < LENGTH(slowest_ns); i++)
        json_array_append_new(launches, json_pack("{ss s{sf sf} s{s[]}}", "status", "ok", "time_ns",
                                                  "median", slowest_ns[i] - 100, "max",
                                                  slowest_ns[i], "measurement", "suspects"));
    struct timing timing;
    struct error error;
    json_t *merged = launches_merge(launches, &error);
    assert_ok(result_get_time(merged, &timing, &error), error);
    assert_true(timing.max == 1200 && timing.median == 1100);
    assert_true(timing.ci95_low <= 1100 && timing.ci95_high >= 1200);
    json_decref(merged);
    json_decref(launches);
}

/* Launches around a true median of 1000; the first is disturbed if `disturbance` is not 1. */
static void draw_launches(double *medians_ns, size_t count, uint64_t seed, double deviation,
                          double disturbance)
{
    for (uint64_t i = 0; i < count; i++)
        medians_ns[i] = 1000 * exp(deviation * normal(seed, i)) * (i == 0 ? disturbance : 1);
}

static void intervals_of_launches_cover_and_narrow(void **state)
{
    (void)state;
    static const size_t counts[] = {2, 3, 4, 5, 10, 40};
    double previous_width = INFINITY;
    for (size_t c = 0; c < LENGTH(counts); c++) {
        int covered = 0;
        double width = 0, medians_ns[40];
        for (uint64_t trial = 0; trial < 10L * TRIALS; trial++) {
            draw_launches(medians_ns, counts[c], random_at(c, trial), 0.1, 1);
            const struct launch_summary found =
                statistics_summarise_launches(medians_ns, counts[c]);
            covered += found.low_ns <= 1000 && 1000 <= found.high_ns;
            width += log(found.high_ns / found.low_ns);
        }
        assert_in_range(covered, 10 * TRIALS * 94 / 100, 10 * TRIALS);
        assert_true(width < previous_width);
        previous_width = width;
    }
}

/* How often five launches are shown to be over 5% slower than five others, as one case of 40. */
static int count_regressions(double factor, double deviation, double disturbance)
{
    int count = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        double old_ns[5], new_ns[5];
        draw_launches(old_ns, 5, random_at(1, trial), deviation, disturbance);
        draw_launches(new_ns, 5, random_at(2, trial), deviation, 1);
        for (size_t i = 0; i < LENGTH(new_ns); i++)
            new_ns[i] *= factor;
        const struct ratio ratio =
            ratio_of(launched(new_ns, 5, "b"), launched(old_ns, 5, "a"), RUNS_UNLIKE);
        count += statistics_p_above(&ratio, 1.05) <= 0.05 / 40;
    }
    return count;
}

static void ratios_of_launches_hold_their_rates(void **state)
{
    (void)state;
    assert_in_range(count_regressions(1, 0.1, 1), 0, 1);
    assert_in_range(count_regressions(1, 0.1, 1000), 0, 1);
    assert_int_equal(count_regressions(15, 0.1, 1000), TRIALS);
    assert_in_range(count_regressions(1.2, 0.02, 1), TRIALS * 90 / 100, TRIALS);
}

static void launches_widen_the_interval(void **state)
{
    (void)state;
    json_t *launches = json_pack("[ooo]", measured(300, 1, 1, "a"), measured(1200, 1, 1, "b"),
                                 measured(600, 1, 1, "c"));
    struct error error;
    struct timing all, each[3];
    for (size_t i = 0; i < LENGTH(each); i++)
        json_object_update_new(json_array_get(launches, i),
                               json_pack("{sf s{s{sf sf sf}}}", "overlap", 0.25 * (double)i,
                                         "counters", "c", "min", 5.0 - (double)i, "median",
                                         6.0 + (double)i, "max", 9.0));
    json_t *merged = launches_merge(launches, &error);
    assert_ok(result_get_time(merged, &all, &error), error);
    for (size_t i = 0; i < LENGTH(each); i++)
        assert_ok(result_get_time(json_array_get(launches, i), &each[i], &error), error);
    assert_true(all.median == each[2].median && all.min == each[0].min && all.max == each[1].max);
    assert_true(all.ci95_low < each[0].median && all.ci95_high > each[1].median);
    const json_t *details = json_object_get(merged, "measurement");
    assert_int_equal(json_integer_value(json_object_get(details, "iterations")), 3 * BLOCKS);
    assert_int_equal(json_array_size(json_object_get(details, "blocks_ns")), 3);
    double overlap = 0, least = 0, median = 0;
    json_unpack(merged, "{sF s{s{sF sF}}}", "overlap", &overlap, "counters", "c", "min", &least,
                "median", &median);
    assert_true(fabs(overlap - 0.25) < 1e-9 && least == 3 && fabs(median - 7) < 1e-9);
    json_decref(merged);

    (void)error_set(&error, "wrong data");
    result_set_error(json_array_get(launches, 1), &error);
    merged = launches_merge(launches, &error);
    assert_string_equal(result_text(merged, "status"), "failed");
    json_decref(merged);
    json_decref(launches);
}

static void launches_far_apart_still_give_a_valid_result(void **state)
{
    (void)state;
    json_t *launches = json_pack("[oo]", measured(300, 1, 1, "a"), measured(3e6, 1, 1, "b"));
    struct error error;
    struct timing timing;
    json_t *merged = launches_merge(launches, &error);
    assert_ok(result_get_time(merged, &timing, &error), error);
    assert_true(timing.ci95_high == RESULT_MAX_NS);
    json_decref(merged);
    json_decref(launches);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_matches_the_tables),
        cmocka_unit_test(summary_of_known_samples),
        cmocka_unit_test(intervals_allow_for_correlation),
        cmocka_unit_test(two_modes_are_told_from_a_long_tail),
        cmocka_unit_test(pairing_finds_what_drift_would_hide),
        cmocka_unit_test(exact_figures_and_those_with_no_interval),
        cmocka_unit_test(a_disturbed_launch_is_set_aside),
        cmocka_unit_test(pairs_keep_their_calmest_launch),
        cmocka_unit_test(intervals_of_launches_cover_and_narrow),
        cmocka_unit_test(ratios_of_launches_hold_their_rates),
        cmocka_unit_test(launches_widen_the_interval),
        cmocka_unit_test(launches_far_apart_still_give_a_valid_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
