/* The driver's part: from a plan to a configuration of the design, and from each device's schedule
 * to its channels, the layout of its memory, and one descriptor for each step. */
#ifndef BENCH_RTL_PROGRAM_H
#define BENCH_RTL_PROGRAM_H

#include "bench/schedule/schedule.h"

enum {
    ENGINE_LANES = 2,
    HOST_PORT = 0,
    COUNT_BITS = 26, /* for the most pieces that effort_allow lets a message have */
};

/* The parameters of design/engine.v. */
struct configuration {
    int64_t word_bytes, buffer_bytes, memory_bytes;
    int32_t ports, channels;
};

/* A channel of the design: from a peer to one of its lanes, or to one lane of a peer. */
struct route {
    int32_t peer, lane, port;
    int32_t slot; /* among the inbound channels of its port */
    int64_t packets;
};

struct routes {
    struct route *at;
    size_t count;
};

/* Data that outlives its step, and so has a place of its own in memory. */
struct region {
    struct span span;
    int64_t address;
};

struct device_program {
    int32_t actor, ports;
    struct routes inbound, outbound;
    struct {
        struct region *at;
        size_t count;
    } regions;
    bool nested; /* some overlap, so that all lie as they do in the vector */
};

/* For all the devices of a plan. */
struct firmware {
    const struct plan *plan;
    struct configuration configuration;
    int64_t packet_bytes, credits, ring_words; /* the design's settings */
    uint8_t operation;
    double words; /* that all devices take in and send */
    struct device_program *programs;
    struct step step;
};

/* Fails with error_unsupported if the design cannot run the plan. */
int firmware_compile(struct pool *pool, const struct plan *plan, struct firmware *firmware,
                     struct error *error);

/* The number of a channel, or -1. */
int32_t routes_find(struct routes routes, int32_t peer, int32_t lane);

/* Puts the descriptor of a lane's next step from `*index` on into the lane's half of `bits`, and
 * moves `*index` past it. False at the lane's end. */
bool firmware_descriptor(struct firmware *firmware, const struct device_program *program,
                         int32_t lane, int32_t *index, unsigned char *bits);

static inline bool bit_get(const unsigned char *bits, int64_t position)
{
    return bits[position >> 3] >> (position & 7) & 1;
}

static inline void bit_put(unsigned char *bits, int64_t position, bool value)
{
    const int shift = (int)(position & 7);
    bits[position >> 3] = (unsigned char)((bits[position >> 3] & ~(1 << shift)) | value << shift);
}

static inline void bits_put(unsigned char *bits, int64_t position, int32_t count, int64_t value)
{
    for (int32_t i = 0; i < count; i++)
        bit_put(bits, position + i, value >> i & 1);
}

#endif
