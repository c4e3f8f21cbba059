#include "reports/dataset.h"

#include "common/names.h"
#include "common/parallel.h"
#include "common/text.h"
#include "reports/document.h"
#include "reports/evidence.h"
#include "reports/placement.h"

#include <ctype.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *const fixed_names[FIELDS_FIXED] = {
    [FIELD_COLLECTIVE] = "collective",
    [FIELD_MACHINE] = "machine",
    [FIELD_DATATYPE] = "datatype",
    [FIELD_OP] = "op",
    [FIELD_ROOT] = "root",
    [FIELD_RANKS] = "ranks",
    [FIELD_SHAPE] = "shape",
    [FIELD_NODES] = "nodes",
    [FIELD_RANKS_PER_NODE] = "ranks_per_node",
    [FIELD_PAIR] = "pair",
    [FIELD_BETWEEN_NODES] = "between_nodes",
    [FIELD_BYTES] = "bytes",
    [FIELD_DATE] = "date",
    [FIELD_FILE] = "file",
    [FIELD_LIBRARY] = "environment.mpi",
    [FIELD_SOURCE] = "source",
    [FIELD_LABEL] = "label",
    [FIELD_OPTIONS] = "options",
    [FIELD_REPEAT] = "repeat",
    [FIELD_BACKEND] = "backend",
    [FIELD_ALGORITHM] = "algorithm",
    [FIELD_STATUS] = "status",
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const struct value *)a)->text, ((const struct value *)b)->text);
}

/* A number that sorts "2026-03-01", and "2026-03-01 #2" for that day's second run; or NAN. */
static double date_number(const char *text)
{
    struct tm day = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &day);
    if (!rest || (*rest && !text_starts(rest, " #")))
        return NAN;
    return (double)timegm(&day) + (*rest ? strtod(rest + 2, NULL) : 0);
}

/* A machine's sizes need no unit, and so only their keys tell them from counts. */
static bool is_size_key(const char *key)
{
    static const char *const names[] = {"buffer",       "cache",    "eager_limit", "header",
                                        "heap_limit",   "max_size", "mtu",         "packet",
                                        "inline_limit", "staging",  "pio_limit",   "width"};
    const char *dot = strrchr(key, '.');
    return dot && names_index(NAMES(names), dot + 1) >= 0;
}

/* Sets the number of a value that is a quantity. A machine value's kind follows from its unit. */
static void read_quantity(const struct dataset *dataset, int field, struct value *value)
{
    static const enum quantity kinds[] = {QUANTITY_NUMBER,    QUANTITY_TIME, QUANTITY_RATE,
                                          QUANTITY_FREQUENCY, QUANTITY_SIZE, QUANTITY_SHARE};
    const field_set counts =
        FIELD(FIELD_RANKS) | FIELDS_NODE_COUNTS | FIELD(FIELD_ROOT) | FIELD(FIELD_REPEAT);
    const bool size = field == FIELD_BYTES || is_size_key(dataset->fields[field].name);
    if (field == FIELD_DATE)
        value->number = date_number(value->text);
    if (!(FIELD(field) & (counts | FIELD(FIELD_BYTES) | FIELDS_ADDED)))
        return;
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const enum quantity kind = size                    ? QUANTITY_SIZE
                                   : FIELD(field) & counts ? QUANTITY_COUNT
                                                           : kinds[i];
        double number = 0;
        struct error ignored;
        if (units_parse(value->text, kind, &number, &ignored) < 0)
            continue;
        value->number = number;
        value->quantity = kind;
        value->shown = pool_copy(dataset->pool, units_format_digits(number, kind, 9).text);
        return;
    }
}

const struct value *dataset_value(struct dataset *dataset, int field, const char *text)
{
    struct field *owner = &dataset->fields[field];
    const struct value *const *found =
        tfind(&(struct value){.text = text}, &owner->values, compare_texts);
    if (found)
        return *found;
    struct value *value = POOL_NEW(dataset->pool, struct value, 1);
    value->text = value->shown = pool_copy(dataset->pool, text);
    value->number = NAN;
    value->order = owner->texts.count;
    read_quantity(dataset, field, value);
    if (field >= FIELDS_FIXED && !owner->is_set && !owner->is_option)
        value->shown = value->text; /* a condition may be more than a quantity */
    POOL_APPEND(dataset->pool, owner->texts) = value->text;
    tsearch(value, &owner->values, compare_texts);
    return value;
}

const json_t *input_environment(const struct input *input, const char *key)
{
    return json_object_get(json_object_get(input->document, "environment"), key);
}

bool input_is_incomplete(const struct input *input)
{
    return json_is_false(json_object_get(input->document, "complete"));
}

bool input_is_named(const struct input *input)
{
    return input->labelled && isnan(date_number(input->name));
}

