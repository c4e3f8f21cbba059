#include "reports/layout_fields.h"

#include "reports/placement.h"

static field_set varying_within(const struct layout *layout, field_set fields, field_set within,
                                bool strictly)
{
    return records_varying_within(layout->pool, layout->dataset->records, fields, within, strictly);
}

/* Files are rivals if they are labelled, or were measured with different libraries or CPUs.
 * Otherwise they are taken as parts of one experiment, such as the tasks of a job array. Returns
 * the field that names them. */
static field_set find_rival_files(const struct layout *layout)
{
    const struct dataset *dataset = layout->dataset;
    const bool history = layout->view.axis == FIELD_DATE;
    const json_t *seen = NULL;
    bool unlike = false;
    for (size_t i = 0; i < dataset->inputs.count; i++) {
        const struct input *input = dataset->inputs.at[i];
        const json_t *cpu = input_environment(input, "cpu");
        if (history ? input_is_named(input) : input->labelled)
            return FIELD(FIELD_FILE);
        unlike |= cpu && seen && !json_equal(cpu, seen);
        seen = cpu ? cpu : seen;
    }
    if (records_varying(dataset->records, FIELD(FIELD_LIBRARY), false))
        return FIELD(FIELD_LIBRARY);
    return unlike && !history ? FIELD(FIELD_FILE) : 0;
}

/* So are machines that ran the same cases, if nothing competes within any one of them. */
static bool machines_are_rivals(const struct layout *layout, field_set series)
{
    const struct records timed = records_timed(layout->pool, layout->dataset->records);
    const field_set machine = FIELD(FIELD_MACHINE), origin = series & FIELDS_ORIGIN & ~machine;
    return records_varying_within(layout->pool, timed, machine, FIELDS_CASE | origin, false) &&
           !records_varying_within(layout->pool, timed, series, FIELDS_CASE | machine, true);
}

/* The fields that tell rivals apart, whatever else does. */
static field_set choose_rivals(const struct layout *layout)
{
    field_set series = FIELD(FIELD_LABEL) | FIELD(FIELD_SOURCE) | layout->view.by;
    series |= find_rival_files(layout);
    const bool machines_are_free = !layout->view.by && layout->view.axis != FIELD_MACHINE;
    if (machines_are_free && machines_are_rivals(layout, series))
        series |= FIELD(FIELD_MACHINE);
    return series;
}

/* The fields that make results unlike. Shape and placement usually follow from the rank count, and
 * are among them only where they do not. */
static field_set choose_settings(const struct layout *layout, field_set series)
{
    const field_set shape = FIELD(FIELD_SHAPE);
    field_set settings = FIELDS_SETTING | (FIELD(layout->view.axis) & FIELD(FIELD_DATE));
    settings |= varying_within(layout, shape, FIELDS_CASE | FIELD(FIELD_MACHINE), false);

    /* Two algorithms that ran on different nodes are no rivals, so labels do not count here. */
    const field_set case_of_one_origin = FIELDS_CASE | settings | (series & ~FIELD(FIELD_LABEL));
    settings |= placement_telling(layout->pool, layout->dataset->records, case_of_one_origin,
                                  FIELD(layout->view.axis));
    settings |= varying_within(layout, shape, FIELDS_CASE | settings | series, true);
    return settings;
}

/* Numbers the second and later of the records that agree in all of `fields`. */
static void number_repeats(const struct layout *layout, field_set fields)
{
    const struct groups twins = records_group(layout->pool, layout->dataset->records, fields);
    for (size_t i = 0; i < twins.count; i++)
        for (size_t copy = 1; copy < twins.at[i].count; copy++) {
            const char *number = pool_format(layout->pool, "%zu", copy + 1);
            twins.at[i].at[copy]->value[FIELD_REPEAT] =
                dataset_value(layout->dataset, FIELD_REPEAT, number);
        }
}

/* Files of one day that agree in all of `fields` follow one another along the date. */
static void number_days(const struct layout *layout, field_set fields)
{
    const struct groups twins = records_group(layout->pool, layout->dataset->records, fields);
    for (const struct records *group = twins.at; group < twins.at + twins.count; group++)
        for (size_t i = 1, run = 1; i < group->count && group->at[0]->value[FIELD_DATE]; i++) {
            const char *day = record_text(group->at[0], FIELD_DATE);
            run += group->at[i]->input != group->at[i - 1]->input;
            if (run > 1)
                group->at[i]->value[FIELD_DATE] = dataset_value(
                    layout->dataset, FIELD_DATE, pool_format(layout->pool, "%s #%zu", day, run));
        }
}

/* Results of one series that nothing in `cases` tells apart become series of their own: by their
 * options, failing that by their files, and failing that by their order. */
static field_set separate_twins(const struct layout *layout, field_set series, field_set cases)
{
    series |= varying_within(layout, FIELD(FIELD_OPTIONS), cases | series, true);
    series |= varying_within(layout, FIELD(FIELD_FILE), cases | series, true);
    number_repeats(layout, cases | series);
    return series | FIELD(FIELD_REPEAT);
}

/* Whether a collective ran on several machines, but no case of it on more than one. */
static bool machines_are_strangers(const struct layout *layout)
{
    const field_set machine = FIELD(FIELD_MACHINE);
    return varying_within(layout, machine, FIELD(FIELD_COLLECTIVE), false) &&
           !varying_within(layout, machine, FIELDS_CASE, false);
}

void layout_choose_fields(struct layout *layout)
{
    const field_set collective = FIELD(FIELD_COLLECTIVE);
    const field_set rivals = choose_rivals(layout);
    const field_set settings = choose_settings(layout, rivals);
    if (settings & FIELD(FIELD_DATE))
        number_days(layout, FIELDS_CASE | settings | rivals);
    layout->series_fields = separate_twins(layout, rivals, FIELDS_CASE | settings);

    /* A setting that is the same throughout each source, rival file or rival machine does not keep
     * them apart: they stand side by side, and the panel says how they are unlike. */
    const field_set origin = layout->series_fields & FIELDS_ORIGIN;
    field_set dividing = varying_within(layout, settings, collective | origin, true);
    /* A pingpong within a node and one between nodes are not points of one curve. */
    dividing |= varying_within(layout, FIELD(FIELD_BETWEEN_NODES),
                               collective | origin | layout->view.by, false);

    layout->case_fields = FIELDS_CASE | dividing;
    if (machines_are_strangers(layout))
        layout->case_fields |= FIELD(FIELD_MACHINE);
    layout->case_fields &= ~layout->series_fields;

    /* That a source has no such setting at all, as a log has no `sync`, is no difference. */
    layout->settings = dividing;
    layout->settings |= varying_within(layout, settings, collective, false);
    layout->settings |= varying_within(layout, settings, collective | FIELD(FIELD_SOURCE), true);
}
