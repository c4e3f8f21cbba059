/* Reads the fields of a row of CSV, each by the role of its column. */
#ifndef REPORTS_IMPORT_CSV_VALUE_H
#define REPORTS_IMPORT_CSV_VALUE_H

#include "reports/import/csv_column.h"
#include "reports/import/row.h"

/* A row while its fields are read. Its texts point into them. */
struct csv_values {
    struct row row;
    struct error fault; /* to which the row points if it did not succeed */
    int64_t elements;   /* -1 if not given */
    double unit_ns;     /* for a time that has no unit; 0 if the user gave none */
    bool of_calls;      /* the file is a workload, whose command has no option for that */
    char separator;
};

/* May write to `text`. */
int csv_value_read(struct csv_values *values, const struct csv_column *column, char *text,
                   struct error *error);

#endif
