#include "bench/cli/dry_run.h"

#include "bench/backends/prediction.h"
#include "bench/cli/command.h"
#include "common/parallel.h"
#include "reports/markup.h"
#include "reports/result.h"

enum {
    BATCH = 256 /* cases that are estimated side by side, and then printed */
};

struct batch {
    const struct runner *runner;
    size_t first, count, threads;
    struct wait {
        bool runs;
        double seconds;
        struct error reason; /* why it does not run */
    } wait[BATCH];
};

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
        *seconds = prediction_seconds(&prediction);
    *error = prediction.error;
    prediction_close(&prediction);
    return prediction.status;
}

static void estimate_share(void *context, size_t thread)
{
    struct batch *batch = context;
    const struct runner *runner = batch->runner;
    for (size_t i = thread; i < batch->count; i += batch->threads) {
        struct wait *wait = &batch->wait[i];
        wait->seconds = 0;
        wait->runs = !runner->store->cases[batch->first + i].result &&
                     estimate(&runner->experiment->cases[batch->first + i], &wait->seconds,
                              &wait->reason) == 0;
    }
}

static void print_case(FILE *stream, const struct experiment *experiment, size_t index,
                       const struct wait *wait)
{
    static const char *const keys[] = {"machine", "shape", "datatype", "op", "root"};
    const struct bench_case *one = &experiment->cases[index];
    json_t *result = case_result(experiment, index), *details = json_object();
    for (size_t i = 0; i < LENGTH(keys); i++)
        json_object_set(details, keys[i], json_object_get(result, keys[i]));
    json_object_update(details, one->instance->set);
    json_object_update(details, json_object_get(result, "conditions"));
    fprintf(stream, "%9s  %s ",
            wait->runs ? units_format_digits(wait->seconds * 1e9, QUANTITY_TIME, 2).text : "-",
            result_text(result, "source"));
    markup_text.escape(stream, case_name(one).text);
    fputc(';', stream);
    print_members(stream, details);
    if (!wait->runs) {
        result_set_error(result, &wait->reason);
        fprintf(stream, "; %s: ", result_text(result, "status"));
        markup_text.escape(stream, wait->reason.text);
    }
    fputc('\n', stream);
    json_decref(details);
    json_decref(result);
}

/* Prints the batch of cases from `first` on, and returns their time in seconds. Planning a large
 * case takes as long as a tenth of a second, so it uses the threads that modelling would. */
static double print_batch(FILE *stream, const struct runner *runner, size_t first)
{
    struct batch batch = {runner, first,
                          .count =
                              (size_t)smaller((int64_t)(runner->experiment->count - first), BATCH)};
    batch.threads = runner->jobs > 0 ? (size_t)runner->jobs : batch.count;
    parallel_for(batch.threads, estimate_share, &batch);
    double seconds = 0;
    for (size_t i = 0; i < batch.count; i++) {
        if (!runner->store->cases[first + i].result)
            print_case(stream, runner->experiment, first + i, &batch.wait[i]);
        seconds += batch.wait[i].seconds;
    }
    return seconds;
}

void dry_run_print(FILE *stream, const struct runner *runner)
{
    const struct experiment *experiment = runner->experiment;
    const size_t done = runner->store->done, count = experiment->count - done;
    double seconds = 0;
    fprintf(stream, "%9s  case\n", "to wait");
    for (size_t first = 0; first < experiment->count; first += BATCH)
        seconds += print_batch(stream, runner, first);
    fprintf(stream, "%zu case%s", count, count == 1 ? "" : "s");
    if (done > 0)
        fprintf(stream, ", after %zu that are done", done);
    fprintf(stream, "; estimated time %s, if taken one after another\n",
            units_format_digits(seconds * 1e9, QUANTITY_TIME, 2).text);
    command_warn_of(experiment->document);
}
