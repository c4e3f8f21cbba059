/* ReproMPI. Its run time of one call is that of the slowest rank, as our samples are. It prints a
 * summary of those, or each of them, or (with -v) when each rank began and ended each call. */
#include "common/memory.h"
#include "common/names.h"
#include "reports/import/table.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One call, over the ranks that have been read. */
struct reprompi_call {
    double began_s, ended_s; /* the earliest and the latest */
    double own_s;            /* the sum of the ranks' own times */
    int32_t ranks;
    bool invalid; /* a rank missed its window */
};

struct reprompi {
    struct word datatype, op, sync;
    int64_t ranks, root, element_bytes;
    bool global_clock, finished;

    struct log_table table;
    int test, size, repetition, process, error_code, runtime, began, ended; /* columns */

    /* The rows of one test at one size. */
    struct word name;
    int64_t count, first_line;
    struct reprompi_call *calls;
    size_t call_count;
};

static bool is_header(const char *line)
{
    return (log_after(line, "test ") || log_after(line, "process ")) && strstr(line, "nrep");
}

static bool begins(const void *state, const char *line)
{
    const struct reprompi *running = state;
    return log_after(line, "#Command-Line Arguments:") ||
           ((!running || running->table.width > 0) && log_after(line, "#@operation=")) ||
           (!running && is_header(line));
}

static void read_setting(struct reprompi *reprompi, const char *setting)
{
    const char *value = NULL;
    if ((value = log_after(setting, "datatype="))) {
        reprompi->datatype = word_datatype(value);
        reprompi->element_bytes = word_element_bytes(reprompi->datatype.text);
    } else if ((value = log_after(setting, "datatype_size_bytes="))) {
        reprompi->element_bytes = smaller(strtol(value, NULL, 10), 512);
    } else if ((value = log_after(setting, "operation="))) {
        reprompi->op = word_make(value);
    } else if ((value = log_after(setting, "nprocs="))) {
        reprompi->ranks = strtol(value, NULL, 10);
    } else if ((value = log_after(setting, "root_proc="))) {
        reprompi->root = strtol(value, NULL, 10);
    } else if ((value = log_after(setting, "runtime_type="))) {
        reprompi->global_clock = log_after(value, "global") != NULL;
    } else if ((value = log_after(setting, "procsync="))) {
        reprompi->sync = word_make(value);
    }
}

/* Completes a row of the current test that has its figures, and adds it. */
static int add_row(struct log *log, const struct reprompi *reprompi, struct row row,
                   struct error *error)
{
    static const char *const rooted[] = {"bcast", "reduce", "gather", "scatter"};
    const bool in_bytes = names_equal(reprompi->table.names[reprompi->size], "msize_bytes");
    const struct call_name call = word_mpi_collective(reprompi->name.text);
    const bool sized = strcmp(call.collective.text, "barrier") != 0;
    if (sized && !in_bytes && reprompi->element_bytes < 1)
        return error_input(error,
                           "the sizes are counts of elements, and the lines \"#@datatype...\" "
                           "that give the size of one are missing");
    row.collective = call.collective.text;
    row.mode = call.mode;
    row.ranks = reprompi->ranks;
    row.bytes = !sized ? 0 : reprompi->count * (in_bytes ? 1 : reprompi->element_bytes);
    row.root = names_index(NAMES(rooted), row.collective) < 0 ? -1 : reprompi->root;
    if (strstr(row.collective, "reduce") || strstr(row.collective, "scan")) {
        row.datatype = reprompi->datatype.text;
        row.op = reprompi->op.text;
    }
    struct error fault;
    if (!timing_has_figure(&row.time)) {
        error_format(&fault, ERROR_FAILURE, "ReproMPI has no valid repetition of it");
        row.fault = &fault;
    }
    row.conditions = *reprompi->sync.text && strcmp(reprompi->sync.text, "barrier") != 0
                         ? json_pack("{ss}", "sync", reprompi->sync.text)
                         : NULL;
    const int status = log_add(log, &row, error);
    json_decref(row.conditions);
    return status;
}

/* Adds the calls that have been gathered, if any. */
static int add_calls(struct log *log, struct reprompi *reprompi, struct error *error)
{
    const size_t count = reprompi->call_count;
    if (count == 0)
        return 0;
    reprompi->call_count = 0;
    double *samples_ns = memory_new(count, sizeof *samples_ns), own_s = 0;
    struct row row = row_blank();
    const int64_t ranks =
        reprompi->process < 0 ? 1 : larger(reprompi->ranks, reprompi->calls[0].ranks);
    size_t whole = 0;
    for (const struct reprompi_call *call = reprompi->calls; call < reprompi->calls + count;
         call++) {
        whole += call->ranks == ranks;
        if (call->ranks == ranks && !call->invalid) {
            samples_ns[row.sample_count++] = (call->ended_s - call->began_s) * 1e9;
            own_s += call->own_s;
        }
    }
    if (row.sample_count > 0)
        row.time = statistics_summarise(samples_ns, row.sample_count);
    row.time.rank_mean = reprompi->process < 0 || row.sample_count == 0
                             ? NAN
                             : own_s * 1e9 / (double)ranks / (double)row.sample_count;
    row.tool = log_reprompi.tool;
    row.line = reprompi->first_line;
    row.samples_ns = samples_ns;
    const int status = whole > 0 ? add_row(log, reprompi, row, error) : 0;
    free(samples_ns);
    return status;
}

