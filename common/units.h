/* Quantities as people write and read them: "16K", "1.5 us", "25 GB/s", "3%". */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/error.h"
#include "common/pool.h"

#include <stdint.h>

/* A kind of quantity, and the unit that its values have inside the program. */
enum quantity {
    QUANTITY_COUNT,     /* a whole number; K and M are powers of 1024 */
    QUANTITY_NUMBER,    /* any plain number */
    QUANTITY_SIZE,      /* whole bytes; K, KB and KiB are all 1024 */
    QUANTITY_TIME,      /* nanoseconds */
    QUANTITY_RATE,      /* bytes a second; GB/s is 10^9, and "inf" means free */
    QUANTITY_FREQUENCY, /* hertz */
    QUANTITY_SHARE,     /* a fraction, written as a percentage */
};

/* Reads a number and its unit. The value is not negative, and is finite except for the rate "inf".
 * A time, rate, frequency or share other than 0 must have a unit. */
int units_parse(const char *text, enum quantity quantity, double *value, struct error *error);

/* The same, rounded to a whole number that must lie in least .. most. */
int units_parse_whole(const char *text, enum quantity quantity, int64_t least, int64_t most,
                      int64_t *value, struct error *error);

/* Returned by value, so that it can stand in a printf call: units_format(...).text */
struct units_text {
    char text[40];
};

/* "1 KiB", "10.5 us", "6.8 GB/s". Counts and sizes are exact; the rest have three digits. */
struct units_text units_format(double value, enum quantity quantity);

/* The same with as many `digits` as asked for. units_parse reads both back. */
struct units_text units_format_digits(double value, enum quantity quantity, int digits);

/* A time whose text lasts as long as the pool, as a table needs; "" for NAN. */
const char *units_time(struct pool *pool, double ns);

/* "8 B to 1 MiB", or one value if both read the same. */
const char *units_span(struct pool *pool, double least, double most, enum quantity quantity);

#endif
