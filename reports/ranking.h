/* Ratios between results, and the ranking of the results in one row. */
#ifndef REPORTS_RANKING_H
#define REPORTS_RANKING_H

#include "reports/layout.h"
#include "reports/markup.h"

/* The result of `series`, or NULL. */
const struct record *case_row_record(const struct case_row *row, const struct series *series);

/* What is known of the given figure. */
struct evidence record_evidence(const struct record *record, enum statistic statistic);

/* statistics_ratio of the given figure. False unless both records exist and have it. */
bool record_ratio(const struct record *record, const struct record *baseline,
                  enum statistic statistic, struct ratio *ratio);

/* Whether a time over the fastest one shows it to be slower. */
bool ratio_is_behind(const struct ratio *ratio);

struct ranking {
    const struct record *winner; /* NULL if none has a time */
    const struct record *second; /* NULL if it has no rival */
    struct ratio margin;         /* the second's time over the winner's */
    bool tied;                   /* the winner is not shown to be faster */
};

/* Whether `record` has to beat the row's result at `rival`, which it need not if that is itself
 * under another label. A model of something that was measured here opposes only other models of its
 * machine, which would otherwise win by the model's error. */
bool case_row_opposes(const struct case_row *row, size_t rival, const struct record *record);

/* The fastest, and its closest rival. A model of something that was measured here cannot win. */
struct ranking case_row_rank(const struct case_row *row, enum statistic statistic);

/* The fastest of the row's results that have a lower bound, or NULL. */
const struct record *case_row_best_bounded(const struct case_row *row);

/* Whether it runs on a card or a switch. */
bool series_is_offload(const struct series *series);

/* "1.25" */
const char *ratio_number(struct pool *pool, double value);

/* The least and most of some ratios; NAN until there is one. */
struct ratio_range {
    double least, most;
};

void ratio_range_add(struct ratio_range *range, double value);

/* "1.25 to 2.00", or "1.25" */
const char *ratio_range_text(struct pool *pool, struct ratio_range range);

/* "1.25 [1.21, 1.30]", "1.25 (untested)", or "1.25" if it is exact or of too few samples. */
const char *ratio_interval_text(struct pool *pool, const struct ratio *ratio);

/* The same, or "no difference" or "cannot tell", which a note under the table then explains. */
const char *ratio_cell(struct pool *pool, struct table *table, const struct ratio *ratio);

/* That note, for VERDICT_SAME or VERDICT_UNSETTLED. */
const char *verdict_note(struct pool *pool, enum verdict verdict, double matters);

#endif
