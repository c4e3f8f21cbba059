/* From the head of a result file to cases. They are nested in this order, outermost first: run,
 * machine, --set, ranks a node, collective, variant, ranks and shape, size, backend. */
#include "bench/experiment/experiment.h"

#include "bench/backends/spec.h"
#include "bench/experiment/application.h"
#include "bench/experiment/axes.h"
#include "bench/experiment/instance.h"
#include "bench/experiment/local.h"
#include "common/range.h"
#include "reports/result.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RANKS_PER_NODE = 4096
};

/* One run, while it is expanded. */
struct expansion {
    struct experiment *experiment;
    json_t *values, *sizes, *overrides;
    json_t *per_node; /* the values of --ranks-per-node, or only 0 */
    bool default_sizes;
    struct workload *extents;
    size_t extent_count;
    const struct rank_map *rank_map;

    /* Where the nested loops are. */
    struct machine_instance *instance;
    struct spec_list specs;
    json_t *use; /* of the cases that are being added for a workload */

    unsigned traits;  /* of any case so far */
    json_t *backends; /* the names of those that any modelled case so far has, as keys */
};

static int add_rivals(struct expansion *run, const struct variant *variant,
                      const struct workload *workload, struct error *error)
{
    struct experiment *experiment = run->experiment;
    if (experiment->count + run->specs.count > EXPERIMENT_MAX_CASES)
        return error_input(error, "too many cases; the most in one experiment is %d",
                           EXPERIMENT_MAX_CASES);
    const size_t group = experiment->count;
    for (size_t i = 0; i < run->specs.count; i++) {
        struct bench_case *one = &experiment->cases[experiment->count++];
        const struct backend_spec *spec = &run->specs.at[i];
        const struct backend *backend = spec->backend;
        /* What is named on a model of a real machine is the case that would be measured there. */
        const bool predicted = run->instance->machine.calibrated.measured && spec->implementation;
        *one = (struct bench_case){
            .workload = *workload,
            .spec = spec,
            .instance = run->instance,
            .settings = &variant->settings,
            .as_measured = (run->instance->fitted || predicted) && !backend->device,
            .use = run->use,
            .group = group,
        };
        if (!case_is_measured(one))
            json_object_set_new(run->backends, backend->name, json_true());
        else if ((backend->shaped || collectives[workload->collective].neighbours) &&
                 !workload->shape.axes)
            one->workload.shape = shape_even(workload->ranks, 3);
    }
    return 0;
}

/* With --ranks-per-node a shape's points are nodes, as in the model; otherwise they are ranks. */
static int size_locally(const struct expansion *run, struct workload *workload, struct error *error)
{
    const struct rank_map *map = run->rank_map;
    const int64_t nodes =
        workload->shape.axes
            ? shape_points(&workload->shape)
            : json_integer_value(json_object_get(run->experiment->document, "nodes"));
    const int64_t held =
        smaller(larger(nodes, 1), SHAPE_MAX_POINTS + 1) * larger(run->instance->ranks_per_node, 1);
    if (held > SHAPE_MAX_POINTS)
        return error_input(error, "%lld ranks are too many; the most is %d", (long long)held,
                           SHAPE_MAX_POINTS);
    if (!workload->ranks)
        workload->ranks = (int32_t)held;
    if (workload->shape.axes && held != workload->ranks)
        return error_input(error, "the shape %s holds %d ranks, but --ranks is %d",
                           shape_format(&workload->shape).text, (int)held, workload->ranks);
    if (map && memcmp(&map->shape, &workload->shape, sizeof map->shape) != 0)
        return error_input(error, "--rank-map has the shape %s, but --shape is %s",
                           shape_format(&map->shape).text, shape_format(&workload->shape).text);
    return 0;
}

/* Completes the ranks and the shape. */
static int size_job(const struct expansion *run, struct workload *workload, struct error *error)
{
    if (run->instance->fitted && run->instance->ranks_per_node &&
        size_locally(run, workload, error) < 0)
        return -1;
    return run->instance->modelled ? machine_size(&run->instance->machine, workload, error)
                                   : size_locally(run, workload, error);
}

