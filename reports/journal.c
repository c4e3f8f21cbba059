#include "reports/journal.h"

#include "common/text.h"
#include "common/units.h"
#include "reports/result.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char opening[] = "{\"journal\":true,";

static void write_line(FILE *stream, const json_t *json)
{
    if (json_is_string(json)) /* a packed result */
        fputs(json_string_value(json), stream);
    else
        json_dumpf(json, stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
}

static int write_journal(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    json_t *document = *(json_t *const *)context;
    json_t *head = json_pack("{sb}", "journal", 1);
    json_object_update(head, document);
    json_object_del(head, "results");
    write_line(stream, head);
    json_decref(head);
    const json_t *results = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        write_line(stream, json_array_get(results, i));
    return 0;
}

int journal_create(const char *path, json_t *document, struct error *error)
{
    return file_write(path, write_journal, &document, error);
}

int journal_append(const char *path, const json_t *result, struct error *error)
{
    FILE *stream = fopen(path, "a");
    if (stream) {
        write_line(stream, result);
        const bool failed = ferror(stream);
        if (fclose(stream) == 0 && !failed)
            return 0;
    }
    return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool journal_recognise(const char *path)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    char start[sizeof opening + sizeof BYTE_ORDER_MARK];
    const bool found = fgets(start, sizeof start, stream) && strstr(start, opening);
    fclose(stream);
    return found;
}

/* Adds line `number` to the document, whose head is line 1. */
static void add_line(json_t *document, json_t *line, size_t number, const struct item_sink *sink)
{
    if (number == 1) {
        json_object_update(document, line);
        json_object_del(document, "journal");
        json_object_set_new(document, "complete", json_false());
        json_object_set_new(document, "results", json_array());
        return;
    }
    result_warn_all(document, json_object_get(line, "warnings"));
    if (sink)
        sink->take(sink->context, line);
    else
        json_array_append(json_object_get(document, "results"), line);
}

static int read_lines(FILE *stream, const char *path, json_t *document,
                      const struct item_sink *sink, struct error *error)
{
    char *text = NULL;
    size_t room = 0;
    int status = 0;
    for (size_t number = 1; status == 0 && getline(&text, &room, stream) > 0; number++) {
        const char *start = number == 1 ? text + strcspn(text, "{") : text;
        if (!start[strspn(start, " \t\r\n")])
            continue;
        json_error_t syntax;
        json_t *line = json_loads(start, JSON_REJECT_DUPLICATES, &syntax);
        if (line)
            add_line(document, line, number, sink);
        else if (number == 1 || fgetc(stream) != EOF)
            status = error_input(error, "%s:%zu:%d: damaged journal: %s", path, number,
                                 syntax.column, syntax.text);
        json_decref(line);
    }
    free(text);
    if (status == 0 && ferror(stream))
        return error_input(error, "cannot read %s: %s", path, strerror(errno));
    return status;
}

json_t *journal_read(const char *path, size_t max_bytes, const struct item_sink *sink,
                     struct error *error)
{
    FILE *stream = fopen(path, "rb");
    json_t *document = json_object();
    struct stat file;
    int status = 0;
    if (!stream || fstat(fileno(stream), &file) < 0)
        status = error_input(error, "cannot read %s: %s", path, strerror(errno));
    else if ((size_t)file.st_size > max_bytes)
        status = error_input(error, "%s is too large; the most is %s", path,
                             units_format((double)max_bytes, QUANTITY_SIZE).text);
    else
        status = read_lines(stream, path, document, sink, error);
    if (stream)
        fclose(stream);
    if (status == 0)
        return document;
    json_decref(document);
    return NULL;
}
