/* What a host pays besides its messages' bytes, against times worked out by hand. */
#include "t/devices.h"

#define ROUND                                                                                      \
    "loggp host.overhead=100ns nic.gap=0 network.latency=1000ns network.bandwidth=1GB/s "          \
    "network.mtu=1000"

/* How much longer a case takes with these settings. */
static double cost_ns(struct model_case c, const char *settings)
{
    const double before_ns = time_of(c);
    set_text(&c, settings);
    return time_of(c) - before_ns;
}

static void a_call_copies_and_allocates_what_its_steps_need(void **state)
{
    (void)state;
    enum {
        N = 8000,
    };
    static const struct {
        const char *backend;
        enum collective collective;
        int64_t bytes;
        double copied, allocated;
    } rows[] = {
        {"host:recursive-doubling", COLLECTIVE_ALLREDUCE, N, 2 * N, N},
        {"host:rabenseifner", COLLECTIVE_ALLREDUCE, N, N, 0.5 * N},
        {"host:rabenseifner", COLLECTIVE_REDUCE, N, N, 1.5 * N},
        {"host:ring", COLLECTIVE_ALLREDUCE, N, N, N / 8.0},
        {"host:binomial", COLLECTIVE_BCAST, N, 0, 0},
        {"torus:trinaryx3", COLLECTIVE_ALLREDUCE, N, 0, 0},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct model_case c =
            case_of(ROUND, rows[i].backend, rows[i].collective, 8, rows[i].bytes);
        assert_close(cost_ns(c, "host.buffer_rate=1GB/s"), rows[i].copied, 0.01);
        assert_close(cost_ns(c, "host.fault_rate=1GB/s host.heap_limit=8000"), rows[i].allocated,
                     0.01);
        assert_close(cost_ns(c, "host.fault_rate=1GB/s host.heap_limit=8001"), 0, 0);
    }
}

static void only_a_second_long_buffer_has_the_heap_trimmed(void **state)
{
    (void)state;
    enum {
        N = 1 << 20,
    };
    struct model_case c = case_of(ROUND, "host:rabenseifner", COLLECTIVE_REDUCE, 8, N);
    assert_close(cost_ns(c, "host.trim_rate=1GB/s"), 1.5 * N, 0.01);
    assert_close(cost_ns(c, "host.trim_rate=1GB/s host.heap_limit=1M"), 0, 0);
    c.workload.bytes = 128 << 10;
    assert_close(cost_ns(c, "host.trim_rate=1GB/s"), 0, 0);
    c = case_of(ROUND, "host:recursive-doubling", COLLECTIVE_ALLREDUCE, 8, N);
    assert_close(cost_ns(c, "host.trim_rate=1GB/s"), 0, 0);
}

static void a_send_is_completed_while_its_message_flies(void **state)
{
    (void)state;
    const struct model_case swaps =
        case_of(ROUND, "host:recursive-doubling", COLLECTIVE_ALLREDUCE, 8, 8);
    assert_close(cost_ns(swaps, "host.completion_overhead=1000ns"), 0, 0);
    assert_close(cost_ns(swaps, "host.completion_overhead=1508ns"), 3 * 500, 0.01);
    /* The last of the root's 7 messages waits for the other 6. */
    const struct model_case star = case_of(ROUND, "host:linear", COLLECTIVE_BCAST, 8, 8);
    assert_close(cost_ns(star, "host.completion_overhead=300ns"), 6 * 300, 0.01);
}

/* On 8 ranks, Bruck's alltoall packs and unpacks 4, 2 and 1 runs, and at the end moves each block.
 * Its first rotation has two runs, or one on rank 0. */
static void a_copy_pays_for_each_run(void **state)
{
    (void)state;
    const struct model_case c = case_of(ROUND, "host:bruck", COLLECTIVE_ALLTOALL, 8, 8);
    assert_close(cost_ns(c, "host.copy_overhead=10ns"), 10 * (2 + 2 * 7 + 8), 0.01);
}

static void what_outgrows_the_cache_is_slower(void **state)
{
    (void)state;
    const struct model_case c =
        case_of(ROUND, "host:recursive-doubling", COLLECTIVE_ALLREDUCE, 8, 4000);
    assert_close(cost_ns(c, "host.miss_rate=1GB/s host.cache=4000"), 0, 0);
    /* Three sums and two copies, of which 3,000 bytes each miss. */
    assert_close(cost_ns(c, "host.miss_rate=1GB/s host.cache=1000"), 5 * 3000, 0.01);
}

static void a_message_past_the_inline_limit_comes_later(void **state)
{
    (void)state;
    static const int64_t sizes[] = {128, 132, 50000};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        struct model_case c =
            case_of(ROUND, "host:recursive-doubling", COLLECTIVE_ALLREDUCE, 8, sizes[i]);
        for (c.settings.detail = DETAIL_TRAIN; c.settings.detail <= DETAIL_PACKET;
             c.settings.detail++)
            assert_close(cost_ns(c, "host.fetch_latency=700ns"), i ? 3 * 700 : 0, 0.01);
    }
}

