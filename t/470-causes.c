/* Cause and effect in the devices: one thing changes, and what should follow does. */
#include "t/devices.h"

#include <float.h>

static struct model_case sum_on(const char *machine, const char *backend, int32_t ranks,
                                int64_t bytes)
{
    return case_of(machine, backend, COLLECTIVE_ALLREDUCE, ranks, bytes);
}

static struct model_case with(struct model_case c, const char *key, int64_t value, const char *unit)
{
    set_number(&c, key, value, unit);
    return c;
}

/* From room for the whole vector down to one element. A case is `ok` only if its data is right. */
static void shrink_buffer(const char *backend, const char *key)
{
    enum {
        PACKET_BYTES = 64,
        VECTOR_BYTES = 4096,
    };
    struct model_case c = sum_on("torus-cluster switch.groups=1", backend, 13, VECTOR_BYTES);
    c.settings.detail = DETAIL_PACKET;
    set_number(&c, "network.mtu", PACKET_BYTES, "");
    assert_true(figure_of(with(c, key, VECTOR_BYTES, ""), "model.device.stalls") == 0);
    double roomier_ns = time_of(with(c, key, VECTOR_BYTES, ""));
    for (int64_t bytes = 512; bytes >= 8; bytes /= 2) {
        json_t *result = good_result_of(with(c, key, bytes, ""));
        assert_true(figure_in(result, "model.device.stalls") > 0);
        assert_in_range((int64_t)figure_in(result, "model.device.peak_buffered"), 1,
                        divide_up(bytes, PACKET_BYTES));
        assert_true(figure_in(result, "time_ns.median") > roomier_ns);
        roomier_ns = figure_in(result, "time_ns.median");
        json_decref(result);
    }
}

static void a_smaller_buffer_stalls_but_loses_nothing(void **state)
{
    (void)state;
    shrink_buffer("fpga:tree:shape=binomial", "fpga.buffer");
    shrink_buffer("fpga:tree:shape=star:release=multicast", "fpga.buffer");
    shrink_buffer("fpga:recursive-doubling", "fpga.buffer");
    shrink_buffer("switch:burst", "switch.buffer");
}

static void early_packets_fill_a_buffer_and_no_more(void **state)
{
    (void)state;
    struct model_case c =
        sum_on("torus-cluster network.mtu=64 fpga.buffer=320", "fpga:tree", 8, 4096);
    c.settings.detail = DETAIL_PACKET;
    c.settings.skew = (struct skew){SKEW_LATE, 1e6, 0};
    assert_true(figure_of(c, "model.device.peak_buffered") == 5);
}

static void a_slower_bus_makes_offload_lose(void **state)
{
    (void)state;
    const struct model_case few = sum_on("torus-cluster", "fpga", 64, 8);
    const double few_ns = time_of(sum_on("torus-cluster", "host", 64, 8));
    assert_true(time_of(with(few, "fpga.bus_latency", 100, "ns")) < few_ns);
    assert_true(time_of(with(few, "fpga.bus_latency", 4, "us")) > few_ns);

    const struct model_case many = sum_on("torus-cluster", "fpga:tree", 64, 4096);
    const double many_ns = time_of(sum_on("torus-cluster", "host", 64, 4096));
    assert_true(time_of(with(many, "fpga.bus_bandwidth", 16, "GB/s")) < many_ns);
    json_t *result = good_result_of(with(many, "fpga.bus_bandwidth", 50, "MB/s"));
    assert_true(figure_in(result, "time_ns.median") > many_ns);
    assert_string_equal(result_text(json_object_get(result, "model"), "bound"), "bus");
    json_decref(result);
}

static void each_part_of_a_device_can_limit_it(void **state)
{
    (void)state;
    static const struct {
        const char *backend, *key, *unit;
        int64_t ample, scarce;
    } rows[] = {
        {"fpga:tree:shape=binomial", "fpga.clock", "MHz", 500, 50},
        {"fpga:tree:shape=binomial", "fpga.width", "", 256, 8},
        {"fpga:tree:shape=binomial", "fpga.ports", "", 6, 1},
        {"fpga:tree:shape=binomial", "fpga.descriptors", "", 64, 1},
        {"switch:burst", "switch.width", "", 1024, 16},
        {"switch:block", "switch.groups", "", 32, 4096},
        {"peach:chain:segment=4K", "peach.descriptor", "ns", 10, 2000},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct model_case c =
            case_of("torus-cluster fpga.bus_latency=1us peach.overhead=50ns", rows[i].backend,
                    COLLECTIVE_BCAST, 8, 1 << 18);
        if (time_of(with(c, rows[i].key, rows[i].scarce, rows[i].unit)) <
            1.2 * time_of(with(c, rows[i].key, rows[i].ample, rows[i].unit)))
            fail_msg("%s hardly matters", rows[i].key);
    }
}

