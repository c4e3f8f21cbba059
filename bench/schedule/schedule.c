#include "bench/schedule/schedule.h"

struct plan plan_of(struct pool *pool, const struct algorithm *algorithm,
                    const struct workload *workload)
{
    struct plan plan = {
        .pool = pool,
        .algorithm = algorithm,
        .collective = workload->collective,
        .datatype = workload->datatype,
        .op = workload->op,
        .ranks = workload->ranks,
        .root = workload->root,
        .block = workload->bytes / workload_element_bytes(workload),
        .element_bytes = workload_element_bytes(workload),
        .imbalance = workload->imbalance,
        .ranks_per_node = 1,
        .shape = workload->shape,
    };
    plan.count = plan_vector_count(&plan);
    for (int i = 0; i < PARAMETERS_MAX; i++)
        plan.option[i] = PARAMETER_UNSET;
    return plan;
}

struct workload plan_workload(const struct plan *plan)
{
    return (struct workload){
        .collective = plan->collective,
        .ranks = plan->ranks,
        .root = plan->root,
        .shape = plan->shape,
        .bytes = plan->block * plan->element_bytes,
        .datatype = plan->datatype,
        .op = plan->op,
        .imbalance = plan->imbalance,
        .partner = plan_partner(plan, plan->root),
    };
}

int plan_prepare(struct plan *plan, struct error *error)
{
    plan->step = plan->algorithm->step;
    plan->count = plan_vector_count(plan);
    plan->extent = larger(plan->count, span_end(plan_input(plan, 0)));
    plan->actors = plan->ranks;
    plan->lanes = 1;
    plan->width = SCHEDULE_WIDTH;
    plan->remote_partner = plan->reuses_connections = false;
    plan->site = NULL;
    plan->state = NULL;
    plan->inner = NULL;
    for (int i = 0; i < PARAMETERS_MAX; i++)
        if (!parameter_applies(&plan->algorithm->parameters[i], plan->collective))
            plan->option[i] = PARAMETER_UNSET;
    if (plan->hierarchy != HIERARCHY_FLAT)
        return plan_prepare_two_level(plan, error);
    return plan->algorithm->prepare ? plan->algorithm->prepare(plan, error) : 0;
}

struct span plan_add_scratch(struct plan *plan, int64_t count)
{
    plan->extent += count;
    return (struct span){plan->extent - count, count};
}

void plan_add_devices(struct plan *plan, int32_t devices)
{
    plan->actors = plan->ranks + devices;
    plan->site = POOL_NEW(plan->pool, int32_t, devices);
}

int32_t plan_partner(const struct plan *plan, int32_t root)
{
    for (int32_t ahead = 1; plan->remote_partner && ahead < plan->ranks; ahead++)
        if (plan_node(plan, (root + ahead) % plan->ranks) != plan_node(plan, root))
            return (root + ahead) % plan->ranks;
    return (root + 1) % plan->ranks;
}

uint8_t *plan_rails(struct pool *pool, const struct plan *plan)
{
    const int32_t rails = plan->topology->rails;
    if (rails == 1)
        return NULL;
    uint8_t *rail = POOL_NEW(pool, uint8_t, plan->actors);
    int32_t *seen = POOL_NEW(pool, int32_t, plan->topology->nodes);
    for (int32_t rank = 0; rank < plan->ranks; rank++)
        rail[rank] = (uint8_t)span_part_at((struct span){0, plan->ranks_per_node}, rails,
                                           seen[plan_node(plan, rank)]++);
    for (int32_t device = 0; plan->inner && device < plan_devices(plan); device++)
        rail[plan->ranks + device] = (uint8_t)(device / plan_devices(plan->inner));
    return rail;
}

struct step step_for(struct pool *pool, const struct plan *plan)
{
    return (struct step){.send = POOL_NEW(pool, struct transfer, plan->width),
                         .receive = POOL_NEW(pool, struct transfer, plan->width),
                         .room = plan->width};
}

int32_t schedule_length(const struct plan *plan, int32_t actor, int32_t lane, struct step *step)
{
    int32_t bit = 1;
    while (bit < 1 << 30 && schedule_step(plan, actor, lane, bit - 1, step))
        bit *= 2;
    int32_t length = bit / 2;
    for (bit /= 4; bit > 0; bit /= 2)
        if (schedule_step(plan, actor, lane, length + bit - 1, step))
            length += bit;
    return length;
}
