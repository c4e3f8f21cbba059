/* collbench explain: where the time of one modelled case goes. */
#include "bench/cli/command.h"

#include "bench/cli/inputs.h"
#include "bench/experiment/experiment.h"
#include "bench/experiment/results.h"
#include "bench/model/timeline.h"
#include "reports/document.h"
#include "reports/markup.h"
#include "reports/pick.h"
#include "reports/result.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATH_END_ROWS = 16, /* of a long path, this many are shown from each end */
};

static const struct option_row output_rows[] = {
    {"timeline", "FILE", "write a timeline that Perfetto opens", .path = true},
    {"output", "FILE", "record the result as JSON, for 'plot --kind breakdown'", .letter = 'o',
     .path = true},
    {"force", .help = "replace these files if they exist"},
    {0},
};

static const struct option_group output_options = {"Output", output_rows};

static const struct option_group *const explain_table[] = {&case_options, &model_options,
                                                           &output_options, NULL};

static const char *expense_text(struct pool *pool, enum expense expense)
{
    return pool_format(pool, "%s%s", expense < EXPENSE_PARTS ? "" : "queueing for ",
                       expense_names[expense]);
}

static double spent_ns(const json_t *model, enum expense expense)
{
    const char *key = expense < EXPENSE_PARTS ? "breakdown_ns" : "queueing_ns";
    return json_number_value(json_object_get(json_object_get(model, key), expense_names[expense]));
}

static void add_share(struct pool *pool, struct table *table, const char *name, double time_ns,
                      double total_ns)
{
    const char *share = pool_format(pool, "%.0f%%", total_ns > 0 ? 100 * time_ns / total_ns : 0);
    table_add_row(pool, table, (const char *const[]){name, units_time(pool, time_ns), share});
}

static void print_breakdown(struct writer *writer, const json_t *result, const char *name)
{
    struct pool *pool = writer->pool;
    const json_t *model = json_object_get(result, "model"),
                 *link = json_object_get(model, "busiest_link");
    const double total_ns =
        json_number_value(json_object_get(json_object_get(result, "time_ns"), "median"));
    const char *pick = pick_text(pool, result_text(result, "algorithm"),
                                 dataset_json_text(pool, json_object_get(result, "options")));
    struct table table = {.title = pool_format(pool, "%s (%s), modelled on %s", name, pick,
                                               result_text(result, "machine"))};
    table_add_columns(pool, &table, (const char *const[]){"<critical path", "time", "share", NULL});
    for (enum expense part = 0; part < EXPENSE_PARTS; part++) {
        add_share(pool, &table, expense_names[part], spent_ns(model, part), total_ns);
        for (enum expense wait = EXPENSE_PARTS; wait < EXPENSE_COUNT; wait++)
            if (part == EXPENSE_QUEUEING && spent_ns(model, wait) > 0)
                add_share(pool, &table, pool_format(pool, "  for %s", expense_names[wait]),
                          spent_ns(model, wait), total_ns);
    }
    add_share(pool, &table, "total", total_ns, total_ns);
    texts_add(pool, &table.notes, "Bound: %s. %lld messages carry %s.", result_text(model, "bound"),
              json_integer_value(json_object_get(model, "messages")),
              units_format(json_number_value(json_object_get(model, "bytes")), QUANTITY_SIZE).text);
    const double bound_ns = json_number_value(json_object_get(model, "lower_bound_ns"));
    if (bound_ns > 0)
        texts_add(pool, &table.notes, "The network's lower bound is %s, or %.3g%% of the total.",
                  units_time(pool, bound_ns), 100 * bound_ns / total_ns);
    if (link)
        texts_add(pool, &table.notes, "The busiest link, %s, works %.0f%% of the time.",
                  result_text(link, "name"),
                  100 * json_number_value(json_object_get(link, "load")));
    write_table(writer, &table);
}

static void print_path(struct writer *writer, const struct trace *trace, const struct stretch *path,
                       size_t count)
{
    struct pool *pool = writer->pool;
    struct table table = {.title = "The critical path"};
    table_add_columns(pool, &table,
                      (const char *const[]){"from", "for", "<spent on", "<where", NULL});
    for (size_t i = 0; i < count; i++) {
        if (i == PATH_END_ROWS && count > 2 * PATH_END_ROWS + 1) {
            const size_t hidden = count - PATH_END_ROWS - i;
            table_add_row(
                pool, &table,
                (const char *const[]){
                    "...", "", "", pool_format(pool, "%zu more; --timeline has them all", hidden)});
            i += hidden;
        }
        table_add_row(pool, &table,
                      (const char *const[]){
                          units_time(pool, (double)path[i].start_ps / 1e3),
                          units_time(pool, (double)(path[i].end_ps - path[i].start_ps) / 1e3),
                          expense_text(pool, path[i].expense),
                          pool_copy(pool, timeline_connection(trace, path[i].connection).text)});
    }
    write_table(writer, &table);
}

