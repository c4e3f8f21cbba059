#include "bench/cli/dry_run.h"

#include "bench/backends/prediction.h"
#include "bench/cli/command.h"
#include "reports/markup.h"
#include "reports/result.h"

static void print_members(FILE *stream, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        fputc(' ', stream);
        markup_text.escape(stream, key);
        fputc('=', stream);
        if (json_is_string(value))
            markup_text.escape(stream, json_string_value(value));
        else
            json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
    }
}

/* Fails if the case would not run. */
static int estimate(const struct bench_case *one, double *seconds, struct error *error)
{
    if (case_admit(one, error) < 0)
        return -1;
    if (case_is_measured(one)) {
        *seconds = (double)one->settings->launches *
                   measure_estimate_seconds(&one->workload, &one->settings->measure);
        return 0;
    }
    struct prediction prediction;
    if (prediction_open(&prediction, one, NULL) == 0)
        *seconds = effort_seconds(prediction.effort);
    *error = prediction.error;
    prediction_close(&prediction);
    return prediction.status;
}

/* Prints a case, and returns its time in seconds. */
static double print_case(FILE *stream, const struct experiment *experiment, size_t index)
{
    static const char *const keys[] = {"machine", "shape", "datatype", "op", "root"};
    const struct bench_case *one = &experiment->cases[index];
    struct error reason;
    double seconds = 0;
    const bool runs = estimate(one, &seconds, &reason) == 0;

    json_t *result = case_result(experiment, index), *details = json_object();
    for (size_t i = 0; i < LENGTH(keys); i++)
        json_object_set(details, keys[i], json_object_get(result, keys[i]));
    json_object_update(details, one->instance->set);
    json_object_update(details, json_object_get(result, "conditions"));
    fprintf(stream, "%9s  %s ",
            runs ? units_format_digits(seconds * 1e9, QUANTITY_TIME, 2).text : "-",
            result_text(result, "source"));
    markup_text.escape(stream, case_name(one).text);
    fputc(';', stream);
    print_members(stream, details);
    if (!runs) {
        result_set_error(result, &reason);
        fprintf(stream, "; %s: ", result_text(result, "status"));
        markup_text.escape(stream, reason.text);
    }
    fputc('\n', stream);
    json_decref(details);
    json_decref(result);
    return seconds;
}

void dry_run_print(FILE *stream, const struct runner *runner)
{
    const struct experiment *experiment = runner->experiment;
    const size_t done = runner->store->done, count = experiment->count - done;
    double seconds = 0;
    fprintf(stream, "%9s  case\n", "to wait");
    for (size_t i = 0; i < experiment->count; i++)
        if (!runner->store->cases[i].result)
            seconds += print_case(stream, experiment, i);
    fprintf(stream, "%zu case%s", count, count == 1 ? "" : "s");
    if (done > 0)
        fprintf(stream, ", after %zu that are done", done);
    fprintf(stream, "; estimated time %s, if taken one after another\n",
            units_format_digits(seconds * 1e9, QUANTITY_TIME, 2).text);
    command_warn_of(experiment->document);
}
