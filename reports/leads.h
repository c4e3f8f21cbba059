/* The stretches of a panel over which one series, or none, is clearly the fastest. */
#ifndef REPORTS_LEADS_H
#define REPORTS_LEADS_H

#include "reports/panel.h"
#include "reports/ranking.h"

struct lead {
    size_t first, last;          /* rows */
    bool rivalled;               /* each has two times to compare */
    const struct series *series; /* NULL where there is no clear winner */
    const struct series *second; /* NULL unless it is the same throughout */
    struct ratio_range next;     /* how many times as fast it is as the second, */
    struct ratio_range base;     /* and as the baseline, if that is neither of them */
    const char *doubt;           /* such as " (untested)", or "" */
};

struct leads {
    /* Without the cases that have no time, or that only one series tried, unless those are all. */
    struct panel panel;
    struct lead *at;
    size_t count;
};

struct leads leads_find(struct pool *pool, const struct panel *whole);

/* Adds a sentence that counts each series' wins over several panels. Each machine has its own, as
 * their series did not meet. The panels are those of panels_best. */
void leads_tally(const struct layout *layout, struct panels panels, struct texts *lines);

#endif
