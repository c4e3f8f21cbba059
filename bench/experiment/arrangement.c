#include "bench/experiment/arrangement.h"

#include "reports/label.h"
#include "reports/report.h"
#include "reports/result.h"

const char *const arrangement_keys[3] = {"baseline", "by", "axis"};

/* Finds the label that --baseline means, however it is spelt, and records it. */
static int record_baseline(struct experiment *experiment, const char *given, struct error *error)
{
    struct backend_spec meant;
    const bool parsed = spec_parse(&experiment->pool, given, &meant, error) == 0;
    const char *baseline = NULL, *labels[SPECS_MAX] = {0};
    size_t count = 0;
    bool swept = false; /* it names a sweep, without its swept keys */
    for (size_t i = 0; i < experiment->count; i++) {
        const struct backend_spec *spec = experiment->cases[i].spec;
        const bool exact = strcmp(spec->label, parsed ? meant.label : given) == 0;
        const bool alias =
            parsed && spec->backend == meant.backend && spec_same_options(spec, &meant) &&
            (meant.choice == SPEC_BARE || spec->implementation == meant.implementation);
        if (exact || (alias && !baseline))
            baseline = spec->label;
        swept |= parsed && label_extends(spec->label, meant.label);
        if (count < LENGTH(labels) && names_index(NAMES(labels), spec->label) < 0)
            labels[count++] = spec->label;
    }
    if (!baseline && swept)
        baseline = meant.label;
    const int found = baseline ? 0 : names_find(NAMES(labels), "--baseline", given, error);
    if (found < 0)
        return -1;
    baseline = baseline ? baseline : labels[found];
    return json_object_set_new(json_object_get(experiment->document, "settings"), "baseline",
                               json_string(baseline));
}

/* Records --by and --axis, and tries them on results that have no times yet. */
static int record_keys(const struct experiment *experiment, json_t *by, json_t *axis,
                       struct error *error)
{
    json_t *settings = json_object_get(experiment->document, "settings");
    json_object_set(settings, "by", by);
    json_object_set(settings, "axis", axis);
    json_t *rehearsal = json_deep_copy(experiment->document);
    const struct error reason = {ERROR_LIMIT, "not yet run"};
    for (size_t i = 0; i < experiment->count; i++) {
        json_t *result = case_result(experiment, i);
        result_set_error(result, &reason);
        json_array_append_new(json_object_get(rehearsal, "results"), result_pack(result));
        json_decref(result);
    }
    const int status = report_check(rehearsal, error);
    json_decref(rehearsal);
    return status;
}

int arrangement_record(struct experiment *experiment, const json_t *values, struct error *error)
{
    const char *baseline = option_text(values, "baseline");
    json_t *by = json_object_get(values, "by"), *axis = json_object_get(values, "axis");
    if (baseline && record_baseline(experiment, baseline, error) < 0)
        return -1;
    return by || axis ? record_keys(experiment, by, axis, error) : 0;
}
