#include "bench/experiment/instance.h"

#define RANKS_PER_NODE_KEY "host.ranks_per_node"

int instance_describe(struct machine_instance *instance, const json_t *base, struct error *error)
{
    json_object_clear(instance->description);
    json_object_update_new(instance->description, json_deep_copy(base));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(instance->set, key, value)
        machine_put(instance->description, key, value);
    if (instance->ranks_per_node) {
        json_t *per_node = json_integer(instance->ranks_per_node);
        machine_put(instance->description, RANKS_PER_NODE_KEY, per_node);
        json_decref(per_node);
    }
    if (machine_parse(instance->description, &instance->machine, error) < 0)
        return error_context(error, "machine %s", instance->name);
    return 0;
}

/* Fills its `set` with the overrides in canonical spelling. */
static int read_overrides(struct machine_instance *instance, json_t *overrides, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(overrides, key, value) {
        json_t *stored = machine_set(instance->description, key, json_string_value(value), error);
        if (!stored)
            return error_context(error, "--set");
        json_object_update_new(instance->set, stored);
    }
    if (instance->ranks_per_node && json_object_get(instance->set, RANKS_PER_NODE_KEY))
        return error_input(error, "--ranks-per-node and --set " RANKS_PER_NODE_KEY
                                  " mean the same; give only one");
    return 0;
}

struct machine_instance *instance_add(struct experiment *experiment, const char *name,
                                      const json_t *base, json_t *overrides, int32_t ranks_per_node,
                                      struct error *error)
{
    struct machine_instance *instance = POOL_NEW(&experiment->pool, struct machine_instance, 1);
    POOL_APPEND(&experiment->pool, experiment->instances) = instance;
    instance->name = name;
    instance->ranks_per_node = ranks_per_node;
    if (!base)
        return instance;
    instance->modelled = true;
    instance->fitted = strcmp(name, SETTINGS_LOCAL) == 0;
    instance->description = experiment_keep(experiment, json_object());
    if (json_object_size(overrides) > 0)
        instance->set = experiment_keep(experiment, json_object());
    if (read_overrides(instance, overrides, error) < 0 ||
        instance_describe(instance, base, error) < 0)
        return NULL;
    return instance;
}

struct machine_instance *instance_thin_out(struct experiment *experiment,
                                           struct machine_instance *whole, int32_t ranks_per_node,
                                           struct error *error)
{
    const int64_t now =
        whole->modelled ? whole->machine.host.ranks_per_node : whole->ranks_per_node;
    if (!ranks_per_node || whole->fitted || (now && now <= ranks_per_node))
        return whole;
    struct machine_instance *thin = POOL_NEW(&experiment->pool, struct machine_instance, 1);
    *thin = *whole;
    thin->ranks_per_node = ranks_per_node;
    if (!whole->modelled)
        return thin;
    thin->description = experiment_keep(experiment, json_object());
    return instance_describe(thin, whole->description, error) < 0 ? NULL : thin;
}
