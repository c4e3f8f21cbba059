/* collbench run: measures or models an experiment, prints its tables and records it. */
#include "bench/cli/command.h"

#include "bench/backends/spec.h"
#include "bench/cli/dry_run.h"
#include "bench/cli/inputs.h"
#include "bench/cli/progress.h"
#include "bench/experiment/arrangement.h"
#include "bench/experiment/calibration_run.h"
#include "bench/fit/reversal.h"
#include "bench/launch/launcher.h"
#include "bench/launch/stop.h"
#include "bench/measure/calls/calls.h"
#include "bench/measure/node.h"
#include "common/file.h"
#include "plots/page.h"
#include "reports/report.h"
#include "reports/result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct option_row output_rows[] = {
    {"output", "FILE", "record the results as JSON; - prints that in place of the tables",
     .letter = 'o', .path = true},
    {"force", .help = "replace the file if it exists"},
    {"resume", .help = "finish the run that the file holds, or start it if there is none"},
    {"report", "DIR", "also write an HTML page with findings and figures", .path = true},
    {"baseline", "SPEC",
     .help = "the backend to which the others are compared; by default the first"},
    {"by", "KEY", "set results that differ in these keys against each other", .arity = OPTION_LIST},
    {"axis", "KEY", .help = "the key that tables and lines run along, such as ranks"},
    {"dry-run", .help = "list the cases and estimate the time, without running any"},
    {0},
};

static const struct option_group output_options = {"Output", output_rows};

static const struct option_group *const run_table[] = {
    &case_options, &measure_options, &model_options, &runner_options, &output_options, NULL};

struct run_command {
    int32_t hosts; /* of the ranks, if a launcher started them */
    struct request request;
    struct experiment experiment;
    struct result_store store;
    struct runner runner;
    struct progress progress;
    const char *output, *report;
    bool dry;
};

/* Reads the file that is named, or after a bare `--resume -o FILE` the one to finish. */
static int read_request(const struct arguments *arguments, struct request *request,
                        struct error *error)
{
    json_t *settings = options_complete(settings_table, arguments->given);
    bool bare = option_flag(arguments->given, "resume");
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at))
        bare = bare && !json_object_get(arguments->given, json_object_iter_key(at));
    json_decref(settings);
    const struct store_path earlier =
        store_find_earlier(bare ? option_text(arguments->given, "output") : NULL);
    const char *path = arguments->operand_count > 0 ? arguments->operands[0]
                       : *earlier.text              ? earlier.text
                                                    : NULL;
    return request_read(path, run_table, arguments->given, request, error);
}

/* What cannot be read here may be readable on rank 0, and a pipe can be read only once. */
static bool may_measure(const struct arguments *arguments)
{
    struct stat file;
    if (arguments->operand_count > 0 && stat(arguments->operands[0], &file) == 0 &&
        !S_ISREG(file.st_mode))
        return true;
    struct request request;
    struct error unused;
    bool measures = read_request(arguments, &request, &unused) < 0;
    for (size_t i = 0; i < json_array_size(request.runs); i++) {
        const json_t *machines = json_object_get(json_array_get(request.runs, i), "machine");
        for (size_t j = 0; j < json_array_size(machines); j++)
            measures |= names_equal(json_string_value(json_array_get(machines, j)), SETTINGS_LOCAL);
    }
    measures &= !option_flag(request.values, "dry-run");
    request_release(&request);
    return measures;
}

static int read_experiment(struct run_command *run, const struct arguments *arguments,
                           struct error *error)
{
    if (read_request(arguments, &run->request, error) < 0)
        return -1;
    const char *path = json_string_value(run->request.path);
    int status = runner_configure(&run->runner, run->request.values, error);
    run->request.nodes = run->hosts ? run->hosts : launcher_nodes(run->runner.launcher);
    if (status == 0)
        status = experiment_read(&run->experiment, &run->request,
                                 runner_default_ranks(&run->runner), error);
    if (status == 0)
        status = arrangement_record(&run->experiment, run->request.values, error);
    return status < 0 && path ? error_context(error, "%s", path) : status;
}

