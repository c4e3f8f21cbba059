/* A tree of network cards (after Gao, Schmidt and Sass, 2009). A card takes a packet from its own
 * host and then from each child in turn, and passes their reduction to its parent. The root
 * releases the result down the same tree, or to all cards at once by multicast.
 *
 * Cost, each way, with depth D and at most F children: D a + n b F. */
#include "bench/schedule/algorithms/offload.h"
#include "bench/schedule/segment.h"
#include "bench/schedule/tree.h"

enum {
    OPTION_SHAPE,
    OPTION_RELEASE,
};

enum release {
    RELEASE_TREE,
    RELEASE_MULTICAST,
};

static const char *const shapes[] = {[TREE_BINOMIAL] = "binomial",
                                     [TREE_BINARY] = "binary",
                                     [TREE_STAR] = "star",
                                     [TREE_CHAIN] = "chain"};
static const char *const releases[] = {[RELEASE_TREE] = "tree", [RELEASE_MULTICAST] = "multicast"};

static struct tree tree_of(const struct plan *plan, int32_t lane)
{
    const bool star = lane == LANE_DOWN && plan->option[OPTION_RELEASE] == RELEASE_MULTICAST;
    return (struct tree){star ? TREE_STAR : (enum tree_shape)plan->option[OPTION_SHAPE],
                         plan->ranks, .root = plan->root};
}

/* A step holds only so many peers, so a wide star takes several. */
static int32_t groups_of(int32_t peers)
{
    return (int32_t)divide_up(peers, SCHEDULE_WIDTH);
}

/* Adds group `group` of those that a card passes the result to: its children, then its host. */
static bool add_targets(const struct plan *plan, int32_t card, int32_t group, struct step *step)
{
    const struct tree tree = tree_of(plan, LANE_DOWN);
    const int32_t children = plan_spreads(plan) ? tree_children(tree, card) : 0;
    const int32_t targets = children + (plan_gathers(plan) || card != plan->root);
    if (group >= groups_of(targets))
        return false;
    step->to_lane = LANE_DOWN;
    step->multicast = plan->option[OPTION_RELEASE] == RELEASE_MULTICAST;
    for (int32_t i = group * SCHEDULE_WIDTH; i < targets && step->sends < SCHEDULE_WIDTH; i++)
        step_send(step, i < children ? plan->ranks + tree_child(tree, card, i) : card,
                  plan_vector(plan));
    return true;
}

/* The root turns the data round in this lane, so that it does so packet by packet. */
static bool step_up(const struct plan *plan, int32_t card, int32_t index, struct step *step)
{
    if (!plan_gathers(plan) && card != plan->root)
        return false;
    const struct tree tree = tree_of(plan, LANE_UP);
    const int32_t children = plan_gathers(plan) ? tree_children(tree, card) : 0;
    const int32_t last = groups_of(1 + children) - 1;
    for (int32_t i = (int32_t)smaller(index, last + 1) * SCHEDULE_WIDTH;
         i <= children && step->receives < SCHEDULE_WIDTH; i++)
        step_receive(step, i ? plan->ranks + tree_child(tree, card, children - i) : card,
                     plan_vector(plan), i > 0);
    if (index >= last && card == plan->root)
        return add_targets(plan, card, index - last, step) || index == last;
    if (index == last)
        step_send(step, plan->ranks + tree_parent(tree, card), plan_vector(plan));
    return index <= last;
}

static bool step_down(const struct plan *plan, int32_t card, int32_t index, struct step *step)
{
    if (!plan_spreads(plan) || card == plan->root)
        return false;
    if (index == 0)
        step_receive(step, plan->ranks + tree_parent(tree_of(plan, LANE_DOWN), card),
                     plan_vector(plan), false);
    return add_targets(plan, card, index, step);
}

static bool step_host(const struct plan *plan, int32_t rank, int32_t lane, struct step *step)
{
    const bool root = rank == plan->root;
    if (lane == LANE_UP && (root || plan_gathers(plan)))
        step_send(step, plan->ranks + rank, plan_vector(plan));
    if (lane == LANE_DOWN && (root ? plan_gathers(plan) : plan_spreads(plan)))
        step_receive(step, plan->ranks + rank, plan_vector(plan), false);
    return step->sends + step->receives > 0;
}

static bool next_step(const struct plan *plan, int32_t actor, int32_t lane, int32_t index,
                      struct step *step)
{
    step->relay = true;
    card_packetise(plan, step);
    if (actor < plan->ranks)
        return index == 0 && step_host(plan, actor, lane, step);
    return (lane == LANE_UP ? step_up : step_down)(plan, actor - plan->ranks, index, step);
}

static int prepare(struct plan *plan, struct error *error)
{
    if (plan->option[OPTION_SHAPE] == PARAMETER_UNSET)
        plan->option[OPTION_SHAPE] = TREE_BINOMIAL;
    if (plan->option[OPTION_RELEASE] == PARAMETER_UNSET && plan_spreads(plan))
        plan->option[OPTION_RELEASE] = RELEASE_TREE;
    plan->lanes = TREE_LANES;
    return card_prepare(plan, error);
}

const struct algorithm algorithm_card_tree = {
    .name = "tree",
    .summary = "the cards combine up a tree and release down it, packet by packet",
    .collectives = COLLECTIVE_BIT(BARRIER) | COLLECTIVE_BIT(ALLREDUCE) | COLLECTIVE_BIT(BCAST) |
                   COLLECTIVE_BIT(REDUCE),
    .parameters = {[OPTION_SHAPE] = {.name = "shape",
                                     .help = "of the tree; by default the fastest",
                                     .searched = true,
                                     CHOICES(shapes)},
                   [OPTION_RELEASE] = {.name = "release",
                                       .help = "how the result gets to the cards; tree by default",
                                       CHOICES(releases)}},
    .prepare = prepare,
    .step = next_step,
};
