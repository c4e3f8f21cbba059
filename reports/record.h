/* A result as a record of fields, by which results are selected, sorted and grouped. */
#ifndef REPORTS_RECORD_H
#define REPORTS_RECORD_H

#include "common/pool.h"
#include "common/units.h"
#include "reports/statistics.h"

#include <stdbool.h>

/* In the order of sorting. Each key of a result's "set" and "conditions" is a further field. */
enum {
    FIELD_COLLECTIVE,
    FIELD_MACHINE,
    FIELD_DATATYPE,
    FIELD_OP,
    FIELD_ROOT,
    FIELD_RANKS,
    FIELD_SHAPE,
    FIELD_NODES,
    FIELD_RANKS_PER_NODE,
    FIELD_PAIR,
    FIELD_BETWEEN_NODES,
    FIELD_BYTES,
    FIELD_DATE, /* this and the next two are those of its file */
    FIELD_FILE,
    FIELD_LIBRARY,
    FIELD_SOURCE,
    FIELD_LABEL,
    FIELD_OPTIONS,
    FIELD_REPEAT, /* 2, 3... for results that nothing else tells apart */
    FIELD_BACKEND,
    FIELD_ALGORITHM,
    FIELD_STATUS,
    FIELDS_FIXED,
    FIELD_OTHER_KEYS = 63, /* all the keys for which no field is left, as "a=1:b=2" */
    FIELDS_MAX,
};

typedef uint64_t field_set;
#define FIELD(index) ((field_set)1 << (index))
#define FIELDS_ADDED (~(FIELD(FIELDS_FIXED) - 1))
#define FIELDS_CASE (FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_RANKS) | FIELD(FIELD_BYTES))

#define FIELDS_SETTING                                                                             \
    (FIELD(FIELD_MACHINE) | FIELD(FIELD_DATATYPE) | FIELD(FIELD_OP) | FIELD(FIELD_ROOT) |          \
     FIELDS_ADDED)

/* Where the ranks were; see placement.h. */
#define FIELDS_NODE_COUNTS (FIELD(FIELD_NODES) | FIELD(FIELD_RANKS_PER_NODE))
#define FIELDS_PLACEMENT (FIELDS_NODE_COUNTS | FIELD(FIELD_PAIR) | FIELD(FIELD_BETWEEN_NODES))

/* The first field of a set that is not empty. */
static inline int field_first(field_set fields)
{
    return __builtin_ctzll(fields);
}

struct value {
    const char *text;  /* as the file has it */
    const char *shown; /* "1 KiB" for "1024" */
    double number;     /* NAN unless it is a quantity */
    enum quantity quantity;
    size_t order; /* of first appearance */
};

struct record {
    json_t *json; /* NULL in a brief dataset, so that tables of times use only what follows */
    const struct input *input; /* see dataset.h */
    size_t order;
    bool ok, modelled;
    bool total_size; /* its size is that of all blocks together, as they are unequal */
    struct timing time;
    struct evidence evidence;    /* for its median */
    const char *reason;          /* why it is not `ok` */
    const struct caveat *caveat; /* or NULL */
    double overlap, host_cpu_ns; /* NAN where it has none */
    const char *label;           /* as in its file, which a layout's may not be */
    double bound_ns;             /* the least time that the network allows, or NAN */
    double range[2];             /* of a calibrated prediction, as shares of its time; or NAN */
    json_t *workload;            /* which cases of a workload it serves, or NULL */
    json_t *counters;            /* or NULL */
    const struct series *series; /* see layout.h */
    const struct value *value[FIELDS_MAX]; /* NULL where the result has none */
};

struct records {
    struct record **at;
    size_t count;
};

struct groups {
    struct records *at;
    size_t count;
};

/* The figures of "time_ns", best first. */
enum statistic {
    STATISTIC_MEDIAN,
    STATISTIC_RANK_MEAN,
    STATISTIC_MEAN,
    STATISTIC_MIN,
    STATISTIC_P99,
    STATISTIC_MAX,
    STATISTICS,
};

/* Their keys. */
extern const char *const record_statistics[STATISTICS];

/* In nanoseconds; NAN if the result lacks it or is not `ok`. */
double record_time(const struct record *record, enum statistic statistic);

/* The one that `asked` names, or if that is NULL the best that it has. */
enum statistic record_best_statistic(const struct record *record, const char *asked);

/* "BACKEND:ALGORITHM", or the backend alone. */
const char *record_algorithm(struct pool *pool, const struct record *record);

/* A member of the result's object `group`, such as "model"; NULL if there is none. */
json_t *record_detail(const struct record *record, const char *group, const char *key);

/* Its lower bound over its median, or NAN. */
double record_share_of_bound(const struct record *record);

/* What a reader should know of a time. Tables and figures put the sign beside it. */
struct caveat {
    const char *sign, *note;
};

extern const struct caveat caveat_extrapolated;

/* Fills `total_size`, and `reason` to `range`, from its JSON. */
void record_read_details(struct pool *pool, struct record *record);

/* A field's text, or "". */
const char *record_text(const struct record *record, int field);
bool record_is(const struct record *record, int field, const char *text);

/* Those of `fields` for which it has a value. */
field_set record_fields(const struct record *record, field_set fields);

/* No value comes first, then quantities by size, then words in their order of appearance. */
int value_compare(const struct value *a, const struct value *b);
int record_compare(const struct record *a, const struct record *b, field_set fields);

/* Sorted groups of the records that agree in `fields`. Within one they keep the files' order. */
struct groups records_group(struct pool *pool, struct records records, field_set fields);

/* Those that are `ok`. */
struct records records_timed(struct pool *pool, struct records records);

/* The first value that any of them has for `field`, or NULL. */
const struct value *records_value(struct records records, int field);

/* The source that all of them have, or NULL. */
const char *records_source(struct records records);

/* All the values that they have for it: "4", "1 to 8", "ring or tree", or NULL for none. */
const char *records_span(struct pool *pool, struct records records, int field);

/* Those of `fields` in which two records differ. To lack a value is to differ if `strictly`. */
field_set records_varying(struct records records, field_set fields, bool strictly);

/* The same, between two records that agree in `within`. */
field_set records_varying_within(struct pool *pool, struct records records, field_set fields,
                                 field_set within, bool strictly);

/* The names of the counters that they hold. */
struct texts records_counters(struct pool *pool, struct records records);

#endif
