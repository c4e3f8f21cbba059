#include "bench/machine/calibrated.h"

#include <math.h>

/* The size of a factor's logarithm. */
static double width_of(const json_t *factor, double otherwise)
{
    return json_number_value(factor) > 0 ? fabs(log(json_number_value(factor))) : otherwise;
}

static double doublings_beyond(const json_int_t range[2], int64_t value)
{
    const double here = fmax((double)value, 1);
    return log2(fmax(fmax((double)range[0] / here, here / fmax((double)range[1], 1)), 1));
}

/* Between two recorded sizes it is interpolated. */
static double undetermined_width(const json_t *factors, const struct workload *workload)
{
    const double first = log((double)calibrated_size(0));
    const double place =
        (log((double)workload->bytes) - first) / (log((double)calibrated_size(1)) - first);
    const double within = fmin(fmax(place, 0), CALIBRATED_SIZES - 1), share = fmod(within, 1);
    return (1 - share) * width_of(json_array_get(factors, (size_t)within), 0) +
           share * width_of(json_array_get(factors, (size_t)within + 1), 0);
}

/* A file of release 0.1.0 has only the error of its fit. */
bool calibrated_range(const struct machine *machine, const json_t *description,
                      const struct workload *workload, const char *series, double factors[2])
{
    if (!machine->calibrated.present)
        return false;
    const json_t *calibration = json_object_get(description, "calibration");
    const json_t *range = json_object_get(calibration, "range");
    const json_t *own =
        json_object_get(json_object_get(json_object_get(calibration, "series"), series), "range");
    const json_t *left_out = own ? own : json_object_get(range, "unseen");
    const double fitted =
        log1p(fabs(json_number_value(json_object_get(calibration, "median_error"))));

    /* That was learnt from a larger job, and says nothing of smaller ones. */
    const bool beyond = workload->ranks > machine->calibrated.ranks[1];
    const double per_doubling =
        width_of(beyond ? json_object_get(range, "per_doubling") : NULL, CALIBRATED_RANKS);
    const double ranks =
        per_doubling * sqrt(doublings_beyond(machine->calibrated.ranks, workload->ranks));
    const double bytes =
        collectives[workload->collective].empty
            ? 0
            : CALIBRATED_BYTES * sqrt(doublings_beyond(machine->calibrated.bytes, workload->bytes));
    const bool reduces = collectives[workload->collective].reduces;
    const double open = undetermined_width(
        json_object_get(range, reduces ? "open_reducing" : "open_moving"), workload);
    const double faster = undetermined_width(
        json_object_get(range, reduces ? "faster_reducing" : "faster_moving"), workload);
    const double doubts[] = {hypot(fmax(open, faster), hypot(ranks, bytes)),
                             hypot(open, hypot(ranks, bytes))};
    for (size_t end = 0; end < 2; end++) {
        const double error = width_of(json_array_get(left_out, end),
                                      fmax(CALIBRATED_UNSEEN, CALIBRATED_NINE_IN_TEN * fitted));
        factors[end] = exp((end ? 1 : -1) * fmin(hypot(error, doubts[end]), 10));
    }
    return true;
}
