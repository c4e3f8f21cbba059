/* Reading files, and writing any file so that a failure leaves what was there. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include "common/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Opens a file to be read, or fails with an input error. */
FILE *file_open(const char *path, struct error *error);

/* Reads the JSON object in `path`, of at most `max_bytes`. A byte-order mark is allowed and a
 * repeated key is not. An error is an input error that gives the file, line and column. */
json_t *file_read_json(const char *path, size_t max_bytes, struct error *error);

struct item_sink {
    void (*take)(void *context, json_t *item); /* which it borrows */
    void *context;
};

/* The same for a regular file, in little memory: the items of the array under `key` go to `sink`
 * one by one, and that array is left empty. */
json_t *file_scan_json(const char *path, size_t max_bytes, const char *key,
                       const struct item_sink *sink, struct error *error);

/* Whether two paths lead to one regular file, or to one that is yet to be written. Standard output,
 * as file_write knows it, is no such file. */
bool file_same(const char *a, const char *b);

/* Writes a file's contents. It need not check for write errors. */
typedef int file_writer(FILE *stream, const void *context, struct error *error);

/* Fails unless file_write could create `path`; also when it exists and `replace` is false. */
int file_check_writable(const char *path, bool replace, struct error *error);

/* Has `write` fill a temporary file, then renames that to `path`. A NULL path or "-" is standard
 * output; a device or a pipe is written in place. */
int file_write(const char *path, file_writer *write, const void *context, struct error *error);

/* file_write for indented JSON. */
int file_write_json(const char *path, const json_t *json, struct error *error);

#endif
