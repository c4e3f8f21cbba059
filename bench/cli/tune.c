/* collbench tune */
#include "bench/cli/reading.h"
#include "bench/experiment/application.h"
#include "bench/experiment/retest.h"
#include "collectors/environment.h"
#include "common/file.h"
#include "reports/tune/gain.h"
#include "reports/tune/mpich.h"
#include "reports/tune/openmpi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_LAUNCHES = 3,
    MOST_LAUNCHES = 1000,
};

/* Writes the rules to `path`, and lists the variables of the environment that load them. */
typedef int rules_writer(struct reading *reading, struct tune_rules rules, const char *path,
                         struct variables *variables, struct error *error);

static rules_writer write_mpich, write_openmpi;

static const struct target {
    const char *name;
    const char *titles[2]; /* as its version string has it, and a derivative's */
    double choosing_ns;
    const char *(*objection)(const struct record *record, const struct tune_criteria *criteria);
    rules_writer *write;
} targets[] = {
    {"mpich", {"MPICH", "MVAPICH"}, MPICH_CHOOSING_NS, mpich_objection, write_mpich},
    {"openmpi", {"Open MPI", "Spectrum MPI"}, 0, openmpi_objection, write_openmpi},
};

/* With a path that holds in any directory. */
static void add_path(struct pool *pool, struct variables *variables, const char *name,
                     const char *path)
{
    char whole[PATH_MAX];
    const char *value = pool_copy(pool, realpath(path, whole) ? whole : path);
    POOL_APPEND(pool, *variables) = (struct variable){name, value, .is_path = true};
}

static void print_export(const struct variable *variable)
{
    const char *quote = variable->is_path ? "'" : "";
    printf("  export %s=%s", variable->name, quote);
    for (const char *letter = variable->value; *letter; letter++)
        if (*letter == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*letter);
    puts(quote);
}

static int ask_for_base(struct error *error)
{
    Dl_info library;
    void *symbol = dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
    const bool found = symbol && dladdr(symbol, &library);
    return error_input(error,
                       "MPICH needs a complete tree, so give the one to edit with --base: the "
                       "library's own file (%s), or maint/tuning/coll/mpir/generic.json from the "
                       "source of the same version",
                       found ? library.dli_fname : "libmpi.so");
}

static const char *device_path(struct pool *pool, const char *path)
{
    const char *suffix = strrchr(basename(path), '.');
    const size_t stem = suffix ? (size_t)(suffix - path) : strlen(path);
    return pool_format(pool, "%.*s.ch4.json", (int)stem, path);
}

static int write_trees(struct reading *reading, struct mpich_trees *trees, struct tune_rules rules,
                       const char *path, struct variables *variables, struct error *error)
{
    struct pool *pool = &reading->pool;
    const json_t *bases = json_object_get(reading->options, "base");
    for (size_t i = 0; i < json_array_size(bases); i++)
        if (mpich_read(json_string_value(json_array_get(bases, i)), trees, error) < 0)
            return error_context(error, "--base");
    if (!trees->algorithms)
        return ask_for_base(error);
    if (mpich_graft(trees, rules, error) < 0)
        return error_context(error, "--base");

    /* A file that is only to be verified is refused too if the final one would be. */
    const char *final = device_path(pool, reading->output);
    const bool device = trees->device && mpich_needs_device(rules);
    if ((device && (reading_check_output(reading, final, error) < 0 ||
                    file_check_writable(final, option_flag(reading->options, "force"), error) < 0 ||
                    file_write(device_path(pool, path), mpich_write, trees->device, error) < 0)) ||
        file_write(path, mpich_write, trees->algorithms, error) < 0)
        return -1;
    add_path(pool, variables, "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE", path);
    if (device)
        add_path(pool, variables, "MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE",
                 device_path(pool, path));
    else if (mpich_needs_device(rules) && path == reading->output)
        command_warn("MPICH's ch4 device may run its own collectives before it looks at this tree; "
                     "to steer it too, give its library or maint/tuning/coll/ch4/generic.json as "
                     "a further --base");
    return 0;
}

static int write_mpich(struct reading *reading, struct tune_rules rules, const char *path,
                       struct variables *variables, struct error *error)
{
    struct mpich_trees trees = {0};
    const int status = write_trees(reading, &trees, rules, path, variables, error);
    json_decref(trees.algorithms);
    json_decref(trees.device);
    return status;
}

