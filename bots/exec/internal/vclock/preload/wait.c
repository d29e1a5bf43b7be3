/* What all waits have in common: deadlines, signals and spinning. */
#include <errno.h>
#include <pthread.h>

#include "preload.h"

/* A thread that has reached the horizon without waiting is taken to be spinning.
 * Its idle calls then take longer, so that it needs fewer. */
#define TICK MICROSECOND
#define SPINNING_TICK (50 * MICROSECOND)

static THREAD_LOCAL bool spinning;

static bool interrupts(int number, enum on_signal on_signal) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN) {
        return false;
    }
    return on_signal == INTERRUPT || (on_signal == RESTART_IF_ASKED && !(action.sa_flags & SA_RESTART));
}

/* Runs the handlers of the pending signals that `mask` lets through. */
static void deliver_signals(struct wait *wait, const sigset_t *mask) {
    sigset_t pending, blocked;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&pending, number) == 1 && sigismember(mask, number) == 0) {
            wait->interrupted |= interrupts(number, wait->on_signal);
            shared->activity++;
        }
    }
    pthread_sigmask(SIG_SETMASK, mask, &blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

/* Signals are blocked meanwhile, so that a handler runs only in its thread's turn. */
static void park_until(struct wait *wait, int64_t deadline) {
    int saved = errno;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    if (!wait->parked) {
        wait->parked = true;
        shared->activity++;
    }
    uint32_t signals = shared->signals;
    wait->woken = park(deadline, wait->key, wait->polls);
    if (shared->signals != signals) {
        deliver_signals(wait, wait->mask != NULL ? wait->mask : &mask);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved;
}

static void spend(int64_t duration) {
    take_turn();
    shared->now += duration;
    if (shared->now >= shared->horizon) {
        spinning = true;
        park_until(&(struct wait){0}, shared->now);
    }
}

void tick(void) { spend(TICK); }

void idle(void) { spend(spinning ? SPINNING_TICK : TICK); }

bool keep_waiting(struct wait *wait) {
    take_turn();
    if (wait->mask != NULL && !wait->parked) {
        deliver_signals(wait, wait->mask);
    }
    if (wait->interrupted) {
        return false;
    }
    if (wait->deadline <= shared->now) {
        if (!wait->parked) {
            idle();
        }
        return false;
    }
    if (wait->on_signal != CARRY_ON) {
        pthread_testcancel();
    }
    if (!wait->parked) {
        /* Or threads that only wake each other would hold the clock still. */
        shared->now += TICK;
        spinning = false;
    }
    park_until(wait, wait->polls ? earlier(wait->deadline, next_timer()) : wait->deadline);
    if (wait->polls) {
        fire_timers();
    }
    return !wait->interrupted;
}

struct wait wait_for_files(int64_t deadline, const sigset_t *mask) {
    take_turn();
    fire_timers();
    return (struct wait){.deadline = deadline, .polls = true, .on_signal = INTERRUPT, .mask = mask};
}

int give_up(const struct wait *wait, int timed_out) {
    errno = wait->interrupted ? EINTR : timed_out;
    return -1;
}
