#include "bench/machine/machine_keys.h"

#include "bench/machine/topology.h"
#include "common/text.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define NAME(kind, name) name,

static const char *const topologies[] = {TOPOLOGIES(NAME)};
static const char *const placements[] = {
    [PLACEMENT_BLOCK] = "block", [PLACEMENT_CYCLIC] = "cyclic", [PLACEMENT_RANDOM] = "random"};
static const char *const routings[] = {[ROUTING_MINIMAL] = "minimal", [ROUTING_SPREAD] = "spread"};
static const char *const completions[] = {
    [COMPLETION_POLLING] = "polling", [COMPLETION_INTERRUPT] = "interrupt"};
static const char *const truths[] = {"false", "true"};

/* The bounds are far beyond any real machine, and keep every cost finite. */
#define TIME .quantity = QUANTITY_TIME, .most = 10e9
#define RATE .quantity = QUANTITY_RATE, .least = 1e3, .most = INFINITY
#define CLOCK .quantity = QUANTITY_FREQUENCY, .least = 1e3, .most = 1e11
#define SIZE(low, high) .quantity = QUANTITY_SIZE, .least = (low), .most = (high)
#define COUNT(low, high) .quantity = QUANTITY_COUNT, .least = (low), .most = (high)
#define NUMBER(low, high) .quantity = QUANTITY_NUMBER, .least = (low), .most = (high)
#define CHOICE(table) .form = KEY_CHOICE, CHOICES(table)
#define SUBSET(table) .form = KEY_SUBSET, CHOICES(table)
#define AT(field) offsetof(struct machine, field)

