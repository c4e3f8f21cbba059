#include "bench/model/resource.h"

/* Flows only end between two samples, so a resource that falls idle stays so, and what has come in
 * all tells its backlog. */
double resource_update(struct resource *resource, struct free_list *spares, int64_t owner,
                       int64_t now_ps)
{
    now_ps = larger(now_ps, resource->updated_ps);
    const double from_ps = (double)resource->updated_ps, to_ps = (double)now_ps;
    double backlog_ps = (double)(larger(resource->free_ps, resource->updated_ps) - now_ps);
    double demand = 0, own_ps = 0, own_slack_ps = 0;
    for (struct flow **link = &resource->flows, *flow; (flow = *link);) {
        const double left_ps = (flow->end_ps - to_ps) * flow->demand;
        backlog_ps += (least(flow->end_ps, to_ps) - from_ps) * flow->demand;
        if (left_ps > NEGLIGIBLE_PS && flow->owner != owner) {
            demand += flow->demand;
            link = &flow->next;
            continue;
        }
        if (left_ps > NEGLIGIBLE_PS) {
            own_ps += left_ps;
            own_slack_ps = flow->slack_ps;
        }
        *link = flow->next;
        free_list_give(spares, flow);
    }

    const double idle_ps = most(0, -backlog_ps), had_ps = own_slack_ps + idle_ps;
    const double used_ps = least(own_ps, had_ps);
    for (struct flow *flow = had_ps > 0 ? resource->flows : NULL; flow; flow = flow->next)
        flow->slack_ps = slack_left_ps(flow->slack_ps + idle_ps, had_ps, used_ps);
    resource->updated_ps = now_ps;
    resource->free_ps = now_ps + (int64_t)(most(0, backlog_ps) + own_ps - used_ps + 0.5);
    return demand;
}

double resource_demand(const struct resource *resource)
{
    double demand = 0;
    for (const struct flow *flow = resource->flows; flow; flow = flow->next)
        demand += flow->demand;
    return demand;
}
