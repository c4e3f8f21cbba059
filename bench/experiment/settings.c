#include "bench/experiment/settings.h"

#include "bench/rtl/rtl.h"
#include "collectors/counters.h"
#include "reports/result.h"

#include <stdlib.h>

enum {
    MOST_LAUNCHES = 1000,
};

#define MEASURED_CASES "measured cases (--machine local)"
#define ADAPTIVE_CASES "measured cases without --iterations, other than pairs"
#define MODELLED_CASES "modelled cases (see --machine)"

/* The options that bear on only some cases, and those that multiply the variants. */
static const struct scope {
    const char *name;
    const char *cases;
    unsigned traits; /* any of these; 0 for every case */
    bool varies;
    bool essential; /* results without it would mislead, so that ignoring it is an error */
} scopes[] = {
    {"datatype", "collectives that reduce", .traits = TRAIT_REDUCES, .varies = true},
    {"op", "collectives that reduce", .traits = TRAIT_REDUCES, .varies = true},
    {"root", "collectives with a root", .traits = TRAIT_ROOTED, .varies = true},
    {"imbalance", "allgatherv and alltoallv", .traits = TRAIT_UNEVEN, .varies = true,
     .essential = true},
    {"sync", MEASURED_CASES, .traits = TRAIT_MEASURED, .varies = true},
    {"buffers", MEASURED_CASES, .traits = TRAIT_MEASURED, .varies = true},
    {"mode", MEASURED_CASES, .traits = TRAIT_MEASURED, .varies = true},
    {"detail", MODELLED_CASES, .traits = TRAIT_MODELLED, .varies = true},
    {"memory", "collectives that move data", .traits = TRAIT_MODELLED | TRAIT_SIZED, .varies = true,
     .essential = true},
    {"noise", MODELLED_CASES, .traits = TRAIT_MODELLED, .varies = true, .essential = true},
    {"groups", "collectives other than multi-bandwidth and pairs", .traits = TRAIT_GROUPED,
     .varies = true},
    {"skew", .traits = 0, .varies = true},
    {"sizes", "collectives that move data", .traits = TRAIT_SIZED},
    {"iterations", "measured cases, and modelled ones under random skew or noise",
     .traits = TRAIT_SAMPLED},
    {"precision", ADAPTIVE_CASES, .traits = TRAIT_ADAPTIVE},
    {"max-time", ADAPTIVE_CASES, .traits = TRAIT_ADAPTIVE},
    {"in-place", "measured collectives with an input apart from the output",
     .traits = TRAIT_TWO_BUFFERS},
    {"rounds", "--collective pairs", .traits = TRAIT_PAIRS},
    {"launches", MEASURED_CASES, .traits = TRAIT_MEASURED},
    {"counters", MEASURED_CASES, .traits = TRAIT_MEASURED},
    {"rank-map", MEASURED_CASES, .traits = TRAIT_MEASURED},
    {"shortcuts", MODELLED_CASES, .traits = TRAIT_MODELLED},
    {"max-events", MODELLED_CASES, .traits = TRAIT_MODELLED},
};

static bool bears_on(const struct scope *scope, unsigned traits)
{
    return !scope->traits || scope->traits & traits;
}

/* The traits that do not depend on the variant. */
static unsigned fixed_traits(enum collective collective, bool measured)
{
    const bool two_buffers =
        !collectives[collective].one_buffer && !collectives[collective].pairing;
    return (measured ? TRAIT_MEASURED : TRAIT_MODELLED) |
           (!collectives[collective].empty ? TRAIT_SIZED : 0) |
           (collectives[collective].reduces ? TRAIT_REDUCES : 0) |
           (collectives[collective].pairing <= PAIRING_ROOT ? TRAIT_GROUPED : 0) |
           (collective == COLLECTIVE_PAIRS ? TRAIT_PAIRS : 0) |
           (collectives[collective].rooted ? TRAIT_ROOTED : 0) |
           (collectives[collective].uneven ? TRAIT_UNEVEN : 0) |
           (measured && two_buffers ? TRAIT_TWO_BUFFERS : 0);
}

int64_t variant_count(const json_t *values, enum collective collective, bool measured)
{
    int64_t count = 1;
    for (const struct scope *scope = scopes; scope < scopes + LENGTH(scopes); scope++)
        if (scope->varies && bears_on(scope, fixed_traits(collective, measured)))
            count = smaller(
                count * larger((int64_t)json_array_size(json_object_get(values, scope->name)), 1),
                INT32_MAX);
    return count;
}

