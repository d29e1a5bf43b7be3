/* What runtimes ask of the kernel by number: Rust and C++ wait on futexes so. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "preload.h"

enum { ARGUMENTS = 6 };

static long pass_on(long number, const long a[ARGUMENTS]) {
    return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long await_futex(const _Atomic uint32_t *word, uint32_t expected, int64_t deadline) {
    take_turn();
    if (*word != expected) {
        errno = EAGAIN;
        return -1;
    }
    /* The caller must expect to be woken for nothing, so that stands for a signal too. */
    struct wait wait = {.deadline = deadline, .key = (const void *)word};
    keep_waiting(&wait);
    return wait.woken || time_until(deadline) > 0 ? 0 : give_up(&wait, ETIMEDOUT);
}

static long futex(const long a[ARGUMENTS]) {
    const void *word = (const void *)a[0];
    const struct timespec *time = (const struct timespec *)a[3];
    int woken = 0;
    switch ((int)a[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return await_futex(word, (uint32_t)a[2], after_timespec(time));
    case FUTEX_WAIT_BITSET:
        return await_futex(word, (uint32_t)a[2],
                           at((a[1] & FUTEX_CLOCK_REALTIME) ? CLOCK_REALTIME : CLOCK_MONOTONIC, time));
    case FUTEX_WAKE:
        woken = wake(word, (int)a[2]);
        break;
    case FUTEX_WAKE_OP:
        woken = wake(word, INT_MAX) + wake((const void *)a[4], INT_MAX);
        break;
    default:
        woken = wake(word, INT_MAX);
    }
    long result = pass_on(SYS_futex, a);
    return result < 0 ? result : result + woken;
}

EXPORT long syscall(long number, ...) {
    long a[ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENTS; i++) {
        a[i] = va_arg(list, long);
    }
    va_end(list);

    switch (number) {
    case SYS_futex:
        return futex(a);
    case SYS_clock_gettime:
        return clock_gettime((clockid_t)a[0], (struct timespec *)a[1]);
    case SYS_gettimeofday:
        return gettimeofday((struct timeval *)a[0], (void *)a[1]);
    case SYS_sched_yield:
        return sched_yield();
    case SYS_getrandom:
        return getrandom((void *)a[0], (size_t)a[1], (unsigned)a[2]);
    case SYS_timerfd_create:
        return timerfd_create((int)a[0], (int)a[1]);
    case SYS_timerfd_settime:
        return timerfd_settime((int)a[0], (int)a[1], (const void *)a[2], (void *)a[3]);
    case SYS_io_uring_setup:
        errno = ENOSYS; /* as on many machines, so that programs fall back on epoll */
        return -1;
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
        announce((int)a[1]);
        return pass_on(number, a);
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        announce((int)a[2]);
        return pass_on(number, a);
    default:
        return pass_on(number, a);
    }
}
