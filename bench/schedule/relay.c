#include "bench/schedule/relay.h"

#include "bench/schedule/blocks.h"

static bool goes_up(const struct plan *plan, int32_t index)
{
    return index == 0 && plan_gathers(plan);
}

/* Adds a link of a tree to a step that passes `span` up or down it. */
static void add_link(struct step *step, int32_t peer, bool to_parent, bool up, struct span span)
{
    if (peer < 0)
        return;
    if (to_parent == up)
        step_send(step, peer, span);
    else
        step_receive(step, peer, span, up);
}

void relay_step(const struct plan *plan, const struct family *family, struct span span,
                int32_t index, struct step *step)
{
    const bool up = goes_up(plan, index);
    step->relay = true;
    step->segment = plan_segment(plan);
    add_link(step, family->parent, true, up, span);
    for (int32_t i = 0; i < family->children; i++)
        add_link(step, family->child[up ? family->children - 1 - i : i], false, up, span);
}

bool whole_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                     struct step *step)
{
    const struct span vector = plan_vector(plan);
    if (plan->collective == COLLECTIVE_GATHER)
        return phase_gather(tree, rank, vector, &index, step);
    if (plan->collective == COLLECTIVE_SCATTER)
        return phase_scatter(tree, rank, vector, &index, step);
    return (plan_gathers(plan) && phase_tree_up(tree, rank, vector, &index, step)) ||
           (plan_spreads(plan) && phase_tree_down(tree, rank, vector, &index, step));
}

static bool is_pipelined(const struct plan *plan)
{
    return plan_segment(plan) > 0 && plan_segment(plan) < plan->count;
}

static void add_children(const struct plan *plan, struct tree tree, int32_t rank, bool up,
                         struct step *step)
{
    const int32_t children = tree_children(tree, rank);
    for (int32_t i = 0; i < children; i++)
        add_link(step, tree_child(tree, rank, up ? children - 1 - i : i), false, up,
                 plan_vector(plan));
}

bool relay_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                     struct step *step)
{
    if (!is_pipelined(plan))
        return whole_tree_step(plan, tree, rank, index, step);
    if (index >= relay_steps(plan))
        return false;
    const struct family parent = {.parent = tree_parent(tree, rank)};
    relay_step(plan, &parent, plan_vector(plan), index, step);
    add_children(plan, tree, rank, goes_up(plan, index), step);
    return true;
}

/* A real card takes messages that are posted together a packet at a time, in turn, so that they end
 * together. The model's sends one after another, and so is given their last packets apart. */
static int64_t all_but_last_packet(const struct plan *plan)
{
    const struct costs *costs = plan->costs;
    if (!costs)
        return 0;
    /* That packet then costs the CPU as much as a message, which must be the lesser error. */
    const struct protocol *eager = costs->channel[CHANNEL_RANK_TO_RANK].protocol;
    if (plan_bytes(plan) * costs->link_byte_ps < 4.0 * (double)eager->send.fixed_ps)
        return 0;
    const int64_t packet = costs->mtu_bytes / plan->element_bytes;
    return packet > 0 && plan->count > packet ? (plan->count - 1) / packet * packet : 0;
}

bool fanned_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                      struct step *step)
{
    if (is_pipelined(plan))
        return relay_tree_step(plan, tree, rank, index, step);
    step->segment = all_but_last_packet(plan);
    if (phase_holds(rank != tree.root, &index))
        step_receive(step, tree_parent(tree, rank), plan_vector(plan), false);
    else if (index == 0)
        add_children(plan, tree, rank, false, step);
    return step->sends + step->receives > 0;
}

int relay_prepare(struct plan *plan, struct tree tree, struct error *error)
{
    plan->width = (int32_t)larger(plan->width, tree_children(tree, tree.root));
    return segment_prepare(plan, error);
}
