/* A shortcut: ranks that do the same thing in the same surroundings are simulated once.
 *
 * A symmetry is a group of shifts along the axes of the job's shape that turn the schedule, and the
 * routes of its messages, into themselves. Only the ranks of one *cell* then run, and their
 * messages take their true routes. A link stands for all that the shifts turn it into, and a
 * message is delivered to the rank of the cell that is like its receiver. */
#ifndef BENCH_MODEL_SYMMETRY_H
#define BENCH_MODEL_SYMMETRY_H

#include "bench/schedule/schedule.h"

struct symmetry {
    int32_t cells; /* in the machine; 1 if there is no symmetry */
    int32_t axes;
    struct symmetry_axis {
        int32_t side, stride; /* in nodes */
        int32_t period;       /* the side of the cell, which starts at 0 */
    } axis[SHAPE_MAX_AXES];   /* only those that repeat */
    int32_t nodes, ranks_per_node;
};

/* Finds the shifts that hold for a seeded sample of the plan's ranks and steps. */
struct symmetry symmetry_find(const struct plan *plan);

/* The same with a cell that is at least twice as long on its first axis, and has so many nodes if
 * that axis allows. */
struct symmetry symmetry_widen(const struct symmetry *symmetry, int32_t least_nodes);

/* Where a node goes under the shift that takes the node `guide` into the cell. */
static inline int32_t symmetry_shift_node(const struct symmetry *symmetry, int32_t node,
                                          int32_t guide)
{
    for (int32_t i = 0; i < symmetry->axes; i++) {
        const struct symmetry_axis axis = symmetry->axis[i];
        const int32_t led = guide / axis.stride % axis.side, back = led - led % axis.period;
        node += (node / axis.stride % axis.side < back ? axis.side - back : -back) * axis.stride;
    }
    return node;
}

/* The same for ranks. */
static inline int32_t symmetry_shift(const struct symmetry *symmetry, int32_t rank, int32_t guide)
{
    const int32_t each = symmetry->ranks_per_node;
    return symmetry_shift_node(symmetry, rank / each, guide / each) * each + rank % each;
}

/* The link that stands for `link`. This takes links to be numbered by port and then by node, and
 * symmetry_find finds nothing on a network where that is not so. */
static inline int32_t symmetry_link(const struct symmetry *symmetry, int32_t link)
{
    const int32_t node = link % symmetry->nodes;
    return link - node + symmetry_shift_node(symmetry, node, node);
}

/* The same for each of a network's links. Its first are numbered as the nodes are. */
int32_t *symmetry_links(struct pool *pool, const struct symmetry *symmetry, int32_t links);

#endif
