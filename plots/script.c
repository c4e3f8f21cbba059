#include "plots/script.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "plots/drawing.h"
#include "plots/lettering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_CHART_PT 160.0
#define MARGIN_PT 3.0
#define PAPER_PT 610.0 /* the text of an ACM page is 626 pt tall, and a caption needs a line */
#define LEAST_FRAME_PT 64.0
#define MOST_STRETCH 1.4 /* of a chart, to match a taller neighbour */

enum {
    MOST_SHARED_KEYS = 6, /* beyond the markers, charts of other series have their own legends */
    MOST_PIXELS = 32767,  /* cairo's limit */
};

const struct terminal terminals[] = {
    [TERMINAL_SVG] = {.name = "svg",
                      .driver = "svg",
                      .options = "font \"Helvetica,10.67\" linewidth 1.2 background \"#ffffff\"",
                      .units_per_pt = 96.0 / 72,
                      .unit = "",
                      .marker = 0.45,
                      .dash = 6,
                      .lift = 0.55,
                      .ending = "</svg>"},
    [TERMINAL_PDF] = {.name = "pdf",
                      .driver = "pdfcairo",
                      .options = "font \"Helvetica,12\" linewidth 1.8",
                      .units_per_pt = 1.0 / 72,
                      .unit = "in",
                      .marker = 0.5,
                      .dash = 9,
                      .lift = 0.35,
                      .ending = "%%EOF"},
    [TERMINAL_PNG] = {.name = "png",
                      .driver = "pngcairo",
                      .options = "font \"Helvetica,25\" linewidth 3.75",
                      .units_per_pt = 300.0 / 72,
                      .unit = "",
                      .marker = 2,
                      .dash = 12,
                      .lift = 0.35,
                      .ending = "IEND"},
    [TERMINAL_TEX] = {.name = "tex",
                      .driver = "cairolatex pdf",
                      .options =
                          "font \",8\" header \"\\\\fontsize{8}{10}\\\\selectfont\" linewidth 3.6",
                      .units_per_pt = 1.0 / 72,
                      .unit = "in",
                      .marker = 0.5,
                      .dash = 9,
                      .ending = "%%EOF",
                      .tex = true},
};

/* Maps need the width; four charts make a square. */
static size_t count_columns(const struct picture *picture)
{
    const struct figure *figure = picture->figure;
    double least = LEAST_CHART_PT;
    for (const struct chart *chart = figure->charts.at;
         chart < figure->charts.at + figure->charts.count; chart++)
        if (chart->mark == MARK_CELLS)
            least = fmax(least, 45 + 24 * (double)chart->x.own.count);
    const double count = (double)figure->charts.count;
    const double rows = ceil(count / fmax(1, floor(picture->width_pt / least)));
    return (size_t)ceil(count / rows);
}

/* Over the middle of the frame, if it fits there. Returns the height that it took. */
static double write_title(const struct canvas *canvas, const struct chart *chart, struct box box)
{
    const double width_pt = box.width - 2 * MARGIN_PT;
    const double spare_pt = fmax(0, width_pt - lettering_width_pt(chart->title));
    const double shift_pt = fmin(spare_pt, drawing_indent_pt(canvas->pool, chart, box.width));
    const struct box room = {box.left + MARGIN_PT + shift_pt, box.top,
                             .width = width_pt - shift_pt};
    return canvas_paragraph(canvas, chart->title, room, true);
}

/* Writes the titles and legends of one row of charts, and finds each chart's box under them. The
 * height of `cell` is that of the tallest frame. */
static double arrange_row(const struct canvas *canvas, const struct chart *charts, size_t count,
                          struct box cell, bool own_legends, struct box *boxes)
{
    double titles = 0, legends = 0;
    for (size_t i = 0; i < count; i++) {
        boxes[i] = (struct box){cell.left + (double)i * cell.width, cell.top, .width = cell.width};
        titles = fmax(titles, write_title(canvas, &charts[i], boxes[i]));
    }
    for (size_t i = 0; own_legends && i < count; i++) {
        struct legend legend = {0};
        legend_add(canvas->pool, &legend, &charts[i]);
        const struct box room = {boxes[i].left + MARGIN_PT, cell.top + titles + 1,
                                 .width = cell.width - 2 * MARGIN_PT};
        legends = fmax(legends, legend_draw(canvas, legend, room));
    }
    /* Charts line up under the longest legend, but bars have none and can use that room. */
    double bottom = 0;
    for (size_t i = 0; i < count; i++) {
        boxes[i].top += titles + (charts[i].mark == MARK_BARS ? 0 : legends) + 4;
        boxes[i].height = drawing_height_pt(canvas->pool, &charts[i], cell.width, cell.height);
        bottom = fmax(bottom, boxes[i].top + boxes[i].height);
    }
    for (size_t i = 0; i < count; i++)
        boxes[i].height = fmin(bottom - boxes[i].top, MOST_STRETCH * boxes[i].height);
    return bottom - cell.top;
}

/* A sentence joins the line of the one before if it fits. Returns the height that they took. */
static double write_notes(const struct canvas *canvas, struct texts notes, struct box box)
{
    const double top = box.top;
    for (size_t i = 0; i < notes.count;) {
        const char *line = notes.at[i++];
        for (; i < notes.count && line[strlen(line) - 1] == '.'; i++) {
            const char *longer = pool_format(canvas->pool, "%s %s", line, notes.at[i]);
            if (lettering_width_pt(longer) > box.width)
                break;
            line = longer;
        }
        box.top += canvas_paragraph(canvas, line, box, false);
    }
    return box.top - top;
}

