#include "reports/import/table.h"

#include "common/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define SPACES " \t"

void table_open(struct log_table *table, const char *header, bool (*ends_name)(const char *word),
                size_t decimals)
{
    char words[sizeof table->header], *rest = NULL;
    snprintf(words, sizeof words, "%s", header);
    *table = (struct log_table){.decimals = decimals};
    char *name = table->header, *end = name;
    for (char *word = strtok_r(words, SPACES, &rest); word && table->columns < LOG_MAX_COLUMNS;
         word = strtok_r(NULL, SPACES, &rest)) {
        table->width = (size_t)(word - words) + strlen(word);
        if (strcmp(word, "#") == 0)
            continue;
        end = stpcpy(end, word);
        if (ends_name && !ends_name(word)) {
            *end++ = ' ';
            continue;
        }
        table->names[table->columns++] = name;
        name = ++end;
    }
}

int table_find(const struct log_table *table, const char *name, int from)
{
    for (int column = from; column < (int)table->columns; column++)
        if (names_equal(table->names[column], name))
            return column;
    return -1;
}

int table_find_any(const struct log_table *table, struct names names)
{
    int column = -1;
    for (size_t i = 0; column < 0 && i < names.count; i++)
        column = table_find(table, names_at(names, i), 0);
    return column;
}

/* A row is printed at a fixed width and with fixed decimals, and a cut takes from both. A line that
 * has its end can be judged only by an earlier row. */
static bool is_cut(const struct log *log, const struct log_table *table, size_t width,
                   size_t decimals)
{
    if (width >= table->width)
        return false;
    if (log->terminated)
        return table->rows > 0 && decimals < table->decimals;
    return decimals < table->decimals || table->decimals == 0;
}

static bool begins_with_digit(const struct log_table *table, size_t count, int column)
{
    return (size_t)column < count && isdigit((unsigned char)*table->fields[column]);
}

/* Returns the number of fields, which is at most that of the columns. */
static size_t split(struct log_table *table, char *line)
{
    size_t count = 0;
    char *rest = NULL;
    while (count < table->columns) {
        char *field = strtok_r(count == 0 ? line : NULL, SPACES, &rest);
        if (!field)
            break;
        table->fields[count++] = field;
    }
    return count;
}

bool table_row(struct log *log, struct log_table *table, char *line, int first, int second)
{
    const size_t count = split(table, line);
    double number = 0;
    if ((size_t)first >= count || !word_number(table->fields[first], &number))
        return false;

    const char *last = table->fields[count - 1], *point = strchr(last, '.');
    const size_t width = (size_t)(last - line) + strlen(last);
    const size_t decimals = point ? strspn(point + 1, DIGITS) : 0;
    if (count == table->columns && word_number(table->fields[second], &number) &&
        !is_cut(log, table, width, decimals)) {
        table->rows++;
        table->width = width;
        table->decimals = decimals;
        return true;
    }
    /* Any other line that happens to begin with a number is noise. */
    if (!log->terminated || begins_with_digit(table, count, second))
        log_cut(log, "this row");
    return false;
}

double table_number(const struct log_table *table, int column)
{
    double number = 0;
    return column >= 0 && word_number(table->fields[column], &number) ? number : NAN;
}

int64_t table_whole(const struct log_table *table, int column)
{
    const double number = table_number(table, column);
    return number == floor(number) && number <= 0x1p53 ? (int64_t)number : -1;
}

struct row table_start_row(const struct log_table *table, const struct log_format *format)
{
    struct row row = row_blank();
    row.tool = format->tool;
    row.names = table->names;
    row.fields = table->fields;
    row.field_count = table->columns;
    return row;
}
