#include "reports/import/log.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"
#include "reports/import/csv_header.h"
#include "reports/import/prefix.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WARNINGS = 10,     /* of one log */
    MAX_RUNS = 64,         /* whose lines are interleaved */
    MAX_TITLE_LINES = 100, /* above the header of a CSV file */
};

static const struct log_format *const formats[] = {&log_osu, &log_imb, &log_reprompi, &log_nccl,
                                                   &log_csv};

/* One run of a tool. */
struct log_run {
    const struct log_format *format;
    void *state;
    uint64_t writer; /* see prefix.h */
};

struct log_reader {
    struct log log;
    struct prefix prefix;
    struct log_run runs[MAX_RUNS]; /* one for each writer, the latest last */
    size_t run_count;
    struct csv_candidate candidate;
};

const char *log_after(const char *line, const char *prefix)
{
    while (*line == ' ' || *line == '\t') /* strspn costs more, and each line comes here often */
        line++;
    if (*line != *prefix || !text_starts(line, prefix))
        return NULL;
    line += strlen(prefix);
    return line + strspn(line, " \t");
}

void log_warn(struct log *log, const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    json_t *document = row_document(log->import);
    if (log->warnings < MAX_WARNINGS)
        result_warn(document, "%s:%" PRId64 ": %s", log->name, log->line, message.text);
    else if (log->warnings == MAX_WARNINGS)
        result_warn(document, "%s: there is more to warn of than these %d", log->name,
                    MAX_WARNINGS);
    log->warnings += log->warnings <= MAX_WARNINGS;
}

void log_cut(struct log *log, const char *what)
{
    json_object_set_new(row_document(log->import), "complete", json_false());
    log_warn(log, "%s is cut short, as when a job is killed; the complete rows are kept", what);
}

/* Reads a line that ends in LF, CRLF or CR. False at the end of the stream. */
static bool read_line(struct log *log, FILE *stream, char *line)
{
    size_t length = 0;
    int byte = 0;
    while ((byte = getc_unlocked(stream)) != EOF && byte != '\n' && byte != '\r')
        if (byte && length + 1 < LOG_MAX_LINE)
            line[length++] = (char)byte;
    line[length] = '\0';
    log->terminated = byte != EOF;
    if (byte == '\r' && (byte = getc_unlocked(stream)) != '\n')
        ungetc(byte, stream);
    if (!log->terminated && length == 0)
        return false;
    log->line++;
    return true;
}

/* Takes out what a line picks up on its way through a terminal, a web page or an editor: colour
 * codes, no-break spaces, and byte-order marks, which cat puts before any line. */
