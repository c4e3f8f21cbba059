#include "reports/forecast.h"

#include "reports/label.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Between a program's calls and a benchmark's. On the testbed (docs/profiling.md), three large
 * collectives took 0.96, 1.18 and 1.28 times as long in a program. */
#define IN_A_PROGRAM_FACTOR 1.25

double forecast_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) && json_number_value(value) >= 0 ? json_number_value(value) : NAN;
}

/* Item `i` of its "serves" is [the job's ranks, the case]. */
static json_int_t served(const struct record *record, size_t i, size_t member)
{
    const json_t *uses = json_object_get(record->workload, "serves");
    return json_integer_value(json_array_get(json_array_get(uses, i), member));
}

static size_t count_served(const struct record *record)
{
    return json_array_size(json_object_get(record->workload, "serves"));
}

static struct estimate one_call(const struct record *record)
{
    const double ns = record->time.median;
    if (!isnan(record->range[0]))
        return (struct estimate){ns, ns * record->range[0], ns * record->range[1]};
    const double factor = record->modelled            ? FORECAST_MODEL_FACTOR
                          : record->evidence.launches ? 1
                                                      : FORECAST_LAUNCH_FACTOR;
    return (struct estimate){ns, fmin(record->time.ci95_low, ns / factor),
                             fmax(record->time.ci95_high, ns * factor)};
}

/* Of a call with a request, the program met only what its own work did not hide. That much is kept
 * until a whole call is shorter; at worst, nothing is hidden. An anchor says how many calls of a
 * benchmark the program's were worth. */
static struct estimate all_calls(const json_t *one, const struct record *record)
{
    double calls = fmax(forecast_number(one, "calls_per_rank"), 0);
    const double own_ns = forecast_number(one, "own_ns");
    if (!record)
        return (struct estimate){fmax(own_ns, 0), fmax(own_ns, 0), fmax(own_ns, 0)};
    const struct estimate call = one_call(record);
    const char *mode = result_text(one, "mode");
    const double most_ns = *mode && strcmp(mode, "blocking") != 0 ? own_ns : NAN;
    const double anchor_ns = forecast_number(one, "anchor_ns");
    if (isnan(most_ns) && anchor_ns > 0 && !isnan(own_ns))
        calls = own_ns / anchor_ns;
    return (struct estimate){fmin(calls * call.value, most_ns), fmin(calls * call.low, most_ns),
                             calls * call.high};
}

/* A line with the results of one label, whether or not they are `ok`. */
static struct forecast_line start_line(struct pool *pool, const struct job_forecast *forecast,
                                       struct records records)
{
    const size_t count = json_array_size(forecast->cases);
    struct forecast_line line = {record_text(records.at[0], FIELD_LABEL), records.at[0],
                                 .parts = POOL_NEW(pool, struct forecast_part, count)};
    for (size_t r = 0; r < records.count; r++)
        for (size_t i = 0; i < count_served(records.at[r]); i++) {
            const size_t index = (size_t)served(records.at[r], i, 1);
            if (served(records.at[r], i, 0) == forecast->ranks && index < count &&
                !line.parts[index].record)
                line.parts[index].record = records.at[r];
        }
    return line;
}

static bool can_serve(const struct job_forecast *forecast, size_t index,
                      const struct record *record)
{
    const json_t *runs_as = json_object_get(json_array_get(forecast->cases, index), "runs_as");
    const bool device = record && !record_is(record, FIELD_BACKEND, "host") &&
                        !record_is(record, FIELD_BACKEND, "torus");
    return record && record->ok && !isnan(record->time.median) &&
           !(device && json_is_true(json_object_get(runs_as, "host_only")));
}

/* 2 for the host as it chooses for itself, 1 for any other line of the host. */
static int host_fit(const struct forecast_line *line)
{
    return record_is(line->first, FIELD_BACKEND, "host") + label_is_plain_host(line->first->label);
}

