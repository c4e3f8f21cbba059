#include "bench/fit/fit.h"

#include "bench/fit/search.h"
#include "bench/fit/summary.h"

#include <math.h>
#include <stddef.h>

#define ASSUMED_REDUCE_RATE "10GB/s" /* one core of today, on vectors that exceed its cache */
#define ASSUMED_GPU_RATE "1000GB/s"  /* a third of an H100's memory: two reads and a write */
#define ASSUMED_GPU_LINKS "450GB/s"  /* its NVLinks; fast, so that the network takes the effect */
#define FASTER_LINK 3.0  /* times the published rate: the results are of another machine */
#define SLOWER_LINK 12.0 /* an allreduce alone has looked like a link that is 8 times slower */
#define POOR_LOSS 0.02   /* errors of about 25% */

struct fit {
    const struct fit_request *request;
    struct pool *pool;
    json_t *description;
    struct observations all;
    struct fit_problem problem;
    struct fit_keys keys; /* that may change */
};

json_t *fit_blank(void)
{
    return json_pack("{ss ss s{ss} s{ss}}", "format", MACHINE_FORMAT, "name", "local", "network",
                     "topology", "flat", "sources", "network.topology", "assumed");
}

static int store(json_t *description, const char *key, const char *value, const char *source,
                 struct error *error)
{
    json_t *stored = machine_set(description, key, value, error);
    json_decref(stored);
    machine_set_source(description, key, source);
    return stored ? 0 : -1;
}

static int assume(struct fit *fit, const char *key, const char *value, struct error *error)
{
    return machine_value(fit->description, key)
               ? 0
               : store(fit->description, key, value, "assumed", error);
}

static double mean_loss(const struct descent *descent)
{
    return descent->solution.loss / (double)descent->regression.rows;
}

/* Whether the bandwidth and the latency alone would call for quite another link. The CPU's costs
 * could make up for that, and would then predict wrongly. */
static bool wants_other_link(const struct fit *fit, struct fit_keys keys)
{
    const struct descent plain = search_roughly(&fit->problem, &keys);
    const double ratio = space_machine(&plain.space, plain.solution.costs).network.bandwidth /
                         fit->problem.start.network.bandwidth;
    return ratio > FASTER_LINK || ratio < 1 / SLOWER_LINK;
}

/* Whether a cost could only stand in for some other: a node's memory with one rank a node, and the
 * completion of a send where no rank has a second peer to serve. */
static bool is_out_of_reach(const struct observations *all, const struct machine_key *key)
{
    bool shared = false, several_peers = false;
    for (const struct observation *one = all->at; one < all->at + all->count; one++) {
        shared |= one->ranks_per_node > 1;
        several_peers |= one->workload.ranks > 2 && !observation_is_pair(one) && !one->guessed;
    }
    return (key->offset == offsetof(struct machine, host.memory_bandwidth) && !shared) ||
           (key->offset == offsetof(struct machine, host.completion_overhead_ns) && !several_peers);
}

/* A rate of 0 says that there is no such link. */
static struct fit_keys applicable(const struct fit *fit, struct fit_keys keys)
{
    int kept = 0;
    for (int i = 0; i < keys.cost_count; i++)
        if (isfinite(fit_key_cost(&fit->problem.start, keys.costs[i])) &&
            (fit->request->only || !is_out_of_reach(&fit->all, keys.costs[i])))
            keys.costs[kept++] = keys.costs[i];
    keys.cost_count = kept;
    return keys;
}

/* Published values are kept, unless the results are plainly of another machine. */
static struct descent begin_search(struct fit *fit)
{
    const struct fit_keys sparing = applicable(fit, fit_keys_choose(fit->request, true));
    const struct fit_keys all = applicable(fit, fit_keys_choose(fit->request, false));
    const struct descent kept = search_begin(&fit->problem, &sparing);
    fit->keys = sparing;
    if (sparing.cost_count == all.cost_count)
        return kept;
    const bool other_link = sparing.costs[0] != all.costs[0] && wants_other_link(fit, all);
    if (!other_link && mean_loss(&kept) < POOR_LOSS)
        return kept;
    const struct descent freed = search_begin(&fit->problem, &all);
    if (!other_link && mean_loss(&freed) > mean_loss(&kept) / 2)
        return kept;
    texts_add(fit->pool, &fit->all.notes,
              "the results contradict published values of the start, which were fitted too; "
              "--keep holds them");
    fit->keys = all;
    return freed;
}

/* A value that is only assumed is stored if the description would not give it anyway. */
static int store_key(struct fit *fit, const struct machine *found, const struct machine_key *key,
                     const char *source, struct error *error)
{
    const struct units_text text = fit_key_text(found, key);
    struct machine stored;
    if (machine_parse(fit->description, &stored, error) < 0)
        return -1;
    if (!source && strcmp(text.text, fit_key_text(&stored, key).text) == 0)
        return 0;
    return store(fit->description, key->name, text.text, source ? source : "assumed", error);
}

static int store_values(struct fit *fit, const struct descent *descent, const char *source,
                        struct error *error)
{
    const struct fit_space *space = &descent->space;
    const struct machine found = space_machine(space, descent->solution.costs);
    const cost_set fitted = descent->solution.fitted;
    int status = 0;
    for (int i = 0; status == 0 && i < space->keys.limit_count; i++) {
        const struct machine_key *key = space->keys.limits[i];
        if (fit_key_limit(&found, key) != fit_key_limit(&fit->problem.start, key))
            status = store_key(fit, &found, key, source, error);
    }
    for (int i = 0; status == 0 && i < space->keys.cost_count; i++)
        status =
            store_key(fit, &found, space->keys.costs[i], fitted & COST(i) ? source : NULL, error);
    for (size_t i = 0; status == 0 && i < space->followers.count; i++) {
        const struct follower *follower = &space->followers.at[i];
        const int leader = space_position(space, follower->leader);
        if (leader >= 0 && machine_value(fit->description, follower->key->name))
            status =
                store_key(fit, &found, follower->key, fitted & COST(leader) ? source : NULL, error);
    }
    return status;
}

