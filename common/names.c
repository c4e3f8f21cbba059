#include "common/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    COMPARED_LETTERS = 64,
    LISTED_NAMES = 16,
};

static int fold(char letter)
{
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool names_equal(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return *a == *b;
}

const char *names_at(struct names names, size_t index)
{
    const void *row = (const char *)names.rows + index * names.row_bytes;
    return *(const char *const *)row;
}

int names_index(struct names names, const char *given)
{
    for (size_t i = 0; i < names.count; i++)
        if (names_at(names, i) && names_equal(names_at(names, i), given))
            return (int)i;
    return -1;
}

/* The cost of the edits that turn `given` into `name`. Swapping two letters is one edit, and
 * adding a letter costs half, since people abbreviate. */
static int64_t distance(const char *given, const char *name)
{
    const size_t rows = strnlen(given, COMPARED_LETTERS), columns = strnlen(name, COMPARED_LETTERS);
    int64_t cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = (int64_t)(2 * i + j);
            if (i == 0 || j == 0)
                continue;
            const int64_t change = fold(given[i - 1]) == fold(name[j - 1]) ? 0 : 2;
            cost[i][j] = smaller(cost[i - 1][j] + 2, cost[i][j - 1] + 1);
            cost[i][j] = smaller(cost[i][j], cost[i - 1][j - 1] + change);
            if (i > 1 && j > 1 && fold(given[i - 1]) == fold(name[j - 2]) &&
                fold(given[i - 2]) == fold(name[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

int names_find(struct names names, const char *what, const char *given, struct error *error)
{
    const int found = names_index(names, given);
    if (found >= 0)
        return found;

    const char *nearest = NULL;
    char all[sizeof error->text / 2] = "";
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names_at(names, i);
        if (!name)
            continue;
        if (!nearest || distance(given, name) < distance(given, nearest))
            nearest = name;
        const size_t used = strlen(all);
        snprintf(all + used, sizeof all - used, "%s%s", count++ ? ", " : "", name);
    }
    if (!nearest)
        return error_input(error, "unknown %s '%.200s'; none is valid here", what, given);
    if (count == 1 || count > LISTED_NAMES)
        return error_input(error, "unknown %s '%.200s'; did you mean '%s'?", what, given, nearest);
    return error_input(error, "unknown %s '%.200s'; did you mean '%s'? (valid: %s)", what, given,
                       nearest, all);
}
