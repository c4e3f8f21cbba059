#include "plots/drawing.h"

#include "plots/lettering.h"

#include <math.h>

#define BELOW_PT (2 * LINE_PT + 5) /* for the ticks and the title of the x axis */
#define Y_TITLE_PT (LINE_PT + 9)
#define TALLEST_MAP_PT 230.0
#define BAR_PT 8.0
#define ROW_GAP_PT 4.0
#define CELL_PT 19.0 /* the height that holds a marker and a margin */
#define CELL_GAP_PT 1.0
#define EDGE_PT 4.0

static bool has_rows(const struct chart *chart)
{
    return chart->mark == MARK_BARS || chart->mark == MARK_STACKS;
}

static double row_height_pt(struct pool *pool, const struct chart *chart, double width_pt)
{
    double lines = 1;
    for (size_t i = 0; i < chart->y.own.count; i++)
        lines = fmax(
            lines,
            (double)lettering_wrap(pool, chart->y.own.at[i].label, width_pt - 4 * EDGE_PT).count);
    return lines * LINE_PT + BAR_PT + ROW_GAP_PT;
}

double drawing_height_pt(struct pool *pool, const struct chart *chart, double width_pt,
                         double frame_pt)
{
    const double rows = (double)chart->y.own.count;
    if (has_rows(chart))
        return BELOW_PT + rows * row_height_pt(pool, chart, width_pt);
    if (chart->mark == MARK_CELLS)
        return BELOW_PT + fmax(26, fmin(rows * CELL_PT, TALLEST_MAP_PT));
    const double aspect = chart->mark == MARK_DOTS ? 0.7 : 0.52;
    return BELOW_PT + fmin(fmax(100, width_pt * aspect), frame_pt);
}

static struct ticks y_ticks(struct pool *pool, const struct chart *chart, double height_pt)
{
    const struct axis y = axis_padded(chart->y);
    return y.title ? axis_ticks(pool, &y, height_pt - BELOW_PT, false) : (struct ticks){0};
}

static double indent_pt(struct ticks y, double width_pt)
{
    double indent = 2 * EDGE_PT;
    for (size_t i = 0; i < y.count; i++)
        indent = fmax(indent, Y_TITLE_PT + fmin(lettering_width_pt(y.at[i].label), width_pt / 2));
    return indent;
}

double drawing_indent_pt(struct pool *pool, const struct chart *chart, double width_pt)
{
    return indent_pt(
        y_ticks(pool, chart, drawing_height_pt(pool, chart, width_pt, TALLEST_FRAME_PT)), width_pt);
}

/* A chart in its place. */
struct drawing {
    const struct canvas *canvas;
    FILE *stream;
    const struct chart *chart;
    size_t number;
    struct axis x, y; /* padded */
    struct box frame; /* inside the axes */
    double width_pt;  /* with the axes */
    bool cell_texts;  /* there is room for them */
};

static void write_axis(const struct drawing *drawing, char name, const struct axis *axis,
                       struct ticks ticks)
{
    const bool downward = name == 'y' && has_rows(drawing->chart);
    fprintf(drawing->stream, "set %crange [%.12g:%.12g]\n", name, downward ? axis->high : axis->low,
            downward ? axis->low : axis->high);
    if (axis_is_logarithmic(axis))
        fprintf(drawing->stream, "set logscale %c\n", name);
    fprintf(drawing->stream, "set %ctics (", name);
    for (size_t i = 0; i < ticks.count; i++) {
        fputs(i ? ", " : "", drawing->stream);
        canvas_string(drawing->canvas, ticks.at[i].label, true);
        fprintf(drawing->stream, " %.12g", ticks.at[i].value);
    }
    /* gnuplot would fill an empty list by itself. */
    fputs(ticks.count ? ")\n" : "\"\" -1)\n", drawing->stream);
}

/* Fits the frame into `box`, leaving room for the labels of the ticks, and writes the axes. */
static void write_frame(struct drawing *drawing, struct box box)
{
    const struct chart *chart = drawing->chart;
    struct pool *pool = drawing->canvas->pool;
    struct box *frame = &drawing->frame;
    const struct ticks y = y_ticks(pool, chart, box.height);
    *frame =
        (struct box){box.left + indent_pt(y, box.width), box.top, .height = box.height - BELOW_PT};
    frame->width = box.left + box.width - EDGE_PT - frame->left;
    struct ticks x = axis_ticks(pool, &drawing->x, frame->width, true);
    if (x.count) { /* the last label may reach past the frame */
        const struct tick *last = &x.at[x.count - 1];
        const double room = frame->width * (1 - axis_share(&drawing->x, last->value)) + EDGE_PT;
        frame->width -=
            fmin(fmax(0, lettering_width_pt(last->label) / 2 + 2 - room), frame->width / 2);
        x = axis_ticks(pool, &drawing->x, frame->width, true);
    }
    fprintf(drawing->stream,
            "set lmargin at screen X(%.1f); set rmargin at screen X(%.1f)\n"
            "set tmargin at screen Y(%.1f); set bmargin at screen Y(%.1f)\n"
            "unset logscale; unset grid; set border %d\n",
            frame->left, frame->left + frame->width, frame->top, frame->top + frame->height,
            chart->mark == MARK_CELLS ? 0 : 3);
    write_axis(drawing, 'x', &drawing->x, x);
    write_axis(drawing, 'y', &drawing->y, y);
    if (chart->mark != MARK_CELLS && !has_rows(chart))
        fputs("set grid xtics ytics back linestyle 90\n", drawing->stream);
    canvas_label(drawing->canvas, chart->x.title, frame->left + frame->width / 2,
                 box.top + box.height - LINE_PT / 2 - 1, "center");
    if (chart->y.title)
        canvas_label(drawing->canvas, chart->y.title, box.left + LINE_PT / 2 + 1,
                     frame->top + frame->height / 2, "center rotate");
}

