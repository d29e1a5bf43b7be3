/* Timer descriptors. Each is an event descriptor, which reads alike, and to
 * which the expirations are added whenever the process looks at its files. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "preload.h"

enum { TIMERS_MAX = 1024 };

static struct timer {
    /* `copy` is ours, so that a number which was closed unseen and reused is never written to. */
    int fd, copy;
    clockid_t clock;
    int64_t due, interval;
} timers[TIMERS_MAX];
static int timer_count;

static struct timer *find_timer(int fd) {
    for (int i = 0; i < timer_count; i++) {
        if (timers[i].fd == fd) {
            return &timers[i];
        }
    }
    return NULL;
}

static void drop_timer(int fd) {
    struct timer *timer = find_timer(fd);
    if (timer != NULL) {
        REAL(close)(timer->copy);
        *timer = timers[--timer_count];
    }
}

void forget_timers(void) {
    while (timer_count > 0) {
        drop_timer(timers[0].fd);
    }
}

void fire_timers(void) {
    for (struct timer *timer = timers; timer < timers + timer_count; timer++) {
        if (timer->due <= shared->now) {
            int64_t late = shared->now - timer->due;
            int64_t expirations = timer->interval > 0 ? late / timer->interval + 1 : 1;
            int64_t rest = timer->interval > 0 ? timer->interval - late % timer->interval : NEVER;
            timer->due = rest < NEVER - shared->now ? shared->now + rest : NEVER;
            eventfd_write(timer->copy, (eventfd_t)expirations);
        }
    }
}

int64_t next_timer(void) {
    int64_t next = NEVER;
    for (int i = 0; i < timer_count; i++) {
        next = earlier(next, timers[i].due);
    }
    return next;
}

EXPORT int timerfd_create(int id, int flags) {
    take_turn();
    if (timer_count == TIMERS_MAX) {
        fault("has more than 1,024 timer descriptors");
    }
    int fd = eventfd(0, flags); /* whose flags have the same values */
    if (fd < 0) {
        return -1;
    }
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        REAL(close)(fd);
        return -1;
    }
    drop_timer(fd);
    timers[timer_count++] = (struct timer){.fd = fd, .copy = copy, .clock = id, .due = NEVER};
    return fd;
}

static struct timer *use_timer(int fd) {
    take_turn();
    fire_timers();
    struct timer *timer = find_timer(fd);
    if (timer == NULL) {
        fault("uses a timer descriptor that it copied or inherited");
    }
    return timer;
}

EXPORT int timerfd_gettime(int fd, struct itimerspec *setting) {
    const struct timer *timer = use_timer(fd);
    setting->it_value = to_timespec(timer->due == NEVER ? 0 : time_until(timer->due));
    setting->it_interval = to_timespec(timer->interval);
    return 0;
}

EXPORT int timerfd_settime(int fd, int flags, const struct itimerspec *setting, struct itimerspec *old) {
    struct timer *timer = use_timer(fd);
    const struct itimerspec wanted = *setting;
    if (!is_valid(&wanted.it_value) || !is_valid(&wanted.it_interval)) {
        errno = EINVAL;
        return -1;
    }
    if (old != NULL) {
        timerfd_gettime(fd, old);
    }
    if (REAL(poll)(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0) {
        REAL(eventfd_read)(fd, &(eventfd_t){0});
    }
    timer->interval = nanoseconds(&wanted.it_interval);
    if (nanoseconds(&wanted.it_value) == 0) {
        timer->due = NEVER;
    } else if (flags & TFD_TIMER_ABSTIME) {
        timer->due = at(timer->clock, &wanted.it_value);
    } else {
        timer->due = after_timespec(&wanted.it_value);
    }
    return 0;
}

EXPORT int close(int fd) {
    if (timer_count > 0) {
        take_turn();
        drop_timer(fd);
    }
    return REAL(close)(fd);
}
