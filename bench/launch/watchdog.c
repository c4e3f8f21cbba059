#include "bench/launch/watchdog.h"

#include "bench/launch/stop.h"
#include "common/numbers.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PERIOD_MS = 200,
};

/* How long a call may take to return after a stop. Slurm allows 30 s before SIGKILL. */
#define GRACE_S 3.0

static void *watch_over(void *context)
{
    const struct watchdog *watchdog = context;
    struct measure_watch *watch = stop_watch();
    struct pollfd events[] = {{.fd = watchdog->dismissal, .events = POLLIN},
                              {.fd = watchdog->lifeline, .events = POLLIN}};
    uint64_t beats = 0;
    /* Counting periods and not seconds, a job that was suspended for a while does not look hung. */
    for (double silent_s = 0, stopping_s = 0;;) {
        poll(events, LENGTH(events), PERIOD_MS);
        if (events[0].revents)
            return NULL;
        if (events[1].revents) {
            watch->stop = true;
            events[1] = (struct pollfd){.fd = -1};
        }
        silent_s = watch->beats == beats ? silent_s + PERIOD_MS / 1e3 : 0;
        stopping_s += watch->stop ? PERIOD_MS / 1e3 : 0;
        beats = watch->beats;
        const bool hung = silent_s * 1e9 > watchdog->hang_ns;
        if (hung || stopping_s > GRACE_S)
            watchdog->give_up(watchdog->context, hung);
    }
}

int watchdog_start(struct watchdog *watchdog, struct error *error)
{
    watchdog->dismissal = eventfd(0, EFD_CLOEXEC);
    watchdog->started = watchdog->dismissal >= 0 &&
                        pthread_create(&watchdog->thread, NULL, watch_over, watchdog) == 0;
    if (watchdog->started)
        return 0;
    if (watchdog->dismissal >= 0)
        close(watchdog->dismissal);
    return error_set(error, "cannot start the watchdog");
}

void watchdog_dismiss(struct watchdog *watchdog)
{
    if (!watchdog->started)
        return;
    if (eventfd_write(watchdog->dismissal, 1) == 0)
        pthread_join(watchdog->thread, NULL);
    close(watchdog->dismissal);
    watchdog->started = false;
}
