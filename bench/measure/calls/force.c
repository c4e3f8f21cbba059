#include "bench/measure/calls/force.h"

#include "common/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

#ifdef OPEN_MPI

#define ALGORITHM_VARIABLE "coll_tuned_%s_algorithm"
#define IN_VARIABLE_CASE tolower
#define OPEN_MPI_VERSION                                                                           \
    (OMPI_MAJOR_VERSION * 10000 + OMPI_MINOR_VERSION * 100 + OMPI_RELEASE_VERSION)

/* Without this, `tuned` pays no heed to a forced algorithm. */
static const char *const guards[][2] = {{"coll_tuned_use_dynamic_rules", "true"}};

/* Before 4.1.7 and 5.0.6 only the environment can set that guard. It is left off where it would
 * wake settings that lie idle without it, and so change the library's default. */
void force_prepare(void)
{
    if (OPEN_MPI_VERSION >= 50006 || (OPEN_MPI_VERSION >= 40107 && OMPI_MAJOR_VERSION == 4))
        return;
    for (char **entry = environ; *entry; entry++)
        if (fnmatch("OMPI_MCA_coll_tuned_*_algorithm=*", *entry, 0) == 0 ||
            fnmatch("OMPI_MCA_coll_tuned_dynamic_rules_filename=?*", *entry, 0) == 0)
            return;
    setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", false);
}

