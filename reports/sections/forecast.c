/* The answer for a workload: what the program would take with each backend, and in which cases. */
#include "reports/forecast.h"

#include "reports/sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CASES = 10,
    MOST_COLUMNS = 6,
    MOST_REASONS = 3,
    MOST_DETAILED = 3, /* forecasts that have a table of their cases */
};

static const char *speedup_text(struct pool *pool, struct estimate speedup)
{
    if (!isfinite(speedup.low) || !isfinite(speedup.high))
        return "";
    return pool_format(pool, "%.2fx [%.2f, %.2f]", speedup.value, speedup.low, speedup.high);
}

static bool is_scaled(const struct job_forecast *forecast)
{
    return (double)forecast->ranks != forecast_number(forecast->application, "ranks");
}

static const char *origin_of(const struct job_forecast *forecast)
{
    return json_object_get(forecast->application, "waiting_ns") ? "as profiled" : "as given";
}

static const char *line_name(const struct layout *layout, const struct forecast_line *line)
{
    return layout_rename(layout, line->label);
}

/* Says which of a line's cases the host did, or else which had no result at all. */
static void note_gaps(const struct layout *layout, const struct job_forecast *forecast,
                      const struct forecast_line *line, bool by_host, struct texts *notes)
{
    struct pool *pool = layout->pool;
    struct texts collectives = {0}, reasons = {0};
    size_t count = 0;
    double ns = 0;
    for (size_t i = 0; i < json_array_size(forecast->cases); i++) {
        const struct forecast_part *part = &line->parts[i];
        if (by_host ? !part->by_host : part->record != NULL)
            continue;
        texts_intern(pool, &collectives,
                     result_text(json_array_get(forecast->cases, i), "collective"));
        if (part->refusal && reasons.count < MOST_REASONS)
            texts_intern(pool, &reasons, part->refusal);
        ns += part->ns.value;
        count++;
    }
    if (count == 0)
        return;
    const char *which =
        pool_format(pool, "%zu of %zu cases (%s)", count, json_array_size(forecast->cases),
                    texts_join(pool, collectives, ", "));
    const char *why =
        reasons.count ? pool_format(pool, ": %s", texts_join(pool, reasons, "; ")) : "";
    if (by_host)
        texts_add(pool, notes, "With %s, the host does %s, in %s%s.", line_name(layout, line),
                  which, units_time(pool, ns), why);
    else
        texts_add(pool, notes, "%s has no result for %s, which %s%s.", line_name(layout, line),
                  which, ns > 0 ? "keep the workload's own time" : "are missing from its time",
                  why);
}

static void write_answer(struct writer *writer, const struct layout *layout,
                         const struct job_forecast *forecast)
{
    struct pool *pool = layout->pool;
    const double rest_ns = forecast->rest_ns, wall_ns = rest_ns + forecast->own_ns;
    const bool like = !is_scaled(forecast) && !isnan(wall_ns);
    struct table table = {.title = forecast->title};
    table_add_columns(pool, &table,
                      (const char *[]){"<backend", "in collectives", "whole program",
                                       pool_format(pool, "%s over %s",
                                                   isnan(rest_ns) ? "their speed-up" : "speed-up",
                                                   line_name(layout, forecast->lines.at)),
                                       "over that run", NULL});
    if (!is_scaled(forecast) && !isnan(forecast->own_ns))
        table_add_row(pool, &table,
                      (const char *[]){origin_of(forecast), units_time(pool, forecast->own_ns),
                                       units_time(pool, wall_ns), "", ""});
    for (size_t i = 0; i < forecast->lines.count; i++) {
        const struct forecast_line *line = &forecast->lines.at[i];
        const struct estimate ns = line->collectives_ns;
        const struct estimate gain = {wall_ns / (rest_ns + ns.value), wall_ns / (rest_ns + ns.high),
                                      wall_ns / (rest_ns + ns.low)};
        table_add_row(pool, &table,
                      (const char *[]){line_name(layout, line),
                                       isnan(rest_ns) ? estimate_time_text(pool, ns, 0)
                                                      : units_time(pool, ns.value),
                                       estimate_time_text(pool, ns, rest_ns),
                                       i > 0 ? speedup_text(pool, line->speedup) : "",
                                       like ? speedup_text(pool, gain) : ""});
        note_gaps(layout, forecast, line, true, &table.notes);
        if (line->first)
            note_gaps(layout, forecast, line, false, &table.notes);
    }
    table_drop_empty(&table);
    write_table(writer, &table);
}

