/* Compares a new file with one or more old ones, case by case. */
#ifndef REPORTS_COMPARISON_H
#define REPORTS_COMPARISON_H

#include "reports/markup.h"
#include "reports/ranking.h"

/* The pairs that agree in these stand together. */
#define FIELDS_SERIES (FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_SOURCE) | FIELD(FIELD_LABEL))

/* What the gate makes of a case. */
enum gate {
    GATE_PASSED,
    GATE_UNSETTLED, /* it may be above the limit */
    GATE_REGRESSED, /* it is shown to be */
    GATE_LOST,      /* it was `ok`, and is not, or is missing */
    GATES,
};

struct pair {
    struct record *old, *new; /* the old is from the last file in which it was `ok`, if any */
    size_t runs;              /* old ones whose spread is the noise; 0 if `old` stands alone */
    double old_ns;            /* their median, or else its time */
    enum statistic statistic;
    bool rated; /* both have that figure, and so there is a ratio of new to old */
    struct ratio ratio;
    double p_above;        /* the p-value of its being no more than the limit */
    const json_t *suspect; /* of pairs: the slowest, if the old result had nothing so slow */
    enum gate gate;
};

struct comparison {
    const struct dataset *dataset;
    struct input *old, *new; /* the last two */
    struct {
        struct pair *at;
        size_t count;
    } pairs;
    struct records alone[2]; /* the old and the new results that have no counterpart */
    field_set apart;         /* the fields that part the pairs of one series into tables */
    double matters;          /* the least difference that does, as a share */

    bool gated;             /* `matters` is a limit, and the rest is set */
    struct records missing; /* the old results that were `ok` and are alone */
    size_t counts[GATES];   /* of the pairs, and of those */
    const char *gap;        /* why the files cannot pass though every case does, or NULL */
};

/* Pairs the results of the dataset's last input with those before it, across any difference in the
 * view's `by`, and unless `limit` is NAN holds them to that share. Fails if nothing is either
 * paired or lost. */
int comparison_make(struct comparison *comparison, const struct dataset *dataset,
                    const struct view *view, double limit, struct error *error);

/* The gate's verdict on the whole, with the reason unless it has passed. */
enum gate comparison_gate(const struct comparison *comparison, const char **reason);

/* In any markup but HTML; CSV is one tidy table. */
void comparison_write(struct writer *writer, const struct comparison *comparison);

#endif
