/* What modelling a case would take, found without doing it. */
#ifndef BENCH_MODEL_EFFORT_H
#define BENCH_MODEL_EFFORT_H

#include "bench/model/model.h"
#include "bench/model/shortcut.h"

struct effort {
    double steps, messages; /* of the schedule; a message is a whole transfer */
    double events;          /* of all calls and of the check; one takes some tens of nanoseconds */
    double bytes;
    double longest_ps; /* a bound on any one message's cost */
    double pieces;     /* in the longest pipeline */
    struct shortcuts shortcuts;
    int32_t bundle;  /* see model_job */
    bool backtracks; /* the check does */
};

/* About what they take on the machine of docs/performance.md. */
static inline double effort_seconds(struct effort effort)
{
    return effort.events * 60e-9;
}

/* How many calls are simulated: one, unless they differ by chance. */
int64_t effort_calls(const struct model_settings *settings);

struct effort effort_of(const struct plan *plan, const struct model_settings *settings,
                        bool traced);

/* Fails with error_limit, naming the option that raises the limit. */
int effort_allow(struct effort effort, const struct model_settings *settings, struct error *error);
int effort_allow_events(double events, int64_t max_events, struct error *error);

#endif
