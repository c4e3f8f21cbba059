#include "bench/backends/case.h"

#include "bench/schedule/groups.h"

#include <stdio.h>

#define MOST_VECTOR_BYTES 0x1p50

static int admit_irregular(const struct bench_case *one, struct error *error)
{
    const struct collective_traits *traits = &collectives[one->workload.collective];
    const int32_t ranks = case_group_ranks(one);
    if (one->workload.imbalance > ranks)
        return error_unsupported(error, "no block of %d can be more than %d times their mean",
                                 ranks, ranks);
    if (traits->neighbours && ranks < 2)
        return error_unsupported(error, "%s needs 2 ranks", traits->name);
    if (one->settings->measure.in_place && traits->input.each &&
        (traits->neighbours || one->workload.imbalance > 1))
        return error_unsupported(error, "MPI has no %s%s in place", traits->uneven ? "uneven " : "",
                                 traits->name);
    return 0;
}

int case_admit(const struct bench_case *one, struct error *error)
{
    const struct workload *workload = &one->workload;
    const struct backend *backend = one->spec->backend;
    const struct skew *skew = &one->settings->model.skew;
    if (backend->device && case_is_measured(one))
        return error_unsupported(error,
                                 "%s is hardware that can only be modelled; give --machine "
                                 "a preset or a machine file",
                                 backend->name);
    if (one->out_of_reach)
        return error_unsupported(error, "there are not so many ranks at hand to measure the host; "
                                        "add it to --backend to start them all the same");
    if (workload->bytes % workload_element_bytes(workload) != 0)
        return error_unsupported(error, "the size is not a whole number of %d-byte %s elements",
                                 workload_element_bytes(workload),
                                 datatypes[workload->datatype].name);
    const struct grouping groups = one->settings->measure.groups;
    if (grouping_divides(groups) && workload->ranks % groups.count != 0)
        return error_unsupported(error, "%d ranks do not make %d equal groups", workload->ranks,
                                 groups.count);
    if (workload->root >= case_group_ranks(one))
        return error_unsupported(error, "there is no rank %d to be the root", workload->root);
    if (skew->kind == SKEW_LATE && skew->rank >= workload->ranks)
        return error_unsupported(error, "there is no rank %d to be late", skew->rank);
    if (one->settings->measure.rotate_root && !case_is_measured(one))
        return error_unsupported(error, "the model runs one call, so its root cannot rotate; give "
                                        "--root a list of ranks");
    if (workload->collective == COLLECTIVE_PAIRS && !case_is_measured(one))
        return error_unsupported(
            error,
            "pairs looks for faults, which a model has not; measure it with --machine local");
    if (workload->collective == COLLECTIVE_PAIRS &&
        (skew->kind != SKEW_NONE || json_array_size(one->settings->measure.counters) > 0))
        return error_unsupported(error, "pairs takes neither --skew nor --counters");
    if (admit_irregular(one, error) < 0)
        return -1;
    if (collective_has_blocks(workload->collective) &&
        (double)workload->bytes * workload->ranks > MOST_VECTOR_BYTES)
        return error_limit(error, "the blocks of all ranks come to more than 1 PiB");
    return 0;
}

/* NULL where consecutive ranks share a node. */
static int32_t *place_ranks(const struct plan *plan, uint64_t seed)
{
    const int64_t placement = plan->machine->network.placement;
    if (plan->ranks_per_node == 1 || placement == PLACEMENT_BLOCK)
        return NULL;
    int32_t *nodes = POOL_NEW(plan->pool, int32_t, plan->ranks);
    if (placement == PLACEMENT_RANDOM)
        random_order(~seed, nodes, plan->ranks);
    for (int32_t rank = 0; rank < plan->ranks; rank++)
        nodes[rank] = placement == PLACEMENT_CYCLIC ? rank % plan->topology->nodes
                                                    : nodes[rank] / plan->ranks_per_node;
    return nodes;
}

static void put_on_machine(struct plan *plan, const struct machine *machine, uint64_t seed)
{
    struct topology *topology = POOL_NEW(plan->pool, struct topology, 1);
    *topology =
        topology_build(plan->pool, machine, (int32_t)divide_up(plan->ranks, plan->ranks_per_node),
                       &plan->shape, seed);
    plan->machine = machine;
    plan->topology = topology;
    plan->node_of_rank = place_ranks(plan, seed);
}

