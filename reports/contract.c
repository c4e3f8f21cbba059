#include "reports/contract.h"

#include "common/file.h"
#include "common/text.h"
#include "reports/csv.h"
#include "reports/sections.h"
#include "reports/selection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const marks[GATES] = {[GATE_PASSED] = "PASSED",
                                         [GATE_UNSETTLED] = "UNSETTLED",
                                         [GATE_REGRESSED] = "MISSED",
                                         [GATE_LOST] = "LOST"};

static int read_value(struct pool *pool, struct limit *limit, const char *text, struct error *error)
{
    const char *messages = strcasestr(text, rate_units[RATE_MESSAGES]),
               *bus = strcasestr(text, "bus");
    const char *word = messages ? messages : bus;
    const char *rest = word ? word + strlen(messages ? rate_units[RATE_MESSAGES] : "bus") : "";
    const char *number = word ? pool_format(pool, "%.*s%s", (int)(word - text), text, rest) : text;
    const bool rate = strchr(text, '/') || strcasestr(text, "bps");
    limit->rate = messages ? RATE_MESSAGES : bus ? RATE_BUS : rate ? RATE_BANDWIDTH : RATES;
    const enum quantity quantity = messages      ? QUANTITY_NUMBER
                                   : bus || rate ? QUANTITY_RATE
                                                 : QUANTITY_TIME;
    if (units_parse(number, quantity, &limit->value, error) < 0)
        return -1;
    return isnormal(limit->value) ? 0
                                  : error_input(error, "a limit must be above zero, and finite");
}

int contract_add(struct contract *contract, const char *text, struct error *error)
{
    struct pool *pool = contract->dataset->pool;
    struct limit limit = {.text = pool_trim(pool, text, strlen(text))};
    const char *colon = strrchr(limit.text, ':'), *value = colon ? colon + 1 : limit.text;
    limit.conditions = pool_trim(pool, limit.text, colon ? (size_t)(colon - limit.text) : 0);
    if (strpbrk(value, "=<>"))
        return error_input(error, "'%s' has no colon before its limit, as in bytes=8:3us",
                           limit.text);
    if (read_value(pool, &limit, value, error) < 0)
        return -1;
    POOL_APPEND(pool, *contract) = limit;
    return 0;
}

/* A label such as "host#2" begins no comment. */
static int read_line(struct contract *contract, const char *line, size_t bytes, struct error *error)
{
    if (strlen(line) < bytes)
        return error_input(error, "this is not UTF-8 text");
    const char *old_end = strchr(line, '\r');
    if (old_end && old_end[strspn(old_end, "\r\n")])
        return error_input(error, "its lines end in a bare carriage return; save it with newlines");
    size_t length = 0;
    while (line[length] && (line[length] != '#' || (length > 0 && line[length - 1] > ' ')))
        length++;
    const char *text = pool_trim(contract->dataset->pool, line, length);
    return *text ? contract_add(contract, text, error) : 0;
}

