/* How far to trust a prediction on a calibrated machine. The fit records its errors in the
 * description's "calibration" (docs/calibrating.md), so that a range costs no simulation. */
#ifndef BENCH_MACHINE_CALIBRATED_H
#define BENCH_MACHINE_CALIBRATED_H

#include "bench/machine/machine.h"

/* What is assumed until cases that were left out of a fit show otherwise. Each is the logarithm of
 * a factor that holds 9 errors in 10. They are round figures from docs/validation.md. */
#define CALIBRATED_SEEN 0.3    /* another job of a collective and algorithm that were fitted */
#define CALIBRATED_UNSEEN 0.35 /* any other collective or algorithm */
#define CALIBRATED_RANKS 0.15  /* one doubling beyond the calibrated ranks */
#define CALIBRATED_BYTES 0.05  /* or sizes; further doublings add up as a random walk does */

/* Nine normal errors in ten lie within this many times their median size. */
#define CALIBRATED_NINE_IN_TEN 2.44

/* The sizes at which the effect of undetermined values is recorded: 8 B, 256 B... 256 MiB. */
enum {
    CALIBRATED_SIZES = 6
};

static inline int64_t calibrated_size(int index)
{
    return INT64_C(8) << 5 * index;
}

/* Sets the least and the most that 9 real times in 10 are of the modelled one. `series` is
 * "COLLECTIVE BACKEND:ALGORITHM". False if the machine is not calibrated. */
bool calibrated_range(const struct machine *machine, const json_t *description,
                      const struct workload *workload, const char *series, double factors[2]);

#endif
