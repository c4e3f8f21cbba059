#include "reports/import/csv_value.h"

#include "common/names.h"
#include "common/text.h"
#include "common/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_WHOLE (INT64_C(1) << 53)

/* Whether the `mark` in `text` may as well set thousands apart, as in "1.024" or "12,500". */
static bool may_group_digits(const char *text, char mark)
{
    const size_t before = strspn(text, DIGITS);
    return before >= 1 && before <= 3 && *text != '0' && text[before] == mark &&
           strspn(text + before + 1, DIGITS) == 3;
}

/* Spreadsheets use semicolons where the comma is the decimal mark. Elsewhere it is taken as one
 * only where it can be nothing else. */
static int read_decimal_comma(const struct csv_values *values, char *text, struct error *error)
{
    char *comma = strchr(text, ',');
    if (!comma)
        return 0;
    if (strchr(text, '.') || strchr(comma + 1, ',') ||
        (values->separator != ';' && may_group_digits(text, ',')))
        return error_input(error,
                           "'%.80s' is ambiguous; write it with no mark between thousands, "
                           "and with a point before its decimals",
                           text);
    *comma = '.';
    return 0;
}

static int read_time(const struct csv_values *values, const struct csv_column *column, char *text,
                     double *ns, struct error *error)
{
    if (read_decimal_comma(values, text, error) < 0)
        return -1;
    if (*text == '-')
        return error_input(error, "'%.80s' is negative; leave the cell empty if there is no time",
                           text);
    if (!word_number(text, ns))
        return units_parse(text, QUANTITY_TIME, ns, error);
    const double unit_ns = column->unit > 0 ? column->unit : values->unit_ns;
    if (unit_ns == 0)
        return error_input(error, "'%.80s' has no unit; %s", text,
                           values->of_calls ? "write it as in 5us, or call the column time_us"
                                            : "give it with --unit, as in --unit us");
    *ns *= unit_ns;
    return 0;
}

static int read_whole(const char *text, enum quantity quantity, int64_t *number,
                      struct error *error)
{
    if (may_group_digits(text, '.') || may_group_digits(text, ','))
        return error_input(error, "'%.80s' is ambiguous; write a whole number plainly", text);
    return units_parse_whole(text, quantity, 0, LARGEST_WHOLE, number, error);
}

static int read_bytes(struct csv_values *values, const struct csv_column *column, char *text,
                      struct error *error)
{
    int64_t bytes = 0;
    double units = 0;
    if (column->unit > 1 && read_decimal_comma(values, text, error) < 0)
        return -1;
    if (column->unit > 1 && word_number(text, &units))
        bytes = llround(fmin(units * column->unit, 2.0 * LARGEST_WHOLE));
    else if (read_whole(text, QUANTITY_SIZE, &bytes, error) < 0)
        return -1;
    if (values->row.bytes >= 0 && values->row.bytes != bytes)
        return error_input(error,
                           "'%.80s' is not the size that an earlier column gives; delete or "
                           "rename the one that is not the message's",
                           text);
    values->row.bytes = bytes;
    return 0;
}

static int set_member(json_t *object, const char *key, const char *text, struct error *error)
{
    int64_t whole = 0;
    struct error unused;
    json_t *value = NULL;
    if (!text[strspn(text, DIGITS)] &&
        units_parse_whole(text, QUANTITY_SIZE, 0, LARGEST_WHOLE, &whole, &unused) == 0)
        value = json_integer(whole);
    else if (names_equal(text, "true") || names_equal(text, "false"))
        value = json_boolean(names_equal(text, "true"));
    else
        value = json_string(text);
    if (json_object_set_new(object, key, value) < 0)
        return error_input(error, "it is not UTF-8; save the file as that");
    return 0;
}

static int read_text(const char *text, const char **member, struct error *error)
{
    *member = text;
    return text_is_utf8(text) ? 0 : error_input(error, "it is not UTF-8; save the file as that");
}

/* A value may hold a colon too, so a pair ends only at a colon that another key follows. */
static int read_pairs(json_t *object, char *text, struct error *error)
{
    while (text) {
        char *value = strchr(text, '=');
        if (!value)
            return error_input(error, "'%.80s' is not KEY=VALUE", text);
        *value++ = '\0';
        const char *next_value = strchr(value, '=');
        char *next = next_value ? memrchr(value, ':', (size_t)(next_value - value)) : NULL;
        if (next)
            *next++ = '\0';
        if (set_member(object, text, value, error) < 0)
            return -1;
        text = next;
    }
    return 0;
}

/* A column such as "op" or "type" holds one thing in one file, and another in the next. */
static int read_by_value(struct row *row, const char *key, const char *text, struct error *error)
{
    static const char *const ops[] = {"sum", "prod", "min", "max"};
    if (!row->collective && word_collective(text).known)
        row->collective = text;
    else if (!row->datatype && word_element_bytes(word_datatype(text).text) > 0)
        row->datatype = text;
    else if (names_equal(key, "op") || names_index(NAMES(ops), word_make(text).text) >= 0)
        row->op = text;
    else
        return set_member(row->conditions, key, text, error);
    return 0;
}

