/* Modelling an observation, and the cheaper cases that stand in for it. */
#include "bench/fit/observation.h"

#include "bench/backends/prediction.h"

#include <math.h>

#define LEAST_OVERHEAD_NS 100 /* of a message, where choices are only listed */

/* To model one case, which a fit does a dozen times or two. On Fugaku's timings this gave the same
 * values as 0.05, and half of it worse ones. */
#define STAND_IN_S 0.004

enum {
    STAND_IN_RANKS = 32, /* on so many, a ring's steps already outweigh the call's own cost */
};

/* The machine, with its ranks where the observation had them. */
static struct machine_instance instance_of(const struct observation *observation,
                                           const struct machine *machine)
{
    struct machine_instance instance = {machine->name, .modelled = true, .machine = *machine};
    instance.machine.host.ranks_per_node = observation->ranks_per_node;
    instance.machine.gpu.present = true;
    instance.machine.network.placement = observation->placement;
    return instance;
}

struct finding {
    double time_ns; /* NAN if it cannot be modelled */
    struct effort effort;
    struct choice choice;
    bool searched; /* there were several choices */
};

/* Without `runs` it only plans the likeliest choice, and the time is 0. */
static struct finding predict(const struct observation *observation, const struct machine *machine,
                              bool runs, struct error *error)
{
    struct machine_instance instance = instance_of(observation, machine);
    /* A start may make messages free, and then the likeliest choice cuts them past all limits. */
    if (!runs)
        instance.machine.host.overhead_ns = fmax(machine->host.overhead_ns, LEAST_OVERHEAD_NS);
    const struct case_settings settings = {
        .model = {.check = CHECK_OFF,
                  .time_only = true,
                  .gpu_memory = observation->gpu_memory,
                  .seed = observation->seed,
                  .max_events = MODEL_DEFAULT_MAX_EVENTS,
                  .max_memory_bytes = MODEL_DEFAULT_MAX_MEMORY_BYTES}};
    const struct bench_case one = {observation->workload, &observation->spec, &instance, &settings,
                                   .choice =
                                       observation->choice.algorithm ? &observation->choice : NULL};
    const bool averaged = observation->statistic == STATISTIC_RANK_MEAN;
    struct prediction prediction;
    prediction_open(&prediction, &one, NULL);
    struct finding finding = {NAN, .searched = prediction.search.count > 1};
    if ((runs ? prediction_run(&prediction) : prediction.status) < 0) {
        error_unsupported(error, "%s", prediction.error.text);
    } else {
        const struct model_result *result = &prediction.result;
        finding.time_ns = !runs ? 0 : averaged ? result->rank_mean_ns : *result->samples_ns;
        finding.effort = prediction.effort;
        finding.choice = prediction.search.at->choice;
    }
    prediction_close(&prediction);
    return finding;
}

int observation_prepare(struct observation *observation, const struct machine *machine,
                        struct error *error)
{
    const struct machine_instance instance = instance_of(observation, machine);
    if (machine_size(&instance.machine, &observation->workload, error) < 0)
        return -1;
    const struct finding finding = predict(observation, machine, false, error);
    observation->effort_s = effort_seconds(finding.effort);
    observation->messages = finding.effort.messages;
    observation->rounds =
        fmin(finding.effort.messages, finding.effort.steps) / observation->workload.ranks;
    observation->searched = finding.searched;
    return isnan(finding.time_ns) ? -1 : 0;
}

double observation_model(const struct observation *observation, const struct machine *machine,
                         struct error *error)
{
    return predict(observation, machine, true, error).time_ns;
}

double observation_settle(struct observation *observation, const struct machine *machine)
{
    struct error unused;
    const struct finding finding = predict(observation, machine, true, &unused);
    observation->choice = finding.choice;
    return finding.time_ns;
}

/* On half the nodes. If a vector is cut into a part for each rank, the parts keep their size. */
static struct observation halved(struct observation observation, bool cut)
{
    struct workload *workload = &observation.workload;
    const int32_t before = workload->ranks;
    int64_t nodes = divide_up(before, 2 * observation.ranks_per_node);
    if (workload->shape.axes) {
        int32_t *longest = workload->shape.side;
        for (int32_t axis = 1; axis < workload->shape.axes; axis++)
            if (workload->shape.side[axis] > *longest)
                longest = &workload->shape.side[axis];
        *longest = (*longest + 1) / 2;
        nodes = shape_points(&workload->shape);
    }
    workload->ranks = (int32_t)(nodes * observation.ranks_per_node);
    workload->root %= workload->ranks;
    const int64_t element = workload_element_bytes(workload);
    const double scale = cut ? (double)workload->ranks / before : 1;
    workload->bytes = element * (int64_t)ceil(scale * (double)workload->bytes / (double)element);
    observation.time_ns *= scale;
    return observation;
}

struct observation observation_stand_in(const struct observation *observation,
                                        const struct machine *machine)
{
    struct observation small = *observation;
    struct error unused;
    struct finding finding = predict(&small, machine, false, &unused);
    small.choice = finding.choice;
    small.effort_s = effort_seconds(finding.effort);
    while (small.workload.ranks > 2 * small.ranks_per_node) {
        const double ranks = small.workload.ranks;
        const bool all_pairs = finding.effort.messages >= ranks * ranks / 2;
        if (all_pairs ? ranks <= STAND_IN_RANKS : effort_seconds(finding.effort) <= STAND_IN_S)
            break;
        const struct observation half =
            halved(small, all_pairs && !collective_has_blocks(small.workload.collective));
        finding = predict(&half, machine, false, &unused);
        if (isnan(finding.time_ns))
            break;
        small = half;
        small.effort_s = effort_seconds(finding.effort);
    }
    return small;
}
