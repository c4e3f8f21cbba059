/* For estimates: the work that steps give a machine's resources, with no regard to when. */
#ifndef BENCH_BACKENDS_LOAD_H
#define BENCH_BACKENDS_LOAD_H

#include "bench/schedule/schedule.h"

enum {
    LOAD_WAYS = 16, /* out of an actor that are told apart */
};

/* What one piece of a transfer costs. */
struct piece_cost {
    double send_ps, receive_ps; /* on the processors at either end */
    double completion_ps;       /* on the sender's, once it has left */
    double engine_ps, link_ps;  /* for which it holds those */
    double intake_ps;           /* on the engines at its end, which share it */
    double transmitter_ps;      /* a device's, which is part of the latency */
    double latency_ps;          /* besides all that */
    double handshake_ps;
    double credit_ps; /* the least time between pieces that credits allow */
    double pieces;
    int32_t hops, way;
    bool waits;
};

/* The work of an actor's steps on each of its resources. */
struct actor_load {
    double processor_ps, transmitter_ps, out_ps[LOAD_WAYS], in_ps, link_out_ps, credits_ps;
};

struct piece_cost load_piece(const struct plan *plan, int32_t sender, int32_t receiver,
                             const struct transfer *transfer, int64_t segment);

/* A piece's own length, and its whole way if it meets no queue. */
double piece_wire_ps(const struct piece_cost *cost);
double piece_alone_ps(const struct piece_cost *cost);

double load_copy_ps(const struct plan *plan, const struct step *step);
void load_add_step(struct actor_load *load, const struct plan *plan, int32_t actor,
                   const struct step *step);

/* The most work on one resource: other than the processor, and of all. */
double load_network_ps(const struct actor_load *load);
double load_busiest_ps(const struct actor_load *load);

/* How long the first `sends` of a step keep its lane, or else the next send. */
double load_sending_ps(const struct plan *plan, int32_t actor, const struct step *step,
                       int32_t sends, bool to_its_end);

/* What all the pieces of a transfer take each link on their route. */
double load_link_ps(const struct plan *plan, const struct transfer *transfer, int64_t segment);

/* The work of the link that has the most, from the route of every message but multicasts. Relays
 * that follow another step, as on the way back down a tree, add that of their own busiest. */
double load_busiest_links_ps(const struct plan *plan, struct pool *scratch);

#endif
