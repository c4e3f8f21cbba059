#include "plots/page.h"

#include "common/embedded.h"
#include "common/file.h"
#include "common/names.h"
#include "common/numbers.h"
#include "plots/charts.h"
#include "plots/gnuplot.h"
#include "reports/csv.h"
#include "reports/rates.h"
#include "reports/report.h"
#include "reports/sections.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PAGE_NAME "index.html"
#define CSV_NAME "results.csv"

#define BESIDE_PT 280.0 /* the width of a figure beside its table */

enum {
    MOST_BESIDE = 24, /* such figures; each costs a run of gnuplot */
};

typedef void section(struct writer *writer, const struct layout *layout);

struct page {
    const struct layout *layout;
    struct error *error;
    const char *trouble; /* why figures are missing, or NULL */
    struct illustration {
        struct figure figure;
        struct bytes svg;
    } overviews[LENGTH(figure_kinds)];
    size_t overview_count;
    struct texts contents; /* the headings so far */
};

/* False if the results have nothing for this kind, or gnuplot is in trouble. */
static bool illustrate(struct page *page, const struct figure_kind *kind,
                       const struct layout *layout, double width_pt, struct illustration *own)
{
    /* On a linear axis, or above a speed-up, a distant bound would flatten all the rest. */
    const bool bounded = kind->fill == charts_auto || kind->fill == charts_scaling;
    if (page->trouble ||
        figure_make(&own->figure, kind, layout, kind->overview, bounded, page->error) < 0)
        return false;
    if (layout != page->layout)
        own->figure.title = ""; /* which stands above it already */
    const struct picture picture = {&own->figure, &terminals[TERMINAL_SVG], .width_pt = width_pt};
    if (gnuplot_draw(&picture, &own->svg, page->error) < 0)
        page->trouble = page->error->text;
    return !page->trouble;
}

/* Draws each kind from `first` on that these results have something to show in. */
static void draw_overviews(struct page *page, const struct figure_kind *first)
{
    for (const struct figure_kind *kind = first; kind < figure_kinds + LENGTH(figure_kinds); kind++)
        if (kind->worthwhile && kind->worthwhile(page->layout))
            page->overview_count += illustrate(page, kind, page->layout, PAGE_PT,
                                               &page->overviews[page->overview_count]);
}

static void write_figure(struct writer *writer, const struct illustration *own)
{
    const char *svg = strstr(own->svg.at, "<svg");
    fprintf(writer->stream, "<figure>\n%s", svg ? svg : "");
    for (size_t i = 0; i < own->figure.warnings.count; i++)
        write_between(writer, "<p class=\"note\">", own->figure.warnings.at[i], "</p>\n");
    fputs("</figure>\n", writer->stream);
}

/* For the kinds that belong with a part of the page, and are not folded away. */
static void write_overview(struct writer *writer, const struct page *page,
                           void (*fill)(struct figure *figure))
{
    for (size_t i = 0; i < page->overview_count; i++)
        if (page->overviews[i].figure.kind->fill == fill) {
            fputs("<div class=\"wide\">\n", writer->stream);
            write_figure(writer, &page->overviews[i]);
            fputs("</div>\n", writer->stream);
        }
}

static void begin_part(struct writer *writer, struct page *page, const char *title)
{
    fprintf(writer->stream, "<h2 id=\"part-%zu\">", page->contents.count + 1);
    write_between(writer, "", title, "</h2>\n");
    POOL_APPEND(writer->pool, page->contents) = title;
}

/* Writes a section under its own heading, if it has anything to say. */
static void write_part(struct writer *writer, struct page *page, section *write)
{
    char *text = NULL;
    size_t length = 0;
    struct writer own = {&markup_html, memory_stream(&text, &length), writer->pool, .bare = true};
    write(&own, page->layout);
    memory_stream_close(own.stream);
    if (length > 0)
        begin_part(writer, page, own.heading);
    for (size_t i = 0; i < own.gist.count; i++)
        POOL_APPEND(writer->pool, writer->gist) = own.gist.at[i];
    fwrite(text, 1, length, writer->stream);
    free(text);
}

static void write_folded(struct writer *writer, const char *title, section *const *sections,
                         const struct layout *layout)
{
    write_between(writer, "<details><summary>", title, "</summary>\n");
    for (; *sections; sections++)
        (*sections)(writer, layout);
    fputs("</details>\n", writer->stream);
}

