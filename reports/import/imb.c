/* The Intel MPI Benchmarks. Each rank averages its own calls; t_avg is the mean of those averages,
 * our rank_mean, and t_min and t_max are the least and the greatest of them. */
#include "common/names.h"
#include "common/text.h"
#include "reports/import/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What the size of MPI_Reduce_scatter is. */
enum scatter_size {
    SCATTER_UNKNOWN,
    SCATTER_TOTAL,
    SCATTER_TOTAL_IF_BLOCKING,
    SCATTER_BLOCK,
};

struct imb {
    struct word version, datatype, op;
    enum scatter_size scatter_size;
    bool finished;

    /* The current benchmark. */
    struct call_name call;
    int64_t ranks;
    bool size_is_total;
    json_t *conditions;

    struct log_table table;
    int size, time, rate, defects; /* columns */
};

/* The version in "# Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part"; NULL in another line. */
static const char *title_version(const char *line)
{
    const char *comment = log_after(line, "#");
    const char *suite =
        comment && log_after(comment, "Intel") ? strstr(line, "MPI Benchmark") : NULL;
    return suite ? strpbrk(suite, DIGITS) : NULL;
}

/* The size became one block in 2019 Update 1. The C build of later releases calls itself
 * "Intel(R) ... 2018", where the true 2018 has "Intel (R)", and keeps the total for the blocking
 * call alone (IMB_reduce_scatter.c of each release). */
static void read_title(struct imb *imb, const char *line, const char *version)
{
    const long year = strtol(version, NULL, 10);
    imb->version = word_until(version, ", ");
    if (year > 2019 || (year == 2019 && strstr(version, "Update")))
        imb->scatter_size = SCATTER_BLOCK;
    else if (year == 2018 && strstr(line, "Intel(R)"))
        imb->scatter_size = SCATTER_TOTAL_IF_BLOCKING;
    else
        imb->scatter_size = SCATTER_TOTAL;
}

/* An excerpt may lack the title. */
static bool begins(const void *state, const char *line)
{
    return title_version(line) || (!state && log_after(line, "# Benchmarking "));
}

/* "Allreduce", "Multi-Allreduce", "Iallreduce_pure" or "Allreduce_persist" */
static void read_benchmark(struct log *log, struct imb *imb, const char *name)
{
    const char *single = log_after(name, "Multi-");
    imb->call = word_mpi_collective(word_until(single ? single : name, " \t").text);
    imb->ranks = 0;
    imb->size_is_total = false;
    imb->table.columns = 0;
    imb->finished = false;
    json_decref(imb->conditions);
    imb->conditions = json_object();
    if (strcmp(imb->call.collective.text, "reduce-scatterv") != 0)
        return;
    imb->size_is_total = imb->scatter_size == SCATTER_TOTAL ||
                         (imb->scatter_size == SCATTER_TOTAL_IF_BLOCKING && !imb->call.mode);
    if (imb->scatter_size == SCATTER_UNKNOWN) {
        json_object_set_new(imb->conditions, "size", json_string("unknown"));
        log_warn(log, "these sizes are kept as printed: only IMB's title line, which is missing, "
                      "tells whether they are of one block or of all");
    }
}

static void read_header(struct log *log, struct imb *imb, const char *line)
{
    static const char *const times[] = {"t_avg[usec]", "t[usec]", "t_pure[usec]"};
    struct log_table *table = &imb->table;
    table_open(table, line, NULL, 2);
    imb->size = table_find(table, "#bytes", 0);
    imb->rate = table_find(table, "Msg/sec", 0);
    imb->defects = table_find(table, "defects", 0);
    imb->time = table_find_any(table, NAMES(times));
    if (imb->time < 0 && imb->rate < 0) {
        log_warn(log, "this table is passed over: it has no column of time or message rate");
        table->columns = 0;
    }
}

