/* nccl-tests, and rccl-tests, which prints the same. "time" is the mean over the ranks of each
 * one's time for a call, our rank_mean. Most rows hold it twice: out of place, then in place. */
#include "common/names.h"
#include "common/text.h"
#include "reports/import/nccl_devices.h"
#include "reports/import/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct nccl {
    struct call_name call;
    struct word version;
    int64_t gpus_per_process;
    struct device_list devices;
    struct device_count count; /* of those, at the latest header */
    bool ranks_doubted;        /* the rank count has been warned of */

    /* Jobs that run at once share one state, until each has printed its last line. */
    int64_t starts, headers, ends;
    bool just_ended; /* nothing has started since the last end */
    bool mixed;      /* the jobs differ in their collective or their rank count */
    bool wrong_row;  /* a row has failed its check */

    struct log_table table;
    int size, elements, type, op, root, time; /* columns */
    bool in_place_only;
    double unit_ns;
    char pending[512]; /* the start of a row that NCCL's own messages broke */
};

static bool is_header(const char *comment)
{
    return (log_after(comment, "size ") || log_after(comment, "bytes ")) &&
           strstr(comment, " algbw ");
}

static bool is_finished(const struct nccl *nccl)
{
    return nccl->ends >= larger(larger(nccl->starts, nccl->headers), 1);
}

static bool begins(const void *state, const char *line)
{
    static const char *const openings[] = {"nccl-tests version",
                                           "Collective test starting:", "nThread", "Using devices"};
    const struct nccl *running = state;
    const char *comment = log_after(line, "#");
    if (!comment)
        return false;
    const bool idle = !running || is_finished(running);
    /* A table that is pasted in without its devices is not of the ranks above it. */
    if (is_header(comment) || log_after(comment, "in-place"))
        return idle || (running->table.rows > 0 && running->headers >= running->starts);
    for (size_t i = 0; idle && i < LENGTH(openings); i++)
        if (log_after(comment, openings[i]))
            return true;
    return false;
}

static void warn_of_sharing(struct log *log)
{
    log_warn(log, "separate jobs share this log, as when nccl-tests is built without MPI; their "
                  "rows are taken as repeats of one case");
}

static void read_header(struct log *log, struct nccl *nccl, const char *line)
{
    static const char *const sizes[] = {"size", "bytes"}, *const counts[] = {"count", "N"};
    static const char *const ops[] = {"redop", "op"};
    struct log_table *table = &nccl->table;
    table_open(table, line, NULL, 0);
    /* A timestamp is two words under one name. It comes last, so it can be left. */
    if (names_equal(table->names[table->columns - 1], "timestamp"))
        table->columns--;
    nccl->size = table_find_any(table, NAMES(sizes));
    nccl->elements = table_find_any(table, NAMES(counts));
    nccl->type = table_find(table, "type", 0);
    nccl->op = table_find_any(table, NAMES(ops));
    nccl->root = table_find(table, "root", 0);
    nccl->time = table_find(table, "time", 0);
    /* The layout of 2017 and 2018 has no line of units. */
    nccl->unit_ns = table_find(table, "bytes", 0) < 0 ? 1e3 : 1e6;
    if (nccl->size < 0 || nccl->time < 0) {
        log_warn(log, "this table is passed over: it has no column time (cputime is the CPU's)");
        table->columns = 0;
    }

    const struct device_count count = device_list_count(&nccl->devices, nccl->gpus_per_process);
    nccl->mixed |= nccl->headers > 0 && count.ranks != nccl->count.ranks;
    nccl->count = count;
    nccl->ranks_doubted = false;
    if (++nccl->headers == 1 && count.jobs > 1)
        warn_of_sharing(log);
}

/* The number after `name` in the line of settings, or 1. */
static int64_t read_setting(const char *comment, const char *name)
{
    const char *found = strstr(comment, name);
    const char *digits = found ? strpbrk(found, DIGITS) : NULL;
    return digits ? smaller(strtol(digits, NULL, 10), SHAPE_MAX_POINTS) : 1;
}

