/* One modelled case, from its plan to what the model found. */
#ifndef BENCH_BACKENDS_PREDICTION_H
#define BENCH_BACKENDS_PREDICTION_H

#include "bench/backends/case.h"
#include "bench/model/effort.h"

struct prediction {
    const struct bench_case *subject;
    struct trace *trace; /* optional */
    struct pool pool;
    struct plan blank, plan;
    struct plan job; /* with groups, in which `plan` is that of each: all of them together */
    struct search search;
    struct effort effort;
    struct model_result result;
    int status;
    struct error error;
};

/* Plans the case's likeliest choice. It fails if that is unsupported or past a limit. Close it
 * either way. */
int prediction_open(struct prediction *prediction, const struct bench_case *subject,
                    struct trace *trace);
void prediction_close(struct prediction *prediction);

/* About how long prediction_run will take. */
double prediction_seconds(const struct prediction *prediction);

/* Finds its fastest choice and models that, unless it has failed. Several threads may each run one.
 */
int prediction_run(struct prediction *prediction);

#endif
