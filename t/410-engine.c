/* The event engine, against LogGOPSim, ASTRA-sim and times worked out by hand. */
#include "t/models.h"

#include "bench/model/queue.h"
#include "bench/schedule/algorithms/algorithms.h"
#include "bench/schedule/groups.h"

#include <math.h>

/* Every cost is a round number: 1 ns a byte, and packets of 1,000 bytes. */
#define ROUND                                                                                      \
    "loggp host.overhead=100ns nic.gap=0 network.latency=1000ns network.bandwidth=1GB/s "          \
    "network.mtu=1000 network.hop_latency=10ns "

static struct model_case case_of(const char *machine, const char *backend,
                                 enum collective collective, const char *size, int64_t bytes)
{
    struct model_case c = {.workload = {collective, .bytes = bytes, .datatype = DATATYPE_INT8}};
    struct error error;
    snprintf(c.machine, sizeof c.machine, "%s", machine);
    snprintf(c.backend, sizeof c.backend, "%s", backend);
    assert_ok(shape_parse(size, &c.workload.shape, &error), error);
    return c;
}

static void assert_time(struct model_case c, double expected_ns, double tolerance)
{
    char text[2048];
    for (c.settings.detail = DETAIL_TRAIN; c.settings.detail <= DETAIL_PACKET; c.settings.detail++)
        if (fabs(time_of(c) - expected_ns) > tolerance * expected_ns)
            fail_msg("%s: %f, not %f", case_text(&c, text, sizeof text), time_of(c), expected_ns);
}

/* Finish times printed by LogGOPSim (github.com/spcl/LogGOPSim at 76451de1, with its sort made
 * stable). It charges (s - 1) G where we charge s G. */