static void clean(char *line)
{
    char *to = line + strcspn(line, "\033\xc2\xef");
    for (const char *from = to; *from;) {
        const size_t code = text_starts(from, "\033[") ? 2 + strspn(from + 2, DIGITS ";") : 0;
        if (code > 0 && from[code] == 'm') {
            from += code + 1;
        } else if (text_starts(from, BYTE_ORDER_MARK)) {
            from += strlen(BYTE_ORDER_MARK);
        } else if (text_starts(from, "\u00a0")) {
            from += strlen("\u00a0");
            *to++ = ' ';
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

static int end_run(struct log_reader *reader, struct log_run *run, struct error *error)
{
    const int status = run->format->end(&reader->log, run->state, error);
    free(run->state);
    reader->run_count--;
    memmove(run, run + 1, (size_t)(reader->runs + reader->run_count - run) * sizeof *run);
    return status;
}

/* Ends all runs, also after an error. */
static int end_runs(struct log_reader *reader, bool at_end, struct error *error)
{
    int status = 0;
    while (reader->run_count > 0) {
        reader->log.ended = at_end && reader->run_count == 1;
        if (end_run(reader, reader->runs, error) < 0)
            status = -1;
    }
    return status;
}

static struct log_run *latest_run(struct log_reader *reader)
{
    return reader->run_count > 0 ? &reader->runs[reader->run_count - 1] : NULL;
}

static struct log_run *find_run(struct log_reader *reader, uint64_t writer)
{
    for (size_t i = 0; i < reader->run_count; i++)
        if (reader->runs[i].writer == writer)
            return &reader->runs[i];
    return NULL;
}

/* The format of a new run that begins with `text` and ends `run`, or NULL. */
static const struct log_format *find_format(const struct log_run *run, const char *text,
                                            bool at_top)
{
    for (size_t i = 0; i < LENGTH(formats); i++) {
        const struct log_format *format = formats[i];
        const void *state = run && run->format == format ? run->state : NULL;
        if ((at_top || !format->exclusive) && format->begins(state, text))
            return format;
    }
    return NULL;
}

/* Begins a run with `line`, whose own text is from `start` on. */
static int begin_run(struct log_reader *reader, const struct log_format *format, char *line,
                     char *start, struct error *error)
{
    uint64_t writer = 0;
    const char *text = prefix_skip(&reader->prefix, line, &writer);
    if (!text || text + strspn(text, " \t") != start + strspn(start, " \t")) {
        if (end_runs(reader, false, error) < 0)
            return -1;
        reader->prefix = prefix_learn(line, start);
        prefix_skip(&reader->prefix, line, &writer);
    }
    struct log_run *replaced = find_run(reader, writer);
    if (!replaced && reader->run_count == MAX_RUNS)
        replaced = reader->runs;
    if (replaced && end_run(reader, replaced, error) < 0)
        return -1;
    void *state = memory_new(1, format->state_bytes);
    reader->runs[reader->run_count++] = (struct log_run){format, state, writer};
    return format->read(&reader->log, state, start, error);
}

static int take_line(struct log_reader *reader, char *line, struct error *error)
{
    clean(line);
    struct log_run *run = latest_run(reader);
    if (run && run->format->exclusive)
        return run->format->read(&reader->log, run->state, line, error);
    const bool at_top = !run && reader->log.line <= MAX_TITLE_LINES;
    if (at_top)
        csv_candidate_offer(&reader->candidate, line);

    /* A line without the prefix, such as the launcher's own, goes to the latest run. */
    uint64_t writer = 0;
    char *text = prefix_skip(&reader->prefix, line, &writer);
    if (text) {
        run = find_run(reader, writer);
    } else if (run && log_after(line, "#")) { /* what stood before its title was no prefix */
        reader->prefix = (struct prefix){0};
        run->writer = 0;
    }
    text = text ? text : line;

    for (char *start = text; start && *start; start = strchr(start + 1, '#')) {
        const struct log_format *format = find_format(run, start, at_top && start == line);
        if (format)
            return begin_run(reader, format, line, start, error);
    }
    /* Other ranks print no rows, but they may add to the comments. */
    if (!run && log_after(text, "#"))
        run = latest_run(reader);
    return run ? run->format->read(&reader->log, run->state, text, error) : 0;
}

static int explain_emptiness(const struct log_reader *reader, struct error *error)
{
    const struct log *log = &reader->log;
    const json_t *warnings = json_object_get(row_document(log->import), "warnings");
    const json_t *last = json_array_get(warnings, json_array_size(warnings) - 1);
    if (log->warnings > 0 && last)
        error_format(error, ERROR_INPUT, "%s", json_string_value(last));
    else if (!csv_candidate_explain(&reader->candidate, error))
        error_format(error, ERROR_INPUT,
                     "expected, as plain UTF-8 text, the output of OSU, IMB, ReproMPI or "
                     "nccl-tests, or CSV with a header such as collective,ranks,bytes,median_us");
    return error_context(error, "%s: no row to import", log->name);
}

int import_read(struct import *import, FILE *stream, const char *name,
                const struct import_facts *facts, struct error *error)
{
    struct log_reader reader = {
        .log = {.import = import, .facts = facts, .name = name, .last_bytes = -1}};
    char line[LOG_MAX_LINE] = "";
    int status = 0;
    while (status == 0 && read_line(&reader.log, stream, line))
        status = take_line(&reader, line, error);
    const int cause = ferror(stream) ? errno : 0;
    struct error later;
    if (end_runs(&reader, true, status < 0 ? &later : error) < 0 || status < 0)
        return error_context(error, "%s:%" PRId64, name, reader.log.line);
    if (cause)
        return error_input(error, "cannot read %s: %s", name, strerror(cause));
    return reader.log.rows > 0 ? 0 : explain_emptiness(&reader, error);
}
