/* The Verilog design under Verilator: its results, and how close packet detail comes to its times.
 * Few configurations are used, since each takes seconds to build. With an argument, so many cases
 * are compared on larger machines of several widths. */
#include "t/devices.h"

#include "reports/statistics.h"

#include <stdlib.h>

#define NARROW "fpga.width=16 fpga.ports=2 switch.width=16"

enum {
    PAIRS = 1 << 20,
};

/* Whether the case is unsupported, for a reason that holds `words`. */
static bool is_refused(struct model_case c, const char *words)
{
    json_t *result = result_of(c);
    const char *status = result_text(result, "status");
    const bool refused =
        strcmp(status, "unsupported") == 0 && strstr(result_text(result, "reason"), words);
    json_decref(result);
    return refused;
}

/* Unless it is `large`, it fits the least RAMs, 16 channels, and a switch of 8 ports. */
static struct model_case draw_hardware(uint64_t seed, bool large)
{
    static const char *const shapes[] = {NARROW, "fpga.width=4 fpga.ports=1 switch.width=64",
                                         "fpga.width=64 fpga.ports=1 switch.width=64",
                                         "fpga.width=128 fpga.ports=4 switch.width=512"};
    struct dice dice = {~seed, 0};
    struct model_case c =
        draw_case(seed % 3 ? &fpga_backend : &switch_backend, seed, 64, large ? 1 << 20 : 16 << 10);
    set_text(&c, shapes[large ? between(&dice, 0, LENGTH(shapes) - 1) : 0]);
    set_number(&c, "network.radix", 2 * between(&dice, 2, large ? 7 : 3), "");
    set_number(&c, "network.mtu", of_any_order(&dice, 64, large ? 4096 : 512), "");
    set_number(&c, "fpga.buffer", of_any_order(&dice, 64, large ? 65536 : 2048), "");
    set_number(&c, "switch.buffer", of_any_order(&dice, 512, large ? 1 << 19 : 16384), "");
    set_number(&c, "fpga.packet_cycles", between(&dice, 0, 10), "");
    set_number(&c, "switch.packet_cycles", between(&dice, 0, 3), "");
    set_number(&c, "fpga.bus_bandwidth", of_any_order(&dice, 500, 32000), "MB/s");
    set_number(&c, "fpga.bus_latency", of_any_order(&dice, 20, 1000), "ns");
    if (!large && (strstr(c.backend, "star") || strstr(c.backend, "multicast"))) {
        c.workload.ranks = 2 + c.workload.ranks % 14;
        c.workload.root %= c.workload.ranks;
    }
    if (strstr(c.backend, "recursive") && collective_has_blocks(c.workload.collective)) {
        set_text(&c, "network.mtu=512 fpga.buffer=2K");
        c.workload.bytes = divide_up(c.workload.bytes, large ? 128 : 16) * (large ? 128 : 16);
    }
    if (strstr(c.backend, "adaptive"))
        snprintf(c.backend, sizeof c.backend, "fpga:recursive-doubling");
    if (between(&dice, 0, 3) == 0)
        c.settings.skew = (struct skew){SKEW_LATE, 3000, 0};
    c.settings.time_only = true;
    c.settings.detail = DETAIL_RTL;
    return c;
}

static void packet_detail_follows_the_design(void **state)
{
    const size_t asked = *(const size_t *)*state, cases = asked ? asked : 150;
    double *errors = test_calloc(cases, sizeof *errors);
    char text[2048];
    for (size_t i = 0; i < cases; i++) {
        struct model_case c = draw_hardware(i, asked > 0);
        const double design_ns = time_of(c);
        c.settings.detail = DETAIL_PACKET;
        errors[i] = fabs(time_of(c) / design_ns - 1);
        if (errors[i] > 0.05)
            print_message("# %.1f%%: %s\n", 100 * errors[i], case_text(&c, text, sizeof text));
    }
    const double median = statistics_median(errors, cases), worst = errors[cases - 1];
    print_message("# median %.2f%%, 95th percentile %.2f%%, worst %.2f%%\n", 100 * median,
                  100 * errors[cases * 95 / 100], 100 * worst);
    test_free(errors);
    assert_true(median <= 0.02 && worst <= 0.1);
}

/* With nothing to contend for, the cycles in machine/logic.h give the design's time exactly. */
static void the_model_has_the_cycles_of_the_design(void **state)
{
    (void)state;
    static const char *const backends_of[] = {"fpga:tree:shape=chain", "fpga:recursive-doubling",
                                              "switch:block"};
    static const int64_t sizes[] = {0, 4, 64, 100, 1000};
    for (size_t i = 0; i < LENGTH(backends_of) * LENGTH(sizes); i++) {
        const int64_t bytes = sizes[i % LENGTH(sizes)];
        struct model_case c =
            case_of("fat-tree-cluster fpga.packet_cycles=1 " NARROW, backends_of[i / LENGTH(sizes)],
                    bytes ? COLLECTIVE_ALLREDUCE : COLLECTIVE_BARRIER, 4, bytes);
        c.settings.detail = DETAIL_PACKET;
        json_t *model = good_result_of(c);
        c.settings.detail = DETAIL_RTL;
        json_t *design = good_result_of(c);
        assert_close(figure_in(design, "time_ns.median"), figure_in(model, "time_ns.median"), 1e-3);
        assert_close(figure_in(design, "model.device.busy_cycles"),
                     figure_in(model, "model.device.busy_cycles"), 0);
        json_decref(model);
        json_decref(design);
    }
}

