/* CSV with named columns, set apart by commas, semicolons or tabs: ours, or a user's own. */
#include "common/names.h"
#include "common/text.h"
#include "reports/import/csv_fields.h"
#include "reports/import/csv_header.h"
#include "reports/import/csv_value.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct csv {
    struct csv_header header;
    char record[LOG_MAX_LINE]; /* several lines, while a quote is open */
    size_t length;
};

/* Holds the texts of a row in our spelling. */
struct spellings {
    struct call_name call;
    struct word datatype, op;
    struct shape_text shape;
    char label[256], spec[256];
};

static int spell_collective(struct log *log, struct row *row, struct call_name *call,
                            struct error *error)
{
    if (row->collective)
        *call = word_collective(row->collective);
    else if (log_collective(log, call, error) < 0)
        return -1;
    for (const char *letter = row->collective; !call->known && letter && *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("-_ ", *letter))
            return error_input(error, "'%.80s' is not the name of a collective", row->collective);
    row->collective = call->collective.text;
    row->mode = call->mode;
    return 0;
}

static void spell_words(struct row *row, struct spellings *spelt)
{
    if (row->datatype) {
        spelt->datatype = word_datatype(row->datatype);
        row->datatype = spelt->datatype.text;
    }
    if (row->op) {
        spelt->op = word_make(row->op);
        row->op = spelt->op.text;
    }
    /* A modelled time must not pass for a real one by way of a spreadsheet. */
    row->source = row->source && names_equal(row->source, "modelled") ? "modelled" : NULL;
    if (!row->label && row->backend && row->algorithm) {
        snprintf(spelt->label, sizeof spelt->label, "%s:%s", row->backend, row->algorithm);
        row->label = spelt->label;
    } else if (!row->label) {
        row->label = row->backend ? row->backend : row->algorithm;
    }
}

/* The backend may be a whole entry of --backend: "host:binary:order=level". */
static void split_spec(struct row *row, struct spellings *spelt)
{
    if (!row->backend || row->algorithm || !strchr(row->backend, ':') ||
        text_starts(row->backend, "plugin:"))
        return;
    snprintf(spelt->spec, sizeof spelt->spec, "%s", row->backend);
    char *rest = spelt->spec;
    row->backend = strsep(&rest, ":");
    for (char *value; (value = strsep(&rest, ":"));) {
        const char *word = strsep(&value, "=");
        if (value)
            json_object_set_new(row->options, word, json_string(value));
        else if (!row->algorithm && *word)
            row->algorithm = word;
    }
}

static int complete_ranks(const struct log *log, struct row *row, struct shape_text *spelt,
                          struct error *error)
{
    if (row->shape) {
        struct shape shape;
        if (shape_parse(row->shape, &shape, error) < 0)
            return -1;
        *spelt = shape_format(&shape);
        row->shape = spelt->text;
        if (row->ranks && row->ranks != shape_points(&shape))
            return error_input(error, "the shape %s does not have %" PRId64 " ranks", row->shape,
                               row->ranks);
        row->ranks = shape_points(&shape);
    }
    if (!row->ranks && larger(row->nodes, row->ranks_per_node) <= SHAPE_MAX_POINTS)
        row->ranks = row->nodes * row->ranks_per_node;
    if (!row->ranks && !log_given_ranks(log))
        return error_input(error, "the rank count is missing; it goes in a column called ranks, "
                                  "or give it with --ranks N");
    return 0;
}

static int complete_size(const struct log *log, struct csv_values *values, struct error *error)
{
    struct row *row = &values->row;
    if (strcmp(row->collective, "barrier") == 0)
        row->bytes = 0;
    if (row->bytes >= 0)
        return 0;
    if (values->elements < 0 && log->facts->bytes == 0)
        return error_input(
            error,
            "the size is missing; it goes in a column called bytes, or give it with --size SIZE");
    if (values->elements < 0) {
        row->bytes = log->facts->bytes;
        return 0;
    }
    const char *datatype = row->datatype ? row->datatype : log->facts->datatype;
    row->bytes = values->elements * word_element_bytes(datatype);
    if (word_element_bytes(datatype) == 0)
        return error_input(error, "the size is a count of elements; give their type with "
                                  "--datatype TYPE");
    return 0;
}

static int add_row(struct log *log, struct csv_header *header, struct csv_values values,
                   struct error *error)
{
    struct spellings spelt;
    struct row *row = &values.row;
    spell_words(row, &spelt);
    split_spec(row, &spelt);
    if (spell_collective(log, row, &spelt.call, error) < 0 ||
        complete_ranks(log, row, &spelt.shape, error) < 0 || complete_size(log, &values, error) < 0)
        return csv_header_list(header, error);
    if (header->from_nccl && word_has_blocks(row->collective)) {
        log_warn(log,
                 "the sizes of %s are taken as one rank's block; if they are those of "
                 "nccl-tests, divide them by the ranks, or import its log",
                 row->collective);
        header->from_nccl = false; /* once is enough */
    }
    return log_add(log, row, error);
}