static int add_variant(struct expansion *run, const struct variant *variant, struct error *error)
{
    int32_t most_ranks = 0;
    for (size_t extent = 0; extent < run->extent_count; extent++) {
        struct workload workload = variant->workload;
        workload.ranks = run->extents[extent].ranks;
        workload.shape = run->extents[extent].shape;
        if (size_job(run, &workload, error) < 0)
            return -1;
        most_ranks = (int32_t)larger(most_ranks, workload.ranks);
        const bool sized = variant->traits & TRAIT_SIZED;
        for (size_t i = 0; i < (sized ? json_array_size(run->sizes) : 1); i++) {
            workload.bytes = sized ? json_integer_value(json_array_get(run->sizes, i)) : 0;
            if (sized && run->default_sizes && workload.bytes < workload_element_bytes(&workload))
                continue;
            if (add_rivals(run, variant, &workload, error) < 0)
                return -1;
        }
    }
    if (variant->workload.root >= most_ranks)
        return error_input(error, "--root: there is no rank %d; the last is %d",
                           variant->workload.root, most_ranks - 1);
    if (variant->settings.model.skew.kind == SKEW_LATE &&
        variant->settings.model.skew.rank >= most_ranks)
        return error_input(error, "--skew: there is no rank %d; the last is %d",
                           variant->settings.model.skew.rank, most_ranks - 1);
    run->traits |= variant->traits;
    return 0;
}

/* The host, and on a described machine each other backend that it has. */
static json_t *default_backends(const struct machine_instance *instance)
{
    const bool axes = topology_kind_of(&instance->machine.network)->suits_axes;
    json_t *texts = json_pack("[s]", host_backend.name);
    for (const struct backend *const *backend = backends; instance->modelled && *backend; backend++)
        if ((*backend)->device ? json_object_get(instance->description, (*backend)->name) != NULL
                               : (*backend)->shaped && axes)
            json_array_append_new(texts, json_string((*backend)->name));
    return texts;
}

static int read_specs(struct expansion *run, enum collective collective, struct error *error)
{
    json_t *given = json_object_get(run->values, "backend");
    json_t *texts = given ? json_incref(given) : default_backends(run->instance);
    const bool local = !run->instance->modelled || run->instance->fitted;
    struct pool *pool = &run->experiment->pool;
    int status = 0;
    run->specs = (struct spec_list){0};
    for (size_t i = 0; status == 0 && i < json_array_size(texts); i++) {
        struct backend_spec spec;
        status = spec_parse(pool, json_string_value(json_array_get(texts, i)), &spec, error);
        if (status == 0)
            status = spec_expand(pool, &spec, collective, local, &run->specs, error);
    }
    json_decref(texts);
    if (status == 0 && local)
        status = local_divide(pool, &run->specs, collective, run->instance->fitted, error);
    return status < 0 ? error_context(error, "--backend") : 0;
}

static int add_collective(struct expansion *run, enum collective collective, struct error *error)
{
    const bool measured = !run->instance->modelled;
    if (read_specs(run, collective, error) < 0)
        return -1;
    const int64_t count = variant_count(run->values, collective, measured);
    for (int64_t i = 0; i < count; i++) {
        struct variant *variant = POOL_NEW(&run->experiment->pool, struct variant, 1);
        const int status = variant_read(run->values, collective, measured, i, variant, error);
        variant->settings.measure.rank_map = run->rank_map;
        if (status < 0 || add_variant(run, variant, error) < 0)
            return -1;
    }
    return 0;
}

/* Adds one case of a workload as a run of its own, unless `uses` has one that is the same. Returns
 * what the results say of their use, or NULL. */
static json_t *add_call(struct expansion *run, struct application_case call, json_t *uses,
                        struct error *error)
{
    struct experiment *experiment = run->experiment;
    const struct workload *workload = &call.workload;
    struct expansion own = *run;
    own.instance = instance_thin_out(experiment, run->instance, call.ranks_per_node, error);
    if (!own.instance)
        return NULL;
    const char *key = pool_format(&experiment->pool, "%d %d %lld %d %d %d", workload->collective,
                                  workload->ranks, (long long)workload->bytes, workload->datatype,
                                  workload->op, own.instance->ranks_per_node);
    if (json_object_get(uses, key))
        return json_object_get(uses, key);
    own.use = json_pack("{s{ss s[]}}", "workload", "file", option_text(run->values, "workload"),
                        "serves");
    json_object_set_new(uses, key, own.use);
    if (run->instance->ranks_per_node)
        json_object_set_new(json_object_get(own.use, "workload"), "ranks_per_node",
                            json_integer(run->instance->ranks_per_node));
    json_object_update_new(own.values,
                           json_pack("{s[s] s[s]}", "datatype", datatypes[workload->datatype].name,
                                     "op", op_names[workload->op]));
    own.sizes = experiment_keep(experiment, json_pack("[I]", (json_int_t)workload->bytes));
    own.default_sizes = false;
    own.extents = &call.workload;
    own.extent_count = 1;
    const int status = add_collective(&own, workload->collective, error);
    run->traits = own.traits;
    return status < 0 ? NULL : own.use;
}

