#include "bench/fit/reversal.h"

#include "bench/fit/keys.h"
#include "bench/fit/observation.h"
#include "common/parallel.h"
#include "common/text.h"

#include <math.h>

#define REPEATS_WITHIN 0.03 /* of a recorded time; otherwise it is of another model */
#define PROMISING 0.6     /* of a lead's logarithm: if no more is left, `auto` may undo the rest */
#define LEAST_RUN_S 0.002 /* to read a machine and to list the choices of two cases */

enum {
    BISECTIONS = 5,     /* find a factor to within 8% */
    RUNS_FOR_A_KEY = 4, /* of each rival, on average, counting those that search */
};

struct duel_trial {
    const struct machine_key *key;
    double value, factor; /* the factor that reverses the verdict, or NAN */
};

struct rivals {
    const json_t *description;
    struct observation own[2];     /* the winner and the next */
    struct observation settled[2]; /* with the choices that they made, which is quicker */
    struct {
        struct duel_trial *at;
        size_t count;
    } trials;
};

static bool is_whole(const struct machine_key *key)
{
    return key->quantity == QUANTITY_SIZE || key->quantity == QUANTITY_COUNT;
}

static struct units_text scaled_text(const struct duel_trial *trial, double factor)
{
    const double value = trial->value * factor;
    return units_format_digits(is_whole(trial->key) ? ceil(value) : value, trial->key->quantity,
                               is_whole(trial->key) ? 12 : 3);
}

static bool concerns(const struct machine_key *key, const struct observation *observation)
{
    return machine_key_is_general(key->name) ||
           machine_key_is_in(key->name, observation->spec.backend->name) ||
           (observation->gpu_memory && machine_key_is_in(key->name, "gpu"));
}

/* The logarithm of the next one's time over the winner's; NAN if either cannot run. */
static double lead_at(const struct rivals *rivals, const struct observation pair[2],
                      const struct duel_trial *trial, double factor)
{
    struct machine machine;
    struct error unused;
    json_t *description = json_deep_copy(rivals->description);
    json_t *set =
        machine_set(description, trial->key->name, scaled_text(trial, factor).text, &unused);
    const bool valid = set && machine_parse(description, &machine, &unused) == 0;
    json_decref(set);
    json_decref(description);
    double times_ns[2];
    for (int i = 0; i < 2; i++)
        times_ns[i] = !valid ? NAN
                      : concerns(trial->key, &pair[i])
                          ? observation_model(&pair[i], &machine, &unused)
                          : pair[i].time_ns;
    return log(times_ns[1] / times_ns[0]);
}

/* The least factor, on the way to `most`, that is found to reverse the verdict; or NAN. Whole
 * values are only doubled and halved, since some must be powers of two. */
static double reversing_factor(const struct rivals *rivals, const struct duel_trial *trial,
                               double most)
{
    const double lead = log(rivals->own[1].time_ns / rivals->own[0].time_ns);
    const bool whole = is_whole(trial->key);
    double holds = 0, fails = whole ? trunc(log2(most)) : log2(most);
    if (!(lead_at(rivals, rivals->settled, trial, exp2(fails)) < PROMISING * lead) ||
        !(lead_at(rivals, rivals->own, trial, exp2(fails)) < 0))
        return NAN;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = whole ? trunc((holds + fails) / 2) : (holds + fails) / 2;
        if (middle == holds)
            break;
        *(lead_at(rivals, rivals->own, trial, exp2(middle)) < 0 ? &fails : &holds) = middle;
    }
    return exp2(fails);
}

static void try_key(void *context, size_t index)
{
    const struct rivals *rivals = context;
    struct duel_trial *trial = &rivals->trials.at[index];
    const double up = reversing_factor(rivals, trial, REVERSAL_MOST_FACTOR);
    const double down = reversing_factor(rivals, trial, 1.0 / REVERSAL_MOST_FACTOR);
    trial->factor = isnan(down) || up < 1 / down ? up : down;
}

/* A value that the file leaves to its default is assumed too, unless it follows another. Those that
 * say how large the machine is belong to the question. */
static bool is_assumed(const json_t *description, const struct machine_key *key)
{
    const char *source = result_text(json_object_get(description, "sources"), key->name);
    const bool sizes_machine = key->quantity == QUANTITY_COUNT &&
                               machine_key_is_general(key->name) &&
                               !machine_key_is_in(key->name, "nic");
    if (key->form != KEY_QUANTITY || sizes_machine)
        return false;
    return machine_value(description, key->name)
               ? text_starts(source, "assumed")
               : !fit_key_leader(description, key) && !machine_key_is_general(key->name);
}