static void write_cases(struct writer *writer, const struct layout *layout,
                        const struct job_forecast *forecast)
{
    struct pool *pool = layout->pool;
    const size_t *order = forecast_order(pool, forecast), count = json_array_size(forecast->cases);
    const char *cells[MOST_COLUMNS + 4] = {"<case", "calls a rank", origin_of(forecast)};
    size_t shown = 0;
    for (; shown < forecast->lines.count && shown < MOST_COLUMNS && forecast->lines.at[shown].first;
         shown++)
        cells[3 + shown] = line_name(layout, &forecast->lines.at[shown]);
    struct table table = {
        .title = pool_format(pool, "The cases that matter, with the time of all their calls: %s",
                             forecast->title)};
    table_add_columns(pool, &table, cells);
    for (size_t row = 0; row < count && row < MOST_CASES; row++) {
        const json_t *one = json_array_get(forecast->cases, order[row]);
        cells[0] = forecast_case_name(pool, forecast, order[row]);
        cells[1] = pool_format(pool, "%.9g", forecast_number(one, "calls_per_rank"));
        cells[2] = is_scaled(forecast) ? "" : units_time(pool, forecast_number(one, "own_ns"));
        for (size_t i = 0; i < shown; i++) {
            const struct forecast_part *part = &forecast->lines.at[i].parts[order[row]];
            cells[3 + i] = !part->record   ? "-"
                           : part->by_host ? "by the host"
                                           : units_time(pool, part->ns.value);
        }
        table_add_row(pool, &table, cells);
    }
    if (count > MOST_CASES)
        texts_add(pool, &table.notes, "These are the longest %d of %zu.", MOST_CASES, count);
    table_drop_empty(&table);
    write_table(writer, &table);
}

static void note_left_out(struct pool *pool, const struct job_forecast *forecast,
                          struct texts *lines)
{
    struct texts kinds = {0};
    const char *why = NULL;
    json_t *sums = NULL;
    json_object_foreach(json_object_get(forecast->application, "left_out"), why, sums) {
        const double cases = forecast_number(sums, "cases"), ns = forecast_number(sums, "own_ns");
        texts_add(pool, &kinds, "%.0f case%s %s%s", cases, cases == 1 ? "" : "s",
                  strcmp(why, "brief") == 0 ? "in the last 1% of the collectives' time"
                  : strcmp(why, "single") == 0
                      ? "of a single rank"
                      : pool_format(pool, "of %s, which cannot be run", why),
                  ns > 0 ? pool_format(pool, " (%s)", units_time(pool, ns)) : "");
    }
    if (kinds.count > 0)
        texts_intern(pool, lines,
                     pool_format(pool, "Left out, and taken to stay as they are: %s.",
                                 texts_join(pool, kinds, "; ")));
}

