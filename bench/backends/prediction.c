#include "bench/backends/prediction.h"

#include "bench/rtl/rtl.h"

/* What a search adds, in simulations of its likeliest choice: the median on seeded machines. */
#define SEARCH_CALLS 3

static struct model_settings unchecked(const struct bench_case *one)
{
    struct model_settings settings = one->settings->model;
    settings.check = CHECK_OFF;
    return settings;
}

static int plan_first_choice(struct prediction *prediction, struct error *error)
{
    const struct bench_case *one = prediction->subject;
    prediction->plan = prediction->blank;
    if (choice_apply(one->spec->backend, &prediction->search.at->choice, &prediction->plan, error) <
        0)
        return -1;
    if (grouping_divides(one->settings->measure.groups)) {
        const struct model_settings settings = unchecked(one);
        if (case_join_groups(one, &prediction->plan, &prediction->job, error) < 0)
            return -1;
        prediction->effort = effort_of(&prediction->job, &settings, prediction->trace);
    } else {
        prediction->effort = effort_of(&prediction->plan, &one->settings->model, prediction->trace);
    }
    if (prediction->plan.emulated)
        rtl_add_effort(&prediction->plan, effort_calls(&one->settings->model), &prediction->effort);
    return effort_allow(prediction->effort, &one->settings->model, error);
}

static int choose_plan(void *context, struct error *error)
{
    struct prediction *prediction = context;
    prediction->blank = case_blank_plan(prediction->subject, NULL, &prediction->pool);
    if (case_search(prediction->subject, &prediction->blank, &prediction->search, error) < 0)
        return -1;
    return plan_first_choice(prediction, error);
}

int prediction_open(struct prediction *prediction, const struct bench_case *subject,
                    struct trace *trace)
{
    *prediction = (struct prediction){.subject = subject, .trace = trace};
    pool_open(&prediction->pool);
    return prediction->status = memory_guard(choose_plan, prediction, &prediction->error);
}

double prediction_seconds(const struct prediction *prediction)
{
    struct effort effort = prediction->effort;
    if (prediction->search.count > 1)
        effort.events += SEARCH_CALLS * effort.shortcuts.events;
    return effort_seconds(effort);
}

void prediction_close(struct prediction *prediction)
{
    pool_close(&prediction->pool);
}

/* The data of one group is checked, and then all are timed together. */
static int run_groups(struct prediction *prediction, struct error *error)
{
    const struct model_settings together = unchecked(prediction->subject);
    struct model_settings alone = prediction->subject->settings->model;
    alone.skew = (struct skew){0};
    alone.noise = (struct noise){0};
    alone.time_only = true;
    const struct effort effort = effort_of(&prediction->plan, &alone, false);
    struct model_result checked, *result = &prediction->result;
    if (effort_allow(effort, &alone, error) < 0 ||
        model_run(&prediction->plan, &alone, &effort, NULL, NULL, &checked, error) < 0 ||
        model_run(&prediction->job, &together, &prediction->effort, NULL, prediction->trace, result,
                  error) < 0)
        return -1;
    result->check = checked.check;
    result->has_rounding = checked.has_rounding;
    result->rounding = checked.rounding;
    result->lower_bound_ns = 0; /* which would be that of one call on all the ranks */
    return 0;
}

static int run_model(void *context, struct error *error)
{
    struct prediction *prediction = context;
    const struct model_settings *settings = &prediction->subject->settings->model;
    struct search *search = &prediction->search;
    const int32_t likeliest = search->at->number;
    const bool searches = search->count > 1;
    struct outcome found;
    if (searches && search_simulate(search, settings, &found, error) < 0)
        return -1;
    if (search->at->number != likeliest && plan_first_choice(prediction, error) < 0)
        return -1;
    if (grouping_divides(prediction->subject->settings->measure.groups))
        return run_groups(prediction, error);
    /* A schedule that adapts has to make its choices again, for the check to replay. */
    const bool known = searches && !prediction->plan.algorithm->adapt;
    return model_run(&prediction->plan, settings, &prediction->effort, known ? &found : NULL,
                     prediction->trace, &prediction->result, error);
}

int prediction_run(struct prediction *prediction)
{
    if (prediction->status == 0)
        prediction->status = memory_guard(run_model, prediction, &prediction->error);
    return prediction->status;
}
