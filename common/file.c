#include "common/file.h"

#include "common/text.h"
#include "common/units.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *file_open(const char *path, struct error *error)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        error_input(error, "cannot read %s: %s", path, strerror(errno));
    return stream;
}

struct source {
    FILE *stream;
    size_t read_bytes, max_bytes;
};

static size_t read_more(void *buffer, size_t size, void *context)
{
    static const char mark[] = BYTE_ORDER_MARK;
    struct source *source = context;
    const size_t got = fread(buffer, 1, size, source->stream);
    if (source->read_bytes == 0 && got >= strlen(mark) && memcmp(buffer, mark, strlen(mark)) == 0)
        memset(buffer, ' ', strlen(mark));
    source->read_bytes += got;
    return source->read_bytes > source->max_bytes ? (size_t)-1 : got;
}

json_t *file_read_json(const char *path, size_t max_bytes, struct error *error)
{
    struct source source = {.stream = file_open(path, error), .max_bytes = max_bytes};
    if (!source.stream)
        return NULL;
    json_error_t syntax;
    json_t *json = json_load_callback(read_more, &source, JSON_REJECT_DUPLICATES, &syntax);
    int status = 0;
    if (ferror(source.stream))
        status = error_input(error, "cannot read %s: %s", path, strerror(errno));
    else if (source.read_bytes > max_bytes)
        status = error_input(error, "%s is too large; the most is %s", path,
                             units_format((double)max_bytes, QUANTITY_SIZE).text);
    else if (!json)
        status = error_input(error, "%s:%d:%d: not valid UTF-8 JSON: %s", path, syntax.line,
                             syntax.column, syntax.text);
    else if (!json_is_object(json))
        status = error_input(error, "%s: expected a JSON object, {...}", path);
    fclose(source.stream);
    if (status == 0)
        return json;
    json_decref(json);
    return NULL;
}

/* Passes over spaces, and then over `wanted` if that comes next. */
static bool scan_sign(FILE *stream, int wanted)
{
    int next = fgetc(stream);
    while (isspace(next))
        next = fgetc(stream);
    if (next != wanted)
        ungetc(next, stream);
    return next == wanted;
}

/* jansson may look one byte past the end of a value. */
static json_t *scan_value(FILE *stream)
{
    const long start = ftell(stream);
    json_error_t end;
    json_t *value =
        json_loadf(stream, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &end);
    fseek(stream, start + end.position, SEEK_SET);
    return value;
}

/* The rest of an array that has been opened. */
static json_t *scan_items(FILE *stream, const struct item_sink *sink)
{
    for (bool first = true; !scan_sign(stream, ']'); first = false) {
        json_t *item = first || scan_sign(stream, ',') ? scan_value(stream) : NULL;
        if (!item)
            return NULL;
        sink->take(sink->context, item);
        json_decref(item);
    }
    return json_array();
}

static bool scan_member(FILE *stream, json_t *object, const char *key, const struct item_sink *sink)
{
    json_t *string = scan_value(stream), *value = NULL;
    const char *name = json_string_value(string);
    if (name && !json_object_get(object, name) && scan_sign(stream, ':'))
        value = strcmp(name, key) == 0 && scan_sign(stream, '[') ? scan_items(stream, sink)
                                                                 : scan_value(stream);
    const bool valid = json_object_set_new(object, name, value) == 0;
    json_decref(string);
    return valid;
}

static bool scan_object(FILE *stream, json_t *object, const char *key, const struct item_sink *sink)
{
    char start[sizeof BYTE_ORDER_MARK];
    if (!fgets(start, sizeof start, stream) || strcmp(start, BYTE_ORDER_MARK) != 0)
        rewind(stream);
    bool valid = scan_sign(stream, '{');
    for (bool first = true; valid && !scan_sign(stream, '}'); first = false)
        valid = (first || scan_sign(stream, ',')) && scan_member(stream, object, key, sink);
    return valid && scan_sign(stream, EOF) && !ferror(stream);
}