static void write_data(const struct drawing *drawing)
{
    const struct traces traces = drawing->chart->traces;
    for (size_t t = 0; t < traces.count; t++) {
        fprintf(drawing->stream, "$chart%zu_%zu << END\n", drawing->number, t + 1);
        for (size_t i = 0; i < traces.at[t].points.count; i++) {
            const struct point *point = &traces.at[t].points.at[i];
            const double middle = drawing->chart->mark == MARK_LINES ? point->y : point->x;
            fprintf(drawing->stream, "%.12g %.12g %.12g %.12g\n", point->x, point->y,
                    isnan(point->low) ? middle : point->low,
                    isnan(point->high) ? middle : point->high);
        }
        fputs("END\n", drawing->stream);
    }
}

bool drawing_has_cell_texts(struct pool *pool, const struct chart *chart, double width_pt)
{
    double widest = 0;
    for (size_t t = 0; t < chart->traces.count; t++)
        for (size_t i = 0; i < chart->traces.at[t].points.count; i++)
            if (chart->traces.at[t].points.at[i].text)
                widest = fmax(widest, lettering_width_pt(chart->traces.at[t].points.at[i].text));
    const double left = drawing_indent_pt(pool, chart, width_pt);
    return chart->mark == MARK_CELLS && widest > 0 &&
           (widest + 1) * (double)chart->x.own.count < width_pt - left - EDGE_PT &&
           CELL_PT * (double)chart->y.own.count <= TALLEST_MAP_PT;
}

static void write_texts(const struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;
    const struct box *frame = &drawing->frame;
    for (size_t i = 0; has_rows(chart) && i < chart->y.own.count; i++) {
        const double bottom = frame->top + frame->height * axis_share(&drawing->y, (double)i + 0.5);
        struct box room = {frame->left + 2, bottom - ROW_GAP_PT - BAR_PT - 0.5,
                           .width = drawing->width_pt - 4 * EDGE_PT};
        room.top -= LINE_PT * (double)lettering_wrap(drawing->canvas->pool,
                                                     chart->y.own.at[i].label, room.width)
                                  .count;
        canvas_paragraph(drawing->canvas, chart->y.own.at[i].label, room, false);
    }
    for (size_t t = 0; t < chart->traces.count; t++)
        for (size_t i = 0; i < chart->traces.at[t].points.count; i++) {
            const struct point *point = &chart->traces.at[t].points.at[i];
            const double x = frame->left + frame->width * axis_share(&drawing->x, point->x);
            const double y = frame->top + frame->height * (1 - axis_share(&drawing->y, point->y));
            if (point->text && drawing->cell_texts)
                canvas_label(drawing->canvas, point->text, x,
                             y + (chart->traces.at[t].style.marker ? 4 : 0), "center");
            if (*point->sign)
                canvas_label(drawing->canvas, point->sign,
                             x + (chart->mark == MARK_CELLS ? 4.5 : -3.5),
                             y - (drawing->cell_texts         ? 4
                                  : chart->mark == MARK_CELLS ? 0
                                                              : 3),
                             pool_format(drawing->canvas->pool, "center textcolor rgb \"%s\"",
                                         chart->traces.at[t].style.colour));
        }
}

/* A height on the page, on a y axis of places. */
static double in_rows(const struct drawing *drawing, double height_pt)
{
    return height_pt * (drawing->y.high - drawing->y.low) / drawing->frame.height;
}

/* From a cell's middle to its edge, in places. Gaps between small cells would show as stripes. */
static double cell_reach(const struct axis *axis, double length_pt)
{
    const double cell_pt = length_pt / (double)axis->own.count;
    return cell_pt < LINE_PT ? 0.5 : 0.5 - CELL_GAP_PT / 2 / cell_pt;
}

/* Begins one more element of the plot command, from a trace's data. */
static void begin_element(const struct drawing *drawing, size_t trace, const char *using)
{
    fprintf(drawing->stream, ", \\\n  $chart%zu_%zu using %s", drawing->number, trace + 1, using);
}

