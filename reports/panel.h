/* A panel is the rows that differ only along an axis: one table, or one chart of a figure. */
#ifndef REPORTS_PANEL_H
#define REPORTS_PANEL_H

#include "reports/layout.h"
#include "reports/markup.h"

enum {
    AXIS_NONE = FIELD_COLLECTIVE, /* which is never an axis */
};

struct panel {
    const char *title;   /* what its results share */
    const char *heading; /* the same in short */
    const char *unlike;  /* the settings in which its series differ, or "" */
    int axis;            /* a field, or AXIS_NONE if there is only one row */
    struct case_rows rows;
    struct records records; /* of all its rows */
    struct series_list series;
    const struct series *baseline; /* NULL if no result has a time */
    enum statistic statistic;      /* the one asked for, or the best that most results have */
};

struct panels {
    struct panel *at;
    size_t count;
};

/* The panels in which only `axes` vary. The last of them is a panel's axis. */
struct panels panels_along(const struct layout *layout, field_set axes);

/* The same with one axis for each collective and machine: `wanted` if it varies there, and
 * otherwise whichever of size, rank count and swept value shows most. */
struct panels panels_best(const struct layout *layout, int wanted);

/* The layout of just this panel, for which any section or figure can be made. */
struct layout panel_layout(const struct layout *layout, const struct panel *panel);

/* "size", "ranks", "fpga.clock" */
const char *panel_axis_name(const struct layout *layout, const struct panel *panel);

/* A row's value on the axis. */
const char *panel_place(const struct panel *panel, size_t row);

/* Adds a note on the settings in which its series differ, if they do and `notes` lacks it. */
void panel_note_unlike(struct pool *pool, const struct panel *panel, struct texts *notes);

/* Whether some case has two times to compare. */
bool panel_has_rivals(const struct panel *panel);

/* "allreduce, 8 ranks: SUBJECT" */
const char *panel_title(const struct layout *layout, const struct panel *panel,
                        const char *subject);

/* A table of that title, with the axis as its first column. */
struct table panel_table(const struct layout *layout, const struct panel *panel,
                         const char *subject);

/* For a sentence: " at 1 KiB", " from 2 to 64 ranks", or "" if there is no axis. */
const char *panel_span(const struct layout *layout, const struct panel *panel, size_t first,
                       size_t last);

#endif
