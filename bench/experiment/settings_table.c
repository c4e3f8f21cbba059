/* The options that define cases. */
#include "bench/experiment/settings.h"

#include "bench/backends/spec.h"

#include <stdio.h>

const char *const detail_names[3] = {
    [DETAIL_TRAIN] = "train", [DETAIL_PACKET] = "packet", [DETAIL_RTL] = "rtl"};
const char *const memory_names[2] = {"host", "gpu"};
const char *const shortcuts_names[2] = {"on", "off"};

static json_t *suggest_backends(void)
{
    json_t *names = json_object();
    for (const struct backend *const *backend = backends; *backend; backend++) {
        json_object_set_new(names, (*backend)->name, json_true());
        for (const struct implementation *implementation = (*backend)->implementations;
             implementation->algorithm; implementation++) {
            char name[128];
            snprintf(name, sizeof name, "%s:%s", (*backend)->name, implementation->algorithm->name);
            json_object_set_new(names, name, json_true());
        }
    }
    return names;
}

static const struct option_row case_rows[] = {
    {"collective", "NAME", "what to benchmark", .preset = "barrier,allreduce,bcast",
     CHOICES(collectives), .arity = OPTION_LIST},
    {"workload", "FILE",
     "take the cases from a profile, or from CSV with a column of calls, and predict the program's "
     "time",
     .path = true},
    {"backend", "SPEC",
     "who carries it out: BACKEND[:ALGORITHM][:KEY=VALUE]..., where the algorithm may be auto or "
     "all, or the path of a plug-in; by default the host, and all else that a described machine "
     "has",
     .continues = spec_continues, .suggest = suggest_backends, .arity = OPTION_LIST, .path = true},
    {"machine", "NAME", "local to measure, or a preset or a machine file to model",
     .preset = SETTINGS_LOCAL, .suggest = machine_presets, .arity = OPTION_LIST, .path = true},
    {"set", "KEY=VALUE",
     "override a value of the machine; a list or a doubling range A..B sweeps it; may be repeated",
     .arity = OPTION_REPEATED},
    {"ranks", "N",
     "rank counts, where A..B doubles; by default a described machine's size, the launcher's "
     "ranks, or one for each core, from 2 to 8",
     .arity = OPTION_LIST},
    {"ranks-per-node", "N",
     "ranks on each node, where A..B doubles; without --ranks, on all the nodes",
     .arity = OPTION_LIST},
    {"groups", "N",
     "make each call on N equal communicators at once, of consecutive ranks or with N:stride of "
     "every Nth",
     .arity = OPTION_LIST},
    {"shape", "AxBxC", "shapes of the torus, last axis fastest; a shape implies the rank count",
     .arity = OPTION_LIST},
    {"sizes", "BYTES", "message sizes, where A..B doubles and K, M and G are powers of 1024",
     .preset = SETTINGS_SIZES, .arity = OPTION_LIST},
    {"datatype", "TYPE", "what is reduced", .preset = "float", CHOICES(datatypes),
     .arity = OPTION_LIST},
    {"op", "OP", "the reduction", .preset = "sum", CHOICES(op_names), .arity = OPTION_LIST},
    {"root", "RANK", "the root, or rotate for another one in each measured call", .preset = "0",
     .arity = OPTION_LIST},
    {"imbalance", "RATIO", "in allgatherv and alltoallv, the largest block over the mean",
     .preset = "1", .arity = OPTION_LIST},
    {"memory", "PLACE", "where the user's buffers are", .preset = "host", CHOICES(memory_names),
     .arity = OPTION_LIST},
    {"skew", "SPEC",
     "ranks that enter late: none, TIME (the last rank), TIME@RANK, uniform:TIME or "
     "exponential:TIME",
     .preset = "none", .arity = OPTION_LIST},
    {"check", "LEVEL", "how the data is checked, outside the timed region", .preset = "auto",
     CHOICES(check_level_names)},
    {"iterations", "N",
     .help = "take exactly this many samples, when measuring or under random skew or noise"},
    {"seed", "N", "for payloads, the order of rivals, skew and noise", .preset = "0"},
    {"max-memory", "SIZE",
     .help = "skip a case that would need more; by default 4G in the model, and what a node has "
             "free when measuring"},
    {0},
};

static const struct option_row measure_rows[] = {
    {"sync", "HOW", "how an iteration starts", .preset = "clock", CHOICES(sync_names),
     .arity = OPTION_LIST},
    {"precision", "PERCENT", "stop sampling when the 95% interval is this close to the median",
     .preset = "3%"},
    {"max-time", "TIME", "or when a case has taken this long", .preset = "1s"},
    {"launches", "N", "launch this often, so that intervals cover the spread between launches",
     .preset = "1"},
    {"buffers", "STATE", "where the data is when a call starts", .preset = "warm",
     CHOICES(buffers_names), .arity = OPTION_LIST},
    {"mode", "MODE", "the kind of call", .preset = "blocking", CHOICES(mode_names),
     .arity = OPTION_LIST},
    {"rounds", "N",
     "the most rounds of --collective pairs, in each of which a node meets one other; with more "
     "nodes than that, a seeded sample",
     .preset = "256"},
    {"in-place", .help = "use one buffer for input and output"},
    {"counters", "NAME", "count these events for each call; see 'collbench list counters'",
     .arity = OPTION_LIST},
    {"rank-map", "FILE", "each rank's coordinates on the torus, one rank a line", .path = true},
    {0},
};

static const struct option_row model_rows[] = {
    {"detail", "LEVEL", "the fast model, its packet-by-packet reference, or devices in Verilog",
     .preset = "train", CHOICES(detail_names), .arity = OPTION_LIST},
    {"noise", "SPEC", "interruptions of every CPU: none, or PERIOD:LENGTH such as 1ms:25us",
     .preset = "none", .arity = OPTION_LIST},
    {"shortcuts", "STATE", "whether a large case may be simulated and checked only in part",
     .preset = "on", CHOICES(shortcuts_names)},
    {"max-events", "N", .help = "skip a case that would take more events; by default 1e9"},
    {0},
};

const struct option_group case_options = {"What to run", case_rows};
const struct option_group measure_options = {"Measuring", measure_rows};
const struct option_group model_options = {"Modelling", model_rows};

const struct option_group *const settings_table[] = {&case_options, &measure_options,
                                                     &model_options, NULL};

int settings_advise(const char *name, struct error *error)
{
    static const struct {
        const char *names[4], *advice;
    } foreign[] = {
        {{"ppn", "npernode", "ntasks-per-node", "tasks-per-node"},
         "give --ranks-per-node, which takes a list such as 1,8"},
        {{"nodes", "nnodes", "num-nodes", "hosts"},
         "the nodes are the launcher's or the machine's. For 4 of them with 8 ranks each, give "
         "--ranks 32 --ranks-per-node 8"},
        {{"window", "window-size"},
         "a stream such as --collective bandwidth has OSU's window of 64 messages, and fewer above "
         "512 KiB"},
        {{"device", "accelerator", "gpu"},
         "give --memory gpu for buffers on a GPU, or --backend fpga or switch for a modelled "
         "device"},
    };
    for (size_t i = 0; i < LENGTH(foreign); i++)
        if (names_index(NAMES(foreign[i].names), name + strspn(name, "-")) >= 0)
            return error_input(error, "unknown option '%s'; %s", name, foreign[i].advice);
    return 0;
}
