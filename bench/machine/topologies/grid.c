/* Tori, meshes and rings, in which each node is a router. Routes go axis by axis, the short way
 * round, and upwards on a tie. */
#include "bench/machine/topologies/folding.h"
#include "bench/machine/topology.h"

#include <stdio.h>
#include <stdlib.h>

/* A torus or mesh without its axes of length 1. A port is an axis, plus `axes` for the - way. */
struct grid {
    int32_t axes;
    struct grid_axis {
        int32_t side, stride;
        int32_t shift, mask; /* of its coordinate in `places` */
        bool wraps;
    } axis[FOLDING_MAX_AXES];
    uint8_t axis_of_bit[64];
    uint64_t *places; /* each vertex's coordinates, the first axis in the highest bits */
};

struct folded_grid {
    struct grid physical;
    struct grid logical; /* the job's own torus */
};

static void grid_add_axis(struct grid *grid, int32_t side, bool wraps)
{
    if (side > 1)
        grid->axis[grid->axes++] = (struct grid_axis){.side = side, .wraps = wraps};
}

static void grid_lay_out(struct grid *grid, struct pool *pool, int32_t nodes)
{
    int32_t stride = 1, shift = 0;
    for (int32_t a = grid->axes - 1; a >= 0; a--) {
        struct grid_axis *axis = &grid->axis[a];
        axis->stride = stride;
        axis->shift = shift;
        axis->mask = (1 << log2_up(axis->side)) - 1;
        stride *= axis->side;
        while (shift < axis->shift + log2_up(axis->side))
            grid->axis_of_bit[shift++] = (uint8_t)a;
    }
    grid->places = POOL_NEW(pool, uint64_t, nodes);
}

static uint64_t grid_place(const struct grid *grid, int32_t point)
{
    uint64_t place = 0;
    for (int32_t a = grid->axes - 1; a >= 0; a--) {
        place |= (uint64_t)(point % grid->axis[a].side) << grid->axis[a].shift;
        point /= grid->axis[a].side;
    }
    return place;
}

static void build_grid(struct topology *topology, struct pool *pool, const struct shape *fold,
                       const struct shape *shape, bool wraps)
{
    struct folded_grid *grids = POOL_NEW(pool, struct folded_grid, 1);
    struct grid *physical = &grids->physical, *logical = &grids->logical;
    const struct folding folding = folding_of(fold, shape);
    for (int32_t axis = 0; axis < shape->axes; axis++)
        grid_add_axis(logical, shape->side[axis], wraps || folding_bends(&folding, axis));
    /* A job is a block of the machine, with no wrap-around: that is why it is folded. */
    for (const struct physical_axis *axis = folding.axis; axis < folding.axis + folding.axes;
         axis++)
        grid_add_axis(physical, axis->side,
                      axis->is_short || (wraps && !folding_bends(&folding, axis->logical)));
    grid_lay_out(physical, pool, topology->nodes);
    grid_lay_out(logical, pool, topology->nodes);

    for (int32_t node = 0; node < topology->nodes; node++) {
        const int32_t point = topology->vertex_of_node[node];
        const int32_t vertex = fold->axes ? folding_place(&folding, shape, point) : point;
        topology->vertex_of_node[node] = vertex;
        physical->places[vertex] = grid_place(physical, vertex);
        logical->places[vertex] = grid_place(logical, point);
    }
    topology->graph = grids;
    topology->vertices = topology->nodes;
    topology->links = 2 * physical->axes * topology->nodes;
    for (int32_t a = 0; a < physical->axes; a++) /* the middle is nearest to the corners */
        topology->hub += physical->axis[a].side / 2 * physical->axis[a].stride;
}

static void build_torus(struct topology *topology, struct pool *pool,
                        const struct machine_network *network, const struct shape *shape)
{
    build_grid(topology, pool, &network->fold, shape, true);
}

static void build_mesh(struct topology *topology, struct pool *pool,
                       const struct machine_network *network, const struct shape *shape)
{
    build_grid(topology, pool, &network->fold, shape, false);
}

static struct shape even_shape(const struct machine_network *network, int32_t nodes)
{
    return shape_even(nodes, network->shape.axes ? network->shape.axes : 3);
}