static void adaptive_gains_only_under_skew(void **state)
{
    (void)state;
    static const char *const machines[] = {"netfpga", "zynq", "fat-tree-cluster"};
    for (size_t i = 0; i < LENGTH(machines); i++)
        for (int32_t ranks = 8; ranks <= 32; ranks *= 2) {
            struct model_case plain = sum_on(machines[i], "fpga:recursive-doubling", ranks, 8);
            struct model_case adaptive = sum_on(machines[i], "fpga:adaptive", ranks, 8);
            assert_true(time_of(adaptive) == time_of(plain));
            plain.settings.skew = adaptive.settings.skew = (struct skew){SKEW_LATE, 1e6, -1};
            assert_true(time_of(adaptive) < time_of(plain));
            assert_true(time_of(adaptive) > 1e6);
        }
}

/* How much `figure` grows under interruptions of 5 us in every 100. */
static double noise_cost_ns(const char *backend, int32_t ranks, const char *figure)
{
    const struct model_case quiet = sum_on("fat-tree-cluster", backend, ranks, 8);
    struct model_case noisy = quiet;
    noisy.settings.noise = (struct noise){.period_ns = 100e3, .length_ns = 5e3};
    noisy.settings.iterations = 50;
    return figure_of(noisy, figure) - time_of(quiet);
}

static void noise_hurts_the_host_more_as_ranks_grow(void **state)
{
    (void)state;
    double fewer_ns = 0;
    for (int32_t ranks = 2; ranks <= 512; ranks *= 4) {
        const double host_ns = noise_cost_ns("host", ranks, "time_ns.mean");
        assert_true(host_ns > fewer_ns);
        fewer_ns = host_ns;
    }
    /* With a device, a CPU can be caught only on its way in and on its way out. */
    const double twice_ns = 2.1 * 5e3;
    assert_true(fewer_ns > twice_ns);
    assert_true(noise_cost_ns("fpga", 512, "time_ns.max") < twice_ns);
    assert_true(noise_cost_ns("switch", 512, "time_ns.max") < twice_ns);
}

static void random_skew_follows_its_seed(void **state)
{
    (void)state;
    struct model_case c = sum_on("hpp", "switch", 16, 8);
    const double prompt_ns = time_of(c);
    c.settings.skew = (struct skew){.kind = SKEW_UNIFORM, .time_ns = 10e3};
    json_t *first = good_result_of(c), *again = good_result_of(c);
    assert_true(json_equal(first, again));
    assert_true(figure_in(first, "time_ns.min") < figure_in(first, "time_ns.max"));
    assert_true(figure_in(first, "time_ns.max") <= prompt_ns + 10e3);
    /* All wait for the latest of 16, who is on average 16/17 of the span late. */
    assert_close(figure_in(first, "time_ns.mean"), prompt_ns + 10e3 * 16 / 17, 300);
    c.settings.seed = 1;
    assert_true(figure_of(c, "time_ns.mean") != figure_in(first, "time_ns.mean"));
    json_decref(first);
    json_decref(again);
}

