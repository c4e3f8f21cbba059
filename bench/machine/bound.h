/* The least time that any algorithm, on any device, could take on a machine's network. */
#ifndef BENCH_MACHINE_BOUND_H
#define BENCH_MACHINE_BOUND_H

#include "bench/machine/topology.h"

/* For a workload whose root is on node `root_node`. `partner_node` has a pingpong's partner, and
 * otherwise the last rank. It is 0 where no data has to leave a node. */
double bound_ns(const struct machine *machine, const struct topology *topology,
                const struct workload *workload, int32_t root_node, int32_t partner_node);

#endif
