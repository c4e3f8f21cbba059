/* Loads a plug-in and measures it like any other call. */
#include "bench/measure/calls/plugin.h"

#include "bench/measure/call.h"
#include "bench/measure/calls/calls.h"
#include "bench/measure/calls/operation.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct plugin {
    const struct collbench_plugin *hooks;
    struct collbench_case subject;
    struct collbench_option *options;
    bool has_comm, opened;
};

/* The library stays loaded: it may have registered callbacks, or counters with PAPI. */
static int load(const char *path, const struct collbench_plugin **hooks, struct error *error)
{
    char explicit[PATH_MAX]; /* a bare name would be looked for among the system's libraries */
    snprintf(explicit, sizeof explicit, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(explicit, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_input(error, "cannot load the plug-in: %s", dlerror());
    *hooks = dlsym(library, "collbench_plugin");
    if (!*hooks)
        return error_input(error, "%s is not a plug-in: it does not define collbench_plugin", path);
    if ((*hooks)->abi != COLLBENCH_ABI)
        return error_input(error,
                           "%s has plug-in interface %d and not %d; rebuild it with this "
                           "collbench's header and MPI",
                           path, (*hooks)->abi, COLLBENCH_ABI);
    if (!(*hooks)->name || !(*hooks)->run || !(*hooks)->start != !(*hooks)->finish)
        return error_input(
            error, "%s must set name and run, and both or neither of start and finish", path);
    return 0;
}

int plugin_probe(const char *path, struct error *error)
{
    const struct collbench_plugin *hooks = NULL;
    return load(path, &hooks, error);
}

static int outcome(const struct plugin *self, enum collbench_status status, struct error *error)
{
    if (status == COLLBENCH_OK)
        return 0;
    const bool unsupported = status == COLLBENCH_UNSUPPORTED && !self->opened;
    const char *reason = *self->subject.reason ? self->subject.reason : "it gives no reason";
    error_format(error, unsupported ? ERROR_UNSUPPORTED : ERROR_FAILURE, "%s: %.*s",
                 self->hooks->name, (int)sizeof self->subject.reason, reason);
    return -1;
}

static int prepare(struct plugin *self, const struct call_setup *setup, struct error *error)
{
    const struct options asked = setup->plan->asked;
    struct operation operation;
    if (load(call_option(setup, "path"), &self->hooks, error) < 0 ||
        operation_of(&setup->workload, &operation, error) < 0)
        return -1;
    setup->result->facts.algorithm = pool_copy(setup->result->pool, self->hooks->name);
    if (setup->settings->mode != MODE_BLOCKING && !self->hooks->start)
        return error_unsupported(error, "%s has no nonblocking mode", self->hooks->name);
    struct collbench_option *option = self->options = memory_new(asked.count, sizeof *option);
    for (const struct option_value *one = asked.at; one < asked.at + asked.count; one++)
        if (strcmp(one->key, "path") != 0)
            *option++ = (struct collbench_option){one->key, one->text};
    self->subject = (struct collbench_case){.collective = collectives[setup->plan->collective].name,
                                            .oversubscribed = setup->team->yields,
                                            .input = setup->input,
                                            .output = setup->output,
                                            .count = operation.count,
                                            .datatype = operation.type,
                                            .op = operation.op,
                                            .options = self->options,
                                            .gpu = setup->gpu};
    return 0;
}

static int plugin_open(const struct call_setup *setup, void *state, struct error *error)
{
    struct plugin *self = state;
    if (team_agree(setup->team, prepare(self, setup, error), error) < 0)
        return -1;
    self->subject.comm = team_duplicate(setup->team);
    self->has_comm = true;
    if (self->hooks->open && outcome(self, self->hooks->open(&self->subject), error) < 0)
        return -1;
    self->opened = true;
    return 0;
}

static void plugin_close(void *state)
{
    struct plugin *self = state;
    if (self->opened && self->hooks->close)
        self->hooks->close(&self->subject);
    if (self->has_comm)
        MPI_Comm_free(&self->subject.comm);
    free(self->options);
}

static int plugin_run(void *state, int32_t root, struct error *error)
{
    struct plugin *self = state;
    return outcome(self, self->hooks->run(&self->subject, root), error);
}

static int plugin_start(void *state, int32_t root, struct error *error)
{
    struct plugin *self = state;
    return outcome(self, self->hooks->start(&self->subject, root), error);
}

static int plugin_finish(void *state, struct error *error)
{
    struct plugin *self = state;
    return outcome(self, self->hooks->finish(&self->subject), error);
}

const struct call plugin_call = {.state_bytes = sizeof(struct plugin),
                                 .open = plugin_open,
                                 .close = plugin_close,
                                 .run = plugin_run,
                                 .start = plugin_start,
                                 .finish = plugin_finish,
                                 .takes_gpu = true};

const struct algorithm plugin_algorithm = {
    .name = "plugin",
    .summary = "a shared library of the user's",
    .collectives =
        COLLECTIVES_ALL & ~COLLECTIVES_STREAMS & ~COLLECTIVES_IRREGULAR & ~COLLECTIVE_BIT(PAIRS),
    .parameters = {{.name = "path", .help = "the shared library", .text = true}},
};
