/* Devices on `--machine local`. They are modelled on a fit of this machine, which is made once the
 * measuring is done. The host's schedules are modelled on it too, to show the model's error. */
#ifndef BENCH_EXPERIMENT_LOCAL_H
#define BENCH_EXPERIMENT_LOCAL_H

#include "bench/experiment/experiment.h"

/* Where the fit starts: a flat network, and devices with the default of every key. */
json_t *local_blank(void);

/* What stands for this machine until it is fitted; NULL if none of the `texts` of --backend
 * needs that. */
json_t *local_placeholder(struct pool *pool, const json_t *texts);

/* Reduces specs to those that are modelled on the fit, or to those that are measured.
 * If it has a device but no schedule of the host, `host:auto` joins both. */
int local_divide(struct pool *pool, struct spec_list *specs, enum collective collective,
                 bool fitted, struct error *error);

/* Records the fitted machine in the experiment, and replaces the placeholder with it. */
int local_adopt(const struct experiment *experiment, json_t *fitted, struct error *error);

#endif
