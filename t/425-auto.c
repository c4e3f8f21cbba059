/* On the presets, `auto` is about the best that could be named, time grows with size and falls with
 * speed, and nothing beats the lower bound. `t/425-auto.t CASES NODES [TESTS [SEED]]` tries
 * more and larger ones, in the tests whose names match a pattern, from a first seed on.
 */
#include "t/models.h"

#include <math.h>
#include <stdlib.h>

static uint64_t first_seed, cases = 150;
static int32_t most_nodes = 24;

/* A draw among names, which each take a ticket of their own. So a new preset, backend or collective
 * takes over its share of the seeds, and leaves the cases of the rest as they were. */
struct lottery {
    uint64_t seed, best_ticket;
};

static bool takes_the_lead(struct lottery *lottery, const char *name)
{
    uint64_t ticket = lottery->seed;
    for (; *name; name++)
        ticket = random_at(ticket, (unsigned char)*name);
    const bool leads = ticket >= lottery->best_ticket;
    lottery->best_ticket = leads ? ticket : lottery->best_ticket;
    return leads;
}

static void draw_names(uint64_t seed, struct model_case *c)
{
    struct lottery machine = {seed, 0}, backend = machine, collective = machine;
    json_t *presets = machine_presets();
    for (void *at = json_object_iter(presets); at; at = json_object_iter_next(presets, at))
        if (takes_the_lead(&machine, json_object_iter_key(at)))
            snprintf(c->machine, sizeof c->machine, "%s", json_object_iter_key(at));
    json_decref(presets);
    for (const struct backend *const *one = backends; *one; one++)
        if (backend_first(*one, false) && takes_the_lead(&backend, (*one)->name))
            snprintf(c->backend, sizeof c->backend, "%s", (*one)->name);
    /* The tests of links leave `auto` no choice. */
    for (enum collective one = 0; one <= LAST_MODELLED; one++)
        if (!collectives[one].pairing && takes_the_lead(&collective, collectives[one].name))
            c->workload.collective = one;
}

/* A bare backend that a preset has, with a collective that it can do. */
static struct model_case draw_bare(uint64_t seed, double *time_ns)
{
    for (uint64_t attempt = 0;; attempt++) {
        struct dice dice = {random_at(random_at(seed, 1), attempt), 0};
        struct model_case c = {.workload.datatype = DATATYPE_FLOAT, .settings.check = CHECK_OFF};
        draw_names(dice.seed, &c);
        const int64_t per_node = between(&dice, 0, 1) ? 1 : of_any_order(&dice, 2, 32);
        set_number(&c, "host.ranks_per_node", per_node, "");
        const int64_t nodes = of_any_order(&dice, 2, larger(2, most_nodes / (1 + per_node / 4)));
        c.workload.ranks = (int32_t)(nodes * per_node);
        c.workload.root = (int32_t)between(&dice, 0, c.workload.ranks - 1);
        const int64_t most =
            (4 << 20) / (collective_has_blocks(c.workload.collective) ? c.workload.ranks : 1);
        c.workload.bytes =
            collectives[c.workload.collective].empty ? 0 : 4 * of_any_order(&dice, 1, most);
        json_t *result = result_of(c);
        const bool runs = !json_object_get(result, "reason");
        *time_ns = runs ? figure_in(result, "time_ns.median") : 0;
        json_decref(result);
        if (runs)
            return c;
    }
}

/* The time of a choice, if it is under `best_ps`. */
static int64_t faster_ps(const struct search *search, const struct choice *choice, int64_t best_ps)
{
    struct pool pool;
    pool_open(&pool);
    struct plan plan = *search->blank;
    struct outcome outcome = {.finish_ps = INT64_MAX};
    struct error error;
    plan.pool = &pool;
    if (choice_apply(search->spec->backend, choice, &plan, &error) == 0) {
        struct model_job job = {.plan = &plan, .give_up_ps = best_ps};
        if (plan_devices(&plan) > 0)
            job.bundle = effort_of(&plan, &(struct model_settings){0}, false).bundle;
        assert_ok(engine_run(&job, &outcome, &error), error);
    }
    pool_close(&pool);
    return smaller(outcome.finish_ps, best_ps);
}

