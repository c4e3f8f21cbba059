#include "plots/canvas.h"

#include "common/text.h"
#include "plots/lettering.h"
#include "reports/markup.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLE_PT 20.0 /* the length of a line in a legend */
#define SAMPLE_GAP_PT 3.0
#define KEY_GAP_PT 6.0

/* A backtick would run a command, and @ a macro. */
static void quote(FILE *stream, const char *text, const char *percent)
{
    const char *const escapes[128] = {
        ['\\'] = "\\\\", ['"'] = "\\042", ['`'] = "\\140", ['@'] = "\\100", ['%'] = percent};
    fputc('"', stream);
    markup_escape(stream, text, SIZE_MAX, escapes);
    fputc('"', stream);
}

void canvas_quote(FILE *stream, const char *text)
{
    quote(stream, text, NULL);
}

/* gnuplot's SVG driver escapes neither "]]>" nor "&#x", which it takes for a character's code. */
static void escape_svg(FILE *stream, const char *text)
{
    for (const char *letter = text; *letter; letter++)
        if (text_starts(letter, "&#x") || (letter - text >= 2 && text_starts(letter - 2, "]]>")))
            fprintf(stream, "&#x%x;", (unsigned)*letter);
        else
            fputc(*letter, stream);
}

void canvas_string(const struct canvas *canvas, const char *text, bool tick)
{
    char *escaped = NULL;
    size_t length = 0;
    text = markup_typeset(canvas->pool, text);
    FILE *stream = memory_stream(&escaped, &length);
    if (canvas->tex)
        markup_latex.escape(stream, text);
    else if (canvas->svg)
        escape_svg(stream, text);
    else
        fputs(text, stream);
    memory_stream_close(stream);
    quote(canvas->stream, escaped, tick ? "%%" : NULL);
    free(escaped);
}

void canvas_label(const struct canvas *canvas, const char *text, double x, double y,
                  const char *how)
{
    fputs("set label ", canvas->stream);
    canvas_string(canvas, text, false);
    fprintf(canvas->stream, " at screen X(%.1f), Y(%.1f) %s front\n", x, y, how);
}

double canvas_paragraph(const struct canvas *canvas, const char *text, struct box box, bool centred)
{
    const struct texts lines = lettering_wrap(canvas->pool, text, box.width);
    for (size_t i = 0; i < lines.count; i++)
        canvas_label(canvas, lines.at[i], box.left + (centred ? box.width / 2 : 0),
                     box.top + ((double)i + 0.5) * LINE_PT, centred ? "center" : "left");
    return (double)lines.count * LINE_PT;
}

void canvas_line_style(const struct canvas *canvas, const struct style *style)
{
    static const char *const dashes[] = {[STROKE_SOLID] = "solid",
                                         [STROKE_DOTTED] = "(dot, gap)",
                                         [STROKE_DASHED] = "(dash, gap)",
                                         [STROKE_CHAIN] = "(2 * dash, gap, dot, gap)"};
    fprintf(canvas->stream, " linecolor rgb \"%s\" dashtype %s", style->colour,
            dashes[style->stroke]);
}

void canvas_point_style(const struct canvas *canvas, const struct style *style)
{
    /* Except in SVG, gnuplot's square and circle are larger than its other shapes. */
    const double size = canvas->svg         ? 1.2
                        : style->marker < 6 ? 0.95
                        : style->marker < 8 ? 1.05
                                            : 1.35;
    fprintf(canvas->stream,
            " linecolor rgb \"%s\" linewidth 0.7 pointtype %d pointsize %g * marker",
            style->darkness > 0 ? "#000000" : style->colour, style->marker, size);
}

double canvas_cell_density(const struct style *style)
{
    const long rgb = strtol(style->colour + 1, NULL, 16);
    const double lightness = (0.299 * (double)(rgb >> 16) + 0.587 * (double)(rgb >> 8 & 255) +
                              0.114 * (double)(rgb & 255)) /
                             255;
    return fmin(1, style->darkness / (1 - lightness));
}

void legend_add(struct pool *pool, struct legend *legend, const struct chart *chart)
{
    enum {
        MOST_KEYS = 64
    };
    for (size_t t = 0;
         chart->mark != MARK_BARS && t < chart->traces.count && legend->count < MOST_KEYS; t++) {
        size_t i = 0;
        while (i < legend->count && legend->at[i].trace->name != chart->traces.at[t].name)
            i++;
        if (i < legend->count)
            continue;
        const struct key key = {&chart->traces.at[t], chart->mark};
        POOL_APPEND(pool, *legend) = key;
        for (; i > 0 && legend->at[i - 1].trace->order > key.trace->order; i--)
            legend->at[i] = legend->at[i - 1];
        legend->at[i] = key;
    }
}

static void draw_sample(const struct canvas *canvas, const struct key *key, double x, double y)
{
    const struct style *style = &key->trace->style;
    if (key->mark == MARK_STACKS || key->mark == MARK_CELLS) {
        fprintf(canvas->stream,
                "set object rectangle from screen X(%.1f), Y(%.1f) to screen X(%.1f), Y(%.1f)"
                " fillcolor rgb \"%s\" fillstyle solid %g noborder\n",
                x + 3, y - 4, x + SAMPLE_PT - 3, y + 4, style->colour,
                key->mark == MARK_CELLS ? canvas_cell_density(style) : 1);
    } else if (key->mark != MARK_DOTS) {
        fprintf(canvas->stream,
                "set arrow from screen X(%.1f), Y(%.1f) to screen X(%.1f), Y(%.1f) nohead", x, y,
                x + SAMPLE_PT, y);
        canvas_line_style(canvas, style);
        fputc('\n', canvas->stream);
    }
    if (style->marker) {
        fprintf(canvas->stream, "set label \"\" at screen X(%.1f), Y(%.1f) front point",
                x + SAMPLE_PT / 2, y);
        canvas_point_style(canvas, style);
        fputc('\n', canvas->stream);
    }
}

/* The width of each column when the keys stand in `columns`, and that of all. */
static double measure_columns(struct legend legend, size_t columns, double *widths)
{
    double total = -KEY_GAP_PT;
    for (size_t column = 0; column < columns; column++) {
        widths[column] = 0;
        for (size_t i = column; i < legend.count; i += columns)
            widths[column] = fmax(widths[column], lettering_width_pt(legend.at[i].trace->name));
        widths[column] += SAMPLE_PT + SAMPLE_GAP_PT + KEY_GAP_PT;
        total += widths[column];
    }
    return total;
}

double legend_draw(const struct canvas *canvas, struct legend legend, struct box box)
{
    if (legend.count == 0)
        return 0;
    double *widths = POOL_NEW(canvas->pool, double, legend.count), width = INFINITY;
    size_t columns = legend.count;
    for (size_t rows = 1; rows <= legend.count && width > box.width; rows++) {
        columns = (legend.count + rows - 1) / rows;
        width = measure_columns(legend, columns, widths);
    }
    const double left = box.left + fmax(0, box.width - width) / 2;
    double x = left, top = box.top, bottom = top;
    for (size_t i = 0; i < legend.count; i++) {
        if (i % columns == 0) {
            x = left;
            top = bottom;
        }
        draw_sample(canvas, &legend.at[i], x, top + LINE_PT / 2);
        const double text_left = x + SAMPLE_PT + SAMPLE_GAP_PT;
        const struct box room = {text_left, top, .width = box.left + box.width - text_left};
        bottom =
            fmax(bottom, top + canvas_paragraph(canvas, legend.at[i].trace->name, room, false));
        x += widths[i % columns];
    }
    return bottom - box.top + 2;
}