json_t *file_scan_json(const char *path, size_t max_bytes, const char *key,
                       const struct item_sink *sink, struct error *error)
{
    struct stat status;
    const bool fits =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= max_bytes;
    FILE *stream = fits ? fopen(path, "rb") : NULL;
    json_t *object = json_object();
    const bool valid = stream && scan_object(stream, object, key, sink);
    if (stream)
        fclose(stream);
    if (valid)
        return object;
    json_decref(object);
    error_input(error, "%s must be a regular file", path);
    json_decref(file_read_json(path, max_bytes, error)); /* which names any other fault */
    return NULL;
}

/* Where a file's bytes go first, and the name that they then take. */
struct output_file {
    FILE *stream;
    char path[PATH_MAX];
    char temporary[PATH_MAX + 32]; /* empty when written in place */
};

static bool is_stdout(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* The status of the directory that `path` lies in. */
static int stat_parent(const char *path, struct stat *status)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s.", (int)(basename(path) - path), path);
    return stat(parent, status);
}

bool file_same(const char *a, const char *b)
{
    struct stat one, other;
    if (is_stdout(a) || is_stdout(b))
        return false;
    const bool found = stat(a, &one) == 0
                           ? S_ISREG(one.st_mode) && stat(b, &other) == 0
                           : strcmp(basename(a), basename(b)) == 0 && stat_parent(a, &one) == 0 &&
                                 stat_parent(b, &other) == 0;
    return found && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static int target_open(struct output_file *target, const char *path, struct error *error)
{
    *target = (struct output_file){.stream = stdout};
    if (is_stdout(path))
        return 0;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (is_special(path) || (exists && S_ISDIR(old.st_mode)) || !*path) {
        target->stream = fopen(path, "w");
    } else {
        /* Follow a link, so that the rename replaces its target and not the link. */
        if (!realpath(path, target->path))
            snprintf(target->path, sizeof target->path, "%s", path);
        snprintf(target->temporary, sizeof target->temporary, "%s.%ld.tmp", target->path,
                 (long)getpid());
        unlink(target->temporary);
        target->stream = exists && access(path, W_OK) < 0 ? NULL : fopen(target->temporary, "wx");
        if (target->stream && exists)
            fchmod(fileno(target->stream), old.st_mode & ACCESSPERMS);
    }
    return target->stream ? 0 : error_set(error, "cannot write %s: %s", path, strerror(errno));
}

/* Returns the errno of the first step that failed, or 0. */
static int target_close(struct output_file *target, bool keep)
{
    const bool renamed = *target->temporary;
    int cause = 0;
    if (fflush(target->stream) != 0 || ferror(target->stream) ||
        (keep && renamed && fsync(fileno(target->stream)) < 0))
        cause = errno ? errno : EIO;
    if (target->stream != stdout && fclose(target->stream) != 0 && !cause)
        cause = errno;
    if (renamed && keep && !cause && rename(target->temporary, target->path) < 0)
        cause = errno;
    if (renamed && (!keep || cause))
        unlink(target->temporary);
    return cause;
}

int file_check_writable(const char *path, bool replace, struct error *error)
{
    if (is_stdout(path) || is_special(path))
        return 0;
    struct output_file target;
    if (target_open(&target, path, error) < 0)
        return -1;
    target_close(&target, false);
    if (!replace && access(path, F_OK) == 0)
        return error_input(error, "%s exists; give another name, or --force to replace it", path);
    return 0;
}

int file_write(const char *path, file_writer *write, const void *context, struct error *error)
{
    struct output_file target;
    if (target_open(&target, path, error) < 0)
        return -1;
    const int status = write(target.stream, context, error);
    const int cause = target_close(&target, status == 0);
    if (cause)
        return error_set(error, "cannot write %s: %s", is_stdout(path) ? "the output" : path,
                         strerror(cause));
    return status;
}

static int write_json(FILE *stream, const void *json, struct error *error)
{
    if (json_dumpf(json, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) < 0)
        return error_set(error, "cannot encode the JSON");
    fputc('\n', stream);
    return 0;
}

int file_write_json(const char *path, const json_t *json, struct error *error)
{
    return file_write(path, write_json, json, error);
}
