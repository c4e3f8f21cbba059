#include "bench/experiment/calibration_run.h"

#include "bench/experiment/local.h"
#include "bench/fit/fit.h"
#include "bench/launch/stop.h"
#include "collectors/timer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROBE_BYTES = 32 << 10, /* long enough to show a slow network's rate */
    MOST_BYTES = 4 << 20,
};

#define LONGEST_PINGPONG_NS 150e6
#define LONGEST_COLLECTIVE_NS 30e6

/* Cases whose sizes grow by a factor. There are none if it has no ranks. */
struct size_sweep {
    enum collective collective;
    const char *backend;
    int64_t ranks, least_bytes, most_bytes, factor;
};

/* A sweep as one of the runs of an experiment, which is how workers learn of it. */
static void add_run(json_t *runs, const struct size_sweep *sweep)
{
    if (sweep->ranks == 0 || sweep->least_bytes > sweep->most_bytes)
        return;
    json_t *sizes = json_array();
    for (int64_t bytes = sweep->least_bytes; bytes <= sweep->most_bytes; bytes *= sweep->factor)
        json_array_append_new(sizes, json_sprintf("%lld", (long long)bytes));
    json_t *given =
        json_pack("{s[s] s[s] s[o] so ss}", "collective", collectives[sweep->collective].name,
                  "backend", sweep->backend, "ranks", json_sprintf("%lld", (long long)sweep->ranks),
                  "sizes", sizes, "max-time", "10ms");
    if (collectives[sweep->collective].empty)
        json_object_del(given, "sizes");
    json_array_append_new(runs, options_complete(settings_table, given));
    json_decref(given);
}

static int prepare(const struct runner *runner, const struct size_sweep *sweeps, size_t count,
                   struct error *error)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++)
        add_run(runs, &sweeps[i]);
    const int status =
        experiment_read(runner->experiment, &(struct request){.runs = runs}, 0, error);
    json_decref(runs);
    store_begin(runner->store, runner->experiment);
    return status < 0 ? -1 : runner_check(runner, error);
}

static int keep_results(const struct result_store *store, json_t **document, struct error *error)
{
    if (store->done < store->experiment->count)
        return error_set(error, "stopped by %s", stop_cause());
    for (size_t i = 0; i < store->done; i++)
        if (!store->cases[i].ok)
            return error_set(error, "%s: %s", case_name(&store->experiment->cases[i]).text,
                             result_text(store->cases[i].result, "reason"));
    json_t *all = store_document(store);
    json_array_extend(json_object_get(all, "results"), json_object_get(*document, "results"));
    json_decref(*document);
    *document = all;
    return 0;
}

/* Collective. Adds the results of rank 0's sweeps to its `*document`. */
static int measure(struct runner runner, const struct size_sweep *sweeps, size_t count,
                   json_t **document, struct error *error)
{
    const struct world *world = runner.world;
    const bool first = world->team.rank == 0;
    struct experiment experiment = {0};
    struct result_store store = {0};
    runner.experiment = &experiment;
    runner.store = &store;
    runner.progress = NULL;
    int status = world_agree(world, first ? prepare(&runner, sweeps, count, error) : 0, error);
    if (status == 0)
        status = runner_measure(&runner, error);
    if (status == 0 && first)
        status = keep_results(&store, document, error);
    store_close(&store);
    experiment_release(&experiment);
    return world_agree(world, status, error);
}

/* The largest power of two that takes at most `time_ns`. */
static int64_t longest_bytes(double time_ns, double byte_ns)
{
    const double bytes = fmax(fmin(time_ns / byte_ns, MOST_BYTES), PROBE_BYTES);
    return INT64_C(1) << log2_down((int64_t)bytes);
}

/* Collective. The probe's result, which only rank 0 has, decides the sizes and the pairs. */
static int measure_rest(const struct runner *like, int32_t ranks, json_t **document,
                        struct error *error)
{
    const json_t *probe = json_array_get(json_object_get(*document, "results"), 0);
    if (!probe)
        return measure(*like, NULL, 0, document, error);
    const double byte_ns =
        json_number_value(json_object_get(json_object_get(probe, "time_ns"), "min")) / PROBE_BYTES;
    const int64_t pair_bytes = longest_bytes(LONGEST_PINGPONG_NS, byte_ns / log2_up(ranks));
    const int64_t bytes = longest_bytes(LONGEST_COLLECTIVE_NS, byte_ns);

    /* The ranks that hold a pair of neighbours, and a pair on two nodes if that is another. A
     * launcher may place fewer ranks differently, so it starts all. */
    const json_t *found = json_object_get(probe, "measurement");
    const int32_t per_node = (int32_t)json_integer_value(json_object_get(found, "ranks_per_node"));
    const bool two_levels =
        per_node > 1 && per_node < ranks && strcmp(result_text(found, "placement"), "block") == 0;
    const int32_t near = like->launcher ? ranks : 2;
    const int32_t far = !two_levels ? 0 : like->launcher ? ranks : per_node + 1;

