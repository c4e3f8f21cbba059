#include "reports/tune/gain.h"

#include "reports/forecast.h"

#include <math.h>
#include <string.h>

/* The measured size that covers a case, whether or not an algorithm won there; or NULL. */
static const struct tune_rule *find_size(const struct tuning *tuning, const json_t *one)
{
    const char *mode = result_text(one, "mode");
    const double bytes = fmax(forecast_number(one, "bytes"), 0);
    for (size_t i = 0; i < tuning->sizes.count && (!*mode || strcmp(mode, "blocking") == 0); i++) {
        const struct tune_rule *size = &tuning->sizes.at[i];
        if (strcmp(size->collective, result_text(one, "collective")) == 0 &&
            (double)size->ranks == forecast_number(one, "ranks") &&
            (double)size->least_bytes <= bytes && bytes <= (double)size->most_bytes)
            return size;
    }
    return NULL;
}

/* The time of a case's calls: the workload's own, or else as the sweep's default took them. */
static double case_ns(const struct dataset *sweep, const struct tune_rule *size, const json_t *one)
{
    double ns = forecast_number(one, "own_ns");
    for (size_t i = 0; size && isnan(ns) && i < sweep->records.count; i++) {
        const struct record *record = sweep->records.at[i];
        const struct value *bytes = record->value[FIELD_BYTES];
        if (record->ok && record_is(record, FIELD_ALGORITHM, "library") &&
            !*tune_algorithm(record) && record_is(record, FIELD_COLLECTIVE, size->collective) &&
            record->value[FIELD_RANKS]->number == (double)size->ranks &&
            (!bytes || bytes->number == (double)size->first_bytes))
            ns = record->time.median * forecast_number(one, "calls_per_rank");
    }
    return fmax(ns, 0);
}

/* Either of the two times behind a gain may be off as between launches. */
static const char *conclude(struct pool *pool, const json_t *application, double all_ns,
                            double tuned_ns, double saved_ns)
{
    const double rest_ns = forecast_number(application, "rest_ns");
    const double before_ns = fmax(rest_ns, 0) + all_ns, after_ns = before_ns - saved_ns;
    const double factor = pow(FORECAST_LAUNCH_FACTOR, M_SQRT2), left_ns = tuned_ns - saved_ns;
    return pool_format(
        pool, "%s%s would take %s in place of %s: a predicted speed-up of %.2fx [%.2f, %.2f].",
        isnan(rest_ns) ? "The collectives of " : "", result_text(application, "name"),
        units_time(pool, after_ns), units_time(pool, before_ns), before_ns / after_ns,
        before_ns / (after_ns + left_ns * (factor - 1)),
        before_ns / (after_ns - left_ns * (1 - 1 / factor)));
}

void tune_describe_gain(struct writer *writer, const struct tuning *tuning,
                        const struct dataset *sweep, const json_t *application)
{
    struct pool *pool = writer->pool;
    const struct job_forecast job = {.application = application,
                                     .cases = json_object_get(application, "cases"),
                                     .ranks =
                                         json_integer_value(json_object_get(application, "ranks"))};
    struct table table = {
        .title = pool_format(pool, "What that saves %s", result_text(application, "name"))};
    table_add_columns(pool, &table, (const char *[]){"<case", "<algorithm", "now", "saved", NULL});
    double all_ns = 0, tuned_ns = 0, saved_ns = 0;
    size_t unmeasured = 0;
    for (size_t i = 0; i < json_array_size(job.cases); i++) {
        const struct tune_rule *size = find_size(tuning, json_array_get(job.cases, i));
        const double ns = case_ns(sweep, size, json_array_get(job.cases, i));
        all_ns += ns;
        unmeasured += !size;
        if (!size || !size->algorithm)
            continue;
        tuned_ns += ns;
        saved_ns += ns * size->least_gain;
        table_add_row(pool, &table,
                      (const char *[]){forecast_case_name(pool, &job, i), size->algorithm,
                                       units_time(pool, ns),
                                       units_time(pool, ns * size->least_gain)});
    }
    struct texts lines = {0};
    if (saved_ns > 0)
        POOL_APPEND(pool, lines) = conclude(pool, application, all_ns, tuned_ns, saved_ns);
    else
        texts_add(pool, &lines, "No call of %s meets a rule, so it would gain nothing.",
                  result_text(application, "name"));
    if (unmeasured > 0)
        texts_add(pool, &lines,
                  "%zu of its %zu cases stay as they are: no rule can reach them, or the sweep "
                  "lacks their ranks or size.",
                  unmeasured, json_array_size(job.cases));
    write_table(writer, &table);
    write_list(writer, lines);
}
