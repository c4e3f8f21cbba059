#include "reports/import/csv_column.h"

#include "common/names.h"
#include "reports/import/row.h"

#include <ctype.h>
#include <string.h>

#define AT(member) offsetof(struct row, member)

enum {
    LONGEST_WORD = 32, /* letters of any that we know */
};

/* Whole names, in lower case and without punctuation. Each list has a space at either end. */
static const struct {
    const char *names;
    struct csv_column column;
} whole_names[] = {
    {" collective coll benchmark collectivename collectivetype ",
     {CSV_TEXT, AT(collective), .claim = CSV_EXACT}},
    {" algorithm algorithmname algoname algname ", {CSV_TEXT, AT(algorithm), .claim = CSV_EXACT}},
    {" algo alg algorithmid algoid algid ", {CSV_TEXT, AT(algorithm), .claim = CSV_LIKELY}},
    {" backend ", {CSV_TEXT, AT(backend), .claim = CSV_EXACT}},
    {" label ", {CSV_TEXT, AT(label), .claim = CSV_EXACT}},
    {" machine ", {CSV_TEXT, AT(machine), .claim = CSV_EXACT}},
    {" source ", {CSV_TEXT, AT(source), .claim = CSV_EXACT}},
    {" shape ", {CSV_TEXT, AT(shape), .claim = CSV_EXACT}},
    {" datatype dtype ", {CSV_TEXT, AT(datatype), .claim = CSV_EXACT}},
    {" redop reduceop reduction ", {CSV_TEXT, AT(op), .claim = CSV_EXACT}},
    {" betweennodes ", {CSV_TEXT, AT(between_nodes), .claim = CSV_EXACT}},
    {" op operation type test name function call primitive kind ", {.role = CSV_BY_VALUE}},
    {" np worldsize commsize ", {CSV_COUNT, AT(ranks), .claim = CSV_EXACT}},
    {" p npes pes ", {CSV_COUNT, AT(ranks), .claim = CSV_LIKELY}},
    {" ppn rpn ", {CSV_COUNT, AT(ranks_per_node), .claim = CSV_EXACT}},
    {" calls ncalls numcalls callcount ", {CSV_COUNT, AT(calls), .claim = CSV_EXACT}},
    {" root ", {CSV_COUNT, AT(root), .claim = CSV_EXACT}},
    {" count elements nelements numelements nelems numel ", {.role = CSV_ELEMENTS}},
    {" ci95low ", {CSV_FIGURE, AT(time.ci95_low), .claim = CSV_EXACT}},
    {" ci95high ", {CSV_FIGURE, AT(time.ci95_high), .claim = CSV_EXACT}},
    {" rankmean ", {CSV_FIGURE, AT(time.rank_mean), .claim = CSV_EXACT}},
    {" options ", {CSV_PAIRS, AT(options), .claim = CSV_EXACT}},
    {" set ", {CSV_PAIRS, AT(set), .claim = CSV_EXACT}},
    {" conditions ", {CSV_PAIRS, AT(conditions), .claim = CSV_EXACT}},
    {" segment ", {.role = CSV_SEGMENT}},
    {" pair ", {.role = CSV_PAIR}},
    {" status ", {.role = CSV_STATUS}},
    {" reason ", {.role = CSV_REASON}},
    {" check validation ", {.role = CSV_CHECK}},
    {" correct valid verified passed ", {.role = CSV_CORRECT}},
    {" wrong nwrong errors ", {.role = CSV_WRONG}},
    {" unnamed0 note notes comment comments remark remarks ", {.role = CSV_PRINTED}},
};

/* The kinds of words from which other names are put together. */
enum {
    FILLER = 0,
    TIME = 1 << 0,
    LATENCY = 1 << 1, /* as OSU and IMB call a mean over the ranks */
    TIME_UNIT = 1 << 2,
    MEAN = 1 << 3,
    MEDIAN = 1 << 4,
    MIN = 1 << 5,
    MAX = 1 << 6,
    P99 = 1 << 7,
    SPREAD = 1 << 8,
    SIZE = 1 << 9,
    SIZE_UNIT = 1 << 10,
    RANKS = 1 << 11,
    CORES = 1 << 12,
    NODES = 1 << 13,
    NODE = 1 << 14,
    PER = 1 << 15,
    TOTAL = 1 << 16,
    RATE = 1 << 17,
    REPETITION = 1 << 18,
    UNKNOWN = 1 << 19,
    STATISTIC = MEAN | MEDIAN | MIN | MAX | P99,
};

