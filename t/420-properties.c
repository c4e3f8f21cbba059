/* Seeded random cases on random machines: what holds for all of them, and how close trains come to
 * packet detail. Arguments, all optional: cases for each backend, ranks x MiB at most, and a
 * pattern for the names of the tests to run. */
#include "t/models.h"

#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>

struct thoroughness {
    size_t cases;
    int64_t volume;
};

/* Someone hears from another node, and gets data over the links into one node. */
static double lower_bound_ns(const struct model_case *c, const struct backend *backend)
{
    const struct machine machine = machine_of(c->machine);
    if (c->workload.ranks <= machine.host.ranks_per_node ||
        collectives[c->workload.collective].stream)
        return 0;
    const bool grid = topology_has_routers(topology_kind_of(&machine.network));
    const double latency_ns =
        machine.network.latency_ns - (backend == &fpga_backend) * machine.fpga.latency_saving_ns;
    return latency_ns + 1e9 * (double)c->workload.bytes / machine.network.bandwidth /
                            (grid ? 2 * SHAPE_MAX_AXES : 1);
}

static void any_case_is_right_repeats_and_keeps_to_its_bounds(void **state)
{
    const struct thoroughness *effort = *state;
    char text[2048];
    for (const struct backend *const *backend = backends; *backend; backend++)
        for (size_t i = 0; backend_first(*backend, false) && i < 2 * effort->cases; i++) {
            struct model_case c = draw_case(*backend, 1000000 + i, 64, effort->volume / 16);
            c.settings.detail = i % 2 ? DETAIL_PACKET : DETAIL_TRAIN;
            c.settings.iterations = 2;
            c.settings.skew = (struct skew){i % 3 ? SKEW_NONE : SKEW_EXPONENTIAL, 5000, -1};
            c.settings.noise = (struct noise){20000, i % 5 ? 0 : 3000};
            json_t *result = good_result_of(c), *again = good_result_of(c);
            const json_t *link = json_object_get(json_object_get(result, "model"), "busiest_link");
            if (!json_equal(result, again) ||
                figure_in(result, "time_ns.min") < lower_bound_ns(&c, *backend) ||
                (link && figure_in(link, "load") > 1 &&
                 c.workload.collective != COLLECTIVE_PINGPONG))
                fail_msg("%s: %s", case_text(&c, text, sizeof text), json_dumps(result, 0));
            json_decref(result);
            json_decref(again);
        }
}

static double sum_of(json_t *numbers)
{
    double sum = 0;
    for (void *at = json_object_iter(numbers); at; at = json_object_iter_next(numbers, at))
        sum += json_number_value(json_object_iter_value(at));
    return sum;
}

/* A trace also turns off the engine's short path, so this holds the two together. */
static void the_critical_path_adds_up_to_the_time(void **state)
{
    const struct thoroughness *effort = *state;
    for (const struct backend *const *backend = backends; *backend; backend++)
        for (size_t i = 0; backend_first(*backend, false) && i < effort->cases; i++) {
            struct model_case c =
                draw_case(*backend, 2000000 + i, 64, i % 2 ? 4096 : effort->volume / 16);
            if (i % 2)
                set_text(&c, "host.memory_bandwidth=inf");
            const double time_ns = time_of(c);
            struct trace trace = {0};
            c.trace = &trace;
            json_t *result = good_result_of(c);
            const json_t *model = json_object_get(result, "model");
            const double sum_ns = sum_of(json_object_get(model, "breakdown_ns"));
            assert_true(fabs(sum_of(json_object_get(model, "queueing_ns")) -
                             figure_in(model, "breakdown_ns.queueing")) < 1e-9 * time_ns + 0.01);
            assert_true(figure_in(result, "time_ns.median") == time_ns);
            assert_true(fabs(sum_ns - time_ns) < 1e-9 * time_ns + 0.01);
            trace_release(&trace);
            json_decref(result);
        }
}

static double train_error(struct model_case c)
{
    c.settings.check = CHECK_OFF;
    const double train_ns = time_of(c);
    c.settings.detail = DETAIL_PACKET;
    return fabs(train_ns / time_of(c) - 1);
}

static void trains_are_close_to_packets(void **state)
{
    const struct thoroughness *effort = *state;
    double *errors = test_calloc(effort->cases, sizeof *errors);
    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (!backend_first(*backend, false))
            continue;
        for (size_t i = 0; i < effort->cases; i++)
            errors[i] = train_error(draw_case(*backend, i, 512, effort->volume));
        const double median = statistics_median(errors, effort->cases);
        const double high = errors[effort->cases * 95 / 100];
        print_message("# %s: median %.2f%%, 95th percentile %.1f%%, worst %.1f%%\n",
                      (*backend)->name, 100 * median, 100 * high, 100 * errors[effort->cases - 1]);
        assert_true(median <= 0.05 && high <= 0.15);
    }
    test_free(errors);
}

/* No two messages of these want the same link, and no two lanes the same CPU or engine, and none
 * waits for a credit. */
static void uncontended_trains_are_all_but_exact(void **state)
{
    const struct thoroughness *effort = *state;
    static const struct {
        const char *backend;
        enum collective collective;
        const char *machine;
    } rows[] = {
        {"host:direct", COLLECTIVE_PINGPONG, "network.placement=random"},
        {"host:chain", COLLECTIVE_BCAST, "network.topology=ring"},
        {"host:chain", COLLECTIVE_REDUCE, "network.topology=fat-tree"},
        {"host:ring", COLLECTIVE_ALLREDUCE, "network.topology=ring"},
        {"host:binomial", COLLECTIVE_BCAST, "network.topology=flat"},
        {"torus:trinaryx3", COLLECTIVE_BCAST,
         "network.topology=torus nic.engines=6 torus.rdma=true torus.overhead=0"},
        {"switch:burst", COLLECTIVE_BCAST, "network.topology=fat-tree"},
        {"fpga:tree:shape=chain", COLLECTIVE_BCAST, "network.topology=ring fpga.buffer=1M"},
    };
    double worst = 0;
    char text[2048];
    for (size_t i = 0; i < effort->cases; i++) {
        const size_t row = i % LENGTH(rows);
        struct model_case c = draw_case(&host_backend, 3000000 + i, 512, effort->volume);
        set_text(&c, "network.placement=block host.ranks_per_node=1");
        set_text(&c, rows[row].machine);
        snprintf(c.backend, sizeof c.backend, "%s", rows[row].backend);
        c.workload.collective = rows[row].collective;
        worst = fmax(worst, train_error(c));
        if (worst > 0.01)
            fail_msg("%s: %f", case_text(&c, text, sizeof text), worst);
    }
    print_message("# uncontended: worst %.2f%%\n", 100 * worst);
}

int main(int count, char **arguments)
{
    struct thoroughness effort = {count > 1 ? strtoul(arguments[1], NULL, 10) : 60,
                                  (count > 2 ? strtol(arguments[2], NULL, 10) : 16) << 20};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(any_case_is_right_repeats_and_keeps_to_its_bounds, &effort),
        cmocka_unit_test_prestate(the_critical_path_adds_up_to_the_time, &effort),
        cmocka_unit_test_prestate(trains_are_close_to_packets, &effort),
        cmocka_unit_test_prestate(uncontended_trains_are_all_but_exact, &effort),
    };
    if (count > 3)
        cmocka_set_test_filter(arguments[3]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
