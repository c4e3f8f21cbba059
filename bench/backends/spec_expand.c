/* From one spec to all that it stands for: each algorithm of `all`, and each value of a sweep. */
#include "bench/backends/spec.h"

static void append(struct pool *pool, struct backend_spec spec, struct spec_list *list)
{
    const char *label = spec.label;
    int copies = 1;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->at[i].label, spec.label) == 0)
            spec.label = pool_format(pool, "%s#%d", label, ++copies);
    POOL_APPEND(pool, *list) = spec;
}

/* `spec` for one implementation, with those of its options that this takes. */
static struct backend_spec narrowed(struct pool *pool, const struct backend_spec *spec,
                                    const struct implementation *one)
{
    struct backend_spec named = {
        .backend = spec->backend, .implementation = one, .choice = SPEC_NAMED};
    for (size_t i = 0; i < spec->options.count; i++) {
        const struct option_value *option = &spec->options.at[i];
        const struct parameter *parameter = spec_parameter(spec->backend, one, option->key);
        if (parameter && (parameter->text || parameter_value(parameter, option) != PARAMETER_UNSET))
            POOL_APPEND(pool, named.options) = *option;
    }
    named.label = spec_label(pool, &named);
    return named;
}

/* Appends a spec, or one for each value of a call's parameter that is "all". */
static void append_choices(struct pool *pool, const struct backend_spec *spec,
                           enum collective collective, struct spec_list *list)
{
    const struct implementation *one = spec->implementation;
    struct texts choices = {0};
    size_t at = 0;
    while (at < spec->options.count && strcmp(spec->options.at[at].text, "all") != 0)
        at++;
    if (at < spec->options.count && one && one->call && one->call->choices)
        spec_list_choices(pool, one->call, collective, &choices);
    if (choices.count == 0)
        append(pool, *spec, list);
    for (size_t i = 0; i < choices.count; i++) {
        struct backend_spec chosen = narrowed(pool, spec, one);
        for (size_t option = 0; option < chosen.options.count; option++)
            if (strcmp(chosen.options.at[option].text, "all") == 0)
                chosen.options.at[option].text = choices.at[i];
        chosen.label = spec_label(pool, &chosen);
        append(pool, chosen, list);
    }
}

/* Appends a spec for each combination of values of the keys from entry `at` on, after `chosen`. */
static void append_sweep(struct pool *pool, const struct backend_spec *spec, size_t at,
                         struct options chosen, enum collective collective, struct spec_list *list)
{
    const struct options all = spec->options;
    if (at == all.count) {
        struct backend_spec single = *spec;
        single.options = chosen;
        single.label = spec_label(pool, &single);
        append_choices(pool, &single, collective, list);
        return;
    }
    size_t end = at + 1;
    while (end < all.count && strcmp(all.at[end].key, all.at[at].key) == 0)
        end++;
    for (size_t value = at; value < end && list->count <= SPECS_MAX; value++) {
        struct options longer = {0};
        for (size_t i = 0; i < chosen.count; i++)
            POOL_APPEND(pool, longer) = chosen.at[i];
        POOL_APPEND(pool, longer) = all.at[value];
        append_sweep(pool, spec, end, longer, collective, list);
    }
}

/* A bare name means the backend's first call when measured, and so does `auto` with no schedule. */
static int choose_call(struct backend_spec *spec, bool measured, struct error *error)
{
    const struct backend *backend = spec->backend;
    const struct implementation *call = backend_first(backend, true);
    if (!call || (backend_first(backend, false) && !(measured && spec->choice == SPEC_BARE)))
        return 0;
    spec->implementation = call;
    for (size_t i = 0; i < spec->options.count; i++)
        if (!spec_parameter(backend, call, spec->options.at[i].key))
            return error_input(error,
                               "'%s' is %s:%s when measured, which has no key '%s'; name an "
                               "algorithm, or auto",
                               spec->label, backend->name, call->algorithm->name,
                               spec->options.at[i].key);
    return 0;
}

int spec_expand(struct pool *pool, const struct backend_spec *spec, enum collective collective,
                bool measured, struct spec_list *list, struct error *error)
{
    const size_t before = list->count;
    for (const struct implementation *one = spec->backend->implementations;
         spec->choice == SPEC_ALL && one->algorithm; one++)
        if (one->algorithm->collectives & 1U << collective && (measured || !one->call)) {
            const struct backend_spec named = narrowed(pool, spec, one);
            append_sweep(pool, &named, 0, (struct options){0}, collective, list);
        }
    /* An `all` that found nothing stays, so that its result can say why. */
    if (list->count == before) {
        struct backend_spec single = *spec;
        if (!single.implementation && choose_call(&single, measured, error) < 0)
            return -1;
        append_sweep(pool, &single, 0, (struct options){0}, collective, list);
    }
    return list->count > SPECS_MAX
               ? error_input(error,
                             "too many backends, with each swept value as one; the most is %d",
                             SPECS_MAX)
               : 0;
}