static void list_trials(struct pool *pool, struct rivals *rivals, const struct machine *machine)
{
    const struct machine_key *all = machine_keys.rows;
    for (const struct machine_key *key = all; key < all + machine_keys.count; key++) {
        if (!is_assumed(rivals->description, key) ||
            !(concerns(key, &rivals->own[0]) || concerns(key, &rivals->own[1])))
            continue;
        const double value = fit_key_value(machine, key);
        if (value > 0 && value < key->most)
            POOL_APPEND(pool, rivals->trials) = (struct duel_trial){key, .value = value};
    }
}

/* The machine that the record was modelled on, with its own overrides; NULL if the file lacks it.
 */
static json_t *description_of(const struct record *record, struct machine *machine)
{
    const json_t *machines = json_object_get(record->input->document, "machines");
    json_t *description =
        json_deep_copy(json_object_get(machines, record_text(record, FIELD_MACHINE)));
    struct error unused;
    bool valid = json_object_get(description, "sources") != NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(record->json, "set"), key, value) {
        const struct machine_key *row = machine_key_find(key, &unused);
        valid = valid && row;
        if (valid)
            machine_put(description, row->name, value);
    }
    if (valid && machine_parse(description, machine, &unused) == 0)
        return description;
    json_decref(description);
    return NULL;
}

static enum reversal_status pose(struct pool *pool, struct rivals *rivals,
                                 const struct record *const records[2],
                                 const struct machine *machine, double *budget_s)
{
    struct error unused;
    if (*budget_s < LEAST_RUN_S)
        return REVERSAL_TOO_DEAR;
    *budget_s -= LEAST_RUN_S;
    for (int i = 0; i < 2; i++)
        if (observation_of_prediction(pool, records[i], machine, &rivals->own[i], &unused) < 0)
            return REVERSAL_UNSUITED;
    list_trials(pool, rivals, machine);
    const double cost_s = RUNS_FOR_A_KEY * (double)rivals->trials.count *
                          (rivals->own[0].effort_s + rivals->own[1].effort_s + LEAST_RUN_S);
    if (rivals->trials.count == 0)
        return REVERSAL_UNSUITED;
    if (cost_s > *budget_s)
        return REVERSAL_TOO_DEAR;
    *budget_s -= cost_s;
    for (int i = 0; i < 2; i++) {
        rivals->settled[i] = rivals->own[i];
        const double time_ns = observation_settle(&rivals->settled[i], machine);
        if (!(fabs(time_ns / rivals->own[i].time_ns - 1) < REPEATS_WITHIN))
            return REVERSAL_UNSUITED;
        rivals->settled[i].time_ns = rivals->own[i].time_ns = time_ns;
    }
    return rivals->own[0].time_ns < rivals->own[1].time_ns ? REVERSAL_FOUND : REVERSAL_UNSUITED;
}

enum reversal_status reversal_find(struct pool *pool, const struct record *winner,
                                   const struct record *next, double *budget_s,
                                   struct reversals *found)
{
    if (!winner->modelled || !next->modelled || winner->input != next->input ||
        record_compare(winner, next, FIELD(FIELD_MACHINE)) != 0)
        return REVERSAL_UNSUITED;
    const json_t *own = json_object_get(winner->json, "set"),
                 *other = json_object_get(next->json, "set");
    struct machine machine;
    json_t *description =
        own == other || json_equal(own, other) ? description_of(winner, &machine) : NULL;
    if (!description)
        return REVERSAL_UNSUITED;
    struct rivals rivals = {.description = description};
    const enum reversal_status status =
        pose(pool, &rivals, (const struct record *[]){winner, next}, &machine, budget_s);
    if (status == REVERSAL_FOUND)
        parallel_for(rivals.trials.count, try_key, &rivals);
    for (size_t i = 0; status == REVERSAL_FOUND && i < rivals.trials.count; i++) {
        const struct duel_trial *trial = &rivals.trials.at[i];
        if (!isnan(trial->factor))
            POOL_APPEND(pool, *found) = (struct reversal){
                trial->key->name, pool_copy(pool, scaled_text(trial, 1).text),
                pool_copy(pool, scaled_text(trial, trial->factor).text), trial->factor};
    }
    json_decref(description);
    return status;
}
