/* collbench calibrate: fits a machine file to results, or to a short run of its own. */
#include "bench/cli/calibration.h"
#include "bench/cli/reading.h"
#include "bench/experiment/calibration_run.h"
#include "bench/fit/fit.h"
#include "bench/machine/machine.h"
#include "common/file.h"
#include "common/memory.h"

#include <string.h>
#include <unistd.h>

#define POOR_FIT 0.25 /* median error */

static const struct option_row fit_rows[] = {
    {"machine", "START",
     "a preset or a machine file that gives the topology, and the values that "
     "the results do not determine; by default a flat network",
     .suggest = machine_presets, .path = true},
    {"set", "KEY=VALUE", "give a value of the machine, and keep it; may be repeated",
     .arity = OPTION_REPEATED},
    {"keep", "KEY", "keep these values of the start, besides those that are published",
     .arity = OPTION_LIST},
    {"fit", "KEY", "fit only these values", .arity = OPTION_LIST},
    {"where", "KEY=VALUE", "fit to the results that match, as in bytes>=1K or algorithm!=binary",
     .arity = OPTION_REPEATED},
    {0},
};

static const struct option_row output_rows[] = {
    {"name", "NAME", .help = "what to call the machine; by default the output's name"},
    {"output", "FILE", "the machine file; by default standard output", .letter = 'o', .path = true},
    {"force", .help = "replace it if it exists"},
    {0},
};

static const struct option_row measuring_rows[] = {
    {"ranks", "N", .help = "how many ranks to measure on; by default as many as for 'run'"},
    {"launcher", "COMMAND", .help = "what starts them, as for 'run'"},
    {"hang-timeout", "TIME", "give up on a call after this long", .preset = "60s"},
    {0},
};

static const struct option_group measuring_options = {"Measuring, without files", measuring_rows};
static const struct option_group fit_options = {"Fitting", fit_rows};
static const struct option_group output_options = {"Output", output_rows};

struct calibration {
    struct reading reading;
    json_t *start, *kept;
    struct texts origins;
    struct runner runner;
    int64_t ranks;
    double reduce_rate;
};

static int apply_override(struct calibration *calibration, const char *text, struct error *error)
{
    const int length = (int)strcspn(text, "=");
    if (!text[length])
        return error_input(error, "expected KEY=VALUE, not '%s'", text);
    const char *key =
        pool_format(&calibration->reading.pool, "%.*s", (int)strcspn(text, " ="), text);
    json_t *stored = machine_set(calibration->start, key, text + length + 1, error);
    if (!stored)
        return -1;
    const char *name = json_object_iter_key(json_object_iter(stored));
    json_array_append_new(calibration->kept, json_string(name));
    machine_set_source(calibration->start, name, "assumed: given with --set");
    json_decref(stored);
    return 0;
}

static int name_machine(struct calibration *calibration, struct error *error)
{
    const char *name = option_text(calibration->reading.options, "name");
    const char *base =
        calibration->reading.output ? basename(calibration->reading.output) : "calibrated";
    const char *dot = strrchr(base, '.');
    if (!name)
        name = pool_format(&calibration->reading.pool, "%.*s",
                           (int)smaller(dot > base ? dot - base : INT_MAX, 100), base);
    if (!*name || strlen(name) >= sizeof((struct machine){0}.name))
        return error_input(error, "--name: expected text of 1 to 127 bytes");
    return json_object_set_new(calibration->start, "name", result_message(name));
}

/* Everything that can be refused is refused here, before any measuring. */
static int prepare(struct calibration *calibration, struct error *error)
{
    const json_t *values = calibration->reading.options,
                 *overrides = json_object_get(values, "set");
    const char *start = option_text(values, "machine");
    if (file_check_writable(calibration->reading.output, option_flag(values, "force"), error) < 0)
        return -1;
    calibration->start =
        start && !names_equal(start, "local") ? machine_read(start, error) : fit_blank();
    if (!calibration->start)
        return error_context(error, "--machine");
    json_array_extend(calibration->kept, json_object_get(values, "keep"));
    for (size_t i = 0; i < json_array_size(overrides); i++)
        if (apply_override(calibration, json_string_value(json_array_get(overrides, i)), error) < 0)
            return error_context(error, "--set");
    if (fit_check_keys(json_object_get(values, "fit"), true, error) < 0)
        return error_context(error, "--fit");
    if (fit_check_keys(calibration->kept, false, error) < 0)
        return error_context(error, "--keep");
    if (runner_configure(&calibration->runner, values, error) < 0)
        return -1;
    calibration->ranks = runner_default_ranks(&calibration->runner);
    if (option_whole(values, "ranks", QUANTITY_COUNT, 2, SHAPE_MAX_POINTS, &calibration->ranks,
                     error) < 0)
        return -1;
    return name_machine(calibration, error);
}