/* The call that the latest row is about. Each rank lists them in order. */
static struct reprompi_call *find_call(struct reprompi *reprompi)
{
    const size_t count = reprompi->call_count;
    const int64_t repetition = table_whole(&reprompi->table, reprompi->repetition);
    if (reprompi->process >= 0 && repetition >= 0 && (size_t)repetition < count)
        return &reprompi->calls[repetition];
    reprompi->calls = memory_grow(reprompi->calls, count, sizeof *reprompi->calls);
    reprompi->calls[count] = (struct reprompi_call){.began_s = INFINITY};
    return &reprompi->calls[reprompi->call_count++];
}

static void read_call(struct reprompi *reprompi)
{
    const struct log_table *table = &reprompi->table;
    struct reprompi_call *call = find_call(reprompi);
    const bool timed = reprompi->runtime >= 0;
    const double began_s = timed ? 0 : table_number(table, reprompi->began);
    const double ended_s = table_number(table, timed ? reprompi->runtime : reprompi->ended);
    const double origin_s = reprompi->global_clock ? 0 : began_s;
    call->began_s = fmin(call->began_s, began_s - origin_s);
    call->ended_s = fmax(call->ended_s, ended_s - origin_s);
    call->own_s += ended_s - began_s;
    call->invalid |= table_number(table, reprompi->error_code) > 0 || !(ended_s >= began_s);
    call->ranks++;
}

static int read_summary(struct log *log, const struct reprompi *reprompi, struct error *error)
{
    const struct log_table *table = &reprompi->table;
    struct row row = table_start_row(table, &log_reprompi);
    if (table_number(table, table_find(table, "valid_nrep", 0)) != 0) {
        row.time.mean = table_number(table, table_find(table, "mean_sec", 0)) * 1e9;
        row.time.median = table_number(table, table_find(table, "median_sec", 0)) * 1e9;
        row.time.min = table_number(table, table_find(table, "min_sec", 0)) * 1e9;
        row.time.max = table_number(table, table_find(table, "max_sec", 0)) * 1e9;
    }
    return add_row(log, reprompi, row, error);
}

static int read_row(struct log *log, struct reprompi *reprompi, char *line, struct error *error)
{
    struct log_table *table = &reprompi->table;
    if (!table_row(log, table, line, reprompi->size, (int)table->columns - 1))
        return 0;
    const struct word name = word_make(table->fields[reprompi->test]);
    const int64_t count = table_whole(table, reprompi->size);
    const bool restarts =
        table_whole(table, reprompi->repetition) == 0 && table_whole(table, reprompi->process) <= 0;
    if (restarts || count != reprompi->count || strcmp(name.text, reprompi->name.text) != 0) {
        if (add_calls(log, reprompi, error) < 0)
            return -1;
        reprompi->name = name;
        reprompi->count = count;
        reprompi->first_line = log->line;
    }
    if (reprompi->repetition < 0)
        return read_summary(log, reprompi, error);
    read_call(reprompi);
    return 0;
}

static void read_header(struct log *log, struct reprompi *reprompi, const char *line)
{
    static const char *const sizes[] = {"msize_bytes", "msize", "count"};
    struct log_table *table = &reprompi->table;
    table_open(table, line, NULL, 10);
    reprompi->test = table_find(table, "test", 0);
    reprompi->size = table_find_any(table, NAMES(sizes));
    reprompi->repetition = table_find(table, "nrep", 0);
    reprompi->process = table_find(table, "process", 0);
    reprompi->error_code = table_find(table, "errorcode", 0);
    reprompi->runtime = table_find(table, "runtime_sec", 0);
    reprompi->began =
        table_find(table, reprompi->global_clock ? "gl_tstart_sec" : "loc_tstart_sec", 0);
    reprompi->ended = table_find(table, reprompi->global_clock ? "gl_tend_sec" : "loc_tend_sec", 0);
    reprompi->finished = false;
    if (reprompi->test < 0 || reprompi->size < 0) {
        log_warn(log, "this table is passed over: it lacks the column test or count");
        table->columns = 0;
    }
}

static int read_line(struct log *log, void *state, char *line, struct error *error)
{
    struct reprompi *reprompi = state;
    const char *setting = log_after(line, "#@");
    const bool last = log_after(line, "# Execution time:") != NULL;
    if (!setting && !last && !is_header(line))
        return read_row(log, reprompi, line, error);
    if (add_calls(log, reprompi, error) < 0)
        return -1;
    reprompi->finished |= last;
    if (setting)
        read_setting(reprompi, setting);
    else if (last)
        reprompi->table.columns = 0;
    else
        read_header(log, reprompi, line);
    return 0;
}

static int end(struct log *log, void *state, struct error *error)
{
    struct reprompi *reprompi = state;
    const int status = add_calls(log, reprompi, error);
    if (!reprompi->finished)
        log_cut(log, "the output of ReproMPI");
    free(reprompi->calls);
    return status;
}

const struct log_format log_reprompi = {.tool = "reprompi",
                                        .state_bytes = sizeof(struct reprompi),
                                        .begins = begins,
                                        .read = read_line,
                                        .end = end};