/* The values that bear on a case, with one item in place of each list that varies. */
static json_t *choose(const json_t *values, unsigned traits, int64_t index)
{
    json_t *chosen = json_object();
    for (size_t i = LENGTH(scopes); i-- > 0;) {
        const json_t *items = json_object_get(values, scopes[i].name);
        const int64_t count = (int64_t)json_array_size(items);
        if (scopes[i].varies && bears_on(&scopes[i], traits) && count > 0) {
            json_object_set(chosen, scopes[i].name, json_array_get(items, (size_t)(index % count)));
            index /= count;
        }
    }
    return chosen;
}

/* An option that does not bear on the case keeps its first choice. */
static int choice_of(const json_t *chosen, const char *name, struct names choices)
{
    return (int)larger(option_choice(chosen, name, choices), 0);
}

/* "N", "N:block" or "N:stride" */
static int read_groups(const char *text, struct grouping *groups, struct error *error)
{
    char *rest = NULL;
    const long count = strtol(text, &rest, 10);
    const bool strided = names_equal(rest, ":stride");
    if (count < 1 || count > SHAPE_MAX_POINTS ||
        !(strided || !*rest || names_equal(rest, ":block")))
        return error_input(
            error, "--groups: '%.200s' is not a number of groups such as 4, 4:block or 4:stride",
            text);
    *groups = (struct grouping){(int32_t)count, strided};
    return 0;
}

static int read_chosen(const json_t *chosen, struct variant *variant, struct error *error)
{
    struct measure_settings *measure = &variant->settings.measure;
    struct model_settings *model = &variant->settings.model;
    variant->workload.datatype = (enum datatype)choice_of(chosen, "datatype", NAMES(datatypes));
    variant->workload.op = (enum op)choice_of(chosen, "op", NAMES(op_names));
    measure->sync = (enum sync)choice_of(chosen, "sync", NAMES(sync_names));
    measure->buffers = (enum buffers)choice_of(chosen, "buffers", NAMES(buffers_names));
    measure->mode = (enum mode)choice_of(chosen, "mode", NAMES(mode_names));
    model->detail = (enum model_detail)choice_of(chosen, "detail", NAMES(detail_names));
    model->emulator = &rtl_emulator;
    measure->gpu_memory = model->gpu_memory = choice_of(chosen, "memory", NAMES(memory_names));

    const char *skew = variant->settings.skew = option_text(chosen, "skew");
    const char *noise = variant->settings.noise = option_text(chosen, "noise");
    if (skew && skew_parse(skew, &model->skew, error) < 0)
        return error_context(error, "--skew");
    if (noise && noise_parse(noise, &model->noise, error) < 0)
        return error_context(error, "--noise");
    measure->skew = model->skew;
    const char *groups = option_text(chosen, "groups");
    if (groups && read_groups(groups, &measure->groups, error) < 0)
        return -1;

    double *imbalance = &variant->workload.imbalance;
    if (option_quantity(chosen, "imbalance", QUANTITY_NUMBER, imbalance, error) < 0)
        return -1;
    if (option_text(chosen, "imbalance") && *imbalance < 1)
        return error_input(
            error, "--imbalance: '%s' must be at least 1, as it is the largest block over the mean",
            option_text(chosen, "imbalance"));

    int64_t root = 0;
    measure->rotate_root =
        option_text(chosen, "root") && names_equal(option_text(chosen, "root"), "rotate");
    if (!measure->rotate_root &&
        option_whole(chosen, "root", QUANTITY_COUNT, 0, SHAPE_MAX_POINTS - 1, &root, error) < 0)
        return -1;
    variant->workload.root = (int32_t)root;
    return 0;
}