static const struct word_kind {
    const char *words;
    int kind;
    double unit;
} word_kinds[] = {
    {" n no nr nb num number of in count mpi osu measured effective achieved ", .kind = FILLER},
    {" time times timing runtime walltime wall elapsed duration exec execution comm communication ",
     .kind = TIME},
    {" latency lat t ", .kind = LATENCY},
    {" ps psec ", TIME_UNIT, 1e-3},
    {" ns nsec nsecs nano nanos ", TIME_UNIT, 1},
    {" us usec usecs micro micros \u00b5s \u03bcs \u00b5sec \u03bcsec mus ", TIME_UNIT, 1e3},
    {" ms msec msecs milli millis ", TIME_UNIT, 1e6},
    {" s sec secs second seconds ", TIME_UNIT, 1e9},
    {" mean avg average ave ", .kind = MEAN},
    {" median med p50 ", .kind = MEDIAN},
    {" min minimum ", .kind = MIN},
    {" max maximum ", .kind = MAX},
    {" p99 ", .kind = P99},
    {" std stddev stdev sd deviation sigma var variance sem stderr err error ci ci95 cv iqr mad "
     "q1 q3 p1 p5 p05 p10 p25 p75 p90 p95 p999 percentile quantile tail spread ",
     .kind = SPREAD},
    {" size sizes message msg msize length len buffer buf payload data ", .kind = SIZE},
    {" b byte bytes ", SIZE_UNIT, 1},
    {" kb kib kbytes ", SIZE_UNIT, 0x1p10},
    {" mb mib mbytes ", SIZE_UNIT, 0x1p20},
    {" gb gib gbytes ", SIZE_UNIT, 0x1p30},
    {" ranks rank processes process procs proc processors tasks np ", .kind = RANKS},
    {" cores cpus gpus workers ", .kind = CORES},
    {" nodes hosts ", .kind = NODES},
    {" node ", .kind = NODE},
    {" per ", .kind = PER},
    {" total ", .kind = TOTAL},
    {" bw bandwidth algbw busbw alg algo bus throughput gbps mbps gbs mbs speedup efficiency "
     "overlap ",
     .kind = RATE},
    {" iteration iterations iter iters rep reps repetition repetitions repeat repeats run runs "
     "trial trials sample samples warmup warmups skip loops id index idx job timestamp date ",
     .kind = REPETITION},
};

/* What the words of a name add up to. */
struct sense {
    int kinds;
    double time_unit, size_unit; /* the first of each, as in "micro seconds" */
    bool counts;                 /* it has a word such as "number" */
};

static bool is_listed(const char *list, const char *word, size_t length)
{
    char spaced[LONGEST_WORD + sizeof "  "];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    return length <= LONGEST_WORD && strcasestr(list, spaced);
}

static const struct word_kind *find_kind(const char *word, size_t length)
{
    for (size_t i = 0; i < LENGTH(word_kinds); i++)
        if (is_listed(word_kinds[i].words, word, length))
            return &word_kinds[i];
    return NULL;
}

static void add_kind(struct sense *sense, const struct word_kind *kind)
{
    sense->kinds |= kind->kind;
    sense->counts |= kind->kind == FILLER;
    if (kind->kind == TIME_UNIT && sense->time_unit == 0)
        sense->time_unit = kind->unit;
    if (kind->kind == SIZE_UNIT && sense->size_unit == 0)
        sense->size_unit = kind->unit;
}

/* Adds a word, or several that are written as one, as in "nprocs" or "avglatency". Of the single
 * letters only an 'n' may be joined to more. False, with nothing added, for an unknown word. */
static bool add_word(struct sense *sense, const char *word, size_t length, bool joined)
{
    if (length > LONGEST_WORD)
        return false;
    for (size_t part = length; part > 0; part--) {
        const struct word_kind *kind = find_kind(word, part);
        if (!kind || (part == 1 && (joined || (length > 1 && kind->kind != FILLER))))
            continue;
        struct sense extended = *sense;
        add_kind(&extended, kind);
        if (part == length || add_word(&extended, word + part, length - part, true)) {
            *sense = extended;
            return true;
        }
    }
    return false;
}

static bool is_letter(char letter)
{
    return isalnum((unsigned char)letter) || (unsigned char)letter >= 0x80;
}

/* A word ends at punctuation, or as in "MessageSize", but not as in "uSec" or "KiB". */
static size_t word_length(const char *word)
{
    size_t length = 0;
    for (; is_letter(word[length]); length++)
        if (length > 1 && islower((unsigned char)word[length - 1]) &&
            isupper((unsigned char)word[length]) && islower((unsigned char)word[length + 1]))
            break;
    return length;
}

static struct sense read_words(const char *name)
{
    struct sense sense = {0};
    for (const char *word = name; *word;) {
        const size_t length = word_length(word);
        if (length > 0 && !add_word(&sense, word, length, false))
            sense.kinds |= UNKNOWN;
        word += length > 0 ? length : 1;
    }
    /* "time (1e-6 s)" is not in seconds. */
    if ((sense.kinds & UNKNOWN) && sense.time_unit == 1e9 && strpbrk(name, "0123456789"))
        sense.time_unit = 0;
    return sense;
}

