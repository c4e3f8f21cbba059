/* From a request to the head of a result file. */
#include "bench/experiment/experiment.h"

#include "bench/experiment/application.h"
#include "common/json.h"
#include "reports/document.h"
#include "reports/result.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_preset(const char *name)
{
    json_t *presets = machine_presets();
    const bool found = json_object_get(presets, name);
    json_decref(presets);
    return found;
}

/* Puts a machine's description among the document's, and replaces `item` by its name there. */
static int add_machine(json_t *machines, const struct request *request, json_t *item,
                       struct error *error)
{
    const char *given = json_string_value(item);
    json_t *held = json_object_get(json_object_get(request->repeated, "machines"), given);
    if (!held && !request_may_read(request, "machine") && !is_preset(given))
        return request_refuse_file("machine", given, error);
    json_t *description = held ? json_incref(held) : machine_load(given, error);
    if (!description)
        return error_context(error, "--machine");
    const char *own = held ? given : result_text(description, "name");
    char name[256];
    snprintf(name, sizeof name, "%.200s", own);
    for (int copy = 2; names_equal(name, SETTINGS_LOCAL) ||
                       (json_object_get(machines, name) &&
                        !json_equal(json_object_get(machines, name), description));
         copy++)
        snprintf(name, sizeof name, "%.200s#%d", own, copy);
    if (json_object_set_new(machines, name, description) < 0)
        return error_input(error, "--machine: the name of %s is not UTF-8", given);
    return json_string_set(item, name);
}

/* A file that the user names goes before a result file's copy of it. */
static int add_rank_map(json_t *document, const struct request *request, const char *path,
                        struct error *error)
{
    const bool named = request_may_read(request, "rank-map");
    json_t *held = json_object_get(json_object_get(request->repeated, "rank_maps"), path);
    if (!held && !named)
        return request_refuse_file("rank-map", path, error);
    json_t *entry = named && access(path, F_OK) == 0 ? NULL : json_incref(held);
    if (!entry) {
        struct rank_map *map = rank_map_read(path, error);
        if (!map)
            return error_context(error, "--rank-map");
        entry = json_pack("{ss s[]}", "shape", shape_format(&map->shape).text, "points");
        for (int32_t rank = 0; rank < shape_points(&map->shape); rank++)
            json_array_append_new(json_object_get(entry, "points"), json_integer(map->point[rank]));
        free(map);
    }
    if (json_object_set_new(object_section(document, "rank_maps"), path, entry) < 0)
        return error_input(error, "--rank-map: the name %s is not UTF-8", path);
    return 0;
}

/* A repetition fills as many nodes as the first run did. */
static int add_nodes(json_t *document, const struct request *request, struct error *error)
{
    const json_int_t before = json_integer_value(json_object_get(request->repeated, "nodes"));
    if (before < 1 && request->nodes < 1)
        return error_input(error, "--ranks-per-node: how many nodes the launcher has is not known; "
                                  "give --ranks too, or start collbench with that launcher");
    return json_object_set_new(document, "nodes",
                               json_integer(before > 0 ? before : request->nodes));
}

static int describe_run(json_t *document, const struct request *request, json_t *values,
                        int32_t default_ranks, struct error *error)
{
    if (option_text(values, "workload") &&
        application_describe(document, request, values, error) < 0)
        return -1;
    const json_t *machines = json_object_get(values, "machine");
    bool measured = false;
    for (size_t i = 0; i < json_array_size(machines); i++) {
        json_t *item = json_array_get(machines, i);
        if (names_equal(json_string_value(item), SETTINGS_LOCAL)) {
            measured = true;
            json_string_set(item, SETTINGS_LOCAL);
        } else if (add_machine(json_object_get(document, "machines"), request, item, error) < 0) {
            return -1;
        }
    }
    if (!measured)
        return 0;

    const char *map = option_text(values, "rank-map");
    if (map && add_rank_map(document, request, map, error) < 0)
        return -1;
    if (map && !json_object_get(values, "shape")) {
        const json_t *entry = json_object_get(json_object_get(document, "rank_maps"), map);
        json_object_set_new(values, "shape", json_pack("[s]", result_text(entry, "shape")));
    }
    if (json_object_get(values, "ranks") || json_object_get(values, "shape"))
        return 0;
    if (json_object_get(values, "ranks-per-node"))
        return add_nodes(document, request, error);
    json_object_set_new(values, "ranks", json_pack("[o]", json_sprintf("%d", default_ranks)));
    return 0;
}

int experiment_read(struct experiment *experiment, const struct request *request,
                    int32_t default_ranks, struct error *error)
{
    json_t *document = document_new();
    json_t *runs = json_deep_copy(request->runs);
    const size_t count = json_array_size(runs);
    json_object_set_new(document, "settings",
                        count == 1 ? json_incref(json_array_get(runs, 0))
                                   : json_pack("{sO}", "runs", runs));
    for (size_t i = 0; i < json_array_size(request->ignored); i++)
        result_warn(document, "\"%s\" in a result file is ignored; give it on the command line",
                    json_string_value(json_array_get(request->ignored, i)));
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        status = describe_run(document, request, json_array_get(runs, i), default_ranks, error);
        if (status < 0 && count > 1)
            error_prepend(error, "run %zu", i + 1);
    }
    json_decref(runs);
    if (status == 0)
        status = experiment_expand(experiment, document, error);
    json_decref(document);
    return status;
}
