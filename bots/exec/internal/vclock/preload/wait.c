/* What all waits have in common: deadlines, signals and spinning. */
#include <errno.h>
#include <pthread.h>

#include "preload.h"

/* Calls take time, or a loop that spins on the clock would never end. The first so
 * many after a wait take next to none, which the next deadline rounds away. So a
 * few more or less, as with a warm cache, change nothing. */
enum { QUICK_CALLS = 900, QUICK_CALL = 1 };
#define SLOW_CALL MICROSECOND
/* A thread that asks the same thing in vain so often is spinning, and is hurried along. */
enum { SPIN_REPEATS = 64 };
#define SPIN_CALL (20 * MICROSECOND)
/* A shorter wait than this may be only for another thread's calls. */
#define REST (50 * MICROSECOND)

static THREAD_LOCAL struct effort { uint64_t calls, repeats, question; } effort;

static int64_t process_spent;
static THREAD_LOCAL int64_t thread_spent;

int64_t process_time(void) { return process_spent; }

int64_t thread_time(void) { return thread_spent; }

static int64_t cost_of_call(void) { return effort.calls++ < QUICK_CALLS ? QUICK_CALL : SLOW_CALL; }

static int64_t rounded_up(int64_t deadline) {
    return deadline > NEVER - MICROSECOND ? NEVER : (deadline + MICROSECOND - 1) / MICROSECOND * MICROSECOND;
}

static bool interrupts(int number, enum on_signal on_signal) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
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
    wait->woken = park(rounded_up(deadline), wait->key, wait->polls);
    if (shared->signals != signals) {
        deliver_signals(wait, wait->mask != NULL ? wait->mask : &mask);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved;
}

static void spend(int64_t duration) {
    take_turn();
    shared->now += duration;
    process_spent += duration;
    thread_spent += duration;
    if (shared->now >= shared->horizon) {
        park_until(&(struct wait){0}, shared->now);
    }
}

void tick(void) { spend(cost_of_call()); }

void idle(uint64_t question) {
    effort.repeats = question == effort.question ? effort.repeats + 1 : 0;
    effort.question = question;
    spend(effort.repeats < SPIN_REPEATS ? cost_of_call() : SPIN_CALL);
}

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
            idle(wait->question);
        }
        return false;
    }
    if (wait->on_signal != CARRY_ON) {
        pthread_testcancel();
    }
    if (!wait->parked) {
        /* Or threads that only wake each other would hold the clock still. */
        shared->now += cost_of_call();
    }
    int64_t began = shared->now;
    park_until(wait, wait->polls ? earlier(wait->deadline, next_timer()) : wait->deadline);
    if (shared->now - began >= REST) {
        effort = (struct effort){0};
    }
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
