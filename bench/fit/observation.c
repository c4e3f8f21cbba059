#include "bench/fit/observation.h"

#include "reports/dataset.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_VECTOR_BYTES = 16 << 10,
};

#define CASE_FIELDS (~(FIELD(FIELD_FILE) | FIELD(FIELD_LABEL) | FIELD(FIELD_REPEAT)))

/* Conditions under which a time is not that of one blocking call which all enter together. */
static const struct {
    const char *key, *usual;
} usual_conditions[] = {
    {"mode", "blocking"}, {"skew", "none"}, {"noise", "none"},
    {"size", ""},         {"groups", ""},   {"layout", ""},
};

struct observation_reader {
    struct pool *pool;
    const struct machine *machine;
    bool real, uncrowded; /* some results are not modelled; some do not take turns on one node */
    bool apart;           /* the ranks of one node stand for nodes */
    uint32_t scheduled;   /* a bit for each collective that has results of a known algorithm */
    json_t *reasons;      /* {"why some were left out": how many} */
};

/* "nodes" or "ranks_per_node", as they were measured or as a log states them; otherwise 0. */
static int64_t placed_count(const struct record *record, const char *key)
{
    if (!record_is(record, FIELD_SOURCE, "imported"))
        return json_integer_value(record_detail(record, "measurement", key));
    const json_int_t stated = json_integer_value(json_object_get(record->json, key));
    const json_int_t other = json_integer_value(
        json_object_get(record->json, strcmp(key, "nodes") == 0 ? "ranks_per_node" : "nodes"));
    if (stated > 0 || other <= 0)
        return larger(stated, 0);
    return divide_up(json_integer_value(json_object_get(record->json, "ranks")), other);
}

static bool is_placed(const struct record *record, const char *placement)
{
    return strcmp(result_text(json_object_get(record->json, "measurement"), "placement"),
                  placement) == 0;
}

/* Across nodes, ranks may wait for the network and not for each other's turn. */
static bool is_crowded(const struct record *record)
{
    return json_is_true(record_detail(record, "measurement", "oversubscribed")) &&
           placed_count(record, "nodes") == 1;
}

static int read_conditions(const struct observation_reader *reader, struct observation *observation,
                           struct error *error)
{
    const struct record *record = observation->record;
    json_t *conditions = json_object_get(record->json, "conditions");
    if (reader->real && record_is(record, FIELD_SOURCE, "modelled"))
        return error_unsupported(error, "they are modelled, and others are real");
    if (reader->uncrowded && is_crowded(record))
        return error_unsupported(error, "their ranks outnumbered the cores");
    for (size_t i = 0; i < LENGTH(usual_conditions); i++) {
        const char *key = usual_conditions[i].key;
        const char *value = dataset_json_text(reader->pool, json_object_get(conditions, key));
        if (*value && strcmp(value, usual_conditions[i].usual) != 0)
            return error_unsupported(error, "they ran with %s=%s", key, value);
    }
    if (strcmp(result_text(conditions, "sync"), "none") == 0 &&
        !record_is(record, FIELD_COLLECTIVE, collectives[COLLECTIVE_PINGPONG].name))
        return error_unsupported(error, "their calls overlapped (sync=none)");
    const char *memory = result_text(conditions, "memory");
    observation->gpu_memory = *memory && strcmp(memory, "host") != 0;

    while (observation->statistic <= STATISTIC_MIN &&
           !(record_time(record, observation->statistic) > 0))
        observation->statistic++;
    if (observation->statistic > STATISTIC_MIN)
        return error_unsupported(error, "they have no median, mean or minimum above 0");
    return 0;
}

static const struct implementation *find_schedule(const struct backend *backend, const char *name)
{
    for (const struct implementation *implementation = backend->implementations;
         implementation->algorithm; implementation++)
        if (implementation->algorithm->step && names_equal(implementation->algorithm->name, name))
            return implementation;
    return NULL;
}

/* A log that names no backend is imported as the host's, so the algorithm has the last word. NCCL
 * is to the model a host's library whose buffers are on GPUs. */
