/* The man page, written from the tables of commands and options. */
#include "bench/cli/help.h"

#include <string.h>

static const char opening[] =
    ".TH COLLBENCH 1 \"\" \"collbench " COLLBENCH_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\ncollbench \\- " HELP_PURPOSE "\n"
    ".SH SYNOPSIS\n.B collbench\n.I COMMAND\n[options]\n.br\n"
    ".B collbench\n\\-\\-help | \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "collbench measures MPI collectives on this machine, and models them on described machines "
    "with tori, FPGA engines, reducing switches and PCIe hubs.\n"
    "Every result is checked, and says whether it was measured, modelled, imported or profiled.\n"
    "Results go to standard output; progress and warnings go to standard error.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nFailed: wrong data, an I/O error, a regression, no case could run, or the run was "
    "stopped early.\n"
    ".TP\n.B 2\nBad usage or input.\n"
    ".TP\n.B 3\nA difference above the limit of compare cannot be settled.\n"
    ".SH FILES\n"
    ".TP\n.IB FILE .journal\nThe finished cases of a run that is writing\n.IR FILE ,\nor that was "
    "killed.\n"
    ".TP\n.IB FILE .lock\nKeeps a second run from writing the same file.\n"
    ".SH SEE ALSO\n.BR mpiexec (1),\n.BR srun (1),\n.BR gnuplot (1)\n";

/* Writes a line of text, up to a newline, so that roff takes none of it for markup. */
static void write_line(FILE *stream, const char *text)
{
    fputs("\\&", stream);
    for (; *text && *text != '\n'; text++)
        if (*text == '-')
            fputs("\\-", stream);
        else if (*text == '\\')
            fputs("\\e", stream);
        else if (*text == '\'')
            fputs("\\(aq", stream);
        else
            fputc(*text, stream);
    fputc('\n', stream);
}

static void write_command(FILE *stream, const struct command *command)
{
    fputs(".SS\n", stream);
    write_line(stream, help_usage(command).text);
    write_line(stream, help_description(command).text);
    for (const struct option_group *const *group = command->options; group && *group; group++) {
        fputs(".PP\n.I\n", stream);
        write_line(stream, (*group)->title);
        for (const struct option_row *row = (*group)->rows; row->name; row++) {
            fputs(".TP\n.B\n", stream);
            write_line(stream, help_option_syntax(row).text);
            write_line(stream, help_option_meaning(row).text);
        }
    }
    if (command->examples)
        fputs(".PP\n.I Examples\n", stream);
    for (const char *line = command->examples; line && *line; line = strchr(line, '\n') + 1) {
        fputs(".IP\n", stream);
        write_line(stream, line);
    }
}

void help_write_manual(FILE *stream)
{
    fputs(opening, stream);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            write_command(stream, *command);
    fputs(closing, stream);
}
