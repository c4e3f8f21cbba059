#include "bench/experiment/application.h"

#include "common/json.h"
#include "reports/document.h"
#include "reports/forecast.h"
#include "reports/import/import.h"
#include "reports/report.h"
#include "reports/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEPT_SHARE 0.99

/* What is run in the place of something that `run` does not have, or cannot model. */
struct substitute {
    const char *theirs, *ours;
    bool host_only; /* no device is given credit for it */
};

static const struct substitute collective_substitutes[] = {
    {"allgatherv", .ours = "allgather"}, {"alltoallv", .ours = "alltoall"},
    {"alltoallw", .ours = "alltoall"},   {"gatherv", .ours = "gather"},
    {"scatterv", .ours = "scatter"},     {"reduce-scatterv", .ours = "reduce-scatter"},
    {"exscan", .ours = "scan"},
};

static const struct substitute datatype_substitutes[] = {
    {"uint8", .ours = "int8"},
    {"byte", .ours = "int8"},
    {"uint32", .ours = "int32"},
    {"logical", .ours = "int32"},
    {"uint64", .ours = "int64"},
    {"c-bool", .ours = "int8"},
    {"complex", .ours = "float"},
    {"c-float-complex", .ours = "float"},
    {"double-complex", .ours = "double"},
    {"c-double-complex", .ours = "double"},
};

static const struct substitute op_substitutes[] = {
    {"land", .ours = "band"}, {"lor", .ours = "bor"},  {"lxor", .ours = "bxor"},
    {"minloc", "min", true},  {"maxloc", "max", true},
};

/* `ours` is NULL if neither it nor a substitute is among the `known`. */
static struct substitute find_substitute(const char *name, struct names substitutes,
                                         struct names known)
{
    const int row = names_index(substitutes, name), own = names_index(known, name);
    if (row >= 0)
        return ((const struct substitute *)substitutes.rows)[row];
    return (struct substitute){name, .ours = own < 0 ? NULL : names_at(known, (size_t)own)};
}

/* A reduction that we do not know costs the host about what a sum of as many bytes does. */
static void add_reduction(json_t *runs_as, const json_t *result, int64_t *bytes)
{
    const char *datatype = result_text(result, "datatype"), *op = result_text(result, "op");
    struct substitute type = find_substitute(*datatype ? datatype : "float",
                                             NAMES(datatype_substitutes), NAMES(datatypes));
    struct substitute how =
        find_substitute(*op ? op : "sum", NAMES(op_substitutes), NAMES(op_names));
    if (!how.ours)
        how = (struct substitute){op, "sum", true};
    if (!type.ours || !reduction_find((enum datatype)names_index(NAMES(datatypes), type.ours),
                                      (enum op)names_index(NAMES(op_names), how.ours)))
        type = (struct substitute){datatype, *bytes % 4 ? "int8" : "int32", true};
    const int64_t element = datatypes[names_index(NAMES(datatypes), type.ours)].bytes;
    *bytes = divide_up(*bytes, element) * element;
    json_object_update_new(runs_as, json_pack("{ss ss sb}", "datatype", type.ours, "op", how.ours,
                                              "host_only", type.host_only || how.host_only));
}

/* NULL if nothing can be run for it. */
static json_t *describe_run(const json_t *result)
{
    const char *name = find_substitute(result_text(result, "collective"),
                                       NAMES(collective_substitutes), NAMES(collectives))
                           .ours;
    if (!name || forecast_number(result, "ranks") < 2)
        return NULL;
    int64_t bytes = (int64_t)fmax(forecast_number(result, "bytes"), 0);
    json_t *runs_as = json_pack("{ss}", "collective", name);
    if (collectives[names_index(NAMES(collectives), name)].reduces)
        add_reduction(runs_as, result, &bytes);
    json_object_set_new(runs_as, "bytes", json_integer(bytes));
    return runs_as;
}

/* Of one call, without waiting; NAN if it is not known. */
static double call_ns(const json_t *result)
{
    const json_t *time = json_object_get(result, "time_ns");
    const double mean_ns = forecast_number(time, "mean"),
                 median_ns = forecast_number(time, "median");
    return !isnan(mean_ns)     ? mean_ns
           : !isnan(median_ns) ? median_ns
                               : forecast_number(time, "rank_mean");
}

/* The part of that which a new median replaces. What lifts a profiled mean above its median is
 * mostly ranks that were interrupted, which no faster collective prevents. */
static double usual_call_ns(const json_t *result)
{
    const double median_ns = forecast_number(json_object_get(result, "time_ns"), "median");
    return json_object_get(result, "profile") ? fmin(call_ns(result), median_ns) : call_ns(result);
}