/* Seven ranks send the root 100 us of data each. Links that are ten times as fast hardly help. */
static void a_slow_nic_takes_in_no_faster_than_it_sends(void **state)
{
    (void)state;
    static const char *const networks[] = {"network.bandwidth=10GB/s", "network.bandwidth=inf",
                                           "network.bandwidth=10GB/s network.topology=fat-tree"};
    for (size_t i = 0; i < 2 * LENGTH(networks); i++) {
        struct model_case c = case_of(ROUND " nic.bandwidth=1GB/s host.reduce_rate=inf",
                                      "host:linear", COLLECTIVE_REDUCE, 8, 100000);
        c.settings.detail = i % 2 ? DETAIL_PACKET : DETAIL_TRAIN;
        set_text(&c, networks[i / 2]);
        assert_close(time_of(c), 700e3, 20e3);
        set_text(&c, "nic.engines=2");
        assert_close(time_of(c), 350e3, 20e3);
    }
}

/* The root of a ring hears from both sides, with one engine as with two. */
static void a_link_that_outruns_the_nic_slows_nothing(void **state)
{
    (void)state;
    static const char *const links[] = {"network.bandwidth=1GB/s", "network.bandwidth=1.01GB/s",
                                        "network.bandwidth=10GB/s"};
    for (size_t i = 0; i < LENGTH(links); i++) {
        struct model_case c =
            case_of(ROUND " network.topology=ring nic.bandwidth=1GB/s host.reduce_rate=inf",
                    "host:linear", COLLECTIVE_REDUCE, 9, 100000);
        set_text(&c, links[i]);
        assert_close(time_of(c), 400e3, 20e3);
    }
}

static void rdma_has_costs_of_its_own(void **state)
{
    (void)state;
    static const char machine[] = ROUND " network.topology=ring";
    const struct model_case mpi =
        case_of(machine, "host:recursive-doubling", COLLECTIVE_ALLREDUCE, 2, 100);
    const struct model_case rdma = case_of(machine, "torus:trinaryx3", COLLECTIVE_REDUCE, 2, 100);
    static const char own[] = "host.latency=500ns torus.latency=50ns host.reduce_overhead=300ns "
                              "torus.reduce_overhead=30ns torus.reduce_rate=1GB/s";
    assert_close(cost_ns(mpi, own), 500 + 300, 0.01);
    assert_close(cost_ns(rdma, own), 50 + 30 + 100, 0.01);
    assert_close(cost_ns(rdma, "host.latency=500ns"), 500, 0.01);
    const struct model_case both =
        case_of(machine, "torus:trinaryx3", COLLECTIVE_ALLREDUCE, 2, 100);
    assert_close(cost_ns(rdma, "torus.pipeline_overhead=1us"), 1000, 0.01);
    assert_close(cost_ns(both, "torus.pipeline_overhead=1us"), 2000, 0.01);
}

/* The root of a binomial tree of 4 has the children 1 and 2. In a fixed order it waits for 1. */
static void integers_are_combined_as_they_arrive(void **state)
{
    (void)state;
    struct model_case c = case_of(ROUND " host.reduce_overhead=100us", "host:tree:segment=4",
                                  COLLECTIVE_REDUCE, 4, 8);
    c.settings.skew = (struct skew){SKEW_LATE, 1e7, 1};
    const double floats_ns = time_of(c);
    c.workload.datatype = DATATYPE_INT32;
    assert_close(floats_ns - time_of(c), 100e3 + 100, 1);
}

static void joined_gpus_bypass_the_bus(void **state)
{
    (void)state;
    struct model_case c = case_of(ROUND " host.ranks_per_node=2 gpu.bandwidth=1GB/s",
                                  "host:binomial", COLLECTIVE_BCAST, 2, 1000000);
    c.settings.gpu_memory = true;
    assert_true(time_of(c) > 1e6);
    set_text(&c, "gpu.link_bandwidth=100GB/s");
    assert_close(time_of(c), 100 + 200 + 1e4 + 100, 0.01);
    c.workload.ranks = 4;
    assert_true(time_of(c) > 1e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_copies_and_allocates_what_its_steps_need),
        cmocka_unit_test(only_a_second_long_buffer_has_the_heap_trimmed),
        cmocka_unit_test(a_send_is_completed_while_its_message_flies),
        cmocka_unit_test(a_copy_pays_for_each_run),
        cmocka_unit_test(what_outgrows_the_cache_is_slower),
        cmocka_unit_test(a_message_past_the_inline_limit_comes_later),
        cmocka_unit_test(a_slow_nic_takes_in_no_faster_than_it_sends),
        cmocka_unit_test(a_link_that_outruns_the_nic_slows_nothing),
        cmocka_unit_test(rdma_has_costs_of_its_own),
        cmocka_unit_test(integers_are_combined_as_they_arrive),
        cmocka_unit_test(joined_gpus_bypass_the_bus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
