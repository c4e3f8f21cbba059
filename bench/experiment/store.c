#include "bench/experiment/store.h"

#include "bench/experiment/arrangement.h"
#include "bench/experiment/local.h"
#include "collectors/environment.h"
#include "common/file.h"
#include "common/text.h"
#include "reports/document.h"
#include "reports/journal.h"
#include "reports/launches.h"
#include "reports/result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 50, /* the ranks of a run that was killed take a moment to die */
    LOCK_PAUSE_US = 10000,

    /* A small result takes 8 KB as a tree, and is parsed twice more if it is packed. */
    MOST_UNPACKED = 20000,
};

struct store_path store_beside(const char *output, const char *suffix)
{
    struct store_path path = {""};
    struct stat status;
    if (output && strcmp(output, "-") != 0 && !text_starts(output, "/dev/std") &&
        (stat(output, &status) < 0 || S_ISREG(status.st_mode)))
        snprintf(path.text, sizeof path.text, "%s%s", output, suffix);
    return path;
}

struct store_path store_find_earlier(const char *output)
{
    /* Where both exist, the journal is the later. */
    static const char *const suffixes[] = {".journal", ""};
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (access(store_beside(output, suffixes[i]).text, F_OK) == 0)
            return store_beside(output, suffixes[i]);
    return (struct store_path){""};
}

/* A lock holds its holder's process number. One that is still there belongs to a run that was
 * killed, perhaps while file_write had a temporary file open. */
static void succeed_holder(const struct result_store *store)
{
    static const char *const suffixes[] = {".journal", ""};
    char number[24] = "";
    const bool killed = pread(store->lock_descriptor, number, sizeof number - 1, 0) > 0;
    for (size_t i = 0; killed && i < LENGTH(suffixes); i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s.%ld.tmp", store->output, suffixes[i],
                 strtol(number, NULL, 10));
        unlink(path);
    }
    dprintf(store->lock_descriptor, "%-10ld\n", (long)getpid());
}

/* The holder removes the file before it lets go, so a lock counts only while its file is in place.
 * On a file system without locks the run goes ahead. */
static int take_lock(struct result_store *store, struct error *error)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        const int descriptor =
            open(store->lock.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return error_set(error, "cannot write %s: %s", store->lock.text, strerror(errno));
        struct stat held;
        if ((flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
            fstat(descriptor, &held) == 0 && held.st_nlink > 0) {
            store->lock_descriptor = descriptor;
            succeed_holder(store);
            return 0;
        }
        close(descriptor);
        usleep(LOCK_PAUSE_US);
    }
    return error_set(error, "another run is writing %s; wait for it, or give another name",
                     store->output);
}

/* Names the first thing in which two values differ, apart from how results are shown. */
static int refuse_difference(const char *name, json_t *before, json_t *now, struct error *error)
{
    if (before == now || json_equal(before, now))
        return 0;
    if (json_is_object(before) && json_is_object(now)) {
        json_t *const both[] = {before, now};
        const char *key = NULL;
        json_t *unused = NULL;
        for (size_t i = 0; i < LENGTH(both); i++)
            json_object_foreach(both[i], key, unused)
                if (names_index(NAMES(arrangement_keys), key) < 0 &&
                    refuse_difference(key, json_object_get(before, key), json_object_get(now, key),
                                      error) < 0)
                    return -1;
        return 0;
    }
    const size_t count = json_array_size(now);
    if (json_is_object(json_array_get(now, 0)) && json_array_size(before) == count) {
        for (size_t i = 0; i < count; i++)
            if (refuse_difference(name, json_array_get(before, i), json_array_get(now, i), error) <
                0)
                return error_context(error, "run %zu", i + 1);
        return 0;
    }
    char *texts[] = {json_dumps(before, JSON_ENCODE_ANY), json_dumps(now, JSON_ENCODE_ANY)};
    error_input(error, "\"%s\" was %.200s and is now %.200s", name, texts[0] ? texts[0] : "not set",
                texts[1] ? texts[1] : "not set");
    free(texts[0]);
    free(texts[1]);
    return -1;
}