/* Calls and times are those of the job's mean rank, which takes part in so many of the calls. */
static json_t *describe_case(const json_t *result, double job_ranks)
{
    static const char *const copied[] = {"collective", "ranks",    "nodes", "ranks_per_node",
                                         "bytes",      "datatype", "op",    "calls"};
    json_t *described = json_object();
    for (size_t i = 0; i < LENGTH(copied); i++)
        json_object_set(described, copied[i], json_object_get(result, copied[i]));
    json_object_set(described, "mode",
                    json_object_get(json_object_get(result, "conditions"), "mode"));
    const double calls =
        forecast_number(result, "calls") * forecast_number(result, "ranks") / job_ranks;
    json_object_set_new(described, "calls_per_rank", result_encode_time(calls, false));
    json_object_set_new(described, "own_ns",
                        result_encode_time(round(calls * usual_call_ns(result)), true));
    const double stalls_ns = round(calls * (call_ns(result) - usual_call_ns(result)));
    if (stalls_ns > 0)
        json_object_set_new(described, "stalls_ns", result_encode_time(stalls_ns, true));
    json_object_set_new(described, "runs_as", describe_run(result));
    return described;
}

/* The longest first, after any whose time is not known. */
static int compare_cases(const void *first, const void *second, void *cases)
{
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const double a_ns = fmin(forecast_number(json_array_get(cases, a), "own_ns"), INFINITY);
    const double b_ns = fmin(forecast_number(json_array_get(cases, b), "own_ns"), INFINITY);
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a > b) - (a < b);
}

static void leave_out(json_t *application, const char *why, const json_t *one)
{
    json_t *sums = object_section(json_object_get(application, "left_out"), why);
    const double cases = json_number_value(json_object_get(sums, "cases")) + 1;
    const double own_ns = json_number_value(json_object_get(sums, "own_ns")) +
                          json_number_value(json_object_get(one, "own_ns"));
    json_object_update_new(sums, json_pack("{sI so}", "cases", (json_int_t)cases, "own_ns",
                                           result_encode_time(own_ns, true)));
}

/* Whether it moves a block for each of the job's ranks. Its share of the time then says little of
 * its share in a larger job. */
static bool grows_with_job(const json_t *application, const json_t *one)
{
    const int row =
        names_index(NAMES(collectives), result_text(json_object_get(one, "runs_as"), "collective"));
    return row >= 0 && collective_has_blocks((enum collective)row) &&
           forecast_number(one, "ranks") >= forecast_number(application, "ranks");
}

/* If the job is `scaled`, the cases that grow with it compete only with one another. */
static void choose_cases(json_t *application, json_t *cases, bool scaled)
{
    const size_t count = json_array_size(cases);
    size_t *order = memory_new(count, sizeof *order);
    double total_ns[2] = {0}, kept_ns[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(cases, order[i] = i);
        if (json_object_get(one, "runs_as"))
            total_ns[scaled && grows_with_job(application, one)] +=
                fmax(forecast_number(one, "own_ns"), 0);
    }
    qsort_r(order, count, sizeof *order, compare_cases, cases);
    for (size_t i = 0; i < count; i++) {
        json_t *one = json_array_get(cases, order[i]);
        const double own_ns = forecast_number(one, "own_ns");
        const bool grows = scaled && grows_with_job(application, one);
        if (!json_object_get(one, "runs_as")) {
            leave_out(application,
                      forecast_number(one, "ranks") < 2 ? "single" : result_text(one, "collective"),
                      one);
        } else if (!isnan(own_ns) && total_ns[grows] > 0 &&
                   kept_ns[grows] >= KEPT_SHARE * total_ns[grows]) {
            leave_out(application, "brief", one);
        } else {
            kept_ns[grows] += fmax(own_ns, 0);
            json_array_append(json_object_get(application, "cases"), one);
        }
    }
    free(order);
}

static bool is_computation(const json_t *result)
{
    return strcmp(result_text(result, "collective"), IMPORT_COMPUTATION) == 0;
}

/* A profile has the whole program's time. A CSV file may have what is outside its collectives. */
static void add_rest(json_t *application, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    const json_t *kept = json_object_get(application, "cases");
    double rest_ns = forecast_number(json_object_get(document, "program"), "wall_ns"),
           waiting_ns = 0;
    const bool profiled = !isnan(rest_ns);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        waiting_ns += fmax(forecast_number(json_object_get(result, "profile"), "waiting_ns"), 0);
        if (!profiled && is_computation(result))
            rest_ns =
                fmax(rest_ns, 0) + fmax(forecast_number(result, "calls"), 1) * call_ns(result);
    }
    for (size_t i = 0; profiled && i < json_array_size(kept); i++)
        rest_ns -= fmax(forecast_number(json_array_get(kept, i), "own_ns"), 0);
    const char *why = NULL;
    json_t *sums = NULL;
    json_object_foreach(json_object_get(application, "left_out"), why, sums)
        rest_ns += profiled ? 0 : forecast_number(sums, "own_ns");
    if (!isnan(rest_ns))
        json_object_set_new(application, "rest_ns", result_encode_time(fmax(rest_ns, 0), true));
    if (profiled)
        json_object_set_new(application, "waiting_ns", result_encode_time(waiting_ns, true));
}

