#include "bench/schedule/algorithms/torus.h"

int torus_prepare(struct plan *plan, int32_t lanes_per_axis, struct error *error)
{
    if (plan->shape.axes == 0 || shape_points(&plan->shape) != plan->ranks)
        return error_unsupported(error, "%s needs a --shape of %d nodes", plan->algorithm->name,
                                 plan->ranks);
    struct torus *torus = plan->state = POOL_NEW(plan->pool, struct torus, 1);
    const struct shape lone = {.axes = 1, .side = {1}};
    const struct shape shape = plan->ranks > 1 ? shape_without_ones(&plan->shape) : lone;
    torus->shape = shape;
    for (int32_t axis = 0; axis < shape.axes; axis++)
        torus->stride[axis] = shape_stride(&shape, axis);
    shape_coordinates(&shape, plan->root, torus->root);
    plan->lanes = (int32_t)larger(smaller((int64_t)lanes_per_axis * shape.axes, plan->block), 1);
    return 0;
}

/* Sorting what has come by sender moves the axis from the first place in the order to the last. */
bool phase_torus_alltoall(const struct torus *torus, int32_t rank, int32_t lane,
                          struct alltoall_spans spans, int32_t *index, struct step *step)
{
    const int32_t axes = torus->shape.axes;
    const int64_t block = spans.from.count / shape_points(&torus->shape);
    const struct span received = {axes == 1 ? spans.to : spans.stage, spans.from.count};
    for (int32_t turn = 0; turn < axes; turn++) {
        const struct line line = torus_line(torus, rank, torus_axis(torus, lane, turn), false);
        if (phase_alltoall(line.seat, spans.from, received.offset, SCHEDULE_WIDTH, index, step))
            return phase_place(step, line.first, line.stride);
        if (axes > 1 && phase_transpose(transposition_of(received, line.seat.size, block, spans.to),
                                        index, step))
            return true;
        spans.from.offset = spans.to;
    }
    return false;
}