static struct plan whole_job(const struct bench_case *one, const struct rank_layout *layout,
                             struct pool *pool)
{
    struct plan plan = plan_of(pool, NULL, &one->workload);
    plan.asked = one->spec->options;
    if (layout) {
        const bool shaped_ranks = plan.shape.axes && shape_points(&plan.shape) == plan.ranks;
        plan.ranks_per_node = shaped_ranks ? 1 : layout->ranks_per_node;
        plan.node_of_rank = layout->node_of_rank;
    } else {
        plan.ranks_per_node = (int32_t)one->instance->machine.host.ranks_per_node;
        plan.gpu_memory = one->settings->model.gpu_memory;
        plan.emulated = one->settings->model.detail == DETAIL_RTL;
        put_on_machine(&plan, &one->instance->machine, one->settings->model.seed);
    }
    return plan;
}

/* The part of a shape that has `points`: a block cuts the first axes, and a stride the last. Where
 * that leaves no box, it is the most even one. */
static struct shape cut_shape(struct shape shape, int32_t points, bool strided)
{
    int32_t parts = (int32_t)larger(shape_points(&shape) / points, 1);
    for (int32_t turn = 0; turn < shape.axes; turn++) {
        int32_t *side = &shape.side[strided ? shape.axes - 1 - turn : turn];
        const int32_t cuts = (int32_t)smaller(parts, *side);
        if (*side % cuts == 0 && parts % cuts == 0) {
            *side /= cuts;
            parts /= cuts;
        }
    }
    return shape_points(&shape) == points ? shape : shape_even(points, shape.axes);
}

/* The first group stands for all. It has several ranks a node if they fill node after node. */
static struct plan first_group(const struct plan *job, struct grouping groups, uint64_t seed)
{
    struct plan plan = *job;
    plan.ranks = grouping_size(groups, job->ranks);
    plan.count = plan_vector_count(&plan);
    int32_t *nodes = POOL_NEW(job->pool, int32_t, plan.ranks), each = 1;
    for (int32_t member = 0; member < plan.ranks; member++)
        nodes[member] = plan_node(job, grouping_rank(groups, job->ranks, 0, member));
    while (each < plan.ranks && nodes[each] == nodes[0])
        each++;
    bool even = job->ranks_per_node > 1 && plan.ranks % each == 0;
    for (int32_t member = 0; even && member < plan.ranks; member++)
        even = nodes[member] == nodes[member - member % each];
    plan.ranks_per_node = even ? each : 1;
    if (plan.shape.axes)
        plan.shape = cut_shape(job->shape, plan.ranks / plan.ranks_per_node, groups.strided);
    if (job->machine)
        put_on_machine(&plan, job->machine, seed);
    plan.node_of_rank = job->machine ? NULL : nodes;
    return plan;
}

int case_join_groups(const struct bench_case *one, const struct plan *member, struct plan *job,
                     struct error *error)
{
    const struct grouping grouping = one->settings->measure.groups;
    *job = whole_job(one, NULL, member->pool);
    job->costs = member->costs;
    struct rank_group *groups = POOL_NEW(job->pool, struct rank_group, grouping.count);
    int32_t *ranks = POOL_NEW(job->pool, int32_t, job->ranks);
    for (int32_t group = 0; group < grouping.count; group++) {
        groups[group] = (struct rank_group){member, ranks};
        for (int32_t rank = 0; rank < member->ranks; rank++)
            *ranks++ = grouping_rank(grouping, job->ranks, group, rank);
    }
    return plan_join(job, groups, grouping.count, error);
}

struct plan case_blank_plan(const struct bench_case *one, const struct rank_layout *layout,
                            struct pool *pool)
{
    struct plan plan = whole_job(one, layout, pool);
    if (grouping_divides(one->settings->measure.groups))
        plan = first_group(&plan, one->settings->measure.groups, one->settings->model.seed);
    if (collectives[plan.collective].neighbours && shape_points(&plan.shape) != plan.ranks)
        plan.shape = shape_even(plan.ranks, 3); /* a group that is no part of the job's shape */
    if (one->spec->backend->shaped && !plan.shape.axes)
        plan.shape = shape_even((int32_t)divide_up(plan.ranks, plan.ranks_per_node), 3);
    return plan;
}

