/* A described machine: a preset or a machine file, with the user's overrides. docs/machines.md
 * explains each value. Times are in nanoseconds and rates in bytes a second. */
#ifndef BENCH_MACHINE_MACHINE_H
#define BENCH_MACHINE_MACHINE_H

#include "bench/collective/workload.h"

#include <jansson.h>

#define MACHINE_FORMAT "collbench-machine/1"

enum placement {
    PLACEMENT_BLOCK,
    PLACEMENT_CYCLIC,
    PLACEMENT_RANDOM,
};

enum routing {
    ROUTING_MINIMAL,
    ROUTING_SPREAD,
};

enum completion {
    COMPLETION_POLLING,
    COMPLETION_INTERRUPT,
};

struct machine_host {
    double overhead_ns, completion_overhead_ns, call_overhead_ns, latency_ns;
    double reduce_rate, reduce_overhead_ns;
    double copy_rate, copy_overhead_ns, buffer_rate;
    int64_t inline_limit_bytes, eager_limit_bytes;
    double fetch_latency_ns, rendezvous_overhead_ns;
    int64_t cache_bytes, heap_limit_bytes;
    double miss_rate, fault_rate, trim_rate;
    int64_t ranks_per_node;
    double node_latency_ns, node_bandwidth, memory_bandwidth;
};

struct machine_nic {
    int64_t rails, engines;
    double gap_ns, bandwidth;
};

struct machine_network {
    int64_t topology;  /* a row of TOPOLOGIES */
    int64_t placement; /* enum placement */
    struct shape shape, fold;
    int64_t nodes, machine_nodes;
    double scatter;
    double bandwidth, latency_ns, hop_latency_ns;
    int64_t mtu_bytes, header_bytes;
    int64_t radix;
    double taper;
    int64_t leaf_nodes, group_leaves, global_links;
    int64_t routing; /* enum routing */
};

/* What the torus backend costs where it differs from the host's MPI. */
struct machine_torus {
    double overhead_ns, call_overhead_ns, lane_overhead_ns, pipeline_overhead_ns, latency_ns;
    double reduce_rate, reduce_overhead_ns;
    int64_t rdma;
};

struct machine_gpu {
    bool present;
    double latency_ns, bandwidth;
    double link_bandwidth; /* 0: a node's GPUs are not joined */
    int64_t staging_bytes;
    double reduce_rate, reduce_overhead_ns;
};

/* The clocked part of a card or a switch. */
struct machine_logic {
    double clock_hz;
    int64_t width_bytes, packet_cycles, alu_cycles, buffer_bytes;
    int64_t datatypes, ops; /* a bit for each enum datatype and enum op */
    int64_t max_bytes;
};

struct machine_fpga {
    bool present;
    struct machine_logic logic;
    int64_t ports, descriptors, descriptor_cycles;
    double port_bandwidth, latency_ns, latency_saving_ns, call_overhead_ns;
    double bus_latency_ns, bus_bandwidth, pio_rate;
    int64_t pio_limit_bytes;
    int64_t completion; /* enum completion */
    double poll_ns, interrupt_ns;
};

struct machine_switch {
    bool present;
    struct machine_logic logic;
    int64_t groups, packet_bytes;
    double latency_ns, call_overhead_ns, overhead_ns, burst_setup_ns;
};

struct machine_peach {
    bool present;
    double overhead_ns, pio_rate, dma_setup_ns, descriptor_ns;
    int64_t pio_limit_bytes;
};

/* The least and the most of what a calibration's results covered. */
struct machine_range {
    bool present;
    bool measured; /* some were collbench's own measurements */
    json_int_t bytes[2], ranks[2];
};

struct machine {
    char name[128];
    struct machine_host host;
    struct machine_nic nic;
    struct machine_network network;
    struct machine_torus torus;
    struct machine_gpu gpu;
    struct machine_fpga fpga;
    struct machine_switch reducer; /* "switch" in the file */
    struct machine_peach peach;
    struct machine_range calibrated;
};

/* The description of the preset or file called `name`, in canonical spelling. */
json_t *machine_load(const char *name, struct error *error);

/* The same for a description that may be incomplete, as the start of a calibration is. */
json_t *machine_read(const char *name, struct error *error);

/* What a description itself gives for a key such as "network.bandwidth", or NULL. */
json_t *machine_value(const json_t *description, const char *name);

/* A preset's name and one-line summary, as {"NAME": "SUMMARY", ...}. */
json_t *machine_presets(void);

/* Overrides one value, as --set does: `key` is "network.bandwidth" and `text` is "25GB/s". Returns
 * the canonical {"KEY": VALUE} that it stored, for the result's "set". */
json_t *machine_set(json_t *description, const char *key, const char *text, struct error *error);

/* Stores a KEY and VALUE that machine_set has returned. */
void machine_put(json_t *description, const char *name, json_t *value);

/* Notes where a key's value is from: "published: ...", "fitted: ..." or "assumed". */
void machine_set_source(json_t *description, const char *key, const char *source);

/* Validates a description and turns it into numbers. */
int machine_parse(const json_t *description, struct machine *machine, struct error *error);

/* Completes a workload's `ranks` and `shape`, either or both of which may be absent (0), from each
 * other or else from the machine's own size. */
int machine_size(const struct machine *machine, struct workload *workload, struct error *error);

/* From card to card, without hops: the hosts' network, less what the cards are said to save. */
double machine_card_latency_ns(const struct machine *machine);

/* Whether the machine was calibrated, and the workload lies outside what that covered. */
bool machine_extrapolates(const struct machine *machine, const struct workload *workload);

#endif
