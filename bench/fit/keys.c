#include "bench/fit/keys.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum {
    DIGITS = 4
};

#define SLOWEST_CPU 500e6 /* bytes a second; a quarter of the slowest server among the presets */
#define HUGE_ALLREDUCE "an allreduce at each power of two from 1 MiB to 256 MiB"
#define LONG_PINGPONG "a pingpong at each power of two up to 4 MiB"

/* What a fit may change unless it is told otherwise. Where results cannot tell two keys apart, the
 * earlier one takes the whole effect, so that order is the one that is safe to extrapolate: what
 * each message pays comes before what a call pays once. A size is a limit, at which times have a
 * step. Bounds are in bytes, bytes a second, and the shortest time that a message takes. */
static const struct fit_key usual_keys[] = {
    {"network.bandwidth", .settled_by = LONG_PINGPONG},
    {"nic.bandwidth", .settled_by = LONG_PINGPONG},
    {"network.latency", .settled_by = "a pingpong of 8 B"},
    {"gpu.link_bandwidth", .settled_by = "an allreduce of 256 MiB on the GPUs of one node"},
    {"host.node_bandwidth", .settled_by = LONG_PINGPONG ", within a node"},
    {"host.node_latency", .settled_by = "a pingpong of 8 B within a node"},
    {"host.reduce_rate", .least = SLOWEST_CPU, .most = 500e9},
    {"host.overhead", .settled_by = "a bcast of 4 KiB with host:chain:segment=64"},
    {"host.call_overhead", .settled_by = "a barrier on 2 nodes, and on 8 or more"},
    {"host.rendezvous_overhead", .settled_by = LONG_PINGPONG},
    {"host.copy_rate", LONG_PINGPONG, .least = SLOWEST_CPU},
    {"host.buffer_rate", .least = SLOWEST_CPU},
    {.name = "host.reduce_overhead"},
    {"network.hop_latency", .settled_by = "a pingpong of 8 B between near nodes, and far ones"},
    {"host.fetch_latency", LONG_PINGPONG, .most = 1},
    {"host.completion_overhead", "a linear alltoall of 8 B, beside a bcast", .most = 2},
    {"host.copy_overhead", .settled_by = "an alltoall of 8 B with host:bruck"},
    {"nic.gap", .settled_by = "a bandwidth test of 8 B messages"},
    {"host.fault_rate", HUGE_ALLREDUCE, .least = SLOWEST_CPU},
    {"host.trim_rate", "a reduce of 4 MiB with host:rabenseifner", .least = SLOWEST_CPU},
    {"host.miss_rate", HUGE_ALLREDUCE, .least = SLOWEST_CPU},
    {"host.memory_bandwidth", "an allreduce of 4 MiB with 1 rank a node, and with many",
     .least = SLOWEST_CPU},
    {.name = "torus.overhead"},
    {.name = "torus.latency"},
    {.name = "torus.call_overhead"},
    {.name = "torus.pipeline_overhead"},
    {.name = "torus.lane_overhead"},
    {.name = "torus.reduce_rate"},
    {.name = "torus.reduce_overhead"},
    {.name = "switch.overhead"},
    {.name = "switch.call_overhead"},
    {.name = "switch.burst_setup"},
    {.name = "switch.latency"},
    {.name = "fpga.call_overhead"},
    {.name = "fpga.latency"},
    {.name = "fpga.bus_bandwidth"},
    {.name = "fpga.pio_rate"},
    {.name = "fpga.bus_latency"},
    {.name = "peach.overhead"},
    {.name = "peach.pio_rate"},
    {.name = "peach.dma_setup"},
    {.name = "peach.descriptor"},
    {.name = "gpu.latency"},
    {.name = "gpu.bandwidth"},
    {"gpu.reduce_rate", .most = 3e12},
    {.name = "gpu.reduce_overhead"},
    {"host.latency", .settled_by = "a short collective on a device, beside the host's"},
    {"host.eager_limit", .most = 1 << 19},
    {"host.inline_limit", .most = 4096},
    {"host.cache", .least = 1 << 18},
};

static bool is_usual(const struct machine_key *key)
{
    return names_index(NAMES(usual_keys), key->name) >= 0;
}

static bool is_cost(const struct machine_key *key)
{
    return key->form == KEY_QUANTITY &&
           (key->quantity == QUANTITY_TIME || key->quantity == QUANTITY_RATE ||
            key->quantity == QUANTITY_FREQUENCY ||
            (key->quantity == QUANTITY_NUMBER && is_usual(key)));
}

