/* Ranges, backend specifications and launcher commands. */
#include "bench/backends/spec.h"
#include "bench/experiment/axes.h"
#include "bench/experiment/options.h"
#include "bench/launch/launcher.h"
#include "common/range.h"
#include "t/unit.h"

#include <stdlib.h>

/* What a text comes to, as compact JSON, or else a part of the message that refuses it. */
struct example {
    const char *text, *outcome;
};

typedef json_t *reader(const char *text, struct error *error);

static void try_all(reader *read, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct error error = {0};
        json_t *json = read(examples[i].text, &error);
        char *dump = json_dumps(json, JSON_COMPACT);
        for (char *quote = dump; quote && (quote = strchr(quote, '"'));)
            *quote = '\'';
        if (dump) {
            assert_string_equal(dump, examples[i].outcome);
        } else {
            assert_contains(error.text, examples[i].outcome);
            assert_int_equal(error.kind, ERROR_INPUT);
        }
        free(dump);
        json_decref(json);
    }
}

static json_t *read_sizes(const char *text, struct error *error)
{
    json_t *items = json_array();
    json_t *sizes = options_split(text, items, error) < 0
                        ? NULL
                        : range_numbers(items, QUANTITY_SIZE, 0, 1 << 30, error);
    json_decref(items);
    return sizes;
}

static void ranges_double(void **state)
{
    static const struct example examples[] = {
        {"8, 1k", "[8,1024]"},
        {"3..24", "[3,6,12,24]"},
        {"4 .. 20", "[4,8,16]"},
        {"0..4", "[0,1,2,4]"},
        {"0.5K..1KiB,1024,2", "[512,1024,2]"},
        {"8..4", "write 4..8"},
        {"4..", "'' is not a size"},
        {"8,,16", "empty item"},
        {"1,024", "starts with a zero"},
        {"1..2G", "too large"},
        {"-4", "negative"},
    };
    (void)state;
    try_all(read_sizes, examples, LENGTH(examples));
}

static json_t *read_set(const char *text, struct error *error)
{
    json_t *values = json_pack("{s[s]}", "set", text);
    json_t *combinations = axes_overrides(values, 8, error);
    json_decref(values);
    return combinations;
}

static void overrides_sweep(void **state)
{
    static const struct example examples[] = {
        {"a = x", "[{'a':'x'}]"},
        {"a=1,2,b=3", "[{'a':'1','b':'3'},{'a':'2','b':'3'}]"},
        {"a=0.2us..0.8us", "[{'a':'200 ns'},{'a':'400 ns'},{'a':'800 ns'}]"},
        {"a=8Gbit/s..2GB/s", "[{'a':'1 GB/s'},{'a':'2 GB/s'}]"},
        {"a=1us..2GB/s", "not a range that can double"},
        {"a=0..8", "not a range that can double"},
        {"a=1..4,b=1..4", "too many combinations"},
        {"a=1,A=2", "given twice"},
        {"a", "not KEY=VALUE"},
        {"a=", "not KEY=VALUE"},
    };
    (void)state;
    try_all(read_set, examples, LENGTH(examples));
}

static json_t *read_labels(const char *text, struct error *error)
{
    json_t *values = json_object(), *labels = json_array();
    struct spec_list specs = {0};
    struct pool pool;
    pool_open(&pool);
    const struct option_row row = {"backend", "SPEC", .arity = OPTION_LIST,
                                   .continues = spec_continues};
    int status = options_add(values, &row, text, error);
    const json_t *items = json_object_get(values, row.name);
    for (size_t i = 0; status == 0 && i < json_array_size(items); i++) {
        struct backend_spec spec;
        status = spec_parse(&pool, json_string_value(json_array_get(items, i)), &spec, error);
        if (status == 0)
            status = spec_expand(&pool, &spec, COLLECTIVE_BCAST, true, &specs, error);
    }
    for (size_t i = 0; i < specs.count; i++)
        json_array_append_new(labels, json_string(specs.at[i].label));
    pool_close(&pool);
    json_decref(values);
    if (status == 0)
        return labels;
    json_decref(labels);
    return NULL;
}