static void fill_case(struct job_forecast *forecast, size_t index)
{
    const struct record *host = NULL;
    int best_fit = 0;
    for (size_t i = 0; i < forecast->lines.count; i++) {
        const struct forecast_line *line = &forecast->lines.at[i];
        if (host_fit(line) > best_fit && can_serve(forecast, index, line->parts[index].record)) {
            best_fit = host_fit(line);
            host = line->parts[index].record;
        }
    }
    for (size_t i = 0; i < forecast->lines.count; i++) {
        struct forecast_part *part = &forecast->lines.at[i].parts[index];
        if (!can_serve(forecast, index, part->record)) {
            part->refusal = !part->record      ? NULL
                            : part->record->ok ? "the datatype or operation is the host's alone"
                                               : part->record->reason;
            part->record = host;
            part->by_host = host;
        }
        part->ns = all_calls(json_array_get(forecast->cases, index), part->record);
    }
}

/* The fastest of several measurements would be partly luck, so this is only for the model. */
static void add_fastest(struct pool *pool, struct job_forecast *forecast)
{
    const size_t count = json_array_size(forecast->cases);
    struct forecast_line fastest = {"the fastest for each case",
                                    .parts = POOL_NEW(pool, struct forecast_part, count)};
    double least_ns = INFINITY, fastest_ns = 0;
    for (size_t i = 0; i < forecast->lines.count; i++) {
        double total_ns = 0;
        for (size_t index = 0; index < count; index++) {
            const struct forecast_part *part = &forecast->lines.at[i].parts[index];
            total_ns += part->ns.value;
            if (i == 0 || part->ns.value < fastest.parts[index].ns.value)
                fastest.parts[index] = (struct forecast_part){part->ns, .record = part->record};
        }
        least_ns = fmin(least_ns, total_ns);
    }
    for (size_t index = 0; index < count; index++)
        fastest_ns += fastest.parts[index].ns.value;
    if (fastest_ns < 0.99 * least_ns)
        POOL_APPEND(pool, forecast->lines) = fastest;
}

/* With the doubt only of those parts that are not also `other`'s, if that is given. */
static struct estimate sum_parts(const struct job_forecast *forecast,
                                 const struct forecast_line *line,
                                 const struct forecast_line *other, double from_ns)
{
    struct estimate sum = {from_ns, from_ns, from_ns};
    for (size_t i = 0; i < json_array_size(forecast->cases); i++) {
        const struct estimate ns = line->parts[i].ns;
        const bool shared = other && other->parts[i].record == line->parts[i].record;
        sum.value += ns.value;
        sum.low += shared ? ns.value : ns.low;
        sum.high += shared ? ns.value : ns.high;
    }
    return sum;
}

/* One backend's cases are taken to err together, and two backends independently. */
static void add_totals(const struct job_forecast *forecast, struct forecast_line *line)
{
    const double rest_ns = fmax(forecast->rest_ns, 0);
    const struct estimate base = sum_parts(forecast, forecast->lines.at, line, rest_ns);
    const struct estimate own = sum_parts(forecast, line, forecast->lines.at, rest_ns);
    const double speedup = base.value / own.value;
    const struct estimate ns = sum_parts(forecast, line, NULL, 0);
    const bool anchored = json_object_get(forecast->application, "anchor");
    const double unlike = anchored ? 0 : log(IN_A_PROGRAM_FACTOR);
    line->collectives_ns = ns;
    if (ns.low > 0) {
        line->collectives_ns.low = ns.value / exp(hypot(log(ns.value / ns.low), unlike));
        line->collectives_ns.high = ns.value * exp(hypot(log(ns.high / ns.value), unlike));
    }
    line->speedup = (struct estimate){
        speedup, speedup / exp(hypot(log(base.value / base.low), log(own.high / own.value))),
        speedup * exp(hypot(log(base.high / base.value), log(own.value / own.low)))};
}

