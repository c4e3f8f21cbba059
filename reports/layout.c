#include "reports/layout.h"

#include "common/names.h"
#include "common/text.h"
#include "reports/label.h"
#include "reports/layout_fields.h"
#include "reports/selection.h"

#include <stdlib.h>
#include <string.h>

/* The axis, if it is an option of backends. */
static field_set option_axis(const struct layout *layout)
{
    return layout->dataset->fields[layout->view.axis].is_option ? FIELD(layout->view.axis) : 0;
}

/* Moves the axis from each label to its field, so that a sweep of that option is one series. Where
 * the rest is another's label, "*" takes the value's place. A value that is the baseline also stays
 * as it was, in a copy at the end of the records. */
static void unfold_option(const struct layout *layout)
{
    struct dataset *dataset = layout->dataset;
    const int axis = layout->view.axis;
    const char *key = dataset->fields[axis].name;
    const size_t count = dataset->records.count, labels = dataset->fields[FIELD_LABEL].texts.count;
    for (size_t i = 0; i < count; i++) {
        struct record *record = dataset->records.at[i];
        const char *label = record_text(record, FIELD_LABEL);
        if (record->value[axis] || !dataset_record_value(dataset, record, axis))
            continue;
        if (layout->view.baseline && names_equal(layout->view.baseline, label)) {
            struct record *copy = POOL_NEW(layout->pool, struct record, 1);
            *copy = *record;
            POOL_APPEND(layout->pool, dataset->records) = copy;
        }
        record->value[axis] = dataset_record_value(dataset, record, axis);
        const struct value *rest =
            dataset_value(dataset, FIELD_LABEL, label_with(layout->pool, label, key, NULL));
        record->value[FIELD_LABEL] =
            rest->order >= labels
                ? rest
                : dataset_value(dataset, FIELD_LABEL, label_with(layout->pool, label, key, "*"));
    }
}

/* Whether each of the cases was modelled several times, and always took the same time. */
static bool is_unmoved(struct groups cases)
{
    for (const struct records *own = cases.at; own < cases.at + cases.count; own++)
        for (size_t i = 0; i < own->count; i++)
            if (own->count < 2 || !own->at[i]->modelled || own->at[i]->ok != own->at[0]->ok ||
                (own->at[i]->ok && own->at[i]->time.median != own->at[0]->time.median))
                return false;
    return true;
}

/* With --by fpga.width the host would be as many equal series. It becomes one, without that key. */
static struct records merge_unmoved(const struct layout *layout)
{
    struct pool *pool = layout->pool;
    const field_set by = layout->view.by & layout_set_fields(layout);
    if (!by)
        return layout->dataset->records;
    struct records kept = {0};
    const struct groups groups =
        records_group(pool, layout->dataset->records, layout->series_fields & ~by);
    for (const struct records *group = groups.at; group < groups.at + groups.count; group++) {
        const struct groups cases = records_group(pool, *group, layout->case_fields);
        const bool unmoved = is_unmoved(cases);
        for (size_t i = 0; !unmoved && i < group->count; i++)
            POOL_APPEND(pool, kept) = group->at[i];
        for (size_t i = 0; unmoved && i < cases.count; i++) {
            struct record *copy = POOL_NEW(pool, struct record, 1);
            *copy = *cases.at[i].at[0];
            for (field_set rest = by; rest; rest &= rest - 1)
                copy->value[field_first(rest)] = NULL;
            POOL_APPEND(pool, kept) = copy;
        }
    }
    return kept;
}

/* Its file or library, its label unless that is everyone's, and then whatever else tells it. */
static const char *name_series(const struct layout *layout, const struct record *record,
                               bool labels_vary)
{
    const field_set files = FIELD(FIELD_FILE) | FIELD(FIELD_LIBRARY);
    field_set first = record_fields(record, layout->series_fields & files);
    if (!first || labels_vary)
        first |= FIELD(FIELD_LABEL);
    const field_set then =
        layout->series_fields & ~(files | FIELD(FIELD_LABEL) | FIELD(FIELD_SOURCE));
    const char *more = dataset_describe_record(layout->dataset, record, then);
    return pool_format(layout->pool, "%s%s%s",
                       dataset_describe_record(layout->dataset, record, first), *more ? ", " : "",
                       more);
}