static void backends_are_spelt_one_way(void **state)
{
    static const struct example examples[] = {
        {"HOST : Scatter_Allgather", "['host:scatter-allgather']"},
        {"torus:trinaryx3:Segment = 16384", "['torus:trinaryx3:segment=16K']"},
        {"host,host,host", "['host','host#2','host#3']"},
        {"null:delay=10000ns", "['null:delay=10us']"},
        {"host:binomial:levels=2:order=NEAR", "['host:binomial:levels=2:order=near']"},
        {"/a:b/mine.so:depth=2,./mine.so", "['mine.so:depth=2','mine.so']"},
        {"hots", "did you mean 'host'"},
        {"ring", "did you mean 'host:ring'"},
        {"host:rign", "did you mean 'ring'"},
        {"host:chain:segmnt=1K", "did you mean 'segment'"},
        {"host:chain:segment=1Q", "unknown unit 'Q'"},
        {"host:chain:segment=1K:segment=2K", "given twice"},
        {"host:chain:segment", "expected KEY=VALUE"},
        {"host:binomial:order=naer", "did you mean 'near'"},
        {"fpga:ring:levels=2:share=leader", "['fpga:ring:levels=2:share=leader']"},
        {"fpga:ring:levels=1", "levels: "},
        {"host:library:levels=2", "unknown key 'levels'"},
        {"host:library:force=al", "did you mean 'all'"},
        {"host:segment=1K", "is host:library when measured"},
    };
    (void)state;
    try_all(read_labels, examples, LENGTH(examples));
}

static void options_sweep(void **state)
{
    static const struct example examples[] = {
        {"host:chain:segment=4K..10K", "['host:chain:segment=4K','host:chain:segment=8K']"},
        {"null:delay=1us, 1000ns,.5us,host", "['null:delay=1us','null:delay=500ns','host']"},
        {"host:auto:levels=1..2", "['host:auto:levels=1','host:auto:levels=2']"},
        {"host:binomial:order=near,far:levels=2,1",
         "['host:binomial:order=near:levels=2','host:binomial:order=near:levels=1',"
         "'host:binomial:order=far:levels=2','host:binomial:order=far:levels=1']"},
        {"./mine.so:from=1..4,null", "['mine.so:from=1..4','null']"},
        {"host:chain:segment=4K,hots", "did you mean 'host'"},
        {"host:chain:segment=4,096", "starts with a zero"},
        {"host:chain:segment=8K..4K", "write 4K..8K"},
        {"host:chain:levels=1..4", "levels: "},
        {"host:chain:segment=1..1G,3..1G,5..1G:levels=1,2", "the most is 128"},
    };
    (void)state;
    try_all(read_labels, examples, LENGTH(examples));
}

static json_t *read_launcher(const char *text, struct error *error)
{
    return launcher_words(text, 6, error);
}

static void launchers_get_one_count(void **state)
{
    static const struct example examples[] = {
        {" srun  --mpi=pmi2 ", "['srun','--mpi=pmi2','-n','6']"},
        {"srun --ntasks-per-node 2", "['srun','--ntasks-per-node','2','-n','6']"},
        {"srun --ntasks=8", "['srun','--ntasks=8']"},
        {"mpirun -np 8", "['mpirun','-np','8']"},
        {"jsrun -p{ranks}", "['jsrun','-p6']"},
        {"wrapper --", "['wrapper','--']"},
        {"'my dir/run' \"\" $HOME;`x`", "['my dir/run','','$HOME;`x`','-n','6']"},
        {"run 'open", "lacks a closing '"},
        {"  ", "empty"},
    };
    (void)state;
    try_all(read_launcher, examples, LENGTH(examples));
    assert_int_equal(launcher_default_ranks("srun -n27"), 27);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_double),
        cmocka_unit_test(overrides_sweep),
        cmocka_unit_test(backends_are_spelt_one_way),
        cmocka_unit_test(options_sweep),
        cmocka_unit_test(launchers_get_one_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