struct explanation {
    const struct bench_case *one;
    json_t *result;
    struct trace trace;
};

static int print_explanation(FILE *stream, const void *context, struct error *error)
{
    const struct explanation *explanation = context;
    size_t count = 0;
    struct stretch *path = timeline_path(&explanation->trace, &count);
    (void)error;
    struct pool pool;
    pool_open(&pool);
    struct writer writer = {&markup_text, stream, .pool = &pool};
    print_breakdown(&writer, explanation->result, case_name(explanation->one).text);
    print_path(&writer, &explanation->trace, path, count);
    pool_close(&pool);
    free(path);
    return 0;
}

static int read_case(const struct arguments *arguments, struct request *request,
                     struct experiment *experiment, struct error *error)
{
    const char *path = arguments->operand_count > 0 ? arguments->operands[0] : NULL;
    if (!path && !json_object_get(arguments->given, "backend"))
        json_object_set_new(arguments->given, "backend", json_pack("[s]", host_backend.name));
    if (request_read(path, explain_table, arguments->given, request, error) < 0)
        return -1;
    inputs_add_request(arguments->inputs, request);
    if (inputs_spare_outputs(arguments->inputs, request->values, error) < 0)
        return -1;
    if (experiment_read(experiment, request, 2, error) < 0)
        return -1;
    for (size_t i = 0; i < experiment->count; i++)
        if (case_is_measured(&experiment->cases[i]) || experiment->cases[i].instance->fitted)
            return error_input(error, "explain looks inside the model; give --machine a preset, or "
                                      "a file such as 'collbench calibrate' writes");
    if (experiment->count != 1)
        return error_input(error,
                           "explain takes one case, and these options make %zu; give one "
                           "--collective, --backend, --sizes and --ranks",
                           experiment->count);
    return 0;
}

static int explain_case(struct experiment *experiment, const json_t *values,
                        struct explanation *explanation, struct error *error)
{
    const char *timeline = option_text(values, "timeline"), *output = option_text(values, "output");
    const bool force = option_flag(values, "force");
    const struct bench_case *one = explanation->one = experiment->cases;
    if (timeline && output && (strcmp(timeline, output) == 0 || file_same(timeline, output)))
        return error_input(error, "--timeline and --output both name %s; give two files", output);
    if (file_check_writable(timeline, force, error) < 0 ||
        file_check_writable(output, force, error) < 0 || case_admit(one, error) < 0)
        return -1;
    json_t *result = explanation->result = result_of_case(one);
    struct prediction prediction;
    prediction_open(&prediction, one, &explanation->trace);
    prediction_run(&prediction);
    result_add_prediction(result, &prediction);
    prediction_close(&prediction);
    if (json_object_get(result, "reason"))
        return error_set(error, "%s: %s", case_name(one).text, result_text(result, "reason"));

    json_array_append(json_object_get(experiment->document, "results"), result);
    json_object_set_new(experiment->document, "complete", json_true());
    if ((output && document_write(output, experiment->document, error) < 0) ||
        (timeline && file_write(timeline, timeline_write, &explanation->trace, error) < 0))
        return -1;
    const bool piped =
        (output && strcmp(output, "-") == 0) || (timeline && strcmp(timeline, "-") == 0);
    return piped ? 0 : file_write(NULL, print_explanation, explanation, error);
}

static int run_explain(const struct arguments *arguments, struct error *error)
{
    struct request request = {0};
    struct experiment experiment = {0};
    struct explanation explanation = {0};
    int status = read_case(arguments, &request, &experiment, error);
    if (status == 0)
        status = explain_case(&experiment, request.values, &explanation, error);
    trace_release(&explanation.trace);
    json_decref(explanation.result);
    experiment_release(&experiment);
    request_release(&request);
    return status;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "[EXPERIMENT.json]",
    .summary = "show where the time of one modelled case goes",
    .description = "Models one case, and prints its critical path, split into host, bus, wire, "
                   "queueing and arithmetic, and the queueing by what was waited for.",
    .examples =
        "collbench explain --machine torus-cluster --backend fpga --collective allreduce --sizes "
        "8\n"
        "collbench explain --machine fugaku --collective bcast --sizes 1M --timeline t.json\n",
    .options = explain_table,
    .most_operands = 1,
    .run = run_explain,
};
