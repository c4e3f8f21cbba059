/* What measuring has found, as a result's figures, details and warnings. */
#include "bench/experiment/results.h"

#include "bench/measure/result.h"

#include <inttypes.h>
#include <math.h>

static void add_facts(json_t *result, const struct call_facts *facts)
{
    if (facts->algorithm)
        json_object_set_new(result, "algorithm", json_string(facts->algorithm));
    if (facts->forced.count == 0)
        return;
    json_t *forced = json_object();
    for (size_t i = 0; i < facts->forced.count; i++)
        json_object_set_new(forced, facts->forced.at[i].name,
                            json_integer(facts->forced.at[i].value));
    json_object_set_new(result, "forced", forced);
    json_object_set_new(result, "default_chosen_by", json_string(facts->default_chosen_by));
}

static json_t *describe_counter(json_t *result, const struct counted *counter)
{
    if (!counter->unavailable)
        return json_pack("{sf sf sf}", "min", counter->min, "median", counter->median, "max",
                         counter->max);
    result_warn(result,
                "the counter %s is unavailable (%s); `collbench list counters` shows those that "
                "work on this machine",
                counter->name, counter->unavailable);
    return json_pack("{ss}", "unavailable", counter->unavailable);
}

static void add_probes(json_t *result, const struct measure_result *found)
{
    if (!isnan(found->overlap))
        json_object_set_new(result, "overlap", json_real(round(found->overlap * 1000) / 1000));
    if (found->counters.count == 0)
        return;
    json_t *counters = json_object();
    for (size_t i = 0; i < found->counters.count; i++)
        json_object_set_new(counters, found->counters.at[i].name,
                            describe_counter(result, &found->counters.at[i]));
    json_object_set_new(result, "counters", counters);
}

/* The texts hold no figures, so that a file lists each warning once. */
static void warn(json_t *result, const struct measure_result *found)
{
    if (found->crowded) {
        result_warn(result, "a host is oversubscribed: its ranks outnumber their cores and take "
                            "turns, so times show the scheduler, and a case gets only a part "
                            "of --max-time; use fewer ranks or more hosts");
        return;
    }
    if (found->unbound)
        result_warn(result, "ranks are not bound to cores by their launcher, so each kept to the "
                            "CPU that it found, which may differ next time; start them with "
                            "`mpiexec --bind-to core` or `srun --cpu-bind=cores`");
    if (found->busy_hosts.count > 0)
        result_warn(result,
                    "the machine is busy: on %s, other processes took over a tenth of a rank's "
                    "time, which inflates means and tails; stop them, or ask for whole nodes",
                    *found->busy_hosts.at);
    if (found->late_starts > found->iterations / 10 + 1)
        result_warn(
            result,
            "over a tenth of the starts stayed late though retaken, which inflates "
            "times; ranks are being interrupted: quieten the machine, or use --sync barrier");
    if (found->sampling.ending == ENDING_MAX_TIME)
        result_warn(result, "sampling reached --max-time before --precision, as the times scatter "
                            "or each call is long; raise --max-time for a narrower interval");
    if (found->has_two_modes && found->pairs.passes == 0)
        result_warn(result, "the samples of some cases have two modes, and a median shows only "
                            "one; the machine or the library changes state: look at `plot --kind "
                            "distribution`, and use --launches");
}

static json_t *describe_measurement(const struct measure_result *found)
{
    static const char *const endings[] = {[ENDING_PRECISION] = "precision",
                                          [ENDING_MAX_TIME] = "max-time",
                                          [ENDING_ITERATIONS] = "iterations"};
    json_t *modes = found->has_two_modes
                        ? json_pack("[oo]", result_encode_time(found->modes_ns[0], true),
                                    result_encode_time(found->modes_ns[1], true))
                        : NULL;
    json_t *usage =
        json_pack("{sI sI sI sI}", "off_cpu_ns", (json_int_t)found->off_cpu_ns, "page_faults",
                  (json_int_t)found->page_faults, "preemptions", (json_int_t)found->preemptions,
                  "resident_bytes", (json_int_t)found->resident_bytes);
    json_t *stretches = json_array();
    for (size_t i = 0; i < found->stretches; i++)
        json_array_append_new(stretches, result_encode_time(found->stretches_ns[i], true));
    json_t *details = json_pack(
        "{sI sI ss sI sI si so* so so so}", "iterations", (json_int_t)found->iterations, "blocks",
        (json_int_t)found->sampling.rounds, "stopped", endings[found->sampling.ending],
        "late_starts", (json_int_t)found->late_starts, "retaken", (json_int_t)found->retaken,
        "slowest_rank", found->slowest_rank, "modes_ns", modes, "usage", usage, "group",
        json_sprintf("%016" PRIx64, found->group), "blocks_ns", stretches);
    json_object_update_new(details,
                           json_pack("{si si ss sb}", "nodes", found->spread.nodes,
                                     "ranks_per_node", found->spread.ranks_per_node, "placement",
                                     found->spread.placement, "oversubscribed", found->crowded));
    if (!isnan(found->control_ns))
        json_object_update_new(details, json_pack("{ss sI}", "control", "memory", "control_ns",
                                                  (json_int_t)llround(found->control_ns)));
    if (found->busy_hosts.count == 0)
        return details;
    json_t *busy = json_array();
    for (size_t i = 0; i < found->busy_hosts.count; i++)
        json_array_append_new(busy, json_string(found->busy_hosts.at[i]));
    json_object_set_new(details, "busy_hosts", busy);
    return details;
}

void result_add_measured(json_t *result, const struct measure_result *found)
{
    add_facts(result, &found->facts);
    add_probes(result, found);
    if (found->status < 0) {
        result_set_error(result, &found->error);
        return;
    }
    json_object_set_new(result, "check",
                        json_string(check_level_names[found->checked ? CHECK_FULL : CHECK_OFF]));
    result_set_time(result, &found->timing, found->samples_ns, found->samples);
    warn(result, found);
    json_object_set_new(result, "measurement", describe_measurement(found));
    if (found->pairs.passes > 0)
        result_add_pairs(result, found);
}