    const struct size_sweep sweeps[] = {
        {COLLECTIVE_PINGPONG, "host:direct:peer=next", near, 1, 1, 2},
        {COLLECTIVE_PINGPONG, "host:direct:peer=next", near, 8, pair_bytes, 2},
        {COLLECTIVE_PINGPONG, "host:direct", far, 1, 1, 2},
        {COLLECTIVE_PINGPONG, "host:direct", far, 8, pair_bytes, 2},
        {COLLECTIVE_BARRIER, "host:dissemination", ranks, 1, 1, 2},
        {COLLECTIVE_BCAST, "host:binomial", ranks, 8, bytes, 8},
        {COLLECTIVE_ALLREDUCE, "host:recursive-doubling", ranks, 8, PROBE_BYTES / 8, 8},
        {COLLECTIVE_ALLREDUCE, "host:recursive-doubling", ranks, INT64_C(8) * PROBE_BYTES, bytes,
         8},
        /* Streams of short messages show what each costs the CPU, apart from its latency. */
        {COLLECTIVE_BCAST, "host:chain:segment=64", ranks, 1024, 4096, 4},
    };
    return measure(*like, sweeps, LENGTH(sweeps), document, error);
}

int calibration_run(const struct runner *like, int32_t ranks, json_t **document,
                    struct error *error)
{
    const struct size_sweep probe = {
        COLLECTIVE_ALLREDUCE, "host:recursive-doubling", ranks, PROBE_BYTES, PROBE_BYTES, 2};
    int status = 0;
    if (like->world->team.rank == 0 && ranks < 2)
        status = error_input(error, "it needs at least 2 ranks, and has %d", ranks);
    *document = NULL;
    if (world_agree(like->world, status, error) < 0 ||
        measure(*like, &probe, 1, document, error) < 0 ||
        measure_rest(like, ranks, document, error) < 0)
        return error_context(error, "the calibrating run");
    return 0;
}

double calibration_reduce_rate(void)
{
    enum {
        BYTES = 1 << 20,
        COUNT = BYTES / sizeof(float),
        TRIES = 8
    };
    float *vectors = memory_new(2, BYTES);
    int64_t best_ns = INT64_MAX;
    for (size_t i = 0; i < 2 * (size_t)COUNT; i++)
        vectors[i] = 1;
    for (int try = 0; try < TRIES; try++) {
        const int64_t began_ns = timer_now_ns();
        reduction_find(DATATYPE_FLOAT, OP_SUM)(vectors, vectors, vectors + COUNT, COUNT);
        best_ns = smaller(best_ns, timer_now_ns() - began_ns);
    }
    free(vectors);
    return BYTES * 1e9 / (double)larger(best_ns, 1);
}

static json_t *fit_local(const struct runner *runner, json_t *measured, struct error *error)
{
    struct pool pool;
    struct dataset dataset;
    pool_open(&pool);
    dataset_open(&dataset, &pool);
    json_t *own = store_document(runner->store), *start = local_blank(), *fitted = NULL;
    if (dataset_add(&dataset, measured, "calibration run", NULL, error) == 0 &&
        dataset_add(&dataset, own, SETTINGS_LOCAL, NULL, error) == 0) {
        /* A flat network is no model of what the torus algorithms ran on. */
        struct records *records = &dataset.records;
        size_t kept = 0;
        for (size_t i = 0; i < records->count; i++)
            if (record_is(records->at[i], FIELD_BACKEND, host_backend.name) &&
                !record_is(records->at[i], FIELD_ALGORITHM, "library"))
                records->at[kept++] = records->at[i];
        records->count = kept;
        fitted = fit_machine(&(struct fit_request){.dataset = &dataset,
                                                   .background = dataset.inputs.at[0],
                                                   .origin = "this run",
                                                   .start = start,
                                                   .reduce_rate = calibration_reduce_rate()},
                             error);
    }
    json_decref(start);
    json_decref(own);
    dataset_close(&dataset);
    pool_close(&pool);
    return fitted;
}

/* The ranks to calibrate on; 0 if there is no need. A launcher reaches as far as it was used. */
static int32_t ranks_to_calibrate(const struct runner *runner)
{
    const struct experiment *experiment = runner->experiment;
    bool needed = false;
    int32_t most = 0;
    struct error unused;
    for (size_t i = 0; i < experiment->count; i++) {
        const struct bench_case *one = &experiment->cases[i];
        needed |= one->instance->fitted && !runner->store->cases[i].result;
        if (case_is_measured(one) && case_admit(one, &unused) == 0)
            most = (int32_t)larger(most, one->workload.ranks);
    }
    if (!needed ||
        json_object_get(json_object_get(experiment->document, "machines"), SETTINGS_LOCAL))
        return 0;
    return runner->launcher && most > 1 ? most : runner_default_ranks(runner);
}

int calibration_fit_local(const struct runner *runner, struct error *error)
{
    const struct world *world = runner->world;
    const bool first = world->team.rank == 0;
    const int32_t ranks = first ? ranks_to_calibrate(runner) : 0;
    if (!world_any(world, ranks > 0) || world_any(world, stop_requested()))
        return 0;
    json_t *measured = NULL;
    int status = calibration_run(runner, ranks, &measured, error);
    if (status == 0 && first) {
        json_t *fitted = fit_local(runner, measured, error);
        if (!fitted || local_adopt(runner->experiment, fitted, error) < 0 ||
            store_checkpoint(runner->store, error) < 0)
            status = -1;
        json_decref(fitted);
    }
    json_decref(measured);
    status = world_agree(world, status, error);
    return world_any(world, stop_requested()) ? 0 : status;
}