static int read_spec(const struct observation_reader *reader, struct observation *observation,
                     struct error *error)
{
    const struct record *record = observation->record;
    struct backend_spec *spec = &observation->spec;
    json_t *options = json_object_get(record->json, "options");
    const char *name = json_object_get(options, "force") ? result_text(options, "force")
                                                         : record_text(record, FIELD_ALGORITHM);
    const bool unknown = !*name || names_equal(name, "library") || names_equal(name, "auto");
    const bool host = record_is(record, FIELD_BACKEND, host_backend.name) ||
                      record_is(record, FIELD_BACKEND, "nccl");
    for (const struct backend *const *backend = backends; *backend; backend++) {
        const bool named =
            *backend == &host_backend ? host : record_is(record, FIELD_BACKEND, (*backend)->name);
        const struct implementation *implementation = find_schedule(*backend, name);
        if (!spec->backend && (implementation ? named || host : named && unknown)) {
            spec->backend = *backend;
            spec->implementation = implementation;
        }
    }
    if (!spec->backend)
        return error_unsupported(error, "%s:%s has no schedule to model",
                                 record_text(record, FIELD_BACKEND), name);
    spec->choice = spec->implementation ? SPEC_NAMED : SPEC_AUTO;
    spec->label =
        pool_format(reader->pool, "%s:%s", spec->backend->name,
                    spec->implementation ? spec->implementation->algorithm->name : "auto");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(spec->implementation ? options : NULL, key, value)
        if (spec_parameter(spec->backend, spec->implementation, key) &&
            spec_add_option(reader->pool, spec, key, dataset_json_text(reader->pool, value),
                            error) < 0)
            return -1;
    return 0;
}

static void add_option(struct pool *pool, struct observation *observation,
                       struct option_value option)
{
    if (!options_find(observation->spec.options, option.key))
        POOL_APPEND(pool, observation->spec.options) = option;
}

static int read_workload(struct observation *observation, struct error *error)
{
    const struct record *record = observation->record;
    struct workload *workload = &observation->workload;
    const char *name = record_text(record, FIELD_COLLECTIVE);
    const int collective = names_index(NAMES(collectives), name);
    const int datatype = names_index(NAMES(datatypes), record_text(record, FIELD_DATATYPE));
    const json_int_t root = json_integer_value(json_object_get(record->json, "root"));
    *workload = (struct workload){
        .collective = (enum collective)larger(collective, 0),
        .ranks = (int32_t)json_integer_value(json_object_get(record->json, "ranks")),
        .bytes = json_integer_value(json_object_get(record->json, "bytes")),
        .datatype = datatype < 0 ? DATATYPE_FLOAT : (enum datatype)datatype,
        .op = (enum op)larger(names_index(NAMES(op_names), record_text(record, FIELD_OP)), 0),
    };
    if (workload->ranks < 2)
        return error_unsupported(error, "they have only one rank");
    if (workload->bytes > INT64_C(1) << 40)
        return error_unsupported(error, "their messages are too long to model");
    workload->root = root > 0 && root < workload->ranks ? (int32_t)root : 0;
    if (workload->bytes % datatypes[workload->datatype].bytes != 0)
        workload->datatype = DATATYPE_INT8;
    if (collective < 0 || COLLECTIVES_IRREGULAR & 1U << collective)
        return error_unsupported(error, "the model has no %s", name);
    if (collectives[collective].pairing && !observation_is_pair(observation))
        return error_unsupported(error, "%s is not a test of one link, one way at a time", name);
    if (workload->bytes == 0 && !collectives[workload->collective].empty &&
        !observation_is_pair(observation))
        return error_unsupported(error, "a library need send nothing for a collective of 0 B");
    const char *shape = record_text(record, FIELD_SHAPE);
    return *shape ? shape_parse(shape, &workload->shape, error) : 0;
}

