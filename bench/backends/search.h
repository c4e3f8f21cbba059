/* `auto`, and the default of an option that suits the case: the fastest as simulated. */
#ifndef BENCH_BACKENDS_SEARCH_H
#define BENCH_BACKENDS_SEARCH_H

#include "bench/backends/estimate.h"
#include "bench/backends/spec.h"

/* All that a spec may leave open. */
struct choice {
    const struct algorithm *algorithm;
    int64_t option[PARAMETERS_MAX];
    enum hierarchy hierarchy;
};

/* How far a candidate has been looked into. */
enum standing {
    STANDING_ROUGH, /* its quick estimate was cut short */
    STANDING_QUICK,
    STANDING_CLOSE,
    STANDING_DONE, /* it was simulated, or repeats one that was */
};

struct candidate {
    struct choice choice;
    int32_t number, family; /* those of a family differ only in their segment */
    enum standing standing;
    double estimate_ps;
    const struct bottleneck *bottleneck; /* the last that went into that, or NULL */
    double events, pieces;               /* of its effort, once that is known */
};

struct search {
    const struct backend_spec *spec;
    const struct plan *blank;
    struct candidate *at; /* the likeliest first */
    size_t count;
};

/* Gives a copy of a plan that has no algorithm yet a choice and its costs, and prepares it. */
int choice_apply(const struct backend *backend, const struct choice *choice, struct plan *plan,
                 struct error *error);

/* Lists what a spec may mean for `blank`, in its pool: nothing if no algorithm takes the
 * collective and the options, and otherwise at least one choice, which may prove unsupported. */
struct search search_list(const struct backend_spec *spec, const struct plan *blank);

/* Drops the choices that the machine of `blank` cannot do, unless none would be left, and puts
 * the rest in order of their estimates. */
void search_order(struct search *search);

/* Simulates those that may be the fastest, and moves that one to the front. `*outcome` is its
 * first call, as trains and without noise. A candidate past the limits fails the search, since a
 * budget must not change the answer. */
int search_simulate(struct search *search, const struct model_settings *settings,
                    struct outcome *outcome, struct error *error);

#endif