/* A file has one version and one MPI library to its name, so others cannot add to it. */
static int refuse_other_maker(const struct experiment *experiment, const json_t *earlier,
                              struct error *error)
{
    bool measured = false;
    for (size_t i = 0; i < experiment->count; i++)
        measured |= case_is_measured(&experiment->cases[i]);
    json_t *library = json_object_get(json_object_get(earlier, "environment"), "mpi");
    json_t *here = environment_describe();
    int status = refuse_difference("tool", json_object_get(earlier, "tool"),
                                   json_object_get(experiment->document, "tool"), error);
    if (status == 0 && measured && library)
        status = refuse_difference("mpi", library, json_object_get(here, "mpi"), error);
    json_decref(here);
    return status < 0 ? error_context(error, "finish it with the collbench that began it, or "
                                             "start again with --force")
                      : 0;
}

static void keep(struct result_store *store, size_t index, json_t *result)
{
    struct stored *stored = &store->cases[index];
    const char *status = result_text(result, "status");
    stored->result = store->packs ? result_pack(result) : json_incref(result);
    stored->warnings = json_incref(json_object_get(result, "warnings"));
    stored->ok = strcmp(status, "ok") == 0;
    stored->failed = strcmp(status, "failed") == 0;
    json_array_clear(stored->launches);
    store->done++;
}

/* The results of an earlier run, as they are read. */
struct restoring {
    struct result_store *store;
    size_t count;
    size_t stray, unnumbered; /* the first that is no further case, and that has no "case"; or 0 */
};

/* A complete file has its results in the order of their cases. */
static void restore_result(void *context, json_t *found)
{
    struct restoring *restoring = context;
    json_t *result = json_pack("{sI}", "case", (json_int_t)restoring->count++);
    json_object_update(result, found);
    if (!json_object_get(found, "case") && !restoring->unnumbered)
        restoring->unnumbered = restoring->count;
    const int64_t index = case_of_result(restoring->store->experiment, result);
    if (index >= 0 && !restoring->store->cases[index].result)
        keep(restoring->store, (size_t)index, result);
    else if (!restoring->stray)
        restoring->stray = restoring->count;
    json_decref(result);
}

static int restore(const struct restoring *restoring, json_t *earlier, struct error *error)
{
    static const char *const fixed[] = {"settings", "machines", "rank_maps", "workloads", "nodes"};
    struct result_store *store = restoring->store;
    const struct experiment *experiment = store->experiment;
    store->untouched = json_is_true(json_object_get(earlier, "complete"));
    if (store->untouched) {
        json_object_del(experiment->document, "tool");
        json_object_set(experiment->document, "tool", json_object_get(earlier, "tool"));
    } else if (refuse_other_maker(experiment, earlier, error) < 0) {
        return -1;
    }
    json_t *fitted = json_object_get(json_object_get(earlier, "machines"), SETTINGS_LOCAL);
    if (fitted && local_adopt(experiment, fitted, error) < 0)
        return -1;
    for (size_t i = 0; i < LENGTH(fixed); i++)
        if (refuse_difference(fixed[i], json_object_get(earlier, fixed[i]),
                              json_object_get(experiment->document, fixed[i]), error) < 0)
            return error_context(error, "it has other settings");
    json_object_update(store->environment, json_object_get(earlier, "environment"));

    if (store->untouched && restoring->count != experiment->count)
        return error_input(error, "it is marked complete, but does not have %zu results",
                           experiment->count);
    const size_t stray =
        restoring->stray || store->untouched ? restoring->stray : restoring->unnumbered;
    if (stray)
        return error_input(error, "result %zu is not a further case of this experiment", stray);
    const json_t *launches = json_object_get(earlier, "unfinished_launches");
    for (size_t i = 0; i < json_array_size(launches); i++)
        if (store_add(store, json_array_get(launches, i), error) < 0)
            return -1;
    return 0;
}

static int resume(struct result_store *store, struct error *error)
{
    const struct store_path path = store_find_earlier(store->output);
    if (!*path.text)
        return 0;
    struct restoring restoring = {.store = store};
    json_t *earlier =
        document_scan(path.text, &(struct item_sink){restore_result, &restoring}, error);
    const int status = earlier ? restore(&restoring, earlier, error) : -1;
    json_decref(earlier);
    return status < 0 ? error_context(error, "cannot resume %s", store->output) : 0;
}

void store_begin(struct result_store *store, const struct experiment *experiment)
{
    *store = (struct result_store){
        .experiment = experiment,
        .lock_descriptor = -1,
        .environment = json_object(),
        .cases = memory_new(experiment->count, sizeof *store->cases),
    };
}

