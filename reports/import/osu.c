/* The OSU Micro-Benchmarks. Each rank averages its own calls, and "Avg Latency" is the mean of
 * those averages: our rank_mean. "Min" and "Max" are the least and greatest of the same averages,
 * and the percentiles are of each call's mean over the ranks, so none is a figure of ours. */
#include "common/names.h"
#include "common/units.h"
#include "reports/import/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct osu {
    struct call_name call;
    struct word version, datatype;
    const char *backend;
    json_t *conditions;
    int64_t ranks;     /* 0 unless the test or its output fixes them */
    bool passed_over;  /* a test that is not imported */
    bool awaits_table; /* the title, or a further datatype, has had no row yet */

    struct log_table table;
    int size, sent, time, rate, validation; /* columns */
    int64_t last_bytes;
};

/* Words of a title that are not part of the collective's name. */
static const struct qualifier {
    const char *word, *condition, *value;
} qualifiers[] = {
    {"Non-blocking", "mode", "nonblocking"},
    {"Persistent", "mode", "persistent"},
    {"MANAGED", "memory", "managed"},
    {.word = "Personalized"},
    {.word = "Exchange"},
};

static const char *const pairwise[] = {"pingpong", "bandwidth", "bidirectional-bandwidth",
                                       "multi-threaded-latency", "multi-process-latency"};

static const char *const start_up_tests[] = {"hello-world", "init"};

static bool is_title(const char *line)
{
    return log_after(line, "# OSU ") && strstr(line, " Test");
}

/* That of osu_ibarrier may lack the '#'. */
static bool is_header(const char *line)
{
    const char *comment = log_after(line, "#");
    if (!comment)
        return log_after(line, "Overall(us)");
    return log_after(comment, "Size ") || log_after(comment, "Size\t") ||
           log_after(comment, "Avg Latency") || log_after(comment, "Overall(");
}

/* An excerpt may lack the title. */
static bool begins(const void *state, const char *line)
{
    if (is_title(line))
        return true;
    return !state && is_header(line) && !strpbrk(line, ",;") &&
           (strstr(line, "(us)") || strstr(line, "MB/s"));
}

static void set_condition(struct osu *osu, const char *key, const char *value)
{
    json_object_set_new(osu->conditions, key, json_string(value));
}

static void pass_over(struct log *log, struct osu *osu, const char *why)
{
    log_warn(log, "this OSU test is passed over: %s", why);
    osu->passed_over = true;
}

static void set_call(struct osu *osu, struct call_name call)
{
    osu->call = call;
    osu->ranks = names_index(NAMES(pairwise), call.collective.text) < 0 ? 0 : 2;
}

/* Reads "MPI" or "NCCL", with the kind of memory as in "MPI-CUDA". False for another library. */
static bool read_library(struct osu *osu, const char *word)
{
    const struct word library = word_until(word, "-");
    const bool is_nccl = names_equal(library.text, "nccl") || names_equal(library.text, "rccl");
    osu->backend = is_nccl ? "nccl" : "host";
    if (strchr(word, '-'))
        set_condition(osu, "memory", word_make(strchr(word, '-')).text);
    return is_nccl || names_equal(library.text, "mpi");
}

/* "# OSU MPI-CUDA Non-blocking Allreduce Latency Test v7.4" */
static void read_title(struct log *log, struct osu *osu, char *line)
{
    char name[128] = "", *rest = NULL, *word = strtok_r(strstr(line, "OSU") + 3, " \t", &rest);
    const bool known_library = read_library(osu, word);
    while ((word = strtok_r(NULL, " \t", &rest)) && strcmp(word, "Test") != 0) {
        const int found = names_index(NAMES(qualifiers), word);
        if (found < 0)
            snprintf(name + strlen(name), sizeof name - strlen(name), " %s", word);
        else if (qualifiers[found].condition)
            set_condition(osu, qualifiers[found].condition, qualifiers[found].value);
    }
    if ((word = strtok_r(NULL, " \t", &rest)) && *word == 'v')
        osu->version = word_until(word + 1, "");

    /* "Latency" is a name only in the point-to-point tests. */
    char *latency = strstr(name, " Latency");
    if (latency && latency > name && !strstr(name, "Multi"))
        *latency = '\0';
    const bool of_mpi = names_equal(osu->backend, "host");
    const struct word test = word_make(name); /* or "Bandwidth / Message Rate" would be a path */
    set_call(osu, of_mpi ? word_mpi_collective(test.text) : word_collective(test.text));
    osu->awaits_table = true;
    if (names_index(NAMES(start_up_tests), osu->call.collective.text) >= 0)
        osu->passed_over = true;
    else if (!known_library || !*osu->call.collective.text)
        pass_over(log, osu, "it is neither a collective nor two-sided");
}

