/* Modelled cases for tests: written out, or drawn from a seed. */
#ifndef T_MODELS_H
#define T_MODELS_H

#include "t/unit.h"

#include "bench/experiment/results.h"
#include "bench/rtl/rtl.h"
#include "reports/result.h"

#include <stdio.h>

/* The collectives after it are the MPI library's alone. */
#define LAST_MODELLED (COLLECTIVE_ALLGATHERV - 1)

struct model_case {
    char machine[1024]; /* a preset, then its overrides: "loggp nic.gap=0 network.latency=1us" */
    char backend[128];
    struct workload workload;
    struct model_settings settings;
    struct trace *trace; /* to fill, unless NULL */
};

static inline struct machine machine_of(const char *text)
{
    char words[1024], *rest = words;
    snprintf(words, sizeof words, "%s", text);
    struct error error;
    json_t *description = machine_load(strsep(&rest, " "), &error);
    assert_ok(description ? 0 : -1, error);
    for (char *value; (value = strsep(&rest, " "));) {
        const char *key = strsep(&value, "=");
        json_t *set = machine_set(description, key, value, &error);
        assert_ok(set ? 0 : -1, error);
        json_decref(set);
    }
    struct machine machine;
    assert_ok(machine_parse(description, &machine, &error), error);
    json_decref(description);
    return machine;
}

/* Plans the case, and returns what `use` makes of that. */
static inline json_t *with_prediction(struct model_case c, json_t *(*use)(struct prediction *))
{
    struct error error;
    struct pool pool;
    pool_open(&pool);
    struct backend_spec spec;
    const struct machine_instance instance = {"test", .modelled = true,
                                              .machine = machine_of(c.machine)};
    assert_ok(spec_parse(&pool, c.backend, &spec, &error), error);
    assert_ok(machine_size(&instance.machine, &c.workload, &error), error);
    if (!c.settings.max_events)
        c.settings.max_events = MODEL_DEFAULT_MAX_EVENTS;
    c.settings.max_memory_bytes = MODEL_DEFAULT_MAX_MEMORY_BYTES;
    if (!c.settings.emulator)
        c.settings.emulator = &rtl_emulator;
    const struct case_settings settings = {.model = c.settings};
    const struct bench_case one = {c.workload, &spec, &instance, .settings = &settings};
    struct prediction prediction;
    prediction_open(&prediction, &one, c.trace);
    json_t *result = use(&prediction);
    prediction_close(&prediction);
    pool_close(&pool);
    return result;
}

static inline json_t *predict(struct prediction *prediction)
{
    prediction_run(prediction);
    json_t *result = json_object();
    result_add_prediction(result, prediction);
    return result;
}

/* The result, whatever its status. */
static inline json_t *result_of(struct model_case c)
{
    return with_prediction(c, predict);
}

/* The case as options of `collbench run`, for a failure's message. */
static inline const char *case_text(const struct model_case *c, char *text, size_t size)
{
    snprintf(text, size,
             "--backend %s --collective %s --ranks %d --root %d --sizes %ld --machine %s",
             c->backend, collectives[c->workload.collective].name, c->workload.ranks,
             c->workload.root, (long)c->workload.bytes, c->machine);
    return text;
}

/* The number at `path` in the result, such as "time_ns.median". The case must be `ok`. */
static inline double figure_in(const json_t *result, const char *path)
{
    const json_t *value = result;
    char keys[128], *rest = keys;
    snprintf(keys, sizeof keys, "%s", path);
    while (rest)
        value = json_object_get(value, strsep(&rest, "."));
    assert_true(json_is_number(value));
    return json_number_value(value);
}

static inline json_t *good_result_of(struct model_case c)
{
    json_t *result = result_of(c);
    char text[2048];
    if (json_object_get(result, "reason"))
        fail_msg("%s: %s", case_text(&c, text, sizeof text), result_text(result, "reason"));
    return result;
}

static inline double figure_of(struct model_case c, const char *path)
{
    json_t *result = good_result_of(c);
    const double figure = figure_in(result, path);
    json_decref(result);
    return figure;
}

static inline double time_of(struct model_case c)
{
    return figure_of(c, "time_ns.median");
}

struct dice {
    uint64_t seed, thrown;
};

static inline int64_t between(struct dice *dice, int64_t least, int64_t most)
{
    return least + (int64_t)(random_at(dice->seed, dice->thrown++) % (uint64_t)(most - least + 1));
}

/* Each power of two is as likely as the next. */
static inline int64_t of_any_order(struct dice *dice, int64_t least, int64_t most)
{
    const int64_t low = least << between(dice, 0, log2_down(most / least));
    return between(dice, low, smaller(2 * low, most));
}

static inline void set_text(struct model_case *c, const char *settings)
{
    const size_t used = strlen(c->machine);
    snprintf(c->machine + used, sizeof c->machine - used, " %s", settings);
}

static inline void set_number(struct model_case *c, const char *key, int64_t value,
                              const char *unit)
{
    char setting[128];
    snprintf(setting, sizeof setting, "%s=%ld%s", key, (long)value, unit);
    set_text(c, setting);
}

