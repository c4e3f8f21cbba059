/* A backend says who executes a schedule and what that costs, and lists its algorithms. */
#ifndef BENCH_BACKENDS_BACKEND_H
#define BENCH_BACKENDS_BACKEND_H

#include "bench/measure/call.h"

/* One way to carry out a collective: a schedule, or a call that can only be measured. */
struct implementation {
    const struct algorithm *algorithm; /* with a NULL `step` for a call */
    const struct call *call;
};

/* A row of algorithms.h as one. */
#define IMPLEMENTATION(name) {.algorithm = &algorithm_##name},

struct backend {
    const char *name;
    const char *summary;
    const struct implementation *implementations; /* ends with a NULL algorithm */
    bool device;                                  /* needs hardware that can only be modelled */
    bool shaped;                                  /* its algorithms need a shape */
    bool between_nodes;                           /* they run on one rank of each node */

    /* Optional. Refuses with error_unsupported a plan that its machine cannot do. */
    int (*admit)(const struct plan *plan, struct error *error);

    /* Optional. Turns the host's costs into its own. `plan` may not have an algorithm yet. */
    void (*price)(const struct plan *plan, struct costs *costs);
};

extern const struct backend host_backend, torus_backend, fpga_backend, switch_backend,
    peach_backend;

/* Ends with NULL. */
extern const struct backend *const backends[];

/* The one of those that is called `name`, or NULL. */
const struct backend *backend_find(const char *name);

/* A backend's first call, or its first schedule; NULL if it has none. */
const struct implementation *backend_first(const struct backend *backend, bool call);

/* Stands for every plug-in, and is not in that table. Its one implementation takes the file's name
 * as the option "path", and passes any other options on to the plug-in. */
extern const struct backend plugin_backend;

#endif
