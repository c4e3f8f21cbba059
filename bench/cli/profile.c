/* collbench profile: runs a program with the profiler preloaded, and keeps what that writes. */
#include "bench/cli/command.h"

#include "bench/launch/preload.h"
#include "collectors/environment.h"
#include "collectors/profiler/profiler.h"
#include "common/json.h"
#include "common/text.h"
#include "reports/document.h"
#include "reports/report.h"
#include "reports/result.h"
#include "reports/sections.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double wall_ns(const json_t *profile)
{
    return json_number_value(json_object_get(json_object_get(profile, "program"), "wall_ns"));
}

/* A script may run several MPI programs. The longest is taken, and the others stay as they are. */
static json_t *read_longest(struct pool *pool, const char *first, const char **chosen,
                            struct error *error)
{
    struct texts paths = {0};
    for (const char *path = first; access(path, F_OK) == 0;
         path = pool_format(pool, "%s.%zu", first, paths.count + 1))
        POOL_APPEND(pool, paths) = path;
    error_format(error, ERROR_FAILURE,
                 "there is no profile: no MPI program came to MPI_Finalize with the profiler in "
                 "it. The program must use MPI as a shared library, and its rank 0 must get "
                 "LD_PRELOAD and " PROFILER_VARIABLE " and see the output's directory");
    json_t *longest = NULL;
    for (size_t i = 0; i < paths.count; i++) {
        json_t *profile = document_read(paths.at[i], error);
        if (profile && (!longest || wall_ns(profile) > wall_ns(longest))) {
            json_decref(longest);
            longest = json_incref(profile);
            *chosen = paths.at[i];
        }
        json_decref(profile);
    }
    for (size_t i = 0; longest && i < paths.count; i++)
        if (paths.at[i] != *chosen)
            command_warn("a shorter MPI program ran too; its profile is %s", paths.at[i]);
    return longest;
}

/* Adds what the profiler leaves out so as to stay small: the environment, and the intervals. */
static void complete(struct pool *pool, json_t *profile)
{
    json_t *environment = environment_describe();
    json_object_del(environment, "compiler");
    json_object_del(environment, "mpi_modified");
    json_object_update(environment, json_object_get(profile, "environment"));
    json_object_set_new(profile, "environment", environment);
    const json_t *results = json_object_get(profile, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        const json_t *samples = json_object_get(result, "samples_ns");
        const size_t count = json_array_size(samples);
        const double *samples_ns = array_numbers(pool, samples);
        struct timing own;
        struct error unused;
        if (count == 0 || result_get_time(result, &own, &unused) < 0)
            continue;
        struct timing timing = statistics_summarise(samples_ns, count);
        timing.mean = own.mean;
        timing.rank_mean = own.rank_mean;
        result_set_time(result, &timing, samples_ns, count);
    }
}

/* On standard error, as standard output is the program's. */
static int summarise(const struct layout *layout, const void *context, struct error *error)
{
    (void)context, (void)error;
    section_profile(&(struct writer){&markup_text, stderr, layout->pool, .bare = true}, layout);
    return 0;
}

static int keep_profile(struct pool *pool, const char *written, const char *output,
                        struct error *error)
{
    const char *chosen = NULL;
    json_t *profile = read_longest(pool, written, &chosen, error);
    if (!profile)
        return -1;
    complete(pool, profile);
    if (json_array_size(json_object_get(profile, "results")) == 0)
        result_warn(profile, "the program made no collective call");
    int status = document_write(output, profile, error);
    if (status < 0)
        error_prepend(error, "the profile stays in %s", chosen);
    else
        unlink(chosen);
    if (status == 0)
        status = report_document(profile, summarise, NULL, error);
    command_warn_of(profile);
    json_decref(profile);
    return status;
}

/* Beside the output, by a path that holds in any directory. */
static const char *name_handover(struct pool *pool, const char *output)
{
    char *directory = *output == '/' ? NULL : getcwd(NULL, 0);
    const char *path = pool_format(pool, "%s%s%s.%ld", directory ? directory : "",
                                   directory ? "/" : "", output, (long)getpid());
    free(directory);
    return path;
}

/* Under a launcher each rank starts the program, and rank 0 keeps the profile. */
static int profile(struct pool *pool, const struct arguments *arguments, int *exit_status,
                   struct error *error)
{
    const char *output = option_text(arguments->values, "output");
    const bool keeps = arguments->world->team.rank == 0;
    if (strcmp(output, "-") == 0 || text_starts(output, "/dev/"))
        return error_input(error, "-o must name a file: standard output is the program's");
    if (keeps && file_check_writable(output, option_flag(arguments->values, "force"), error) < 0)
        return -1;
    const char *handover = name_handover(pool, output);
    if (preload_run(pool, arguments->operands, handover, exit_status, error) < 0)
        return -1;
    return keeps ? keep_profile(pool, handover, output, error) : 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct pool pool;
    pool_open(&pool);
    int exit_status = 0;
    const int status = profile(&pool, arguments, &exit_status, error);
    pool_close(&pool);
    if (exit_status == 0)
        return status;
    if (status < 0)
        command_fail(error);
    _exit(exit_status);
}

static const struct option_group profile_options = {
    "Output", (const struct option_row[]){{"output", "FILE", "the profile, which is a result file",
                                           .preset = "profile.json", .letter = 'o', .path = true},
                                          {"force", .help = "replace it if it exists"},
                                          {0}}};

const struct command command_profile = {
    .name = "profile",
    .operands = "-- COMMAND...",
    .summary = "count and time the collectives of an unmodified MPI program",
    .description =
        "Runs the command with a small library preloaded, and passes its output and exit "
        "status through. The profile holds the program's collectives by size and "
        "communicator, with waiting told from their own time. 'collbench run --workload' "
        "turns it into what a device or another algorithm would save the program.",
    .examples =
        "collbench profile -o app.json -- mpiexec -n 64 ./app input\n"
        "srun collbench profile -o app.json -- ./app input\n"
        "collbench run --workload app.json --machine mine.json --backend host,fpga,switch\n",
    .options = (const struct option_group *const[]){&profile_options, NULL},
    .least_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