static json_t *from_document(const json_t *document, const char *path, bool scaled,
                             struct error *error)
{
    const json_t *results = json_object_get(document, "results");
    const json_t *program = json_object_get(document, "program");
    double ranks = fmin(fmax(forecast_number(program, "ranks"), 1), SHAPE_MAX_POINTS);
    for (size_t i = 0; i < json_array_size(results); i++)
        ranks = fmax(ranks, forecast_number(json_array_get(results, i), "ranks"));
    json_t *cases = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (forecast_number(result, "calls") > 0 && !is_computation(result))
            json_array_append_new(cases, describe_case(result, ranks));
    }
    json_t *application = json_pack(
        "{so sI sO* s{} s[]}", "name",
        result_message(program ? result_text(program, "name") : basename(path)), "ranks",
        (json_int_t)ranks, "nodes", json_object_get(program, "nodes"), "left_out", "cases");
    choose_cases(application, cases, scaled);
    add_rest(application, document);
    if (json_array_size(json_object_get(application, "cases")) == 0) {
        error_format(error, ERROR_INPUT,
                     json_array_size(cases)
                         ? "%s has no collective of several ranks that can be run"
                         : "%s counts no calls; give a file of 'collbench "
                           "profile', or CSV with a column 'calls'",
                     path);
        json_decref(application);
        application = NULL;
    }
    json_decref(cases);
    return application;
}

/* A name that ends in .json, or a text that begins with a brace, is a result file. */
static json_t *read_document(const char *path, struct error *error)
{
    FILE *stream = file_open(path, error);
    if (!stream)
        return NULL;
    const char *extension = strrchr(path, '.');
    if (ungetc(getc(stream), stream) == '{' || (extension && names_equal(extension, ".json"))) {
        fclose(stream);
        return document_read(path, error);
    }
    struct import *import = import_begin(false);
    const int status =
        import_read(import, stream, path, &(struct import_facts){.of_calls = true}, error);
    json_t *document = import_end(import);
    fclose(stream);
    const json_t *doubt = json_array_get(json_object_get(document, "warnings"), 0);
    if (status == 0 && !json_is_true(json_object_get(document, "complete")))
        error_format(error, ERROR_INPUT, "%s",
                     doubt ? json_string_value(doubt) : "it is cut short");
    else if (status == 0)
        return document;
    json_decref(document);
    return NULL;
}

/* Fills `anchored` with the application of a run, and gives each case the baseline's time in it. */
static int anchor(const struct layout *layout, const void *context, struct error *error)
{
    json_t *anchored = *(json_t *const *)context;
    const struct forecasts forecasts = forecasts_make(layout);
    const struct job_forecast *forecast = forecasts.at;
    if (forecasts.count != 1 ||
        (double)forecast->ranks != forecast_number(forecast->application, "ranks"))
        return error_input(error,
                           "results serve as an anchor only if they are for one machine, and "
                           "for the workload's own ranks");
    if (isnan(forecast->own_ns))
        return error_input(error, "results serve as an anchor only if their workload has times");
    json_object_update_new(anchored, json_deep_copy(forecast->application));
    json_object_set_new(anchored, "anchor", result_message(forecast->title));
    for (size_t i = 0; i < json_array_size(forecast->cases); i++) {
        const struct record *record = forecast->lines.at[0].parts[i].record;
        if (!record)
            return error_input(error, "%s has no time to be an anchor",
                               forecast_case_name(layout->pool, forecast, i));
        json_object_set_new(json_array_get(json_object_get(anchored, "cases"), i), "anchor_ns",
                            result_encode_time(record->time.median, false));
    }
    return 0;
}

static json_t *from_results(json_t *document, const char *path, struct error *error)
{
    json_t *anchored = json_object();
    error_format(error, ERROR_INPUT, "it has no results");
    if (report_document(document, anchor, (const void *)&anchored, error) == 0 &&
        json_object_size(anchored) > 0)
        return anchored;
    error_prepend(error, "%s", path);
    json_decref(anchored);
    return NULL;
}

json_t *application_read(const char *path, bool scaled, struct error *error)
{
    json_t *document = read_document(path, error);
    if (!document)
        return NULL;
    json_t *application = json_object_get(document, "workloads")
                              ? from_results(document, path, error)
                              : from_document(document, path, scaled, error);
    json_decref(document);
    return application;
}
