/* Summaries of samples. docs/measuring.md explains the intervals. */
#include "reports/statistics.h"

#include "common/memory.h"
#include "reports/statistics/student.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Caps the correction for correlated blocks at a factor of 3, as a few blocks estimate it badly. */
#define MOST_CORRELATION 0.8

/* A launch is disturbed if it lies this many times as far above the faster ones as their scatter
 * explains, and by this share. With a smaller factor, intervals cover too little (t/200). */
#define DISTURBED_FACTOR 3
#define DISTURBED_SHARE 0.1

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double share)
{
    const double position = share * (double)(count - 1);
    const size_t below = (size_t)position, above = below + (below + 1 < count);
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

double statistics_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return quantile(values, count, 0.5);
}

static double *sorted_copy(const double *samples, size_t count)
{
    double *sorted = memory_resize(NULL, count, sizeof *sorted);
    qsort(memcpy(sorted, samples, count * sizeof *sorted), count, sizeof *sorted, compare_doubles);
    return sorted;
}

/* How far the share of samples below `median` may be from a half, judging by how that share varies
 * from block to block. */
static double share_margin(const double *samples, size_t count, size_t blocks, double median)
{
    double squares = 0, products = 0, previous = 0, overall = 0;
    for (size_t i = 0; i < count; i++)
        overall += ((samples[i] < median) - (samples[i] > median)) / (2.0 * (double)count);
    for (size_t block = 0; block < blocks; block++) {
        const size_t first = block * count / blocks, end = (block + 1) * count / blocks;
        double excess = -overall;
        for (size_t i = first; i < end; i++)
            excess +=
                ((samples[i] < median) - (samples[i] > median)) / (2.0 * (double)(end - first));
        squares += excess * excess;
        products += excess * previous;
        previous = excess;
    }
    const double correlation =
        squares > 0 ? fmin(fmax(products / squares, 0), MOST_CORRELATION) : 0;
    const double variance = squares / (double)(blocks * (blocks - 1));
    return student_critical(blocks - 1) * sqrt(variance * (1 + correlation) / (1 - correlation));
}

/* How many of `count` sorted samples lie below the share of a half less `margin`. */
static size_t count_outside(size_t count, double margin)
{
    return (size_t)fmax(0, floor((0.5 - margin) * (double)count - 0.5));
}

static double independent_margin(size_t count)
{
    return 1.96 * 0.5 / sqrt((double)count);
}

/* Woodruff's interval (JASA, 1952): the quantiles that lie one margin either side of a half. With
 * fewer than two blocks, or when they vary less than that, the margin is that of independent
 * samples. */
struct timing statistics_summarise_series(const double *samples, size_t count, size_t blocks)
{
    double *sorted = sorted_copy(samples, count);
    const double median = quantile(sorted, count, 0.5);
    double margin = independent_margin(count), excess = 0;
    if (blocks >= 2 && blocks <= count)
        margin = fmax(margin, share_margin(samples, count, blocks, median));
    const size_t outside = count_outside(count, margin);
    const bool enough = count >= STATISTICS_LEAST_SAMPLES;
    for (size_t i = 0; i < count; i++)
        excess += sorted[i] - sorted[0];
    const struct timing timing = {.median = median,
                                  .ci95_low = enough ? sorted[outside] : NAN,
                                  .ci95_high = enough ? sorted[count - 1 - outside] : NAN,
                                  .min = sorted[0],
                                  .mean = sorted[0] + excess / (double)count,
                                  .p99 = quantile(sorted, count, 0.99),
                                  .max = sorted[count - 1],
                                  .rank_mean = NAN};
    free(sorted);
    return timing;
}

struct timing statistics_summarise(const double *samples, size_t count)
{
    return statistics_summarise_series(samples, count, 0);
}

/* The mean and standard deviation of the logarithms of `count` >= 2 values. */
struct log_moments {
    double mean, deviation;
};

static struct log_moments log_moments_of(const double *values, size_t count)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += log(values[i]) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(log(values[i]) - mean, 2);
    return (struct log_moments){mean, sqrt(squares / (double)(count - 1))};
}

/* A disturbance only ever slows a launch. If more than a quarter are slow, it is the machine. */
static size_t count_undisturbed(const double *sorted, size_t count)
{
    for (size_t kept = count - count / 4; kept < count; kept++) {
        const struct log_moments faster = log_moments_of(sorted, kept);
        const double excess = log(sorted[kept]) - faster.mean;
        const double explained = student_critical(kept - 1) * faster.deviation;
        if (excess > DISTURBED_FACTOR * explained && excess > log1p(DISTURBED_SHARE))
            return kept;
    }
    return count;
}

/* Student's interval, stretched to hold that of the order statistics: launches often have two
 * modes, and their median then lies far from their mean. */
struct launch_summary statistics_summarise_launches(double *medians_ns, size_t count)
{
    const double median = statistics_median(medians_ns, count);
    const size_t kept = count_undisturbed(medians_ns, count);
    const struct log_moments logs = log_moments_of(medians_ns, kept);
    const double margin = student_critical(kept - 1) * logs.deviation / sqrt((double)kept);
    const size_t outside = count_outside(count, independent_margin(count));
    const size_t top = count - 1 - outside < kept ? count - 1 - outside : kept - 1;
    return (struct launch_summary){
        .median_ns = median,
        .low_ns = fmin(exp(logs.mean - margin), medians_ns[outside]),
        .high_ns = fmin(fmax(exp(logs.mean + margin), medians_ns[top]), RESULT_MAX_NS),
        .undisturbed = kept};
}

/* Tries each cut that leaves a fifth of the samples on both sides. The clusters count as separate
 * when one is half as slow again as the other, and far more so than either is wide. */
bool statistics_two_modes(const double *samples, size_t count, double modes[2])
{
    double *sorted = count >= 30 ? sorted_copy(samples, count) : NULL, best = 0;
    for (size_t percent = 20; sorted && percent <= 80; percent += 5) {
        const size_t cut = count * percent / 100, sizes[2] = {cut, count - cut};
        const double *const sides[2] = {sorted, sorted + cut};
        double middle[2], widths = 0;
        for (int side = 0; side < 2; side++) {
            middle[side] = quantile(sides[side], sizes[side], 0.5);
            widths += log(quantile(sides[side], sizes[side], 0.8) /
                          quantile(sides[side], sizes[side], 0.2));
        }
        const double apart = log(middle[1] / middle[0]), separation = apart - 2 * widths;
        if (apart > log(1.5) && separation > best) {
            best = separation;
            memcpy(modes, middle, sizeof middle);
        }
    }
    free(sorted);
    return best > 0;
}
