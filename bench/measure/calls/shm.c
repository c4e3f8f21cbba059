/* host:shm: collectives straight on shared memory, from and to the user's private buffers. A long
 * message is cut into chunks, so that copying in overlaps with copying out. */
#include "bench/measure/call.h"
#include "bench/measure/calls/calls.h"
#include "bench/measure/calls/shm_ring.h"
#include "collectors/timer.h"

#include <math.h>

enum {
    STORES
};
enum {
    STORES_AUTO,
    STORES_CACHED,
    STORES_STREAMING
};

static const char *const stores_names[] = {
    [STORES_AUTO] = "auto", [STORES_CACHED] = "cached", [STORES_STREAMING] = "streaming"};

enum {
    FLAT_BYTES = 8192,      /* up to this much in all, each rank reduces everything for itself */
    STREAMING_BYTES = 2048, /* with less, streaming stores never pay for their fence */

    /* Found by trying each power of two from 64 B to 2 MiB, at 2 ranks on AMD EPYC. */
    PREFETCH_BYTES = 2048,    /* with more, the stores no longer fit the processor's queue */
    LEAST_CHUNK_BYTES = 8192, /* with less, the stamps and fences cost more than overlap gains */
    TOGETHER_BYTES = 1 << 19, /* with less, and all in the caches, memcpy beats copy_together */
    SPILL_BYTES = 1 << 25,    /* of a rank's buffers; with less, the output stays in the caches */
};

struct shm {
    struct rings rings;
    const struct plan *plan;
    reduction_kernel *kernel;
    const char *input;
    char *output;
    int64_t bytes;
    int32_t rank, ranks, element_shift;
    int32_t pieces; /* in a slot: one for all ranks, or one for each other rank */
    bool personal;  /* the input has a block for each rank */
    bool spills;    /* the output is written past the caches */
    bool adapts;
};

static void barrier(const struct shm *self)
{
    const struct rings *rings = &self->rings;
    for (int32_t distance = 1; distance < self->ranks; distance *= 2) {
        const uint64_t round = ++rings->own->round;
        const int32_t peer = self->rank - distance;
        ring_claim(rings, round, 0);
        ring_stamp(rings, round);
        ring_await(rings, peer < 0 ? peer + self->ranks : peer, round, 0);
        ring_finish(rings, round);
    }
}

/* Four chunks for the overlap, if they are long enough. */
static int64_t chunk_bytes(const struct shm *self)
{
    return smaller(larger((self->bytes / 4) & -4096, LEAST_CHUNK_BYTES),
                   RING_CHUNK_BYTES >> log2_up(self->pieces));
}

/* Where a piece of a slot comes from. A personal input has one for each other rank, starting with
 * the next. */
static const char *source_of(const struct shm *self, int32_t piece)
{
    const int32_t to = self->rank + 1 + piece;
    return self->input +
           (self->personal ? to - (to < self->ranks ? 0 : self->ranks) : 0) * self->bytes;
}

/* Publishes the chunk of the input at `at`. */
static void publish(const struct shm *self, uint64_t round, int64_t at, int64_t bytes)
{
    char *slot = ring_claim(&self->rings, round, self->pieces * bytes);
    for (int32_t piece = 0; piece < self->pieces; piece++)
        copy_alone(
            (struct copy){slot + piece * bytes, source_of(self, piece) + at, self->rings.streaming},
            bytes);
    ring_stamp(&self->rings, round);
}

/* What another rank has published for this one. */
static const char *await(const struct shm *self, int32_t from, uint64_t round, int64_t bytes)
{
    const int32_t piece = self->rank - from - 1 + (self->rank < from ? self->ranks : 0);
    return ring_await(&self->rings, from, round, self->pieces * bytes) +
           (self->personal ? piece * bytes : 0);
}

static void bcast(const struct shm *self, int32_t root)
{
    const struct rings *rings = &self->rings;
    const int64_t chunk = chunk_bytes(self);
    for (int64_t at = 0; at < self->bytes; at += chunk) {
        const int64_t bytes = smaller(chunk, self->bytes - at);
        const uint64_t round = ++rings->own->round;
        if (self->rank == root)
            ring_publish(rings, round, self->output + at, bytes);
        else
            copy_alone((struct copy){self->output + at, ring_await(rings, root, round, bytes),
                                     self->spills},
                       bytes);
        ring_finish(rings, round);
    }
}

/* Reduces `part` of every rank's chunk into `out`, in rank order so that all get the same bits.
 * `own` is this rank's chunk, which may lie at `out` only if it is one of the first two. */
static void reduce_part(const struct shm *self, uint64_t round, int64_t bytes, struct span part,
                        const char *own, char *out)
{
    const char *sum = NULL;
    for (int32_t rank = 0; rank < self->ranks; rank++) {
        const char *chunk = rank == self->rank ? own : await(self, rank, round, bytes);
        if (rank > 0)
            self->kernel(out, sum, chunk + part.offset, part.count >> self->element_shift);
        sum = rank > 0 ? out : chunk + part.offset;
    }
}