static const struct machine_key keys[] = {
    {"host.overhead", AT(host.overhead_ns), "0", TIME},
    {"host.completion_overhead", AT(host.completion_overhead_ns), "0", TIME},
    {"host.call_overhead", AT(host.call_overhead_ns), "0", TIME},
    {"host.latency", AT(host.latency_ns), "0", TIME},
    {"host.reduce_rate", AT(host.reduce_rate), "inf", RATE},
    {"host.reduce_overhead", AT(host.reduce_overhead_ns), "0", TIME},
    {"host.copy_rate", AT(host.copy_rate), "inf", RATE},
    {"host.copy_overhead", AT(host.copy_overhead_ns), "0", TIME},
    {"host.buffer_rate", AT(host.buffer_rate), "inf", RATE},
    {"host.cache", AT(host.cache_bytes), "32M", SIZE(0, 0x1p40)},
    {"host.miss_rate", AT(host.miss_rate), "inf", RATE},
    {"host.heap_limit", AT(host.heap_limit_bytes), "32M", SIZE(0, 0x1p40)},
    {"host.fault_rate", AT(host.fault_rate), "inf", RATE},
    {"host.trim_rate", AT(host.trim_rate), "inf", RATE},
    {"host.inline_limit", AT(host.inline_limit_bytes), "128", SIZE(0, 0x1p40)},
    {"host.fetch_latency", AT(host.fetch_latency_ns), "0", TIME},
    {"host.eager_limit", AT(host.eager_limit_bytes), "1T", SIZE(0, 0x1p40)},
    {"host.rendezvous_overhead", AT(host.rendezvous_overhead_ns), "0", TIME},
    {"host.ranks_per_node", AT(host.ranks_per_node), "1", COUNT(1, 4096)},
    {"host.node_latency", AT(host.node_latency_ns), "200ns", TIME},
    {"host.node_bandwidth", AT(host.node_bandwidth), "10GB/s", RATE},
    {"host.memory_bandwidth", AT(host.memory_bandwidth), "inf", RATE},

    {"network.topology", AT(network.topology), "flat", CHOICE(topologies)},
    {"network.shape", AT(network.shape), NULL, .form = KEY_SHAPE},
    {"network.fold", AT(network.fold), NULL, .form = KEY_SHAPE},
    {"network.nodes", AT(network.nodes), "64", COUNT(1, SHAPE_MAX_POINTS)},
    {"network.machine_nodes", AT(network.machine_nodes), "0", COUNT(0, SHAPE_MAX_POINTS)},
    {"network.scatter", AT(network.scatter), "1", NUMBER(1, 1e6)},
    {"network.placement", AT(network.placement), "block", CHOICE(placements)},
    {"network.bandwidth", AT(network.bandwidth), NULL, RATE},
    {"network.latency", AT(network.latency_ns), "0", TIME},
    {"network.hop_latency", AT(network.hop_latency_ns), "0", TIME},
    {"network.mtu", AT(network.mtu_bytes), "4K", SIZE(8, 0x1p30)},
    {"network.header", AT(network.header_bytes), "0", SIZE(0, 0x1p16)},
    {"network.radix", AT(network.radix), "32", COUNT(4, 4096)},
    {"network.taper", AT(network.taper), "1", NUMBER(1, 63)},
    {"network.leaf_nodes", AT(network.leaf_nodes), "8", COUNT(1, 4096)},
    {"network.group_leaves", AT(network.group_leaves), "16", COUNT(1, 256)},
    {"network.global_links", AT(network.global_links), "4", COUNT(1, 4096)},
    {"network.routing", AT(network.routing), "spread", CHOICE(routings)},

    {"nic.rails", AT(nic.rails), "1", COUNT(1, 16)},
    {"nic.engines", AT(nic.engines), "1", COUNT(1, 16)},
    {"nic.gap", AT(nic.gap_ns), "0", TIME},
    {"nic.bandwidth", AT(nic.bandwidth), "=network.bandwidth", RATE},

    {"torus.overhead", AT(torus.overhead_ns), "=host.overhead", TIME},
    {"torus.call_overhead", AT(torus.call_overhead_ns), "=host.call_overhead", TIME},
    {"torus.lane_overhead", AT(torus.lane_overhead_ns), "0", TIME},
    {"torus.pipeline_overhead", AT(torus.pipeline_overhead_ns), "0", TIME},
    {"torus.latency", AT(torus.latency_ns), "=host.latency", TIME},
    {"torus.reduce_rate", AT(torus.reduce_rate), "=host.reduce_rate", RATE},
    {"torus.reduce_overhead", AT(torus.reduce_overhead_ns), "=host.reduce_overhead", TIME},
    {"torus.rdma", AT(torus.rdma), "false", CHOICE(truths)},

    {"gpu.latency", AT(gpu.latency_ns), "0", TIME},
    {"gpu.bandwidth", AT(gpu.bandwidth), "inf", RATE},
    {"gpu.link_bandwidth", AT(gpu.link_bandwidth), "0B/s", .quantity = QUANTITY_RATE,
     .most = INFINITY},
    {"gpu.staging", AT(gpu.staging_bytes), "0", SIZE(0, 0x1p30)},
    {"gpu.reduce_rate", AT(gpu.reduce_rate), "=host.reduce_rate", RATE},
    {"gpu.reduce_overhead", AT(gpu.reduce_overhead_ns), "=host.reduce_overhead", TIME},

    {"fpga.clock", AT(fpga.logic.clock_hz), "250MHz", CLOCK},
    {"fpga.width", AT(fpga.logic.width_bytes), "64", SIZE(1, 0x1p16)},
    {"fpga.packet_cycles", AT(fpga.logic.packet_cycles), "4", COUNT(0, 1e6)},
    {"fpga.alu_cycles", AT(fpga.logic.alu_cycles), "3", COUNT(0, 1e6)},
    {"fpga.buffer", AT(fpga.logic.buffer_bytes), "64K", SIZE(8, 0x1p30)},
    {"fpga.datatypes", AT(fpga.logic.datatypes), "all", SUBSET(datatypes)},
    {"fpga.ops", AT(fpga.logic.ops), "all", SUBSET(op_names)},
    {"fpga.max_size", AT(fpga.logic.max_bytes), "1T", SIZE(0, 0x1p40)},
    {"fpga.ports", AT(fpga.ports), "=nic.engines", COUNT(1, 16)},
    {"fpga.port_bandwidth", AT(fpga.port_bandwidth), "=nic.bandwidth", RATE},
    {"fpga.descriptors", AT(fpga.descriptors), "64", COUNT(1, 1e6)},
    {"fpga.descriptor_cycles", AT(fpga.descriptor_cycles), "16", COUNT(0, 1e6)},
    {"fpga.latency", AT(fpga.latency_ns), "0", TIME},
    {"fpga.latency_saving", AT(fpga.latency_saving_ns), "0", TIME},
    {"fpga.call_overhead", AT(fpga.call_overhead_ns), "200ns", TIME},
    {"fpga.bus_latency", AT(fpga.bus_latency_ns), "400ns", TIME},
    {"fpga.bus_bandwidth", AT(fpga.bus_bandwidth), "12GB/s", RATE},
    {"fpga.pio_rate", AT(fpga.pio_rate), "1GB/s", RATE},
    {"fpga.pio_limit", AT(fpga.pio_limit_bytes), "512", SIZE(0, 0x1p40)},
    {"fpga.completion", AT(fpga.completion), "polling", CHOICE(completions)},
    {"fpga.poll", AT(fpga.poll_ns), "50ns", TIME},
    {"fpga.interrupt", AT(fpga.interrupt_ns), "3us", TIME},

    {"switch.clock", AT(reducer.logic.clock_hz), "500MHz", CLOCK},
    {"switch.width", AT(reducer.logic.width_bytes), "1K", SIZE(1, 0x1p16)},
    {"switch.packet_cycles", AT(reducer.logic.packet_cycles), "0", COUNT(0, 1e6)},
    {"switch.alu_cycles", AT(reducer.logic.alu_cycles), "40", COUNT(0, 1e6)},
    {"switch.buffer", AT(reducer.logic.buffer_bytes), "256K", SIZE(8, 0x1p30)},
    {"switch.datatypes", AT(reducer.logic.datatypes), "all", SUBSET(datatypes)},
    {"switch.ops", AT(reducer.logic.ops), "all", SUBSET(op_names)},
    {"switch.max_size", AT(reducer.logic.max_bytes), "1T", SIZE(0, 0x1p40)},
    {"switch.groups", AT(reducer.groups), "8", COUNT(1, 1e6)},
    {"switch.packet", AT(reducer.packet_bytes), "=network.mtu", SIZE(8, 0x1p30)},
    {"switch.latency", AT(reducer.latency_ns), "0", TIME},
    {"switch.call_overhead", AT(reducer.call_overhead_ns), "=host.call_overhead", TIME},
    {"switch.overhead", AT(reducer.overhead_ns), "=host.overhead", TIME},
    {"switch.burst_setup", AT(reducer.burst_setup_ns), "2us", TIME},

    {"peach.overhead", AT(peach.overhead_ns), "=host.overhead", TIME},
    {"peach.pio_rate", AT(peach.pio_rate), "1GB/s", RATE},
    {"peach.pio_limit", AT(peach.pio_limit_bytes), "512", SIZE(0, 0x1p40)},
    {"peach.dma_setup", AT(peach.dma_setup_ns), "1us", TIME},
    {"peach.descriptor", AT(peach.descriptor_ns), "200ns", TIME},
};