/* A stream is known by its bandwidth, and anything else by its time. */
static const struct figure_kind *kind_beside(const struct panel *panel)
{
    const bool stream = rate_is_stream(panel->records.at[0]) && panel->axis == FIELD_BYTES;
    return &figure_kinds[stream ? names_index(NAMES(figure_kinds), "bandwidth") : 0];
}

/* A panel with no figure is folded away whole. */
static void write_panel(struct writer *writer, struct page *page, const struct panel *panel,
                        bool shown)
{
    static section *const details[] = {section_findings, section_ranked_times, section_winners,
                                       section_details, NULL};
    const struct layout layout = panel_layout(page->layout, panel);
    struct illustration own;
    write_between(writer, shown ? "<h3>" : "<details><summary>", panel->heading,
                  shown ? "</h3>\n" : "</summary>\n");
    fputs("<div class=\"pair\">\n", writer->stream);
    if (shown && illustrate(page, kind_beside(panel), &layout, BESIDE_PT, &own))
        write_figure(writer, &own);
    fputs("<div>\n", writer->stream);
    section_times(writer, &layout);
    write_folded(writer, "Findings, winners and details", details, &layout);
    fputs(shown ? "</div></div>\n" : "</div></div></details>\n", writer->stream);
}

static bool is_of(const struct panel *panel, const struct record *record)
{
    return record_compare(panel->records.at[0], record, FIELD(FIELD_COLLECTIVE)) == 0;
}

/* Where a collective has too many panels, an even spread of them is shown. */
static void write_collectives(struct writer *writer, struct page *page)
{
    const struct layout *layout = page->layout;
    const struct panels panels = panels_best(layout, layout->view.axis);
    const struct groups groups =
        records_group(layout->pool, layout->records, FIELD(FIELD_COLLECTIVE));
    for (const struct records *group = groups.at; group < groups.at + groups.count; group++) {
        const size_t quota = groups.count < MOST_BESIDE ? MOST_BESIDE / groups.count
                                                        : group - groups.at < MOST_BESIDE;
        struct panels own = {0};
        for (size_t i = 0; i < panels.count; i++)
            if (is_of(&panels.at[i], group->at[0]))
                POOL_APPEND(layout->pool, own) = panels.at[i];
        begin_part(writer, page,
                   layout_rename(layout, record_text(group->at[0], FIELD_COLLECTIVE)));
        if (record_is(group->at[0], FIELD_COLLECTIVE, "pairs"))
            write_overview(writer, page, charts_matrix);
        for (size_t i = 0; i < own.count; i++)
            write_panel(writer, page, &own.at[i],
                        i * quota / own.count != (i + 1) * quota / own.count);
    }
}

static void write_overviews(struct writer *writer, struct page *page)
{
    bool begun = false;
    for (const struct illustration *own = page->overviews;
         own < page->overviews + page->overview_count; own++) {
        const struct figure_kind *kind = own->figure.kind;
        if (kind->fill == charts_auto || kind->fill == charts_program ||
            kind->fill == charts_matrix)
            continue;
        if (!begun)
            begin_part(writer, page, "More figures");
        begun = true;
        write_between(writer, "<details class=\"wide\"><summary>", kind->caption, "</summary>\n");
        write_figure(writer, own);
        fputs("</details>\n", writer->stream);
    }
}

/* All that follows the list of contents. */
static void write_parts(struct writer *writer, struct page *page)
{
    write_part(writer, page, section_break_even);
    write_collectives(writer, page);
    write_part(writer, page, section_model_error);
    write_part(writer, page, section_assumptions);
    write_overviews(writer, page);
    begin_part(writer, page, "Method");
    write_folded(writer, "How the times were got", (section *const[]){section_method, NULL},
                 page->layout);
    write_folded(writer, "Environment and machines", (section *const[]){section_environment, NULL},
                 page->layout);
}

