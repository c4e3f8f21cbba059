/* From an application to the options and the cases of a run. */
#include "bench/experiment/application.h"

#include "bench/experiment/experiment.h"
#include "common/json.h"
#include "reports/forecast.h"
#include "reports/label.h"
#include "reports/result.h"

/* The workload says all this itself. */
static int drop_other_cases(json_t *values, struct error *error)
{
    static const char *const replaced[] = {"collective", "sizes",    "datatype", "op",
                                           "groups",     "rank-map", "imbalance"};
    json_t *presets = options_complete(settings_table, NULL);
    int status = 0;
    for (size_t i = 0; i < LENGTH(replaced); i++) {
        const json_t *value = json_object_get(values, replaced[i]);
        if (value && !json_equal(value, json_object_get(presets, replaced[i])))
            status =
                error_input(error, "--workload gives the cases, so leave out --%s", replaced[i]);
        json_object_del(values, replaced[i]);
    }
    json_decref(presets);
    return status;
}

/* The host is the baseline, and does what another backend cannot. */
static void add_host(json_t *specs)
{
    for (size_t i = 0; i < json_array_size(specs); i++)
        if (label_is_plain_host(json_string_value(json_array_get(specs, i))))
            return;
    json_array_insert_new(specs, 0, json_string(host_backend.name));
}

int application_describe(json_t *document, const struct request *request, json_t *values,
                         struct error *error)
{
    const char *path = option_text(values, "workload");
    if (drop_other_cases(values, error) < 0)
        return -1;
    json_t *held = json_object_get(json_object_get(request->repeated, "workloads"), path);
    const bool may_read = request_may_read(request, "workload");
    if (!held && !may_read)
        return request_refuse_file("workload", path, error);
    const bool scaled = json_object_get(values, "ranks") || json_object_get(values, "shape");
    json_t *application = may_read ? application_read(path, scaled, error) : json_incref(held);
    if (!application)
        return error_context(error, "--workload");
    if (!scaled)
        json_object_set_new(
            values, "ranks",
            json_pack("[o]", json_sprintf("%.0f", forecast_number(application, "ranks"))));
    add_host(json_object_get(values, "backend"));
    if (json_object_set_new(object_section(document, "workloads"), path, application) < 0)
        return error_input(error, "--workload: the name %s is not UTF-8", path);
    return 0;
}

int application_case(const json_t *application, size_t index, const struct workload *job,
                     struct application_case *found, struct error *error)
{
    const json_t *one = json_array_get(json_object_get(application, "cases"), index);
    const json_t *runs_as = json_object_get(one, "runs_as");
    const int collective = names_index(NAMES(collectives), result_text(runs_as, "collective"));
    const double ranks = forecast_number(one, "ranks"), bytes = forecast_number(runs_as, "bytes");
    if (collective < 0 || !(ranks >= 1) || !(bytes >= 0 && bytes <= (double)EXPERIMENT_MAX_BYTES))
        return error_input(
            error, "--workload: case %zu needs a collective, ranks and a size of at most %s",
            index + 1, units_format((double)EXPERIMENT_MAX_BYTES, QUANTITY_SIZE).text);
    *found = (struct application_case){.workload = *job};
    struct workload *workload = &found->workload;
    workload->collective = (enum collective)collective;
    workload->bytes = (int64_t)bytes;
    workload->datatype =
        (enum datatype)larger(names_index(NAMES(datatypes), result_text(runs_as, "datatype")), 0);
    workload->op = (enum op)larger(names_index(NAMES(op_names), result_text(runs_as, "op")), 0);
    if (ranks >= forecast_number(application, "ranks") || ranks >= job->ranks)
        return 0;
    workload->ranks = (int32_t)ranks;
    workload->shape = (struct shape){0};
    const double per_node = forecast_number(one, "ranks_per_node");
    const double jobs_per_node =
        forecast_number(application, "ranks") / forecast_number(application, "nodes");
    if (per_node >= 1 && per_node < ranks && !(per_node >= jobs_per_node))
        found->ranks_per_node = (int32_t)per_node;
    return 0;
}