const struct names machine_keys = {keys, LENGTH(keys), sizeof *keys};

const struct machine_key *machine_key_find(const char *name, struct error *error)
{
    const int row = names_find(machine_keys, "machine key", name, error);
    return row < 0 ? NULL : &keys[row];
}

bool machine_key_is_in(const char *name, const char *section)
{
    return text_starts(name, section) && name[strlen(section)] == '.';
}

bool machine_key_is_general(const char *name)
{
    return machine_key_is_in(name, "host") || machine_key_is_in(name, "nic") ||
           machine_key_is_in(name, "network");
}

static json_t *read_quantity(const struct machine_key *key, const char *text, void *field,
                             struct error *error)
{
    double value = 0;
    if (units_parse(text, key->quantity, &value, error) < 0)
        return NULL;
    if (value < key->least || value > key->most) {
        error_input(error, "'%s' is out of range; give %s to %s", text,
                    units_format(key->least, key->quantity).text,
                    units_format(key->most, key->quantity).text);
        return NULL;
    }
    if (key->quantity == QUANTITY_COUNT || key->quantity == QUANTITY_SIZE) {
        *(int64_t *)field = (int64_t)value;
        return json_integer((json_int_t)value);
    }
    /* Read the canonical text back, so that a recorded machine repeats the run exactly. */
    const struct units_text canonical = units_format_digits(value, key->quantity, 12);
    if (units_parse(canonical.text, key->quantity, field, error) < 0)
        return NULL;
    return key->quantity == QUANTITY_NUMBER ? json_real(*(double *)field)
                                            : json_string(canonical.text);
}

static json_t *read_choice(const struct machine_key *key, const char *text, int64_t *field,
                           struct error *error)
{
    *field = names_find(key->choices, "value", text, error);
    if (*field < 0)
        return NULL;
    return key->choices.rows == truths ? json_boolean(*field)
                                       : json_string(names_at(key->choices, (size_t)*field));
}

/* Names stand apart by anything but letters and digits: a JSON array, or "sum+min" for --set. */
static json_t *read_subset(const struct machine_key *key, char *text, int64_t *field,
                           struct error *error)
{
    *field = 0;
    for (const char *word; (word = strsep(&text, "[]\"+, "));) {
        if (!*word)
            continue;
        const bool all = names_equal(word, "all");
        const int row = all ? 0 : names_find(key->choices, "value", word, error);
        if (row < 0)
            return NULL;
        *field |= all ? (INT64_C(1) << key->choices.count) - 1 : INT64_C(1) << row;
    }
    json_t *named = json_array();
    for (size_t row = 0; row < key->choices.count; row++)
        if (*field >> row & 1)
            json_array_append_new(named, json_string(names_at(key->choices, row)));
    return named;
}

json_t *machine_key_read(const struct machine_key *key, const json_t *value,
                         struct machine *machine, struct error *error)
{
    char text[256] = "";
    if (json_is_string(value))
        snprintf(text, sizeof text, "%s", json_string_value(value));
    else
        json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

    void *field = (char *)machine + key->offset;
    json_t *canonical = NULL;
    if (key->form == KEY_QUANTITY)
        canonical = read_quantity(key, text, field, error);
    else if (key->form == KEY_CHOICE)
        canonical = read_choice(key, text, field, error);
    else if (key->form == KEY_SUBSET)
        canonical = read_subset(key, text, field, error);
    else if (shape_parse(text, field, error) == 0)
        canonical = json_string(shape_format(field).text);
    if (!canonical)
        error_context(error, "%s", key->name);
    return canonical;
}
