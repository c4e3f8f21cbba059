#include "reports/import/words.h"

#include "common/names.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct alias {
    const char *theirs, *ours;
};

static const char *const known_collectives[] = {
    "barrier",
    "bcast",
    "reduce",
    "allreduce",
    "reduce-scatter",
    "reduce-scatterv",
    "scan",
    "exscan",
    "gather",
    "gatherv",
    "allgather",
    "allgatherv",
    "scatter",
    "scatterv",
    "alltoall",
    "alltoallv",
    "alltoallw",
    "pingpong",
    "pingping",
    "sendrecv",
    "exchange",
    "hypercube",
    "bandwidth",
    "multi-bandwidth",
    "bidirectional-bandwidth",
    "multi-bidirectional-bandwidth",
};

static const struct alias collective_aliases[] = {
    {"broadcast", "bcast"},
    {"reduce-scatter-block", "reduce-scatter"},
    {"latency", "pingpong"},
    {"bw", "bandwidth"},
    {"bibw", "bidirectional-bandwidth"},
    {"mbw-mr", "multi-bandwidth"},
    {"multiple-bandwidth-message-rate", "multi-bandwidth"},
    {"uniband", "multi-bandwidth"},
    {"biband", "multi-bidirectional-bandwidth"},
};

struct word word_make(const char *text)
{
    struct word word = {0};
    size_t used = 0;
    const size_t start = strncasecmp(text, "mpi_", 4) == 0 ? 4 : 0;
    for (size_t i = start; text[i] && used + 2 < sizeof word.text; i++) {
        if (!isalnum((unsigned char)text[i]))
            continue;
        if (used > 0 && !isalnum((unsigned char)text[i - 1]))
            word.text[used++] = '-';
        word.text[used++] = (char)tolower((unsigned char)text[i]);
    }
    return word;
}

struct word word_until(const char *text, const char *ends)
{
    struct word word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(text, ends), text);
    return word;
}

/* "all-to-all" is "alltoall". */
static bool same_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += *a == '-';
        b += *b == '-';
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static const char *find_collective(const char *name)
{
    for (size_t i = 0; i < LENGTH(known_collectives); i++)
        if (same_letters(name, known_collectives[i]))
            return known_collectives[i];
    for (size_t i = 0; i < LENGTH(collective_aliases); i++)
        if (same_letters(name, collective_aliases[i].theirs))
            return collective_aliases[i].ours;
    return NULL;
}

static bool cut_start(char **name, const char *start)
{
    const bool found = text_starts(*name, start);
    *name += found ? strlen(start) : 0;
    return found;
}

static bool cut_ending(char *name, const char *ending)
{
    const size_t length = strlen(name), cut = strlen(ending);
    const bool found = length > cut && strcmp(name + length - cut, ending) == 0;
    if (found)
        name[length - cut] = '\0';
    return found;
}

static struct call_name read_collective(const char *text, bool of_mpi)
{
    struct call_name call = {.collective = word_make(text)};
    struct word word = word_make(strrchr(text, '/') ? strrchr(text, '/') : text);
    char *name = word.text;
    if (cut_start(&name, "osu-") || cut_start(&name, "imb-"))
        of_mpi = true;
    if (cut_start(&name, "nccl") || cut_start(&name, "xccl"))
        of_mpi = false;
    cut_ending(name, "-mpi");
    cut_ending(name, "-perf");
    cut_ending(name, "-pure");
    const char *mode = NULL;
    if (cut_ending(name, "-persistent") || cut_ending(name, "-persist") ||
        cut_ending(name, "-init"))
        mode = "persistent";
    else if (cut_start(&name, "i"))
        mode = "nonblocking";

    const bool unequal_blocks = of_mpi && same_letters(name, "reduce-scatter");
    const char *ours = unequal_blocks ? "reduce-scatterv" : find_collective(name);
    return ours ? (struct call_name){word_make(ours), mode, true} : call;
}

struct call_name word_collective(const char *text)
{
    const bool as_mpi_spells_it =
        strncasecmp(text, "mpi_", 4) == 0 || text_starts(text, "Reduce_s");
    return read_collective(text, as_mpi_spells_it);
}

struct call_name word_mpi_collective(const char *text)
{
    return read_collective(text, true);
}

bool word_has_blocks(const char *collective)
{
    static const char *const names[] = {"allgather", "alltoall", "reduce-scatter",
                                        "gather",    "scatter",  "hypercube"};
    return names_index(NAMES(names), collective) >= 0;
}

void word_suggest_collective(const char *text, struct error *error)
{
    names_find(NAMES(known_collectives), "collective", text, error);
}

struct word word_datatype(const char *text)
{
    static const struct alias aliases[] = {
        {"char", "int8"},       {"signed-char", "int8"}, {"int", "int32"},
        {"long-long", "int64"}, {"float32", "float"},    {"fp32", "float"},
        {"float64", "double"},  {"fp64", "double"},      {"half", "float16"},
        {"fp16", "float16"},    {"bf16", "bfloat16"},
    };
    const struct word word = word_make(text);
    const int alias = names_index(NAMES(aliases), word.text);
    return alias < 0 ? word : word_make(aliases[alias].ours);
}

int64_t word_element_bytes(const char *datatype)
{
    static const struct {
        const char *name;
        int64_t bytes;
    } types[] = {{"float", 4},    {"double", 8},  {"byte", 1},  {"int8", 1},   {"uint8", 1},
                 {"bfloat16", 2}, {"float16", 2}, {"int32", 4}, {"uint32", 4}, {"int64", 8},
                 {"uint64", 8},   {"f8e4m3", 1},  {"f8e5m2", 1}};
    const int type = datatype ? names_index(NAMES(types), datatype) : -1;
    return type < 0 ? 0 : types[type].bytes;
}

bool word_number(const char *text, double *number)
{
    char *rest = NULL;
    if (!*text || *text == '-' || text[strspn(text, "0123456789.eE+-")])
        return false;
    *number = strtod(text, &rest);
    return !*rest && isfinite(*number);
}