/* "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)" */
static void read_buffers(struct osu *osu, const char *sides)
{
    const bool from_host = log_after(sides, "HOST");
    const bool to_host = strstr(sides, "on HOST");
    if (from_host && to_host)
        json_object_del(osu->conditions, "memory");
    else if (from_host || to_host)
        set_condition(osu, "direction", from_host ? "host-to-device" : "device-to-host");
}

/* With -T all, one title stands over a table for each datatype. */
static void read_datatype(struct osu *osu, const char *name)
{
    const struct word datatype = word_datatype(name);
    if (*osu->datatype.text && strcmp(datatype.text, osu->datatype.text) != 0)
        osu->awaits_table = true;
    osu->datatype = datatype;
}

static bool ends_name(const char *word)
{
    static const char *const plain[] = {"Size", "Iterations", "Validation", "MB/s", "Messages/s"};
    return word[strlen(word) - 1] == ')' || names_index(NAMES(plain), word) >= 0;
}

/* OSU marks no end, and -m shortens a table. A launcher says when it kills a run, so a short table
 * is in doubt only if the log stops with it, and the one before it did not end at the same size. */
static void close_table(struct log *log, struct osu *osu)
{
    const int64_t usual_bytes = osu->ranks ? 4 << 20 : 1 << 20;
    if (osu->table.columns > 0 && osu->table.rows == 0) {
        log_cut(log, "a table with no row");
    } else if (osu->table.columns > 0 && osu->size >= 0) {
        if (log->ended && osu->last_bytes < usual_bytes && osu->last_bytes != log->last_bytes)
            log_warn(
                log,
                "the log ends at %s, below OSU's usual %s: either it ran with -m, or the table "
                "of %s is cut short; its complete rows are kept",
                units_format((double)osu->last_bytes, QUANTITY_SIZE).text,
                units_format((double)usual_bytes, QUANTITY_SIZE).text, osu->call.collective.text);
        log->last_bytes = osu->last_bytes;
    }
    osu->table.columns = 0;
}

/* A table with no title of its own may be of any test. It is of the one that the user names, if
 * its columns agree. */
static void name_untitled(struct log *log, struct osu *osu)
{
    struct call_name call;
    struct error unnamed;
    if (log_collective(log, &call, &unnamed) < 0 ||
        (strstr(call.collective.text, "bandwidth") != NULL) != (osu->time < 0) ||
        (strcmp(call.collective.text, "barrier") == 0) != (osu->size < 0)) {
        log_warn(log, "this table is passed over: it has no title; name its test with "
                      "--collective NAME");
        osu->table.columns = 0;
        return;
    }
    if (!call.mode && table_find(&osu->table, "Pure Comm.(us)", 0) >= 0)
        call.mode = "nonblocking";
    set_call(osu, call);
    osu->backend = "host";
    osu->version = (struct word){0};
    json_object_clear(osu->conditions);
}

static void read_header(struct log *log, struct osu *osu, const char *line)
{
    static const char *const times[] = {"Avg Latency(us)", "Latency (us)", "Pure Comm.(us)",
                                        "Avg Latency (us)", "Latency(us)"};
    static const char *const rates[] = {"Bandwidth (MB/s)", "Bi-Bandwidth (MB/s)", "MB/s",
                                        "Bandwidth(MB/s)"};
    if (osu->table.rows > 0) /* jobs that share a log print the header twice */
        close_table(log, osu);
    table_open(&osu->table, line, ends_name, 2);
    osu->size = table_find(&osu->table, "Size", 0);
    osu->sent = table_find(&osu->table, "Transmit Size", 0);
    osu->time = table_find_any(&osu->table, NAMES(times));
    osu->rate = table_find_any(&osu->table, NAMES(rates));
    osu->validation = table_find(&osu->table, "Validation", 0);
    osu->last_bytes = -1;
    if (osu->time < 0 && (osu->rate < 0 || osu->size < 0)) {
        log_warn(log, "this table is passed over: it has no column of latency or bandwidth");
        osu->table.columns = 0;
    } else if (!osu->awaits_table) {
        name_untitled(log, osu);
    }
    if (osu->sent >= 0)
        set_condition(osu, "layout", "derived");
}