/* Moves to the front the baseline that was asked for, or else the first line of the host. */
static void choose_baseline(const struct layout *layout, struct job_forecast *forecast)
{
    struct forecast_line *lines = forecast->lines.at;
    size_t chosen = 0;
    int best_fit = 0;
    for (size_t i = 0; i < forecast->lines.count; i++) {
        const bool asked =
            layout->view.baseline && strcmp(layout->view.baseline, lines[i].label) == 0;
        const int fit = asked ? 3 : host_fit(&lines[i]);
        chosen = fit > best_fit ? i : chosen;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    if (chosen == 0)
        return;
    const struct forecast_line baseline = lines[chosen];
    memmove(lines + 1, lines, chosen * sizeof *lines);
    lines[0] = baseline;
}

static void complete(const struct layout *layout, struct job_forecast *forecast,
                     struct records records)
{
    struct pool *pool = layout->pool;
    const struct groups labels = records_group(pool, records, FIELD(FIELD_LABEL));
    for (size_t i = 0; i < labels.count; i++)
        POOL_APPEND(pool, forecast->lines) = start_line(pool, forecast, labels.at[i]);
    choose_baseline(layout, forecast);
    forecast->rest_ns = forecast_number(forecast->application, "rest_ns");
    for (size_t i = 0; i < json_array_size(forecast->cases); i++) {
        forecast->own_ns += forecast_number(json_array_get(forecast->cases, i), "own_ns");
        fill_case(forecast, i);
    }
    if (records.count > 0 && records.at[0]->modelled)
        add_fastest(pool, forecast);
    for (size_t i = 0; i < forecast->lines.count; i++)
        add_totals(forecast, &forecast->lines.at[i]);
}

static bool serves_job(const struct record *record, const struct record *key, json_int_t ranks)
{
    if (!json_equal(json_object_get(record->workload, "file"),
                    json_object_get(key->workload, "file")) ||
        json_integer_value(json_object_get(record->workload, "ranks_per_node")) !=
            json_integer_value(json_object_get(key->workload, "ranks_per_node")))
        return false;
    for (size_t i = 0; i < count_served(record); i++)
        if (served(record, i, 0) == ranks)
            return true;
    return false;
}

/* A barrier lacks settings such as where the data is, and so goes with every value of them. */
static void add_settings(const struct layout *layout, struct records records,
                         struct job_forecast job, struct forecasts *forecasts)
{
    struct pool *pool = layout->pool;
    const field_set varying = records_varying(records, FIELDS_ADDED, false);
    const struct groups groups = records_group(pool, records, varying);
    for (const struct records *group = groups.at; group < groups.at + groups.count; group++) {
        const struct record *key = group->at[0];
        if (record_fields(key, varying) != varying)
            continue;
        struct records own = {0};
        for (size_t i = 0; i < records.count; i++)
            if (record_compare(records.at[i], key, record_fields(records.at[i], varying)) == 0)
                POOL_APPEND(pool, own) = records.at[i];
        const field_set named = FIELD(FIELD_MACHINE) | varying | layout_set_fields(layout) |
                                (layout->dataset->inputs.count > 1 ? FIELD(FIELD_FILE) : 0);
        struct job_forecast forecast = job;
        forecast.title = pool_format(pool, "%s, %s (%s)", job.title,
                                     dataset_describe_record(layout->dataset, key, named),
                                     record_text(key, FIELD_SOURCE));
        complete(layout, &forecast, own);
        POOL_APPEND(pool, *forecasts) = forecast;
    }
}

/* The job of `ranks` that `key` serves, unless an earlier one of the `records` does too. */
static void add_job(const struct layout *layout, struct records records, const struct record *key,
                    json_int_t ranks, struct forecasts *forecasts)
{
    struct records own = {0};
    for (size_t i = 0; i < records.count && (own.count == 0 || own.at[0] == key); i++)
        if (serves_job(records.at[i], key, ranks))
            POOL_APPEND(layout->pool, own) = records.at[i];
    const json_t *application = json_object_get(json_object_get(key->input->document, "workloads"),
                                                result_text(key->workload, "file"));
    const json_t *cases = json_object_get(application, "cases");
    if (own.count == 0 || own.at[0] != key || json_array_size(cases) == 0)
        return;
    const double per_node = forecast_number(key->workload, "ranks_per_node");
    const char *title =
        pool_format(layout->pool, "%s on %lld ranks%s", result_text(application, "name"), ranks,
                    per_node > 0 ? pool_format(layout->pool, ", %.0f a node", per_node) : "");
    add_settings(layout, own, (struct job_forecast){title, application, cases, .ranks = ranks},
                 forecasts);
}

struct forecasts forecasts_make(const struct layout *layout)
{
    struct records all = {0};
    for (size_t i = 0; i < layout->dataset->records.count; i++)
        if (layout->dataset->records.at[i]->workload)
            POOL_APPEND(layout->pool, all) = layout->dataset->records.at[i];
    struct forecasts forecasts = {0};
    const struct groups origins = records_group(layout->pool, all, FIELDS_ORIGIN);
    for (const struct records *origin = origins.at; origin < origins.at + origins.count; origin++)
        for (size_t r = 0; r < origin->count; r++)
            for (size_t i = 0; i < count_served(origin->at[r]); i++)
                if (i == 0 || served(origin->at[r], i, 0) != served(origin->at[r], i - 1, 0))
                    add_job(layout, *origin, origin->at[r], served(origin->at[r], i, 0),
                            &forecasts);
    return forecasts;
}

static int compare_parts(const void *first, const void *second, void *parts)
{
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const struct forecast_part *part = parts;
    const double a_ns = part[a].ns.value, b_ns = part[b].ns.value;
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a > b) - (a < b);
}