static void nothing_is_lost_under_stalls_with_the_smallest_buffers(void **state)
{
    (void)state;
    struct emulator stalling = rtl_emulator;
    int slower = 0;
    for (uint64_t seed = 1000; seed < 1090; seed++) {
        struct model_case c = draw_hardware(seed, false);
        /* A buffer holds one packet, of one element or of several words. */
        const bool whole_words =
            strstr(c.backend, "recursive") && collective_has_blocks(c.workload.collective);
        set_number(&c, "fpga.buffer", seed % 2 || whole_words ? 96 : 8, "");
        set_number(&c, "switch.buffer", seed % 2 ? 96 : 8, "");
        set_text(&c, "switch.groups=1 switch.packet=96 network.mtu=96 network.latency=300ns");
        const double calm_ns = time_of(c);
        stalling.stall_chance = seed % 4 < 2 ? 0.2 : 0.8;
        c.settings.emulator = &stalling;
        json_t *result = good_result_of(c);
        assert_string_equal(result_text(result, "check"), "full");
        slower += figure_in(result, "time_ns.median") > calm_ns;
        json_decref(result);
    }
    assert_true(slower > 60);
}

static struct model_case narrow_case(const char *backend, enum collective collective, int32_t ranks,
                                     int64_t bytes)
{
    struct model_case c =
        case_of("fat-tree-cluster fpga.buffer=8K " NARROW, backend, collective, ranks, bytes);
    c.settings.detail = DETAIL_RTL;
    return c;
}

static void every_reduction_is_right_or_refused(void **state)
{
    (void)state;
    int right = 0;
    for (enum datatype type = 0; type < DATATYPE_COUNT; type++)
        for (enum op op = 0; op < (datatypes[type].floating ? OP_BAND : OP_COUNT); op++) {
            struct model_case c = narrow_case("fpga:tree", COLLECTIVE_ALLREDUCE, 5,
                                              INT64_C(211) * datatypes[type].bytes);
            c.workload.datatype = type;
            c.workload.op = op;
            right += !is_refused(c, "") && time_of(c) > 0;
        }
    assert_int_equal(right, 2 * 6 + 2);
    assert_true(is_refused(narrow_case("fpga:adaptive", COLLECTIVE_BARRIER, 4, 0), ""));
    assert_true(
        is_refused(narrow_case("fpga:recursive-halving", COLLECTIVE_REDUCE_SCATTER, 4, 4), ""));
    assert_true(time_of(narrow_case("fpga", COLLECTIVE_REDUCE_SCATTER, 16, 4)) > 0);
}

/* A part's short last packet also goes to the host, and follows packets that do not. */
static void a_ring_keeps_its_order_on_a_card_with_two_ports(void **state)
{
    (void)state;
    struct model_case c = narrow_case("fpga:ring", COLLECTIVE_ALLREDUCE, 2, 8320);
    set_text(&c, "network.mtu=1024 fpga.port_bandwidth=200MB/s");
    json_decref(good_result_of(c));
}

/* Half of the exponents are at either end of their range, or close to that of the `other` operand,
 * and half of the fractions have few bits set or few clear. */
static uint64_t draw_real(struct dice *dice, int32_t bits, int32_t fraction_bits, uint64_t other)
{
    const int64_t top = (INT64_C(1) << (bits - 1 - fraction_bits)) - 1;
    const int64_t near = (int64_t)(other >> fraction_bits) + between(dice, -2, 2);
    const int64_t far = near + between(dice, 0, fraction_bits + 4);
    const int64_t exponents[] = {0, 1, top - 1, top, near, near, far, between(dice, 0, top)};
    const int64_t ones = (INT64_C(1) << fraction_bits) - 1, any = between(dice, 0, ones);
    const int64_t bit = INT64_C(1) << between(dice, 0, fraction_bits - 1);
    const int64_t fractions[] = {0, ones, bit, ones - bit, (int64_t)other ^ bit, any, any, any};
    const int64_t exponent = exponents[between(dice, 0, 7)] & top;
    const int64_t fraction = fractions[between(dice, 0, 7)] & ones;
    return (uint64_t)between(dice, 0, 1) << (bits - 1) |
           (uint64_t)(exponent << fraction_bits | fraction);
}

