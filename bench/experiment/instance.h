/* An experiment's machine instances: a description, with --set and --ranks-per-node on top. */
#ifndef BENCH_EXPERIMENT_INSTANCE_H
#define BENCH_EXPERIMENT_INSTANCE_H

#include "bench/experiment/experiment.h"

/* Adds one, with the {"KEY": "VALUE", ...} of `overrides`. Without a `base`, cases are measured. */
struct machine_instance *instance_add(struct experiment *experiment, const char *name,
                                      const json_t *base, json_t *overrides, int32_t ranks_per_node,
                                      struct error *error);

/* `whole`, or a copy of it if it has more ranks on a node than a `ranks_per_node` that is not 0. */
struct machine_instance *instance_thin_out(struct experiment *experiment,
                                           struct machine_instance *whole, int32_t ranks_per_node,
                                           struct error *error);

/* Gives a modelled instance the description `base`, with its own values on top. */
int instance_describe(struct machine_instance *instance, const json_t *base, struct error *error);

#endif
