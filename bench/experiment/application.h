/* An application: the collective calls that --workload names, from a profile or a CSV file. It is
 * JSON, as a result file holds it under "workloads" (docs/profiling.md). */
#ifndef BENCH_EXPERIMENT_APPLICATION_H
#define BENCH_EXPERIMENT_APPLICATION_H

#include "bench/collective/workload.h"
#include "bench/experiment/request.h"

/* Reads one, with the cases that can be run and that hold nearly all of its collectives' time, also
 * if it is to be `scaled` to other rank counts. The results of a run for one give it again,
 * anchored to their times. */
json_t *application_read(const char *path, bool scaled, struct error *error);

/* For a run whose `values` name one: puts it in `document`, and completes those values. */
int application_describe(json_t *document, const struct request *request, json_t *values,
                         struct error *error);

/* What is run for one of its cases. */
struct application_case {
    struct workload workload;
    int32_t ranks_per_node; /* if its ranks lay more thinly than the job's; otherwise 0 */
};

/* Case `index`, in a `job` of some ranks and shape. A result file may have been edited, so this
 * trusts nothing. */
int application_case(const json_t *application, size_t index, const struct workload *job,
                     struct application_case *found, struct error *error);

#endif