/* Simulates every candidate with no pruning, and the segments between theirs too. */
static double best_named_ns(struct model_case c, double auto_ns, struct choice *winner)
{
    struct pool pool;
    struct error error;
    struct backend_spec spec;
    pool_open(&pool);
    const struct machine_instance instance = {"test", .modelled = true,
                                              .machine = machine_of(c.machine)};
    assert_ok(spec_parse(&pool, c.backend, &spec, &error), error);
    assert_ok(machine_size(&instance.machine, &c.workload, &error), error);
    const struct bench_case one = {.workload = c.workload,
                                   .spec = &spec,
                                   .instance = &instance,
                                   .settings = &(struct case_settings){.launches = 1}};
    const struct plan blank = case_blank_plan(&one, NULL, &pool);
    const struct search search = search_list(&spec, &blank);
    int64_t best_ps = llround(auto_ns / model_reported_ns(&blank, 1)) + 1;
    for (size_t i = 0; i < 2 * search.count; i++) {
        struct choice choice = search.at[i / 2].choice;
        if (i % 2 &&
            (choice.algorithm->parameters->quantity != QUANTITY_SIZE || choice.option[0] < 0))
            continue;
        choice.option[0] -= i % 2 ? choice.option[0] / 4 : 0;
        const int64_t time_ps = faster_ps(&search, &choice, best_ps);
        if (time_ps < best_ps)
            *winner = choice;
        best_ps = time_ps;
    }
    const double best_ns = model_reported_ns(&blank, (double)best_ps);
    pool_close(&pool);
    return best_ns;
}

static void a_bare_backend_is_near_the_best(void **state)
{
    (void)state;
    size_t missed = 0;
    double worst = 1;
    for (uint64_t seed = first_seed; seed < first_seed + cases; seed++) {
        double auto_ns;
        const struct model_case c = draw_bare(seed, &auto_ns);
        struct choice winner = {0};
        const double ratio = auto_ns / best_named_ns(c, auto_ns, &winner);
        char text[2048];
        if (ratio > 1.05)
            print_message("# %.2f of %s %ld %ld %ld: %s\n", ratio, winner.algorithm->name,
                          (long)winner.option[0], (long)winner.option[1], (long)winner.option[2],
                          case_text(&c, text, sizeof text));
        missed += ratio > 1.05;
        worst = fmax(worst, ratio);
    }
    print_message("# %zu of %zu over 5%% slower than the best; the worst %.3f\n", missed,
                  (size_t)cases, worst);
    assert_true(missed <= cases / 100 && worst <= 1.15);
}