static void read_comment(struct log *log, struct imb *imb, const char *comment)
{
    const char *value = NULL, *colon = strchr(comment, ':');
    if ((value = log_after(comment, "Benchmarking "))) {
        read_benchmark(log, imb, value);
    } else if ((value = strstr(comment, "#processes ="))) {
        imb->ranks = strtol(strchr(value, '=') + 1, NULL, 10);
    } else if ((value = log_after(comment, "(")) && strstr(value, " groups of ")) {
        json_object_set_new(imb->conditions, "groups", json_integer(strtol(value, NULL, 10)));
        imb->ranks = strtol(strstr(value, " groups of ") + strlen(" groups of "), NULL, 10);
    } else if ((value = log_after(comment, "MODE:"))) {
        json_object_set_new(imb->conditions, "mode", json_string(word_make(value).text));
    } else if (colon && log_after(comment, "MPI_Datatype for reductions")) {
        imb->datatype = word_datatype(log_after(colon, ":"));
    } else if (colon && log_after(comment, "MPI_Op")) {
        imb->op = word_make(log_after(colon, ":"));
    } else if (log_after(comment, "All processes entering MPI_Finalize")) {
        imb->finished = true;
        imb->table.columns = 0;
    }
}

static struct row start_row(const struct imb *imb)
{
    struct row row = table_start_row(&imb->table, &log_imb);
    row.version = imb->version.text;
    row.collective = imb->call.collective.text;
    row.mode = imb->call.mode;
    row.ranks = imb->ranks;
    row.conditions = imb->conditions;
    row.size_is_total = imb->size_is_total;
    if (strstr(row.collective, "reduce") && *imb->datatype.text) {
        row.datatype = imb->datatype.text;
        row.op = imb->op.text;
    }
    return row;
}

/* "4194304 out-of-mem.; needed X= 2.1 GB; ...": a size that IMB did not run. */
static int read_excuse(struct log *log, const struct imb *imb, const char *line, const char *excuse,
                       struct error *error)
{
    const char *digits = excuse;
    while (digits > line && strchr(DIGITS, digits[-1]))
        digits--;
    if (digits == excuse || imb->table.columns == 0)
        return 0;
    struct error fault;
    int length = (int)strlen(excuse);
    while (excuse[length - 1] == ' ')
        length--;
    error_format(&fault, ERROR_LIMIT, "IMB says:%.*s", length, excuse);
    struct row row = start_row(imb);
    row.bytes = strtoll(digits, NULL, 10);
    row.fault = &fault;
    row.field_count = 0;
    return log_add(log, &row, error);
}

/* t and t_pure are the slowest rank's mean. But the ranks of a pingpong wait for each other in
 * every call, so they have one mean. */
static bool is_rank_mean(const struct imb *imb)
{
    return names_equal(imb->table.names[imb->time], "t_avg[usec]") ||
           log_after(imb->call.collective.text, "pingpong");
}

static int read_row(struct log *log, struct imb *imb, char *line, struct error *error)
{
    static const char *const excuses[] = {" time-out.", " out-of-mem.", " int-overflow"};
    for (size_t i = 0; strchr(line, ';') && i < LENGTH(excuses); i++)
        if (strstr(line, excuses[i]))
            return read_excuse(log, imb, line, strstr(line, excuses[i]), error);

    struct log_table *table = &imb->table;
    if (!table_row(log, table, line, 0, imb->time >= 0 ? imb->time : imb->rate))
        return 0;
    struct error fault;
    struct row row = start_row(imb);
    row.bytes = imb->size < 0 ? 0 : table_whole(table, imb->size);
    row.check = imb->defects < 0 ? "off" : "full";
    if (table_number(table, imb->defects) > 0) {
        error_format(&fault, ERROR_FAILURE, "IMB's check found wrong data");
        row.fault = &fault;
    } else if (imb->time < 0) {
        row_set_rate(&row, table_number(table, imb->rate), &fault);
    } else if (is_rank_mean(imb)) {
        row.time.rank_mean = table_number(table, imb->time) * 1e3;
    } else {
        row.time.mean = table_number(table, imb->time) * 1e3;
    }
    return log_add(log, &row, error);
}

static int read_line(struct log *log, void *state, char *line, struct error *error)
{
    struct imb *imb = state;
    const char *version = title_version(line), *comment = log_after(line, "#");
    if (version)
        read_title(imb, line, version);
    else if (imb->conditions && strstr(line, "#repetitions"))
        read_header(log, imb, line);
    else if (comment)
        read_comment(log, imb, comment);
    else
        return read_row(log, imb, line, error);
    return 0;
}

static int end(struct log *log, void *state, struct error *error)
{
    (void)error;
    struct imb *imb = state;
    if (!imb->finished)
        log_cut(log, "the output of IMB");
    json_decref(imb->conditions);
    return 0;
}

const struct log_format log_imb = {.tool = "imb",
                                   .state_bytes = sizeof(struct imb),
                                   .begins = begins,
                                   .read = read_line,
                                   .end = end};
