/* What jansson lacks. */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include "common/pool.h"

#include <jansson.h>

/* The object under `key`. If there is none, an empty one is put there first. */
static inline json_t *object_section(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

/* Takes `value` over, and appends it unless an equal one is there. */
static inline void array_add_once(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value)) {
            json_decref(value);
            return;
        }
    json_array_append_new(array, value);
}

static inline double *array_numbers(struct pool *pool, const json_t *array)
{
    double *numbers = POOL_NEW(pool, double, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++)
        numbers[i] = json_number_value(json_array_get(array, i));
    return numbers;
}

#endif
