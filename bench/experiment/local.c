#include "bench/experiment/local.h"

#include "bench/experiment/instance.h"
#include "bench/fit/fit.h"
#include "bench/machine/machine_keys.h"
#include "reports/result.h"

/* Those that any network could have. A ring of PCIe hubs is a network of its own. */
static bool is_offload(const struct backend *backend)
{
    return backend == &fpga_backend || backend == &switch_backend;
}

static bool is_host_schedule(const struct backend_spec *spec)
{
    return spec->backend == &host_backend && !(spec->implementation && spec->implementation->call);
}

json_t *local_blank(void)
{
    json_t *description = fit_blank();
    json_object_set_new(description, fpga_backend.name, json_object());
    json_object_set_new(description, switch_backend.name, json_object());
    return description;
}

json_t *local_placeholder(struct pool *pool, const json_t *texts)
{
    bool needed = false;
    struct error unused;
    for (size_t i = 0; i < json_array_size(texts); i++) {
        struct backend_spec spec;
        needed |=
            spec_parse(pool, json_string_value(json_array_get(texts, i)), &spec, &unused) == 0 &&
            is_offload(spec.backend);
    }
    json_t *description = needed ? local_blank() : NULL;
    if (description)
        json_decref(machine_set(description, "network.bandwidth", FIT_ASSUMED_BANDWIDTH, &unused));
    return description;
}

int local_divide(struct pool *pool, struct spec_list *specs, enum collective collective,
                 bool fitted, struct error *error)
{
    bool offload = false, host = false, schedule = false;
    for (size_t i = 0; i < specs->count; i++) {
        offload |= is_offload(specs->at[i].backend);
        host |= specs->at[i].backend == &host_backend;
        schedule |= is_host_schedule(&specs->at[i]);
    }
    const struct backend_spec baseline = {"host:auto", &host_backend, .choice = SPEC_AUTO,
                                          .unasked = !host};
    if (offload && !schedule && spec_expand(pool, &baseline, collective, true, specs, error) < 0)
        return -1;
    size_t kept = 0;
    for (size_t i = 0; i < specs->count; i++)
        if (is_host_schedule(&specs->at[i]) || is_offload(specs->at[i].backend) == fitted)
            specs->at[kept++] = specs->at[i];
    specs->count = kept;
    return 0;
}

static void warn_of_overrides(const struct machine_instance *instance, json_t *document)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(instance->set, key, value)
        if (machine_key_is_general(key))
            result_warn(document,
                        "--set %s changes the modelled host too, so that its distance from the "
                        "measured one is more than the model's error",
                        key);
}

int local_adopt(const struct experiment *experiment, json_t *fitted, struct error *error)
{
    for (size_t i = 0; i < experiment->instances.count; i++) {
        struct machine_instance *instance = experiment->instances.at[i];
        if (!instance->fitted)
            continue;
        warn_of_overrides(instance, experiment->document);
        if (instance_describe(instance, fitted, error) < 0)
            return -1;
    }
    json_object_set(json_object_get(experiment->document, "machines"), SETTINGS_LOCAL, fitted);
    result_warn(experiment->document,
                "devices are modelled on a fit of this machine, with default values that --set "
                "changes. The fit is to a short run of its own and to the host algorithms measured "
                "here, and misses them by %.0f%% (median)",
                100 * fit_median_error(fitted));
    if (json_is_true(json_object_get(json_object_get(fitted, "calibration"), "one_node")))
        result_warn(experiment->document,
                    FIT_ONE_NODE "; for a real network, start ranks on several nodes");
    return 0;
}
