#include "bench/check/rounding.h"

#include "bench/check/replay.h"

#include <math.h>

enum {
    SEED = 2,
    BINADES = 8,
    SCALE =
        1 << 14, /* inputs start at the least normal float16, so that no sum of them overflows */
};

/* A sum in two parts. It is exact, because the inputs span so few binades that every rounding
 * error is a multiple of the least input's last place, and their total fits in a double. */
struct exact {
    double high, low;
};

static void exact_add(struct exact *sum, double term)
{
    const double high = sum->high + term;
    sum->low += term < sum->high ? term - (high - sum->high) : sum->high - (high - term);
    sum->high = high;
}

/* Stores a rank's inputs, and adds them to `sums` as they were rounded. */
static void make_inputs(const struct vectors *vectors, int32_t rank, char *elements,
                        struct exact *sums)
{
    const struct datatype_traits *type = &datatypes[vectors->plan->datatype];
    for (int64_t cell = 0; cell < vectors->cells; cell++, elements += type->bytes) {
        const uint64_t index = (uint64_t)rank * SAMPLES_MAX + (uint64_t)cell;
        type->store(elements, (1 + random_fraction(SEED, index)) *
                                  (1 << random_at(SEED, index) % BINADES) / SCALE);
        exact_add(&sums[cell], (double)type->load(elements));
    }
}

static double largest_error(const struct vectors *vectors, int32_t rank, const struct exact *sums)
{
    double largest = 0;
    for (int64_t cell = 0; cell < vectors->cells; cell++) {
        const double result =
            (double)datatypes[vectors->plan->datatype].load(vectors_at(vectors, rank, cell));
        largest = fmax(largest, fabs(result - sums[cell].high - sums[cell].low) / sums[cell].high);
    }
    return largest;
}

static struct rounding compare_sums(const struct vectors *vectors, const struct exact *sums)
{
    const int32_t root = vectors->plan->root;
    struct rounding rounding = {true, largest_error(vectors, root, sums)};
    for (int32_t rank = 0; rank < vectors->plan->ranks; rank++)
        if (workload_output_blocks(&vectors->workload, rank) &&
            memcmp(vectors_at(vectors, rank, 0), vectors_at(vectors, root, 0),
                   vectors_each_bytes(vectors)) != 0)
            rounding = (struct rounding){
                false, fmax(rounding.relative_error, largest_error(vectors, rank, sums))};
    return rounding;
}

static struct rounding compare_prefixes(const struct vectors *vectors)
{
    struct exact sums[SAMPLES_MAX] = {{0}};
    double inputs[SAMPLES_MAX];
    struct rounding rounding = {.identical = true};
    for (int32_t rank = 0; rank < vectors->plan->ranks; rank++) {
        make_inputs(vectors, rank, (char *)inputs, sums);
        rounding.relative_error = fmax(rounding.relative_error, largest_error(vectors, rank, sums));
    }
    return rounding;
}

bool rounding_applies(const struct plan *plan)
{
    return collectives[plan->collective].reduces && !collective_has_blocks(plan->collective) &&
           datatypes[plan->datatype].floating && plan->op == OP_SUM && plan->count > 0;
}

int rounding_find(const struct plan *plan, struct rounding *rounding, struct error *error)
{
    struct pool pool;
    pool_open(&pool);
    struct vectors *vectors = vectors_new(&pool, plan, CONTENTS_BLANK);
    struct exact sums[SAMPLES_MAX] = {{0}};
    for (int32_t rank = 0; rank < plan->ranks; rank++)
        make_inputs(vectors, rank, vectors_at(vectors, rank, 0), sums);
    const int status = replay_schedule(vectors, error);
    if (status == 0)
        *rounding = collectives[plan->collective].prefix ? compare_prefixes(vectors)
                                                         : compare_sums(vectors, sums);
    pool_close(&pool);
    return status;
}
