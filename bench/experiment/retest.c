#include "bench/experiment/retest.h"

#include "bench/experiment/runner.h"
#include "bench/launch/stop.h"
#include "reports/document.h"
#include "reports/launches.h"

#include <stdlib.h>

/* Gives one of `run`'s options the text or whole number `value`, unless that is absent. */
static int give(json_t *given, const char *option, const json_t *value, struct error *error)
{
    struct option_row rows[OPTIONS_MAX];
    const struct names names = {rows, options_rows(settings_table, rows), sizeof *rows};
    char number[24];
    snprintf(number, sizeof number, "%.0f", json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    return value ? options_add(given, &rows[names_index(names, option)], text, error) : 0;
}

/* The options that measure a result's case again. Nothing else is taken from its file. */
static int add_run(json_t *runs, const json_t *result, struct error *error)
{
    const json_t *conditions = json_object_get(result, "conditions");
    const struct {
        const char *option;
        const json_t *value;
    } settings[] = {
        {"collective", json_object_get(result, "collective")},
        {"ranks", json_object_get(result, "ranks")},
        {"sizes", json_object_get(result, "bytes")},
        {"datatype", json_object_get(result, "datatype")},
        {"op", json_object_get(result, "op")},
        {"root", json_object_get(result, "root")},
        {"sync", json_object_get(conditions, "sync")},
        {"buffers", json_object_get(conditions, "buffers")},
        {"memory", json_object_get(conditions, "memory")},
        {"skew", json_object_get(conditions, "skew")},
    };
    json_t *given = json_pack("{s[s] sb}", "backend", "host:library", "in-place",
                              json_is_true(json_object_get(conditions, "in-place")));
    int status = 0;
    for (size_t i = 0; status == 0 && i < LENGTH(settings); i++)
        status = give(given, settings[i].option, settings[i].value, error);
    if (json_is_true(json_object_get(conditions, "rotate-root")))
        json_object_set_new(given, "root", json_pack("[s]", "rotate"));
    json_array_append_new(runs, options_complete(settings_table, given));
    json_decref(given);
    return status;
}

static int prepare(const struct retest *retest, struct runner *runner, struct error *error)
{
    json_t *runs = json_array();
    int status = 0;
    for (size_t i = 0; status == 0 && i < retest->winners.count; i++)
        status = add_run(runs, retest->winners.at[i]->json, error);
    if (status == 0)
        status = experiment_read(runner->experiment, &(struct request){.runs = runs}, 0, error);
    json_decref(runs);
    if (status == 0 && runner->experiment->count != retest->winners.count)
        return error_input(error, "the results differ in what cannot be measured again, such as "
                                  "their nodes; pick some with --where");
    return status < 0 ? -1 : runner_check(runner, error);
}

/* A launch says nothing of the rules unless it had them, and its ranks lay as in the sweep. */
static int check_launch(const struct retest *retest, const struct result_store *store, bool tuned,
                        struct error *error)
{
    static const char *const placement[] = {"nodes", "ranks_per_node"};
    if (store->done < store->experiment->count)
        return error_set(error, "stopped by %s", stop_cause());
    const json_t *seen = json_object_get(store->environment, "variables");
    for (size_t i = 0; tuned && i < retest->variables.count; i++)
        if (!json_object_get(seen, retest->variables.at[i].name))
            return error_set(error, "the launcher does not pass %s on to the ranks",
                             retest->variables.at[i].name);
    for (size_t i = 0; i < store->done; i++)
        for (size_t key = 0; key < LENGTH(placement); key++) {
            const json_t *before = result_measurement(retest->winners.at[i]->json, placement[key]);
            const json_t *now = result_measurement(store->cases[i].result, placement[key]);
            if (before && now && json_number_value(before) != json_number_value(now))
                return error_input(error,
                                   "%s: %s was %.0f in the sweep and is now %.0f; start the ranks "
                                   "as they were, with --launcher",
                                   case_name(&store->experiment->cases[i]).text, placement[key],
                                   json_number_value(before), json_number_value(now));
        }
    return 0;
}

/* Measures every case once, and appends each result to its array in `launches`. */
static int launch(const struct retest *retest, struct runner runner, bool tuned, json_t *launches,
                  struct error *error)
{
    for (size_t i = 0; i < retest->variables.count; i++)
        if (tuned)
            setenv(retest->variables.at[i].name, retest->variables.at[i].value, true);
        else
            unsetenv(retest->variables.at[i].name);
    struct result_store store;
    runner.store = &store;
    store_begin(&store, runner.experiment);
    const int status = runner_measure(&runner, error) < 0
                           ? error_context(error, "%s the file", tuned ? "with" : "without")
                           : check_launch(retest, &store, tuned, error);
    for (size_t i = 0; status == 0 && i < store.done; i++) {
        if (i == json_array_size(launches))
            json_array_append_new(launches, json_array());
        json_array_append(json_array_get(launches, i), store.cases[i].result);
    }
    store_close(&store);
    return status;
}

/* The launches took turns, so a case's two results share a group, and are compared in pairs. */
static int add_merged(const struct retest *retest, const json_t *launches, bool tuned,
                      json_t *results, struct error *error)
{
    for (size_t i = 0; i < json_array_size(launches); i++) {
        json_t *merged = launches_merge(json_array_get(launches, i), error);
        if (!merged)
            return -1;
        json_object_set_new(json_object_get(merged, "measurement"), "group",
                            json_sprintf("retest %zu", i));
        if (tuned)
            json_object_set(merged, "options",
                            json_object_get(retest->winners.at[i]->json, "options"));
        json_array_append_new(results, merged);
    }
    return 0;
}

int retest_run(const struct retest *retest, struct dataset *results, struct error *error)
{
    const struct world world = world_detect();
    if (world.launched)
        return error_input(error, "it starts the ranks itself; run tune without mpiexec or srun, "
                                  "and name that with --launcher");
    struct experiment experiment = {0};
    struct runner runner = {.world = &world, .experiment = &experiment};
    json_t *given = json_pack("{ss*}", "launcher", retest->launcher);
    json_t *values =
        options_complete((const struct option_group *[]){&runner_options, NULL}, given);
    json_t *launches[2] = {json_array(), json_array()}, *document = document_new();
    int status = runner_configure(&runner, values, error);
    if (status == 0)
        status = prepare(retest, &runner, error);

    /* Tuned, untuned, untuned, tuned and so on, so that a steady drift favours neither. */
    for (int64_t turn = 0; status == 0 && turn < 2 * retest->launches; turn++) {
        const bool tuned = turn % 4 == 0 || turn % 4 == 3;
        status = launch(retest, runner, tuned, launches[tuned], error);
    }
    for (int tuned = 0; status == 0 && tuned < 2; tuned++)
        status =
            add_merged(retest, launches[tuned], tuned, json_object_get(document, "results"), error);
    if (status == 0)
        status = dataset_add(results, document, "retest", NULL, error);
    json_decref(document);
    json_decref(launches[0]);
    json_decref(launches[1]);
    json_decref(values);
    json_decref(given);
    experiment_release(&experiment);
    return status;
}