static void read_program(struct nccl *nccl, const char *name)
{
    const struct call_name call = word_collective(name);
    nccl->mixed |= *nccl->call.collective.text &&
                   strcmp(call.collective.text, nccl->call.collective.text) != 0;
    nccl->call = call;
}

static void read_comment(struct nccl *nccl, const char *comment)
{
    const char *value = NULL;
    if ((value = log_after(comment, "nccl-tests version"))) {
        nccl->version = word_until(value, " ");
    } else if ((value = log_after(comment, "Collective test starting:"))) {
        read_program(nccl, value);
    } else if (log_after(comment, "nThread")) {
        nccl->gpus_per_process = read_setting(comment, "nThread") * read_setting(comment, "nGpus");
        device_list_clear(&nccl->devices);
    } else if (log_after(comment, "Using devices")) {
        nccl->starts++;
        nccl->just_ended = false;
        device_list_clear(&nccl->devices);
    } else if ((value = log_after(comment, "Rank"))) {
        device_list_add(&nccl->devices, value);
    } else if (log_after(comment, "in-place") || log_after(comment, "out-of-place")) {
        nccl->in_place_only = !strstr(comment, "out-of-place");
    }
}

/* "Out of bounds values : 4 FAILED" */
static int read_end(struct log *log, struct nccl *nccl, const char *text, struct error *error)
{
    if (nccl->just_ended && nccl->mixed)
        return error_input(error, "the rows of different jobs are interleaved, and cannot be told "
                                  "apart; give each job its own log");
    if (nccl->just_ended && nccl->count.jobs < 2)
        warn_of_sharing(log);
    if (strstr(text, "FAILED") && !nccl->wrong_row)
        log_warn(log, "nccl-tests found wrong data, but in none of the rows that this log has");
    nccl->ends++;
    nccl->just_ended = true;
    if (is_finished(nccl))
        nccl->table.columns = 0;
    return 0;
}

/* Cuts off a message "HOST:PID:TID [0] NCCL INFO ...", which may begin in the middle of a row and
 * with no space before it. False if there is none. */
static bool cut_message(const struct nccl *nccl, char *line)
{
    char *colon = strchr(line, ':');
    if (!colon || !strstr(colon, " NCCL "))
        return false;
    char *word = colon;
    while (word > line && !isspace((unsigned char)word[-1]))
        word--;
    *colon = '\0';
    char *host = word;
    while (host < colon && !json_object_get(nccl->devices.hosts, host))
        host++;
    *(host < colon ? host : word) = '\0';
    return true;
}

/* How many blocks the row's size holds, or 0: "count" is the elements of one. */
static int64_t count_blocks(const struct nccl *nccl, const struct row *row)
{
    const int64_t block_bytes =
        table_whole(&nccl->table, nccl->elements) * word_element_bytes(row->datatype);
    return block_bytes > 0 && row->bytes % block_bytes == 0 ? row->bytes / block_bytes : 0;
}

/* Without a row's own blocks to go by, the list of devices tells the ranks if it is whole, and
 * otherwise the user does. */
static int choose_ranks(struct log *log, struct nccl *nccl, int64_t *ranks, struct error *error)
{
    const struct device_count *count = &nccl->count;
    const int64_t given = log_given_ranks(log);
    *ranks = count->whole || !given ? count->ranks : given;
    if (*ranks == 0 && nccl->devices.lines > 0)
        return error_input(error, "the list of devices is trimmed, or is of several runs; give "
                                  "the rank count with --ranks N");
    if (!count->whole && given && given < count->ranks)
        return error_input(error, "the log lists rank %" PRId64 ", and --ranks says %" PRId64,
                           count->ranks - 1, given);
    if (*ranks == given || *ranks == 0 || nccl->ranks_doubted)
        return 0;
    nccl->ranks_doubted = true;
    if (given)
        log_warn(log,
                 "the log lists %" PRId64 " ranks, so --ranks is not used here; if that list "
                 "was trimmed, delete the rest of it",
                 *ranks);
    else if (!count->whole)
        log_warn(log,
                 "the list of devices has gaps; its last line gives %" PRId64 " ranks, and "
                 "--ranks can give more",
                 *ranks);
    return 0;
}

