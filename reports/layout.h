/* Arranges records for tables and figures, so that unlike results are never merged.
 *
 * A series is one rival: a column of a table, a line of a figure. A row is one case, with the
 * result of each series that ran it. */
#ifndef REPORTS_LAYOUT_H
#define REPORTS_LAYOUT_H

#include "reports/reversal.h"
#include "reports/view.h"

/* Where results come from. Those among these that tell series apart may differ in settings too. */
#define FIELDS_ORIGIN                                                                              \
    (FIELD(FIELD_SOURCE) | FIELD(FIELD_FILE) | FIELD(FIELD_LIBRARY) | FIELD(FIELD_MACHINE))

struct series {
    const char *given; /* its name before --rename */
    const char *name;  /* without the source */
    const char *title; /* with it: "host:ring (measured)" */
    const struct record *first;
    size_t index;
};

struct series_list {
    const struct series **at;
    size_t count;
};

struct case_row {
    struct record *key;                 /* has the case's value of every field */
    struct records records;             /* at most one of each series, in their order */
    const struct record **measurements; /* for each: the result that it is a model of, or NULL */
};

struct case_rows {
    struct case_row *at;
    size_t count;
};

struct layout {
    struct dataset *dataset;
    struct pool *pool;
    struct view view;
    field_set series_fields, case_fields;
    field_set settings;              /* those that vary among results of one collective */
    reversal_finder *find_reversals; /* NULL unless the caller sets it */
    struct series_list series;
    struct case_rows rows;
    struct records records; /* those of the rows */
    const char *source;     /* that all of them have, or NULL */
};

/* Fails if a baseline that is needed names no series. */
int layout_make(struct layout *layout, struct dataset *dataset, const struct view *view,
                struct error *error);

/* A series' title, or just its name where the one source of all is said once. */
const char *layout_series_name(const struct layout *layout, const struct series *series);

/* "TITLE (modelled)", where all results have one source. */
const char *layout_with_source(const struct layout *layout, const char *title);

/* A name as --rename wants it. */
const char *layout_rename(const struct layout *layout, const char *name);

/* The position of the series' result among the row's, or their count if it has none. */
size_t case_row_find(const struct case_row *row, const struct series *series);

/* 2 if the baseline asked for is this series by name, 1 if it names its file, library or backend,
 * else 0. */
int layout_baseline_fit(const struct layout *layout, const struct series *series);

/* The fields that are machine values, given with --set. */
field_set layout_set_fields(const struct layout *layout);

/* Those of them that tell cases apart. */
field_set layout_swept(const struct layout *layout);

#endif
