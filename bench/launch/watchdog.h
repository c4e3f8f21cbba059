/* A thread that notices when measured calls no longer return, or a stop (stop.h) is not obeyed. */
#ifndef BENCH_LAUNCH_WATCHDOG_H
#define BENCH_LAUNCH_WATCHDOG_H

#include "common/error.h"

#include <pthread.h>
#include <stdbool.h>

struct watchdog {
    double hang_ns; /* so long without a beat of the watch is a hang */
    int lifeline;   /* a descriptor whose end of file asks for a stop, or -1 */

    /* Is called in that thread, and must end the process. Unless `hung`, a stop is overdue. */
    void (*give_up)(void *context, bool hung);
    void *context;

    bool started;
    pthread_t thread;
    int dismissal; /* wakes the thread, to end it */
};

int watchdog_start(struct watchdog *watchdog, struct error *error);

/* Does nothing to one that has not been started. */
void watchdog_dismiss(struct watchdog *watchdog);

#endif
