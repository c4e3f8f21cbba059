#include "reports/leads.h"

#include <math.h>

enum {
    MOST_TALLIED = 24, /* series */
    MOST_TALLIES = 6,  /* machines */
};

/* The series that clearly beats a rival in a row, or NULL. */
static const struct series *leader(const struct panel *panel, size_t row)
{
    const struct ranking ranking = case_row_rank(&panel->rows.at[row], panel->statistic);
    return ranking.second && !ranking.tied ? ranking.winner->series : NULL;
}

static bool is_rivalled(const struct panel *panel, size_t row)
{
    return case_row_rank(&panel->rows.at[row], panel->statistic).second != NULL;
}

/* A case in which the rival failed stays, or a stretch of its wins would pass over it. */
static struct panel rivalled_part(struct pool *pool, const struct panel *panel)
{
    struct panel part = *panel, timed = *panel;
    part.rows = timed.rows = (struct case_rows){0};
    bool rivals = false;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct case_row *row = &panel->rows.at[i];
        const struct ranking ranking = case_row_rank(row, panel->statistic);
        if (!ranking.winner)
            continue;
        POOL_APPEND(pool, timed.rows) = *row;
        if (ranking.second || records_timed(pool, row->records).count < row->records.count)
            POOL_APPEND(pool, part.rows) = *row;
        rivals |= ranking.second != NULL;
    }
    return rivals ? part : timed;
}

static void measure(const struct panel *panel, struct lead *lead)
{
    for (size_t i = lead->first; i <= lead->last; i++) {
        const struct case_row *row = &panel->rows.at[i];
        const struct ranking ranking = case_row_rank(row, panel->statistic);
        const struct record *baseline = case_row_record(row, panel->baseline);
        ratio_range_add(&lead->next, ranking.margin.value);
        struct ratio gain = ranking.margin;
        if (baseline != ranking.winner &&
            record_ratio(baseline, ranking.winner, panel->statistic, &gain))
            ratio_range_add(&lead->base, gain.value);
        const bool same = i == lead->first || lead->second == ranking.second->series;
        lead->second = same ? ranking.second->series : NULL;
        if (ranking.winner->caveat == &caveat_extrapolated ||
            ranking.second->caveat == &caveat_extrapolated)
            lead->doubt = " (outside the calibrated range)";
        else if ((ranking.margin.verdict == VERDICT_UNTESTED || gain.verdict == VERDICT_UNTESTED) &&
                 !*lead->doubt)
            lead->doubt = " (untested)";
    }
    if (lead->second == panel->baseline)
        lead->base = (struct ratio_range){NAN, NAN};
}

struct leads leads_find(struct pool *pool, const struct panel *whole)
{
    struct leads leads = {.panel = rivalled_part(pool, whole)};
    const struct panel *panel = &leads.panel;
    for (size_t first = 0, last = 0; first < panel->rows.count; first = ++last) {
        const struct series *series = leader(panel, first);
        const bool rivalled = is_rivalled(panel, first);
        while (last + 1 < panel->rows.count && leader(panel, last + 1) == series &&
               is_rivalled(panel, last + 1) == rivalled)
            last++;
        struct lead lead = {
            first, last, rivalled, series, .next = {NAN, NAN}, .base = {NAN, NAN}, .doubt = ""};
        if (series)
            measure(panel, &lead);
        POOL_APPEND(pool, leads) = lead;
    }
    return leads;
}

/* NULL if there is little to count. */
static const char *count_wins(const struct layout *layout, struct panels panels)
{
    struct pool *pool = layout->pool;
    size_t *wins = POOL_NEW(pool, size_t, layout->series.count), cases = 0, ties = 0;
    for (size_t p = 0; p < panels.count; p++)
        for (size_t i = 0; i < panels.at[p].rows.count; i++) {
            const struct ranking ranking =
                case_row_rank(&panels.at[p].rows.at[i], panels.at[p].statistic);
            cases += ranking.second != NULL;
            ties += ranking.tied;
            if (ranking.second && !ranking.tied)
                wins[ranking.winner->series->index]++;
        }
    struct texts parts = {0};
    while (parts.count < MOST_TALLIED) {
        size_t best = 0;
        for (size_t i = 0; i < layout->series.count; i++)
            best = wins[i] > wins[best] ? i : best;
        if (wins[best] == 0)
            break;
        texts_add(pool, &parts, "%s wins %zu", layout->series.at[best]->title, wins[best]);
        wins[best] = 0;
    }
    if (ties)
        texts_add(pool, &parts, "there is no clear winner in %zu", ties);
    if (panels.count < 2 || cases < 2)
        return NULL;
    return pool_format(pool, "%zu cases with rivals, %s.", cases, texts_join(pool, parts, ", "));
}

void leads_tally(const struct layout *layout, struct panels panels, struct texts *lines)
{
    const field_set machine =
        layout->case_fields & FIELD(FIELD_MACHINE) & ~FIELD(layout->view.axis);
    size_t tallies = 0;
    for (size_t first = 0, end = 0; first < panels.count && tallies < MOST_TALLIES; first = end) {
        const struct record *key = panels.at[first].rows.at[0].key;
        while (end < panels.count &&
               record_compare(key, panels.at[end].rows.at[0].key, machine) == 0)
            end++;
        const char *wins = count_wins(layout, (struct panels){panels.at + first, end - first});
        if (!wins)
            continue;
        if (end - first == panels.count || !key->value[FIELD_MACHINE])
            texts_add(layout->pool, lines, "Of %s", wins);
        else
            texts_add(layout->pool, lines, "On %s, of %s",
                      layout_rename(layout, record_text(key, FIELD_MACHINE)), wins);
        tallies++;
    }
}