static void agrees_with_loggopsim(void **state)
{
    (void)state;
    static const char
        slow[] = "loggp",
        fast[] =
            "loggp network.latency=1us host.overhead=200ns nic.gap=500ns network.bandwidth=1GB/s";
    static const struct {
        enum collective collective;
        const char *backend, *ranks;
        int64_t bytes;
        const char *machine;
        double finish_ns;
    } rows[] = {
        {COLLECTIVE_BARRIER, "host:dissemination", "2", 0, slow, 5500},
        {COLLECTIVE_BARRIER, "host:dissemination", "13", 0, slow, 22000},
        {COLLECTIVE_BARRIER, "host:dissemination", "1000", 0, slow, 55000},
        {COLLECTIVE_BCAST, "host:binomial", "8", 1, slow, 16500},
        {COLLECTIVE_BCAST, "host:binomial", "16", 1024, fast, 9692},
        {COLLECTIVE_BCAST, "host:binomial", "1024", 1048576, fast, 10499750},
        {COLLECTIVE_BCAST, "host:binomial", "4096", 8, fast, 16884},
        {COLLECTIVE_ALLREDUCE, "host:recursive-doubling", "1024", 8, slow, 55420},
        {COLLECTIVE_ALLREDUCE, "host:recursive-doubling", "1024", 1048576, slow, 62969500},
        {COLLECTIVE_ALLREDUCE, "host:rabenseifner", "8", 1024, slow, 43716},
        {COLLECTIVE_ALLREDUCE, "host:rabenseifner", "256", 1048576, slow, 12621664},
        {COLLECTIVE_ALLREDUCE, "host:ring", "4", 4096, slow, 69828},
        {COLLECTIVE_ALLREDUCE, "host:ring", "13", 13000, fast, 57576},
        {COLLECTIVE_ALLREDUCE, "host:ring", "100", 1000000, slow, 12967812},
        {COLLECTIVE_BCAST, "host:linear", "9", 1024, fast, 13084},
        {COLLECTIVE_BCAST, "host:binary", "15", 1024, fast, 11838},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        assert_time(case_of(rows[i].machine, rows[i].backend, rows[i].collective, rows[i].ranks,
                            rows[i].bytes),
                    rows[i].finish_ns, 0.0012);
}

/* Times printed by ASTRA-sim (github.com/astra-sim/astra-sim at c459ab6, with its analytical
 * network and congestion) for an allreduce of 1 GiB on a ring of links of 50 GiB/s and 500 ns. */
static void agrees_with_astra_sim(void **state)
{
    (void)state;
    static const char ring[] =
        "loggp network.topology=ring network.bandwidth=53.6870912GB/s network.hop_latency=500ns "
        "network.latency=0 host.overhead=0 nic.gap=0 nic.engines=6";
    static const struct {
        const char *backend, *ranks;
        double finish_ms;
    } rows[] = {
        {"host:ring", "512", 40.437},
        {"host:ring", "2048", 42.03},
        {"host:rabenseifner", "512", 180.51},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct model_case c =
            case_of(ring, rows[i].backend, COLLECTIVE_ALLREDUCE, rows[i].ranks, 1 << 30);
        c.settings.check = CHECK_OFF;
        const double finish_ms = time_of(c) / 1e6;
        print_message("# %s on %s: %.3f ms\n", rows[i].backend, rows[i].ranks, finish_ms);
        assert_true(fabs(finish_ms / rows[i].finish_ms - 1) < 0.01);
    }
}

static void small_cases_match_the_arithmetic(void **state)
{
    (void)state;
    static const struct {
        const char *machine, *backend;
        enum collective collective;
        const char *size;
        int64_t bytes;
        double time_ns;
    } rows[] = {
        /* 2 overheads + latency + bytes; a flat network has no hops */
        {ROUND "nic.engines=1", "host", COLLECTIVE_PINGPONG, "2", 5500, 200 + 1000 + 5500},
        /* 6 packets with headers, over 1 link of a torus and 2 of a fat tree */
        {ROUND "network.topology=torus network.header=50", "host", COLLECTIVE_PINGPONG, "4x4", 5500,
         1200 + 5500 + 300 + 10},
        {ROUND "network.topology=fat-tree", "host", COLLECTIVE_PINGPONG, "8", 5500, 6700 + 20},
        /* the slower of the engine and the link sets the rate */
        {ROUND "nic.bandwidth=500MB/s", "host", COLLECTIVE_PINGPONG, "2", 5500, 1200 + 11000},
        {ROUND "nic.bandwidth=2GB/s", "host", COLLECTIVE_PINGPONG, "2", 5500, 6700},
        /* eager: a copy at each end. Rendezvous: no copies, but a request and an answer first */
        {ROUND "host.copy_rate=10GB/s", "host", COLLECTIVE_PINGPONG, "2", 5500, 6700 + 2 * 550},
        {ROUND "host.copy_rate=10GB/s host.eager_limit=1K", "host", COLLECTIVE_PINGPONG, "2", 5500,
         6700 + 2 * 1200},
        /* within a node */
        {ROUND "host.ranks_per_node=2", "host", COLLECTIVE_PINGPONG, "1", 5500, 200 + 200 + 550},
        /* 3 sends: one after another on 1 engine, and an overhead apart on 4 */
        {ROUND "nic.engines=1", "host:linear", COLLECTIVE_BCAST, "4", 5000, 1200 + 3 * 5000},
        {ROUND "nic.engines=4", "host:linear", COLLECTIVE_BCAST, "4", 5000, 1400 + 5000},
        /* 3 senders share the link into the root, which takes the last to come first */
        {ROUND "network.mtu=5000", "host:linear", COLLECTIVE_REDUCE, "4", 5000, 1400 + 3 * 5000},
        /* a sum at 2 bytes a nanosecond */
        {ROUND "host.reduce_rate=2GB/s", "host:recursive-doubling", COLLECTIVE_ALLREDUCE, "2", 4000,
         5200 + 2000},
        /* 100 segments through 3 hops of a chain: the first takes 3 trips, and each other 1 us */
        {ROUND "network.topology=ring", "host:chain:segment=1000", COLLECTIVE_BCAST, "4", 100000,
         3 * 2210 + 99 * 1000},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        assert_time(case_of(rows[i].machine, rows[i].backend, rows[i].collective, rows[i].size,
                            rows[i].bytes),
                    rows[i].time_ns, 1e-9);
}

static double long_allreduce_ns(const char *machine, const char *backend, const char *size)
{
    return time_of(case_of(machine, backend, COLLECTIVE_ALLREDUCE, size, 1000000));
}

static void shared_resources_cost_time(void **state)
{
    (void)state;
    const char *doubling = "host:recursive-doubling";
    /* On a ring of 8, the rounds put 1, 2 and 4 messages on the busiest link. */
    assert_true(fabs(long_allreduce_ns(ROUND "network.topology=ring", doubling, "8") / 7e6 - 1) <
                0.01);
    /* A full fat tree has room for all; with a taper of 3, rounds that leave a leaf take 3 times.
     */
    assert_true(
        fabs(long_allreduce_ns(ROUND "network.topology=fat-tree network.radix=8", doubling, "32") /
                 5e6 -
             1) < 0.01);
    assert_true(long_allreduce_ns(ROUND "network.topology=fat-tree network.radix=8 network.taper=3",
                                  doubling, "32") > 8e6);
    /* Folding shortens the long routes of a long axis, and a random placement lengthens short ones.
     */
    const double plain_ns = long_allreduce_ns(ROUND "network.topology=torus", doubling, "32");
    assert_true(long_allreduce_ns(ROUND "network.topology=torus network.fold=4", doubling, "32") <
                0.7 * plain_ns);
    assert_true(long_allreduce_ns(ROUND "network.topology=torus network.placement=random",
                                  "host:ring", "32") >
                2 * long_allreduce_ns(ROUND "network.topology=torus", "host:ring", "32"));
    /* Ranks of a node share its engine, unless they combine first; cyclic placement parts a ring.
     */
    const char *nodes = ROUND "host.ranks_per_node=4";
    assert_true(long_allreduce_ns(nodes, "host:recursive-doubling:levels=2", "4") <
                0.4 * long_allreduce_ns(nodes, doubling, "4"));
    assert_true(long_allreduce_ns(ROUND "host.ranks_per_node=4 network.placement=cyclic",
                                  "host:ring",
                                  "4") > 3 * long_allreduce_ns(nodes, "host:ring", "4"));
    /* They share its memory too: 2 rounds of 4 copies and 4 sums, at 1 ms each. */
    assert_true(long_allreduce_ns(ROUND "host.ranks_per_node=4 host.memory_bandwidth=1GB/s",
                                  doubling, "1") > 15e6);
    /* Trinaryx's lanes share one CPU, which sums the whole vector. */
    assert_true(long_allreduce_ns(ROUND
                                  "network.topology=torus nic.engines=6 host.reduce_rate=100MB/s",
                                  "torus:trinaryx3", "3x3x3") > 10e6);
}

/* The ring's parts are 512 or 513 bytes, so each rank changes protocol from step to step. */
static void a_short_message_does_not_overtake_a_long_one(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"peach3 peach.pio_limit=512 peach.dma_setup=5us", "peach:ring"},
        {ROUND "host.eager_limit=512 host.rendezvous_overhead=20us", "host:ring"}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct model_case c =
            case_of(rows[i][0], rows[i][1], COLLECTIVE_ALLREDUCE, "8", 8 * 512 + 3);
        c.settings.detail = DETAIL_PACKET;
        json_t *result = good_result_of(c);
        assert_string_equal(result_text(result, "check"), "full");
        json_decref(result);
    }
}

