#include "bench/backends/backend.h"
#include "bench/measure/calls/calls.h"

static const struct backend null_backend = {
    .name = "null",
    .summary = "nothing: the cost of measuring itself",
    .implementations = (const struct implementation[]){{&null_algorithm, &null_call}, {0}},
};

const struct backend plugin_backend = {
    .name = "plugin",
    .summary = "a shared library of the user's",
    .implementations = (const struct implementation[]){{&plugin_algorithm, &plugin_call}, {0}},
};

const struct backend *const backends[] = {
    &host_backend,  &torus_backend, &fpga_backend, &switch_backend,
    &peach_backend, &null_backend,  NULL,
};

const struct backend *backend_find(const char *name)
{
    const struct backend *const *backend = backends;
    while (*backend && !names_equal((*backend)->name, name))
        backend++;
    return *backend;
}

const struct implementation *backend_first(const struct backend *backend, bool call)
{
    for (const struct implementation *one = backend->implementations; one->algorithm; one++)
        if ((one->call != NULL) == call)
            return one;
    return NULL;
}