/* Writes all that stands around the charts, finds their boxes, and returns the figure's height. */
static double arrange(const struct canvas *canvas, const struct picture *picture, double frame_pt,
                      struct box *boxes)
{
    const struct figure *figure = picture->figure;
    struct box rest = {MARGIN_PT, MARGIN_PT, .width = picture->width_pt - 2 * MARGIN_PT};
    if (picture->title)
        rest.top += canvas_paragraph(canvas, picture->title, rest, true) + MARGIN_PT;
    rest.top += canvas_paragraph(canvas, figure->title, rest, true) + 1;
    struct legend legend = {0};
    size_t most_traces = 0;
    for (size_t i = 0; i < figure->charts.count; i++) {
        legend_add(canvas->pool, &legend, &figure->charts.at[i]);
        most_traces =
            (size_t)larger((int64_t)most_traces, (int64_t)figure->charts.at[i].traces.count);
    }
    const bool own_legends = legend.count > MOST_SHARED_KEYS && legend.count > most_traces;
    if (!own_legends)
        rest.top += legend_draw(canvas, legend, rest);
    if (figure->charts.count > 1)
        rest.top += MARGIN_PT;

    const size_t columns = count_columns(picture);
    for (size_t first = 0; first < figure->charts.count; first += columns) {
        const size_t count =
            (size_t)smaller((int64_t)columns, (int64_t)(figure->charts.count - first));
        const struct box cell = {0, rest.top + (first ? 2 * MARGIN_PT : 0),
                                 picture->width_pt / (double)columns, frame_pt};
        rest.top = cell.top + arrange_row(canvas, figure->charts.at + first, count, cell,
                                          own_legends, boxes + first);
    }
    struct texts notes = {0};
    for (size_t i = 0; i < figure->notes.count; i++)
        POOL_APPEND(canvas->pool, notes) = figure->notes.at[i];
    for (size_t i = 0; figure->cell_note && i < figure->charts.count; i++)
        if (drawing_has_cell_texts(canvas->pool, &figure->charts.at[i], boxes[i].width))
            texts_intern(canvas->pool, &notes, figure->cell_note);
    rest.top += write_notes(canvas, notes, rest);
    return ceil(rest.top + MARGIN_PT);
}

/* The tallest frames with which the figure fits a page, unless none would. */
static double choose_frame_pt(const struct picture *picture, struct box *boxes)
{
    char *text = NULL;
    size_t length = 0;
    const struct canvas trial = {memory_stream(&text, &length), .pool = picture->figure->pool};
    double frame_pt = TALLEST_FRAME_PT;
    while (frame_pt >= LEAST_FRAME_PT && arrange(&trial, picture, frame_pt, boxes) > PAPER_PT)
        frame_pt *= 0.9;
    memory_stream_close(trial.stream);
    free(text);
    return frame_pt >= LEAST_FRAME_PT ? frame_pt : TALLEST_FRAME_PT;
}

static void write_preamble(FILE *stream, const struct picture *picture, double height_pt,
                           const char *output)
{
    const struct terminal *terminal = picture->terminal;
    fprintf(stream,
            "# Made by collbench. X and Y give a place in points from the top left corner.\n"
            "width = %.1f; height = %.1f; X(pt) = pt / width; Y(pt) = 1 - pt / height\n"
            "marker = %g; dash = %g; dot = dash / 4.0; gap = dash / 2.0; lift = %g\n"
            "set encoding utf8\n",
            picture->width_pt, height_pt, terminal->marker, terminal->dash, terminal->lift);
    fprintf(stream, "set terminal %s size (width * %.17g) %s, (height * %.17g) %s %s%s\n",
            terminal->driver, terminal->units_per_pt, terminal->unit, terminal->units_per_pt,
            terminal->unit, terminal->options, terminal->tex ? "" : " noenhanced");
    if (output) {
        fputs("set output ", stream);
        canvas_quote(stream, output);
        fputc('\n', stream);
    }
    fprintf(stream, "%sset multiplot\n\n", embedded_text("plots/styles/figure.gp"));
}

int script_write(FILE *stream, const struct picture *picture, const char *output,
                 struct error *error)
{
    /* The height must be written first, and is known last. */
    const struct figure *figure = picture->figure;
    struct box *boxes = POOL_NEW(figure->pool, struct box, figure->charts.count);
    char *surroundings = NULL;
    size_t length = 0;
    struct canvas canvas = {memory_stream(&surroundings, &length), figure->pool,
                            picture->terminal->tex, picture->terminal == &terminals[TERMINAL_SVG]};
    const double height_pt = arrange(&canvas, picture, choose_frame_pt(picture, boxes), boxes);
    memory_stream_close(canvas.stream);
    write_preamble(stream, picture, height_pt, output);
    fwrite(surroundings, 1, length, stream);
    free(surroundings);
    if (picture->terminal == &terminals[TERMINAL_PNG] &&
        height_pt * picture->terminal->units_per_pt > MOST_PIXELS)
        return error_input(error,
                           "%zu panels at this width are too tall for PNG; choose among them "
                           "with --where, or give a wider --size, or write PDF or SVG",
                           figure->charts.count);
    /* LaTeX would cut off the last panels, the notes and the caption, and still make a PDF. */
    if (picture->terminal->tex && height_pt > PAPER_PT)
        return error_input(error, "the figure is too tall for a page; choose among its panels with "
                                  "--where, or give a wider --size");

    canvas.stream = stream;
    for (size_t i = 0; i < figure->charts.count; i++)
        drawing_write(&canvas, &figure->charts.at[i], i + 1, boxes[i]);
    fputs("unset multiplot\nunset output\n", stream);
    return 0;
}