static int add_job(struct expansion *run, const struct workload *job, json_t *uses,
                   struct error *error)
{
    const json_t *application =
        json_object_get(json_object_get(run->experiment->document, "workloads"),
                        option_text(run->values, "workload"));
    const json_t *cases = json_object_get(application, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct application_case call;
        json_t *use = application_case(application, i, job, &call, error) < 0
                          ? NULL
                          : add_call(run, call, uses, error);
        if (!use)
            return -1;
        json_array_append_new(json_object_get(json_object_get(use, "workload"), "serves"),
                              json_pack("[iI]", job->ranks, (json_int_t)i));
    }
    return json_array_size(cases) ? 0 : error_input(error, "--workload: it has no cases");
}

static int add_workload(struct expansion *run, struct error *error)
{
    json_t *uses = experiment_keep(run->experiment, json_object());
    struct workload *jobs = POOL_NEW(&run->experiment->pool, struct workload, run->extent_count);
    for (size_t i = 0; i < run->extent_count; i++) {
        jobs[i] = run->extents[i];
        if (size_job(run, &jobs[i], error) < 0)
            return -1;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (jobs[earlier].ranks == jobs[i].ranks)
                return error_input(error, "--workload takes one shape for each rank count");
        if (add_job(run, &jobs[i], uses, error) < 0)
            return -1;
    }
    return 0;
}

/* Without a `base`, cases are measured. */
static int add_instances(struct expansion *run, const char *name, const json_t *base,
                         struct error *error)
{
    const bool of_workload = option_text(run->values, "workload");
    const json_t *names = of_workload ? NULL : json_object_get(run->values, "collective");
    const size_t spreads = json_array_size(run->per_node);
    for (size_t i = 0; i < (base ? json_array_size(run->overrides) : 1) * spreads; i++) {
        const json_t *per_node = json_array_get(run->per_node, i % spreads);
        run->instance =
            instance_add(run->experiment, name, base, json_array_get(run->overrides, i / spreads),
                         (int32_t)json_integer_value(per_node), error);
        if (!run->instance || (of_workload && add_workload(run, error) < 0))
            return -1;
        for (size_t j = 0; j < json_array_size(names); j++) {
            const int found =
                names_index(NAMES(collectives), json_string_value(json_array_get(names, j)));
            if (add_collective(run, (enum collective)found, error) < 0)
                return -1;
        }
    }
    return 0;
}

static int add_machine(struct expansion *run, const char *name, struct error *error)
{
    const json_t *held =
        json_object_get(json_object_get(run->experiment->document, "machines"), name);
    if (strcmp(name, SETTINGS_LOCAL) != 0)
        return add_instances(run, name, held, error);
    const json_t *placeholder = experiment_keep(
        run->experiment,
        local_placeholder(&run->experiment->pool, json_object_get(run->values, "backend")));
    if (add_instances(run, name, NULL, error) < 0)
        return -1;
    return placeholder ? add_instances(run, name, held ? held : placeholder, error) : 0;
}

/* A result file may have been edited, so this trusts nothing. */
static int read_rank_map(struct expansion *run, struct error *error)
{
    const char *path = option_text(run->values, "rank-map");
    const json_t *entry =
        json_object_get(json_object_get(run->experiment->document, "rank_maps"), path);
    if (!entry)
        return 0;
    const json_t *points = json_object_get(entry, "points");
    const size_t count = json_array_size(points);
    struct rank_map *map =
        pool_array(&run->experiment->pool, 1, sizeof *map + count * sizeof *map->point);
    bool *taken = POOL_NEW(&run->experiment->pool, bool, count);
    if (shape_parse(result_text(entry, "shape"), &map->shape, error) < 0)
        return error_context(error, "rank map %s", path);
    bool valid = count == (size_t)shape_points(&map->shape);
    for (size_t rank = 0; valid && rank < count; rank++) {
        const size_t point = (size_t)json_integer_value(json_array_get(points, rank));
        valid = point < count && !taken[point];
        taken[point % count] = true;
        map->point[rank] = (int32_t)point;
    }
    run->rank_map = map;
    return valid ? 0 : error_input(error, "rank map %s must give each point to one rank", path);
}

