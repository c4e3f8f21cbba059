#include "bench/model/processor.h"

#include <math.h>

static double total_demand(const struct processor *processor)
{
    double total = 0;
    for (const struct stream *stream = processor->streams; stream; stream = stream->next)
        total += stream->demand;
    return total;
}

/* How long it is until the first stream ends, if that is within `limit_ps`. */
static double steady_ps(const struct processor *processor, double limit_ps)
{
    for (const struct stream *stream = processor->streams; stream; stream = stream->next)
        if (stream->left_ps < limit_ps * stream->share)
            limit_ps = stream->left_ps / stream->share;
    return limit_ps;
}

/* Moves every stream on by `span_ps`, of which the processor was idle for `idle_ps`. */
static void drain(struct processor *processor, double span_ps, double idle_ps)
{
    for (struct stream **link = &processor->streams, *stream; (stream = *link);) {
        stream->left_ps -= span_ps * stream->share;
        stream->slack_ps += idle_ps;
        if (stream->left_ps > NEGLIGIBLE_PS + span_ps * stream->share * 1e-12) {
            link = &stream->next;
        } else {
            *link = stream->next;
            stream->left_ps = 0;
        }
    }
}

static void use_slack(const struct processor *processor, struct stream *own)
{
    const double had_ps = own->slack_ps, used_ps = least(own->left_ps, had_ps);
    own->left_ps -= used_ps;
    for (struct stream *stream = processor->streams; stream; stream = stream->next)
        stream->slack_ps = slack_left_ps(stream->slack_ps, had_ps, used_ps);
}

/* Taking turns gives every lane that wants more the same number of pieces a second, so a share in
 * proportion to its turn. Lanes that want less get what they want. Returns the idle share. */
static double share_out(struct processor *processor)
{
    double spare = 1 - total_demand(processor);
    for (struct stream *stream = processor->streams; stream; stream = stream->next)
        stream->share = stream->demand;
    if (spare >= 0)
        return spare;

    double rate = 0; /* turns a picosecond */
    for (;;) {
        double turns_ps = 0;
        spare = 1;
        for (const struct stream *stream = processor->streams; stream; stream = stream->next)
            if (stream->demand <= rate * stream->turn_ps)
                spare -= stream->demand;
            else
                turns_ps += stream->turn_ps;
        if (turns_ps == 0 || spare / turns_ps <= rate)
            break;
        rate = spare / turns_ps;
    }
    for (struct stream *stream = processor->streams; stream; stream = stream->next)
        stream->share = least(stream->demand, rate * stream->turn_ps);
    return 0;
}

void processor_flow(struct processor *processor, int64_t now_ps)
{
    const int64_t from_ps = larger(processor->updated_ps, processor->free_ps);
    for (double rest_ps = (double)(now_ps - from_ps); processor->streams && rest_ps > 0;) {
        const double idle = share_out(processor);
        const double span_ps = steady_ps(processor, rest_ps);
        drain(processor, span_ps, span_ps * idle);
        rest_ps -= span_ps;
    }
    processor->updated_ps = larger(from_ps, now_ps);
}

void processor_add(struct processor *processor, struct stream *own, int64_t pieces, double work_ps,
                   double pace_ps)
{
    if (own->left_ps == 0) {
        *own = (struct stream){.next = processor->streams};
        processor->streams = own;
    }
    own->left_ps += (double)pieces * work_ps;
    own->turn_ps += work_ps;
    own->demand = least(1, own->demand + work_ps / most(pace_ps, work_ps));
    processor->busy_ps += (int64_t)((double)pieces * work_ps);
}

int64_t processor_finish(struct processor *processor, struct stream *own, int64_t now_ps)
{
    processor_flow(processor, now_ps);
    if (own->left_ps == 0)
        return now_ps;
    own->demand = 1;
    use_slack(processor, own);
    drain(processor, 0, 0);
    if (own->left_ps == 0)
        return now_ps;
    share_out(processor);
    return processor->updated_ps + (int64_t)ceil(steady_ps(processor, INFINITY));
}
