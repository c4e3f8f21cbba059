/* A rank's CPU, or a device's logic. It takes its lanes in turn, so a backlog delays only the lane
 * that has it. A lane's work on the pieces that trail a sample is a stream. */
#ifndef BENCH_MODEL_PROCESSOR_H
#define BENCH_MODEL_PROCESSOR_H

#include "bench/model/resource.h"

/* Each lane keeps its own, which has no work left when it is not in use. */
struct stream {
    struct stream *next;
    double left_ps;  /* of work */
    double demand;   /* the share of the processor that keeps up with its arrival */
    double slack_ps; /* idle time that it could have used, had it come faster than expected */
    double turn_ps;  /* one piece's work */
    double share;    /* what it gets */
};

/* Zero is an idle processor. */
struct processor {
    int64_t free_ps; /* when the work that it has accepted is done */
    int64_t busy_ps; /* all its work so far */
    int64_t updated_ps;
    struct stream *streams;
};

/* Lets the streams run until `now_ps`. */
void processor_flow(struct processor *processor, int64_t now_ps);

/* Adds `pieces` of `work_ps` each, which come one every `pace_ps`, to a lane's stream. */
void processor_add(struct processor *processor, struct stream *own, int64_t pieces, double work_ps,
                   double pace_ps);

/* All of a lane's stream has come by `now_ps`. Returns `now_ps` if it is done, and otherwise the
 * next time at which it may be. */
int64_t processor_finish(struct processor *processor, struct stream *own, int64_t now_ps);

#endif