/* Reads a variable into `value`, which has room for it. False if the library has no such one. */
static bool read_variable(const char *variable, void *value, size_t room)
{
    MPI_T_cvar_handle handle;
    int index = 0, count = 0;
    if (MPI_T_cvar_get_index(variable, &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return false;
    const bool read = (size_t)count <= room && MPI_T_cvar_read(handle, value) == MPI_SUCCESS;
    MPI_T_cvar_handle_free(&handle);
    return read;
}

/* The int or bool called PREFIX_SUFFIX, or `absent`. */
static int read_number(const char *prefix, const char *suffix, int absent)
{
    char variable[128];
    int value = 0;
    snprintf(variable, sizeof variable, "%s_%s", prefix, suffix);
    return read_variable(variable, &value, 1) ? value : absent;
}

/* Open MPI cannot be told not to fall back. These are the cases in which its algorithms hand over
 * to others, from ompi/mca/coll/base in versions 4.1 and 5.0. */
static bool hands_over(const struct call_setup *setup, const char *variable, const char *name)
{
    const struct workload *workload = &setup->workload;
    const int64_t element = workload_element_bytes(workload), count = workload->bytes / element;
    const int64_t ranks = workload->ranks, power = INT64_C(1) << log2_down(ranks);
    const int64_t segment = read_number(variable, "segmentsize", 0);
    const int64_t segment_count = segment < element ? count : (segment + element / 2) / element;
    const struct {
        enum collective collective;
        bool applies;
        const char *name;
    } cases[] = {
        {COLLECTIVE_ALLREDUCE, count < ranks, "ring"},
        {COLLECTIVE_ALLREDUCE, count < ranks * segment_count, "segmented_ring"},
        {COLLECTIVE_ALLREDUCE, count < power, "rabenseifner"},
        {COLLECTIVE_REDUCE, count < power, "rabenseifner"},
        {COLLECTIVE_BCAST, count < 2 || count / 2 * element < segment, "split_binary_tree"},
        {COLLECTIVE_BCAST, count < ranks, "scatter_allgather"},
        {COLLECTIVE_BCAST, count < ranks, "scatter_allgather_ring"},
        {COLLECTIVE_ALLGATHER, ranks != power, "recursive_doubling"},
        {COLLECTIVE_ALLGATHER, ranks % 2 != 0, "neighbor"},
        {COLLECTIVE_ALLGATHERV, ranks % 2 != 0, "neighbor"},
        {COLLECTIVE_REDUCE_SCATTER, count * ranks > INT_MAX, "recursive_doubling"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (cases[i].collective == workload->collective && names_equal(cases[i].name, name))
            return cases[i].applies;
    return (workload->collective == COLLECTIVE_ALLTOALL ||
            workload->collective == COLLECTIVE_ALLTOALLV) &&
           setup->settings->in_place;
}

/* Why the library would pay no heed to any forced algorithm, or NULL. */
static const char *find_obstacle(void)
{
    char rules[PATH_MAX] = "";
    if (read_number("coll_tuned", "priority", -1) < 0)
        return "Open MPI's tuned component is turned off";
    if (OMPI_MAJOR_VERSION < 5 && read_number("coll_tuned", "use_dynamic_rules", 0) &&
        read_variable("coll_tuned_dynamic_rules_filename", rules, sizeof rules) && *rules)
        return "before Open MPI 5 a rules file outranks a forced algorithm; unset "
               "coll_tuned_dynamic_rules_filename";
    return NULL;
}

/* The component that outranks `tuned` on these ranks, or NULL. */
static const char *find_other_component(const struct call_setup *setup)
{
    const bool one_node = setup->node->host.size == setup->team->size;
    const struct {
        const char *name;
        bool fits;
    } others[] = {{"coll_ucc", true},     {"coll_hcoll", true},    {"coll_han", !one_node},
                  {"coll_adapt", true},   {"coll_acoll", true},    {"coll_sm", one_node},
                  {"coll_xhc", one_node}, {"coll_portals4", true}, {"coll_basic", true}};
    int highest = read_number("coll_tuned", "priority", 0);
    const char *found = NULL;
    for (size_t i = 0; i < LENGTH(others); i++) {
        const char *name = others[i].name;
        const int priority = read_number(name, "priority", -1);
        if (others[i].fits && priority >= highest && read_number(name, "enable", 1) &&
            read_number(name, "np", 0) <= setup->team->size) {
            highest = priority;
            found = name;
        }
    }
    return found;
}

/* `tuned` reads its variables when a communicator is made, and other components may outrank it. */
static MPI_Comm duplicate(const struct force *force, const struct team *team)
{
    MPI_Info info;
    MPI_Comm copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "ompi_comm_coll_preference", "tuned");
    force_apply(force, true);
    MPI_Comm_dup_with_info(team->comm, info, &copy);
    force_apply(force, false);
    MPI_Info_free(&info);
    return copy;
}

#else

#define ALGORITHM_VARIABLE "MPIR_CVAR_%s_INTRA_ALGORITHM"
#define IN_VARIABLE_CASE toupper

/* The device's own collectives would ignore the choice, and by default an algorithm that does not
 * fit gives way to another. With these, a call either runs the forced algorithm or fails. */
static const char *const guards[][2] = {{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"},
                                        {"MPIR_CVAR_COLLECTIVE_FALLBACK", "error"}};

void force_prepare(void)
{
}

/* `smp` calls the same collective within each node, where it must give way to another algorithm.
 * `ccl` gives way on host buffers, whatever the guards say. */
static bool hands_over(const struct call_setup *setup, const char *variable, const char *name)
{
    (void)setup, (void)variable;
    return names_equal(name, "smp") || names_equal(name, "ccl");
}

static const char *find_obstacle(void)
{
    return NULL;
}

static const char *find_other_component(const struct call_setup *setup)
{
    (void)setup;
    return NULL;
}

static MPI_Comm duplicate(const struct force *force, const struct team *team)
{
    (void)force;
    return team_duplicate(team);
}

#endif

static void name_variable(enum collective collective, char *variable, size_t size)
{
    char stem[32];
    snprintf(stem, sizeof stem, "%s",
             collective == COLLECTIVE_REDUCE_SCATTER ? "reduce_scatter_block"
                                                     : collectives[collective].name);
    for (char *letter = stem; *letter; letter++)
        *letter = (char)IN_VARIABLE_CASE((unsigned char)*letter);
    snprintf(variable, size, ALGORITHM_VARIABLE, stem);
}

/* MPICH lists a variable's values only in its description, in order, as lines of "NAME - MEANING".
 * Version 4.0 drops the line ends, but pads the names to one width; the first is always `auto`, or
 * else follows a full stop. */
static void parse_description(const char *description, json_t *values)
{
    size_t width = 0;
    json_int_t value = 0;
    for (const char *dash = description; (dash = strstr(dash, " - ")); dash++, value++) {
        const char *end = dash, *name = NULL;
        while (end > description && end[-1] == ' ')
            end--;
        for (name = end; name > description && strchr(NAME_LETTERS, name[-1]);)
            name--;
        if (name > description && strchr("\n.)", name[-1]))
            width = (size_t)(dash - name);
        else
            name = width <= (size_t)(dash - description) ? dash - width : end;
        char key[64];
        if (name < end && snprintf(key, sizeof key, "%.*s", (int)(end - name), name) > 0)
            json_object_set_new(values, key, json_integer(value));
    }
}

/* {"NAME": VALUE} for the values of a variable; empty if the library lacks it. */
static json_t *list_values(const char *variable, int *index)
{
    json_t *values = json_object();
    char name[256], description[8192] = "";
    int name_size = sizeof name, description_size = sizeof description, ignored = 0, count = 0;
    MPI_Datatype type;
    MPI_T_enum enumeration = MPI_T_ENUM_NULL;
    if (MPI_T_cvar_get_index(variable, index) != MPI_SUCCESS ||
        MPI_T_cvar_get_info(*index, name, &name_size, &ignored, &type, &enumeration, description,
                            &description_size, &ignored, &ignored) != MPI_SUCCESS)
        return values;
    if (enumeration == MPI_T_ENUM_NULL)
        parse_description(description, values);
    else
        MPI_T_enum_get_info(enumeration, &count, name, &name_size);
    for (int item = 0, value = 0; item < count; item++) {
        name_size = sizeof name;
        if (MPI_T_enum_get_item(enumeration, item, &value, name, &name_size) == MPI_SUCCESS)
            json_object_set_new(values, name, json_integer(value));
    }
    return values;
}

json_t *force_choices(enum collective collective)
{
    json_t *names = json_array();
    int provided = 0, index = 0;
    if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return names;
    char variable[96];
    name_variable(collective, variable, sizeof variable);
    json_t *values = list_values(variable, &index), *value = NULL;
    const char *name = NULL;
    json_object_foreach(values, name, value)
        if (json_integer_value(value) > 0) /* 0 leaves the choice to the library */
            json_array_append_new(names, json_string(name));
    json_decref(values);
    return names;
}

/* The variables are of type int or bool, so a value is read into a cleared int. */
static int add_setting(struct force *force, const char *variable, const char *wanted,
                       struct error *error)
{
    struct setting *setting = &force->setting[force->count];
    int index = 0, count = 0, stored = 0;
    json_t *values = list_values(variable, &index), *value = NULL;
    const char *name = NULL;
    setting->forced = -1;
    json_object_foreach(values, name, value)
        if (names_equal(name, wanted))
            setting->forced = (int)json_integer_value(value);
    json_decref(values);
    if (setting->forced < 0 ||
        MPI_T_cvar_handle_alloc(index, NULL, &setting->handle, &count) != MPI_SUCCESS)
        return error_unsupported(error, "this MPI library has no '%s' for %s", wanted, variable);
    force->count++;
    snprintf(setting->variable, sizeof setting->variable, "%s", variable);
    MPI_T_cvar_read(setting->handle, &setting->before);
    MPI_T_cvar_write(setting->handle, &setting->forced);
    MPI_T_cvar_read(setting->handle, &stored);
    MPI_T_cvar_write(setting->handle, &setting->before);
    if (stored != setting->forced)
        return error_unsupported(error,
                                 "this MPI library does not let %s be changed while it runs; "
                                 "set it to %s in the library's own way",
                                 variable, wanted);
    return 0;
}

/* MVAPICH 4.1 lists these, but has no code for them, and aborts at the first call. */
static bool is_missing(enum collective collective, const char *name)
{
    static const char *const allreduces[] = {"mvapich_tuned", "osu_mcast", "osu_sharp"};
    return collective == COLLECTIVE_BCAST
               ? names_equal(name, "osu_pairwise")
               : collective == COLLECTIVE_ALLREDUCE && names_index(NAMES(allreduces), name) >= 0;
}

int force_open(struct force *force, const struct call_setup *setup, const char *name,
               struct error *error)
{
    const struct workload *workload = &setup->workload;
    int provided = 0;
    if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return error_unsupported(error, "this MPI library has no tool interface");
    const char *obstacle = find_obstacle();
    if (obstacle)
        return error_unsupported(error, "%s", obstacle);
    char variable[96];
    name_variable(workload->collective, variable, sizeof variable);
    if (add_setting(force, variable, name, error) < 0)
        return -1;
    for (size_t i = 0; i < LENGTH(guards); i++)
        if (add_setting(force, guards[i][0], guards[i][1], error) < 0)
            return -1;
    if (workload->ranks == 1 ||
        (workload->bytes == 0 && workload->collective != COLLECTIVE_BARRIER))
        return error_unsupported(error, "with nothing to send, the library may run no algorithm");
    if (is_missing(workload->collective, name))
        return error_unsupported(error, "MVAPICH lists %s, but aborts when it is chosen", name);
    if (hands_over(setup, variable, name))
        return error_unsupported(error, "%s would hand this case to another algorithm", name);
    return 0;
}

/* The tool interface is left open, since closing it makes MPICH 4 lose its variables, or crash. */
void force_close(struct force *force)
{
    for (size_t i = 0; i < force->count; i++)
        MPI_T_cvar_handle_free(&force->setting[i].handle);
}

void force_apply(const struct force *force, bool forced)
{
    for (const struct setting *setting = force->setting; setting < force->setting + force->count;
         setting++)
        MPI_T_cvar_write(setting->handle, forced ? &setting->forced : &setting->before);
}

MPI_Comm force_communicator(const struct force *force, const struct team *team)
{
    MPI_Comm copy = duplicate(force, team);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    return copy;
}

void force_record(const struct force *force, const struct call_setup *setup)
{
    struct pool *pool = setup->result->pool;
    struct call_facts *facts = &setup->result->facts;
    for (size_t i = 0; i < force->count; i++) {
        const char *name = pool_copy(pool, force->setting[i].variable);
        POOL_APPEND(pool, facts->forced) = (struct forced_variable){name, force->setting[i].forced};
    }

    const char *other = find_other_component(setup);
    if (!other && force->setting[0].before != 0)
        other = force->setting[0].variable;
    facts->default_chosen_by = other ? pool_copy(pool, other) : "rules";
}