static inline void draw_machine(struct dice *dice, struct model_case *c)
{
    static const char *const topologies[] = {
        "flat",
        "torus",
        "torus network.fold=2x3x2",
        "mesh",
        "ring",
        "fat-tree",
        "torus",
        "fat-tree network.scatter=2.5",
        "dragonfly network.leaf_nodes=2 network.group_leaves=4",
        "dragonfly+ network.leaf_nodes=3 network.group_leaves=3 network.scatter=2"};
    static const char *const placements[] = {"block", "block", "cyclic", "random"};
    static const struct {
        const char *key, *unit;
        int64_t least, most;
    } ranges[] = {
        {"host.overhead", "ns", 50, 2000},
        {"host.reduce_rate", "MB/s", 2000, 40000},
        {"host.copy_rate", "MB/s", 4000, 80000},
        {"host.eager_limit", "", 512, 1 << 20},
        {"host.memory_bandwidth", "GB/s", 10, 400},
        {"host.fetch_latency", "ns", 1, 2000},
        {"nic.rails", "", 1, 4},
        {"nic.engines", "", 1, 6},
        {"nic.gap", "ns", 10, 1000},
        {"network.bandwidth", "MB/s", 500, 25000},
        {"network.latency", "ns", 100, 3000},
        {"network.hop_latency", "ns", 20, 400},
        {"network.mtu", "", 512, 8192},
        {"network.header", "", 8, 128},
        {"network.radix", "", 4, 64},
        {"network.taper", "", 1, 3},
        {"fpga.buffer", "", 4096, 1 << 18},
        {"fpga.clock", "MHz", 100, 500},
        {"switch.buffer", "", 32768, 1 << 20},
        {"switch.clock", "MHz", 100, 1000},
        {"peach.dma_setup", "ns", 200, 3000},
    };
    const char *topology = topologies[between(dice, 0, LENGTH(topologies) - 1)];
    const char *placement = placements[between(dice, 0, LENGTH(placements) - 1)];
    snprintf(c->machine, sizeof c->machine,
             "torus-cluster network.topology=%s network.placement=%s torus.rdma=%s", topology,
             placement, between(dice, 0, 1) ? "true" : "false");
    for (size_t i = 0; i < LENGTH(ranges); i++)
        set_number(c, ranges[i].key, of_any_order(dice, ranges[i].least, ranges[i].most),
                   ranges[i].unit);
    if (between(dice, 0, 4) == 0)
        set_number(c, "host.ranks_per_node", between(dice, 2, 6), "");
}

/* Any schedule of `backend`, with any choices, on any machine, up to `volume` ranks x bytes. */
static inline struct model_case draw_case(const struct backend *backend, uint64_t seed,
                                          int32_t most_ranks, int64_t volume)
{
    struct dice dice = {random_at(seed, 0), 0};
    struct model_case c = {.workload.datatype = DATATYPE_FLOAT, .settings.seed = seed};
    draw_machine(&dice, &c);
    int64_t offers = 1;
    while (backend->implementations[offers].algorithm)
        offers++;
    const struct algorithm *algorithm = NULL;
    do {
        algorithm = backend->implementations[between(&dice, 0, offers - 1)].algorithm;
        c.workload.collective = (enum collective)between(&dice, 0, LAST_MODELLED);
    } while (!algorithm->step || !(algorithm->collectives & 1U << c.workload.collective));

    int used = snprintf(c.backend, sizeof c.backend, "%s:%s", backend->name, algorithm->name);
    for (const struct parameter *p = algorithm->parameters;
         p < algorithm->parameters + PARAMETERS_MAX && p->name; p++) {
        const size_t choice =
            (size_t)between(&dice, 0, (int64_t)larger((int64_t)p->choices.count, 2) - 1);
        if (p->choices.count && names_at(p->choices, choice))
            used += snprintf(c.backend + used, sizeof c.backend - (size_t)used, ":%s=%s", p->name,
                             names_at(p->choices, choice));
        else if (!p->choices.count && choice)
            used += snprintf(c.backend + used, sizeof c.backend - (size_t)used, ":%s=%ld", p->name,
                             (long)(p->quantity == QUANTITY_SIZE
                                        ? of_any_order(&dice, 1024, 65536)
                                        : of_any_order(&dice, p->least, p->most)));
    }
    if (algorithm->adapt || collectives[c.workload.collective].pairing)
        set_number(&c, "host.ranks_per_node", 1, "");
    c.workload.ranks = (int32_t)of_any_order(&dice, 2, most_ranks);
    c.workload.root = (int32_t)between(&dice, 0, c.workload.ranks - 1);
    const int64_t blocks = collective_has_blocks(c.workload.collective) ? c.workload.ranks : 1;
    const int64_t most = larger(volume / c.workload.ranks / blocks / 4, 1);
    if (c.workload.collective != COLLECTIVE_BARRIER)
        c.workload.bytes =
            4 * of_any_order(&dice, between(&dice, 0, 5) ? larger(most / 64, 1) : 1, most);
    return c;
}

#endif