int contract_read(struct contract *contract, const char *path, struct error *error)
{
    FILE *stream = file_open(path, error);
    if (!stream)
        return -1;
    const size_t before = contract->count;
    char *line = NULL;
    size_t room = 0;
    int status = 0;
    ssize_t bytes = 0;
    for (long number = 1; status == 0 && (bytes = getline(&line, &room, stream)) > 0; number++) {
        const size_t skipped = text_starts(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (read_line(contract, line + skipped, (size_t)bytes - skipped, error) < 0)
            status = error_context(error, "%s:%ld", path, number);
    }
    if (status == 0 && (ferror(stream) || contract->count == before))
        status = error_input(error, "%s: %s", path,
                             ferror(stream) ? strerror(errno) : "it holds no limit");
    free(line);
    fclose(stream);
    return status;
}

/* The time in which the record would just meet the limit; NAN if it has no such rate. */
static double longest_ns(const struct limit *limit, const struct record *record)
{
    return limit->rate == RATES ? limit->value : rate_of(record, limit->rate, 1) / limit->value;
}

/* A figure that has no interval, as from a log, is taken as it stands. A limit on pairs is one on
 * every pair: their median would pass a cluster with nearly half of its links broken. */
static struct limit_case judge_case(const struct limit *limit, const struct record *record,
                                    const char *asked)
{
    if (!asked && record_is(record, FIELD_COLLECTIVE, "pairs"))
        asked = record_statistics[STATISTIC_MAX];
    struct limit_case own = {record, record_best_statistic(record, asked), GATE_UNSETTLED};
    const struct evidence time = record_evidence(record, own.statistic);
    const double most_ns = longest_ns(limit, record) * (1 + 1e-12);
    if (!record->ok)
        own.gate = GATE_LOST;
    else if (!time.too_few && fmax(time.ns, time.high_ns) <= most_ns)
        own.gate = GATE_PASSED;
    else if (!time.too_few && fmin(time.ns, time.low_ns) > most_ns)
        own.gate = GATE_REGRESSED;
    return own;
}

static int judge_limit(struct contract *contract, struct limit *limit, const char *statistic,
                       struct error *error)
{
    struct dataset *dataset = contract->dataset;
    const struct records all = dataset->records;
    const int status = *limit->conditions ? selection_apply(dataset, limit->conditions, error) : 0;
    const struct records chosen = dataset->records;
    dataset->records = all;
    if (status < 0 && chosen.count > 0) /* and not merely that nothing matches */
        return -1;
    contract->counts[GATE_LOST] += chosen.count == 0;
    for (size_t i = 0; i < chosen.count; i++) {
        if (isnan(longest_ns(limit, chosen.at[i])))
            return error_input(error, "%s has no %s; leave it out by a condition",
                               dataset_describe_record(dataset, chosen.at[i], FIELDS_CASE),
                               rate_units[limit->rate]);
        const struct limit_case own = judge_case(limit, chosen.at[i], statistic);
        POOL_APPEND(dataset->pool, limit->cases) = own;
        contract->counts[own.gate]++;
    }
    return 0;
}

int contract_judge(struct contract *contract, const char *statistic, struct error *error)
{
    for (size_t i = 0; i < contract->count; i++)
        if (judge_limit(contract, &contract->at[i], statistic, error) < 0)
            return error_context(error, "the limit '%s'", contract->at[i].text);
    return 0;
}

enum gate contract_gate(const struct contract *contract, const char **reason)
{
    static const char *const verbs[GATES] = {[GATE_UNSETTLED] = "cannot be told from their limit",
                                             [GATE_REGRESSED] = "miss their limit",
                                             [GATE_LOST] = "are absent or have no time"};
    struct pool *pool = contract->dataset->pool;
    size_t cases = 0;
    for (enum gate gate = 0; gate < GATES; gate++)
        cases += contract->counts[gate];
    struct texts parts = {0};
    enum gate worst = GATE_PASSED;
    for (enum gate gate = GATE_UNSETTLED; gate < GATES; gate++)
        if (contract->counts[gate]) {
            texts_add(pool, &parts, "%zu of %zu cases %s", contract->counts[gate], cases,
                      verbs[gate]);
            worst = gate;
        }
    for (size_t i = 0; i < contract->dataset->inputs.count; i++)
        if (input_is_incomplete(contract->dataset->inputs.at[i])) {
            texts_add(pool, &parts, "%s is incomplete", contract->dataset->inputs.at[i]->name);
            worst = worst == GATE_PASSED ? GATE_UNSETTLED : worst;
        }
    *reason = texts_join(pool, parts, "; ");
    return worst;
}

/* A time in the limit's own terms. */
static const char *figure_text(struct pool *pool, const struct limit *limit,
                               const struct record *record, double ns)
{
    if (limit->rate == RATES)
        return units_time(pool, ns);
    return pool_format(pool, "%s %s",
                       rate_text(pool, limit->rate, rate_of(record, limit->rate, ns)),
                       rate_units[limit->rate]);
}

static void add_row(const struct contract *contract, const struct limit *limit,
                    const struct limit_case *own, field_set named, struct table *table)
{
    struct pool *pool = contract->dataset->pool;
    const struct record *record = own->record;
    const struct evidence time = record_evidence(record, own->statistic);
    const bool rate = limit->rate != RATES, timed = record->ok && !isnan(time.ns);
    const char *interval =
        timed && time.low_ns < time.high_ns
            ? pool_format(pool, "%s to %s",
                          figure_text(pool, limit, record, rate ? time.high_ns : time.low_ns),
                          figure_text(pool, limit, record, rate ? time.low_ns : time.high_ns))
        : time.too_few ? "too few samples"
                       : "";
    table_add_row(
        pool, table,
        (const char *[]){dataset_describe_record(contract->dataset, record, named),
                         record_text(record, FIELD_SOURCE), record_statistics[own->statistic],
                         timed && rate ? figure_text(pool, limit, record, time.ns)
                                       : section_time_cell(pool, table, record, own->statistic),
                         interval, marks[own->gate]});
}

static void write_tables(struct writer *writer, const struct contract *contract)
{
    struct pool *pool = contract->dataset->pool;
    const field_set named =
        FIELDS_CASE | FIELD(FIELD_LABEL) |
        records_varying_within(pool, contract->dataset->records,
                               FIELDS_SETTING | FIELDS_NODE_COUNTS | FIELD(FIELD_FILE),
                               FIELDS_CASE | FIELD(FIELD_LABEL), false);
    struct texts lines = {0};
    for (const struct limit *limit = contract->at; limit < contract->at + contract->count;
         limit++) {
        struct table table = {.title = pool_format(pool, "Limit %s", limit->text)};
        table_add_columns(pool, &table,
                          (const char *[]){"<case", "<source", "<figure", "value", "95% interval",
                                           "<gate", NULL});
        for (size_t i = 0; i < limit->cases.count; i++)
            add_row(contract, limit, &limit->cases.at[i], named, &table);
        if (limit->cases.count == 0)
            texts_add(pool, &lines, "LOST: no result matches the limit %s.", limit->text);
        table_drop_empty(&table);
        write_table(writer, &table);
    }
    const char *reason = NULL;
    const enum gate gate = contract_gate(contract, &reason);
    if (gate == GATE_PASSED)
        texts_add(pool, &lines, "The gate passes: all %zu cases meet their limit.",
                  contract->counts[GATE_PASSED]);
    else
        texts_add(pool, &lines, "The gate %s: %s.",
                  gate == GATE_UNSETTLED ? "is unsettled" : "fails", reason);
    write_heading(writer, "Summary");
    write_list(writer, lines);
}

/* A limit that no result matches has a row with no case. */
static void write_csv(struct writer *writer, const struct contract *contract)
{
    static const struct record nothing;
    static const struct limit_case absent = {&nothing, .gate = GATE_LOST};
    struct table table = {0};
    for (const struct limit *limit = contract->at; limit < contract->at + contract->count; limit++)
        for (size_t i = 0; i == 0 || i < limit->cases.count; i++) {
            const struct limit_case *own = limit->cases.count ? &limit->cases.at[i] : &absent;
            struct csv_row row = {contract->dataset->pool, &table, 0};
            csv_fields(&row, contract->dataset, own->record);
            csv_text(&row, "limit", limit->text);
            csv_number(&row, "limit_ns", own == &absent ? NAN : longest_ns(limit, own->record));
            csv_text(&row, "figure", record_statistics[own->statistic]);
            csv_number(&row, "time_ns", record_time(own->record, own->statistic));
            csv_text(&row, "gate", marks[own->gate]);
        }
    write_table(writer, &table);
}

void contract_write(struct writer *writer, const struct contract *contract)
{
    fputs(writer->markup->document[0], writer->stream);
    (writer->markup == &markup_csv ? write_csv : write_tables)(writer, contract);
    fputs(writer->markup->document[1], writer->stream);
}
