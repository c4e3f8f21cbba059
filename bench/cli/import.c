/* collbench import */
#include "reports/import/import.h"

#include "bench/cli/command.h"
#include "bench/collective/reduction.h"
#include "common/file.h"
#include "reports/document.h"

#include <string.h>

static const struct {
    const char *name;
    double ns;
} time_units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};

static const struct option_row fact_rows[] = {
    {"ranks", "N", "how many ranks ran, which OSU does not print; one count, or one for each log",
     .arity = OPTION_LIST},
    {"shape", "AxBxC", .help = "the shape of the torus that they ran on"},
    {"collective", "NAME", .help = "what ran, which older nccl-tests do not print"},
    {"datatype", "TYPE", "what was reduced", CHOICES(datatypes)},
    {"unit", "UNIT", "the unit of the times in a CSV file", CHOICES(time_units)},
    {"size", "SIZE", .help = "the size of the messages in a CSV file"},
    {0},
};

static const struct option_row output_rows[] = {
    {"machine", "NAME", .help = "what to call the machine; by default imported"},
    {"label", "TEXT", .help = "what to call the series; by default the benchmark's name"},
    {"pool", .help = "make one result of all repeats of a case, as from several launches"},
    {"output", "FILE", "the result file; by default standard output", .letter = 'o', .path = true},
    {"force", .help = "replace it if it exists"},
    {0},
};

static const struct option_group fact_options = {"Facts, for a log that lacks them", fact_rows};
static const struct option_group output_options = {"Results", output_rows};

/* The facts for the log at `position`. */
static int read_facts(const struct arguments *arguments, int position, struct import_facts *facts,
                      struct error *error)
{
    const json_t *values = arguments->values, *counts = json_object_get(values, "ranks");
    const size_t given = json_array_size(counts);
    *facts = (struct import_facts){.collective = option_text(values, "collective"),
                                   .datatype = option_text(values, "datatype"),
                                   .machine = option_text(values, "machine"),
                                   .label = option_text(values, "label")};
    if (option_whole(values, "size", QUANTITY_SIZE, 1, INT64_C(1) << 53, &facts->bytes, error) < 0)
        return -1;
    const int unit = option_choice(values, "unit", NAMES(time_units));
    facts->unit_ns = unit < 0 ? 0 : time_units[unit].ns;
    if (given > 1 && given != (size_t)arguments->operand_count)
        return error_input(error, "--ranks: %zu counts for %d logs; give one, or one for each",
                           given, arguments->operand_count);
    const char *count = json_string_value(json_array_get(counts, given > 1 ? (size_t)position : 0));
    int64_t ranks = 0;
    if (count && units_parse_whole(count, QUANTITY_COUNT, 1, SHAPE_MAX_POINTS, &ranks, error) < 0)
        return error_context(error, "--ranks");
    facts->ranks = (int32_t)ranks;

    const char *shape = option_text(values, "shape");
    if (shape && shape_parse(shape, &facts->shape, error) < 0)
        return error_context(error, "--shape");
    if (shape && count && ranks != shape_points(&facts->shape))
        return error_input(error, "--shape %s has %d ranks, and --ranks says %s", shape,
                           shape_points(&facts->shape), count);
    return 0;
}

static int read_log(struct import *import, const struct arguments *arguments, int position,
                    struct error *error)
{
    struct import_facts facts;
    if (read_facts(arguments, position, &facts, error) < 0)
        return -1;
    const char *path = arguments->operands[position];
    if (strcmp(path, "-") == 0)
        return import_read(import, stdin, "standard input", &facts, error);
    FILE *stream = file_open(path, error);
    if (!stream)
        return -1;
    const int status = import_read(import, stream, path, &facts, error);
    fclose(stream);
    return status;
}

static int run(const struct arguments *arguments, struct error *error)
{
    const char *output = option_text(arguments->values, "output");
    if (file_check_writable(output, option_flag(arguments->values, "force"), error) < 0)
        return -1;
    struct import *import = import_begin(option_flag(arguments->values, "pool"));
    int status = 0;
    for (int i = 0; status == 0 && i < arguments->operand_count; i++)
        status = read_log(import, arguments, i, error);
    json_t *document = import_end(import);
    if (status == 0) {
        command_warn_of(document);
        status = document_write(output, document, error);
    }
    if (status == 0 && output && strcmp(output, "-") != 0)
        printf("%s: %zu results\n", output, json_array_size(json_object_get(document, "results")));
    json_decref(document);
    return status;
}

const struct command command_import = {
    .name = "import",
    .operands = "LOG...",
    .summary = "turn the output of OSU, IMB, ReproMPI or nccl-tests, or CSV, into results",
    .description = "A log may be a whole job's output, with several tables and other text between "
                   "them; - is standard input. A fact that it lacks is asked for, never guessed.",
    .examples = "collbench import slurm-4711.out --ranks 512 -o osu.json\n"
                "collbench import osu-64.out osu-128.out --ranks 64,128 -o scaling.json\n"
                "collbench import launch-*.out --ranks 64 --pool -o pooled.json\n"
                "collbench import times.csv --collective bcast --unit us -o times.json\n",
    .options = (const struct option_group *const[]){&fact_options, &output_options, NULL},
    .least_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