/* "0 and 4", as our own CSV has it. Anything else is a condition. */
static int read_pair(struct row *row, const char *key, const char *text, struct error *error)
{
    char *rest = NULL;
    const long first = strtol(text, &rest, 10);
    const long second = text_starts(rest, " and ") ? strtol(rest + strlen(" and "), &rest, 10) : -1;
    if (*rest || smaller(first, second) < 0 || larger(first, second) >= SHAPE_MAX_POINTS)
        return set_member(row->conditions, key, text, error);
    row->pair[0] = (int32_t)first;
    row->pair[1] = (int32_t)second;
    return 0;
}

static int read_status(struct csv_values *values, const char *text, struct error *error)
{
    static const char *const successes[] = {"ok", "pass", "passed", "success"};
    static const struct {
        const char *name;
        enum error_kind kind;
    } statuses[] = {
        {.name = "ok"},           {"unsupported", ERROR_UNSUPPORTED}, {"skipped", ERROR_LIMIT},
        {"timeout", ERROR_LIMIT}, {"failed", ERROR_FAILURE},          {"fail", ERROR_FAILURE},
        {"error", ERROR_FAILURE}};
    if (names_index(NAMES(successes), text) >= 0)
        return 0;
    const int status = names_find(NAMES(statuses), "status", text, error);
    if (status < 0)
        return -1;
    values->fault.kind = statuses[status].kind;
    values->row.fault = &values->fault;
    return 0;
}

static void read_check(struct csv_values *values, enum csv_role role, const char *text)
{
    static const char *const passes[] = {"full", "pass", "passed", "ok", "true", "yes", "1"};
    static const char *const failures[] = {"fail", "failed", "wrong"};
    double wrong = 0;
    const bool passed = role == CSV_WRONG ? word_number(text, &wrong) && wrong == 0
                                          : names_index(NAMES(passes), text) >= 0;
    if (role == CSV_CHECK && !passed && names_index(NAMES(failures), text) < 0) {
        values->row.check = names_equal(text, "sampled") ? "sampled" : "off";
        return;
    }
    values->row.check = "full";
    if (!passed) {
        error_format(&values->fault, ERROR_FAILURE, "the CSV file says that its check failed");
        values->row.fault = &values->fault;
    }
}

/* Whether the field stands for no value. */
static bool is_blank(const struct csv_column *column, const char *text)
{
    static const char *const blanks[] = {"-", "NA", "N/A", "#N/A", "nan", "null"};
    return !*text || (column->role != CSV_TEXT && names_index(NAMES(blanks), text) >= 0);
}

/* An apostrophe keeps a spreadsheet from taking text for a formula. */
static bool is_guarded_formula(const char *text)
{
    return *text == '\'' && strspn(text + 1 + strspn(text + 1, " \t\r\n"), "=+-@") > 0;
}

int csv_value_read(struct csv_values *values, const struct csv_column *column, char *text,
                   struct error *error)
{
    struct row *row = &values->row;
    void *member = (char *)row + column->offset;
    int64_t segment = 0;
    if (is_blank(column, text))
        return 0;
    if (is_guarded_formula(text))
        text++;
    switch (column->role) {
    case CSV_TEXT:
        return read_text(text, member, error);
    case CSV_COUNT:
        /* nccl-tests has a root of -1 where there is none. */
        if (member == &row->root && strcmp(text, "-1") == 0)
            return 0;
        return read_whole(text, QUANTITY_COUNT, member, error);
    case CSV_BYTES:
        return read_bytes(values, column, text, error);
    case CSV_ELEMENTS:
        return read_whole(text, QUANTITY_COUNT, &values->elements, error);
    case CSV_FIGURE:
    case CSV_SAMPLE:
        return read_time(values, column, text, member, error);
    case CSV_PAIRS:
        return read_pairs(*(json_t **)member, text, error);
    case CSV_MEMBER:
        return set_member(*(json_t **)member, column->key, text, error);
    case CSV_BY_VALUE:
        return read_by_value(row, column->key, text, error);
    case CSV_SEGMENT:
        if (read_whole(text, QUANTITY_SIZE, &segment, error) < 0)
            return -1;
        return json_object_set_new(row->options, "segment", json_integer(segment));
    case CSV_PAIR:
        return read_pair(row, column->key, text, error);
    case CSV_STATUS:
        return read_status(values, text, error);
    case CSV_REASON:
        snprintf(values->fault.text, sizeof values->fault.text, "%s", text);
        return 0;
    case CSV_CHECK:
    case CSV_CORRECT:
    case CSV_WRONG:
        read_check(values, column->role, text);
        return 0;
    case CSV_UNKNOWN:
    case CSV_PRINTED:
        break;
    }
    return 0;
}
