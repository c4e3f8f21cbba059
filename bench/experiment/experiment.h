/* An experiment: its cases, in a fixed order.
 *
 * It is built in two steps. The first reads every file that a request names into the head of a
 * result file, which then holds all that is needed. The second turns that head into cases and reads
 * nothing, so that every rank, and a later repetition, arrives at the same ones. */
#ifndef BENCH_EXPERIMENT_EXPERIMENT_H
#define BENCH_EXPERIMENT_EXPERIMENT_H

#include "bench/experiment/request.h"
#include "bench/experiment/settings.h"

enum {
    EXPERIMENT_MAX_CASES = 100000,
};

#define EXPERIMENT_MAX_BYTES (INT64_C(1) << 40)

struct experiment {
    json_t *document; /* without results */
    struct bench_case *cases;
    size_t count;
    struct {
        struct machine_instance **at;
        size_t count;
    } instances;
    bool abandoned; /* a thread still reads it, so that it must never be freed */

    /* What the cases point to. */
    struct pool pool;
    json_t *kept;
};

/* Has the experiment take `json` over, and returns it. */
static inline json_t *experiment_keep(const struct experiment *experiment, json_t *json)
{
    json_array_append_new(experiment->kept, json);
    return json;
}

/* Both steps. A measured run that gives no rank count gets `default_ranks`. */
int experiment_read(struct experiment *experiment, const struct request *request,
                    int32_t default_ranks, struct error *error);

/* The second alone. It keeps `document`, and prunes its settings. */
int experiment_expand(struct experiment *experiment, json_t *document, struct error *error);

/* Follows either, even a failure, if the experiment began as zeros. */
void experiment_release(struct experiment *experiment);

/* A new result with the identity of case `index`, and that index as "case". */
json_t *case_result(const struct experiment *experiment, size_t index);

/* The "case" of such a result, or -1 if it is not one of this experiment's. */
int64_t case_of_result(const struct experiment *experiment, const json_t *result);

#endif
