/* Every schedule that a CPU runs gives the right data. The backends' table gives the cases. */
#include "t/plans.h"

#include "bench/backends/backend.h"
#include "bench/check/check.h"

static void check_plan(struct plan plan, const struct workload *workload)
{
    struct error error;
    struct pool pool;
    pool_open(plan.pool = &pool);
    if (collectives[plan.collective].pairing && plan.ranks == 1) {
        assert_int_equal(plan_partner(&plan, 0), 0); /* which a case refuses */
    } else if (plan_prepare(&plan, &error) < 0) {
        assert_true(collectives[plan.collective].pairing
                        ? plan.hierarchy != HIERARCHY_FLAT
                        : plan.collective == COLLECTIVE_SCAN && plan.hierarchy == HIERARCHY_ALL);
        assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    } else if (check_schedule(&plan, CHECK_FULL, &error) < 0 ||
               check_schedule(&plan, CHECK_SAMPLED, &error) < 0)
        fail_msg("%s %s on %s x %d, hierarchy %d, root %d, %ld x %s %s, options %ld %ld: %s",
                 plan.algorithm->name, collectives[plan.collective].name,
                 shape_format(&plan.shape).text, plan.ranks_per_node, plan.hierarchy, plan.root,
                 (long)plan.count, datatypes[workload->datatype].name, op_names[workload->op],
                 (long)plan.option[0], (long)plan.option[1], error.text);
    pool_close(&pool);
}

/* Tries each choice of each parameter from number `first` on, or two awkward sizes or radices. */
static void check_options(struct plan plan, const struct workload *workload, int first)
{
    if (first == PARAMETERS_MAX || !plan.algorithm->parameters[first].name) {
        check_plan(plan, workload);
        return;
    }
    const struct parameter *parameter = &plan.algorithm->parameters[first];
    const int64_t sizes[] = {PARAMETER_UNSET, parameter->quantity == QUANTITY_SIZE ? 1 : 3,
                             parameter->quantity == QUANTITY_SIZE ? 28 : 8};
    for (size_t i = 0; i < (parameter->choices.count ? parameter->choices.count : LENGTH(sizes));
         i++) {
        plan.option[first] = parameter->choices.count ? (int64_t)i : sizes[i];
        check_options(plan, workload, first + 1);
    }
}

static void check_case(const struct algorithm *algorithm, struct workload workload, int64_t count,
                       int32_t ranks_per_node)
{
    if (collective_has_blocks(workload.collective) && count * workload.ranks > 1009)
        count = larger(1009 / workload.ranks, 7); /* which is more than most have lanes */
    workload.bytes =
        workload.collective == COLLECTIVE_BARRIER ? 0 : count * workload_element_bytes(&workload);
    struct plan plan = plan_for(algorithm, &workload);
    plan.ranks_per_node = ranks_per_node;
    if (ranks_per_node == 1)
        check_options(plan, &workload, 0);
    for (plan.hierarchy = HIERARCHY_LEADER; ranks_per_node > 1 && plan.hierarchy < HIERARCHY_COUNT;
         plan.hierarchy++)
        check_options(plan, &workload, 0);
}

static void check_roots_and_sizes(const struct algorithm *algorithm, struct workload workload,
                                  int32_t ranks_per_node)
{
    static const int64_t counts[] = {0, 1, 5, 64, 1009};
    const int32_t roots[] = {0, workload.ranks / 3, workload.ranks - 1};
    for (size_t root = 0; root < LENGTH(roots); root++)
        for (size_t count = 0; count < LENGTH(counts); count++) {
            workload.root = roots[root];
            if (collectives[workload.collective].rooted || count % LENGTH(roots) == root)
                check_case(algorithm, workload, counts[count], ranks_per_node);
        }
}

typedef void visitor(const struct backend *backend, const struct algorithm *algorithm,
                     enum collective collective);

static void visit_schedules(visitor *visit)
{
    int visited = 0;
    for (const struct backend *const *backend = backends; *backend; backend++)
        for (const struct implementation *offer = (*backend)->implementations; offer->algorithm;
             offer++)
            for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
                if (!(*backend)->device && offer->algorithm->step &&
                    offer->algorithm->collectives & 1U << collective) {
                    visit(*backend, offer->algorithm, collective);
                    visited++;
                }
    assert_true(visited > 30);
}

static void visit_rank_counts(const struct backend *backend, const struct algorithm *algorithm,
                              enum collective collective)
{
    static const char *const counts[] = {"1", "2", "3", "5", "8", "13", "27", "64"};
    static const char *const shapes[] = {"1x1x1", "2x2",     "3x1x2",      "2x2x2",
                                         "3x3x3", "4x4x4",   "8x4",        "2x3x7",
                                         "6x5",   "2x3x2x2", "2x2x2x2x2x3"};
    for (size_t i = 0; i < LENGTH(counts); i++)
        check_roots_and_sizes(algorithm, workload_on(collective, counts[i], 0), 1);
    for (size_t i = 0; i < LENGTH(shapes) && backend->shaped; i++)
        check_roots_and_sizes(algorithm, workload_on(collective, shapes[i], 0), 1);
}

static void any_ranks_root_and_size(void **state)
{
    (void)state;
    visit_schedules(visit_rank_counts);
}

static void visit_types(const struct backend *backend, const struct algorithm *algorithm,
                        enum collective collective)
{
    (void)backend;
    struct workload workload = workload_on(collective, "3x2", 0);
    for (workload.datatype = 0; workload.datatype < DATATYPE_COUNT; workload.datatype++)
        for (workload.op = 0; workload.op < OP_COUNT; workload.op++)
            if (collectives[collective].reduces && reduction_find(workload.datatype, workload.op))
                check_case(algorithm, workload, 77, 1);
}

static void any_type_and_op(void **state)
{
    (void)state;
    visit_schedules(visit_types);
}

static void visit_nodes(const struct backend *backend, const struct algorithm *algorithm,
                        enum collective collective)
{
    (void)backend;
    static const struct {
        const char *nodes;
        int32_t ranks, ranks_per_node;
    } rows[] = {{"1", 3, 4},      {"2", 4, 2},    {"3", 13, 6},
                {"2x2x2", 24, 3}, {"3x2", 27, 5}, {"5", 40, 8}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct workload workload = workload_on(collective, rows[i].nodes, 0);
        workload.ranks = rows[i].ranks;
        check_roots_and_sizes(algorithm, workload, rows[i].ranks_per_node);
    }
}

static void several_ranks_a_node(void **state)
{
    (void)state;
    visit_schedules(visit_nodes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ranks_root_and_size),
        cmocka_unit_test(any_type_and_op),
        cmocka_unit_test(several_ranks_a_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