static void results_say_what_bounds_them(void **state)
{
    (void)state;
    static const struct {
        const char *machine;
        int64_t bytes;
        const char *bound;
    } rows[] = {{ROUND "network.topology=ring", 8, "latency"},
                {ROUND "network.topology=ring", 1000000, "link"},
                {ROUND "nic.bandwidth=100MB/s", 1000000, "engine"},
                {ROUND "host.reduce_rate=100MB/s", 1000000, "cpu"}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        json_t *result = good_result_of(case_of(rows[i].machine, "host:recursive-doubling",
                                                COLLECTIVE_ALLREDUCE, "8", rows[i].bytes));
        assert_string_equal(result_text(json_object_get(result, "model"), "bound"), rows[i].bound);
        assert_true(figure_in(result, "model.messages") == 8 * 3);
        assert_true(figure_in(result, "model.bytes") == 8 * 3 * (double)rows[i].bytes);
        json_decref(result);
    }
}

static void too_much_is_skipped(void **state)
{
    (void)state;
    static const struct {
        const char *machine, *backend, *size;
        enum collective collective;
        int64_t bytes;
        const char *reason;
    } rows[] = {{"loggp", "host:ring", "10000000", COLLECTIVE_ALLREDUCE, 8, "--max-events"},
                {"loggp network.bandwidth=1kB/s", "host:tree", "2", COLLECTIVE_ALLREDUCE,
                 INT64_C(1) << 40, "limit of 10"},
                {"loggp network.bandwidth=1kB/s", "host:linear", "256", COLLECTIVE_BCAST, 30000000,
                 "26 days"}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        json_t *result = result_of(case_of(rows[i].machine, rows[i].backend, rows[i].collective,
                                           rows[i].size, rows[i].bytes));
        assert_string_equal(result_text(result, "status"), "skipped");
        assert_contains(result_text(result, "reason"), rows[i].reason);
        json_decref(result);
    }
}