/* Where a log does not say where its ranks were, a pair is taken to span the network. */
static void read_placement(const struct observation_reader *reader, struct observation *observation)
{
    const struct record *record = observation->record;
    const int64_t measured = placed_count(record, "ranks_per_node");
    observation->ranks_per_node = reader->machine->host.ranks_per_node;
    observation->placement = reader->machine->network.placement;
    if (reader->apart || is_placed(record, "uneven") ||
        (observation_is_pair(observation) && record_is(record, FIELD_SOURCE, "imported") &&
         measured == 0)) {
        observation->ranks_per_node = 1;
    } else if (measured > 0) {
        observation->ranks_per_node = smaller(measured, observation->workload.ranks);
        if (measured > 1) {
            observation->placement =
                is_placed(record, "cyclic") ? PLACEMENT_CYCLIC : PLACEMENT_BLOCK;
            observation->workload.shape = (struct shape){0}; /* its points were ranks, not nodes */
        }
    }
}

/* A measured pair that is not recorded as spanning nodes is the root and the next rank. */
static void read_pair(struct pool *pool, struct observation *observation)
{
    const struct record *record = observation->record;
    const bool remote = json_is_true(json_object_get(record->json, "between_nodes"));
    if (observation_is_pair(observation) && !remote)
        add_option(pool, observation, (struct option_value){.key = "peer", .text = "next"});
    observation->between_nodes =
        remote || observation->placement != PLACEMENT_BLOCK ||
        (observation->workload.root + 1) % observation->ranks_per_node == 0;
}

struct observation observation_typical(const struct observation *like,
                                       const struct machine *machine, int32_t nodes, bool reduces,
                                       int64_t bytes)
{
    const char *algorithm = !reduces                    ? "binomial"
                            : bytes > LONG_VECTOR_BYTES ? "rabenseifner"
                                                        : "recursive-doubling";
    const int64_t per_node = smaller(machine->host.ranks_per_node, nodes);
    struct observation typical = {
        .spec = {algorithm, &host_backend, find_schedule(&host_backend, algorithm),
                 .choice = SPEC_NAMED},
        .workload = {reduces ? COLLECTIVE_ALLREDUCE : COLLECTIVE_BCAST, nodes * (int32_t)per_node,
                     .bytes = bytes, .datatype = DATATYPE_FLOAT},
        .ranks_per_node = per_node,
        .gpu_memory = like->gpu_memory,
    };
    struct error unused;
    observation_prepare(&typical, machine, &unused);
    return typical;
}

static int read_observation(const struct observation_reader *reader,
                            struct observation *observation, struct error *error)
{
    if (read_conditions(reader, observation, error) < 0 ||
        read_spec(reader, observation, error) < 0 || read_workload(observation, error) < 0)
        return -1;
    const enum collective collective = observation->workload.collective;
    observation->guessed = !observation->spec.implementation && !observation_is_pair(observation);
    if (observation->guessed && reader->scheduled >> collective & 1)
        return error_unsupported(error, "a library chose their algorithm, and others name theirs");
    const struct backend_spec *spec = &observation->spec;
    observation->name = pool_format(
        reader->pool, "%s %s", record_text(observation->record, FIELD_COLLECTIVE),
        observation_is_pair(observation) && spec->backend == &host_backend ? "host:direct"
                                                                           : spec->label);
    read_placement(reader, observation);
    read_pair(reader->pool, observation);
    return observation_prepare(observation, reader->machine, error);
}

int observation_of_prediction(struct pool *pool, const struct record *record,
                              const struct machine *machine, struct observation *observation,
                              struct error *error)
{
    const struct observation_reader reader = {pool, .machine = machine};
    const json_t *settings = json_object_get(record->input->document, "settings");
    const char *seed = dataset_json_text(pool, json_object_get(settings, "seed"));
    *observation = (struct observation){
        .record = record,
        .ranks_per_node = machine->host.ranks_per_node,
        .placement = machine->network.placement,
        .seed = strtoull(seed, NULL, 10),
        .time_ns = record->time.median,
    };
    if (read_conditions(&reader, observation, error) < 0 ||
        spec_parse(pool, record->label, &observation->spec, error) < 0 ||
        read_workload(observation, error) < 0)
        return -1;
    return observation_prepare(observation, machine, error);
}

