/* LaTeX, with booktabs. */
#include "common/numbers.h"
#include "common/text.h"
#include "reports/markup.h"

#include <ctype.h>
#include <string.h>

/* A digit of Computer Modern at \footnotesize; most letters are narrower. */
#define LETTER_PT 4.25

enum {
    FLOATS_AT_ONCE = 12, /* LaTeX stops when too many are waiting for a page */
    COLUMN_LETTERS = 57, /* in one column of an ACM or IEEE paper, with the gaps */
    PAGE_LETTERS = 119,  /* across both */
    COLUMN_WRAP = 22,    /* words that would be narrower in a column go across the page instead */
    PAGE_WRAP = 12,
};

/* The letters and signs of formulas, on which pdflatex stops unless they are commands. */
static const char *const symbols[][2] = {
    {"\u03b1", "\\alpha"},   {"\u03b2", "\\beta"},  {"\u03b3", "\\gamma"},  {"\u03b4", "\\delta"},
    {"\u03b5", "\\epsilon"}, {"\u03b7", "\\eta"},   {"\u03b8", "\\theta"},  {"\u03ba", "\\kappa"},
    {"\u03bb", "\\lambda"},  {"\u03bc", "\\mu"},    {"\u03bd", "\\nu"},     {"\u03c0", "\\pi"},
    {"\u03c1", "\\rho"},     {"\u03c3", "\\sigma"}, {"\u03c4", "\\tau"},    {"\u03c6", "\\phi"},
    {"\u03c9", "\\omega"},   {"\u0394", "\\Delta"}, {"\u03a3", "\\Sigma"},  {"\u03a9", "\\Omega"},
    {"\u2264", "\\leq"},     {"\u2265", "\\geq"},   {"\u2248", "\\approx"}, {"\u2260", "\\neq"},
    {"\u221e", "\\infty"},   {"\u2212", "-"},
};

static void escape(FILE *stream, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\textbackslash{}",
        ['{'] = "\\{",
        ['}'] = "\\}",
        ['$'] = "\\$",
        ['&'] = "\\&",
        ['#'] = "\\#",
        ['%'] = "\\%",
        ['_'] = "\\_",
        ['^'] = "\\textasciicircum{}",
        ['~'] = "\\textasciitilde{}",
        ['<'] = "\\textless{}",
        ['>'] = "\\textgreater{}",
        ['|'] = "\\textbar{}",
        ['"'] = "\\texttt{\\char34}",
        ['`'] = "\\textasciigrave{}",
        ['\''] = "\\textquotesingle{}",
        ['['] = "{[}",
        [']'] = "{]}",
        ['*'] = "{*}",
    };
    for (size_t length = 0; *text; text += length) {
        for (length = 1; (text[length] & 0xc0) == 0x80;)
            length++;
        size_t symbol = length > 1 ? 0 : LENGTH(symbols);
        while (symbol < LENGTH(symbols) && !text_starts(text, symbols[symbol][0]))
            symbol++;
        if (symbol < LENGTH(symbols))
            fprintf(stream, "\\ensuremath{%s}", symbols[symbol][1]);
        else
            markup_escape(stream, text, length, escapes);
        if (text_starts(text, "--")) /* as in an option; they would join into a dash */
            fputs("{}", stream);
    }
}

static size_t count_letters(const struct table *table, size_t wrap)
{
    size_t letters = 0;
    for (size_t i = 0; i < table->columns.count; i += table_span(table, i))
        letters += table_group_width(table, i, wrap) + TABLE_GAP;
    return letters;
}

/* As "KiB", "MHz" or "ms", which stay on the line of their number. */
static bool begins_with_unit(const char *text)
{
    const size_t length = strcspn(text, " ,)");
    return isupper((unsigned char)*text) || (length > 0 && text[length - 1] == 's');
}

/* Text of over `width` letters becomes a box of several lines, lined up by its `edge`, t or b. */
static void write_cell(struct writer *writer, const char *text, size_t width, char edge,
                       const char *alignment)
{
    if (markup_length(text) <= width) {
        write_between(writer, "", text, "");
        return;
    }
    fprintf(writer->stream, "\\parbox[%c]{%.0fpt}{\\%s\\strut{}", edge,
            ((double)width + 0.5) * LETTER_PT, alignment);
    text = markup_typeset(writer->pool, text); /* while each unit is still beside its number */
    for (size_t word = 0; *text; text += word + (text[word] != '\0')) {
        word = strcspn(text, TABLE_BREAKS);
        const bool space = text[word] == ' ';
        const bool unit = space && word > 0 && isdigit((unsigned char)text[word - 1]) &&
                          begins_with_unit(text + word + 1);
        write_between(writer, "", pool_format(writer->pool, "%.*s", (int)word + !space, text),
                      !text[word] ? ""
                      : unit      ? "~"
                      : space     ? " "
                                  : "\\allowbreak{}");
    }
    fputs("\\strut}", writer->stream);
}