/* Copies every rank's chunk to its block of the output. Its own comes first, while the others are
 * on their way, and no two ranks then start on the same slot. */
static void collect(const struct shm *self, uint64_t round, int64_t bytes, const char *own,
                    char *out)
{
    for (int32_t step = 0, from = self->rank; step < self->ranks; step++) {
        const char *chunk = step == 0 ? own : await(self, from, round, bytes);
        if (chunk != out + from * self->bytes)
            memcpy(out + from * self->bytes, chunk, (size_t)bytes);
        from = (from > 0 ? from : self->ranks) - 1;
    }
}

/* Collects the chunk at `at` and publishes the next, which is as long, in one pass. */
static void collect_and_publish(const struct shm *self, uint64_t round, int64_t at, int64_t bytes,
                                const char *own)
{
    char *slot = ring_claim(&self->rings, round + 1, self->pieces * bytes),
         *out = self->output + at;
    for (int32_t step = 0, from = self->rank; step < self->ranks - 1; step++) {
        from = (from > 0 ? from : self->ranks) - 1;
        const int32_t piece = self->personal ? step : 0;
        const struct copy copies[] = {
            {out + from * self->bytes, await(self, from, round, bytes), self->spills},
            {slot + piece * bytes, source_of(self, piece) + at + bytes, self->rings.streaming},
            {out + self->rank * self->bytes, own, self->spills},
        };
        if (step == 0 && copies[2].to != own)
            copy_together(copies, 3, bytes);
        else if (step < self->pieces)
            copy_together(copies, 2, bytes);
        else
            copy_together(copies, 1, bytes);
    }
    ring_stamp(&self->rings, round + 1);
}

/* Each rank that wants the result reads all contributions: one hop, but for a whole vector much
 * traffic. A rank publishes one chunk ahead, so that it seldom waits. */
static void exchange(const struct shm *self, bool wants, bool wanted)
{
    const struct rings *rings = &self->rings;
    const int64_t chunk = chunk_bytes(self);
    const char *input = self->input + (self->personal ? self->rank * self->bytes : 0);
    const bool overwrites = self->kernel && input == self->output && self->rank > 1;
    const bool interleaves = !self->kernel && (rings->streaming || self->bytes >= TOGETHER_BYTES);
    int64_t published = wanted || overwrites ? 0 : self->bytes;
    for (int64_t at = 0; at < self->bytes; at += chunk) {
        const int64_t bytes = smaller(chunk, self->bytes - at);
        const uint64_t round = ++rings->own->round;
        const bool together = interleaves && at + 2 * chunk <= self->bytes;
        for (; published < smaller(self->bytes, at + (together ? 1 : 2) * chunk);
             published += chunk)
            publish(self, round + (published > at), published,
                    smaller(chunk, self->bytes - published));
        const char *own = overwrites ? ring_data(rings->own, round, bytes) : input + at;
        published += together ? chunk : 0;
        if (together)
            collect_and_publish(self, round, at, chunk, own);
        else if (!self->kernel)
            collect(self, round, bytes, own, self->output + at);
        else if (wants)
            reduce_part(self, round, bytes, (struct span){0, bytes}, own, self->output + at);
        ring_finish(rings, round);
    }
}

/* The cache lines of a chunk that `rank` reduces. */
static struct span share_of(const struct shm *self, int64_t bytes, int32_t rank)
{
    const struct span lines =
        span_part((struct span){0, divide_up(bytes, RING_LINE_BYTES)}, self->ranks, rank);
    const int64_t offset = smaller(lines.offset * RING_LINE_BYTES, bytes);
    return (struct span){offset, smaller(lines.count * RING_LINE_BYTES, bytes - offset)};
}

/* Each rank reduces its share of a chunk, and those that want the result collect the shares. */
static void reduce_shared(const struct shm *self, bool wants)
{
    const struct rings *rings = &self->rings;
    for (int64_t at = 0; at < self->bytes; at += RING_CHUNK_BYTES) {
        const int64_t bytes = smaller(RING_CHUNK_BYTES, self->bytes - at);
        const uint64_t round = rings->own->round += 2;
        const struct span share = share_of(self, bytes, self->rank);
        ring_publish(rings, round - 1, self->input + at, bytes);
        reduce_part(self, round - 1, bytes, share, self->input + at,
                    ring_claim(rings, round, share.count));
        ring_stamp(rings, round);
        for (int32_t rank = 0; wants && rank < self->ranks; rank++) {
            const struct span part = share_of(self, bytes, rank);
            memcpy(self->output + at + part.offset, ring_await(rings, rank, round, part.count),
                   (size_t)part.count);
        }
        ring_finish(rings, round);
    }
}