/* A row of a workload needs no time, and that of its computation nothing else. */
static int complete_calls(const struct csv_header *header, struct csv_values *values,
                          struct error *error)
{
    static const struct error timeless = {ERROR_LIMIT, "the row has no time"};
    struct row *row = &values->row;
    const bool timed = timing_has_figure(&row->time);
    if (!csv_counts_calls(header)) {
        error_format(error, ERROR_INPUT, "a workload needs a column called calls");
        return csv_header_list(header, error);
    }
    if (!row->collective)
        return error_input(error, "the collective is missing; it goes in a column of that name");
    if (names_equal(row->collective, IMPORT_COMPUTATION)) {
        row->ranks = 1;
        row->bytes = 0;
        row->calls = row->calls < 0 ? 1 : row->calls;
        return timed ? 0 : error_input(error, "the row '" IMPORT_COMPUTATION "' needs a time");
    }
    const struct call_name call = word_collective(row->collective);
    if (!call.known && strncasecmp(call.collective.text, "neighbor", strlen("neighbor")) != 0 &&
        strcmp(call.collective.text, "halo") != 0) {
        word_suggest_collective(row->collective, error);
        return -1;
    }
    if (row->calls < 0)
        return error_input(error, "the number of calls is missing");
    if (!row->ranks && !row->shape && !row->nodes)
        return error_input(error, "the rank count is missing; it goes in a column called ranks");
    if (row->bytes < 0 && values->elements < 0 && strcmp(call.collective.text, "barrier") != 0)
        return error_input(error, "the size is missing; it goes in a column called bytes");
    row->fault = timed ? NULL : &timeless;
    return 0;
}

/* Outside a workload they tell rows apart, as any other column does. */
static void keep_calls_as_condition(struct row *row)
{
    if (row->calls >= 0)
        json_object_set_new(row->conditions, "calls", json_integer(row->calls));
    row->calls = -1;
}

static int read_row(struct log *log, struct csv_header *header, char **fields, struct error *error)
{
    struct csv_values values = {.row = row_blank(),
                                .fault = {.text = "the CSV file gives no reason"},
                                .elements = -1,
                                .unit_ns = log->facts->unit_ns,
                                .of_calls = log->facts->of_calls,
                                .separator = header->separator};
    struct row *row = &values.row;
    row->tool = log_csv.tool;
    row->bytes = -1;
    row->options = json_object();
    row->set = json_object();
    row->conditions = json_object();
    row->is_sample = header->of_samples;
    row->names = header->printed;
    row->fields = fields;
    row->field_count = header->count;
    int status = 0;
    for (size_t i = 0; status == 0 && i < header->count; i++)
        if (csv_value_read(&values, &header->columns[i], fields[i], error) < 0)
            status = error_context(error, "column '%.80s'", header->names[i]);
    if (status == 0 && log->facts->of_calls)
        status = complete_calls(header, &values, error);
    else
        keep_calls_as_condition(row);
    if (status == 0 && !row->fault && !timing_has_figure(&row->time))
        log_warn(log, "this row is passed over: it has no time");
    else if (status == 0)
        status = add_row(log, header, values, error);
    json_decref(row->options);
    json_decref(row->set);
    json_decref(row->conditions);
    return status;
}

/* Takes a record of `count` fields. */
static int read_record(struct log *log, struct csv_header *header, char **fields, size_t count,
                       struct error *error)
{
    while (count > header->count && count <= LOG_MAX_COLUMNS && !*fields[count - 1])
        count--;
    if (names_equal(fields[0], "total")) {
        log_warn(log, "this row is passed over: a total is not a case");
        return 0;
    }
    if (count == header->count)
        return read_row(log, header, fields, error);
    if (count > header->count || log->terminated) {
        error_format(error, ERROR_INPUT, "the row has %zu fields, and the header has %zu", count,
                     header->count);
        return csv_header_list(header, error);
    }
    log_cut(log, "this row");
    return 0;
}

/* Files that were joined have a header each. Only a row has a field that begins with a digit, which
 * is much quicker to see than what names mean. */
static bool is_further_header(const char *line)
{
    for (const char *at = line; at; at = strpbrk(at, ",;\t")) {
        at += strspn(at, ",;\t \"");
        if (isdigit((unsigned char)*at))
            return false;
    }
    return csv_is_header(line);
}

/* An empty row, a comment, or the fence of a block in Markdown. */
static bool is_no_row(const char *line)
{
    return !line[strspn(line, " ,;\t\"`")] || *line == '#';
}

static int read_line(struct log *log, void *state, char *line, struct error *error)
{
    struct csv *csv = state;
    const bool in_quotes = csv->length > 0;
    if (csv->header.count == 0 || (!in_quotes && is_further_header(line)))
        return csv_header_read(&csv->header, line, error);
    if (!in_quotes && is_no_row(line))
        return 0;
    const size_t length = csv->length + strlen(line);
    if (length + 2 >= sizeof csv->record)
        return error_input(error, "the row is longer than %d bytes; is a quote left open?",
                           LOG_MAX_LINE);
    memcpy(csv->record + csv->length, line, strlen(line) + 1);

    char copy[sizeof csv->record], *fields[LOG_MAX_COLUMNS];
    memcpy(copy, csv->record, length + 1);
    const size_t count = csv_split(copy, csv->header.separator, fields, LENGTH(fields));
    if (count == 0) {
        csv->record[length] = '\n';
        csv->length = length + 1;
        return 0;
    }
    csv->length = 0;
    return read_record(log, &csv->header, fields, count, error);
}

static bool begins(const void *state, const char *line)
{
    (void)state;
    return csv_is_header(line);
}

static int end(struct log *log, void *state, struct error *error)
{
    (void)log;
    const struct csv *csv = state;
    return csv->length ? error_input(error, "the file ends inside quotes") : 0;
}

const struct log_format log_csv = {.tool = "csv",
                                   .state_bytes = sizeof(struct csv),
                                   .exclusive = true,
                                   .begins = begins,
                                   .read = read_line,
                                   .end = end};
