/* Small questions about text. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <ctype.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\ufeff"

static inline bool text_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Narrows `*length` bytes of `text` to those between the white space at their ends. Returns how
 * far into `text` they start. */
static inline size_t text_trim(const char *text, size_t *length)
{
    size_t start = 0;
    while (start < *length && isspace((unsigned char)text[start]))
        start++;
    while (*length > start && isspace((unsigned char)text[*length - 1]))
        --*length;
    *length -= start;
    return start;
}

static inline bool text_is_utf8(const char *text)
{
    json_t *string = json_string(text);
    const bool valid = string != NULL;
    json_decref(string);
    return valid;
}

#endif