/* Gives the row its ranks, and their nodes where the list of devices shows them. */
static int place_row(struct log *log, struct nccl *nccl, struct row *row, struct error *error)
{
    const int64_t blocks = count_blocks(nccl, row);
    if (blocks > 1 && !row->size_is_total && !strstr(row->collective, "alltoallv"))
        return error_input(error,
                           "the size is %" PRId64 " times the count, so this is allgather, "
                           "alltoall, reduce-scatter, gather or scatter, and not %s",
                           blocks, row->collective);
    if (blocks > 1 && row->size_is_total)
        row->ranks = blocks;
    else if (choose_ranks(log, nccl, &row->ranks, error) < 0)
        return -1;
    if (row->ranks == nccl->count.ranks) {
        row->nodes = nccl->count.nodes;
        row->ranks_per_node = nccl->count.ranks_per_node;
    }
    return 0;
}

/* Until 2022 a row held the largest error of any element. These are the limits that nccl-tests set
 * to it (DeltaMaxValue in its common.cu), for each rank but one. */
static double error_limit_of(const char *datatype, int64_t ranks)
{
    static const struct {
        const char *datatype;
        double limit;
    } limits[] = {{"float16", 1e-2}, {"bfloat16", 1e-2}, {"float", 1e-5}, {"double", 1e-12}};
    const int found = datatype ? names_index(NAMES(limits), datatype) : -1;
    return found < 0 ? 0 : limits[found].limit * (double)(ranks - 1);
}

/* Reads the check in the columns from `first` on. */
static void read_check(struct nccl *nccl, int first, struct row *row, struct error *fault)
{
    const struct log_table *table = &nccl->table;
    const int wrong = table_find(table, "#wrong", first);
    const int column = (int)larger(
        wrong, larger(table_find(table, "error", first), table_find(table, "res", first)));
    if (column < 0 || names_equal(table->fields[column], "N/A"))
        return;
    row->check = "full";
    /* What is no number has failed too: "inf", "nan", or rccl-tests' mark, as in "3e+00*". */
    if (table_number(table, column) <= (wrong < 0 ? error_limit_of(row->datatype, row->ranks) : 0))
        return;
    error_format(fault, ERROR_FAILURE,
                 wrong < 0 ? "nccl-tests found an error of %s"
                           : "nccl-tests found %s wrong elements",
                 table->fields[column]);
    row->fault = fault;
    nccl->wrong_row = true;
}

/* Adds the half of the row whose columns are `first` up to `end`. */
static int add_half(struct log *log, struct nccl *nccl, struct row row, int first, int end,
                    struct error *error)
{
    static const char *const unchecked_in_place[] = {"alltoall", "alltoallv", "sendrecv"};
    struct error fault;
    row.names += first;
    row.fields += first;
    row.field_count = (size_t)(end - first);
    row.time.rank_mean = table_number(&nccl->table, first) * nccl->unit_ns;
    if (!(row.time.rank_mean >= 0))
        return 0;
    const bool in_place = first != nccl->time || nccl->in_place_only;
    /* These cannot work in place, and nccl-tests does not count the error that it prints. */
    if (!in_place || names_index(NAMES(unchecked_in_place), row.collective) < 0)
        read_check(nccl, first, &row, &fault);
    row.conditions = json_pack("{ss}", "memory", "gpu");
    if (in_place)
        json_object_set_new(row.conditions, "in-place", json_true());
    if (nccl->count.groups > 1)
        json_object_set_new(row.conditions, "groups", json_integer(nccl->count.groups));
    const int status = log_add(log, &row, error);
    json_decref(row.conditions);
    return status;
}

