#include "reports/panel.h"

#include "common/numbers.h"
#include "reports/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t count_timed(struct records records, enum statistic statistic)
{
    size_t count = 0;
    for (size_t i = 0; i < records.count; i++)
        count += isnan(record_time(records.at[i], statistic)) ? 0 : 1;
    return count;
}

static enum statistic choose_statistic(const struct layout *layout, struct records records)
{
    enum statistic best = STATISTIC_MEDIAN;
    size_t most = 0;
    for (enum statistic statistic = 0; statistic < STATISTICS; statistic++) {
        if (layout->view.statistic && !strcmp(layout->view.statistic, record_statistics[statistic]))
            return statistic;
        const size_t count = count_timed(records, statistic);
        if (count > most) {
            most = count;
            best = statistic;
        }
    }
    return best;
}

/* Lists the series, and takes as the baseline the first with a time that fits its name best. Labels
 * count in this panel's order, which with `host:all` is not that of the whole file. */
static void choose_series(const struct layout *layout, struct panel *panel, struct records records)
{
    const struct groups groups = records_group(layout->pool, records, layout->series_fields);
    const struct record *best = NULL;
    int best_fit = -1;
    for (size_t i = 0; i < groups.count; i++) {
        const struct record *first = groups.at[i].at[0];
        POOL_APPEND(layout->pool, panel->series) = first->series;
        const int fit = layout_baseline_fit(layout, first->series);
        const bool earlier =
            best && fit == best_fit && first->order < best->order &&
            record_compare(first, best, layout->series_fields & ~FIELD(FIELD_LABEL)) == 0;
        if ((fit > best_fit || earlier) && count_timed(groups.at[i], panel->statistic) > 0) {
            best = first;
            best_fit = fit;
        }
    }
    panel->baseline = best ? best->series : NULL;
}

/* The settings that do not tell panels apart, and in which this one's series differ. */
static field_set find_unlike_settings(const struct layout *layout, struct records records)
{
    const field_set loose =
        layout->settings & ~(layout->case_fields | layout->series_fields | FIELDS_PLACEMENT);
    const struct groups sources =
        records_group(layout->pool, records, loose ? FIELD(FIELD_SOURCE) : 0);
    field_set unlike = records_varying(records, loose, false);
    for (size_t i = 0; i < sources.count; i++)
        unlike |= records_varying(sources.at[i], loose, true);
    return unlike;
}

/* Placement changes along an axis of ranks, so only results of one case are set against each other.
 * What --by asks to compare is in the series' names already. */
static field_set find_unlike_placement(const struct layout *layout, const struct panel *panel)
{
    const field_set named = layout->view.by & (FIELDS_PLACEMENT | FIELD(FIELD_RANKS));
    field_set unlike = 0;
    for (size_t i = 0; i < panel->rows.count; i++)
        unlike |= records_varying_within(layout->pool, panel->rows.at[i].records, FIELDS_PLACEMENT,
                                         named, false);
    return unlike;
}

/* "datatype is float (measured), char (imported)" for each of `fields`. */
static const char *describe_unlike(const struct layout *layout, struct records records,
                                   field_set fields)
{
    struct pool *pool = layout->pool;
    struct texts parts = {0};
    for (; fields; fields &= fields - 1) {
        const int field = field_first(fields);
        const bool placed = FIELD(field) & FIELDS_PLACEMENT;
        const field_set origin =
            (layout->series_fields & FIELDS_ORIGIN) | (placed ? layout->view.by : 0);
        const struct groups groups = records_group(pool, records, origin);
        struct texts values = {0};
        for (size_t i = 0; i < groups.count; i++) {
            const char *span = records_span(pool, groups.at[i], field);
            texts_add(pool, &values, "%s (%s)", span ? span : "not given",
                      dataset_describe_record(layout->dataset, groups.at[i].at[0], origin));
        }
        texts_add(pool, &parts, "%s is %s", layout->dataset->fields[field].name,
                  texts_join(pool, values, ", "));
    }
    return texts_join(pool, parts, "; ");
}

/* Whether a value goes without saying, being what `run` takes unless it is told otherwise. */
static bool is_usual(const struct layout *layout, int field, const struct value *value)
{
    static const char *const usual[][2] = {
        {"datatype", "float"}, {"op", "sum"},        {"root", "0"},       {"sync", "clock"},
        {"buffers", "warm"},   {"mode", "blocking"}, {"detail", "train"}, {"memory", "host"}};
    for (size_t i = 0; i < LENGTH(usual); i++)
        if (strcmp(layout->dataset->fields[field].name, usual[i][0]) == 0)
            return strcmp(value->text, usual[i][1]) == 0;
    return field == FIELD_SHAPE;
}

/* The fields of placement that some result with a time lacks, as most logs do. */
static field_set find_unknown_placement(struct records records)
{
    field_set unknown = 0;
    for (size_t i = 0; i < records.count; i++)
        if (records.at[i]->ok)
            unknown |= FIELDS_PLACEMENT & ~record_fields(records.at[i], FIELDS_PLACEMENT);
    return unknown;
}

