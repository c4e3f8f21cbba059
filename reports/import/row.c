#include "reports/import/row.h"

#include "common/memory.h"
#include "common/names.h"
#include "reports/document.h"
#include "reports/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* All rows of one case. */
struct row_tally {
    json_t *first; /* its first result, which the document owns */
    int64_t rows;
    struct timing pooled; /* min and max; the sums of mean and rank_mean */
    double *medians;
    size_t median_count;
    bool of_samples;
};

struct import {
    json_t *document;
    json_t *positions; /* a case's hash -> its place in `tallies` */
    json_t *repeats;   /* the places in the document's results that pooling would take out */
    struct row_tally *tallies;
    bool pool;
};

struct row row_blank(void)
{
    return (struct row){.calls = -1, .root = -1, .time = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
}

void row_set_rate(struct row *row, double messages_a_second, struct error *fault)
{
    if (messages_a_second > 0) {
        row->time.rank_mean = 1e9 / messages_a_second;
        return;
    }
    error_format(fault, ERROR_LIMIT, "the rate is printed as 0, which gives no time");
    row->fault = fault;
}

struct import *import_begin(bool pool)
{
    struct import *import = memory_new(1, sizeof *import);
    struct row_tally *tallies = memory_new(ROW_MAX_RESULTS, sizeof *tallies);
    *import = (struct import){document_new(), json_object(), json_array(), tallies, pool};
    json_object_set_new(import->document, "complete", json_true());
    return import;
}

json_t *row_document(struct import *import)
{
    return import->document;
}

static json_t *results_of(const struct import *import)
{
    return json_object_get(import->document, "results");
}

static const char *or_else(const char *text, const char *otherwise)
{
    return text && *text ? text : otherwise;
}

/* A file's name may be in any encoding, and is then left out. */
static void set_text(json_t *object, const char *key, const char *text)
{
    if (or_else(text, NULL))
        json_object_set_new(object, key, json_string(text));
}

static void set_column(json_t *columns, const char *name, const char *text)
{
    double number = 0;
    if (!word_number(text, &number))
        set_text(columns, name, text);
    else if (number == floor(number) && number < 0x1p53)
        json_object_set_new(columns, name, json_integer((json_int_t)number));
    else
        json_object_set_new(columns, name, json_real(number));
}

static json_t *describe_origin(const struct row *row)
{
    json_t *origin = json_object(), *columns = json_object();
    set_text(origin, "tool", row->tool);
    set_text(origin, "version", row->version);
    set_text(origin, "file", row->file);
    json_object_set_new(origin, "line", json_integer(row->line));
    for (size_t i = 0; i < row->field_count; i++)
        if (row->names[i])
            set_column(columns, row->names[i], row->fields[i]);
    if (json_object_size(columns) > 0)
        json_object_set(origin, "columns", columns);
    json_decref(columns);
    return origin;
}

static void set_placement(json_t *result, const struct row *row)
{
    if (row->nodes > 0)
        json_object_set_new(result, "nodes", json_integer(row->nodes));
    if (row->ranks_per_node > 0)
        json_object_set_new(result, "ranks_per_node", json_integer(row->ranks_per_node));
    if (row->pair[0] != row->pair[1])
        json_object_set_new(result, "pair", json_pack("[ii]", row->pair[0], row->pair[1]));
    if (row->between_nodes)
        json_object_set_new(result, "between_nodes",
                            json_boolean(names_equal(row->between_nodes, "true")));
}

static json_t *make_result(const struct row *row)
{
    json_t *result = json_object();
    set_text(result, "collective", row->collective);
    set_text(result, "backend", or_else(row->backend, "host"));
    set_text(result, "algorithm", or_else(row->algorithm, "library"));
    set_text(result, "label", row->label);
    json_object_set_new(result, "options", row->options ? json_copy(row->options) : json_object());
    set_text(result, "machine", or_else(row->machine, "imported"));
    set_text(result, "source", or_else(row->source, "imported"));
    json_object_set_new(result, "ranks", json_integer(row->ranks));
    set_placement(result, row);
    set_text(result, "shape", row->shape);
    json_object_set_new(result, "bytes", json_integer(row->bytes));
    set_text(result, "datatype", row->datatype);
    set_text(result, "op", row->op);
    if (row->root >= 0)
        json_object_set_new(result, "root", json_integer(row->root));
    if (row->calls >= 0)
        json_object_set_new(result, "calls", json_integer(row->calls));
    if (json_object_size(row->set) > 0)
        json_object_set_new(result, "set", json_copy(row->set));
    if (json_object_size(row->conditions) > 0)
        json_object_set_new(result, "conditions", json_copy(row->conditions));
    if (row->fault)
        result_set_error(result, row->fault);
    else
        result_set_time(result, &row->time, row->samples_ns, row->sample_count);
    set_text(result, "check", or_else(row->check, "off"));
    json_object_set_new(result, "imported", describe_origin(row));
    return result;
}

/* FNV-1a, with the text's end. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (text = or_else(text, ""); *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return random_at(hash, 0);
}

/* Among the most cases that we take, two share a hash with a chance of one in 10^9. */
static uint64_t hash_case(const struct row *row)
{
    const char *const texts[] = {row->tool,     row->collective, row->backend, row->algorithm,
                                 row->label,    row->machine,    row->shape,   row->source,
                                 row->datatype, row->op,         row->check,   row->between_nodes};
    const int64_t numbers[] = {row->ranks, row->bytes,          row->root,    !row->fault,
                               row->nodes, row->ranks_per_node, row->pair[0], row->pair[1]};
    const json_t *const objects[] = {row->options, row->set, row->conditions};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(numbers); i++)
        hash = random_at(hash, (uint64_t)numbers[i]);
    for (size_t i = 0; i < LENGTH(texts); i++)
        hash = hash_text(hash, texts[i]);
    for (size_t i = 0; i < LENGTH(objects); i++) {
        char *text = json_object_size(objects[i]) > 0 ? json_dumps(objects[i], 0) : NULL;
        hash = hash_text(hash, text);
        free(text);
    }
    return hash;
}