static void write_groups(struct writer *writer, const struct table *table, size_t wrap)
{
    for (size_t i = 0; i < table->columns.count; i += table_span(table, i)) {
        const char *group = table->columns.at[i].group;
        fprintf(writer->stream, "%s\\multicolumn{%zu}{c}{", i ? " & " : "", table_span(table, i));
        write_cell(writer, group ? group : "", table_group_width(table, i, wrap), 'b', "centering");
        fputc('}', writer->stream);
    }
    fputs(" \\\\\n", writer->stream);
    for (size_t i = 0; i < table->columns.count; i += table_span(table, i))
        if (table->columns.at[i].group)
            fprintf(writer->stream, "\\cmidrule(lr){%zu-%zu}", i + 1, i + table_span(table, i));
    fputc('\n', writer->stream);
}

static void write_tabular(struct writer *writer, const struct table *table, size_t wrap)
{
    const struct column *columns = table->columns.at;
    size_t *widths = POOL_NEW(writer->pool, size_t, table->columns.count);
    fputs("\\begin{tabular}{", writer->stream);
    for (size_t i = 0; i < table->columns.count; i++) {
        fputc(columns[i].left ? 'l' : 'r', writer->stream);
        widths[i] = table_width(table, i, wrap);
    }
    fputs("}\n\\toprule\n", writer->stream);
    if (table_has_groups(table))
        write_groups(writer, table, wrap);
    for (size_t row = 0; row <= columns[0].cells.count; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            fputs(i ? " & " : "", writer->stream);
            write_cell(writer, row ? columns[i].cells.at[row - 1] : columns[i].title, widths[i],
                       row ? 't' : 'b', "raggedright");
        }
        fputs(row ? " \\\\\n" : " \\\\\n\\midrule\n", writer->stream);
    }
    fputs("\\bottomrule\n\\end{tabular}", writer->stream);
}

void latex_write_caption(struct writer *writer, struct caption caption)
{
    if (caption.text)
        write_between(writer, "\\caption{", caption.text, "}\n");
    if (caption.label)
        fprintf(writer->stream, "\\label{%s}\n", caption.label);
}

/* A table keeps its type size: it wraps its words, or else spans both columns. Only where the page
 * is narrower than a paper's is it scaled. */
static void write_latex_table(struct writer *writer, const struct table *table)
{
    const bool narrow = count_letters(table, COLUMN_WRAP) <= COLUMN_LETTERS;
    const size_t room = narrow ? COLUMN_LETTERS : PAGE_LETTERS;
    size_t wrap = room;
    while (wrap > PAGE_WRAP && count_letters(table, wrap) > room)
        wrap--;
    struct caption caption = writer->caption;
    if (writer->tables > 0 || !caption.text)
        caption.text = table->title;
    if (writer->tables > 0 && caption.label)
        caption.label = pool_format(writer->pool, "%s:%zu", caption.label, writer->tables + 1);

    if (writer->tables > 0 && writer->tables % FLOATS_AT_ONCE == 0)
        fputs("\\clearpage\n", writer->stream);
    fprintf(writer->stream, "\\begin{table%s}[!htbp]\n", narrow ? "" : "*");
    latex_write_caption(writer, caption);
    fputs("\\smallskip\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\n\\sbox0{",
          writer->stream);
    write_tabular(writer, table, wrap);
    fputs("}%\n\\ifdefined\\resizebox\\ifdim\\wd0>\\linewidth"
          "\\sbox0{\\resizebox{\\linewidth}{!}{\\box0}}\\fi\\fi\n"
          "\\dimen0=\\wd0 \\ifdim\\dimen0<.6\\linewidth\\dimen0=.6\\linewidth\\fi\n"
          "\\usebox0\\par\\smallskip\\parbox{\\dimen0}{\\raggedright\n",
          writer->stream);
    if (caption.text != table->title) /* which may be all that says "modelled" */
        write_between(writer, "", table->title, ".\\par\n");
    for (size_t i = 0; i < table->notes.count; i++)
        write_between(writer, "", table->notes.at[i], "\\par\n");
    fprintf(writer->stream, "}\n\\end{table%s}\n\n", narrow ? "" : "*");
}

const struct markup markup_latex = {
    .width = PAGE_LETTERS,
    .wrap = PAGE_WRAP,
    .typeset = true,
    .height = 40,
    .floats = true,
    .escape = escape,
    .document =
        {"% Run pdflatex on this file, or \\input it in a document with the packages below.\n"
         "\\expandafter\\ifx\\csname @nodocument\\endcsname\\relax\\def\\collbenchend{}\\else\n"
         "\\documentclass{article}\\usepackage{booktabs,graphicx,color}\n"
         "\\textwidth=505bp\\oddsidemargin=-18bp\\textheight=690bp\\topmargin=-60bp"
         "\\begin{document}\n"
         "\\def\\collbenchend{\\end{document}}\\fi\n\n",
         "\\collbenchend\n"},
    .heading = {"\\paragraph*{", "}\n"},
    .title = {"\\noindent\\emph{", "}\n"},
    .list = {"\\begin{itemize}\\raggedright\n", "\\end{itemize}\n\n"},
    .item = {"\\item ", "\n"},
    .table = write_latex_table,
};
