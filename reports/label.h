/* The options in a result's label, as in host:chain:segment=4K. A sweep of one gives a label for
 * each value, and reports take these apart again to run along it. */
#ifndef REPORTS_LABEL_H
#define REPORTS_LABEL_H

#include "common/pool.h"

#include <stdbool.h>

/* Adds the keys of its options to `keys`, each once. */
void label_add_keys(struct pool *pool, const char *label, struct texts *keys);

/* The value of the option `key`, or NULL. */
const char *label_value(struct pool *pool, const char *label, const char *key);

/* A label that has the option `key`, with `value` for it; or without it, if that is NULL. */
const char *label_with(struct pool *pool, const char *label, const char *key, const char *value);

/* Whether it is the host as that chooses for itself. */
bool label_is_plain_host(const char *label);

/* Whether `label` is `start`, followed by more fields. */
bool label_extends(const char *label, const char *start);

#endif
