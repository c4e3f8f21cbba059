#include "plots/axis.h"

#include "common/numbers.h"
#include "plots/lettering.h"

#include <math.h>

#define LABEL_GAP_PT 5.0 /* about two spaces, so that "1 ms" and "2 ms" read as two labels */

bool axis_is_logarithmic(const struct axis *axis)
{
    return axis->scale == SCALE_DECADES || axis->scale == SCALE_DOUBLINGS;
}

bool axis_include(struct axis *axis, double value)
{
    const double extreme = 1e30; /* far beyond any real figure, and far from overflow */
    if (!(fabs(value) < extreme) || (axis_is_logarithmic(axis) && value < 1 / extreme))
        return false;
    axis->low = axis->filled ? fmin(axis->low, value) : value;
    axis->high = axis->filled ? fmax(axis->high, value) : value;
    axis->filled = true;
    return true;
}

struct axis axis_padded(struct axis axis)
{
    if (axis.scale == SCALE_PLACES) {
        axis.low -= 0.5;
        axis.high += 0.5;
    } else if (axis_is_logarithmic(&axis)) {
        const double factor =
            axis.high > axis.low * 1.001 ? fmax(pow(axis.high / axis.low, 0.05), 1.02) : 1.5;
        axis.low /= factor;
        axis.high *= factor;
    } else {
        const double room = fmax(0.05 * (axis.high - axis.low), fmax(0.001 * axis.high, 1e-9));
        axis.low -= axis.low == 0 && !axis.own.count ? 0 : room;
        axis.high += room;
    }
    return axis;
}

struct ruler {
    struct pool *pool;
    const struct axis *axis;
    double length_pt;
    bool across;
};

double axis_share(const struct axis *axis, double value)
{
    return axis_is_logarithmic(axis) ? log(value / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);
}

static bool fit(const struct ruler *ruler, struct ticks ticks)
{
    for (size_t i = 1; i < ticks.count; i++) {
        const struct tick *a = &ticks.at[i - 1], *b = &ticks.at[i];
        const double needed =
            ruler->across
                ? (lettering_width_pt(a->label) + lettering_width_pt(b->label)) / 2 + LABEL_GAP_PT
            : ruler->axis->scale == SCALE_PLACES ? LINE_PT
            : ruler->axis->quantity == QUANTITY_NUMBER
                ? 1.2 * LINE_PT /* short labels can stand close */
                : 1.6 * LINE_PT;
        const double share = axis_share(ruler->axis, b->value) - axis_share(ruler->axis, a->value);
        const bool crowded =
            !ruler->axis->own.count && ruler->axis->scale == SCALE_LINEAR && share < 1.0 / 7;
        if (share * ruler->length_pt < needed || crowded)
            return false;
    }
    return true;
}

static void add_tick(const struct ruler *ruler, struct ticks *ticks, double value)
{
    const enum quantity quantity = ruler->axis->quantity;
    const bool whole = quantity == QUANTITY_COUNT || quantity == QUANTITY_SIZE;
    if (value < ruler->axis->low || value > ruler->axis->high || (whole && value != floor(value)))
        return;
    const char *label =
        value == 0 ? "0" : pool_copy(ruler->pool, units_format_digits(value, quantity, 6).text);
    POOL_APPEND(ruler->pool, *ticks) = (struct tick){value, label};
}

/* Each of these gives the ticks of one `coarseness`, from 0 up. */

static struct ticks own_ticks(const struct ruler *ruler, int coarseness)
{
    const struct ticks own = ruler->axis->own;
    const size_t step = coarseness < 6 ? (size_t)coarseness + 1 : (size_t)1 << (coarseness - 3);
    struct ticks ticks = {0};
    for (size_t i = 0; i < own.count; i += step)
        if (own.at[i].value >= ruler->axis->low && own.at[i].value <= ruler->axis->high)
            POOL_APPEND(ruler->pool, ticks) = own.at[i];
    return ticks;
}

static struct ticks even_ticks(const struct ruler *ruler, int coarseness)
{
    static const double steps[] = {1, 2, 5};
    const struct axis *axis = ruler->axis;
    const int decade = (int)floor(log10((axis->high - axis->low) / 10)) + coarseness / 3;
    const double step = steps[coarseness % 3] * pow(10, decade);
    struct ticks ticks = {0};
    for (int64_t i = (int64_t)ceil(axis->low / step); (double)i * step <= axis->high; i++)
        add_tick(ruler, &ticks, (double)i * step);
    return ticks;
}

static struct ticks decade_ticks(const struct ruler *ruler, int coarseness)
{
    static const double multiples[][6] = {
        {1, 1.5, 2, 3, 4, 6}, {1, 2, 3, 5, 7}, {1, 2, 3, 5}, {1, 2, 5}, {1, 3}, {1}};
    const int last = LENGTH(multiples) - 1, stride = coarseness < last ? 1 : coarseness - last + 1;
    struct ticks ticks = {0};
    for (int decade = (int)floor(log10(ruler->axis->low)); pow(10, decade) <= ruler->axis->high;
         decade++)
        for (size_t i = 0; decade % stride == 0 && i < LENGTH(multiples[0]); i++)
            add_tick(ruler, &ticks, multiples[smaller(coarseness, last)][i] * pow(10, decade));
    return ticks;
}

static struct ticks doubling_ticks(const struct ruler *ruler, int coarseness)
{
    const int anchor = ruler->axis->quantity == QUANTITY_SIZE ? (int)log2(ruler->axis->high)
                                                              : (int)ceil(log2(ruler->axis->low));
    struct ticks ticks = {0};
    for (int power = 0; exp2(power) <= ruler->axis->high; power++)
        if ((power - anchor) % (coarseness + 1) == 0)
            add_tick(ruler, &ticks, exp2(power));
    return ticks;
}

static struct ticks finest_ticks(const struct ruler *ruler,
                                 struct ticks (*make)(const struct ruler *, int))
{
    struct ticks ticks = {0};
    for (int coarseness = 0; coarseness < 24 && (!ticks.count || !fit(ruler, ticks)); coarseness++)
        ticks = make(ruler, coarseness);
    return ticks;
}

struct ticks axis_ticks(struct pool *pool, const struct axis *axis, double length_pt, bool across)
{
    const struct ruler ruler = {pool, axis, length_pt, across};
    const bool narrow = axis->high < 5 * axis->low;
    const struct ticks own = finest_ticks(&ruler, own_ticks);
    if (axis->scale == SCALE_PLACES ||
        (own.count && (own.count == axis->own.count || narrow || axis->scale == SCALE_DECADES)))
        return own;
    const struct ticks round =
        finest_ticks(&ruler, axis->scale == SCALE_LINEAR || narrow ? even_ticks
                             : axis->scale == SCALE_DECADES        ? decade_ticks
                                                                   : doubling_ticks);
    /* Values that were run lie under the points, which is worth a third fewer ticks. */
    const bool enough = own.count > 2 && 3 * own.count >= 2 * round.count;
    return axis->scale == SCALE_DOUBLINGS && enough ? own : round;
}
