/* For estimates: the length of one chain of waits. It is followed backwards from a rank's last
 * step: from a receive to the send that feeds it, and otherwise to the step before. It reads the
 * schedule and the costs as the engine does, and so knows nothing of any algorithm. */
#ifndef BENCH_BACKENDS_CHAIN_H
#define BENCH_BACKENDS_CHAIN_H

#include "bench/schedule/schedule.h"

enum {
    CHAIN_FORKS = 48,  /* after so many, a chain takes the likeliest ways */
    CHAIN_CROWDS = 64, /* rounds whose crowds are remembered */
};

/* A step that waits for several things is a fork. */
struct chain {
    int32_t rank;
    uint32_t lanes;            /* it ends in the latest of these */
    uint8_t turn[CHAIN_FORKS]; /* the way that it takes at each fork; 0 is the likeliest */

    /* What following it finds. */
    uint8_t ways[CHAIN_FORKS];
    int32_t forks, steps;
    int32_t most_hops; /* of one message */
    double time_ps;
    double flowing_ps; /* the part of that in which data is passing */
    double filling_ps; /* and that in which a tree or a pipeline is filling */
};

/* What the chains of one plan share. */
struct chain_walk {
    const struct plan *plan;
    struct step step, other;
    struct crowd {
        struct crowd_round {
            int32_t known, of_ranks, lane, index, size_order;
        } round;
        double link_ps;
    } crowds[CHAIN_CROWDS];
};

struct chain_walk chain_walk_for(const struct plan *plan, struct pool *pool);

/* It may stop at any time from `enough_ps` up. */
void chain_follow(struct chain_walk *walk, struct chain *chain, double enough_ps);

#endif