const size_t *forecast_order(struct pool *pool, const struct job_forecast *forecast)
{
    const size_t count = json_array_size(forecast->cases);
    size_t *order = POOL_NEW(pool, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_parts, forecast->lines.at[0].parts);
    return order;
}

const char *forecast_case_name(struct pool *pool, const struct job_forecast *forecast, size_t index)
{
    const json_t *one = json_array_get(forecast->cases, index);
    const char *mode = result_text(one, "mode"), *op = result_text(one, "op");
    const char *datatype = result_text(one, "datatype");
    const double bytes = forecast_number(one, "bytes"), ranks = forecast_number(one, "ranks");
    const bool part =
        ranks < forecast_number(forecast->application, "ranks") && ranks < (double)forecast->ranks;
    struct texts words = {0};
    if (*mode && strcmp(mode, "blocking") != 0)
        POOL_APPEND(pool, words) = mode;
    POOL_APPEND(pool, words) = result_text(one, "collective");
    if (bytes > 0)
        texts_add(pool, &words, "of %s", units_format(bytes, QUANTITY_SIZE).text);
    const bool named_op = *op && strcmp(op, "sum") != 0;
    if (*datatype || named_op)
        texts_add(pool, &words, "(%s%s%s)", datatype, *datatype && named_op ? " " : "",
                  named_op ? op : "");
    if (part)
        texts_add(pool, &words, "on %.0f ranks", ranks);
    if (part && forecast_number(one, "nodes") > 1)
        texts_add(pool, &words, "of %.0f nodes", forecast_number(one, "nodes"));
    return texts_join(pool, words, " ");
}

const char *estimate_time_text(struct pool *pool, struct estimate ns, double rest_ns)
{
    if (isnan(rest_ns))
        return "";
    return pool_format(pool, "%s [%s, %s]", units_time(pool, rest_ns + ns.value),
                       units_time(pool, rest_ns + ns.low), units_time(pool, rest_ns + ns.high));
}