/* In each of these, the fastest is easily estimated too high, or taken for another. */
static void a_high_estimate_does_not_hide_the_best(void **state)
{
    static const struct model_case misjudged[] = {
        {"k-computer host.ranks_per_node=3",
         "torus",
         {COLLECTIVE_BCAST, 12, .root = 11, .bytes = 7412148, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"fugaku host.ranks_per_node=1",
         "torus",
         {COLLECTIVE_REDUCE, 2, .root = 1, .bytes = 91496, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"peach3 host.ranks_per_node=7",
         "peach",
         {COLLECTIVE_SCAN, 35, .root = 3, .bytes = 1054840, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"leonardo host.ranks_per_node=9",
         "host",
         {COLLECTIVE_ALLTOALL, 63, .bytes = 17796, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"lumi host.ranks_per_node=28",
         "host",
         {COLLECTIVE_GATHER, 112, .root = 54, .bytes = 12756, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"lumi host.ranks_per_node=1",
         "fpga",
         {COLLECTIVE_REDUCE, 212, .root = 2, .bytes = 12864, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"torus-cluster",
         "switch",
         {COLLECTIVE_BARRIER, 512, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"torus-cluster",
         "fpga",
         {COLLECTIVE_ALLREDUCE, 512, .bytes = 8192, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
        {"leonardo host.ranks_per_node=1",
         "host",
         {COLLECTIVE_ALLREDUCE, 200, .root = 51, .bytes = 554836, .datatype = DATATYPE_FLOAT},
         .settings.check = CHECK_OFF},
    };
    (void)state;
    for (size_t i = 0; i < LENGTH(misjudged); i++) {
        const double auto_ns = time_of(misjudged[i]);
        struct choice winner;
        assert_true(auto_ns < 1.03 * best_named_ns(misjudged[i], auto_ns, &winner));
    }
}

static json_t *estimates_of(struct prediction *prediction)
{
    struct bottleneck found;
    const struct plan *plan = &prediction->plan;
    return json_pack("{sf sf}", "quick", estimate_ps(plan, INFINITY, plan->pool) / 1e3, "close",
                     estimate_closely_ps(plan, &prediction->effort, INFINITY, &found, plan->pool) /
                         1e3);
}

/* In turn: a deep rank in another lane, a slow child on the way up, and a busy link, both ways. */
static void a_close_estimate_finds_the_bottleneck(void **state)
{
    static const struct model_case hard[] = {
        {"k-computer", "torus:trinaryx6:segment=2K",
         .workload = {COLLECTIVE_BCAST, 1728, .bytes = 1 << 15}},
        {"k-computer", "host:tree:radix=4:segment=1K",
         .workload = {COLLECTIVE_REDUCE, 1728, .bytes = 1 << 11}},
        {"k-computer", "host:binary:segment=8K",
         .workload = {COLLECTIVE_BCAST, 1728, .bytes = 1 << 20}},
        {"k-computer", "host:double-binary:segment=4K",
         .workload = {COLLECTIVE_ALLREDUCE, 1728, .bytes = 1 << 20}},
    };
    (void)state;
    for (size_t i = 0; i < LENGTH(hard); i++) {
        struct model_case c = hard[i];
        c.workload.datatype = DATATYPE_FLOAT;
        c.settings.check = CHECK_OFF;
        json_t *estimates = with_prediction(c, estimates_of);
        const double time_ns = time_of(c);
        assert_in_range(llround(100 * figure_in(estimates, "close") / time_ns), 85, 102);
        assert_true(figure_in(estimates, "quick") < 0.85 * time_ns);
        json_decref(estimates);
    }
}

/* Estimates know nothing of skew. */
static void a_search_ends_though_all_estimates_are_0(void **state)
{
    (void)state;
    const struct model_case c = {"loggp",
                                 "host",
                                 {COLLECTIVE_BCAST, 1, .bytes = 8, .datatype = DATATYPE_FLOAT},
                                 .settings.skew = {SKEW_LATE, .time_ns = 700}};
    assert_true(time_of(c) == 700);
}

/* A ring is estimated at far less than the skew, and would be past the limit. */
static void a_long_skew_does_not_make_every_candidate_worth_trying(void **state)
{
    (void)state;
    const struct model_case c = {
        "fat-tree-cluster",
        "host",
        {COLLECTIVE_ALLREDUCE, 1024, .bytes = 4096, .datatype = DATATYPE_FLOAT},
        .settings = {.skew = {SKEW_LATE, .time_ns = 1e9}, .max_events = 1000000}};
    assert_in_range(llround(time_of(c)), 1000000000, 1000100000);
}

static void no_time_is_under_its_bound(void **state)
{
    (void)state;
    char text[2048];
    double tightest = 0, unused;
    for (uint64_t seed = first_seed; seed < first_seed + 4 * cases; seed++) {
        struct model_case c = seed % 2 ? draw_bare(seed, &unused)
                                       : draw_case(backends[seed / 2 % 5], seed, 64, 8 << 20);
        c.settings.check = CHECK_OFF;
        json_t *result = result_of(c);
        const json_t *bound = json_object_get(json_object_get(result, "model"), "lower_bound_ns");
        const double reached =
            bound ? json_number_value(bound) / figure_in(result, "time_ns.median") : 0;
        if (reached > 1)
            fail_msg("%.3f of the bound: %s", 1 / reached, case_text(&c, text, sizeof text));
        tightest = fmax(tightest, reached);
        json_decref(result);
    }
    assert_true(tightest > 0.98);
}

static void more_data_and_slower_parts_take_longer(void **state)
{
    static const struct {
        const char *key, *slow, *fast;
    } parts[] = {
        {"network.bandwidth", "2GB/s", "5GB/s"},    {"network.latency", "2us", "1us"},
        {"network.hop_latency", "300ns", "100ns"},  {"host.overhead", "900ns", "400ns"},
        {"host.reduce_rate", "2GB/s", "9GB/s"},     {"host.copy_rate", "3GB/s", "12GB/s"},
        {"host.node_bandwidth", "4GB/s", "15GB/s"}, {"nic.engines", "1", "3"},
    };
    char text[2048], setting[64];
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + cases; seed++) {
        double time_ns;
        struct model_case slow = draw_bare(seed, &time_ns), fast = slow, longer = slow;
        longer.workload.bytes += 4 * (longer.workload.bytes / 4 >> seed % 3);
        json_t *result = result_of(longer);
        if (!json_object_get(result, "reason") &&
            figure_in(result, "time_ns.median") < 0.9 * time_ns)
            fail_msg("more data is faster: %s", case_text(&longer, text, sizeof text));
        json_decref(result);
        const size_t part = seed % LENGTH(parts);
        snprintf(setting, sizeof setting, "%s=%s", parts[part].key, parts[part].slow);
        set_text(&slow, setting);
        snprintf(setting, sizeof setting, "%s=%s", parts[part].key, parts[part].fast);
        set_text(&fast, setting);
        if (time_of(fast) > 1.1 * time_of(slow))
            fail_msg("a faster part is slower: %s", case_text(&fast, text, sizeof text));
    }
}

static void a_budget_skips_a_case_and_never_changes_it(void **state)
{
    (void)state;
    struct model_case c = {"loggp host.reduce_rate=10GB/s",
                           "host",
                           {COLLECTIVE_ALLREDUCE, 99, .bytes = 1 << 28, .datatype = DATATYPE_FLOAT},
                           .settings.check = CHECK_OFF};
    const double time_ns = time_of(c);
    int skipped = 0;
    for (c.settings.max_events = 1 << 22; c.settings.max_events > 8; c.settings.max_events /= 4) {
        json_t *result = result_of(c);
        if (json_object_get(result, "reason"))
            skipped += strcmp(json_string_value(json_object_get(result, "status")), "skipped") == 0;
        else
            assert_true(figure_in(result, "time_ns.median") == time_ns);
        json_decref(result);
    }
    assert_in_range(skipped, 1, 9);
}

int main(int count, char **arguments)
{
    if (count > 4)
        first_seed = strtoul(arguments[4], NULL, 10);
    if (count > 3)
        cmocka_set_test_filter(arguments[3]);
    if (count >= 3) {
        cases = strtoul(arguments[1], NULL, 10);
        most_nodes = (int32_t)strtol(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_backend_is_near_the_best),
        cmocka_unit_test(a_high_estimate_does_not_hide_the_best),
        cmocka_unit_test(a_close_estimate_finds_the_bottleneck),
        cmocka_unit_test(a_search_ends_though_all_estimates_are_0),
        cmocka_unit_test(a_long_skew_does_not_make_every_candidate_worth_trying),
        cmocka_unit_test(no_time_is_under_its_bound),
        cmocka_unit_test(more_data_and_slower_parts_take_longer),
        cmocka_unit_test(a_budget_skips_a_case_and_never_changes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
