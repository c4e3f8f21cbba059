#include "bench/backends/search.h"

#include "bench/backends/buffers.h"
#include "bench/rtl/rtl.h"

enum {
    LEAST_SEGMENT_BYTES = 64,
    FEW_PIECES = 256, /* up to so many, segments are also tried between the powers of two */
    MOST_VALUES = 48,
};

static const int64_t radices[] = {3, 4, 5, 6, 8, 12, 16, 32, 64};

int choice_apply(const struct backend *backend, const struct choice *choice, struct plan *plan,
                 struct error *error)
{
    plan->algorithm = choice->algorithm;
    plan->hierarchy = choice->hierarchy;
    memcpy(plan->option, choice->option, sizeof plan->option);
    if (!plan->machine)
        return plan_prepare(plan, error);
    if (backend->admit && backend->admit(plan, error) < 0)
        return -1;
    struct costs *costs = POOL_NEW(plan->pool, struct costs, 1);
    *costs = costs_of_host(plan->machine);
    if (backend->price)
        backend->price(plan, costs);
    if (plan->gpu_memory && plan->count > 0)
        costs_add_gpu(costs, &plan->machine->gpu);
    plan->costs = costs;
    if (plan_prepare(plan, error) < 0)
        return -1;
    if (!plan->gpu_memory)
        buffers_price(plan, costs);
    return plan->emulated ? rtl_admit(plan, error) : 0;
}

static bool is_segment(const struct parameter *parameter)
{
    return parameter->name && parameter->quantity == QUANTITY_SIZE;
}

/* The values that are tried for a parameter, the plainest first. */
static size_t list_values(const struct parameter *parameter, const struct plan *plan,
                          enum hierarchy hierarchy, int64_t *values)
{
    size_t count = 0;
    for (size_t i = 0; i < parameter->choices.count; i++)
        if (names_at(parameter->choices, i))
            values[count++] = (int64_t)i;
    if (count > 0)
        return count;
    const int64_t bytes = plan->count * plan->element_bytes;
    const int64_t whole = INT64_C(1)
                          << log2_up(larger(smaller(bytes, parameter->most), LEAST_SEGMENT_BYTES));
    values[count++] = is_segment(parameter) && parameter->searched ? whole : PARAMETER_UNSET;
    const int64_t least =
        larger(parameter->most_pieces ? whole / parameter->most_pieces : 0, LEAST_SEGMENT_BYTES);
    for (int64_t segment = whole / 2; is_segment(parameter) && segment >= least; segment /= 2) {
        if (segment * FEW_PIECES >= whole && segment / 2 * 3 < bytes)
            values[count++] = segment / 2 * 3;
        values[count++] = segment;
    }
    /* The shortest segment that is not copied. */
    const int64_t eager = plan->machine ? plan->machine->host.eager_limit_bytes : 0;
    if (is_segment(parameter) && eager >= least && eager < bytes - LEAST_SEGMENT_BYTES)
        values[count++] = eager + LEAST_SEGMENT_BYTES;
    const int64_t members =
        hierarchy == HIERARCHY_FLAT ? plan->ranks : divide_up(plan->ranks, plan->ranks_per_node);
    for (size_t i = 0; !is_segment(parameter) && i < LENGTH(radices); i++)
        if (radices[i] <= parameter->most && (i == 0 ? 2 : radices[i - 1]) < members)
            values[count++] = radices[i];
    return count;
}

/* Adds a candidate for each value of the parameters up to number `last` that the spec leaves open.
 * A segment is the first, and so changes fastest. */
static void add_choices(struct search *search, struct choice choice, int last)
{
    const struct plan *blank = search->blank;
    if (last < 0) {
        const int32_t number = (int32_t)search->count;
        const struct candidate *before = number ? &search->at[number - 1] : NULL;
        const bool sibling = before && before->choice.algorithm == choice.algorithm &&
                             is_segment(choice.algorithm->parameters) &&
                             before->choice.hierarchy == choice.hierarchy &&
                             memcmp(before->choice.option + 1, choice.option + 1,
                                    sizeof choice.option - sizeof *choice.option) == 0;
        const struct candidate candidate = {choice, number,
                                            .family = sibling ? before->family : number};
        POOL_APPEND(blank->pool, *search) = candidate;
        return;
    }
    const struct parameter *parameter = &choice.algorithm->parameters[last];
    int64_t values[MOST_VALUES] = {
        parameter_value(parameter, options_find(search->spec->options, parameter->name))};
    const bool picks = !search->spec->implementation && !collectives[blank->collective].pairing;
    const bool open = parameter->name && parameter_applies(parameter, blank->collective) &&
                      values[0] == PARAMETER_UNSET && (picks || parameter->searched);
    const size_t count = open ? list_values(parameter, blank, choice.hierarchy, values) : 1;
    for (size_t i = 0; i < count; i++) {
        choice.option[last] = values[i];
        add_choices(search, choice, last - 1);
    }
}

static bool takes_options(const struct backend_spec *spec, const struct algorithm *algorithm)
{
    size_t taken = options_find(spec->options, levels_parameter.name) != NULL;
    taken += options_find(spec->options, share_parameter.name) != NULL;
    for (const struct parameter *own = algorithm->parameters;
         own < algorithm->parameters + PARAMETERS_MAX; own++)
        taken += parameter_value(own, options_find(spec->options, own->name)) != PARAMETER_UNSET;
    return taken == spec->options.count;
}

/* A host algorithm that is asked for by name runs on all ranks alike, or with levels=2 on leaders.
 */
static bool may_take(const struct backend_spec *spec, const struct plan *blank,
                     enum hierarchy hierarchy)
{
    const struct option_value *levels = options_find(spec->options, levels_parameter.name);
    const struct option_value *share = options_find(spec->options, share_parameter.name);
    if (blank->ranks_per_node == 1 || (levels && levels->quantity == 1))
        return hierarchy == HIERARCHY_FLAT;
    if (share)
        return hierarchy == parameter_value(&share_parameter, share);
    if (!spec->backend->between_nodes &&
        (spec->implementation || collectives[blank->collective].pairing))
        return hierarchy == (levels ? HIERARCHY_LEADER : HIERARCHY_FLAT);
    if (hierarchy == HIERARCHY_ALL)
        return blank->block > 0;
    return hierarchy == HIERARCHY_LEADER || !(levels || spec->backend->between_nodes);
}

static void add_algorithm(struct search *search, const struct algorithm *algorithm)
{
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
        if (may_take(search->spec, search->blank, hierarchy))
            add_choices(search, (struct choice){algorithm, .hierarchy = hierarchy},
                        PARAMETERS_MAX - 1);
}

struct search search_list(const struct backend_spec *spec, const struct plan *blank)
{
    struct search search = {.spec = spec, .blank = blank};
    if (spec->implementation)
        add_algorithm(&search, spec->implementation->algorithm);
    for (const struct implementation *one = spec->backend->implementations;
         !spec->implementation && one->algorithm; one++)
        if (one->algorithm->step && one->algorithm->collectives & 1U << blank->collective &&
            takes_options(spec, one->algorithm))
            add_algorithm(&search, one->algorithm);
    return search;
}