static int write_openmpi(struct reading *reading, struct tune_rules rules, const char *path,
                         struct variables *variables, struct error *error)
{
    if (json_object_get(reading->options, "base"))
        return error_input(error, "--base is for MPICH; Open MPI's rules stand alone");
    if (file_write(path, openmpi_write, &rules, error) < 0)
        return -1;
    POOL_APPEND(&reading->pool, *variables) =
        (struct variable){.name = "OMPI_MCA_coll_tuned_use_dynamic_rules", .value = "1"};
    add_path(&reading->pool, variables, "OMPI_MCA_coll_tuned_dynamic_rules_filename", path);
    return 0;
}

/* The two libraries have algorithms of one name that are not the same thing. */
static bool is_another(const char *library, const struct target *target)
{
    for (const struct target *other = targets; other < targets + LENGTH(targets); other++)
        if (other != target &&
            (strstr(library, other->titles[0]) || strstr(library, other->titles[1])))
            return true;
    return false;
}

/* `own` is the library that is to verify the rules, or NULL. */
static int check_library(const struct dataset *dataset, const struct target *target,
                         const char *own, struct error *error)
{
    for (size_t i = 0; i < dataset->inputs.count; i++) {
        const struct input *input = dataset->inputs.at[i];
        const char *library = result_text(json_object_get(input->document, "environment"), "mpi");
        if (is_another(library, target))
            return error_input(error, "%s was measured with %s, and says nothing of %s",
                               input->path, library, target->titles[0]);
        if (own && (*library ? strcmp(library, own) != 0 : is_another(own, target)))
            return error_input(error, "--verify needs a collbench built with %s; this one has %s",
                               *library ? library : target->titles[0], own);
    }
    return 0;
}

static int read_verification(struct reading *reading, const struct target *target,
                             struct retest *retest, struct error *error)
{
    if (!option_flag(reading->options, "verify")) {
        if (json_object_get(reading->given, "launcher") ||
            json_object_get(reading->given, "launches"))
            return error_input(error, "--launcher and --launches apply only with --verify");
        return check_library(&reading->dataset, target, NULL, error);
    }
    json_t *environment = environment_describe();
    const char *own = pool_copy(&reading->pool, result_text(environment, "mpi"));
    json_decref(environment);
    retest->launcher = option_text(reading->options, "launcher");
    if (check_library(&reading->dataset, target, own, error) < 0)
        return -1;
    return option_whole(reading->options, "launches", QUANTITY_COUNT, LEAST_LAUNCHES, MOST_LAUNCHES,
                        &retest->launches, error);
}

/* The rules are tried in a file beside the output, where the ranks will have to find that too. */
static int verify(struct reading *reading, const struct target *target, struct retest *retest,
                  const struct tune_criteria *criteria, struct tuning *tuning, struct error *error)
{
    const char *path = pool_format(&reading->pool, "%s.%ld.tmp", reading->output, (long)getpid());
    struct dataset results;
    dataset_open(&results, &reading->pool);
    retest->winners = tuning->winners;
    int status = target->write(reading, tuning->rules, path, &retest->variables, error);
    if (status == 0 && retest_run(retest, &results, error) < 0)
        status = error_context(error, "--verify");
    if (status == 0)
        tune_confirm(&results, criteria, tuning);
    for (size_t i = 0; i < retest->variables.count; i++)
        if (retest->variables.at[i].is_path)
            unlink(retest->variables.at[i].value);
    dataset_close(&results);
    return status;
}

/* Fills `applications` with that of --workload, or else those that the sweep was run for. */
static int find_applications(const struct reading *reading, json_t *applications,
                             struct error *error)
{
    const char *path = option_text(reading->options, "workload");
    for (size_t i = 0; i < reading->dataset.inputs.count; i++) {
        const struct input *input = reading->dataset.inputs.at[i];
        if (json_object_get(input->document, "program"))
            return error_input(
                error,
                "%s is a profile; measure its cases with 'collbench run --workload %s "
                "--backend host:library,host:library:force=all -o sweep.json', and tune that",
                input->path, input->path);
        if (!path)
            json_object_update(applications, json_object_get(input->document, "workloads"));
    }
    if (path &&
        json_object_set_new(applications, "given", application_read(path, false, error)) < 0)
        return error_context(error, "--workload");
    return 0;
}

