/* Waiting for nothing but time. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "preload.h"

/* Returns 0 or EINTR. */
static int sleep_until(int64_t deadline, struct timespec *left) {
    struct wait wait = {.deadline = deadline, .on_signal = INTERRUPT};
    while (keep_waiting(&wait)) {
    }
    if (wait.interrupted && left != NULL) {
        *left = to_timespec(time_until(deadline));
    }
    return wait.interrupted ? EINTR : 0;
}

static int as_errno(int error) {
    if (error == 0) {
        return 0;
    }
    errno = error;
    return -1;
}

EXPORT int clock_nanosleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left) {
    if (!is_valid(time)) {
        return EINVAL;
    }
    return (flags & TIMER_ABSTIME) ? sleep_until(at(id, time), NULL) : sleep_until(after_timespec(time), left);
}

EXPORT int nanosleep(const struct timespec *duration, struct timespec *left) {
    return as_errno(is_valid(duration) ? sleep_until(after_timespec(duration), left) : EINVAL);
}

EXPORT int usleep(useconds_t microseconds) { return as_errno(sleep_until(after(microseconds * MICROSECOND), NULL)); }

EXPORT unsigned sleep(unsigned seconds) {
    struct timespec left = {0};
    sleep_until(after(seconds * SECOND), &left);
    return (unsigned)left.tv_sec;
}

EXPORT int pause(void) { return as_errno(sleep_until(NEVER, NULL)); }

EXPORT int sched_yield(void) {
    idle(0);
    return 0;
}