/* As the host would run it. */
static struct plan plan_on(struct pool *pool, const char *machine,
                           const struct algorithm *algorithm, enum collective collective,
                           int32_t ranks, int64_t bytes)
{
    const struct backend_spec spec = {"test", &host_backend,
                                      &(struct implementation){.algorithm = algorithm},
                                      .choice = SPEC_NAMED};
    struct machine_instance *instance = POOL_NEW(pool, struct machine_instance, 1);
    *instance = (struct machine_instance){"test", .modelled = true, .machine = machine_of(machine)};
    const struct workload workload = {.collective = collective, .ranks = ranks, .bytes = bytes};
    const struct case_settings defaults = {0};
    const struct bench_case one = {
        .workload = workload, .spec = &spec, .instance = instance, .settings = &defaults};
    struct plan plan;
    struct error error;
    assert_ok(case_plan(&one, NULL, pool, &plan, &error), error);
    return plan;
}

static bool everyone_listens(const struct plan *plan, int32_t rank, int32_t lane, int32_t index,
                             struct step *step)
{
    (void)lane;
    step_receive(step, (rank + 1) % plan->ranks, plan_vector(plan), false);
    return index == 0;
}

static void a_deadlock_names_who_waits(void **state)
{
    (void)state;
    const struct algorithm algorithm = {"listen", .collectives = COLLECTIVE_BIT(BARRIER),
                                        .step = everyone_listens};
    struct pool pool;
    pool_open(&pool);
    const struct plan plan = plan_on(&pool, "loggp", &algorithm, COLLECTIVE_BARRIER, 2, 0);
    struct outcome outcome;
    struct error error;
    assert_int_equal(engine_run(&(struct model_job){.plan = &plan}, &outcome, &error), -1);
    assert_contains(error.text, "rank 0 waits in step 0 for a message from rank 1; rank 1 waits");
    pool_close(&pool);
}

/* Two broadcasts on a ring of 8, from 0 to 2 and between two others. Returns when each ends. */
static void run_two_groups(int32_t from, int32_t to, int64_t *first_ps, int64_t *second_ps)
{
    const char *machine = "loggp network.topology=ring";
    struct pool pool;
    pool_open(&pool);
    const struct plan pair =
        plan_on(&pool, machine, &algorithm_linear, COLLECTIVE_BCAST, 2, 1 << 20);
    struct plan job = plan_on(&pool, machine, &algorithm_linear, COLLECTIVE_BCAST, 8, 0);
    const int32_t first[] = {0, 2}, second[] = {from, to};
    const struct rank_group groups[] = {{&pair, first}, {&pair, second}};
    int64_t finish_ps[8];
    struct outcome outcome;
    struct error error;
    assert_ok(plan_join(&job, groups, LENGTH(groups), &error), error);
    assert_ok(engine_run(&(struct model_job){&job, .finish_ps = finish_ps}, &outcome, &error),
              error);
    *first_ps = finish_ps[2];
    *second_ps = finish_ps[to];
    pool_close(&pool);
}

static void several_plans_share_the_links(void **state)
{
    (void)state;
    int64_t alone_ps, other_ps, first_ps, second_ps;
    run_two_groups(4, 6, &alone_ps, &other_ps);
    assert_int_equal(alone_ps, other_ps);
    assert_int_equal(alone_ps,
                     llround(1e3 * time_of(case_of("loggp network.topology=ring", "host:linear",
                                                   COLLECTIVE_BCAST, "2", 1 << 20))));
    run_two_groups(1, 3, &first_ps, &second_ps);
    assert_in_range(first_ps, 19 * alone_ps / 10, 2 * alone_ps);
    assert_in_range(second_ps, 19 * alone_ps / 10, 2 * alone_ps);
}

static void a_switch_may_have_any_radix(void **state)
{
    (void)state;
    const struct model_case c = case_of("fat-tree-cluster network.radix=512", "switch:burst",
                                        COLLECTIVE_ALLREDUCE, "500", 4096);
    assert_true(figure_of(c, "model.messages") == 2 * 500);
}

