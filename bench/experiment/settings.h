/* The options that define cases, and what one choice of their values comes to. */
#ifndef BENCH_EXPERIMENT_SETTINGS_H
#define BENCH_EXPERIMENT_SETTINGS_H

#include "bench/backends/case.h"
#include "bench/experiment/options.h"

#define SETTINGS_LOCAL "local"
#define SETTINGS_SIZES "4..1M"

extern const char *const detail_names[3], *const memory_names[2], *const shortcuts_names[2];
extern const struct option_group case_options, measure_options, model_options;

/* Those three: all that a run of an experiment may set, and that a result file records. */
extern const struct option_group *const settings_table[];

/* Fails with advice if `name`, less its dashes, is an option of other tools. */
int settings_advise(const char *name, struct error *error);

/* What a case is like, as far as that decides which options bear on it. */
enum trait {
    TRAIT_MEASURED = 1 << 0,
    TRAIT_MODELLED = 1 << 1,
    TRAIT_SIZED = 1 << 2,
    TRAIT_REDUCES = 1 << 3,
    TRAIT_ROOTED = 1 << 4,
    TRAIT_TWO_BUFFERS = 1 << 5, /* measured, with an input apart from its output */
    TRAIT_SAMPLED = 1 << 6,     /* measured, or modelled under random skew or noise */
    TRAIT_ADAPTIVE = 1 << 7,    /* measured, with no fixed number of iterations */
    TRAIT_GROUPED = 1 << 8,     /* it can run in several groups at once */
    TRAIT_PAIRS = 1 << 9,
    TRAIT_UNEVEN = 1 << 10,
};

/* One value of each option that takes a list, apart from the collective, backend, machine, ranks,
 * shape and size. */
struct variant {
    struct workload workload; /* the collective, datatype, op and root */
    struct case_settings settings;
    unsigned traits;
};

/* How many variants the complete `values` have, for one collective. It saturates at INT32_MAX. */
int64_t variant_count(const json_t *values, enum collective collective, bool measured);

/* Reads variant `index`, which borrows from `values`. */
int variant_read(const json_t *values, enum collective collective, bool measured, int64_t index,
                 struct variant *variant, struct error *error);

/* Checks the syntax of every value that a variant could take, whether or not one does. */
int settings_check(const json_t *values, struct error *error);

/* Removes from the values of each run the options that bear on no case with that run's `traits`.
 * One that was asked for and bears on no run earns `document` a warning, or is an error. */
int settings_prune(json_t *runs, const unsigned *traits, json_t *document, struct error *error);

#endif
