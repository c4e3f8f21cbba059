#include "bench/launch/preload.h"

#include "collectors/profiler/profiler.h"
#include "common/numbers.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define OPEN_MPI_BUILD true
#else
#define OPEN_MPI_BUILD false
#endif

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128,
};

/* The profiler lies beside the program where that was built, and in ../lib where it is installed.
 */
static const char *find_directory(struct pool *pool, struct error *error)
{
    static const char *const places[] = {".", "../lib"};
    char program[PATH_MAX] = "", found[PATH_MAX];
    const char *directory = realpath("/proc/self/exe", program) ? dirname(program) : ".";
    for (size_t i = 0; i < LENGTH(places); i++)
        if (realpath(pool_format(pool, "%s/%s/" PROFILER_LIBRARY, directory, places[i]), found))
            return pool_copy(pool, dirname(found));
    error_format(error, ERROR_FAILURE,
                 PROFILER_LIBRARY " is neither in %s nor in ../lib from there; make builds it, and "
                                  "make install installs it",
                 directory);
    return NULL;
}

static void append(struct pool *pool, const char *variable, const char *separator, const char *item)
{
    const char *old = getenv(variable);
    setenv(variable, old && *old ? pool_format(pool, "%s%s%s", old, separator, item) : item, true);
}

/* It comes last, so that it also sees what another preloaded tool passes on. LD_PRELOAD cannot hold
 * a space, and LD_LIBRARY_PATH can. */
static void preload(struct pool *pool, const char *directory)
{
    const bool spaced = strchr(directory, ' ');
    if (spaced)
        append(pool, "LD_LIBRARY_PATH", ":", directory);
    append(pool, "LD_PRELOAD", ":",
           spaced ? PROFILER_LIBRARY : pool_format(pool, "%s/" PROFILER_LIBRARY, directory));
}

/* Open MPI's launcher gives other nodes only the variables that it is told to, by -x or by a list
 * in the environment, and refuses a mixture. Other launchers pass on all. */
static char *const *forward_variables(struct pool *pool, char *const *words)
{
    static char option[] = "-x", preloaded[] = "LD_PRELOAD", path[] = PROFILER_VARIABLE;
    char *const added[] = {option, preloaded, option, path};
    const char *slash = strrchr(words[0], '/');
    if (!text_starts(slash ? slash + 1 : words[0], "mpi") || !OPEN_MPI_BUILD)
        return words;
    size_t count = 0;
    bool by_option = false;
    for (; words[count]; count++)
        by_option |= strcmp(words[count], option) == 0;
    if (!by_option) {
        append(pool, "OMPI_MCA_mca_base_env_list", ";", "LD_PRELOAD;" PROFILER_VARIABLE);
        return words;
    }
    char **longer = POOL_NEW(pool, char *, count + LENGTH(added) + 1);
    longer[0] = words[0];
    memcpy((void *)(longer + 1), (const void *)added, sizeof added);
    memcpy((void *)(longer + 1 + LENGTH(added)), (const void *)(words + 1),
           (count - 1) * sizeof *words);
    return longer;
}

/* What the terminal sends has reached the command too. */
static int await(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sent;
        if (sigwaitinfo(signals, &sent) > 0 && sent.si_signo != SIGCHLD &&
            sent.si_code != SI_KERNEL)
            kill(child, sent.si_signo);
    }
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

static int spawn(char *const *words, int *exit_status, struct error *error)
{
    static const int passed[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, before, ignored_here;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH(passed); i++)
        sigaddset(&signals, passed[i]);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    const int fault = posix_spawnp(&child, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    *exit_status = !fault            ? await(child, &signals)
                   : fault == ENOENT ? EXIT_NOT_FOUND
                                     : EXIT_CANNOT_RUN;
    return fault ? error_set(error, "cannot run %.200s: %s", words[0], strerror(fault)) : 0;
}

int preload_run(struct pool *pool, char *const *words, const char *path, int *exit_status,
                struct error *error)
{
    const char *directory = find_directory(pool, error);
    if (!directory)
        return -1;
    preload(pool, directory);
    setenv(PROFILER_VARIABLE, path, true);
    return spawn(forward_variables(pool, words), exit_status, error);
}