static void write_opening(struct writer *writer, const struct page *page)
{
    fprintf(writer->stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>collbench report</title>\n<style>\n%s</style>\n</head>\n"
            "<body>\n<h1>collbench report</h1>\n<div class=\"summary\">\n",
            embedded_text("plots/styles/page.css"));
    section_profile(writer, page->layout);
    section_forecast(writer, page->layout);
    write_overview(writer, page, charts_program);
    fputs("<div class=\"verdicts\">\n", writer->stream);
    section_summary(writer, page->layout);
    fputs("</div>\n", writer->stream);
    section_suspects(writer, page->layout);
    fputs("</div>\n<div class=\"warnings\">\n", writer->stream);
    section_warnings(writer, page->layout);
    if (page->trouble)
        write_between(writer, "<ul><li>Figures are missing: ", page->trouble, ".</li></ul>\n");
    fputs("</div>\n<nav><b>Contents</b>\n", writer->stream);
    for (size_t i = 0; i < page->contents.count; i++) {
        fprintf(writer->stream, "<a href=\"#part-%zu\">", i + 1);
        write_between(writer, "", page->contents.at[i], "</a>\n");
    }
    fputs("</nav>\n", writer->stream);
}

static int write_page(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    struct page *page = *(struct page *const *)context;
    char *parts = NULL;
    size_t length = 0;
    struct writer writer = {&markup_html, memory_stream(&parts, &length), page->layout->pool,
                            .bare = true};
    write_parts(&writer, page);
    memory_stream_close(writer.stream);
    writer.stream = stream;
    write_opening(&writer, page);
    fwrite(parts, 1, length, stream);
    free(parts);
    fputs("</body>\n</html>\n", stream);
    return 0;
}

static int publish(const char *path, struct page *page, struct error *error)
{
    return file_write(path, write_page, &page, error) < 0 ? -1 : page->trouble != NULL;
}

int page_write(const char *path, const struct layout *layout, struct error *error)
{
    struct page page = {layout, .error = error};
    draw_overviews(&page, figure_kinds + 1); /* the first is drawn panel by panel */
    return publish(path, &page, error);
}

static const char *figure_path(struct pool *pool, const char *directory,
                               const struct figure_kind *kind, const char *extension)
{
    return pool_format(pool, "%s/%s.%s", directory, kind == figure_kinds ? "time" : kind->name,
                       extension);
}

struct texts page_directory_files(struct pool *pool, const char *directory)
{
    struct texts paths = {0};
    texts_add(pool, &paths, "%s/" PAGE_NAME, directory);
    texts_add(pool, &paths, "%s/" CSV_NAME, directory);
    for (const struct figure_kind *kind = figure_kinds; kind < figure_kinds + LENGTH(figure_kinds);
         kind++)
        if (kind->worthwhile) {
            texts_add(pool, &paths, "%s", figure_path(pool, directory, kind, "svg"));
            texts_add(pool, &paths, "%s", figure_path(pool, directory, kind, "pdf"));
        }
    return paths;
}

struct destination {
    const char *directory;
    reversal_finder *find_reversals;
};

static int fill_directory(const struct layout *plain, const void *context, struct error *error)
{
    const struct destination *destination = context;
    struct layout completed = *plain, *layout = &completed;
    completed.find_reversals = destination->find_reversals;
    struct pool *pool = layout->pool;
    const char *directory = destination->directory;
    struct page page = {layout, .error = error};
    draw_overviews(&page, figure_kinds);
    if (file_write(pool_format(pool, "%s/" CSV_NAME, directory), csv_write_results, layout, error) <
        0)
        return -1;
    const int status = publish(pool_format(pool, "%s/" PAGE_NAME, directory), &page, error);
    for (size_t i = 0; status >= 0 && i < page.overview_count; i++) {
        const struct illustration *own = &page.overviews[i];
        const struct picture picture = {&own->figure, &terminals[TERMINAL_PDF],
                                        .width_pt = PAGE_PT};
        if (file_write(figure_path(pool, directory, own->figure.kind, "svg"), bytes_write,
                       &own->svg, error) < 0 ||
            gnuplot_write(&picture, figure_path(pool, directory, own->figure.kind, "pdf"), error) <
                0)
            return -1;
    }
    return status;
}

int page_write_directory(const char *directory, json_t *document, reversal_finder *find_reversals,
                         struct error *error)
{
    if (mkdir(directory, ACCESSPERMS) < 0 && errno != EEXIST)
        return error_set(error, "cannot make the directory %s: %s", directory, strerror(errno));
    return report_document(document, fill_directory,
                           &(struct destination){directory, find_reversals}, error);
}