static struct shape line_shape(const struct machine_network *network, int32_t nodes)
{
    (void)network;
    return shape_even(nodes, 1);
}

/* It is one ring, whatever shape the algorithms are told of. */
static void build_ring(struct topology *topology, struct pool *pool,
                       const struct machine_network *network, const struct shape *shape)
{
    const struct shape line = line_shape(network, topology->nodes);
    (void)shape;
    build_grid(topology, pool, &network->fold, &line, true);
}

static inline int32_t coordinate(const struct grid_axis *axis, uint64_t place)
{
    return (int32_t)(place >> axis->shift) & axis->mask;
}

/* The first hop in a grid, whose `link` is the port. */
static inline struct hop grid_hop(const struct grid *grid, int32_t at, int32_t target)
{
    const uint64_t here = grid->places[at], there = grid->places[target];
    const int32_t port = grid->axis_of_bit[log2_down((int64_t)(here ^ there))];
    const struct grid_axis *axis = &grid->axis[port];
    const int32_t from = coordinate(axis, here);
    const int32_t ahead = coordinate(axis, there) - from;
    const bool plus =
        axis->wraps ? 2 * (ahead < 0 ? ahead + axis->side : ahead) <= axis->side : ahead > 0;
    const int32_t around = (axis->side - 1) * axis->stride;
    if (plus)
        return (struct hop){port, at + (from == axis->side - 1 ? -around : axis->stride)};
    return (struct hop){port + grid->axes, at + (from == 0 ? around : -axis->stride)};
}

static struct hop hop(const struct topology *topology, int32_t at, int32_t target)
{
    const struct folded_grid *grids = topology->graph;
    const struct hop first = grid_hop(&grids->physical, at, target);
    return (struct hop){first.link * topology->nodes + at, first.next};
}

/* A neighbour has its logical direction, of which there are no more than engines. A node farther
 * off has that of the port towards it. */
static int32_t direction(const struct topology *topology, int32_t at, int32_t target)
{
    const struct folded_grid *grids = topology->graph;
    const struct hop first = grid_hop(&grids->physical, at, target);
    return first.next == target ? grid_hop(&grids->logical, at, target).link : first.link;
}

static int32_t distance(const struct topology *topology, int32_t at, int32_t target)
{
    const struct grid *grid = &((const struct folded_grid *)topology->graph)->physical;
    int32_t hops = 0;
    for (const struct grid_axis *axis = grid->axis; axis < grid->axis + grid->axes; axis++) {
        const int32_t apart =
            abs(coordinate(axis, grid->places[at]) - coordinate(axis, grid->places[target]));
        hops += axis->wraps && 2 * apart > axis->side ? axis->side - apart : apart;
    }
    return hops;
}

/* Across the axis that has the fewest links for its length. */
static struct cut cut(const struct topology *topology)
{
    const struct grid *grid = &((const struct folded_grid *)topology->graph)->physical;
    struct cut narrowest = {1, INT32_MAX};
    for (const struct grid_axis *axis = grid->axis; axis < grid->axis + grid->axes; axis++) {
        const int32_t lines = topology->nodes / axis->side, links = axis->wraps ? 2 * lines : lines;
        if (links < narrowest.links)
            narrowest = (struct cut){lines * (axis->side / 2), links};
    }
    return narrowest;
}

static struct link_name link_name(const struct topology *topology, int32_t link)
{
    const struct folded_grid *grids = topology->graph;
    const int32_t port = link / topology->nodes, axes = grids->physical.axes;
    struct link_name name;
    snprintf(name.text, sizeof name.text, "out of node %d along %caxis %d", link % topology->nodes,
             port < axes ? '+' : '-', port % axes);
    return name;
}

#define ROUTES                                                                                     \
    .hop = hop, .direction = direction, .cut = cut, .distance = distance, .link_name = link_name

const struct topology_kind topology_torus = {build_torus, ROUTES, .shape = even_shape,
                                             .suits_axes = true};
const struct topology_kind topology_mesh = {build_mesh, ROUTES, .shape = even_shape};
const struct topology_kind topology_ring = {build_ring, ROUTES, .shape = line_shape};