static void note_cases(struct pool *pool, const struct job_forecast *forecast, struct texts *lines)
{
    struct texts replaced = {0};
    for (size_t i = 0; i < json_array_size(forecast->cases); i++) {
        const json_t *one = json_array_get(forecast->cases, i);
        const char *own = result_text(one, "collective"), *mode = result_text(one, "mode");
        const char *other = result_text(json_object_get(one, "runs_as"), "collective");
        const struct record *record = forecast->lines.at[0].parts[i].record;
        if (strcmp(own, other) != 0)
            texts_intern(pool, &replaced, pool_format(pool, "%s as %s", own, other));
        if (*mode && strcmp(mode, "blocking") != 0 && json_object_get(one, "own_ns"))
            texts_intern(
                pool, lines,
                "A non-blocking call keeps the time that the program spent on it, unless a whole "
                "blocking call is shorter. At the slow end of a range it overlaps with nothing.");
        if (forecast_number(one, "ranks") < forecast_number(forecast->application, "ranks"))
            texts_intern(
                pool, lines,
                "A communicator of some of the ranks is run alone, without the others' traffic.");
        if (record && record->modelled && isnan(record->range[0]))
            texts_intern(
                pool, lines,
                pool_format(pool,
                            "The machine is not calibrated, so the ranges in brackets assume that "
                            "a modelled time is right within a factor of %g.",
                            FORECAST_MODEL_FACTOR));
        else if (record)
            texts_intern(
                pool, lines,
                "Ranges in brackets cover the doubt in the collectives' times, and not that of the "
                "rest.");
        if (record && record->caveat == &caveat_extrapolated)
            texts_intern(pool, lines,
                         "Some cases lie outside the range that the machine was calibrated on.");
    }
    if (replaced.count > 0)
        texts_intern(pool, lines,
                     pool_format(pool,
                                 "Run in another form, with equal blocks of the mean size: %s.",
                                 texts_join(pool, replaced, ", ")));
}

static void note_stalls(struct pool *pool, const struct job_forecast *forecast, struct texts *lines)
{
    double stalls_ns = 0;
    for (size_t i = 0; i < json_array_size(forecast->cases); i++)
        stalls_ns += fmax(forecast_number(json_array_get(forecast->cases, i), "stalls_ns"), 0);
    if (stalls_ns > 0)
        texts_intern(pool, lines,
                     pool_format(pool,
                                 "A profiled call counts with its case's median time. The rest "
                                 "keeps the %s more that slow calls took, as when a rank is "
                                 "interrupted.",
                                 units_time(pool, stalls_ns)));
}

static void note_assumptions(struct pool *pool, const struct job_forecast *forecast,
                             struct texts *lines)
{
    const char *name = result_text(forecast->application, "name");
    const double waiting_ns = forecast_number(forecast->application, "waiting_ns");
    if (isnan(forecast->rest_ns))
        texts_intern(
            pool, lines,
            pool_format(pool, "%s has no row 'compute', so the whole program's time is not known.",
                        name));
    else
        texts_intern(
            pool, lines,
            pool_format(pool,
                        "The whole program's time is a prediction: the rest of %s is taken to stay "
                        "at %s%s.",
                        name, units_time(pool, forecast->rest_ns),
                        isnan(waiting_ns) ? ""
                                          : pool_format(pool,
                                                        ", with its point-to-point messages and "
                                                        "the %s that ranks wait for a late one",
                                                        units_time(pool, waiting_ns))));
    note_stalls(pool, forecast, lines);
    if (json_object_get(forecast->application, "anchor"))
        texts_intern(
            pool, lines,
            pool_format(
                pool, "Each case's own time is scaled by its time here over that in the run of %s.",
                result_text(forecast->application, "anchor")));
    else if (!isnan(waiting_ns) && !is_scaled(forecast))
        texts_intern(
            pool, lines,
            "Calls often take longer in a program than in a benchmark. To allow for that, run this "
            "workload on the profiled machine with -o FILE, and then give FILE as the workload.");
    if (is_scaled(forecast))
        texts_intern(
            pool, lines,
            pool_format(pool,
                        "Scaling from %.0f ranks assumes that each rank works as long and makes "
                        "the same calls of the same sizes (weak scaling). A communicator of all "
                        "ranks grows with the job, and the others do not.",
                        forecast_number(forecast->application, "ranks")));
    note_left_out(pool, forecast, lines);
    note_cases(pool, forecast, lines);
}

void section_forecast(struct writer *writer, const struct layout *layout)
{
    const struct forecasts forecasts = forecasts_make(layout);
    if (forecasts.count == 0)
        return;
    write_heading(writer, "What the program would take");
    struct texts assumptions = {0};
    for (size_t i = 0; i < forecasts.count; i++) {
        write_answer(writer, layout, &forecasts.at[i]);
        note_assumptions(layout->pool, &forecasts.at[i], &assumptions);
    }
    write_list(writer, assumptions);
    for (size_t i = 0; i < forecasts.count && i < MOST_DETAILED; i++)
        write_cases(writer, layout, &forecasts.at[i]);
}