static int read_axes(struct expansion *run, struct error *error)
{
    const json_t *sizes = json_object_get(run->values, "sizes");
    run->default_sizes = json_array_size(sizes) == 1 &&
                         strcmp(json_string_value(json_array_get(sizes, 0)), SETTINGS_SIZES) == 0;
    run->sizes = experiment_keep(
        run->experiment, range_numbers(sizes, QUANTITY_SIZE, 0, EXPERIMENT_MAX_BYTES, error));
    if (!run->sizes)
        return error_context(error, "--sizes");
    run->per_node = experiment_keep(run->experiment,
                                    range_numbers(json_object_get(run->values, "ranks-per-node"),
                                                  QUANTITY_COUNT, 1, MOST_RANKS_PER_NODE, error));
    if (!run->per_node)
        return error_context(error, "--ranks-per-node");
    if (json_array_size(run->per_node) == 0)
        json_array_append_new(run->per_node, json_integer(0));
    run->overrides =
        experiment_keep(run->experiment, axes_overrides(run->values, RANGE_MAX_VALUES, error));
    if (!run->overrides || settings_check(run->values, error) < 0 || read_rank_map(run, error) < 0)
        return -1;
    run->extents = axes_extents(run->values, &run->extent_count, error);
    return run->extents ? 0 : -1;
}

/* Warns of a key of --set that belongs to a backend which is not run. */
static int review_overrides(const struct expansion *run, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_array_get(run->overrides, 0), key, value) {
        if (!(run->traits & TRAIT_MODELLED))
            return error_input(error, "--set changes a described machine; give --machine a preset "
                                      "or a machine file, or --backend a device");
        for (const struct backend *const *backend = backends; *backend; backend++) {
            const char *name = (*backend)->name;
            if (*backend != &host_backend && strncasecmp(key, name, strlen(name)) == 0 &&
                !json_object_get(run->backends, name))
                result_warn(run->experiment->document,
                            "--set %s had no effect: no case uses the %s backend", key, name);
        }
    }
    return 0;
}

static int add_run(struct experiment *experiment, json_t *recorded, unsigned *traits,
                   struct error *error)
{
    axes_drop_repeats(recorded);
    struct expansion run = {
        .experiment = experiment,
        .values = experiment_keep(experiment, options_complete(settings_table, recorded)),
        .backends = experiment_keep(experiment, json_object()),
    };
    const json_t *machines = json_object_get(run.values, "machine");
    int status = read_axes(&run, error);
    for (size_t i = 0; status == 0 && i < json_array_size(machines); i++)
        status = add_machine(&run, json_string_value(json_array_get(machines, i)), error);
    free(run.extents);
    *traits = run.traits;
    return status < 0 ? -1 : review_overrides(&run, error);
}

int experiment_expand(struct experiment *experiment, json_t *document, struct error *error)
{
    *experiment = (struct experiment){.document = json_incref(document), .kept = json_array()};
    pool_open(&experiment->pool);
    json_t *settings = json_object_get(document, "settings");
    json_t *runs = json_object_get(settings, "runs");
    if (!runs)
        runs = experiment_keep(experiment, json_pack("[O]", settings));
    const size_t count = json_array_size(runs);

    /* Pages that no case touches cost nothing, and a raw block is not given huge ones. */
    experiment->cases =
        pool_raw_block(&experiment->pool, EXPERIMENT_MAX_CASES * sizeof *experiment->cases);
    unsigned *traits = POOL_NEW(&experiment->pool, unsigned, count);
    for (size_t i = 0; i < count; i++)
        if (add_run(experiment, json_array_get(runs, i), &traits[i], error) < 0)
            return count > 1 ? error_context(error, "run %zu", i + 1) : -1;
    return settings_prune(runs, traits, document, error);
}

void experiment_release(struct experiment *experiment)
{
    if (experiment->abandoned || !experiment->kept)
        return;
    pool_close(&experiment->pool);
    json_decref(experiment->kept);
    json_decref(experiment->document);
}