int store_peek(struct result_store *store, const struct experiment *experiment, const char *output,
               struct error *error)
{
    store_begin(store, experiment);
    store->output = output;
    store->packs = experiment->count > MOST_UNPACKED;
    return resume(store, error);
}

int store_open(struct result_store *store, const struct experiment *experiment, const char *output,
               enum earlier earlier, struct error *error)
{
    store_begin(store, experiment);
    store->output = output;
    store->packs = experiment->count > MOST_UNPACKED;
    if (file_check_writable(output, true, error) < 0)
        return -1;
    store->lock = store_beside(output, ".lock");
    if (!*store->lock.text)
        return earlier == EARLIER_RESUME ? error_input(error, "--resume needs -o FILE") : 0;
    if (take_lock(store, error) < 0 || (earlier == EARLIER_RESUME && resume(store, error) < 0))
        return -1;
    const struct store_path found = store_find_earlier(output);
    if (earlier == EARLIER_REFUSE && *found.text)
        return error_input(error,
                           "%s exists; give another name, --force to replace it, or --resume "
                           "to finish its run",
                           found.text);
    store->journal = store_beside(output, ".journal");
    return 0;
}

void store_unlock(struct result_store *store)
{
    if (store->lock_descriptor < 0)
        return;
    unlink(store->lock.text);
    close(store->lock_descriptor);
    store->lock_descriptor = -1;
}

void store_close(struct result_store *store)
{
    if (!store->experiment)
        return;
    store_unlock(store);
    for (size_t i = 0; i < store->experiment->count; i++) {
        json_decref(store->cases[i].result);
        json_decref(store->cases[i].warnings);
        json_decref(store->cases[i].launches);
    }
    free(store->cases);
    json_decref(store->environment);
}

int store_add(struct result_store *store, json_t *result, struct error *error)
{
    const int64_t index = case_of_result(store->experiment, result);
    if (index < 0)
        return error_set(error, "a result belongs to no case of this experiment");
    if (store->cases[index].result)
        return 0;
    const int64_t wanted = store->experiment->cases[index].settings->launches;
    json_t **launches = &store->cases[index].launches;
    if (wanted > 1 && strcmp(result_text(result, "status"), "ok") == 0) {
        if (!*launches)
            *launches = json_array();
        json_array_append(*launches, result);
        if ((int64_t)json_array_size(*launches) < wanted)
            return 0;
        result = launches_merge(*launches, error);
        if (!result)
            return -1;
    } else {
        json_incref(result);
    }
    keep(store, (size_t)index, result);
    json_decref(result);
    return store->journalling
               ? journal_append(store->journal.text, store->cases[index].result, error)
               : 0;
}

static json_t *assemble(const struct result_store *store, bool complete)
{
    json_t *document = json_deep_copy(store->experiment->document);
    json_t *results = json_object_get(document, "results"), *launches = json_array();
    json_object_set_new(document, "complete", json_boolean(complete));
    json_object_set(document, "environment", store->environment);
    for (size_t i = 0; i < store->experiment->count; i++) {
        result_warn_all(document, store->cases[i].warnings);
        if (complete)
            result_drop_case(store->cases[i].result);
        json_array_append(results, store->cases[i].result);
        json_array_extend(launches, store->cases[i].launches);
    }
    if (json_array_size(launches) > 0)
        json_object_set(document, "unfinished_launches", launches);
    json_decref(launches);
    return document;
}

int store_checkpoint(struct result_store *store, struct error *error)
{
    if (!*store->journal.text || store->untouched)
        return 0;
    json_t *document = assemble(store, false);
    const int status = journal_create(store->journal.text, document, error);
    json_decref(document);
    store->journalling = store->journalling || status == 0;
    return status;
}

json_t *store_document(const struct result_store *store)
{
    return assemble(store, store->done == store->experiment->count);
}

bool store_discard_empty(struct result_store *store)
{
    for (size_t i = 0; i < store->experiment->count; i++)
        if (store->cases[i].result || store->cases[i].launches)
            return false;
    if (store->journalling)
        unlink(store->journal.text);
    return true;
}

int store_commit(struct result_store *store, json_t *document, struct error *error)
{
    if (!store->output || store->untouched)
        return 0;
    if (document_write(store->output, document, error) < 0) {
        if (store->journalling)
            error_prepend(error, "the results so far are in %s", store->journal.text);
        return -1;
    }
    if (*store->journal.text)
        unlink(store->journal.text);
    return 0;
}