static void a_pingpong_crosses_the_network(void **state)
{
    (void)state;
    struct model_case c = case_of("loggp", "host", COLLECTIVE_PINGPONG, "8", 8);
    const double across_ns = time_of(c);
    set_text(&c, "host.ranks_per_node=4");
    assert_true(time_of(c) == across_ns);
    snprintf(c.backend, sizeof c.backend, "host:direct:peer=next");
    assert_true(time_of(c) < across_ns);
}

static void events_leave_by_time_and_then_by_age(void **state)
{
    (void)state;
    static struct queue queue;
    struct pool pool;
    pool_open(&pool);
    queue.chunks = (struct free_list){&pool, .item_bytes = sizeof(struct event_chunk)};
    struct dice dice = {1, 0};
    struct event last = {.to = -1};
    int32_t pushed = 0, popped = 0;
    for (const struct event *next = &(struct event){0}; next; next = queue_pop(&queue)) {
        const struct event event = *next;
        assert_true(pushed == 0 || event.time_ps > last.time_ps ||
                    (event.time_ps == last.time_ps && event.to > last.to));
        popped += pushed > 0;
        for (int i = 0; i < 3 && pushed < 50000; i++) {
            const int64_t delay_ps = between(&dice, 0, 3) << between(&dice, 0, 4) * 9;
            const int64_t time_ps = event.time_ps + delay_ps;
            *queue_add(&queue, time_ps) = (struct event){.time_ps = time_ps, .to = ++pushed};
        }
        last = event;
    }
    assert_int_equal(popped, pushed);
    pool_close(&pool);
}

static void routes_are_short_and_folds_keep_neighbours(void **state)
{
    (void)state;
    static const struct {
        const char *machine, *shape;
        int32_t diameter;
    } rows[] = {
        {"k-computer", "8x6x4", 3 + 1 + 1 + 3},       {"k-computer", "5x9x2", 2 + 2 + 1 + 1},
        {"k-computer", "128", 3 + 1 + 1 + 3},         {"k-computer", "32x16", 3 + 3 + 3 + 3},
        {"k-computer", "18x20", 2 + 1 + 4 + 3},       {"torus-cluster", "5x4x1x2", 2 + 2 + 1},
        {"fat-tree-cluster network.radix=4", "13", 6}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct machine machine = machine_of(rows[i].machine);
        struct shape shape;
        struct pool pool;
        pool_open(&pool);
        struct error error;
        assert_ok(shape_parse(rows[i].shape, &shape, &error), error);
        const struct topology topology =
            topology_build(&pool, &machine, shape_points(&shape), &shape, 0);
        int64_t diameter = 0;
        for (int32_t a = 0; a < topology.nodes; a++) {
            const int32_t vertex = topology.vertex_of_node[a];
            for (int32_t b = 0; b < topology.nodes; b++)
                diameter = larger(diameter, topology_distance(&topology, vertex, b));
            for (int32_t axis = 0; topology_has_routers(topology.kind) && axis < shape.axes;
                 axis++) {
                int32_t at[SHAPE_MAX_AXES];
                shape_coordinates(&shape, a, at);
                at[axis] = (at[axis] + 1) % shape.side[axis];
                assert_int_equal(
                    topology_distance(&topology, vertex,
                                      topology.vertex_of_node[shape_point(&shape, at)]),
                    shape.side[axis] > 1);
            }
        }
        assert_int_equal(diameter, rows[i].diameter);
        pool_close(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_loggopsim),
        cmocka_unit_test(agrees_with_astra_sim),
        cmocka_unit_test(small_cases_match_the_arithmetic),
        cmocka_unit_test(shared_resources_cost_time),
        cmocka_unit_test(a_short_message_does_not_overtake_a_long_one),
        cmocka_unit_test(results_say_what_bounds_them),
        cmocka_unit_test(too_much_is_skipped),
        cmocka_unit_test(a_deadlock_names_who_waits),
        cmocka_unit_test(several_plans_share_the_links),
        cmocka_unit_test(a_switch_may_have_any_radix),
        cmocka_unit_test(a_pingpong_crosses_the_network),
        cmocka_unit_test(events_leave_by_time_and_then_by_age),
        cmocka_unit_test(routes_are_short_and_folds_keep_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
