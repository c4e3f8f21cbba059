#include "bench/cli/reading.h"

#include "bench/cli/inputs.h"
#include "common/file.h"
#include "common/text.h"
#include "reports/document.h"
#include "reports/journal.h"
#include "reports/sections.h"
#include "reports/selection.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

const struct option_group selecting_options = {
    "Selecting",
    (const struct option_row[]){
        {"where", "KEY=VALUE",
         "keep the results that match, as in ranks=8,64, bytes>=1K or backend!=fpga",
         .arity = OPTION_REPEATED},
        {"by", "KEY", "set results that differ in these keys against each other",
         .arity = OPTION_LIST},
        {"statistic", "NAME", "the time to show, if not the best that the results share",
         CHOICES(record_statistics)},
        {0}}};

const struct option_group arranging_options = {
    "Arranging",
    (const struct option_row[]){
        {"baseline", "SERIES", .help = "the series that ratios are taken to, if not the first"},
        {"axis", "KEY",
         .help =
             "the key that tables and lines run along, such as bytes, ranks, date or fpga.clock"},
        {"rename", "OLD=NEW",
         "another name for a series, an axis, or a title or a part of it; may be repeated",
         .arity = OPTION_REPEATED},
        {0}}};

const struct option_group latex_options = {
    "LaTeX",
    (const struct option_row[]){
        {"caption", "TEXT", .help = "the caption of the figure or the first table, as plain text"},
        {"label", "KEY", .help = "its \\label, such as fig:allreduce"},
        {0}}};

const struct option_group writing_options = {
    "Output",
    (const struct option_row[]){{"output", "FILE", "write here; the extension gives the format",
                                 .letter = 'o', .path = true},
                                {"force", .help = "replace the output even if it holds results"},
                                {0}}};

/* A lone file is arranged as its run arranged it, as far as that still applies. */
static int read_view(struct reading *reading, struct error *error)
{
    struct dataset *dataset = &reading->dataset;
    if (dataset->inputs.count == 1)
        view_read(&reading->view, dataset,
                  json_object_get(dataset->inputs.at[0]->document, "settings"), error);
    reading->view.baseline_needed = option_text(reading->options, "baseline") != NULL;
    reading->view.renames = &reading->renames;
    if (view_read(&reading->view, dataset, reading->options, error) < 0)
        return -1;
    view_follow_history(&reading->view, dataset);
    const json_t *renames = json_object_get(reading->options, "rename");
    for (size_t i = 0; i < json_array_size(renames); i++)
        if (reading_check_text("rename", json_string_value(json_array_get(renames, i)), error) < 0)
            return -1;
    return renames_read(&reading->renames, &reading->pool, renames, error);
}

int reading_select(struct reading *reading, struct error *error)
{
    const json_t *where = json_object_get(reading->options, "where");
    for (size_t i = 0; i < json_array_size(where); i++) {
        const char *condition = json_string_value(json_array_get(where, i));
        if (selection_apply(&reading->dataset, condition, error) < 0)
            return error_context(error, "--where %s", condition);
    }
    return 0;
}

static int load(struct reading *reading, const struct arguments *arguments, struct error *error)
{
    struct dataset *dataset = &reading->dataset;
    if (dataset_load(dataset, arguments->operands, (size_t)arguments->operand_count, error) < 0)
        return -1;
    if (dataset->records.count == 0)
        return error_input(error, "%s holds no results", dataset->inputs.at[0]->path);
    if (reading_select(reading, error) < 0 || read_view(reading, error) < 0)
        return -1;
    return reading->output ? reading_check_output(reading, reading->output, error) : 0;
}

void reading_open(struct reading *reading, const struct arguments *arguments)
{
    *reading = (struct reading){.options = arguments->values,
                                .given = arguments->given,
                                .inputs = arguments->inputs,
                                .output = option_text(arguments->values, "output")};
    if (reading->output && strcmp(reading->output, "-") == 0)
        reading->output = NULL;
    pool_open(&reading->pool);
    dataset_open(&reading->dataset, &reading->pool);
}

void reading_close(struct reading *reading)
{
    dataset_close(&reading->dataset);
    pool_close(&reading->pool);
}

int reading_run(const struct arguments *arguments, reading_action *act, struct error *error)
{
    struct reading reading;
    reading_open(&reading, arguments);
    const int status = load(&reading, arguments, error) < 0 ? -1 : act(&reading, error);
    reading_close(&reading);
    return status;
}

int reading_check_output(const struct reading *reading, const char *path, struct error *error)
{
    struct stat output;
    if (stat(path, &output) < 0 || !S_ISREG(output.st_mode))
        return file_check_writable(path, true, error);
    for (size_t i = 0; i < reading->dataset.inputs.count; i++) /* now without their labels */
        inputs_add(reading->inputs, reading->dataset.inputs.at[i]->path);
    if (inputs_spare(reading->inputs, path, error) < 0)
        return -1;

    /* A report or a figure can be made again; results, machines and experiments cannot. */
    json_t *data = file_read_json(path, DOCUMENT_MAX_BYTES, error);
    const bool precious = data || journal_recognise(path);
    json_decref(data);
    return file_check_writable(path, !precious || option_flag(reading->options, "force"), error);
}

int reading_format(const struct reading *reading, struct names formats, struct names extensions,
                   struct error *error)
{
    const int chosen = option_choice(reading->options, "format", formats);
    const char *dot = reading->output ? strrchr(reading->output, '.') : NULL;
    if (chosen >= 0 || !dot || strchr(dot, '/'))
        return chosen >= 0 ? chosen : 0;
    const int found = names_find(extensions, "extension", dot + 1, error);
    return found >= 0 ? found : error_context(error, "%s, with no --format", reading->output);
}

const struct table_format table_formats[] = {
    {"text", "txt", &markup_text},        {"csv", "csv", &markup_csv},
    {"markdown", "md", &markup_markdown}, {"latex", "tex", &markup_latex},
    {"html", "html", &markup_html},
};

const struct markup *reading_markup(const struct reading *reading, size_t count,
                                    struct error *error)
{
    const struct names names = {table_formats, count, sizeof *table_formats};
    const struct names extensions = {&table_formats->extension, count, sizeof *table_formats};
    const int format = reading_format(reading, names, extensions, error);
    return format < 0 ? NULL : table_formats[format].markup;
}

int reading_check_text(const char *option, const char *text, struct error *error)
{
    if (text && !text_is_utf8(text))
        return error_input(error, "--%s: the text is not UTF-8", option);
    return 0;
}

int reading_caption(const struct reading *reading, bool latex, struct caption *caption,
                    struct error *error)
{
    *caption = (struct caption){option_text(reading->options, "caption"),
                                option_text(reading->options, "label")};
    if ((caption->text || caption->label) && !latex)
        return error_input(error, "--%s is for LaTeX; give -o FILE.tex",
                           caption->text ? "caption" : "label");
    for (const char *letter = caption->label; letter && *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(":.-_", *letter))
            return error_input(error, "--label: '%s' may hold only letters, digits and :.-_",
                               caption->label);
    return reading_check_text("caption", caption->text, error);
}

void reading_warn(const struct reading *reading)
{
    const struct texts lines = section_list_warnings(&reading->dataset);
    for (size_t i = 0; i < lines.count; i++)
        command_warn("%s", lines.at[i]);
}
