/* Estimates of a plan's time, with which `auto` orders and prunes its candidates. They err on the
 * low side, and never give a reported time. Each may stop at any value from `enough_ps` up, and
 * uses `scratch` as it likes. */
#ifndef BENCH_BACKENDS_ESTIMATE_H
#define BENCH_BACKENDS_ESTIMATE_H

#include "bench/backends/chain.h"
#include "bench/model/effort.h"

/* What holds a plan up. */
struct bottleneck {
    struct chain chain; /* the longest that was found */
    double links_ps;    /* see load_busiest_links_ps; 0 if that was not worth finding */
    bool rough;         /* the hunt for them was cut short */
};

/* From a few chains of waits that are often the longest. */
double estimate_ps(const struct plan *plan, double enough_ps, struct pool *scratch);

/* Hunts for the bottleneck, with a small share of the `effort` that simulating would take. */
double estimate_closely_ps(const struct plan *plan, const struct effort *effort, double enough_ps,
                           struct bottleneck *found, struct pool *scratch);

/* From the bottleneck of a plan that differs only in its segment; 0 if that changes the steps. */
double estimate_alike_ps(const struct plan *plan, const struct bottleneck *known,
                         struct pool *scratch);

#endif