static void offload_frees_the_cpu(void **state)
{
    (void)state;
    static const char *const offloads[] = {"fpga:tree", "fpga:recursive-doubling", "switch:burst"};
    const struct model_case host = sum_on("torus-cluster", "host:recursive-doubling", 64, 8192);
    /* Each round has an overhead and a copy at 10 GB/s each way, and a sum at 7 GB/s. */
    const double host_cpu_ns = 6 * (2 * (300 + 8192 / 10.0) + 8192 / 7.0);
    assert_close(figure_of(host, "model.host_cpu_ns"), host_cpu_ns, 0.1);
    /* Only the first round's flight hides. */
    assert_true(figure_of(host, "overlap") > 0 && figure_of(host, "overlap") < 1 / 6.0);
    for (size_t i = 0; i < LENGTH(offloads); i++) {
        const double cpu_ns =
            figure_of(sum_on("torus-cluster", offloads[i], 8, 16384), "model.host_cpu_ns");
        const struct model_case larger_case = sum_on("torus-cluster", offloads[i], 64, 1 << 18);
        assert_true(cpu_ns > 0 && cpu_ns < host_cpu_ns / 5);
        assert_true(figure_of(larger_case, "model.host_cpu_ns") == cpu_ns);
        assert_true(figure_of(larger_case, "overlap") > 0.9);
    }
}

static bool is_identical(const json_t *result)
{
    const json_t *rounding = json_object_get(json_object_get(result, "model"), "rounding");
    return json_is_true(json_object_get(rounding, "identical"));
}

static double error_of(struct model_case c)
{
    return figure_of(c, "model.rounding.relative_error");
}

static void every_rank_gets_the_same_rounded_sum(void **state)
{
    (void)state;
    static const char *const offloads[] = {"fpga:tree", "fpga:recursive-doubling", "fpga:adaptive",
                                           "switch:block", "switch:burst"};
    for (size_t i = 0; i < LENGTH(offloads); i++) {
        struct model_case c = sum_on("fat-tree-cluster", offloads[i], 100, 1024);
        c.settings.skew = (struct skew){SKEW_LATE, 1e5, -1};
        json_t *result = good_result_of(c);
        assert_true(is_identical(result));
        json_decref(result);
        /* Each of 99 additions of positive terms rounds by at most half a unit. */
        assert_true(error_of(c) > 0 && error_of(c) < 99 * FLT_EPSILON / 2);
        c.workload.datatype = DATATYPE_DOUBLE;
        assert_true(error_of(c) > 0 && error_of(c) < 99 * DBL_EPSILON / 2);
    }
}

static void rounding_depends_on_the_tree_and_not_on_timing(void **state)
{
    (void)state;
    assert_true(error_of(sum_on("spirit", "fpga:tree:shape=chain", 512, 256)) >
                2 * error_of(sum_on("spirit", "fpga:tree:shape=binomial", 512, 256)));
    struct model_case late = sum_on("hpp", "switch:burst", 100, 1024);
    late.settings.skew = (struct skew){SKEW_LATE, 1e5, 3};
    assert_true(error_of(late) == error_of(sum_on("hpp", "switch:block", 100, 1024)));
}

/* `modes` ends with NULL. */
static void assert_good_picks(const char *machine, const char *backend, const char *const *modes)
{
    for (int64_t bytes = 4; bytes <= 1 << 20; bytes *= 8) {
        struct model_case c = sum_on(machine, backend, 32, bytes);
        c.settings.check = CHECK_OFF;
        const double picked_ns = time_of(c);
        for (const char *const *mode = modes; *mode; mode++) {
            snprintf(c.backend, sizeof c.backend, "%s", *mode);
            if (picked_ns > 1.5 * time_of(c))
                fail_msg("%s is much better for %ld bytes on %s", *mode, (long)bytes, machine);
        }
    }
}

static void auto_picks_well(void **state)
{
    (void)state;
    static const char *const modes[] = {"switch:block", "switch:burst", NULL};
    static const char *const cards[] = {"fpga:recursive-doubling", "fpga:tree:shape=binomial",
                                        "fpga:tree:shape=binary",  "fpga:tree:shape=star",
                                        "fpga:tree:shape=chain",   NULL};
    assert_good_picks("hpp", "switch", modes);
    assert_good_picks("sharp", "switch", modes);
    assert_good_picks("torus-cluster", "switch", modes);
    assert_good_picks("spirit", "fpga", cards);
    assert_good_picks("netfpga", "fpga", cards);
    assert_good_picks("fat-tree-cluster", "fpga", cards);
}

