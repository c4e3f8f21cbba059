#include "bench/launch/launcher.h"

#include "common/numbers.h"
#include "common/shape.h"
#include "common/text.h"

#include <ctype.h>
#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLACEHOLDER "{ranks}"

enum {
    LEAST_DEFAULT_RANKS = 2,
    MOST_DEFAULT_RANKS = 8,
    LONGEST_WORD = 4096,
};

static int split(const char *text, int32_t ranks, json_t *words, struct error *error)
{
    for (const char *at = text; *(at += strspn(at, " \t\r\n"));) {
        char word[LONGEST_WORD + sizeof "2147483647"], quote = 0;
        size_t length = 0;
        for (; *at && length < LONGEST_WORD && (quote || !isspace((unsigned char)*at)); at++)
            if (text_starts(at, PLACEHOLDER)) {
                length += (size_t)sprintf(word + length, "%d", ranks);
                at += strlen(PLACEHOLDER) - 1;
            } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? '\0' : *at);
            } else {
                word[length++] = *at;
            }
        if (length >= LONGEST_WORD)
            return error_input(error, "a word is too long; the most is %d letters",
                               LONGEST_WORD - 1);
        if (quote)
            return error_input(error, "'%.200s' lacks a closing %c", text, quote);
        json_array_append_new(words, json_stringn_nocheck(word, length));
        at += *at != '\0';
    }
    return json_array_size(words) > 0 ? 0 : error_input(error, "the command is empty");
}

/* The count in words such as "-n 4", "-n4" or "--ntasks=4"; or 0. */
static int32_t own_ranks(const json_t *words)
{
    static const char *const flags[] = {"-np", "-n", "--np", "--ntasks"};
    for (size_t i = 1; i < json_array_size(words); i++)
        for (size_t j = 0; j < LENGTH(flags); j++) {
            const char *word = json_string_value(json_array_get(words, i));
            if (!text_starts(word, flags[j]))
                continue;
            const char *rest = word + strlen(flags[j]);
            const char *count =
                *rest ? rest + (*rest == '=') : json_string_value(json_array_get(words, i + 1));
            if (count && isdigit((unsigned char)*count))
                return (int32_t)smaller(strtol(count, NULL, 10), SHAPE_MAX_POINTS);
        }
    return 0;
}

/* The cores that this process may use; hardware threads of one core count once. */
static int32_t count_cores(bool *confined)
{
    cpu_set_t allowed, cores;
    CPU_ZERO(&cores);
    *confined = true;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return (int32_t)sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        char path[96], siblings[16];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list",
                 cpu);
        FILE *stream = fopen(path, "r");
        const bool known = stream && fgets(siblings, sizeof siblings, stream);
        CPU_SET(known ? strtoul(siblings, NULL, 10) : cpu, &cores);
        if (stream)
            fclose(stream);
    }
    *confined = CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_ONLN);
    return CPU_COUNT(&cores);
}

/* Slurm sets SLURM_NTASKS only if a count was asked for, and always a list such as "2(x3),1". */
static int32_t allocated_tasks(void)
{
    char *rest = getenv("SLURM_NTASKS") ? getenv("SLURM_NTASKS") : getenv("SLURM_TASKS_PER_NODE");
    int64_t tasks = 0;
    while (rest && isdigit((unsigned char)*rest)) {
        const int64_t each = smaller(strtol(rest, &rest, 10), SHAPE_MAX_POINTS);
        const int64_t nodes = text_starts(rest, "(x") ? strtol(rest + 2, &rest, 10) : 1;
        tasks += each * smaller(larger(nodes, 0), SHAPE_MAX_POINTS);
        tasks = smaller(tasks, SHAPE_MAX_POINTS);
        rest += strspn(rest, "),");
    }
    return (int32_t)tasks;
}

/* Binds ranks if each can have a core. Outside an allocation, binding would undo taskset. */
static const char *default_flags(int32_t ranks)
{
    bool confined = false;
    const int32_t cores = count_cores(&confined);
    const bool bind = ranks <= allocated_tasks() || (ranks <= cores && !confined);
#ifdef OPEN_MPI
    return bind ? "--oversubscribe --bind-to core" : "--oversubscribe --bind-to none";
#else
    return bind ? "-bind-to core" : "-bind-to none";
#endif
}

json_t *launcher_words(const char *launcher, int32_t ranks, struct error *error)
{
    json_t *words = launcher ? json_array() : json_pack("[s]", COLLBENCH_MPIEXEC);
    if (split(launcher ? launcher : default_flags(ranks), ranks, words, error) < 0) {
        json_decref(words);
        error_prepend(error, "--launcher");
        return NULL;
    }
    const char *last = json_string_value(json_array_get(words, json_array_size(words) - 1));
    if (!(launcher && strstr(launcher, PLACEHOLDER)) && !own_ranks(words) &&
        strcmp(last, "--") != 0)
        split("-n " PLACEHOLDER, ranks, words, error);
    return words;
}

int32_t launcher_default_ranks(const char *launcher)
{
    struct error unused;
    json_t *words = json_array();
    const int32_t own = launcher && split(launcher, 0, words, &unused) == 0 ? own_ranks(words) : 0;
    json_decref(words);
    if (own > 0)
        return own;
    if (allocated_tasks() >= LEAST_DEFAULT_RANKS)
        return allocated_tasks();
    bool confined = false;
    return (int32_t)smaller(larger(count_cores(&confined), LEAST_DEFAULT_RANKS),
                            MOST_DEFAULT_RANKS);
}

int32_t launcher_nodes(const char *launcher)
{
    const char *allocated = getenv("SLURM_JOB_NUM_NODES");
    if (!allocated)
        return launcher ? 0 : 1;
    return (int32_t)smaller(larger(strtol(allocated, NULL, 10), 0), SHAPE_MAX_POINTS);
}
