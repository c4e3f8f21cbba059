#include "reports/result.h"

#include "common/json.h"
#include "common/numbers.h"
#include "common/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* From here up, rounding a sample to a nanosecond moves it by at most 0.05%. */
#define WHOLE_FROM_NS 1000.0

bool timing_has_figure(const struct timing *timing)
{
    return !isnan(timing->median) || !isnan(timing->min) || !isnan(timing->mean) ||
           !isnan(timing->p99) || !isnan(timing->max) || !isnan(timing->rank_mean);
}

/* jansson reads and writes integers several times faster than reals. */
json_t *result_encode_time(double ns, bool sampled)
{
    const double rounded = sampled && ns >= WHOLE_FROM_NS ? round(ns) : round(ns * 1e3) / 1e3;
    const bool whole = rounded == floor(rounded) && fabs(rounded) < 0x1p53;
    return whole ? json_integer((json_int_t)rounded) : json_real(rounded);
}

void result_set_time(json_t *result, const struct timing *timing, const double *samples_ns,
                     size_t count)
{
    /* The figures are rounded like the samples, so that min and max still enclose them. */
    const bool sampled = count > 1;
    json_t *interval = json_pack("[oo]", result_encode_time(timing->ci95_low, sampled),
                                 result_encode_time(timing->ci95_high, sampled));
    json_t *figures = json_object();
    json_object_set_new(figures, "median", result_encode_time(timing->median, sampled));
    json_object_set_new(figures, "ci95", interval);
    json_object_set_new(figures, "min", result_encode_time(timing->min, sampled));
    json_object_set_new(figures, "mean", result_encode_time(timing->mean, sampled));
    json_object_set_new(figures, "p99", result_encode_time(timing->p99, sampled));
    json_object_set_new(figures, "max", result_encode_time(timing->max, sampled));
    json_object_set_new(figures, "rank_mean", result_encode_time(timing->rank_mean, sampled));

    json_t *samples = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(samples, result_encode_time(samples_ns[i], sampled));
    json_object_del(result, "reason");
    json_object_set_new(result, "status", json_string("ok"));
    json_object_set_new(result, "time_ns", figures);
    json_object_set_new(result, "samples_ns", samples);
}

json_t *result_message(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    struct error plain;
    error_format(&plain, ERROR_FAILURE, "%s", text);
    for (char *letter = plain.text; *letter; letter++)
        if ((unsigned char)*letter >= 0x80)
            *letter = '?';
    return json_string(plain.text);
}

void result_set_error(json_t *result, const struct error *error)
{
    static const char *const statuses[] = {
        [ERROR_FAILURE] = "failed",          [ERROR_INPUT] = "failed",
        [ERROR_UNSUPPORTED] = "unsupported", [ERROR_LIMIT] = "skipped",
        [ERROR_UNSETTLED] = "failed",
    };
    json_object_del(result, "time_ns");
    json_object_del(result, "samples_ns");
    json_object_set_new(result, "status", json_string(statuses[error->kind]));
    json_object_set_new(result, "reason", result_message(error->text));
}

void result_warn(json_t *result, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);

    if (!json_is_array(json_object_get(result, "warnings")))
        json_object_set_new(result, "warnings", json_array());
    array_add_once(json_object_get(result, "warnings"), result_message(message.text));
}

void result_warn_all(json_t *result, const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            result_warn(result, "%s", json_string_value(json_array_get(warnings, i)));
}

static int read_time(const json_t *value, const char *key, double *ns, struct error *error)
{
    *ns = json_is_number(value) ? json_number_value(value) : NAN;
    if (!value || json_is_null(value) || (*ns >= 0 && *ns <= RESULT_MAX_NS))
        return 0;
    return error_input(error, "\"%s\" must hold nanoseconds, from 0 to %g", key, RESULT_MAX_NS);
}

int result_get_time(const json_t *result, struct timing *timing, struct error *error)
{
    const json_t *figures = json_object_get(result, "time_ns");
    const json_t *interval = json_object_get(figures, "ci95");
    const json_t *samples = json_object_get(result, "samples_ns");
    const struct {
        const char *key;
        double *ns;
    } plain[] = {{"median", &timing->median}, {"min", &timing->min},
                 {"mean", &timing->mean},     {"p99", &timing->p99},
                 {"max", &timing->max},       {"rank_mean", &timing->rank_mean}};
    for (size_t i = 0; i < LENGTH(plain); i++)
        if (read_time(json_object_get(figures, plain[i].key), plain[i].key, plain[i].ns, error) < 0)
            return error_context(error, "\"time_ns\"");
    if (read_time(json_array_get(interval, 0), "ci95", &timing->ci95_low, error) < 0 ||
        read_time(json_array_get(interval, 1), "ci95", &timing->ci95_high, error) < 0)
        return error_context(error, "\"time_ns\"");
    if (interval && !json_is_null(interval) &&
        (json_array_size(interval) != 2 || !(timing->ci95_low <= timing->ci95_high)))
        return error_input(error, "\"time_ns\": \"ci95\" must be [LOW, HIGH]");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        double ns = 0;
        if (read_time(json_array_get(samples, i), "samples_ns", &ns, error) < 0)
            return -1;
        if (isnan(ns))
            return error_input(error, "\"samples_ns\" must hold numbers");
    }
    return 0;
}

const json_t *result_measurement(const json_t *result, const char *key)
{
    return json_object_get(json_object_get(result, "measurement"), key);
}

const char *result_text(const json_t *result, const char *key)
{
    const char *text = json_string_value(json_object_get(result, key));
    return text ? text : "";
}

json_t *result_pack(json_t *result)
{
    char *text = json_dumps(result, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_t *packed = text ? json_string_nocheck(text) : json_incref(result);
    free(text);
    return packed;
}

json_t *result_unpack(json_t *result)
{
    return json_is_string(result) ? json_loads(json_string_value(result), 0, NULL)
                                  : json_incref(result);
}

void result_drop_case(json_t *result)
{
    const char *text = json_string_value(result);
    if (!text) {
        json_object_del(result, "case");
    } else if (text_starts(text, "{\"case\":")) {
        json_t *rest = json_sprintf("{%s", strchr(text, ',') + 1);
        json_string_set_nocheck(result, json_string_value(rest));
        json_decref(rest);
    }
}