/* A title always says where the ranks were. A heading counts nodes unless there is one rank on each
 * or one node for all, and no other panel differs in that. It names a pair of ranks only if another
 * panel has a different one. */
static void describe_placement(const struct layout *layout, struct records records,
                               field_set unlike, struct texts *title, struct texts *heading)
{
    field_set fields = FIELDS_PLACEMENT & ~unlike;
    fields &= ~(find_unknown_placement(records) & ~layout->case_fields);
    const field_set named = records_varying(records, layout->series_fields & fields, true);
    fields &= ~named; /* the series' names say it */
    if (named & FIELDS_NODE_COUNTS)
        fields &= ~FIELDS_NODE_COUNTS;
    placement_describe(layout->pool, records, fields, title);
    if (!(layout->case_fields & FIELDS_NODE_COUNTS) && placement_is_plain(records))
        fields &= ~FIELDS_NODE_COUNTS;
    if (!(layout->case_fields & FIELD(FIELD_PAIR)))
        fields &= ~FIELD(FIELD_PAIR);
    placement_describe(layout->pool, records, fields, heading);
}

/* A result has no value for a disturbance that it lacks, which is worth saying beside panels that
 * have it. NULL for any other field. */
static const char *describe_absence(const struct layout *layout, int field)
{
    if (!(layout->case_fields & FIELD(field)))
        return NULL;
    const char *name = layout->dataset->fields[field].name;
    const bool disturbance = strcmp(name, "noise") == 0 || strcmp(name, "skew") == 0;
    return disturbance ? pool_format(layout->pool, "no %s", name) : NULL;
}

static void describe(const struct layout *layout, struct panel *panel, struct records records,
                     field_set axes)
{
    static const int leading[] = {FIELD_COLLECTIVE, FIELD_BYTES,    FIELD_RANKS, FIELD_SHAPE,
                                  FIELD_MACHINE,    FIELD_DATATYPE, FIELD_OP};
    const field_set unlike =
        find_unlike_settings(layout, records) | find_unlike_placement(layout, panel);
    panel->unlike = describe_unlike(layout, records, unlike);

    /* The heading has what is unusual or tells panels apart; the title adds the workload. */
    const field_set hidden =
        unlike | records_varying(records, FIELD(FIELD_FILE) - 1, false) |
        records_varying(records, axes | layout->series_fields | FIELD(FIELD_SHAPE), true);

    struct texts title = {0}, heading = {0};
    field_set rest = (FIELDS_SETTING | (layout->case_fields & FIELD(FIELD_DATE))) & ~hidden;
    for (size_t i = 0; i < LENGTH(leading) || rest; i++) {
        const int field = i < LENGTH(leading) ? leading[i] : field_first(rest);
        const struct value *value = records_value(records, field);
        rest &= ~FIELD(field);
        if (field == FIELD_MACHINE)
            describe_placement(layout, records, unlike, &title, &heading);
        const char *text = value ? dataset_describe(layout->dataset, field, value)
                                 : describe_absence(layout, field);
        if (!text || (hidden & FIELD(field)))
            continue;
        const bool telling =
            !value || (layout->settings & FIELD(field)) || !is_usual(layout, field, value);
        if (telling || i < LENGTH(leading))
            POOL_APPEND(layout->pool, title) = text;
        if (telling)
            POOL_APPEND(layout->pool, heading) = text;
    }
    panel->title = layout_rename(layout, texts_join(layout->pool, title, ", "));
    panel->heading = layout_rename(layout, texts_join(layout->pool, heading, ", "));
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct case_row *a = first, *b = second;
    const field_set *fields = context;
    int order = record_compare(a->key, b->key, fields[0] & FIELD(FIELD_MACHINE));
    order = order ? order : record_compare(a->key, b->key, fields[0]);
    return order ? order : record_compare(a->key, b->key, fields[1]);
}

