#include "common/units.h"

#include "common/names.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Above this a double no longer holds every whole number. */
#define LARGEST_WHOLE 0x1p53

struct unit {
    const char *name;
    double scale;
    bool shown; /* used for output; these stand in rising order */
};

static const struct unit counts[] = {{"K", 0x1p10, false}, {"M", 0x1p20, false}};

static const struct unit sizes[] = {
    {"B", 1, true},        {"KiB", 0x1p10, true}, {"MiB", 0x1p20, true}, {"GiB", 0x1p30, true},
    {"TiB", 0x1p40, true}, {"K", 0x1p10, false},  {"M", 0x1p20, false},  {"G", 0x1p30, false},
    {"T", 0x1p40, false},  {"KB", 0x1p10, false}, {"MB", 0x1p20, false}, {"GB", 0x1p30, false},
    {"TB", 0x1p40, false}, {"bytes", 1, false},   {"byte", 1, false},
};

static const struct unit times[] = {
    {"ns", 1, true},      {"us", 1e3, true},       {"ms", 1e6, true},       {"s", 1e9, true},
    {"ps", 1e-3, false},  {"\u00b5s", 1e3, false}, {"\u03bcs", 1e3, false}, {"nsec", 1, false},
    {"usec", 1e3, false}, {"msec", 1e6, false},    {"sec", 1e9, false},     {"min", 60e9, false},
    {"h", 3600e9, false},
};

static const struct unit rates[] = {
    {"B/s", 1, true},         {"kB/s", 1e3, true},      {"MB/s", 1e6, true},
    {"GB/s", 1e9, true},      {"TB/s", 1e12, true},     {"KiB/s", 0x1p10, false},
    {"MiB/s", 0x1p20, false}, {"GiB/s", 0x1p30, false}, {"bit/s", 0.125, false},
    {"kbit/s", 125, false},   {"Mbit/s", 125e3, false}, {"Gbit/s", 125e6, false},
    {"Tbit/s", 125e9, false}, {"Mbps", 125e3, false},   {"Gbps", 125e6, false},
};

static const struct unit frequencies[] = {
    {"Hz", 1, true}, {"kHz", 1e3, true}, {"MHz", 1e6, true}, {"GHz", 1e9, true}};

static const struct unit shares[] = {{"%", 0.01, true}};

static const struct kind {
    const char *example;
    const struct unit *units;
    size_t count;
    bool whole;
    bool needs_unit;
} kinds[] = {
    [QUANTITY_COUNT] = {"a whole number such as 64", counts, LENGTH(counts), .whole = true},
    [QUANTITY_NUMBER] = {.example = "a number such as 1.5"},
    [QUANTITY_SIZE] = {"a size such as 512 or 16K", sizes, LENGTH(sizes), .whole = true},
    [QUANTITY_TIME] = {"a time such as 1.5us", times, LENGTH(times), .needs_unit = true},
    [QUANTITY_RATE] = {"a rate such as 5GB/s", rates, LENGTH(rates), .needs_unit = true},
    [QUANTITY_FREQUENCY] = {"a frequency such as 250MHz", frequencies, LENGTH(frequencies),
                            .needs_unit = true},
    [QUANTITY_SHARE] = {"a percentage such as 3%", shares, LENGTH(shares), .needs_unit = true},
};

/* Copies `text` without the spaces around it, no-break spaces included. */
static void trim(const char *text, char *copy, size_t size)
{
    static const char spaces[] = " \t\r\n";
    while (strspn(text, spaces) > 0 || text_starts(text, "\u00a0"))
        text += *text == '\xc2' ? 2 : 1;
    snprintf(copy, size, "%s", text);
    for (size_t end = strlen(copy); end > 0 && strchr(spaces, copy[end - 1]); end--)
        copy[end - 1] = '\0';
}

