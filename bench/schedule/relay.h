/* Pipelines along a tree: one relay step up, then one down, as far as the collective needs them. */
#ifndef BENCH_SCHEDULE_RELAY_H
#define BENCH_SCHEDULE_RELAY_H

#include "bench/schedule/phase.h"
#include "bench/schedule/segment.h"

/* A rank's neighbours in a narrow tree, with the children in the order of a broadcast. */
struct family {
    int32_t parent; /* -1 at the root */
    int32_t children;
    int32_t child[SHAPE_MAX_AXES];
};

static inline int32_t relay_steps(const struct plan *plan)
{
    return plan_gathers(plan) + plan_spreads(plan);
}

/* Fills step `index` < relay_steps(plan). */
void relay_step(const struct plan *plan, const struct family *family, struct span span,
                int32_t index, struct step *step);

/* A tree of all the plan's ranks. */
static inline struct tree plan_tree(const struct plan *plan, enum tree_shape shape, int64_t radix)
{
    return (struct tree){shape, plan->ranks, plan->root, radix_or_two(radix)};
}

/* The plan's collective on such a tree, one child a step. */
bool whole_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                     struct step *step);

/* The same, as a pipeline if the plan has a segment. Its width must hold the root's children. */
bool relay_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                     struct step *step);

/* The same, for a broadcast in which a rank sends to all its children at once. */
bool fanned_tree_step(const struct plan *plan, struct tree tree, int32_t rank, int32_t index,
                      struct step *step);

/* For `prepare`: rounds the segment, and makes room in a step for the children in `tree`. */
int relay_prepare(struct plan *plan, struct tree tree, struct error *error);

#endif