static int read_fixed(const json_t *values, struct variant *variant, struct error *error)
{
    struct measure_settings *measure = &variant->settings.measure;
    struct model_settings *model = &variant->settings.model;
    int64_t seed = 0;
    const struct {
        const char *name;
        enum quantity quantity;
        int64_t least, most, *value;
    } wholes[] = {
        {"iterations", QUANTITY_COUNT, 1, MEASURE_MAX_ITERATIONS, &measure->iterations},
        {"rounds", QUANTITY_COUNT, 1, SHAPE_MAX_POINTS, &measure->rounds},
        {"seed", QUANTITY_COUNT, 0, INT64_C(1) << 53, &seed},
        {"launches", QUANTITY_COUNT, 1, MOST_LAUNCHES, &variant->settings.launches},
        {"max-events", QUANTITY_COUNT, 1, INT64_C(1) << 53, &model->max_events},
        {"max-memory", QUANTITY_SIZE, 1, INT64_C(1) << 50, &measure->max_memory_bytes},
    };
    for (size_t i = 0; i < LENGTH(wholes); i++)
        if (option_whole(values, wholes[i].name, wholes[i].quantity, wholes[i].least,
                         wholes[i].most, wholes[i].value, error) < 0)
            return -1;
    if (option_quantity(values, "precision", QUANTITY_SHARE, &measure->precision, error) < 0 ||
        option_time(values, "max-time", &measure->max_time_ns, error) < 0)
        return -1;
    if (measure->precision <= 0 || measure->precision > 1)
        return error_input(error, "--precision: '%s' must be above 0%% and at most 100%%",
                           option_text(values, "precision"));

    measure->check = (enum check_level)choice_of(values, "check", NAMES(check_level_names));
    measure->seed = (uint64_t)seed;
    measure->counters = json_object_get(values, "counters");
    measure->in_place = option_flag(values, "in-place") && variant->traits & TRAIT_TWO_BUFFERS;
    model->check = measure->check;
    model->no_shortcuts = choice_of(values, "shortcuts", NAMES(shortcuts_names));
    model->seed = measure->seed;
    model->iterations = measure->iterations;
    if (measure->max_memory_bytes)
        model->max_memory_bytes = measure->max_memory_bytes;
    return 0;
}

int variant_read(const json_t *values, enum collective collective, bool measured, int64_t index,
                 struct variant *variant, struct error *error)
{
    *variant = (struct variant){
        .workload.collective = collective,
        .settings.model.max_events = MODEL_DEFAULT_MAX_EVENTS,
        .settings.model.max_memory_bytes = MODEL_DEFAULT_MAX_MEMORY_BYTES,
        .traits = fixed_traits(collective, measured),
    };
    json_t *chosen = choose(values, variant->traits, index);
    int status = read_chosen(chosen, variant, error);
    if (status == 0)
        status = read_fixed(values, variant, error);
    json_decref(chosen);

    const struct model_settings *model = &variant->settings.model;
    if (measured || model->skew.kind > SKEW_LATE || model->noise.period_ns > 0)
        variant->traits |= TRAIT_SAMPLED;
    if (measured && !variant->settings.measure.iterations && collective != COLLECTIVE_PAIRS)
        variant->traits |= TRAIT_ADAPTIVE;
    if (!measured)
        variant->settings.launches = 1;
    const struct workload *workload = &variant->workload;
    if (status == 0 && !reduction_find(workload->datatype, workload->op))
        return error_input(error,
                           "--op %s is bitwise and --datatype %s is not an integer; give "
                           "--datatype int32, for example",
                           op_names[workload->op], datatypes[workload->datatype].name);
    return status;
}

int settings_check(const json_t *values, struct error *error)
{
    for (const struct scope *scope = scopes; scope < scopes + LENGTH(scopes); scope++) {
        const json_t *items = scope->varies ? json_object_get(values, scope->name) : NULL;
        for (size_t i = 0; i < json_array_size(items); i++) {
            struct variant unused = {0};
            json_t *chosen = json_pack("{sO}", scope->name, json_array_get(items, i));
            const int status = read_chosen(chosen, &unused, error);
            json_decref(chosen);
            if (status < 0)
                return -1;
        }
    }
    struct variant unused = {0};
    if (read_fixed(values, &unused, error) < 0)
        return -1;
    if (unused.settings.measure.counters &&
        counters_validate(unused.settings.measure.counters, error) < 0)
        return error_context(error, "--counters");
    return 0;
}

int settings_prune(json_t *runs, const unsigned *traits, json_t *document, struct error *error)
{
    json_t *presets = options_complete(settings_table, NULL);
    int status = 0;
    for (const struct scope *scope = scopes; scope < scopes + LENGTH(scopes); scope++) {
        bool asked = false, used = false;
        for (size_t i = 0; i < json_array_size(runs); i++) {
            json_t *values = json_array_get(runs, i);
            const json_t *value = json_object_get(values, scope->name);
            const bool unusual = value && !json_equal(value, json_object_get(presets, scope->name));
            asked = asked || unusual;
            if (bears_on(scope, traits[i]))
                used = used || unusual;
            else
                json_object_del(values, scope->name);
        }
        if (asked && !used && scope->essential)
            status = error_input(error, "--%s applies only to %s", scope->name, scope->cases);
        else if (asked && !used)
            result_warn(document, "--%s had no effect and is not recorded: it applies only to %s",
                        scope->name, scope->cases);
    }
    json_decref(presets);
    return status;
}