/* Sorts a copy of the rows by `fields`, the machine first, and then by `then`. */
static struct case_rows sort_rows(struct pool *pool, struct case_rows rows, field_set fields,
                                  field_set then)
{
    struct case_rows sorted = {POOL_NEW(pool, struct case_row, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++)
        sorted.at[i] = rows.at[i];
    qsort_r(sorted.at, sorted.count, sizeof *sorted.at, compare_rows, (field_set[]){fields, then});
    return sorted;
}

/* The rows from `first` on that agree in `fields`. */
static struct case_rows run_at(struct case_rows rows, size_t first, field_set fields)
{
    struct case_rows run = {rows.at + first, 1};
    while (first + run.count < rows.count &&
           record_compare(run.at[0].key, run.at[run.count].key, fields) == 0)
        run.count++;
    return run;
}

static void add_panels(const struct layout *layout, struct case_rows rows, field_set axes,
                       struct panels *panels)
{
    const field_set fixed = layout->case_fields & ~axes;
    rows = sort_rows(layout->pool, rows, fixed, axes);
    for (size_t first = 0; first < rows.count;) {
        struct panel panel = {.rows = run_at(rows, first, fixed), .axis = AXIS_NONE};
        for (field_set rest = axes; rest && panel.rows.count > 1; rest &= rest - 1)
            panel.axis = field_first(rest);
        struct records records = {0};
        for (size_t i = 0; i < panel.rows.count; i++)
            for (size_t r = 0; r < panel.rows.at[i].records.count; r++)
                POOL_APPEND(layout->pool, records) = panel.rows.at[i].records.at[r];
        panel.records = records;
        panel.statistic = choose_statistic(layout, records);
        choose_series(layout, &panel, records);
        describe(layout, &panel, records, axes);
        POOL_APPEND(layout->pool, *panels) = panel;
        first += panel.rows.count;
    }
}

struct panels panels_along(const struct layout *layout, field_set axes)
{
    struct panels panels = {0};
    add_panels(layout, layout->rows, axes, &panels);
    return panels;
}

static int choose_axis(const struct layout *layout, struct case_rows rows, int wanted)
{
    enum {
        ENOUGH_SIZES = 4
    };
    struct records keys = {0};
    for (size_t i = 0; i < rows.count; i++)
        POOL_APPEND(layout->pool, keys) = rows.at[i].key;
    const field_set usual = FIELD(FIELD_RANKS) | FIELD(FIELD_BYTES) | layout_set_fields(layout);
    field_set axes = records_varying(keys, layout->case_fields & (usual | FIELD(wanted)), false);
    if (wanted != AXIS_NONE && (axes & FIELD(wanted)))
        return wanted;
    int best = FIELD_BYTES;
    for (size_t most = 0; axes; axes &= axes - 1) {
        const int axis = field_first(axes);
        const size_t count = records_group(layout->pool, keys, FIELD(axis)).count;
        if (axis == FIELD_BYTES && count >= ENOUGH_SIZES)
            return axis;
        if (count >= most && axis != AXIS_NONE) {
            most = count;
            best = axis;
        }
    }
    return best;
}

struct panels panels_best(const struct layout *layout, int wanted)
{
    const field_set apart = layout->case_fields & (FIELD(FIELD_COLLECTIVE) | FIELD(FIELD_MACHINE)) &
                            ~(wanted == FIELD_MACHINE ? FIELD(wanted) : 0);
    const struct case_rows rows = sort_rows(layout->pool, layout->rows, apart, 0);
    struct panels panels = {0};
    for (size_t first = 0; first < rows.count;) {
        const struct case_rows run = run_at(rows, first, apart);
        add_panels(layout, run, FIELD(choose_axis(layout, run, wanted)), &panels);
        first += run.count;
    }
    return panels;
}

const char *panel_axis_name(const struct layout *layout, const struct panel *panel)
{
    const char *name = layout->dataset->fields[panel->axis].name;
    return layout_rename(layout, panel->axis == FIELD_BYTES ? "size" : name);
}

struct layout panel_layout(const struct layout *layout, const struct panel *panel)
{
    struct layout own = *layout;
    own.rows = panel->rows;
    own.records = panel->records;
    own.source = records_source(panel->records);
    own.view.axis = panel->axis;
    return own;
}

const char *panel_place(const struct panel *panel, size_t row)
{
    const struct value *value = panel->rows.at[row].key->value[panel->axis];
    return value ? value->shown : "default";
}

void panel_note_unlike(struct pool *pool, const struct panel *panel, struct texts *notes)
{
    if (*panel->unlike)
        texts_intern(pool, notes, pool_format(pool, "Not alike: %s.", panel->unlike));
}

bool panel_has_rivals(const struct panel *panel)
{
    for (size_t i = 0; i < panel->rows.count; i++)
        if (count_timed(panel->rows.at[i].records, panel->statistic) > 1)
            return true;
    return false;
}

const char *panel_title(const struct layout *layout, const struct panel *panel, const char *subject)
{
    return pool_format(layout->pool, "%s%s%s", panel->title, *panel->title ? ": " : "", subject);
}

struct table panel_table(const struct layout *layout, const struct panel *panel,
                         const char *subject)
{
    struct table table = {.title = panel_title(layout, panel, subject)};
    table_add_columns(layout->pool, &table, (const char *[]){panel_axis_name(layout, panel), NULL});
    for (size_t i = 0; i < panel->rows.count; i++)
        table_add_row(layout->pool, &table, (const char *[]){panel_place(panel, i)});
    return table;
}

const char *panel_span(const struct layout *layout, const struct panel *panel, size_t first,
                       size_t last)
{
    if (panel->axis == AXIS_NONE)
        return "";
    const char *key = FIELD(panel->axis) & (FIELDS_ADDED | FIELDS_NODE_COUNTS)
                          ? pool_format(layout->pool, " %s", panel_axis_name(layout, panel))
                          : "";
    const char *unit = panel->axis == FIELD_RANKS ? " ranks" : "";
    if (first == last)
        return pool_format(layout->pool, " %s%s %s%s", panel->axis == FIELD_DATE ? "on" : "at", key,
                           panel_place(panel, first), unit);
    return pool_format(layout->pool, "%s%s from %s to %s%s", *key ? " with" : "", key,
                       panel_place(panel, first), panel_place(panel, last), unit);
}
