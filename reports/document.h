/* The result file (docs/formats.md): a JSON object, here called a document. */
#ifndef REPORTS_DOCUMENT_H
#define REPORTS_DOCUMENT_H

#include "common/file.h"

#define DOCUMENT_FORMAT "collbench/1"

enum {
    DOCUMENT_MAX_BYTES = 1 << 29,
    DOCUMENT_MAX_RESULTS = 1000000,
};

/* The valid words for a result's "source" and "status". */
extern const char *const document_sources[4];
extern const char *const document_statuses[4];

/* A document with every key: "complete" is false, "tool" is this program, and the rest is empty. */
json_t *document_new(void);

/* Writes it as file_write does, replacing what is at `path`. */
int document_write(const char *path, json_t *document, struct error *error);

/* Reads a result file, or a journal as an incomplete one, and checks the type and range of every
 * key that docs/formats.md requires. An error names the file, the result and the key. */
json_t *document_read(const char *path, struct error *error);

/* The same for a regular file, but its results go to `sink`, or nowhere if that is NULL. They are
 * valid only if this succeeds. */
json_t *document_scan(const char *path, const struct item_sink *sink, struct error *error);

#endif
