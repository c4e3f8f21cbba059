/* Phases on a span that is cut into a part for each member, as the blocks of a vector are. An
 * allgather or a gather starts with part m on member m; a reduce-scatter or a scatter ends so. */
#ifndef BENCH_SCHEDULE_BLOCKS_H
#define BENCH_SCHEDULE_BLOCKS_H

#include "bench/schedule/butterfly.h"

/* The parts of `count` members from `first` on, going round the end of all `size`. */
struct arc {
    int32_t first, count, size;
};

/* An arc of `span` is one message, or two if it goes round the end. */
void step_send_arc(struct step *step, int32_t to, struct span span, struct arc arc);
void step_receive_arc(struct step *step, int32_t from, struct span span, struct arc arc,
                      bool combine);

/* A step that copies `from` to position `to`. */
bool phase_copy(struct span from, int64_t to, int32_t *index, struct step *step);

/* Copies cells of `cell` elements from the order of rows to that of columns. At each end, a cell
 * starts a pitch after the one before. */
struct transposition {
    int32_t rows, columns;
    int64_t cell;
    int64_t from, from_pitch, to, to_pitch;
};

static inline struct transposition transposition_of(struct span from, int32_t rows, int64_t cell,
                                                    int64_t to)
{
    const int32_t columns = cell ? (int32_t)(from.count / cell / rows) : 1;
    return (struct transposition){rows, columns, cell, from.offset, cell, to, cell};
}

bool phase_transpose(struct transposition matrix, int32_t *index, struct step *step);

/* Along a TREE_BINOMIAL or a TREE_STAR, one child a step. */
bool phase_gather(struct tree tree, int32_t member, struct span span, int32_t *index,
                  struct step *step);
bool phase_scatter(struct tree tree, int32_t member, struct span span, int32_t *index,
                   struct step *step);

/* The members whose parts `place` has when an allgather comes to `round`. */
struct arc butterfly_arc(struct butterfly butterfly, int32_t place, int32_t round);

/* By recursive doubling, and by recursive halving. */
bool phase_butterfly_allgather(struct butterfly butterfly, struct span span, int32_t *index,
                               struct step *step);
bool phase_butterfly_reduce_scatter(struct butterfly butterfly, struct span span, int32_t *index,
                                    struct step *step);

/* The distance that a circulant schedule skips in `round`: the size, halved and rounded up once for
 * this round and each that follows. After the last round it is the size. */
static inline int32_t circulant_skip(int32_t size, int32_t round)
{
    return ((size - 1) >> (log2_up(size) - round)) + 1;
}

/* In ceil(log size) rounds, in which each member sends size - 1 parts, for any size. */
bool phase_circulant_allgather(struct seat seat, struct span span, int32_t *index,
                               struct step *step);
bool phase_circulant_reduce_scatter(struct seat seat, struct span span, int32_t *index,
                                    struct step *step);

/* Part m of `from` goes to member m, and what that sends becomes part m of the span at `to`. A
 * member deals with `together` others in each step, and copies its own part last. */
bool phase_alltoall(struct seat seat, struct span from, int64_t to, int32_t together,
                    int32_t *index, struct step *step);

#endif
