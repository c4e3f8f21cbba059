/* The options of a run that change only how its results are shown. The result file records them,
 * and reports follow them. */
#ifndef BENCH_EXPERIMENT_ARRANGEMENT_H
#define BENCH_EXPERIMENT_ARRANGEMENT_H

#include "bench/experiment/experiment.h"

extern const char *const arrangement_keys[3];

/* Adds those that `values` give to the experiment's settings. Fails if they do not suit it. */
int arrangement_record(struct experiment *experiment, const json_t *values, struct error *error);

#endif
