/* Pieces that devices pass, simulated several at a time. Rates and buffers stay as they are, so
 * pipelines contend much as single pieces do, and only their start is a little late. */
#ifndef BENCH_MODEL_BUNDLE_H
#define BENCH_MODEL_BUNDLE_H

#include "bench/schedule/schedule.h"

/* The most pieces that a bundle may have, if the plan's longest pipeline has `pieces`. */
int32_t bundle_limit(const struct plan *plan, double pieces);

/* The plan with packets that are each `bundle` of its own. */
const struct plan *bundle_plan(struct pool *pool, const struct plan *plan, int32_t bundle);

/* How many messages the plan itself has. */
int64_t bundle_messages(struct pool *pool, const struct plan *plan);

#endif
