/* Signals between threads and processes, and the timers that would send them in real time. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "preload.h"

/* Parked threads block all signals, so each must get a turn in which to look. */
void announce(int number) {
    take_turn();
    if (number != 0) {
        shared->signals++;
    }
}

EXPORT int kill(pid_t pid, int number) {
    announce(number);
    return REAL(kill)(pid, number);
}

EXPORT int killpg(pid_t group, int number) { return kill(-group, number); }

EXPORT int pthread_kill(pthread_t id, int number) {
    announce(number);
    return REAL(pthread_kill)(id, number);
}

EXPORT int tgkill(pid_t pid, pid_t tid, int number) {
    announce(number);
    return REAL(tgkill)(pid, tid, number);
}

EXPORT int sigqueue(pid_t pid, int number, const union sigval value) {
    announce(number);
    return REAL(sigqueue)(pid, number, value);
}

EXPORT int pthread_sigqueue(pthread_t id, int number, const union sigval value) {
    announce(number);
    return REAL(pthread_sigqueue)(id, number, value);
}

EXPORT int pthread_cancel(pthread_t id) {
    announce(SIGRTMIN);
    return REAL(pthread_cancel)(id);
}

EXPORT int sigsuspend(const sigset_t *mask) {
    struct wait wait = {.deadline = NEVER, .on_signal = INTERRUPT, .mask = mask};
    while (keep_waiting(&wait)) {
    }
    return give_up(&wait, EINTR);
}

EXPORT int sigtimedwait(const sigset_t *restrict set, siginfo_t *restrict info,
                        const struct timespec *restrict timeout) {
    struct wait wait = {.deadline = after_timespec(timeout), .on_signal = INTERRUPT};
    int number;
    while ((number = REAL(sigtimedwait)(set, info, &(struct timespec){0})) < 0 && errno == EAGAIN) {
        if (!keep_waiting(&wait)) {
            return give_up(&wait, EAGAIN);
        }
    }
    return number;
}

static void refuse_if(bool armed, const char *what) {
    take_turn();
    if (armed) {
        fault(what);
    }
}

EXPORT unsigned alarm(unsigned seconds) {
    refuse_if(seconds != 0, "sets a timer with alarm, which runs in real time");
    return 0;
}

EXPORT useconds_t ualarm(useconds_t first, useconds_t interval) {
    (void)interval;
    refuse_if(first != 0, "sets a timer with ualarm, which runs in real time");
    return 0;
}

EXPORT int setitimer(__itimer_which_t which, const struct itimerval *restrict setting, struct itimerval *restrict old) {
    refuse_if(setting != NULL && timerisset(&setting->it_value),
              "sets a timer with setitimer, which runs in real time");
    return REAL(setitimer)(which, setting, old);
}

EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict setting,
                         struct itimerspec *restrict old) {
    refuse_if(nanoseconds(&setting->it_value) != 0, "sets a timer with timer_settime, which runs in real time");
    return REAL(timer_settime)(timer, flags, setting, old);
}
