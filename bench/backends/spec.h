/* Backend specs, the entries of --backend: BACKEND[:ALGORITHM][:KEY=VALUE]..., or a plug-in's path
 * followed by its keys. One with `all`, or with several values for a key, stands for several. */
#ifndef BENCH_BACKENDS_SPEC_H
#define BENCH_BACKENDS_SPEC_H

#include "bench/backends/backend.h"

enum {
    SPECS_MAX = 128,
};

enum spec_choice {
    SPEC_BARE, /* no algorithm: host:library when measured, and otherwise `auto` */
    SPEC_AUTO,
    SPEC_ALL,
    SPEC_NAMED,
};

struct backend_spec {
    const char *label; /* as asked for, in canonical spelling; it names the series in reports */
    const struct backend *backend;
    const struct implementation *implementation; /* NULL for `auto` */
    enum spec_choice choice;
    struct options options; /* until it is expanded, a swept key has an entry for each value */
    bool unasked;           /* it joined a device on the local machine, as its baseline */
};

/* Those of one collective, in the order asked for. */
struct spec_list {
    struct backend_spec *at;
    size_t count;
};

/* The key that every host schedule takes besides its own: 2 combines within each node first. */
extern const struct parameter levels_parameter;

/* And that which every schedule takes, and which implies two levels. Its value is a hierarchy. */
extern const struct parameter share_parameter;

/* The parameter that an implementation has for `key`, or NULL. */
const struct parameter *spec_parameter(const struct backend *backend,
                                       const struct implementation *implementation,
                                       const char *key);

/* Adds to `texts` the values that a call's text parameter can take for a collective. */
void spec_list_choices(struct pool *pool, const struct call *call, enum collective collective,
                       struct texts *texts);

/* What a spec's `label` must be, for its present options. */
const char *spec_label(struct pool *pool, const struct backend_spec *spec);

/* The length of the plug-in's path that `text` opens with, or 0 if it names a built-in backend. */
size_t spec_path_length(const char *text);

/* Whether `item`, which follows `entry` after a comma, is a further value of its last key. */
bool spec_continues(const char *entry, const char *item);

/* Checks every name, key and value. It does not open a plug-in. The label is that of the first
 * value of each key. */
int spec_parse(struct pool *pool, const char *text, struct backend_spec *spec, struct error *error);

/* Adds a KEY=VALUE, which must suit one of the implementations that the spec may come to mean.
 * Except for a plug-in, the value may be a list, and its items ranges. */
int spec_add_option(struct pool *pool, struct backend_spec *spec, const char *key, const char *text,
                    struct error *error);

bool spec_same_options(const struct backend_spec *a, const struct backend_spec *b);

/* Appends those that `spec` stands for. A label that is there already gets "#2". */
int spec_expand(struct pool *pool, const struct backend_spec *spec, enum collective collective,
                bool measured, struct spec_list *list, struct error *error);

#endif
