/* Trinaryx, the long-message collectives of the K computer (Adachi et al., 2012). The vector is
 * split among spanning trees that share no directed link, one for each axis, and each part is
 * pipelined along its tree between neighbours. Trinaryx6 adds the trees' mirror images. A reduction
 * goes up the trees, and an allreduce then comes down them.
 *
 * The trees are a reconstruction with the published properties. Count coordinates from the root,
 * and for tree t take the axes in the order t, t + 1, ... A node's parent is one step back along t
 * if its coordinate there is 0, and otherwise along the last axis on which it is not 0.
 *
 * Cost, each way, with T trees of depth D and segments of s bytes: D (a + s b) + n b / T. */
#include "bench/schedule/algorithms/algorithms.h"
#include "bench/schedule/algorithms/torus.h"
#include "bench/schedule/relay.h"

/* A rank's view of one tree, with the axes in the tree's order. */
struct tree_view {
    int32_t axes;
    int32_t ahead[SHAPE_MAX_AXES], behind[SHAPE_MAX_AXES]; /* the neighbouring ranks */
    uint32_t away; /* a bit for each axis on which its coordinate is not 0 */
    uint32_t edge; /* and for each on which the next coordinate is 0 again */
};

static struct tree_view view_from(const struct torus *torus, int32_t rank, int32_t lane)
{
    const bool mirrored = torus_mirrored(torus, lane);
    struct tree_view view = {.axes = torus->shape.axes};
    for (int32_t turn = 0; turn < view.axes; turn++) {
        const int32_t axis = torus_axis(torus, lane, turn);
        const struct line line = torus_line(torus, rank, axis, mirrored);
        const int32_t side = line.seat.size;
        const int32_t root = mirrored ? side - 1 - torus->root[axis] : torus->root[axis];
        const int32_t next = wrap(line.seat.member + 1, side);
        view.ahead[turn] = line.first + next * line.stride;
        view.behind[turn] = line.first + wrap(line.seat.member - 1, side) * line.stride;
        view.away |= (uint32_t)(line.seat.member != root) << turn;
        view.edge |= (uint32_t)(next == root) << turn;
    }
    return view;
}

/* The rule for the parent, as the axis that leads to it. */
static int32_t parent_turn(uint32_t away)
{
    return away & 1 ? log2_down(away) : 0;
}

static bool next_step(const struct plan *plan, int32_t rank, int32_t lane, int32_t index,
                      struct step *step)
{
    if (index >= relay_steps(plan))
        return false;
    const struct tree_view view = view_from(plan->state, rank, lane);
    struct family family = {.parent = view.away ? view.behind[parent_turn(view.away)] : -1};
    /* The deepest child comes first. That is the one along the tree's own axis, unless it is a
     * leaf. */
    for (int32_t i = 0; i < view.axes; i++) {
        const int32_t turn = (i + (int32_t)(view.edge & 1)) % view.axes;
        const uint32_t bit = 1U << turn;
        const uint32_t neighbour_away = (view.away | bit) & ~(view.edge & bit);
        if (neighbour_away && parent_turn(neighbour_away) == turn)
            family.child[family.children++] = view.ahead[turn];
    }
    relay_step(plan, &family, torus_share(plan, lane), index, step);
    return true;
}

static int prepare(struct plan *plan, struct error *error)
{
    const int32_t trees_per_axis = plan->algorithm == &algorithm_trinaryx6 ? 2 : 1;
    if (torus_prepare(plan, trees_per_axis, error) < 0)
        return -1;
    return segment_prepare(plan, error);
}

const struct algorithm algorithm_trinaryx3 = {
    .name = "trinaryx3",
    .summary = "pipelines along a tree for each axis, on separate links; for long messages",
    .collectives = COLLECTIVE_BIT(ALLREDUCE) | COLLECTIVE_BIT(BCAST) | COLLECTIVE_BIT(REDUCE),
    .parameters = {SEARCHED_SEGMENT},
    .prepare = prepare,
    .step = next_step,
};

const struct algorithm algorithm_trinaryx6 = {
    .name = "trinaryx6",
    .summary = "trinaryx3 and its mirror image, for nodes that can drive every link",
    .collectives = COLLECTIVE_BIT(ALLREDUCE) | COLLECTIVE_BIT(BCAST) | COLLECTIVE_BIT(REDUCE),
    .parameters = {SEARCHED_SEGMENT},
    .prepare = prepare,
    .step = next_step,
};
