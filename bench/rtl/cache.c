/* What is loaded from the cache runs as the user, so no one else may be able to write there. The
 * directory is opened and checked once, and is then reached through that descriptor alone: it does
 * not matter who may rename the directories above it. */
#include "bench/rtl/cache.h"

#include "common/embedded.h"
#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOURCES "bench/rtl/"

enum {
    TOOL_MISSING = 127,
    PARAMETERS = 7,
};

struct cache {
    struct pool pool;
    int descriptor;
    const char *name; /* as the user knows it */
    const char *path; /* through the descriptor, for this process and its children */
};

static bool is_source(const struct embedded_file *file)
{
    return text_starts(file->path, SOURCES);
}

static uint64_t hash_sources(void)
{
    uint64_t hash = COUNT_BITS;
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        for (const char *byte = file->text; is_source(file) && *byte; byte++)
            hash = random_at(hash, (unsigned char)*byte);
    return hash;
}

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int refuse_shared(const char *name, struct error *error)
{
    return error_set(error,
                     "%s belongs to another user or is writable by others, so no code is loaded "
                     "from it; remove it, or set XDG_CACHE_HOME",
                     name);
}

static int open_cache(struct cache *cache, struct error *error)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!base || *base != '/') {
        if (!home || !*home)
            return error_set(error, "there is no place to build the design; set XDG_CACHE_HOME");
        base = pool_format(&cache->pool, "%s/.cache", home);
    }
    cache->name = pool_format(&cache->pool, "%s/collbench", base);
    for (const char *slash = cache->name; (slash = strchr(slash + 1, '/'));)
        (void)mkdir(pool_format(&cache->pool, "%.*s", (int)(slash - cache->name), cache->name),
                    0700);
    const int cause = mkdir(cache->name, 0700) < 0 ? errno : EEXIST;
    struct stat status;
    cache->descriptor = open(cache->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cache->descriptor < 0 || fstat(cache->descriptor, &status) < 0)
        return error_set(error, "cannot use the cache %s: %s; set XDG_CACHE_HOME", cache->name,
                         strerror(cause == EEXIST ? errno : cause));
    cache->path = pool_format(&cache->pool, "/proc/%d/fd/%d", getpid(), cache->descriptor);
    return is_private(&status) ? 0 : refuse_shared(cache->name, error);
}

static int unpack_sources(struct cache *cache, char *directory, struct error *error)
{
    bool written = mkdtemp(directory);
    for (const struct embedded_file *file = embedded_files; written && file->path; file++) {
        if (!is_source(file))
            continue;
        FILE *stream =
            fopen(pool_format(&cache->pool, "%s/%s", directory, basename(file->path)), "we");
        written = stream && (fputs(file->text, stream) >= 0) & (fclose(stream) == 0);
    }
    return written ? 0 : error_set(error, "cannot write in %s: %s", cache->name, strerror(errno));
}

/* Returns the script's status, or -1 with errno set. */
static int run_script(char **words, const char *log)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int status = 0;
    errno = posix_spawn(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno != 0)
        return -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static int build(struct cache *cache, const char *library, struct texts parameters,
                 struct error *error)
{
    struct pool *pool = &cache->pool;
    char *directory = pool_format(pool, "%s/build-XXXXXX", cache->path);
    if (unpack_sources(cache, directory, error) < 0)
        return -1;
    char *words[4 + PARAMETERS + 1] = {pool_copy(pool, "/bin/sh"),
                                       pool_format(pool, "%s/build.sh", directory), directory,
                                       pool_copy(pool, library)};
    for (size_t i = 0; i < parameters.count; i++)
        words[4 + i] = pool_format(pool, "-G%s", parameters.at[i]);
    const char *log = pool_format(pool, "%s/%s.log", cache->path, library);
    const int status = run_script(words, log);
    if (status < 0)
        return error_set(error, "cannot run /bin/sh: %s", strerror(errno));
    if (status != 0 && status != TOOL_MISSING)
        return error_set(error, "cannot build the design; see %s/%s.log", cache->name, library);
    unlink(log);
    return status == 0
               ? 0
               : error_unsupported(error, "--detail rtl needs Verilator 5 and a C++ compiler "
                                          "on PATH; install verilator and g++, as `make "
                                          "setup` does, or use --detail packet");
}

/* The lock only saves work: where the file system has none, two builds end with the same file. */
static int provide(struct cache *cache, const char *library, struct texts parameters,
                   struct error *error)
{
    if (faccessat(cache->descriptor, library, F_OK, 0) == 0)
        return 0;
    const int lock = openat(cache->descriptor, "lock", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    (void)flock(lock, LOCK_EX);
    const bool built = faccessat(cache->descriptor, library, F_OK, 0) == 0;
    const int status = built ? 0 : build(cache, library, parameters, error);
    if (lock >= 0)
        close(lock);
    return status;
}

static const struct shim *load(struct cache *cache, const char *library, struct error *error)
{
    const char *name = pool_format(&cache->pool, "%s/%s", cache->name, library);
    struct stat status;
    if (fstatat(cache->descriptor, library, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !is_private(&status)) {
        (void)refuse_shared(name, error);
        return NULL;
    }
    void *handle = dlopen(pool_format(&cache->pool, "%s/%s", cache->path, library), RTLD_NOW);
    const struct shim *shim = handle ? dlsym(handle, "rtl_shim") : NULL;
    if (!shim)
        (void)error_set(error, "cannot load %s: %s; remove it to have it built again", name,
                        dlerror());
    return shim;
}

const struct shim *cache_load(const struct configuration *configuration, struct error *error)
{
    struct cache cache = {.descriptor = -1};
    struct pool *pool = &cache.pool;
    pool_open(pool);
    struct texts parameters = {0};
    texts_add(pool, &parameters, "WIDTH=%" PRId64, configuration->word_bytes);
    texts_add(pool, &parameters, "PORTS=%d", configuration->ports);
    texts_add(pool, &parameters, "CHANNELS=%d", configuration->channels);
    texts_add(pool, &parameters, "BUFFER=%" PRId64, configuration->buffer_bytes);
    texts_add(pool, &parameters, "MEMORY=%" PRId64, configuration->memory_bytes);
    struct utsname system;
    uname(&system);
    const char *library =
        pool_format(pool, "engine,%s,%s,%016" PRIx64 ".so", texts_join(pool, parameters, ","),
                    system.machine, hash_sources());
    texts_add(pool, &parameters, "SLICE=%" PRId64, configuration->word_bytes);
    texts_add(pool, &parameters, "COUNT_BITS=%d", COUNT_BITS);
    const bool there =
        open_cache(&cache, error) == 0 && provide(&cache, library, parameters, error) == 0;
    const struct shim *shim = there ? load(&cache, library, error) : NULL;
    if (cache.descriptor >= 0)
        close(cache.descriptor);
    pool_close(pool);
    return shim;
}
