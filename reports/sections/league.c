/* Too many rivals to stand side by side: their order, and the fastest in each case. */
#include "reports/pick.h"
#include "reports/ranking.h"
#include "reports/sections.h"

#include <math.h>
#include <stdlib.h>

/* One series over a whole panel. Its times are taken over the fastest in each case. */
struct place {
    const struct series *series;
    size_t cases, wins;
    double log_sum, worst;
    size_t worst_row;
};

/* The mean of one that ran only the cases which suit it would flatter it. */
static int compare_places(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    if (a->cases != b->cases)
        return a->cases > b->cases ? -1 : 1;
    if (a->log_sum != b->log_sum)
        return a->log_sum < b->log_sum ? -1 : 1;
    return a->series->index < b->series->index ? -1 : 1;
}

static struct place find_place(const struct panel *panel, const struct ranking *rankings,
                               const struct series *series)
{
    struct place place = {.series = series};
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct record *record = case_row_record(&panel->rows.at[i], series);
        struct ratio ratio;
        if (!record_ratio(record, rankings[i].winner, panel->statistic, &ratio))
            continue;
        place.cases++;
        place.wins += ratio.value <= 1 || ratio.verdict == VERDICT_SAME;
        place.log_sum += log(ratio.value);
        place.worst_row = ratio.value > place.worst ? i : place.worst_row;
        place.worst = fmax(place.worst, ratio.value);
    }
    return place;
}

static void write_order(struct writer *writer, const struct layout *layout,
                        const struct panel *panel, const struct ranking *rankings)
{
    struct pool *pool = layout->pool;
    struct place *places = POOL_NEW(pool, struct place, panel->series.count);
    for (size_t s = 0; s < panel->series.count; s++)
        places[s] = find_place(panel, rankings, panel->series.at[s]);
    qsort(places, panel->series.count, sizeof *places, compare_places);

    const char *subject =
        pool_format(pool, "ranked by %s time", record_statistics[panel->statistic]);
    struct table table = {.title = panel_title(layout, panel, subject)};
    table_add_columns(
        pool, &table,
        (const char *[]){"rank", "<backend", "<source", "mean", "<worst", "fastest in", NULL});
    for (const struct place *own = places; own < places + panel->series.count && own->cases; own++)
        table_add_row(
            pool, &table,
            (const char *[]){pool_format(pool, "%td", own - places + 1), own->series->name,
                             record_text(own->series->first, FIELD_SOURCE),
                             ratio_number(pool, exp(own->log_sum / (double)own->cases)),
                             pool_format(pool, "%s%s", ratio_number(pool, own->worst),
                                         own->worst > 1 ? panel_span(layout, panel, own->worst_row,
                                                                     own->worst_row)
                                                        : ""),
                             pool_format(pool, "%zu of %zu", own->wins, own->cases)});
    texts_add(pool, &table.notes,
              "Mean (geometric) and worst are of its time over the fastest one's in each case.");
    for (size_t s = 0; s < panel->series.count; s++)
        if (places[s].cases > 0 && places[s].cases < places[0].cases)
            texts_intern(pool, &table.notes, "Those that ran fewer cases come last.");
    if (!writer->markup->typeset)
        texts_add(pool, &table.notes, "report --show all-times gives every time.");
    write_table(writer, &table);
}

static void write_fastest(struct writer *writer, const struct layout *layout,
                          const struct panel *panel, const struct ranking *rankings)
{
    struct pool *pool = layout->pool;
    struct table table = {.title = panel_title(layout, panel, "the fastest in each case")};
    table_add_columns(pool, &table,
                      (const char *[]){panel_axis_name(layout, panel), "baseline", "<fastest",
                                       "time", "ratio", "of bound", "<which ran", NULL});
    texts_add(pool, &table.notes, "Ratios are to the baseline, %s; below 1 is faster.",
              panel->baseline->title);
    panel_note_unlike(pool, panel, &table.notes);
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct record *winner = rankings[i].winner;
        const struct record *baseline = case_row_record(&panel->rows.at[i], panel->baseline);
        struct ratio ratio;
        const bool rated =
            winner != baseline && record_ratio(winner, baseline, panel->statistic, &ratio);
        table_add_row(pool, &table,
                      (const char *[]){panel_place(panel, i),
                                       section_time_cell(pool, &table, baseline, panel->statistic),
                                       winner ? layout_series_name(layout, winner->series) : "",
                                       section_time_cell(pool, &table, winner, panel->statistic),
                                       rated ? ratio_cell(pool, &table, &ratio) : "",
                                       winner ? section_share_cell(pool, winner) : "",
                                       winner ? pick_unless_labelled(pool, winner) : ""});
    }
    table_drop_empty(&table);
    pick_note_untimed(layout, panel, &table);
    write_table(writer, &table);
}

void section_league(struct writer *writer, const struct layout *layout, const struct panel *panel)
{
    const struct layout own = panel_layout(layout, panel);
    struct ranking *rankings = POOL_NEW(layout->pool, struct ranking, panel->rows.count);
    for (size_t i = 0; i < panel->rows.count; i++)
        rankings[i] = case_row_rank(&panel->rows.at[i], panel->statistic);
    write_order(writer, &own, panel, rankings);
    write_fastest(writer, &own, panel, rankings);
}
