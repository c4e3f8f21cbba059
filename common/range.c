#include "common/range.h"

#include "common/json.h"
#include "common/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The two ends of an item, which are the same unless it is a range. */
struct ends {
    char first[128], last[128];
};

static struct ends find_ends(const char *item)
{
    struct ends ends;
    const char *dots = strstr(item, "..");
    snprintf(ends.first, sizeof ends.first, "%.*s", dots ? (int)(dots - item) : -1, item);
    snprintf(ends.last, sizeof ends.last, "%s", dots ? dots + strspn(dots, ".") : item);
    return ends;
}

static int check_item(const json_t *items, const json_t *values, const char *item,
                      struct error *error)
{
    if (json_array_size(items) > RANGE_MAX_VALUES || json_array_size(values) >= RANGE_MAX_VALUES)
        return error_input(error, "too many values; the most is %d", RANGE_MAX_VALUES);
    if (item[0] == '0' && isdigit((unsigned char)item[1]))
        return error_input(error,
                           "'%.200s' starts with a zero; a comma separates values, so write "
                           "4096 and not 4,096",
                           item);
    return 0;
}

static int refuse_falling(const struct ends *ends, struct error *error)
{
    return error_input(error, "'%s..%s' falls; write %s..%s", ends->first, ends->last, ends->last,
                       ends->first);
}

static int add_numbers(json_t *values, const char *item, enum quantity quantity, int64_t least,
                       int64_t most, struct error *error)
{
    const struct ends ends = find_ends(item);
    int64_t first = 0, last = 0;
    if (units_parse_whole(ends.first, quantity, least, most, &first, error) < 0 ||
        units_parse_whole(ends.last, quantity, least, most, &last, error) < 0)
        return -1;
    if (first > last)
        return refuse_falling(&ends, error);
    for (int64_t value = first; value <= last; value = larger(2 * value, 1))
        array_add_once(values, json_integer(value));
    return 0;
}

json_t *range_numbers(const json_t *items, enum quantity quantity, int64_t least, int64_t most,
                      struct error *error)
{
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *item = json_string_value(json_array_get(items, i));
        if (check_item(items, values, item, error) < 0 ||
            add_numbers(values, item, quantity, least, most, error) < 0) {
            json_decref(values);
            return NULL;
        }
    }
    return values;
}

static int add_texts(json_t *values, const char *item, struct error *error)
{
    if (!strstr(item, "..")) {
        array_add_once(values, json_string_nocheck(item));
        return 0;
    }
    const struct ends ends = find_ends(item);
    for (enum quantity quantity = QUANTITY_COUNT; quantity <= QUANTITY_SHARE; quantity++) {
        double first = 0, last = 0;
        if (units_parse(ends.first, quantity, &first, error) < 0 ||
            units_parse(ends.last, quantity, &last, error) < 0 || first == 0 || isinf(last))
            continue;
        if (first > last)
            return refuse_falling(&ends, error);
        /* The slack is for a last value such as 0.8us, whose digits do not double exactly. */
        for (int doublings = 0; ldexp(first, doublings) / last < 1 + 1e-12; doublings++) {
            const double value = ldexp(first, doublings);
            array_add_once(values, json_string(units_format_digits(value, quantity, 14).text));
        }
        return 0;
    }
    return error_input(error,
                       "'%.200s' is not a range that can double; give both ends above zero "
                       "and with units, as in 1GB/s..8GB/s",
                       item);
}

json_t *range_texts(const json_t *items, struct error *error)
{
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *item = json_string_value(json_array_get(items, i));
        if (check_item(items, values, item, error) < 0 || add_texts(values, item, error) < 0) {
            json_decref(values);
            return NULL;
        }
    }
    return values;
}