static void present(struct reading *reading, const struct tuning *tuning, json_t *applications,
                    struct variables variables)
{
    reading_warn(reading);
    for (size_t i = 0; i < tuning->notes.count; i++) {
        const struct tune_note *note = &tuning->notes.at[i];
        command_warn("%s beat the default in the sweep, but %s",
                     texts_join(&reading->pool, note->winners, ", "), note->reason);
    }
    if (tuning->rules.count == 0) {
        printf("The default stays in all %zu cases, so the file changes nothing.\n", tuning->cases);
        return;
    }
    struct writer writer = {&markup_text, stdout, .pool = &reading->pool};
    tune_describe(&writer, tuning);
    for (void *at = json_object_iter(applications); at;
         at = json_object_iter_next(applications, at))
        tune_describe_gain(&writer, tuning, &reading->dataset, json_object_iter_value(at));
    if (!tuning->verified)
        puts("These gains were measured by forcing; --verify measures them with the file loaded.");
    puts("To use it:");
    for (size_t i = 0; i < variables.count; i++)
        print_export(&variables.at[i]);
}

static int act(struct reading *reading, struct error *error)
{
    const json_t *options = reading->options;
    const int chosen = option_choice(options, "for", NAMES(targets));
    if (chosen < 0)
        return error_input(error, "name the library with --for mpich or --for openmpi");
    if (!reading->output)
        return error_input(error, "name the file to write with -o FILE");
    const struct target *target = &targets[chosen];
    struct tune_criteria criteria = {.choosing_ns = target->choosing_ns,
                                     .to_verify = option_flag(options, "verify"),
                                     .commutative = option_flag(options, "commutative"),
                                     .separate_buffers = option_flag(options, "separate-buffers"),
                                     .objection = target->objection};
    struct retest retest = {0};
    struct tuning tuning;
    struct variables variables = {0};
    json_t *applications = json_object();
    json_array_append_new(reading->dataset.kept, applications);
    if (find_applications(reading, applications, error) < 0 ||
        option_quantity(options, "min-gain", QUANTITY_SHARE, &criteria.least_gain, error) < 0 ||
        file_check_writable(reading->output, option_flag(options, "force"), error) < 0 ||
        read_verification(reading, target, &retest, error) < 0 ||
        tune_choose(&reading->dataset, &criteria, &tuning, error) < 0)
        return -1;
    if (criteria.to_verify && tuning.rules.count > 0 &&
        verify(reading, target, &retest, &criteria, &tuning, error) < 0)
        return -1;
    if (target->write(reading, tuning.rules, reading->output, &variables, error) < 0)
        return -1;
    present(reading, &tuning, applications, variables);
    return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    return reading_run(arguments, act, error);
}

static const struct option_group tune_options = {
    "Tuning",
    (const struct option_row[]){
        {"for", "LIBRARY", "who is to load the file", CHOICES(targets)},
        {"base", "FILE", "MPICH's trees to edit: its library, or JSON files; may be repeated",
         .arity = OPTION_REPEATED, .path = true},
        {"min-gain", "PERCENT", "keep the default unless this much time is saved", .preset = "3%"},
        {"commutative",
         .help = "allow algorithms that Open MPI gets wrong for operations that do not commute"},
        {"separate-buffers",
         .help = "allow Open MPI's rules for allgather and alltoall, which are unsafe in place"},
        {"workload", "FILE",
         "predict the gain of this program, as for run; by default that of the sweep",
         .path = true},
        {"verify", .help = "load the file, measure again, and keep only the rules that hold"},
        {"launches", "N", "how often --verify launches with the file, and without", .preset = "10"},
        {"launcher", "COMMAND", .help = "what starts ranks for --verify, as for run"},
        {"where", "KEY=VALUE", "use only the results that match, as in datatype=double",
         .arity = OPTION_REPEATED},
        {"output", "FILE", "the file to write", .letter = 'o', .path = true},
        {"force", .help = "replace it if it exists"},
        {0}}};

const struct command command_tune = {
    .name = "tune",
    .operands = "FILE...",
    .summary = "turn a sweep of forced algorithms into a tuning file for MPICH or Open MPI",
    .description = "The file departs from the library's default only at the rank counts and near "
                   "the sizes where another algorithm was significantly faster.",
    .examples = "collbench run --backend host:library,host:library:force=all -o sweep.json\n"
                "collbench tune sweep.json --for mpich --base /opt/mpich/lib/libmpi.so -o "
                "tuned.json\n"
                "collbench tune sweep.json --for openmpi --verify -o rules.conf\n",
    .options = (const struct option_group *const[]){&tune_options, NULL},
    .least_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