/* Multiplies `value` by the unit called `name`. */
static int apply_unit(const struct kind *kind, const char *name, double *value, struct error *error)
{
    /* Letter case is ignored, and it is all that tells Gb/s from GB/s. */
    if (kind->units == rates && (strstr(name, "b/s") || strstr(name, "Bps"))) {
        const int prefix = (int)strcspn(name, "bB");
        return error_input(error, "unit '%s' could mean bits or bytes; write %.*sbit/s or %.*sB/s",
                           name, prefix, name, prefix, name);
    }
    const struct names names = {kind->units, kind->count, sizeof *kind->units};
    const int unit = names_find(names, "unit", name, error);
    if (unit < 0)
        return -1;
    *value *= kind->units[unit].scale;
    return 0;
}

int units_parse(const char *text, enum quantity quantity, double *value, struct error *error)
{
    const struct kind *kind = &kinds[quantity];
    char clean[80], unit[sizeof clean];
    trim(text, clean, sizeof clean);
    if (quantity == QUANTITY_RATE && names_equal(clean, "inf")) {
        *value = INFINITY;
        return 0;
    }

    char *rest = NULL;
    *value = strtod(clean, &rest);
    trim(rest, unit, sizeof unit);
    const bool decimal = rest > clean && rest <= clean + strspn(clean, "0123456789.eE+-");
    if (!decimal || strlen(clean) == sizeof clean - 1 || (*unit && !kind->count) ||
        strpbrk(unit, "0123456789.,"))
        return error_input(error, "'%s' is not %s", clean, kind->example);
    if (*unit && apply_unit(kind, unit, value, error) < 0)
        return error_context(error, "'%s'", clean);
    if (!*unit && kind->needs_unit && *value != 0)
        return error_input(error, "'%s' has no unit; give %s", clean, kind->example);
    if (signbit(*value))
        return error_input(error, "'%s' is negative; give %s", clean, kind->example);
    if (!isfinite(*value) || (kind->whole && *value > LARGEST_WHOLE))
        return error_input(error, "'%s' is too large", clean);
    if (kind->whole && *value != floor(*value))
        return error_input(error, "'%s' has a fraction; give %s", clean, kind->example);
    return 0;
}

int units_parse_whole(const char *text, enum quantity quantity, int64_t least, int64_t most,
                      int64_t *value, struct error *error)
{
    double number = 0;
    if (units_parse(text, quantity, &number, error) < 0)
        return -1;
    number = round(number);
    if (number < (double)least)
        return error_input(error, "'%s' is too small; the least is %s", text,
                           units_format((double)least, quantity).text);
    if (number > (double)most || number >= 0x1p63)
        return error_input(error, "'%s' is too large; the most is %s", text,
                           units_format((double)most, quantity).text);
    *value = (int64_t)number;
    return 0;
}

struct units_text units_format_digits(double value, enum quantity quantity, int digits)
{
    const struct kind *kind = &kinds[quantity];
    struct units_text out = {"inf"};
    if (isinf(value))
        return out;
    if (!kind->whole) {
        /* Round before choosing the unit, so that 999.9 ns becomes 1 us. */
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        value = strtod(out.text, NULL);
    }
    struct unit unit = {.name = "", .scale = 1};
    for (size_t i = 0; i < kind->count && kind->units[i].shown; i++) {
        const double scaled = fabs(value) / kind->units[i].scale;
        if (i == 0 || (scaled >= 1 && (!kind->whole || fmod(scaled, 0.5) == 0)))
            unit = kind->units[i];
    }
    snprintf(out.text, sizeof out.text, "%.*g%s%s", kind->whole ? 16 : 14, value / unit.scale,
             isalpha((unsigned char)*unit.name) ? " " : "", unit.name);
    return out;
}

struct units_text units_format(double value, enum quantity quantity)
{
    return units_format_digits(value, quantity, 3);
}

const char *units_time(struct pool *pool, double ns)
{
    return isnan(ns) ? "" : pool_copy(pool, units_format(ns, QUANTITY_TIME).text);
}

const char *units_span(struct pool *pool, double least, double most, enum quantity quantity)
{
    const struct units_text from = units_format(least, quantity), to = units_format(most, quantity);
    return strcmp(from.text, to.text) == 0 ? pool_copy(pool, from.text)
                                           : pool_format(pool, "%s to %s", from.text, to.text);
}