/* Only --resume may write to the file that is read, and only if that holds results. */
static int spare_inputs(const struct run_command *run, json_t *inputs, bool resume,
                        struct error *error)
{
    static const char *const suffixes[] = {"", ".journal", ".lock"};
    const char *path = json_string_value(run->request.path);
    const bool continued =
        resume && run->request.repeated &&
        (file_same(path, run->output) || file_same(path, store_find_earlier(run->output).text));
    if (path && !continued)
        inputs_add(inputs, path);
    inputs_add_request(inputs, &run->request);
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (inputs_spare(inputs, store_beside(run->output, suffixes[i]).text, error) < 0)
            return -1;
    return 0;
}

static int check_report(const struct run_command *run, const json_t *inputs, bool replace,
                        struct error *error)
{
    if (mkdir(run->report, ACCESSPERMS) < 0 && errno != EEXIST)
        return error_set(error, "cannot create %s: %s", run->report, strerror(errno));
    struct pool pool;
    pool_open(&pool);
    const struct texts files = page_directory_files(&pool, run->report);
    int status = 0;
    for (size_t i = 0; status == 0 && i < files.count; i++)
        if (file_same(files.at[i], run->output))
            status = error_input(error, "--report writes %s; give another output", run->output);
        else if (inputs_spare(inputs, files.at[i], error) < 0)
            status = -1;
        else
            status = file_check_writable(files.at[i], replace, error);
    pool_close(&pool);
    return status;
}

/* Loads those that are yet to be measured, to find any fault now. */
static int check_plugins(const struct run_command *run, struct error *error)
{
    for (size_t i = 0; i < run->experiment.count; i++) {
        const struct bench_case *one = &run->experiment.cases[i];
        const struct backend_spec *spec = one->spec;
        if (spec->backend != &plugin_backend || !case_is_measured(one) ||
            run->store.cases[i].result)
            continue;
        const char *path = options_find(spec->options, "path")->text;
        if (request_allow_plugin(&run->request, path, error) < 0)
            return -1;
        if (plugin_probe(path, error) < 0)
            return error_context(error, "--backend");
    }
    return 0;
}

/* Everything that can be refused is refused here, before any measuring. */
static int prepare(struct run_command *run, const struct arguments *arguments, struct error *error)
{
    if (read_experiment(run, arguments, error) < 0)
        return -1;
    const json_t *values = run->request.values;
    const bool force = option_flag(values, "force"), resume = option_flag(values, "resume");
    run->output = option_text(values, "output");
    run->report = option_text(values, "report");
    run->dry = option_flag(values, "dry-run");
    if (force && resume)
        return error_input(error, "--force starts again and --resume goes on; give only one");
    if (spare_inputs(run, arguments->inputs, resume, error) < 0)
        return -1;
    if (run->dry)
        return store_peek(&run->store, &run->experiment, resume ? run->output : NULL, error);
    /* The report's directory is made first, as the output may lie in it. */
    if (runner_check(&run->runner, error) < 0 ||
        (run->report && check_report(run, arguments->inputs, force || resume, error) < 0))
        return -1;
    stop_on_signals();
    const enum earlier earlier = resume ? EARLIER_RESUME : force ? EARLIER_REPLACE : EARLIER_REFUSE;
    if (store_open(&run->store, &run->experiment, run->output, earlier, error) < 0)
        return -1;
    return check_plugins(run, error);
}

static int judge(const struct run_command *run, struct error *error)
{
    const struct result_store *store = &run->store;
    const size_t count = run->experiment.count;
    size_t ok = 0, failed = 0, culprit = 0;
    for (size_t i = count; i-- > 0;) {
        ok += store->cases[i].ok;
        if (store->cases[i].failed) {
            failed++;
            culprit = i;
        }
    }
    if (store->done < count)
        return error_set(error, "stopped by %s after %zu of %zu cases%s", stop_cause(), store->done,
                         count, *store->journal.text ? "; --resume does the rest" : "");
    if (ok > 0 && failed == 0)
        return 0;
    json_t *result = result_unpack(store->cases[culprit].result);
    error_set(error, "%s: %s", case_name(&run->experiment.cases[culprit]).text,
              result_text(result, "reason"));
    json_decref(result);
    return failed > 0 ? error_context(error, "%zu of %zu cases failed", failed, count)
                      : error_context(error, "no case could run");
}

