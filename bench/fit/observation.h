/* Results as cases that the model can repeat: what a machine is fitted to. */
#ifndef BENCH_FIT_OBSERVATION_H
#define BENCH_FIT_OBSERVATION_H

#include "bench/backends/search.h"
#include "reports/record.h"

#include <string.h>

struct observation {
    const struct record *record; /* the first of those that it stands for */
    const char *name;            /* "COLLECTIVE BACKEND:ALGORITHM", as it is modelled */
    struct backend_spec spec;
    bool searched;        /* the spec leaves a choice, */
    struct choice choice; /* which is this one if it has an algorithm, and otherwise the fastest */
    uint64_t seed;
    struct workload workload;
    int64_t ranks_per_node, placement; /* in place of the machine's */
    bool gpu_memory;
    bool between_nodes; /* it is of a pair, which the model has on two nodes */
    bool guessed;       /* a library chose the algorithm, and `auto` stands in */
    enum statistic statistic;
    double time_ns; /* the median of its `repeats` */
    struct {
        double *at;
        size_t count;
    } repeats;
    double effort_s; /* roughly how long modelling it takes */
    double messages; /* that modelling it sends */
    double rounds;   /* in which an average rank sends its share of them */
    size_t series;   /* shared by those that differ only in their size and ranks */
    bool scales;     /* its series has several rank counts */
    bool shortest;   /* of its series, on the fewest ranks */
};

/* What some rank has to send or to receive. */
static inline int64_t observation_volume(const struct observation *observation)
{
    const struct workload *workload = &observation->workload;
    return workload->bytes *
           (collective_has_blocks(workload->collective) ? workload->ranks - 1 : 1);
}

/* Whether it is a test of one link: pingpong or a stream. */
static inline bool observation_is_pair(const struct observation *observation)
{
    return observation->workload.collective == COLLECTIVE_PINGPONG ||
           observation->workload.collective == COLLECTIVE_BANDWIDTH;
}

/* A guess at a library's algorithm says little, unless it is tried on several rank counts. */
static inline bool observation_is_trusted(const struct observation *observation)
{
    return !observation->guessed || observation->scales;
}

static inline bool observation_shares_name(const struct observation *a, const struct observation *b)
{
    return strcmp(a->name, b->name) == 0;
}

struct observations {
    struct observation *at;
    size_t count;
    int64_t ranks_per_node, placement; /* of the fullest run on several nodes; 0 if there is none */
    bool one_node;                     /* all ranks shared one, and are taken for nodes */
    struct texts notes;                /* what was assumed, and what was left out */
};

/* One observation for each case that the model can repeat on `machine`, with the median of its
 * results' times. */
struct observations observations_of(struct pool *pool, struct records records,
                                    const struct machine *machine);

/* A modelled result as the case that it was, on its `machine`. */
int observation_of_prediction(struct pool *pool, const struct record *record,
                              const struct machine *machine, struct observation *observation,
                              struct error *error);

/* Completes its shape, `searched` and `effort_s`. Fails if it cannot be modelled. */
int observation_prepare(struct observation *observation, const struct machine *machine,
                        struct error *error);

/* Models it, and makes the fastest choice its own. */
double observation_settle(struct observation *observation, const struct machine *machine);

/* The observation with one choice, and if that is slow to model, on fewer ranks. Its time is
 * made up of much the same costs, and so shows how the real one's would change with them. */
struct observation observation_stand_in(const struct observation *observation,
                                        const struct machine *machine);

/* A broadcast or an allreduce with the textbook algorithm for its size, on the machine's own nodes
 * and with buffers where `like` has them. It has no time. */
struct observation observation_typical(const struct observation *like,
                                       const struct machine *machine, int32_t nodes, bool reduces,
                                       int64_t bytes);

/* The model's figure of the same kind as the observed one, or NAN with the reason in `error`. */
double observation_model(const struct observation *observation, const struct machine *machine,
                         struct error *error);

#endif