static void make_series(struct layout *layout)
{
    struct pool *pool = layout->pool;
    const struct groups groups = records_group(pool, layout->records, layout->series_fields);
    const bool labels_vary = records_varying(layout->records, FIELD(FIELD_LABEL), true);
    for (size_t i = 0; i < groups.count; i++) {
        struct series *series = POOL_NEW(pool, struct series, 1);
        const struct record *record = groups.at[i].at[0];
        series->given = name_series(layout, record, labels_vary);
        series->name = layout_rename(layout, series->given);
        series->title =
            pool_format(pool, "%s (%s)", series->name, record_text(record, FIELD_SOURCE));
        series->first = record;
        series->index = i;
        POOL_APPEND(pool, layout->series) = series;
        for (size_t r = 0; r < groups.at[i].count; r++)
            groups.at[i].at[r]->series = series;
    }
}

/* A measurement has no device parameters, so it stands beside the model of each of their values.
 * In general the results of `from` join a row that only adds settings to theirs, unless it has
 * results of the same source. Those without an option likewise stand beside each of its values.
 * Returns whether they did. */
static bool lend(const struct layout *layout, const struct case_row *from, struct case_row *to)
{
    const field_set held = record_fields(from->key, layout->case_fields);
    if (from == to || record_compare(from->key, to->key, held) != 0)
        return false;
    const bool along = record_fields(to->key, layout->case_fields & ~held) == option_axis(layout);
    struct records joined = {0};
    for (size_t i = 0; i < to->records.count; i++)
        POOL_APPEND(layout->pool, joined) = to->records.at[i];
    for (size_t i = 0; i < from->records.count; i++) {
        for (size_t own = 0; own < to->records.count && !along; own++)
            if (from->records.at[i] != to->records.at[own] &&
                record_compare(from->records.at[i], to->records.at[own], FIELD(FIELD_SOURCE)) == 0)
                return false;
        POOL_APPEND(layout->pool, joined) = from->records.at[i];
    }
    to->records = joined;
    return true;
}

static struct records firsts(struct pool *pool, struct groups groups)
{
    struct records records = {0};
    for (size_t i = 0; i < groups.count; i++)
        POOL_APPEND(pool, records) = groups.at[i].at[0];
    return records;
}

/* Whether the model chose the algorithm itself, as for `--backend host`. */
static bool is_left_to_auto(const struct record *model)
{
    const char *backend = record_text(model, FIELD_BACKEND);
    const char *label = record_text(model, FIELD_LABEL);
    if (!text_starts(label, backend))
        return false;
    const char *rest = label + strlen(backend);
    return !*rest || text_starts(rest, ":auto");
}

/* A log does not say which algorithm its library ran, so `calibrate` fits `auto` to it, and `auto`
 * is its prediction. */
static void pair_with_log(struct case_row *row)
{
    const struct records records = row->records;
    for (size_t i = 0; i < records.count; i++) {
        const struct record *log = records.at[i];
        if (!log->ok || !record_is(log, FIELD_SOURCE, "imported") ||
            !record_is(log, FIELD_ALGORITHM, "library") || log->value[FIELD_OPTIONS])
            continue;
        for (size_t m = 0; m < records.count; m++)
            if (records.at[m]->modelled && !row->measurements[m] &&
                record_compare(log, records.at[m], FIELD(FIELD_BACKEND)) == 0 &&
                is_left_to_auto(records.at[m]))
                row->measurements[m] = log;
    }
}

/* Pairs each modelled result with a measured or imported one of the same algorithm: one that has
 * its label, or else one that has its options. */
static void find_measurements(struct pool *pool, struct case_row *row)
{
    const field_set algorithm = FIELD(FIELD_BACKEND) | FIELD(FIELD_ALGORITHM);
    const field_set matches[] = {algorithm | FIELD(FIELD_OPTIONS), algorithm | FIELD(FIELD_LABEL)};
    const bool mixed =
        row->records.count > 1 && records_varying(row->records, FIELD(FIELD_SOURCE), true);
    row->measurements = POOL_NEW(pool, const struct record *, row->records.count);
    for (size_t m = 0; mixed && m < LENGTH(matches); m++) {
        const struct groups groups = records_group(pool, row->records, matches[m]);
        for (const struct records *group = groups.at; group < groups.at + groups.count; group++) {
            const struct record *measurement = NULL;
            for (size_t i = 0; i < group->count && !measurement; i++)
                measurement = group->at[i]->ok && !group->at[i]->modelled ? group->at[i] : NULL;
            for (size_t i = 0; i < group->count && measurement; i++)
                if (group->at[i]->modelled)
                    row->measurements[case_row_find(row, group->at[i]->series)] = measurement;
        }
    }
    if (mixed)
        pair_with_log(row);
}

