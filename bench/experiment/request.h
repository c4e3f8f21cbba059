/* What the user asks for: an experiment file or an earlier result file, overridden by the command
 * line. docs/running.md describes the files. */
#ifndef BENCH_EXPERIMENT_REQUEST_H
#define BENCH_EXPERIMENT_REQUEST_H

#include "bench/experiment/options.h"

#define REQUEST_FORMAT "collbench-experiment/1"

enum {
    REQUEST_MAX_BYTES = 1 << 20,
    REQUEST_MAX_RUNS = 1000,
};

struct request {
    json_t *path; /* of the file that was read, or NULL */
    const json_t *given;
    json_t *values;   /* of all the command's options, with presets */
    json_t *runs;     /* for each run, the values of settings_table, with presets */
    json_t *repeated; /* the result file that it repeats, without its results; or NULL */
    int32_t nodes;    /* at hand, for --ranks-per-node; 0 if that is not known */
    json_t *ignored;  /* the names of that file's options that only a user may give */
};

/* `path` may be NULL. `table` holds the command's options, and `given` those that were typed.
 * Release `request` even after a failure. */
int request_read(const char *path, const struct option_group *const *table, json_t *given,
                 struct request *request, struct error *error);
void request_release(struct request *request);

/* A result file is data. Whether `option` comes from elsewhere, so that its files may be opened. */
bool request_may_read(const struct request *request, const char *option);

/* The error for a file that only a result file names, and of which that holds no copy. */
int request_refuse_file(const char *option, const char *path, struct error *error);

/* Fails if only a result file names this plug-in. */
int request_allow_plugin(const struct request *request, const char *path, struct error *error);

#endif