static int load(struct calibration *calibration, const struct arguments *arguments,
                struct error *error)
{
    for (const struct option_row *row = measuring_rows; row->name; row++)
        if (json_object_get(arguments->given, row->name))
            return error_input(error,
                               "--%s is for a calibration that measures; to choose among the "
                               "results of files, give --where",
                               row->name);
    for (int i = 0; i < arguments->operand_count; i++)
        texts_intern(&calibration->reading.pool, &calibration->origins,
                     basename(arguments->operands[i]));
    return dataset_load(&calibration->reading.dataset, arguments->operands,
                        (size_t)arguments->operand_count, error);
}

/* Collective. */
static int measure(struct calibration *calibration, struct error *error)
{
    json_t *document = NULL;
    int status =
        calibration_run(&calibration->runner, (int32_t)calibration->ranks, &document, error);
    if (status == 0 && document) {
        /* The run is brief on purpose, so that advice to lengthen it is out of place. */
        const json_t *warnings = json_object_get(document, "warnings");
        for (size_t i = 0; i < json_array_size(warnings); i++) {
            const char *warning = json_string_value(json_array_get(warnings, i));
            if (!strstr(warning, "--max-time") && !strstr(warning, "--launches"))
                command_warn("%s", warning);
        }
        texts_add(&calibration->reading.pool, &calibration->origins,
                  "a run of calibrate on %lld ranks", (long long)calibration->ranks);
        calibration->reduce_rate = calibration_reduce_rate();
        status =
            dataset_add(&calibration->reading.dataset, document, "calibration run", NULL, error);
    }
    json_decref(document);
    return status;
}

/* The launcher ends the other ranks when this one fails. */
static void give_up(void *context, const struct error *cause)
{
    struct error error;
    (void)context;
    error_set(&error, "%s", cause ? cause->text : "stopped");
    _exit(command_fail(&error));
}

static int finish(struct calibration *calibration, struct error *error)
{
    struct reading *reading = &calibration->reading;
    if (reading_select(reading, error) < 0 ||
        (reading->output && reading_check_output(reading, reading->output, error) < 0))
        return -1;
    const json_t *where = json_object_get(reading->options, "where");
    for (size_t i = 0; i < json_array_size(where); i++)
        texts_add(&reading->pool, &calibration->origins, "where %s",
                  json_string_value(json_array_get(where, i)));
    const struct fit_request request = {
        .dataset = &reading->dataset,
        .origin = texts_join(&reading->pool, calibration->origins, ", "),
        .start = calibration->start,
        .only = json_object_get(reading->options, "fit"),
        .kept = calibration->kept,
        .reduce_rate = calibration->reduce_rate,
    };
    memory_keep_freed();
    json_t *fitted = fit_machine(&request, error);
    const int status = fitted ? file_write_json(reading->output, fitted, error) : -1;
    if (status == 0)
        calibration_print(reading->output ? stdout : stderr, &reading->pool, calibration->start,
                          fitted);
    fflush(stdout);
    if (status == 0 && fit_median_error(fitted) > POOR_FIT)
        command_warn("the fit is poor, so the results may be of another topology or of several "
                     "machines; give --machine a closer start, or select with --where");
    json_decref(fitted);
    return status;
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct calibration calibration = {.kept = json_array(),
                                      .runner = {.world = arguments->world, .stuck = give_up}};
    const bool first = arguments->world->team.rank == 0;
    reading_open(&calibration.reading, arguments);
    int status = world_agree(arguments->world, first ? prepare(&calibration, error) : 0, error);
    if (status == 0 && arguments->operand_count == 0)
        status = measure(&calibration, error);
    else if (status == 0 && first)
        status = load(&calibration, arguments, error);
    if (status == 0 && first)
        status = finish(&calibration, error);
    status = world_agree(arguments->world, status, error);
    reading_close(&calibration.reading);
    json_decref(calibration.start);
    json_decref(calibration.kept);
    return status;
}

static bool may_measure(const struct arguments *arguments)
{
    return arguments->operand_count == 0;
}

const struct command command_calibrate = {
    .name = "calibrate",
    .operands = "[FILE...]",
    .summary = "fit a machine file to results, or to a short run of its own",
    .description =
        "Finds the machine with which the model reproduces the times in result files, imported "
        "ones included. Without files it measures for a moment, under mpiexec or srun or by "
        "starting mpiexec itself. It prints the fit's error and the range that the results cover.",
    .examples = "srun -N 2 --ntasks-per-node 4 collbench calibrate -o cluster.json\n"
                "collbench calibrate osu.json --machine my-torus.json -o fitted.json\n",
    .options = (const struct option_group *const[]){&fit_options, &measuring_options,
                                                    &output_options, NULL},
    .collective = true,
    .may_measure = may_measure,
    .most_operands = INT_MAX,
    .run = run,
};
