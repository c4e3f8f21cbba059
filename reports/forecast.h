/* What a whole program would take with each backend (docs/profiling.md): the time of each of its
 * cases as that backend did it, so many times over, and all the rest of its time as it was. */
#ifndef REPORTS_FORECAST_H
#define REPORTS_FORECAST_H

#include "reports/layout.h"

/* How far a time may be off where nothing tells. Between launches, about 10% is usual (see
 * statistics/ratio.c). The other is assumed: a calibrated model's range is about 1.3. */
#define FORECAST_LAUNCH_FACTOR 1.1
#define FORECAST_MODEL_FACTOR 1.5

struct estimate {
    double value, low, high;
};

/* All the calls of one case. */
struct forecast_part {
    struct estimate ns;
    const struct record *record; /* NULL if there is no result, so that it keeps its own time */
    bool by_host;                /* in the backend's place */
    const char *refusal;         /* the backend's reason, if it gave one */
};

struct forecast_line {
    const char *label;
    const struct record *first;  /* NULL in the line of the fastest for each case */
    struct forecast_part *parts; /* by case */
    struct estimate collectives_ns;
    struct estimate speedup; /* over the baseline: of the program, or else of its collectives */
};

/* One job on one machine. */
struct job_forecast {
    const char *title;
    const json_t *application, *cases; /* see bench/experiment/application.h */
    int64_t ranks;
    double rest_ns; /* NAN if it is not known */
    double own_ns;  /* of the cases, as the workload has it; NAN if it lacks any */
    struct {
        struct forecast_line *at;
        size_t count;
    } lines; /* the first is the baseline */
};

struct forecasts {
    struct job_forecast *at;
    size_t count;
};

struct forecasts forecasts_make(const struct layout *layout);

/* The positions of its cases, from the longest on the baseline. */
const size_t *forecast_order(struct pool *pool, const struct job_forecast *forecast);

/* "allreduce of 8 B on 64 ranks" */
const char *forecast_case_name(struct pool *pool, const struct job_forecast *forecast,
                               size_t index);

/* A number of an application or of one of its cases, or NAN. */
double forecast_number(const json_t *object, const char *key);

/* "739 ms [688 ms, 821 ms]", with `rest_ns` added to each; "" if that is NAN. */
const char *estimate_time_text(struct pool *pool, struct estimate ns, double rest_ns);

#endif