/* What lies under all lines and markers: a band, a bar or a cell. */
static void write_area(const struct drawing *drawing, size_t t)
{
    const struct chart *chart = drawing->chart;
    const struct style *style = &chart->traces.at[t].style;
    struct pool *pool = drawing->canvas->pool;
    if (chart->mark == MARK_LINES && chart->traces.at[t].points.count > 1) {
        begin_element(drawing, t,
                      "1:3:4 with filledcurves fillstyle transparent solid 0.2 noborder");
    } else if (chart->mark == MARK_CELLS) {
        const double x = cell_reach(&chart->x, drawing->frame.width);
        const double y = cell_reach(&chart->y, drawing->frame.height);
        begin_element(drawing, t,
                      pool_format(pool,
                                  "1:2:($3-%.3f):($4+%.3f):($2-%.3f):($2+%.3f) with boxxyerror "
                                  "fillstyle solid %g noborder",
                                  x, x, y, y, canvas_cell_density(style)));
    } else if (has_rows(chart)) {
        const char *fill = chart->mark == MARK_STACKS      ? "1 noborder"
                           : style->stroke == STROKE_SOLID ? "0.6 border"
                                                           : "0.2 border";
        begin_element(
            drawing, t,
            pool_format(
                pool, "1:2:%s:($2%+.3f):($2%+.3f) with boxxyerror fillstyle solid %s linewidth 0.7",
                chart->mark == MARK_STACKS ? "3:4" : "(0):1",
                0.5 - in_rows(drawing, BAR_PT + ROW_GAP_PT), 0.5 - in_rows(drawing, ROW_GAP_PT),
                fill));
    } else {
        return;
    }
    canvas_line_style(drawing->canvas, style);
}

static void write_strokes(const struct drawing *drawing, size_t t)
{
    const struct chart *chart = drawing->chart;
    const struct chart_trace *trace = &chart->traces.at[t];
    struct pool *pool = drawing->canvas->pool;
    const size_t count = trace->points.count;
    if (chart->mark == MARK_CURVES || (chart->mark == MARK_LINES && count > 1)) {
        begin_element(drawing, t, "1:2 with lines");
        canvas_line_style(drawing->canvas, &trace->style);
    } else if (chart->mark != MARK_CELLS && chart->mark != MARK_STACKS) {
        begin_element(drawing, t,
                      chart->mark == MARK_LINES
                          ? "1:3:(0):($4-$3)"
                          : pool_format(pool, "3:($2%+.3f):($4-$3):(0)",
                                        chart->mark == MARK_BARS
                                            ? 0.5 - in_rows(drawing, ROW_GAP_PT + BAR_PT / 2)
                                            : 0));
        fprintf(drawing->stream, " with vectors nohead linewidth 0.7 linecolor rgb \"%s\"",
                chart->mark == MARK_BARS ? "#000000" : trace->style.colour);
    }
    if (has_rows(chart) || !trace->style.marker)
        return;

    /* Markers that would crowd are thinned, unless each stands for a result by itself. */
    const double room = chart->mark == MARK_CURVES  ? 5
                        : chart->mark == MARK_LINES ? drawing->frame.width / 5
                                                    : INFINITY;
    const double lift = drawing->cell_texts ? in_rows(drawing, 4.5) : 0;
    begin_element(drawing, t,
                  pool_format(pool, "1:($2+%.3g) every %.0f with points", lift,
                              fmax(1, ceil((double)count / room))));
    canvas_point_style(drawing->canvas, &trace->style);
}

void drawing_write(const struct canvas *canvas, const struct chart *chart, size_t number,
                   struct box box)
{
    struct drawing drawing = {canvas,
                              canvas->stream,
                              chart,
                              number,
                              axis_padded(chart->x),
                              axis_padded(chart->y),
                              .width_pt = box.width};
    fprintf(canvas->stream,
            "\n# Chart %zu. Columns: x, y, and the ends of the interval. Times are in ns.\n",
            number);
    write_data(&drawing);
    if (has_rows(chart))
        box.height = drawing_height_pt(canvas->pool, chart, box.width, TALLEST_FRAME_PT);
    write_frame(&drawing, box);
    drawing.cell_texts = drawing_has_cell_texts(canvas->pool, chart, box.width);
    write_texts(&drawing);
    fputs(chart->mark == MARK_DOTS
              ? "plot '+' using 1:($1*0.8):($1*1.2) with filledcurves fillstyle transparent solid "
                "0.25 noborder linestyle 91, x linestyle 91"
          : chart->unity ? "plot 1 linestyle 91"
                         : "plot NaN",
          canvas->stream);
    for (size_t t = 0; t < chart->traces.count; t++)
        write_area(&drawing, t);
    for (size_t t = 0; t < chart->traces.count; t++)
        write_strokes(&drawing, t);
    fputs("\nunset label; unset arrow; unset object\n", canvas->stream);
}
