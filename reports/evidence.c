#include "reports/evidence.h"

#include "common/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void read_measurement(struct pool *pool, const json_t *document, const json_t *result,
                             struct evidence *evidence)
{
    const json_t *blocks = result_measurement(result, "blocks_ns");
    const json_t *control = result_measurement(result, "control_ns");
    const json_t *clock = json_object_get(json_object_get(document, "environment"), "clock");
    const json_int_t launches = json_integer_value(result_measurement(result, "launches"));
    evidence->launches = launches > 1 ? (size_t)launches : 0;
    evidence->one_launch = control && launches <= 1; /* a timed delay has no control */
    const char *group = json_string_value(result_measurement(result, "group"));
    evidence->group = group ? pool_copy(pool, group) : NULL;
    evidence->blocks_ns = array_numbers(pool, blocks);
    evidence->block_count = json_array_size(blocks);
    /* The messages of a stream share one reading. */
    const json_t *messages = json_object_get(json_object_get(result, "stream"), "messages");
    evidence->reading_ns = json_number_value(json_object_get(clock, "reading_ns")) /
                           fmax(json_number_value(messages), 1);
    /* A control with no name is a barrier over MPI, which a fault of the network slows too. */
    if (strcmp(result_text(json_object_get(result, "measurement"), "control"), "memory") == 0)
        evidence->control_ns = json_number_value(control);
}

static void set_aside_disturbed(struct pool *pool, const json_t *result, struct timing *timing,
                                struct evidence *evidence)
{
    const size_t count = evidence->launches;
    double *sorted_ns = array_numbers(pool, result_measurement(result, "blocks_ns"));
    const struct launch_summary summary = statistics_summarise_launches(sorted_ns, count);
    if (summary.undisturbed == count)
        return;
    evidence->launches = summary.undisturbed;
    evidence->disturbed_above_ns = sorted_ns[summary.undisturbed - 1];
    if (timing->ci95_high >= sorted_ns[count - 1]) {
        timing->ci95_low = fmin(summary.low_ns, timing->median);
        timing->ci95_high = fmax(summary.high_ns, timing->median);
    }
}

/* Whether a condition, "KIND:TIME" or "PERIOD:TIME", is a disturbance that is drawn by chance. */
static bool is_drawn(const json_t *result, const char *condition)
{
    const char *text = result_text(json_object_get(result, "conditions"), condition);
    const char *time = strchr(text, ':');
    return time && strncasecmp(text, "late", strlen("late")) != 0 && strtod(time + 1, NULL) > 0;
}

struct evidence evidence_read(struct pool *pool, const json_t *document, const json_t *result,
                              struct timing *timing)
{
    struct evidence evidence = {.disturbed_above_ns = INFINITY, .control_ns = NAN};
    read_measurement(pool, document, result, &evidence);
    if (evidence.launches > 1 && evidence.launches == evidence.block_count)
        set_aside_disturbed(pool, result, timing, &evidence);

    const char *source = result_text(result, "source");
    const size_t samples = json_array_size(json_object_get(result, "samples_ns"));
    bool few = samples > 0 && samples < STATISTICS_LEAST_SAMPLES && !evidence.launches;
    if (strcmp(source, "modelled") == 0) {
        const bool drawn = is_drawn(result, "noise") || is_drawn(result, "skew");
        const bool sharp =
            timing->ci95_low == timing->ci95_high || (isnan(timing->ci95_low) && samples == 0);
        evidence.exact = sharp && !(drawn && few);
        evidence.draws_ns =
            drawn ? array_numbers(pool, json_object_get(result, "samples_ns")) : NULL;
        evidence.draw_count = drawn ? samples : 0;
        few = few && !evidence.exact;
    }
    evidence.too_few = few;
    if (strcmp(source, "imported") == 0) {
        /* A log's lone figure, or each of several that were pooled, stands for many calls. */
        const json_int_t pooled =
            json_integer_value(json_object_get(json_object_get(result, "imported"), "pooled"));
        evidence.too_few = few && samples > 1 && !pooled;
        few = few || (pooled > 0 && pooled < STATISTICS_LEAST_SAMPLES);
        evidence.one_launch = few || !pooled || isnan(timing->ci95_low);
    }
    evidence.one_launch |= strcmp(source, "profiled") == 0;
    if (few)
        timing->ci95_low = timing->ci95_high = NAN;
    evidence.ns = timing->median;
    evidence.low_ns = timing->ci95_low;
    evidence.high_ns = timing->ci95_high;
    return evidence;
}