static void every_backend_crosses_the_same_fabric(void **state)
{
    (void)state;
    static const char *const machines[] = {"torus-cluster", "fat-tree-cluster", "netfpga", "spirit",
                                           "loggp"};
    static const struct {
        const char *backend;
        int crossings;
    } rows[] = {{"host:recursive-doubling", 3},
                {"fpga:recursive-doubling", 3},
                {"fpga:tree:shape=star", 2},
                {"peach:recursive-doubling", 3},
                {"switch:block", 1},
                {"switch:burst", 1}};
    for (size_t m = 0; m < LENGTH(machines); m++)
        for (size_t i = 0; i < LENGTH(rows); i++) {
            struct model_case c = sum_on(machines[m], rows[i].backend, 8, 8);
            set_text(&c, "fpga.poll=0 switch.groups=1 peach.overhead=50ns");
            const double more_ns = time_of(with(c, "network.latency", 2000, "us")) -
                                   time_of(with(c, "network.latency", 1000, "us"));
            assert_close(more_ns, rows[i].crossings * 1e6, 100);
            c.workload.bytes = 10000;
            assert_true(time_of(with(c, "nic.bandwidth", 1, "MB/s")) > 1e7);
        }
}

static void a_card_saves_what_it_is_said_to(void **state)
{
    (void)state;
    const struct model_case c =
        sum_on("loggp network.latency=10us fpga.poll=0", "fpga:recursive-doubling", 8, 8);
    assert_true(time_of(c) > 3 * 10e3);
    assert_close(time_of(c) - time_of(with(c, "fpga.latency_saving", 4, "us")), 3 * 4e3, 1);
    assert_close(time_of(c) - time_of(with(c, "fpga.latency_saving", 40, "us")), 3 * 10e3, 1);
    assert_close(time_of(with(c, "fpga.latency", 1, "us")) - time_of(c), 3 * 1e3, 1);
}

/* At 1 GB/s a byte takes a nanosecond. */
static void a_gpu_binds_all_engines_together(void **state)
{
    (void)state;
    static const struct {
        const char *backend;
        enum collective collective;
        double vectors; /* that one GPU must send, or receive */
    } rows[] = {
        {"torus:trinaryx3", COLLECTIVE_BCAST, 1},  {"torus:trinaryx6", COLLECTIVE_BCAST, 1},
        {"torus:trinaryx3", COLLECTIVE_REDUCE, 1}, {"torus:bucket", COLLECTIVE_ALLREDUCE, 1.9},
        {"host:linear", COLLECTIVE_REDUCE, 26},    {"host:linear", COLLECTIVE_BCAST, 26},
        {"fpga:tree", COLLECTIVE_ALLREDUCE, 1},    {"switch:burst", COLLECTIVE_ALLREDUCE, 1},
        {"peach:binomial", COLLECTIVE_BCAST, 5},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct model_case c =
            case_of("torus-cluster nic.engines=6 host.eager_limit=1G gpu.bandwidth=1GB/s "
                    "gpu.reduce_rate=inf host.copy_rate=inf peach.overhead=50ns",
                    rows[i].backend, rows[i].collective, 27, 1 << 19);
        c.settings.gpu_memory = true;
        c.settings.check = CHECK_OFF;
        for (; c.settings.detail <= DETAIL_PACKET; c.settings.detail++) {
            const double share = time_of(c) / (rows[i].vectors * (double)c.workload.bytes);
            if (share < 1 || share > 2)
                fail_msg("%s takes %.2f of its GPU's time", rows[i].backend, share);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_smaller_buffer_stalls_but_loses_nothing),
        cmocka_unit_test(early_packets_fill_a_buffer_and_no_more),
        cmocka_unit_test(a_slower_bus_makes_offload_lose),
        cmocka_unit_test(each_part_of_a_device_can_limit_it),
        cmocka_unit_test(adaptive_gains_only_under_skew),
        cmocka_unit_test(noise_hurts_the_host_more_as_ranks_grow),
        cmocka_unit_test(random_skew_follows_its_seed),
        cmocka_unit_test(offload_frees_the_cpu),
        cmocka_unit_test(every_rank_gets_the_same_rounded_sum),
        cmocka_unit_test(rounding_depends_on_the_tree_and_not_on_timing),
        cmocka_unit_test(auto_picks_well),
        cmocka_unit_test(every_backend_crosses_the_same_fabric),
        cmocka_unit_test(a_card_saves_what_it_is_said_to),
        cmocka_unit_test(a_gpu_binds_all_engines_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