static struct csv_column time_column(struct sense sense)
{
    const bool bare = !(sense.kinds & (TIME | LATENCY));
    struct csv_column column = {CSV_FIGURE, .unit = sense.time_unit};
    column.claim = sense.kinds & (UNKNOWN | TOTAL) ? CSV_LIKELY : CSV_EXACT;
    if (sense.kinds & MEDIAN) {
        column.offset = AT(time.median);
    } else if (sense.kinds & MEAN) {
        column.offset = sense.kinds & LATENCY ? AT(time.rank_mean) : AT(time.mean);
    } else if (bare && (sense.kinds & MIN)) {
        column.offset = AT(time.min);
    } else if (bare && (sense.kinds & MAX)) {
        column.offset = AT(time.max);
    } else if (bare && (sense.kinds & P99)) {
        column.offset = AT(time.p99);
    } else {
        /* "Max Latency" is most often the slowest rank's mean, and not the slowest call. */
        column.role = sense.kinds & (MIN | P99) ? CSV_PRINTED : CSV_SAMPLE;
        column.offset = AT(time.median);
        column.claim = sense.kinds & MAX ? CSV_LAST_RESORT : column.claim;
    }
    return column;
}

static struct csv_column count_column(struct sense sense)
{
    const int kinds = sense.kinds & ~TOTAL;
    if (kinds == RANKS)
        return (struct csv_column){CSV_COUNT, AT(ranks), .claim = CSV_EXACT};
    if (kinds == CORES)
        return (struct csv_column){CSV_COUNT, AT(ranks), .claim = CSV_LAST_RESORT};
    if (kinds == NODES || (kinds == NODE && sense.counts))
        return (struct csv_column){CSV_COUNT, AT(nodes), .claim = CSV_EXACT};
    if (kinds == (RANKS | PER | NODE))
        return (struct csv_column){CSV_COUNT, AT(ranks_per_node), .claim = CSV_EXACT};
    return (struct csv_column){0};
}

static struct csv_column column_of(struct sense sense)
{
    const int kinds = sense.kinds;
    const bool known = !(kinds & UNKNOWN);
    const bool timed = kinds & (TIME | LATENCY) || (known && (kinds & (STATISTIC | TIME_UNIT)));
    const bool is_rate = (kinds & RATE) || ((kinds & (SIZE | SIZE_UNIT)) && (kinds & TIME_UNIT));
    if ((kinds & SPREAD) || (known && is_rate))
        return (struct csv_column){.role = CSV_PRINTED};
    if (timed && !(kinds & (SIZE | SIZE_UNIT | RATE)))
        return time_column(sense);
    if (!known)
        return (struct csv_column){.role = kinds & STATISTIC ? CSV_PRINTED : CSV_UNKNOWN};
    if (kinds & REPETITION)
        return (struct csv_column){.role = CSV_PRINTED};
    const int besides_size = kinds & ~(SIZE | SIZE_UNIT);
    if (besides_size != kinds && (besides_size == 0 || besides_size == (PER | RANKS)))
        return (struct csv_column){CSV_BYTES, AT(bytes), .unit = sense.size_unit,
                                   .claim = sense.size_unit > 1 ? CSV_LIKELY : CSV_EXACT};
    return count_column(sense);
}

/* The column that the first `length` bytes of `name` are the whole name of. */
static struct csv_column find_whole(const char *name, size_t length)
{
    struct word letters = {0};
    size_t used = 0;
    for (size_t i = 0; i < length && used < sizeof letters.text; i++)
        if (is_letter(name[i]))
            letters.text[used++] = name[i];
    for (size_t i = 0; i < LENGTH(whole_names); i++)
        if (is_listed(whole_names[i].names, letters.text, used))
            return whole_names[i].column;
    return (struct csv_column){0};
}

/* Where the unit begins in "rank_mean_ns" or "ci95 low (us)". */
static size_t last_word_start(const char *name)
{
    size_t start = strlen(name);
    while (start > 0 && !is_letter(name[start - 1]))
        start--;
    while (start > 0 && is_letter(name[start - 1]))
        start--;
    return start;
}

struct csv_column csv_column_read(const char *name)
{
    const char *dot = strchr(name, '.');
    struct csv_column column = find_whole(name, strcspn(name, "."));
    if (dot && column.role == CSV_PAIRS)
        return (struct csv_column){CSV_MEMBER, column.offset, .key = dot + 1};
    /* A column without a name numbers the rows. One called "rank" is no count of them. */
    if (!*name || names_equal(name, "rank"))
        return (struct csv_column){.role = *name ? CSV_UNKNOWN : CSV_PRINTED, .key = name};

    const struct sense sense = read_words(name);
    column = find_whole(name, sense.time_unit > 0 ? last_word_start(name) : strlen(name));
    column.unit = sense.time_unit;
    if (column.role == CSV_UNKNOWN || (column.unit > 0 && column.role != CSV_FIGURE))
        column = column_of(sense);
    column.key = name;
    return column;
}
