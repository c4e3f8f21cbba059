/* Which of a machine's assumed values the verdicts rest on. */
#include "reports/leads.h"
#include "reports/sections.h"

#include <math.h>
#include <stdlib.h>

/* For all verdicts together, in estimated seconds of one core; they take about a third of that. */
#define BRIEF_BUDGET_S 5.0
#define FULL_BUDGET_S 300.0

enum {
    FRAGILE_FACTOR = 2,
};

struct verdict_trials {
    const struct layout *layout;
    struct table table;
    double budget_s;
    size_t tried, passed_over;
    size_t reversible, fragile; /* the second within FRAGILE_FACTOR */
};

static int compare_distances(const void *first, const void *second)
{
    const struct reversal *a = first, *b = second;
    const double excess = fabs(log(a->factor)) - fabs(log(b->factor));
    return (excess > 0) - (excess < 0);
}

static void add_verdict(struct verdict_trials *inquiry, const struct case_row *row,
                        const struct record *winner, const struct record *rival)
{
    const struct layout *layout = inquiry->layout;
    struct pool *pool = layout->pool;
    struct reversals found = {0};
    const enum reversal_status status =
        layout->find_reversals(pool, winner, rival, &inquiry->budget_s, &found);
    inquiry->passed_over += status == REVERSAL_TOO_DEAR;
    if (status != REVERSAL_FOUND)
        return;
    inquiry->tried++;
    inquiry->reversible += found.count > 0;
    const field_set fields = (FIELDS_CASE | layout->settings) & layout->case_fields;
    const char *place =
        layout_rename(layout, dataset_describe_record(layout->dataset, row->key, fields));
    const char *verdict =
        pool_format(pool, "%s over %s, %s times", winner->series->name, rival->series->name,
                    ratio_number(pool, rival->time.median / winner->time.median));
    if (found.count == 0) {
        table_add_row(pool, &inquiry->table, (const char *[]){place, verdict, "none", "", "", ""});
        return;
    }
    qsort(found.at, found.count, sizeof *found.at, compare_distances);
    inquiry->fragile += fabs(log(found.at[0].factor)) <= log(FRAGILE_FACTOR);
    for (const struct reversal *one = found.at; one < found.at + found.count; one++) {
        const bool first = one == found.at;
        table_add_row(pool, &inquiry->table,
                      (const char *[]){first ? place : "", first ? verdict : "", one->key,
                                       one->assumed, one->reversing,
                                       pool_format(pool, "%c %.2g", one->factor > 1 ? 'x' : '/',
                                                   fmax(one->factor, 1 / one->factor))});
    }
}

/* Whether offload pays is a verdict of its own, if the runner-up is on the winner's side of it. */
static void add_case(struct verdict_trials *inquiry, const struct case_row *row)
{
    const struct ranking ranking = case_row_rank(row, STATISTIC_MEDIAN);
    const struct record *across = NULL;
    for (size_t i = 0; i < row->records.count; i++) {
        const struct record *other = row->records.at[i];
        if (series_is_offload(other->series) != series_is_offload(ranking.winner->series) &&
            record_time(other, STATISTIC_MEDIAN) < (across ? across->time.median : INFINITY))
            across = other;
    }
    if (across && across != ranking.second)
        add_verdict(inquiry, row, ranking.winner, across);
    add_verdict(inquiry, row, ranking.winner, ranking.second);
}

/* At the ends of a winner's stretch any small change moves the crossover, so its middle is tried.
 */
static void write_assumptions(struct writer *writer, const struct layout *layout, double budget_s)
{
    struct pool *pool = layout->pool;
    struct verdict_trials inquiry = {
        layout, {.title = "Assumed values that could reverse a verdict"}, .budget_s = budget_s};
    table_add_columns(pool, &inquiry.table,
                      (const char *[]){"<case", "<verdict", "<depends on", "assumed", "reversed at",
                                       "factor", NULL});
    const struct panels panels = panels_best(layout, layout->view.axis);
    for (size_t i = 0; i < panels.count; i++) {
        const struct leads leads = leads_find(pool, &panels.at[i]);
        for (const struct lead *lead = leads.at; lead < leads.at + leads.count; lead++)
            if (lead->series && leads.panel.statistic == STATISTIC_MEDIAN)
                add_case(&inquiry, &leads.panel.rows.at[(lead->first + lead->last) / 2]);
    }
    if (inquiry.tried > 0)
        texts_add(pool, &writer->gist,
                  "Of %zu modelled verdict%s tried, one assumed value could reverse %zu if it were "
                  "wrong by up to %d times, and %zu if by up to %d times. See Assumptions.",
                  inquiry.tried, inquiry.tried == 1 ? "" : "s", inquiry.fragile, FRAGILE_FACTOR,
                  inquiry.reversible, REVERSAL_MOST_FACTOR);
    texts_add(pool, &inquiry.table.notes,
              "Each case is the middle one of those that its winner wins in a row. One assumed "
              "value at a time is made up to %d times higher and lower.",
              REVERSAL_MOST_FACTOR);
    write_heading(writer, "Assumptions");
    write_table(writer, &inquiry.table);
    struct texts rest = {0};
    if (inquiry.passed_over > 0)
        texts_add(pool, &rest, "Verdicts that take too long to try here: %zu. %s",
                  inquiry.passed_over,
                  budget_s < FULL_BUDGET_S ? "'report --show all-assumptions' takes the time."
                                           : "--where chooses among them.");
    write_list(writer, rest);
}

void section_assumptions(struct writer *writer, const struct layout *layout)
{
    if (layout->find_reversals)
        write_assumptions(writer, layout, BRIEF_BUDGET_S);
}

void section_all_assumptions(struct writer *writer, const struct layout *layout)
{
    if (layout->find_reversals)
        write_assumptions(writer, layout, FULL_BUDGET_S);
}