static int add_row(struct log *log, struct nccl *nccl, struct error *error)
{
    const struct log_table *table = &nccl->table;
    struct row row = table_start_row(table, &log_nccl);
    row.bytes = table_whole(table, nccl->size);
    if (row.bytes == 0) /* the size that was asked for is too small to divide; nothing ran */
        return 0;
    struct call_name call = nccl->call;
    if (!*call.collective.text && log_collective(log, &call, error) < 0)
        return -1;
    /* However the user spells it, NCCL's has equal blocks. */
    if (strcmp(call.collective.text, "reduce-scatterv") == 0)
        call.collective = word_make("reduce-scatter");
    const struct word datatype = word_datatype(nccl->type < 0 ? "" : table->fields[nccl->type]);
    row.version = nccl->version.text;
    row.backend = "nccl";
    row.collective = call.collective.text;
    row.size_is_total = word_has_blocks(row.collective);
    row.root = table_whole(table, nccl->root);
    row.datatype = nccl->type < 0 ? NULL : datatype.text;
    row.op = nccl->op < 0 || !strstr(row.collective, "reduce") ? NULL : table->fields[nccl->op];
    if (place_row(log, nccl, &row, error) < 0)
        return -1;
    const int second = table_find(table, "time", nccl->time + 1), columns = (int)table->columns;
    if (add_half(log, nccl, row, nccl->time, second < 0 ? columns : second, error) < 0)
        return -1;
    return second < 0 ? 0 : add_half(log, nccl, row, second, columns, error);
}

/* Until 2022, alltoall left the column of the operation blank. */
static void fill_blank_op(const struct nccl *nccl, char *row)
{
    for (int column = 0; column < nccl->op; column++) {
        row += strspn(row, " ");
        row += strcspn(row, " ");
    }
    const size_t spaces = strspn(row, " ");
    if (nccl->op > 0 && spaces > 2 && isdigit((unsigned char)row[spaces]))
        row[1] = '-';
}

static int read_row(struct log *log, struct nccl *nccl, char *line, struct error *error)
{
    struct log_table *table = &nccl->table;
    const bool broken = cut_message(nccl, line);
    if (table->columns == 0 || !line[strspn(line, " \t")])
        return 0;
    char joined[sizeof nccl->pending];
    const size_t start = strlen(nccl->pending);
    memcpy(joined, nccl->pending, start);
    snprintf(joined + start, sizeof joined - start, "%s", line);
    snprintf(nccl->pending, sizeof nccl->pending, "%s", broken ? joined : "");
    fill_blank_op(nccl, joined);
    if (broken || !table_row(log, table, joined, nccl->size, nccl->time))
        return 0;
    return add_row(log, nccl, error);
}

static int read_line(struct log *log, void *state, char *line, struct error *error)
{
    struct nccl *nccl = state;
    const char *comment = log_after(line, "#");
    const char *text = comment ? comment : line;
    if (log_after(text, "Out of bounds values"))
        return read_end(log, nccl, text, error);
    if (log_after(text, "Avg bus bandwidth") && nccl->ends == 0)
        return read_end(log, nccl, "", error);
    text += strspn(text, " \t[(<");
    if (log_after(text, "..") || log_after(text, "\u2026") || log_after(text, "snip"))
        nccl->devices.ends_in_ellipsis = true;
    if (!comment)
        return read_row(log, nccl, line, error);
    if (is_header(comment))
        read_header(log, nccl, line);
    else
        read_comment(nccl, comment);
    return 0;
}

static int end(struct log *log, void *state, struct error *error)
{
    (void)error;
    struct nccl *nccl = state;
    if (!is_finished(nccl))
        log_cut(log, "the output of nccl-tests");
    device_list_clear(&nccl->devices);
    return 0;
}

const struct log_format log_nccl = {.tool = "nccl",
                                    .state_bytes = sizeof(struct nccl),
                                    .begins = begins,
                                    .read = read_line,
                                    .end = end};