static void note_bounds(struct fit *fit, const struct descent *descent)
{
    const struct regression *regression = &descent->regression;
    for (int i = 0; i < regression->count; i++) {
        const double cost = descent->solution.costs[i];
        if (descent->solution.fitted & COST(i) && cost > 0 && cost != descent->assumed[i] &&
            (fabs(cost - regression->least[i]) < cost / 1000 ||
             fabs(cost - regression->most[i]) < cost / 1000))
            texts_add(fit->pool, &fit->all.notes,
                      "%s stopped at the bound of what is physical, so the model lacks a cause of "
                      "these times; --set gives any value",
                      descent->space.keys.costs[i]->name);
    }
}

static int store_outcome(struct fit *fit, const struct descent *descent, struct error *error)
{
    const char *source = pool_format(fit->pool, "fitted: to %s", fit->request->origin);
    if (store_values(fit, descent, source, error) < 0)
        return -1;
    note_bounds(fit, descent);
    if (fit->all.ranks_per_node <= 1 || machine_value(fit->description, "host.ranks_per_node"))
        return 0;
    if (fit->all.placement == PLACEMENT_CYCLIC &&
        store(fit->description, "network.placement", "cyclic", source, error) < 0)
        return -1;
    return store(fit->description, "host.ranks_per_node",
                 pool_format(fit->pool, "%lld", (long long)fit->all.ranks_per_node), source, error);
}

static int record_calibration(struct fit *fit, const struct descent *descent, struct error *error)
{
    json_t *calibration = summary_of(descent, &fit->keys, error);
    if (!calibration)
        return -1;
    json_t *notes = json_array();
    for (size_t i = 0; i < fit->all.notes.count; i++)
        json_array_append_new(notes, result_message(fit->all.notes.at[i]));
    json_object_update_new(
        calibration,
        json_pack("{so so}", "to", result_message(fit->request->origin), "notes", notes));
    if (fit->all.one_node)
        json_object_set_new(calibration, "one_node", json_true());
    return json_object_set_new(fit->description, "calibration", calibration);
}

/* By default sums are free, which is never so. */
static int start_reduce_rate(struct fit *fit, const char *key, struct error *error)
{
    if (fit->request->reduce_rate > 0)
        return store(fit->description, key,
                     units_format(fit->request->reduce_rate, QUANTITY_RATE).text,
                     "fitted: to the time of a sum of floats on one core", error);
    return assume(fit, key, ASSUMED_REDUCE_RATE, error);
}

static int complete_start(struct fit *fit, struct error *error)
{
    const struct fit_request *request = fit->request;
    const struct fit_keys keys = fit_keys_choose(request, true);
    json_object_del(fit->description, "calibration");
    for (int i = 0; i < keys.cost_count; i++)
        if (keys.costs[i]->offset == offsetof(struct machine, host.reduce_rate) &&
            start_reduce_rate(fit, keys.costs[i]->name, error) < 0)
            return -1;
    fit->problem.link_given = machine_value(fit->description, "network.bandwidth") != NULL;
    if (assume(fit, "network.bandwidth", FIT_ASSUMED_BANDWIDTH, error) < 0)
        return -1;
    return machine_parse(fit->description, &fit->problem.start, error);
}

/* A GPU is no slower than the links between GPUs, as it would be with the host's values. */
static int assume_gpus(struct fit *fit, struct error *error)
{
    for (const struct observation *one = fit->all.at; one < fit->all.at + fit->all.count; one++)
        if (one->gpu_memory &&
            (assume(fit, "gpu.reduce_rate", ASSUMED_GPU_RATE, error) < 0 ||
             (one->ranks_per_node > 1 && record_is(one->record, FIELD_BACKEND, "nccl") &&
              assume(fit, "gpu.link_bandwidth", ASSUMED_GPU_LINKS, error) < 0)))
            return -1;
    return machine_parse(fit->description, &fit->problem.start, error);
}

static int calibrate(struct fit *fit, struct error *error)
{
    if (complete_start(fit, error) < 0)
        return -1;
    fit->all = observations_of(fit->pool, fit->request->dataset->records, &fit->problem.start);
    if (fit->all.count == 0)
        return error_input(error, "there is nothing to fit to: %s",
                           fit->all.notes.count ? texts_join(fit->pool, fit->all.notes, "; ")
                                                : "no result has a time");
    if (fit->all.one_node)
        texts_add(fit->pool, &fit->all.notes, FIT_ONE_NODE);
    if (assume_gpus(fit, error) < 0)
        return -1;
    fit_problem_pose(&fit->problem, &fit->all, fit->request->background);
    struct descent descent = begin_search(fit);
    search_finish(&descent);
    if (store_outcome(fit, &descent, error) < 0)
        return -1;
    return record_calibration(fit, &descent, error);
}

json_t *fit_machine(const struct fit_request *request, struct error *error)
{
    struct fit fit = {request, request->dataset->pool,
                      .description = json_deep_copy(request->start)};
    fit.problem = (struct fit_problem){.pool = fit.pool, .description = fit.description};
    const int status = calibrate(&fit, error);
    if (status == 0)
        return fit.description;
    json_decref(fit.description);
    return NULL;
}

double fit_median_error(const json_t *fitted)
{
    return json_number_value(
        json_object_get(json_object_get(fitted, "calibration"), "median_error"));
}