/* "MPICH 4.0.2" for "MPICH Version: 4.0.2", and likewise for other libraries. */
static const char *name_library(struct pool *pool, const char *version)
{
    static const char *const fillers[] = {"version", "version:", ":", "library"};
    struct texts words = {0};
    for (size_t length = 0; *version && *version != '('; version += length + !!version[length]) {
        length = strcspn(version, " ");
        const bool numbered = *version == 'v' && isdigit((unsigned char)version[1]);
        const char *word = pool_format(pool, "%.*s", (int)(length - numbered), version + numbered);
        if (strcmp(word, "for") == 0)
            break;
        if (names_index(NAMES(fillers), word) < 0 && (words.count || strcmp(word, "MPI") != 0))
            POOL_APPEND(pool, words) = word;
    }
    return texts_join(pool, words, " ");
}

static void read_origin(struct dataset *dataset, struct input *input)
{
    const json_t *environment = json_object_get(input->document, "environment");
    const char *library = name_library(dataset->pool, result_text(environment, "mpi"));
    const char *date =
        input->labelled && !input_is_named(input) ? input->name : result_text(environment, "date");
    input->library = *library ? dataset_value(dataset, FIELD_LIBRARY, library) : NULL;
    input->date = *date ? dataset_value(dataset, FIELD_DATE, date) : NULL;
}

void dataset_open(struct dataset *dataset, struct pool *pool)
{
    *dataset = (struct dataset){.pool = pool, .field_count = FIELDS_FIXED, .kept = json_array()};
    for (int field = 0; field < FIELDS_FIXED; field++)
        dataset->fields[field].name = fixed_names[field];
    /* In this order, so that a measurement comes before its model and is the baseline. */
    for (size_t i = 0; i < LENGTH(document_sources); i++)
        dataset_value(dataset, FIELD_SOURCE, document_sources[i]);
    for (size_t i = 0; i < LENGTH(document_statuses); i++)
        dataset_value(dataset, FIELD_STATUS, document_statuses[i]);
}

static void keep(void *value)
{
    (void)value;
}

void dataset_close(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->inputs.count; i++)
        json_decref(dataset->inputs.at[i]->document);
    json_decref(dataset->kept);
    for (int field = 0; field < dataset->field_count; field++)
        tdestroy(dataset->fields[field].values, keep);
}