/* Where nothing is known of the machine, it is taken for a present-day cluster. */
static int choose_for_typical(struct search *search, struct error *error)
{
    struct plan typical = *search->blank;
    const struct plan *blank = search->blank;
    const bool shaped = search->spec->backend->shaped;
    struct machine *machine = POOL_NEW(typical.pool, struct machine, 1);
    json_t *description = json_pack(
        "{s{ss ss ss ss} s{si} s{ss ss ss}}", "host", "overhead", "250ns", "reduce_rate", "10GB/s",
        "copy_rate", "10GB/s", "eager_limit", "16K", "nic", "engines", shaped ? 6 : 1, "network",
        "topology", shaped ? "torus" : "flat", "bandwidth", "5GB/s", "latency", "1us");
    const int status = machine_parse(description, machine, error);
    json_decref(description);
    if (status < 0)
        return -1;
    typical.gpu_memory = false;
    put_on_machine(&typical, machine, 0);
    const struct model_settings settings = {.max_events = MODEL_DEFAULT_MAX_EVENTS,
                                            .max_memory_bytes = MODEL_DEFAULT_MAX_MEMORY_BYTES};
    struct outcome unused;
    search->blank = &typical;
    search_order(search);
    /* Past the model's limits, the best so far will do: the time that counts is measured. */
    (void)search_simulate(search, &settings, &unused, error);
    search->blank = blank;
    return 0;
}

static int admit(const struct backend_spec *spec, const struct plan *plan, struct error *error)
{
    const struct algorithm *named = spec->implementation ? spec->implementation->algorithm : NULL;
    if (named && !(named->collectives & 1U << plan->collective))
        return error_unsupported(error, "%s:%s has no %s", spec->backend->name, named->name,
                                 collectives[plan->collective].name);
    if (named && plan->machine && !named->step)
        return error_unsupported(error,
                                 "%s:%s is a call and not a schedule, so it cannot be "
                                 "modelled; measure it with --machine local",
                                 spec->backend->name, named->name);
    if (collectives[plan->collective].pairing && plan->ranks < 2)
        return error_unsupported(error, "%s needs 2 ranks", collectives[plan->collective].name);
    if (plan->machine && plan->gpu_memory && !plan->machine->gpu.present)
        return error_unsupported(error, "machine %s has no \"gpu\" section", plan->machine->name);
    return 0;
}

int case_search(const struct bench_case *one, const struct plan *blank, struct search *search,
                struct error *error)
{
    if (admit(one->spec, blank, error) < 0)
        return -1;
    if (one->choice) {
        *search = (struct search){one->spec, blank, POOL_NEW(blank->pool, struct candidate, 1),
                                  .count = 1};
        search->at->choice = *one->choice;
        return 0;
    }
    *search = search_list(one->spec, blank);
    if (search->count == 0)
        return error_unsupported(error, "%s has no algorithm for %s", one->spec->label,
                                 collectives[blank->collective].name);
    if (search->count > 1 && (case_is_measured(one) || one->as_measured))
        return choose_for_typical(search, error);
    search_order(search);
    return 0;
}

int case_plan(const struct bench_case *one, const struct rank_layout *layout, struct pool *pool,
              struct plan *plan, struct error *error)
{
    struct search search;
    *plan = case_blank_plan(one, layout, pool);
    if (case_search(one, plan, &search, error) < 0)
        return -1;
    return choice_apply(one->spec->backend, &search.at->choice, plan, error);
}

const struct implementation *case_implementation(const struct bench_case *one,
                                                 const struct plan *plan)
{
    const struct implementation *found = one->spec->backend->implementations;
    while (found->algorithm != plan->algorithm)
        found++;
    return found;
}

struct case_text case_name(const struct bench_case *one)
{
    const struct workload *workload = &one->workload;
    const bool sized = !collectives[workload->collective].empty;
    const int32_t ranks = case_group_ranks(one);
    char groups[32] = "";
    if (ranks < workload->ranks)
        snprintf(groups, sizeof groups, "%d groups of ", workload->ranks / ranks);
    struct case_text name;
    snprintf(name.text, sizeof name.text, "%s%s%s on %s%d rank%s with %s",
             collectives[workload->collective].name, sized ? " of " : "",
             sized ? units_format((double)workload->bytes, QUANTITY_SIZE).text : "", groups, ranks,
             ranks == 1 ? "" : "s", one->spec->label);
    return name;
}
