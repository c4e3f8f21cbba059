/* Who wins where: in sentences, and case by case. */
#include "reports/leads.h"
#include "reports/outliers.h"
#include "reports/pick.h"
#include "reports/rates.h"
#include "reports/sections.h"

#include <math.h>

enum {
    MOST_FINDINGS = 24,
};

static const char *describe_lead(const struct layout *layout, const struct panel *panel,
                                 const struct lead *lead)
{
    struct pool *pool = layout->pool;
    const char *span = panel_span(layout, panel, lead->first, lead->last);
    if (!lead->series)
        return pool_format(pool, "%s%s.",
                           lead->rivalled ? "No clear winner" : "Only one has a time", span);
    const char *more = isnan(lead->base.most) ? ""
                                              : pool_format(pool, " and %s times as fast as %s",
                                                            ratio_range_text(pool, lead->base),
                                                            panel->baseline->title);
    return pool_format(pool, "%s wins%s, %s times as fast as %s%s%s.", lead->series->title, span,
                       ratio_range_text(pool, lead->next),
                       lead->second ? lead->second->title : "the next", more, lead->doubt);
}

/* For a panel in which nobody wins: the best times at its ends. */
static const char *describe_times(const struct layout *layout, const struct panel *panel)
{
    struct texts ends = {0};
    bool rivals = false;
    const struct series *named = NULL;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct ranking ranking = case_row_rank(&panel->rows.at[i], panel->statistic);
        rivals |= ranking.second != NULL;
        if (!ranking.winner)
            continue;
        named = named ? named : ranking.winner->series;
        const bool other = ranking.winner->series != named;
        ends.count = ends.count > 0;
        texts_add(layout->pool, &ends, "%s %s %s%s",
                  other || !ends.count ? ranking.winner->series->title : "it",
                  rate_is_stream(ranking.winner) ? "reaches" : "takes",
                  rate_or_time_text(layout->pool, ranking.winner, panel->statistic),
                  panel_span(layout, panel, i, i));
    }
    if (!named)
        return "No result has a time";
    return pool_format(layout->pool, "%s%s", rivals ? "No clear winner; " : "",
                       texts_join(layout->pool, ends, ", and "));
}

/* Says where having no clear winner is not known to mean that the fastest are alike. */
static void add_unsettled(struct pool *pool, const struct panel *panel, struct texts *parts)
{
    size_t count = 0;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct ranking ranking = case_row_rank(&panel->rows.at[i], panel->statistic);
        count += ranking.margin.verdict == VERDICT_UNSETTLED && !isnan(ranking.margin.value);
    }
    if (count > 0)
        texts_add(pool, parts,
                  "Cannot tell in %zu of %zu cases whether the fastest two differ by over %s.",
                  count, panel->rows.count, units_format(STATISTICS_MATTERS, QUANTITY_SHARE).text);
}

static void add_room(const struct layout *layout, const struct panel *panel, struct texts *parts)
{
    struct pool *pool = layout->pool;
    struct ratio_range room = {NAN, NAN};
    size_t least = 0, most = 0;
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct record *best = case_row_best_bounded(&panel->rows.at[i]);
        const double factor = best ? 1 / record_share_of_bound(best) : NAN;
        ratio_range_add(&room, factor);
        least = factor == room.least ? i : least;
        most = factor == room.most ? i : most;
    }
    if (isnan(room.most))
        return;
    const char *elsewhere =
        least == most ? ""
                      : pool_format(pool, ", and %s times%s", ratio_number(pool, room.least),
                                    panel_span(layout, panel, least, least));
    texts_add(pool, parts,
              "By the network's lower bound, any hardware could be at most %s times as fast as the "
              "best modelled time%s%s.",
              ratio_number(pool, room.most), panel_span(layout, panel, most, most), elsewhere);
}

static struct texts describe_panel(const struct layout *layout, const struct panel *whole)
{
    struct pool *pool = layout->pool;
    const struct leads leads = leads_find(pool, whole);
    const struct panel *panel = &leads.panel;
    struct texts parts = {0}, crossovers = {0};
    const struct lead *previous = NULL;
    for (const struct lead *lead = leads.at; lead < leads.at + leads.count; lead++) {
        POOL_APPEND(pool, parts) = describe_lead(layout, panel, lead);
        if (lead->series && previous && previous->series != lead->series)
            texts_add(pool, &crossovers, "between %s and %s", panel_place(panel, previous->last),
                      panel_place(panel, lead->first));
        previous = lead->series ? lead : previous;
    }
    if (!previous) {
        parts.count = 0;
        texts_add(pool, &parts, "%s.", describe_times(layout, panel));
    }
    add_unsettled(pool, panel, &parts);
    if (crossovers.count)
        texts_add(pool, &parts, "Crossover %s.", texts_join(pool, crossovers, ", "));
    outliers_describe(layout, whole, &parts);
    add_room(layout, whole, &parts);
    panel_note_unlike(pool, panel, &parts);
    return parts;
}

void section_findings(struct writer *writer, const struct layout *layout)
{
    const struct panels panels = panels_best(layout, layout->view.axis);
    struct texts findings = {0};
    leads_tally(layout, panels, &findings);
    if (panels.count > MOST_FINDINGS)
        texts_add(layout->pool, &findings,
                  "These are the first %d of %zu tables; --where chooses others.", MOST_FINDINGS,
                  panels.count);
    write_heading(writer, "Findings");
    section_suspects(writer, layout);
    write_list(writer, findings);
    for (size_t i = 0; i < panels.count && i < MOST_FINDINGS; i++)
        write_titled_list(writer, panels.at[i].title, describe_panel(layout, &panels.at[i]));
}

static void write_winners(struct writer *writer, const struct layout *layout,
                          const struct panel *panel)
{
    struct pool *pool = layout->pool;
    const bool lone = panel->axis == AXIS_NONE;
    const char *subject = pool_format(pool, "lowest %s time", record_statistics[panel->statistic]);
    struct table table = {.title = panel_title(layout, panel, subject)};
    const char *titles[] = {panel_axis_name(layout, panel),
                            "<winner",
                            "time",
                            "<next",
                            "margin",
                            "<the winner ran",
                            NULL};
    table_add_columns(pool, &table, titles + lone);
    texts_add(pool, &table.notes, "The margin is the next one's time over the winner's.");
    panel_note_unlike(pool, panel, &table.notes);
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct ranking ranking = case_row_rank(&panel->rows.at[i], panel->statistic);
        if (!ranking.second)
            continue;
        const char *doubt = ranking.margin.verdict == VERDICT_SAME ? "tie: " : "unclear: ";
        const char *cells[] = {
            panel_place(panel, i),
            pool_format(pool, "%s%s", ranking.tied ? doubt : "", ranking.winner->series->title),
            section_time_cell(pool, &table, ranking.winner, panel->statistic),
            ranking.second->series->title,
            ratio_cell(pool, &table, &ranking.margin),
            pick_unless_labelled(pool, ranking.winner)};
        table_add_row(pool, &table, cells + lone);
    }
    table_drop_empty(&table);
    write_table(writer, &table);
}

void section_winners(struct writer *writer, const struct layout *layout)
{
    const struct panels panels = panels_best(layout, layout->view.axis);
    write_heading(writer, "Winners");
    for (size_t i = 0; i < panels.count; i++)
        write_winners(writer, layout, &panels.at[i]);
}
