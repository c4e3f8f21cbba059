/* On the shipped presets, with default options, trains are within 10% of packets. Arguments, all
 * optional: the cases for each backend, and ranks x MiB at most. */
#include "t/models.h"

#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>

struct thoroughness {
    size_t cases;
    int64_t volume;
};

/* A bare backend or any of its algorithms, on any preset, with any rank count. */
static struct model_case draw_on_preset(const struct backend *backend, uint64_t seed,
                                        int64_t volume)
{
    struct dice dice = {random_at(seed, 3), 0};
    struct model_case c = {.workload.datatype = DATATYPE_FLOAT,
                           .settings = {.check = CHECK_OFF, .time_only = true}};
    json_t *presets = machine_presets();
    void *preset = json_object_iter(presets);
    for (int64_t i = between(&dice, 1, (int64_t)json_object_size(presets)); i > 1; i--)
        preset = json_object_iter_next(presets, preset);
    snprintf(c.machine, sizeof c.machine, "%s", json_object_iter_key(preset));
    json_decref(presets);

    int64_t count = 1;
    while (backend->implementations[count].algorithm)
        count++;
    const char *named = backend->implementations[between(&dice, 0, count - 1)].algorithm->name;
    snprintf(c.backend, sizeof c.backend, "%s:%s", backend->name,
             between(&dice, 0, 1) ? named : "auto");
    c.workload.collective = (enum collective)between(&dice, 0, COLLECTIVE_COUNT - 1);
    c.workload.ranks = (int32_t)of_any_order(&dice, 3, 256);
    int64_t most = volume / c.workload.ranks;
    if (collective_has_blocks(c.workload.collective))
        most = larger(most / c.workload.ranks, 4);
    if (!collectives[c.workload.collective].empty)
        c.workload.bytes = (int64_t)1 << larger(2, log2_down(most) - between(&dice, 0, 4));
    return c;
}

/* NAN if the machine or the algorithm cannot do the case. */
static double train_error(struct model_case c)
{
    char text[2048];
    json_t *result = result_of(c);
    const bool done = json_object_get(result, "model");
    const double train_ns = done ? figure_in(result, "time_ns.median") : NAN;
    json_decref(result);
    if (!done)
        return NAN;
    c.settings.detail = DETAIL_PACKET;
    const double error = fabs(train_ns / time_of(c) - 1);
    if (error > 0.1)
        fail_msg("%s: %.1f%% off", case_text(&c, text, sizeof text), 100 * error);
    return error;
}

/* Pipelines that share links under credits, which five samples each would get wrong. */
static void contended_cards_are_within_a_tenth(void **state)
{
    (void)state;
    static const struct model_case cases[] = {
        {"torus-cluster", "fpga", .workload = {COLLECTIVE_ALLREDUCE, 100, .bytes = 128 << 10}},
        {"torus-cluster", "fpga", .workload = {COLLECTIVE_SCAN, 86, .bytes = 512 << 10}},
        {"spirit", "fpga:tree", .workload = {COLLECTIVE_ALLREDUCE, 34, .bytes = 16 << 10}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct model_case c = cases[i];
        c.workload.datatype = DATATYPE_FLOAT;
        c.settings = (struct model_settings){.check = CHECK_OFF, .time_only = true};
        assert_true(train_error(c) <= 0.1);
    }
}

/* Exchanges that are too long to take piece by piece. */
static void bundles_keep_the_time_and_the_totals(void **state)
{
    (void)state;
    static const struct model_case cases[] = {
        {"torus-cluster", "fpga:recursive-doubling",
         .workload = {COLLECTIVE_ALLREDUCE, 100, .bytes = 700000}},
        {"fat-tree-cluster host.ranks_per_node=2", "fpga:recursive-halving",
         .workload = {COLLECTIVE_REDUCE_SCATTER, 200, .bytes = 30000}},
        {"torus-cluster", "fpga:ring", .workload = {COLLECTIVE_ALLREDUCE, 30, .bytes = 8 << 20}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct model_case c = cases[i];
        c.workload.datatype = DATATYPE_FLOAT;
        c.settings = (struct model_settings){.check = CHECK_OFF, .time_only = true};
        json_t *bundles = good_result_of(c);
        c.settings.detail = DETAIL_PACKET;
        json_t *packets = good_result_of(c);
        assert_true(figure_in(bundles, "model.packet_hops") <
                    0.6 * figure_in(packets, "model.packet_hops"));
        assert_true(
            fabs(figure_in(bundles, "time_ns.median") / figure_in(packets, "time_ns.median") - 1) <
            0.05);
        assert_true(figure_in(bundles, "model.messages") == figure_in(packets, "model.messages"));
        assert_true(figure_in(bundles, "model.bytes") == figure_in(packets, "model.bytes"));
        json_decref(bundles);
        json_decref(packets);
    }
}

/* As trains these are a tenth off, which a user would take for the effect of the skew. */
static void a_tiny_skew_changes_nothing_on_cards(void **state)
{
    (void)state;
    static const char *const algorithms[] = {"fpga:tree", "fpga:recursive-doubling"};
    for (size_t i = 0; i < LENGTH(algorithms); i++) {
        struct model_case c = {"spirit",
                               .workload = {COLLECTIVE_ALLREDUCE, 34, .bytes = 16 << 10 << 2 * i,
                                            .datatype = DATATYPE_FLOAT}};
        snprintf(c.backend, sizeof c.backend, "%s", algorithms[i]);
        const double calm_ns = time_of(c);
        c.settings = (struct model_settings){.skew = {SKEW_UNIFORM, 1}, .iterations = 3};
        assert_true(fabs(time_of(c) / calm_ns - 1) <= 0.02);
    }
}

static void trains_are_within_a_tenth(void **state)
{
    const struct thoroughness *effort = *state;
    double *errors = test_calloc(effort->cases, sizeof *errors);
    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (!backend_first(*backend, false))
            continue;
        size_t done = 0;
        for (uint64_t seed = 0; done < effort->cases && seed < 100 * effort->cases; seed++) {
            errors[done] = train_error(draw_on_preset(*backend, seed, effort->volume));
            done += errors[done] >= 0;
        }
        assert_int_equal(done, effort->cases);
        const double median = statistics_median(errors, done);
        print_message("# %s: median %.2f%%, worst %.1f%%\n", (*backend)->name, 100 * median,
                      100 * errors[done - 1]);
    }
    test_free(errors);
}

int main(int count, char **arguments)
{
    struct thoroughness effort = {count > 1 ? strtoul(arguments[1], NULL, 10) : 25,
                                  (count > 2 ? strtol(arguments[2], NULL, 10) : 8) << 20};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(trains_are_within_a_tenth, &effort),
        cmocka_unit_test(bundles_keep_the_time_and_the_totals),
        cmocka_unit_test(a_tiny_skew_changes_nothing_on_cards),
        cmocka_unit_test(contended_cards_are_within_a_tenth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