static int write_report(const struct run_command *run, json_t *document, struct error *error)
{
    if (!run->report || run->store.done == 0)
        return 0;
    const int status = page_write_directory(run->report, document, reversal_find, error);
    if (status > 0)
        command_warn("%s", error->text);
    return status < 0 ? -1 : 0;
}

/* A reader that has seen enough, such as head, is no failure of the run. */
static int present(const struct run_command *run, json_t *document, struct error *error)
{
    const bool json_only = run->output && strcmp(run->output, "-") == 0;
    if (run->store.done > 0 && !json_only && report_print(stdout, document, error) < 0)
        return -1;
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno == EPIPE)
        clearerr(stdout);
    command_warn_of(document);
    return 0;
}

/* Saves and shows whatever there is. `error` holds the cause if `status` is negative, and the first
 * failure is the one that is reported. Files come first: printing may block, or end a launcher. */
static int conclude(struct run_command *run, int status, struct error *error)
{
    struct error later;
    progress_clear(&run->progress);
    if (status < 0 && store_discard_empty(&run->store))
        return -1;
    json_t *document = store_document(&run->store);
    if (store_commit(&run->store, document, status < 0 ? &later : error) < 0)
        status = -1;
    if (write_report(run, document, status < 0 ? &later : error) < 0)
        status = -1;
    store_unlock(&run->store);
    if (present(run, document, status < 0 ? &later : error) < 0)
        status = -1;
    json_decref(document);
    return status < 0 ? -1 : judge(run, error);
}

static void show_progress(void *context)
{
    struct run_command *run = context;
    progress_show(&run->progress, run->store.done, run->experiment.count);
}

/* The launcher ends the other ranks when this one fails. */
static void give_up(void *context, const struct error *cause)
{
    struct run_command *run = context;
    struct error error = cause ? *cause : (struct error){0};
    const int status = conclude(run, cause ? -1 : 0, &error);
    store_close(&run->store);
    _exit(status < 0 ? command_fail(&error) : 0);
}

/* Collective. */
static int carry_out(struct runner *runner, struct error *error)
{
    if (runner->time_limit_ns > 0)
        stop_after(runner->time_limit_ns);
    if (runner_measure(runner, error) < 0 || calibration_fit_local(runner, error) < 0)
        return -1;
    return runner_model(runner, error);
}

static int run_experiment(const struct arguments *arguments, struct error *error)
{
    const struct world *world = arguments->world;
    const bool first = world->team.rank == 0;
    struct run_command run = {.progress = progress_start()};
    if (world->joined)
        free(node_residences(&world->team, &run.hosts));
    run.runner = (struct runner){
        .world = world,
        .experiment = &run.experiment,
        .store = &run.store,
        .progress = show_progress,
        .stuck = give_up,
        .context = &run,
    };
    int status = world_agree(world, first ? prepare(&run, arguments, error) : 0, error);
    if (status == 0 && world_any(world, run.dry)) {
        if (first)
            dry_run_print(stdout, &run.runner);
    } else if (status == 0) {
        status = carry_out(&run.runner, error);
        if (first)
            status = conclude(&run, status, error);
    }
    store_close(&run.store);
    experiment_release(&run.experiment);
    request_release(&run.request);
    return status;
}

const struct command command_run = {
    .name = "run",
    .operands = "[EXPERIMENT.json]",
    .summary = "measure or model collectives, print tables and record JSON",
    .description = "Measures collectives on this machine, or models them on a described one. An "
                   "experiment file holds the same options as JSON keys, and the command line "
                   "overrides it; a result file in its place repeats that experiment. It works "
                   "under mpiexec or srun, and starts mpiexec itself when it must measure and was "
                   "not started by one.",
    .examples = "collbench run\n"
                "collbench run --collective allreduce --backend host:all --ranks 2,4 -o host.json\n"
                "collbench run --machine torus-cluster --shape 8x8x8 --report offload\n"
                "srun collbench run sweep.json --resume -o sweep-results.json\n",
    .options = run_table,
    .most_operands = 1,
    .collective = true,
    .may_measure = may_measure,
    .run = run_experiment,
};