/* Adds the rows among records of one collective, rank count and size. */
static void add_rows(struct layout *layout, struct records records)
{
    struct pool *pool = layout->pool;
    const struct groups groups = records_group(pool, records, layout->case_fields);
    struct case_row *rows = POOL_NEW(pool, struct case_row, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        rows[i] = (struct case_row){.key = groups.at[i].at[0], .records = groups.at[i]};
    const bool mixed = records_varying(records, FIELD(FIELD_SOURCE), true);
    const field_set patchy =
        records_varying(records, mixed ? layout->case_fields : option_axis(layout), true);
    /* A lender lacks values, and so sorts before those that it lends to. */
    for (size_t i = 0; i < groups.count; i++) {
        const bool lacking = record_fields(rows[i].key, patchy) != patchy;
        bool lent = false;
        for (size_t to = i + 1; lacking && to < groups.count; to++)
            lent |= lend(layout, &rows[i], &rows[to]);
        if (lent)
            continue;
        rows[i].records = firsts(pool, records_group(pool, rows[i].records, layout->series_fields));
        find_measurements(pool, &rows[i]);
        POOL_APPEND(pool, layout->rows) = rows[i];
    }
}

int layout_baseline_fit(const struct layout *layout, const struct series *series)
{
    const char *name = layout->view.baseline;
    if (!name)
        return 0;
    if (names_equal(name, series->given) || names_equal(name, series->name) ||
        names_equal(name, series->title))
        return 2;
    const char *library = record_text(series->first, FIELD_LIBRARY);
    if (strncasecmp(library, name, strlen(name)) == 0 && strchr(" ", library[strlen(name)]))
        return 1;
    return names_equal(name, record_text(series->first, FIELD_FILE)) ||
           selection_names_backend(layout->pool, series->first, name);
}

static int check_baseline(const struct layout *layout, struct error *error)
{
    struct texts names = {0};
    for (size_t i = 0; i < layout->series.count; i++) {
        if (layout_baseline_fit(layout, layout->series.at[i]))
            return 0;
        POOL_APPEND(layout->pool, names) = layout->series.at[i]->name;
    }
    names_find(texts_names(names), "baseline", layout->view.baseline, error);
    return -1;
}

int layout_make(struct layout *layout, struct dataset *dataset, const struct view *view,
                struct error *error)
{
    *layout = (struct layout){.dataset = dataset, .pool = dataset->pool, .view = *view};
    const size_t count = dataset->records.count;
    if (option_axis(layout))
        unfold_option(layout);
    layout_choose_fields(layout);
    layout->records = merge_unmoved(layout);
    layout->source = records_source(layout->records);
    make_series(layout);
    const struct groups cases =
        records_group(layout->pool, layout->records, layout->case_fields & FIELDS_CASE);
    for (size_t i = 0; i < cases.count; i++)
        add_rows(layout, cases.at[i]);
    dataset->records.count = count;
    return view->baseline_needed ? check_baseline(layout, error) : 0;
}

const char *layout_series_name(const struct layout *layout, const struct series *series)
{
    return layout->source ? series->name : series->title;
}

const char *layout_with_source(const struct layout *layout, const char *title)
{
    return layout->source ? pool_format(layout->pool, "%s (%s)", title, layout->source) : title;
}

const char *layout_rename(const struct layout *layout, const char *name)
{
    return renames_apply(layout->view.renames, name);
}

field_set layout_set_fields(const struct layout *layout)
{
    field_set fields = 0;
    for (int field = FIELDS_FIXED; field < layout->dataset->field_count; field++)
        fields |= layout->dataset->fields[field].is_set ? FIELD(field) : 0;
    return fields;
}

field_set layout_swept(const struct layout *layout)
{
    return layout_set_fields(layout) & layout->case_fields;
}

static int compare_series(const void *series, const void *record)
{
    const size_t a = ((const struct series *)series)->index;
    const size_t b = (*(struct record *const *)record)->series->index;
    return (a > b) - (a < b);
}

size_t case_row_find(const struct case_row *row, const struct series *series)
{
    struct record **found = bsearch(series, row->records.at, row->records.count,
                                    sizeof(struct record *[1]), compare_series);
    return found ? (size_t)(found - row->records.at) : row->records.count;
}