static int shm_run(void *state, int32_t root, struct error *error)
{
    const struct shm *self = state;
    const enum collective collective = self->plan->collective;
    const bool all = collective != COLLECTIVE_REDUCE, is_root = self->rank == root;
    (void)error;
    if (collective == COLLECTIVE_BARRIER)
        barrier(self);
    else if (self->ranks == 1)
        memmove(self->output, self->input, (size_t)self->bytes);
    else if (collective == COLLECTIVE_BCAST)
        bcast(self, root);
    else if (collective_has_blocks(collective) || self->ranks == 2 ||
             self->bytes * self->ranks <= FLAT_BYTES)
        exchange(self, all || is_root, all || !is_root);
    else
        reduce_shared(self, all || is_root);
    const bool publishes = collective != COLLECTIVE_BCAST || is_root;
    if (self->pieces * self->bytes <= PREFETCH_BYTES && !self->rings.streaming)
        ring_prefetch(&self->rings, publishes ? self->pieces * self->bytes : 0);
    return 0;
}

/* The best of three times for `calls` calls, each followed by a barrier, on the slowest rank. */
static double rehearse(struct shm *trial, int64_t calls)
{
    double best_ns = INFINITY;
    for (int attempt = 0; attempt < 3; attempt++) {
        const int64_t began = timer_now_ns();
        for (int64_t call = 0; call < calls; call++) {
            shm_run(trial, trial->plan->root, NULL);
            barrier(trial);
        }
        best_ns = fmin(best_ns, (double)(timer_now_ns() - began));
    }
    team_max(trial->rings.team, &best_ns, 1);
    return best_ns;
}

static bool streaming_is_faster(struct shm trial)
{
    trial.bytes = smaller(trial.bytes, (int64_t)RING_SLOTS * RING_CHUNK_BYTES);
    trial.spills = false;
    const int64_t calls = divide_up(RING_SLOTS, divide_up(trial.bytes, chunk_bytes(&trial)));
    trial.rings.streaming = false;
    const double cached_ns = rehearse(&trial, calls);
    trial.rings.streaming = true;
    return rehearse(&trial, calls) < cached_ns;
}

/* Between cores that share a cache, ordinary stores are best. Between those that do not, it is
 * twice as fast to go through memory. Only trying tells which holds, and a virtual machine's cores
 * may be moved at any time, so both are tried again whenever a barrier's time has changed. */
static void shm_turn(void *state, bool begins)
{
    struct shm *self = state, empty = *self;
    struct ring_choice *last = &self->rings.own->choice;
    if (!begins || !self->adapts)
        return;
    empty.bytes = 0;
    const double distance_ns = rehearse(&empty, RING_SLOTS);
    const int64_t subject = self->bytes * COLLECTIVE_COUNT + self->plan->collective;
    if (subject != last->subject || fabs(log(distance_ns / last->distance_ns)) > log(1.5))
        *last = (struct ring_choice){subject, distance_ns, streaming_is_faster(*self)};
    self->rings.streaming = last->streaming;
}

static int shm_begin(const struct call_setup *setup, void *state, struct error *error)
{
    const struct workload *workload = &setup->workload;
    const struct team *team = setup->team;
    const int64_t stores = setup->plan->option[STORES];
    if (grouping_divides(setup->settings->groups))
        return error_unsupported(error, "shm has one area for a node, which groups cannot share");
    if (setup->node->memory.size < team->size)
        return error_unsupported(error, "shm needs all ranks on one node, sharing memory");
    const struct collective_traits *traits = &collectives[workload->collective];
    if (traits->input.each && team->size > RING_CHUNK_BYTES / (int32_t)sizeof(double))
        return error_unsupported(error, "a slot of shm has no room for an element for each rank");
    struct ring *all = node_share(setup->node, sizeof *all, error);
    if (!all)
        return -1;
    const int64_t buffer_bytes =
        workload_input_bytes(workload, team->rank) + workload_output_bytes(workload, team->rank);
    *(struct shm *)state = (struct shm){
        .rings = {.team = team,
                  .all = all,
                  .own = &all[team->rank],
                  .streaming = stores == STORES_STREAMING},
        .plan = setup->plan,
        .kernel = traits->reduces ? reduction_find(workload->datatype, workload->op) : NULL,
        .input = setup->input,
        .output = setup->output,
        .bytes = workload->bytes,
        .rank = team->rank,
        .ranks = team->size,
        .element_shift = log2_down(workload_element_bytes(workload)),
        .pieces = traits->input.each && team->size > 1 ? team->size - 1 : 1,
        .personal = traits->input.each,
        .spills = buffer_bytes >= SPILL_BYTES,
        .adapts = stores <= STORES_AUTO && workload->bytes >= STREAMING_BYTES && !team->yields};
    return 0;
}

const struct call shm_call = {
    .state_bytes = sizeof(struct shm), .open = shm_begin, .run = shm_run, .turn = shm_turn};

const struct algorithm shm_algorithm = {
    .name = "shm",
    .summary = "loads and stores on shared memory, within one node",
    .collectives = COLLECTIVE_BIT(BARRIER) | COLLECTIVE_BIT(ALLREDUCE) | COLLECTIVE_BIT(BCAST) |
                   COLLECTIVE_BIT(REDUCE) | COLLECTIVE_BIT(ALLGATHER) |
                   COLLECTIVE_BIT(REDUCE_SCATTER) | COLLECTIVE_BIT(ALLTOALL),
    .parameters = {[STORES] = {.name = "stores",
                               .help = "through the caches or past them; `auto` tries both",
                               CHOICES(stores_names)}},
};