/* The tally of the row's case, which has no rows if the case is new. There must be room for it. */
static struct row_tally *find_tally(struct import *import, const struct row *row)
{
    char key[32];
    snprintf(key, sizeof key, "%" PRIx64, hash_case(row));
    json_t *position = json_object_get(import->positions, key);
    if (!position) {
        position = json_integer((json_int_t)json_object_size(import->positions));
        json_object_set_new(import->positions, key, position);
    }
    return &import->tallies[json_integer_value(position)];
}

static void tally_add(struct row_tally *tally, const struct row *row)
{
    if (tally->rows++ == 0)
        tally->pooled = (struct timing){.min = NAN, .max = NAN};
    tally->of_samples = row->is_sample;
    tally->pooled.min = fmin(tally->pooled.min, row->time.min);
    tally->pooled.max = fmax(tally->pooled.max, row->time.max);
    tally->pooled.mean += row->time.mean;
    tally->pooled.rank_mean += row->time.rank_mean;
    if (isnan(row->time.median))
        return;
    tally->medians = memory_grow(tally->medians, tally->median_count, sizeof *tally->medians);
    tally->medians[tally->median_count++] = row->time.median;
}

/* From now on a case has one result. */
static void start_pooling(struct import *import)
{
    json_t *results = results_of(import);
    for (size_t i = json_array_size(import->repeats); i-- > 0;)
        json_array_remove(results, (size_t)json_integer_value(json_array_get(import->repeats, i)));
    import->pool = true;
    result_warn(import->document,
                "there are over %d rows, so the repeats of each case are pooled into one result, "
                "as with --pool; import smaller parts to keep them apart",
                ROW_POOL_FROM);
}