/* Which of two NaNs C passes on is the compiler's choice, and the sign of a new one the CPU's. */
static void assert_same_sum(const struct datatype_traits *type, const uint64_t operands[2],
                            uint64_t sum)
{
    uint64_t expected = 0;
    type->kernels[OP_SUM](&expected, &operands[0], &operands[1], 1);
    const int nans =
        (isnan(type->load(&operands[0])) != 0) + (isnan(type->load(&operands[1])) != 0);
    const uint64_t quiet = UINT64_C(1) << (type->digits - 2), sign = UINT64_C(1)
                                                                     << (8 * type->bytes - 1);
    if (isnan(type->load(&expected)) && nans != 1)
        expected = nans ? operands[0] | quiet : expected | sign;
    if (sum != expected)
        fail_msg("%lx + %lx is %lx, not %lx", operands[0], operands[1], expected, sum);
}

static json_t *add_pairs(struct prediction *prediction)
{
    const struct plan *plan = &prediction->plan;
    const struct datatype_traits *type = &datatypes[plan->datatype];
    struct model_job job = model_job_of(plan, &prediction->subject->settings->model);
    job.vectors = vectors_new(plan->pool, plan, CONTENTS_PAYLOAD);
    uint64_t(*operands)[2] = pool_array(plan->pool, (size_t)plan->count, sizeof *operands);
    struct dice dice = {1, 0};
    for (int64_t i = 0; i < plan->count; i++)
        for (int32_t rank = 0; rank < 2; rank++) {
            operands[i][rank] = draw_real(&dice, 8 * type->bytes, type->digits - 1,
                                          rank ? operands[i][0] : random_at(2, (uint64_t)i) >> 1);
            memcpy(vectors_at(job.vectors, rank, i), &operands[i][rank], (size_t)type->bytes);
        }
    struct outcome outcome;
    assert_ok(engine_run(&job, &outcome, &prediction->error), prediction->error);
    for (int64_t i = 0; i < plan->count; i++) {
        uint64_t sum = 0;
        memcpy(&sum, vectors_at(job.vectors, 0, i), (size_t)type->bytes);
        assert_same_sum(type, operands[i], sum);
    }
    return NULL;
}

static void the_adders_match_c_bit_for_bit(void **state)
{
    (void)state;
    struct model_case c =
        narrow_case("fpga:tree:shape=chain", COLLECTIVE_REDUCE, 2, PAIRS * sizeof(float));
    with_prediction(c, add_pairs);
    c.workload.datatype = DATATYPE_DOUBLE;
    with_prediction(c, add_pairs);
}

static void a_long_ring_keeps_the_link_busy(void **state)
{
    (void)state;
    const int32_t ranks = 4, bytes = 4 << 20;
    struct model_case c =
        case_of("fat-tree-cluster fpga.width=64 fpga.clock=250MHz fpga.buffer=64K "
                "network.bandwidth=100Gbit/s",
                "fpga:ring", COLLECTIVE_ALLREDUCE, ranks, bytes);
    c.settings.detail = DETAIL_RTL;
    c.settings.time_only = true;
    const double share = 2.0 * (ranks - 1) / ranks * bytes / 12.5 / time_of(c);
    print_message("# %.1f%% of the link\n", 100 * share);
    assert_true(share >= 0.9 && share < 1);
}

/* One packet at a time must wait for its credit; a roomy buffer fills behind a slow ALU. */
static void stalls_and_buffers_are_counted(void **state)
{
    (void)state;
    struct model_case c = narrow_case("fpga:tree:shape=chain", COLLECTIVE_REDUCE, 2, 2048);
    set_text(&c, "network.mtu=256 fpga.packet_cycles=100");
    assert_close(figure_of(c, "model.device.stalls"), 0, 0);
    assert_true(figure_of(c, "model.device.peak_buffered") > 4);
    set_text(&c, "fpga.buffer=256 network.latency=20us");
    assert_true(figure_of(c, "model.device.stalls") >= 7);
    assert_close(figure_of(c, "model.device.peak_buffered"), 1, 0);
    const double stalled = figure_of(c, "model.device.stalled_cycles");
    c.settings.detail = DETAIL_PACKET;
    assert_close(figure_of(c, "model.device.stalled_cycles"), stalled, stalled / 100);
}

int main(int count, char **arguments)
{
    size_t cases = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    if (is_refused(narrow_case("fpga:tree", COLLECTIVE_BARRIER, 2, 0), "needs Verilator")) {
        puts("1..0 # SKIP Verilator is missing");
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(packet_detail_follows_the_design, &cases),
        cmocka_unit_test(the_model_has_the_cycles_of_the_design),
        cmocka_unit_test(nothing_is_lost_under_stalls_with_the_smallest_buffers),
        cmocka_unit_test(every_reduction_is_right_or_refused),
        cmocka_unit_test(a_ring_keeps_its_order_on_a_card_with_two_ports),
        cmocka_unit_test(the_adders_match_c_bit_for_bit),
        cmocka_unit_test(a_long_ring_keeps_the_link_busy),
        cmocka_unit_test(stalls_and_buffers_are_counted),
    };
    if (cases)
        cmocka_set_test_filter("packet_detail*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