static const struct value *read_value(struct dataset *dataset, int field, json_t *json)
{
    const char *text = dataset_json_text(dataset->pool, json);
    if (field == FIELD_PAIR && json_is_array(json)) /* --where ends a value at a comma */
        text =
            pool_format(dataset->pool, "%.0f and %.0f", json_number_value(json_array_get(json, 0)),
                        json_number_value(json_array_get(json, 1)));
    return *text ? dataset_value(dataset, field, text) : NULL;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The field of a key of "set" or "conditions", which is added if it is new. */
static int find_key(struct dataset *dataset, const char *name, bool is_set)
{
    int field = FIELDS_FIXED;
    while (field < dataset->field_count && field < FIELD_OTHER_KEYS &&
           strcmp(dataset->fields[field].name, name) != 0)
        field++;
    if (field == dataset->field_count)
        dataset->fields[dataset->field_count++] =
            field == FIELD_OTHER_KEYS
                ? (struct field){.name = "other_keys"}
                : (struct field){.name = pool_copy(dataset->pool, name), .is_set = is_set};
    return field;
}

static void read_keys(struct dataset *dataset, struct record *record)
{
    static const char *const groups[] = {"set", "conditions"};
    struct pool *pool = dataset->pool;
    struct texts others = {0};
    for (size_t i = 0; i < LENGTH(groups); i++) {
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach(json_object_get(record->json, groups[i]), key, member) {
            const bool taken = names_index(NAMES(fixed_names), key) >= 0;
            const char *name = taken ? pool_format(pool, "%s.%s", groups[i], key) : key;
            const int field = find_key(dataset, name, strcmp(groups[i], "set") == 0);
            if (field == FIELD_OTHER_KEYS)
                texts_add(pool, &others, "%s=%s", name, dataset_json_text(pool, member));
            else
                record->value[field] = read_value(dataset, field, member);
        }
    }
    if (others.count == 0)
        return;
    qsort(others.at, others.count, sizeof *others.at, compare_strings);
    record->value[FIELD_OTHER_KEYS] =
        dataset_value(dataset, FIELD_OTHER_KEYS, texts_join(pool, others, ":"));
}

static int read_record(struct dataset *dataset, struct record *record, struct error *error)
{
    const struct input *input = record->input;
    const json_t *result = record->json;
    for (int field = 0; field < FIELDS_FIXED; field++)
        if (field != FIELD_FILE && field != FIELD_REPEAT)
            record->value[field] =
                read_value(dataset, field, json_object_get(result, fixed_names[field]));
    record->value[FIELD_FILE] = dataset_value(dataset, FIELD_FILE, input->name);
    record->value[FIELD_DATE] = input->date;
    record->value[FIELD_LIBRARY] = input->library;
    if (record_is(record, FIELD_COLLECTIVE, "barrier"))
        record->value[FIELD_BYTES] = NULL;
    if (record_is(record, FIELD_MACHINE, "imported")) /* which says that it is not known */
        record->value[FIELD_MACHINE] = NULL;
    if (!record->value[FIELD_LABEL])
        record->value[FIELD_LABEL] =
            dataset_value(dataset, FIELD_LABEL, record_algorithm(dataset->pool, record));
    record->modelled = record_is(record, FIELD_SOURCE, "modelled");
    record->ok = record_is(record, FIELD_STATUS, "ok");
    if (result_get_time(result, &record->time, error) < 0)
        return -1;
    read_keys(dataset, record);
    record->evidence = evidence_read(dataset->pool, input->document, result, &record->time);
    record_read_details(dataset->pool, record);
    if (!record->value[FIELD_NODES])
        placement_derive(dataset, record);
    return 0;
}

static int add_record(struct dataset *dataset, const struct input *input, json_t *result,
                      struct error *error)
{
    struct record *record = POOL_NEW(dataset->pool, struct record, 1);
    json_t *json = record->json = result_unpack(result);
    record->input = input;
    record->order = dataset->records.count;
    record->counters = json_object_get(json, "counters");
    record->workload = json_object_get(json, "workload");
    json_array_append(dataset->kept, record->workload);
    POOL_APPEND(dataset->pool, dataset->records) = record;
    const int status = read_record(dataset, record, error);
    const bool brief = dataset->brief && !result_measurement(json, "suspects");
    json_array_append(dataset->kept, brief ? record->counters : json);
    if (brief)
        record->json = NULL;
    json_decref(json);
    return status;
}

int dataset_add(struct dataset *dataset, json_t *document, const char *path, const char *label,
                struct error *error)
{
    struct input *input = POOL_NEW(dataset->pool, struct input, 1);
    json_t *name = result_message(label ? label : path);
    *input = (struct input){.path = path,
                            .name = pool_copy(dataset->pool, json_string_value(name)),
                            .labelled = label != NULL,
                            .document = json_incref(document)};
    json_decref(name);
    read_origin(dataset, input);
    POOL_APPEND(dataset->pool, dataset->inputs) = input;
    const json_t *results = json_object_get(document, "results");
    if (dataset->records.count + json_array_size(results) > DOCUMENT_MAX_RESULTS)
        return error_input(error, "too many results; the most is %d in all", DOCUMENT_MAX_RESULTS);
    const size_t first = dataset->records.count;
    for (size_t i = 0; i < json_array_size(results); i++)
        if (add_record(dataset, input, json_array_get(results, i), error) < 0)
            return error_context(error, "%s: result %zu", path, i + 1);
    if (dataset->records.count > first)
        placement_complete(dataset,
                           (struct records){dataset->records.at + first, json_array_size(results)});
    return 0;
}

/* One file being read. */
struct load {
    const char *operand, *path;
    json_t *document;
    struct error error;
};

struct loads {
    struct load *at;
    size_t count;
};

/* In their order, since one program may be writing several named pipes in turn. */
static void read_operand(void *context, size_t from_last)
{
    const struct loads *loads = context;
    struct load *load = &loads->at[loads->count - 1 - from_last];

    /* A label and a file name may both hold '=': the file is the longest ending that exists. */
    load->path = load->operand;
    while (access(load->path, F_OK) < 0 && strchr(load->path, '='))
        load->path = strchr(load->path, '=') + 1;
    load->document = document_read(load->path, &load->error);
}

static int add_operand(struct dataset *dataset, const struct load *load, struct error *error)
{
    const int label_length = (int)(load->path - load->operand) - 1;
    if (!load->document) {
        *error = load->error;
        return label_length < 0 ? -1 : error_context(error, "%s", load->operand);
    }
    const char *label =
        label_length > 0 ? pool_format(dataset->pool, "%.*s", label_length, load->operand) : NULL;
    return dataset_add(dataset, load->document, load->path, label, error);
}

/* Parsing takes most of a command's time, so it is spread over the cores. */
int dataset_load(struct dataset *dataset, char *const *operands, size_t count, struct error *error)
{
    struct loads loads = {POOL_NEW(dataset->pool, struct load, count), count};
    for (size_t i = 0; i < count; i++)
        loads.at[i].operand = operands[i];
    parallel_for(count, read_operand, &loads);
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        if (status == 0)
            status = add_operand(dataset, &loads.at[i], error);
        json_decref(loads.at[i].document);
    }
    return status;
}
