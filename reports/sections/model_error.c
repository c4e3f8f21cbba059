#include "reports/sections/model_error.h"

#include "reports/pick.h"
#include "reports/ranking.h"
#include "reports/sections.h"

#include <math.h>
#include <stdlib.h>

static int compare_predictions(const void *first, const void *second)
{
    const struct modelled_pair *a = first, *b = second;
    if (a->model->series != b->model->series)
        return a->model->series->index < b->model->series->index ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

struct predictions predictions_find(struct pool *pool, const struct panel *panel)
{
    struct predictions predictions = {0};
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct case_row *row = &panel->rows.at[i];
        for (size_t r = 0; r < row->records.count; r++) {
            const struct record *model = row->records.at[r], *measurement = row->measurements[r];
            const double ratio = measurement ? record_time(model, panel->statistic) /
                                                   record_time(measurement, panel->statistic)
                                             : NAN;
            if (isnormal(ratio))
                POOL_APPEND(pool, predictions) =
                    (struct modelled_pair){model, measurement, i, ratio - 1};
        }
    }
    if (predictions.count)
        qsort(predictions.at, predictions.count, sizeof *predictions.at, compare_predictions);
    return predictions;
}

double predictions_median_error(struct pool *pool, struct predictions predictions)
{
    double *sizes = POOL_NEW(pool, double, predictions.count);
    for (size_t i = 0; i < predictions.count; i++)
        sizes[i] = fabs(predictions.at[i].error);
    return statistics_median(sizes, predictions.count);
}

void predictions_note_fit(struct pool *pool, struct predictions predictions, struct texts *notes)
{
    for (size_t i = 0; i < predictions.count; i++)
        if (record_is(predictions.at[i].model, FIELD_MACHINE, "local") &&
            predictions.at[i].model->input == predictions.at[i].measurement->input)
            texts_intern(pool, notes,
                         "On local the model is fitted in the same run: this is the error of a "
                         "fit, not of a prediction.");
}

static void add_row(const struct layout *layout, const struct panel *panel,
                    struct predictions predictions, struct table *table)
{
    struct pool *pool = layout->pool;
    const struct modelled_pair *worst = predictions.at;
    for (size_t i = 0; i < predictions.count; i++)
        worst = fabs(predictions.at[i].error) > fabs(worst->error) ? &predictions.at[i] : worst;
    panel_note_unlike(pool, panel, &table->notes);
    table_add_row(pool, table,
                  (const char *[]){panel->heading, worst->model->series->title,
                                   worst->measurement->series->title,
                                   pool_format(pool, "%zu", predictions.count),
                                   pool_format(pool, "%.0f%%",
                                               100 * predictions_median_error(pool, predictions)),
                                   pool_format(pool, "%+.0f%%%s", 100 * worst->error,
                                               panel_span(layout, panel, worst->row, worst->row)),
                                   pick_unless_labelled(pool, worst->model)});
}

void section_model_error(struct writer *writer, const struct layout *layout)
{
    struct pool *pool = layout->pool;
    struct table table = {.title = "The model's error"};
    table_add_columns(pool, &table,
                      (const char *[]){"<case", "<model", "<against", "cases", "median", "<worst",
                                       "<which ran", NULL});
    const struct panels panels = panels_best(layout, layout->view.axis);
    struct predictions all = {0};
    for (const struct panel *panel = panels.at; panel < panels.at + panels.count; panel++) {
        const struct predictions own = predictions_find(pool, panel);
        for (size_t first = 0, end = 0; first < own.count; first = end) {
            for (; end < own.count && own.at[end].model->series == own.at[first].model->series;
                 end++)
                POOL_APPEND(pool, all) = own.at[end];
            add_row(layout, panel, (struct predictions){own.at + first, end - first}, &table);
        }
    }
    if (all.count)
        texts_add(pool, &table.notes,
                  "The median error over all cases is %.0f%%. A positive error is a model that is "
                  "too slow.",
                  100 * predictions_median_error(pool, all));
    predictions_note_fit(pool, all, &table.notes);
    table_drop_empty(&table);
    write_heading(writer, "Model against measurement");
    write_table(writer, &table);
}
