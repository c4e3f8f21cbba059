/* The event engine: runs one call of a schedule on a network, against a virtual clock. */
#ifndef BENCH_MODEL_ENGINE_H
#define BENCH_MODEL_ENGINE_H

#include "bench/check/vectors.h"
#include "bench/machine/disturbance.h"
#include "bench/model/emulator.h"
#include "bench/model/symmetry.h"
#include "bench/model/trace.h"
#include "bench/schedule/schedule.h"

enum model_detail {
    DETAIL_TRAIN,
    DETAIL_PACKET,
    DETAIL_RTL, /* packets, between devices that an emulator runs */
};

/* One call. For several plans over the same resources, see plan_join. */
struct model_job {
    const struct plan *plan; /* with a machine */
    enum model_detail detail;
    int32_t bundle; /* unless 0: a train leaves out no piece, but takes so many at a time */
    struct skew skew;
    struct noise noise;
    uint64_t seed;
    int64_t call;            /* which draw of the skew and the noise */
    int64_t compute_ps;      /* that each rank spends between its call's start and its wait */
    struct trace *trace;     /* filled, unless NULL */
    struct vectors *vectors; /* at packet detail, unless NULL: the messages carry these */
    int64_t give_up_ps; /* unless 0: once past it, the call may end with `finish_ps` at INT64_MAX */
    int64_t *finish_ps; /* filled for each rank, unless NULL */
    const struct symmetry *symmetry; /* unless NULL: only the ranks of its cell run */
    const struct emulator *emulator; /* runs the devices, unless NULL */
};

enum resource_kind {
    RESOURCE_CPU,
    RESOURCE_DEVICE,
    RESOURCE_ENGINE,
    RESOURCE_BUS,
    RESOURCE_MEMORY,
    RESOURCE_LINK,
    RESOURCE_KINDS,
};

struct outcome {
    int64_t finish_ps;   /* when the last rank was done */
    double rank_mean_ps; /* of each rank's time from its own entry */
    int32_t slowest_rank;
    int64_t cpus_done_ps; /* if no CPU ever waited for more work, when the last was free; else -1 */
    int64_t messages;
    double bytes;
    int64_t packet_hops;             /* of those that were simulated one by one */
    int64_t busy_ps[RESOURCE_KINDS]; /* of the busiest of each kind */
    int32_t busiest_link;
    double queued_ps; /* under a symmetry: for how long packets waited at links, in all */
    int64_t stalls;   /* sends that waited for a credit */
    double stalled_ps;
    int32_t peak_packets; /* in one port's buffer on a device, at packet detail */
    const char *shortcut; /* the name of the one that was taken, or NULL */
};

/* Fails on a deadlock; and, with error_limit, if the virtual clock would pass about 26 days. */
int engine_run(const struct model_job *job, struct outcome *outcome, struct error *error);

/* The memory that engine_run takes before anything is in flight. */
int64_t engine_memory_bytes(const struct plan *plan);

/* A train is simulated by its samples: the packets or pieces that lead it, the last, and two
 * between them, which let it find its rate once it has met its rivals. */
struct train_head {
    int64_t packets, pieces; /* how many lead a message, and a pipeline; INT64_MAX: all */
};

/* These three were chosen by trial against packet detail; t/421-trains.c prints the errors. */
enum {
    SAMPLE_RATIO = 5,  /* the samples between lie at this fraction of a train, and at its square */
    SHORT_TRAIN = 128, /* in one of up to so many, the last but one replaces the earlier of them */
    MANY_PIECES = 8,   /* in a pipeline of so many, the packets of one piece hardly matter */
    TIMED_PIECE = 1,   /* the one whose round trip stands for all, in an exchange with a window */
};

/* Whether the ranks leave all their data to DMA, so that their lanes have no CPU to contend for. */
static inline bool engine_is_hands_off(const struct plan *plan)
{
    const struct work send = plan->costs->channel[CHANNEL_RANK_TO_DEVICE].protocol->send;
    const struct work receive = plan->costs->channel[CHANNEL_DEVICE_TO_RANK].protocol->receive;
    return plan->actors > plan->ranks && send.fixed_ps + receive.fixed_ps == 0 &&
           send.byte_ps + receive.byte_ps == 0;
}

/* Noise strikes single pieces, so all that a CPU handles are samples under it. Devices may have
 * windows, and so need the timed piece to have no tail behind it. */
static inline struct train_head engine_head(const struct plan *plan, enum model_detail detail,
                                            const struct noise *noise)
{
    if (detail != DETAIL_TRAIN)
        return (struct train_head){INT64_MAX, INT64_MAX};
    if (noise->length_ns > 0 && !engine_is_hands_off(plan))
        return (struct train_head){2, INT64_MAX};
    return (struct train_head){2, plan->actors > plan->ranks ? TIMED_PIECE + 2 : 2};
}

/* How many of a message's `packets` lead it. Where no one sees how their rate changes, as over a
 * single link, it is 0: the first and the last are enough. */
static inline int64_t engine_packet_head(struct train_head head, int64_t packets, bool unseen)
{
    return head.packets == INT64_MAX ? INT64_MAX
           : unseen                  ? 0
           : packets > SHORT_TRAIN   ? 1
                                     : head.packets;
}

/* The sample after number `index` of `count`; `count` after the last. */
static inline int64_t engine_next_sample(int64_t head, int64_t index, int64_t count)
{
    if (index + 1 < head || index == count - 1)
        return index + 1;
    if (head == 0)
        return count - 1;
    const int64_t late = count / SAMPLE_RATIO, early = late / SAMPLE_RATIO;
    if (count > SHORT_TRAIN)
        return index < early ? early : index < late ? late : count - 1;
    /* Here it shows that the last, which may be short, has to wait for the one before it. */
    return index < late ? late : larger(index + 1, count - 2);
}

#endif
