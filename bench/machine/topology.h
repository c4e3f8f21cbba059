/* The network's graph and its routes. Vertices are nodes and switches; links are directed. Each
 * kind is one file in topologies/, behind the operations below. */
#ifndef BENCH_MACHINE_TOPOLOGY_H
#define BENCH_MACHINE_TOPOLOGY_H

#include "bench/machine/machine.h"
#include "common/numbers.h"
#include "common/pool.h"

/* Each row names a `topology_KIND`, and gives its value of network.topology. */
#define TOPOLOGIES(ROW)                                                                            \
    ROW(flat, "flat")                                                                              \
    ROW(torus, "torus")                                                                            \
    ROW(mesh, "mesh")                                                                              \
    ROW(ring, "ring")                                                                              \
    ROW(fat_tree, "fat-tree")                                                                      \
    ROW(dragonfly, "dragonfly")                                                                    \
    ROW(dragonfly_plus, "dragonfly+")

/* A network at the size of one job. The nodes are its first vertices. */
struct topology {
    const struct topology_kind *kind;
    const void *graph; /* the kind's own */
    int32_t nodes, vertices, links;
    int32_t rails; /* copies of all that, among which a node's ranks are shared out */
    int32_t hub;   /* the vertex that suits the top of a tree over all nodes */
    int32_t *vertex_of_node;

    /* The part of the machine that the job is scattered over, and where its nodes are in that. */
    int32_t slots;
    int32_t *slot_of_vertex; /* ascending; NULL if the job has every slot */
};

struct hop {
    int32_t link, next;
};

/* Some nodes, and the links that lead into them from the rest. As many lead out. */
struct cut {
    int32_t nodes, links;
};

struct link_name {
    char text[96];
};

struct topology_kind {
    /* Sets `graph`, `vertices`, `links` and `hub`. It may move the nodes to other vertices. */
    void (*build)(struct topology *topology, struct pool *pool,
                  const struct machine_network *network, const struct shape *shape);

    /* The first hop between vertices that are apart. */
    struct hop (*hop)(const struct topology *topology, int32_t at, int32_t target);

    struct link_name (*link_name)(const struct topology *topology, int32_t link);

    /* Only where each node is a router: the shape of a job that gives none, and a number for the
     * direction in which a route leaves its node. */
    struct shape (*shape)(const struct machine_network *network, int32_t nodes);
    int32_t (*direction)(const struct topology *topology, int32_t at, int32_t target);

    /* Optional: whether the links of a network with so many slots can be numbered. */
    bool (*holds)(const struct machine_network *network, int32_t slots);

    /* Optional: the cut that holds an alltoall up the most. */
    struct cut (*cut)(const struct topology *topology);

    /* Optional: the hops of a route, where walking it would be slow. */
    int32_t (*distance)(const struct topology *topology, int32_t at, int32_t target);

    /* Only where no switches are modelled, so that a hop takes no time and nothing lies between a
     * node and the hub: the kind whose switches a reducing tree takes. */
    const struct topology_kind *switches;

    bool one_link;   /* a node has one link out, however many engines feed it */
    bool suits_axes; /* the torus backend runs on it unasked */
};

#define TOPOLOGY_DECLARATION(kind, name) extern const struct topology_kind topology_##kind;
TOPOLOGIES(TOPOLOGY_DECLARATION)

const struct topology_kind *topology_kind_of(const struct machine_network *network);

/* How many slots a job of `nodes` is scattered over. Only switched networks scatter. */
int32_t topology_slots(const struct machine_network *network, int32_t nodes);

/* Builds the machine's network for `nodes` nodes in `shape`, and places them on it. */
struct topology topology_build(struct pool *pool, const struct machine *machine, int32_t nodes,
                               const struct shape *shape, uint64_t seed);

static inline int32_t topology_slot(const struct topology *topology, int32_t vertex)
{
    return topology->slot_of_vertex ? topology->slot_of_vertex[vertex] : vertex;
}

static inline bool topology_has_routers(const struct topology_kind *kind)
{
    return kind->direction;
}

static inline struct cut topology_node_cut(const struct topology *topology)
{
    return (struct cut){1, topology_has_routers(topology->kind) ? topology->links / topology->nodes
                                                                : 1};
}

/* At how many times an engine's rate a node can take data in. With links as slow as an engine it
 * hears them all at once, and faster ones must not make it slower. */
static inline int32_t topology_inlets(const struct topology *topology, int32_t engines)
{
    return (int32_t)larger(engines, topology_node_cut(topology).links);
}

/* Whether any link lies between two vertices. */
static inline bool topology_apart(const struct topology *topology, int32_t at, int32_t target)
{
    return at != target && !(topology->kind->switches && target == topology->hub);
}

static inline struct hop topology_hop(const struct topology *topology, int32_t at, int32_t target)
{
    return topology->kind->hop(topology, at, target);
}

int32_t topology_distance(const struct topology *topology, int32_t at, int32_t target);

/* A number that tells a node's ways out apart, so that each can have an engine to itself: the
 * direction where nodes are routers, and elsewhere the destination. */
static inline int32_t topology_way(const struct topology *topology, int32_t at, int32_t target)
{
    const bool directed = topology_has_routers(topology->kind) && at != target;
    return directed ? topology->kind->direction(topology, at, target) : target;
}

#endif