/* Without a "Datatype" line, which came in version 7, OSU sums floats and moves chars. */
static void describe_data(const struct osu *osu, struct row *row)
{
    const bool reduces = strstr(osu->call.collective.text, "reduce") != NULL;
    row->op = reduces ? "sum" : NULL;
    if (*osu->datatype.text && (reduces || strcmp(osu->datatype.text, "int8") != 0))
        row->datatype = osu->datatype.text;
    else if (reduces)
        row->datatype = "float";
}

static int add_row(struct log *log, const struct osu *osu, struct error *error)
{
    const struct log_table *table = &osu->table;
    struct row row = table_start_row(table, &log_osu);
    row.version = osu->version.text;
    row.collective = osu->call.collective.text;
    row.mode = osu->call.mode;
    row.backend = osu->backend;
    row.ranks = osu->ranks;
    row.conditions = osu->conditions;
    row.size_is_total = log_after(row.collective, "reduce-scatter");
    describe_data(osu, &row);

    /* With -D, "Size" is that of the buffer from which a derived datatype picks its bytes. */
    row.bytes = osu->sent < 0 ? osu->last_bytes : table_whole(table, osu->sent);
    if (osu->sent >= 0 && row.bytes == 0)
        return 0;

    struct error fault;
    row.check = osu->validation < 0 ? "off" : "full";
    if (osu->validation >= 0 && !names_equal(table->fields[osu->validation], "Pass")) {
        error_format(&fault, ERROR_FAILURE, "OSU's validation found wrong data");
        row.fault = &fault;
    } else if (osu->time >= 0) {
        row.time.rank_mean = table_number(table, osu->time) * 1e3;
    } else {
        row_set_rate(&row, table_number(table, osu->rate) * 1e6 / (double)row.bytes, &fault);
    }
    return log_add(log, &row, error);
}

static int read_row(struct log *log, struct osu *osu, char *line, struct error *error)
{
    static const char *const deaths[] = {"BAD TERMINATION", " CANCELLED AT ", " exited on signal "};
    struct log_table *table = &osu->table;
    for (size_t i = 0; table->columns > 0 && i < LENGTH(deaths); i++)
        if (strstr(line, deaths[i])) {
            log_cut(log, "the last table");
            table->columns = 0;
        }
    if (!table_row(log, table, line, 0, osu->time >= 0 ? osu->time : osu->rate))
        return 0;
    const int64_t bytes = osu->size < 0 ? 0 : table_whole(table, osu->size);
    if (bytes <= osu->last_bytes) {
        log_warn(log, "this line is passed over: it looks like a row, but is out of order");
        return 0;
    }
    osu->last_bytes = bytes;
    osu->awaits_table = false;
    const int status = add_row(log, osu, error);
    if (osu->size < 0)
        table->columns = 0;
    return status;
}

static void read_comment(struct log *log, struct osu *osu, const char *comment)
{
    const char *value = NULL;
    if ((value = log_after(comment, "Datatype:")))
        read_datatype(osu, value);
    else if (strstr(comment, "window size: varied"))
        pass_over(log, osu, "its table has a column for each window");
    else if ((value = log_after(comment, "[ pairs:")))
        osu->ranks = 2 * smaller(larger(strtol(value, NULL, 10), 0), SHAPE_MAX_POINTS);
    else if ((value = log_after(comment, "Send Buffer on")))
        read_buffers(osu, value);
}

static int read_line(struct log *log, void *state, char *line, struct error *error)
{
    struct osu *osu = state;
    const char *comment = log_after(line, "#");
    if (!osu->conditions)
        osu->conditions = json_object();
    if (osu->passed_over)
        return 0;
    if (is_title(line))
        read_title(log, osu, line);
    else if (is_header(line))
        read_header(log, osu, line);
    else if (comment)
        read_comment(log, osu, comment);
    else
        return read_row(log, osu, line, error);
    return 0;
}

static int end(struct log *log, void *state, struct error *error)
{
    (void)error;
    struct osu *osu = state;
    if (!osu->passed_over && osu->table.width == 0)
        log_cut(log, "a test with no table");
    close_table(log, osu);
    json_decref(osu->conditions);
    return 0;
}

const struct log_format log_osu = {.tool = "osu",
                                   .state_bytes = sizeof(struct osu),
                                   .begins = begins,
                                   .read = read_line,
                                   .end = end};