static bool is_limit(const struct machine_key *key)
{
    return key->quantity == QUANTITY_SIZE && (is_usual(key) || strstr(key->name, "_limit"));
}

static bool is_listed(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (names_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

int fit_check_keys(const json_t *names, bool to_fit, struct error *error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const struct machine_key *key =
            machine_key_find(json_string_value(json_array_get(names, i)), error);
        if (!key)
            return -1;
        if (to_fit && !is_cost(key) && !is_limit(key))
            return error_input(error,
                               "%s is not a time, a rate, a clock or a protocol's limit; "
                               "give its value with --set",
                               key->name);
    }
    return 0;
}

static void add_key(struct fit_keys *keys, const struct machine_key *key)
{
    if (is_cost(key))
        keys->costs[keys->cost_count++] = key;
    else
        keys->limits[keys->limit_count++] = key;
}

struct fit_keys fit_keys_choose(const struct fit_request *request, bool spare_published)
{
    struct fit_keys keys = {0};
    struct error unused;
    const json_t *sources = json_object_get(request->start, "sources");
    for (size_t i = 0; i < LENGTH(usual_keys); i++) {
        const char *name = usual_keys[i].name;
        if (is_listed(request->kept, name) || (request->only && !is_listed(request->only, name)))
            continue;
        const bool published =
            strncmp(result_text(sources, name), "published", strlen("published")) == 0;
        if (!published || !spare_published || request->only)
            add_key(&keys, machine_key_find(name, &unused));
    }
    const struct machine_key *all = machine_keys.rows;
    for (const struct machine_key *key = all; key < all + machine_keys.count; key++)
        if (is_listed(request->only, key->name) && !is_listed(request->kept, key->name) &&
            !is_usual(key))
            add_key(&keys, key);
    return keys;
}

static const void *field_of(const struct machine *machine, const struct machine_key *key)
{
    return (const char *)machine + key->offset;
}

static bool is_speed(const struct machine_key *key)
{
    return key->quantity == QUANTITY_RATE || key->quantity == QUANTITY_FREQUENCY;
}

double fit_key_value(const struct machine *machine, const struct machine_key *key)
{
    const bool whole = key->quantity == QUANTITY_SIZE || key->quantity == QUANTITY_COUNT;
    return whole ? (double)fit_key_limit(machine, key) : *(const double *)field_of(machine, key);
}

double fit_key_cost(const struct machine *machine, const struct machine_key *key)
{
    const double value = fit_key_value(machine, key);
    return is_speed(key) ? 1e9 / value : value;
}

void fit_key_set_cost(struct machine *machine, const struct machine_key *key, double cost)
{
    const double value = !is_speed(key) ? cost : cost > 0 ? 1e9 / cost : INFINITY;
    *(double *)((char *)machine + key->offset) = fmin(fmax(value, key->least), key->most);
}

int64_t fit_key_limit(const struct machine *machine, const struct machine_key *key)
{
    return *(const int64_t *)field_of(machine, key);
}

void fit_key_set_limit(struct machine *machine, const struct machine_key *key, int64_t bytes)
{
    *(int64_t *)((char *)machine + key->offset) =
        (int64_t)fmin(fmax((double)bytes, key->least), key->most);
}

const struct machine_key *fit_key_leader(const json_t *description, const struct machine_key *key)
{
    struct error unused;
    const bool follows = key->fallback && *key->fallback == '=';
    return follows && !machine_value(description, key->name)
               ? machine_key_find(key->fallback + 1, &unused)
               : NULL;
}

bool fit_key_is_tied(const struct fit_keys *keys, const struct machine_key *key)
{
    return key->offset == offsetof(struct machine, nic.bandwidth) && keys->cost_count > 0 &&
           keys->costs[0]->offset == offsetof(struct machine, network.bandwidth);
}

struct fit_key fit_key_facts(const struct machine_key *key)
{
    const int row = names_index(NAMES(usual_keys), key->name);
    struct fit_key facts = row < 0 ? (struct fit_key){.name = key->name} : usual_keys[row];
    if (!facts.settled_by)
        facts.settled_by = key->quantity == QUANTITY_TIME
                               ? "a named bcast and allreduce of 8 B, on two rank counts"
                               : "a named bcast and allreduce of 4 MiB";
    return facts;
}

struct units_text fit_key_text(const struct machine *machine, const struct machine_key *key)
{
    return units_format_digits(fit_key_value(machine, key), key->quantity, DIGITS);
}