static void read_times(struct pool *pool, struct records repeats, struct observation *observation)
{
    for (size_t i = 0; i < repeats.count; i++) {
        const double time_ns = record_time(repeats.at[i], observation->statistic);
        if (time_ns > 0)
            POOL_APPEND(pool, observation->repeats) = time_ns;
    }
    observation->time_ns = statistics_median(observation->repeats.at, observation->repeats.count);
}

static void add_case(struct observation_reader *reader, struct records repeats,
                     struct observations *all)
{
    struct observation observation = {.record = repeats.at[0]};
    struct error error;
    if (read_observation(reader, &observation, &error) < 0) {
        const json_int_t before = json_integer_value(json_object_get(reader->reasons, error.text));
        json_object_set_new_nocheck(reader->reasons, error.text,
                                    json_integer(before + (json_int_t)repeats.count));
        return;
    }
    read_times(reader->pool, repeats, &observation);
    POOL_APPEND(reader->pool, *all) = observation;
    if (observation.spec.implementation && observation.spec.backend == &host_backend)
        reader->scheduled |= 1U << observation.workload.collective;
    if (placed_count(observation.record, "nodes") > 1 &&
        observation.ranks_per_node > all->ranks_per_node) {
        all->ranks_per_node = observation.ranks_per_node;
        all->placement = observation.placement;
    }
}

/* Results that agree in all fields are still unlike if their ranks lay on the nodes differently. */
static void add_cases(struct observation_reader *reader, struct records rest,
                      struct observations *all)
{
    while (rest.count > 0) {
        struct records same = {0}, other = {0};
        POOL_APPEND(reader->pool, same) = rest.at[0];
        for (size_t i = 1; i < rest.count; i++)
            if (placed_count(rest.at[i], "nodes") == placed_count(rest.at[0], "nodes"))
                POOL_APPEND(reader->pool, same) = rest.at[i];
            else
                POOL_APPEND(reader->pool, other) = rest.at[i];
        add_case(reader, same, all);
        rest = other;
    }
}

static void add_notes(const struct observation_reader *reader, struct observations *all)
{
    bool guessed = false, irregular = false;
    for (const struct observation *one = all->at; one < all->at + all->count; one++) {
        guessed |= one->guessed;
        irregular |= is_placed(one->record, "uneven");
    }
    if (irregular)
        texts_add(reader->pool, &all->notes,
                  "ranks lay unevenly on their nodes, so each stands for a node; start as many "
                  "on each");
    if (guessed)
        texts_add(reader->pool, &all->notes,
                  "a library's own algorithm is unknown, and is modelled by `auto`");
    const char *reason = NULL;
    json_t *count = NULL;
    json_object_foreach(reader->reasons, reason, count)
        texts_add(reader->pool, &all->notes, "left out %lld of the results: %s",
                  json_integer_value(count), reason);
}

struct observations observations_of(struct pool *pool, struct records records,
                                    const struct machine *machine)
{
    struct observation_reader reader = {pool, machine, .reasons = json_object()};
    struct records timed = {0};
    bool one_node = false, several = false;
    for (size_t i = 0; i < records.count; i++) {
        const struct record *record = records.at[i];
        const bool real = !record_is(record, FIELD_SOURCE, "modelled");
        if (!record->ok)
            continue;
        POOL_APPEND(pool, timed) = records.at[i];
        reader.real |= real;
        reader.uncrowded |= real && !is_crowded(record);
        one_node |= placed_count(record, "nodes") == 1;
        several |= real && placed_count(record, "nodes") != 1;
    }
    reader.apart = one_node && !several && machine->host.ranks_per_node == 1;

    /* Known algorithms go first, so that a library's results can give way to them. */
    struct observations all = {.one_node = reader.apart};
    const struct groups cases = records_group(pool, timed, CASE_FIELDS);
    for (int library = 0; library < 2; library++)
        for (size_t i = 0; i < cases.count; i++)
            if (record_is(cases.at[i].at[0], FIELD_ALGORITHM, "library") == library)
                add_cases(&reader, cases.at[i], &all);
    add_notes(&reader, &all);
    json_decref(reader.reasons);
    return all;
}