static int check_row(const struct row *row, struct error *error)
{
    const struct timing *time = &row->time;
    const double figures[] = {time->median, time->ci95_high, time->min,      time->mean,
                              time->p99,    time->max,       time->rank_mean};
    for (size_t i = 0; i < LENGTH(figures); i++)
        if (figures[i] < 0 || figures[i] > RESULT_MAX_NS)
            return error_input(error, "%g ns is not a time from 0 to %g ns", figures[i],
                               RESULT_MAX_NS);
    if (time->ci95_low > time->ci95_high)
        return error_input(error, "the interval's low end is above its high end");
    if (row->ranks < 1 || row->ranks > SHAPE_MAX_POINTS)
        return error_input(error, "the rank count must be from 1 to %d", SHAPE_MAX_POINTS);
    if (row->nodes > SHAPE_MAX_POINTS || row->ranks_per_node > SHAPE_MAX_POINTS)
        return error_input(error, "nodes and ranks a node must be at most %d", SHAPE_MAX_POINTS);
    if (row->bytes < 0 || row->bytes > INT64_C(1) << 53)
        return error_input(error, "the size must be from 0 to 2^53 bytes");
    return or_else(row->collective, NULL) ? 0 : error_input(error, "the collective has no name");
}

int row_add(struct import *import, const struct row *row, struct error *error)
{
    json_t *results = results_of(import);
    if (check_row(row, error) < 0)
        return -1;
    if (json_array_size(results) >= ROW_MAX_RESULTS)
        return error_input(error, "too many cases; the most is %d", ROW_MAX_RESULTS);
    struct row_tally *tally = find_tally(import, row);
    if (row->calls < 0) /* rows that count calls add up, and are no repeats */
        tally_add(tally, row);
    const bool repeat = row->calls < 0 && tally->rows > 1;
    if (repeat && !import->pool && !row->is_sample && json_array_size(results) >= ROW_POOL_FROM)
        start_pooling(import);
    if (repeat && (import->pool || row->is_sample))
        return 0;

    json_t *result = make_result(row);
    if (repeat)
        json_array_append_new(import->repeats, json_integer((json_int_t)json_array_size(results)));
    else if (row->calls < 0)
        tally->first = result;
    return json_array_append_new(results, result);
}

/* Means are averaged, extremes are kept, and the median is that of the repeats' medians, with an
 * interval from their spread. A percentile cannot be pooled. */
static void pool_tally(const struct row_tally *tally)
{
    struct timing spread = row_blank().time, time = spread;
    if (tally->median_count > 0)
        spread = statistics_summarise(tally->medians, tally->median_count);
    time.median = spread.median;
    time.ci95_low = spread.ci95_low;
    time.ci95_high = spread.ci95_high;
    time.min = tally->pooled.min;
    time.max = tally->pooled.max;
    time.mean = tally->pooled.mean / (double)tally->rows;
    time.rank_mean = tally->pooled.rank_mean / (double)tally->rows;
    spread.rank_mean = NAN;
    if (tally->of_samples && tally->median_count > 0)
        result_set_time(tally->first, &spread, tally->medians, tally->median_count);
    else if (timing_has_figure(&time))
        result_set_time(tally->first, &time, NULL, 0);
    json_t *origin = json_object_get(tally->first, "imported");
    json_object_del(origin, "columns");
    json_object_set_new(origin, "pooled", json_integer(tally->rows));
}

json_t *import_end(struct import *import)
{
    json_t *document = import->document;
    for (size_t i = 0; i < json_object_size(import->positions); i++) {
        const struct row_tally *tally = &import->tallies[i];
        if (tally->rows > 1 && (import->pool || tally->of_samples))
            pool_tally(tally);
        free(tally->medians);
    }
    json_decref(import->positions);
    json_decref(import->repeats);
    free(import->tallies);
    free(import);
    return document;
}
