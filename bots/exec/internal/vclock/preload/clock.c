/* Telling the time. */
#include <sys/resource.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include "preload.h"

/* What the clocks show at time 0. The date is the first of January 2030, so that runs repeat. */
#define UPTIME (1000 * SECOND)
#define DATE (1893456000 * SECOND)

bool is_valid(const struct timespec *time) {
    return time == NULL || (time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND);
}

int64_t nanoseconds(const struct timespec *time) {
    return time == NULL || time->tv_sec >= NEVER / SECOND ? NEVER : time->tv_sec * SECOND + time->tv_nsec;
}

struct timespec to_timespec(int64_t duration) {
    return (struct timespec){.tv_sec = duration / SECOND, .tv_nsec = duration % SECOND};
}

struct timeval to_timeval(int64_t duration) {
    return (struct timeval){.tv_sec = duration / SECOND, .tv_usec = duration % SECOND / MICROSECOND};
}

int64_t after(int64_t duration) {
    take_turn();
    return duration > NEVER - shared->now ? NEVER : shared->now + duration;
}

int64_t after_ms(int milliseconds) { return after(milliseconds < 0 ? NEVER : milliseconds * MILLISECOND); }

int64_t after_timespec(const struct timespec *duration) { return after(nanoseconds(duration)); }

int64_t after_timeval(const struct timeval *duration) {
    if (duration == NULL) {
        return NEVER;
    }
    return after_timespec(&(struct timespec){duration->tv_sec, duration->tv_usec * MICROSECOND});
}

static int64_t origin(clockid_t id) {
    bool tells_date =
        id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_REALTIME_ALARM || id == CLOCK_TAI;
    return tells_date ? DATE : UPTIME;
}

int64_t at(clockid_t id, const struct timespec *time) {
    int64_t reading = nanoseconds(time);
    return reading == NEVER ? NEVER : reading - origin(id);
}

int64_t time_until(int64_t deadline) { return deadline > shared->now ? deadline - shared->now : 0; }

static int64_t read_clock(clockid_t id) {
    tick();
    if (id == CLOCK_THREAD_CPUTIME_ID) {
        return thread_time();
    }
    /* A negative one is of some thread's or process's work. */
    return id == CLOCK_PROCESS_CPUTIME_ID || id < 0 ? process_time() : origin(id) + shared->now;
}

EXPORT int clock_gettime(clockid_t id, struct timespec *time) {
    *time = to_timespec(read_clock(id));
    return 0;
}

/* Programs choose a coarse clock by this, which differs from one machine to the next. */
EXPORT int clock_getres(clockid_t id, struct timespec *resolution) {
    (void)id;
    if (resolution != NULL) {
        *resolution = to_timespec(1);
    }
    return 0;
}

EXPORT int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    int status = REAL(gettimeofday)(time, zone);
    struct timeval *volatile wanted = time; /* may be NULL, whatever the header says */
    if (wanted != NULL) {
        *wanted = to_timeval(read_clock(CLOCK_REALTIME));
    }
    return status;
}

EXPORT time_t time(time_t *copy) {
    time_t seconds = read_clock(CLOCK_REALTIME) / SECOND;
    if (copy != NULL) {
        *copy = seconds;
    }
    return seconds;
}

EXPORT int timespec_get(struct timespec *time, int base) {
    *time = to_timespec(read_clock(base == TIME_UTC ? CLOCK_REALTIME : CLOCK_MONOTONIC));
    return base;
}

EXPORT int ftime(struct timeb *time) {
    int64_t now = read_clock(CLOCK_REALTIME);
    *time = (struct timeb){.time = now / SECOND, .millitm = now % SECOND / MILLISECOND};
    return 0;
}

EXPORT clock_t clock(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }

EXPORT clock_t times(struct tms *used) {
    int64_t unit = SECOND / sysconf(_SC_CLK_TCK);
    struct tms *volatile wanted = used; /* may be NULL, whatever the header says */
    if (wanted != NULL) {
        *wanted = (struct tms){.tms_utime = process_time() / unit};
    }
    return read_clock(CLOCK_MONOTONIC) / unit;
}

/* Of the rest, only the peak of memory does not depend on what else the machine does. */
EXPORT int getrusage(__rusage_who_t who, struct rusage *usage) {
    if (REAL(getrusage)(who, usage) != 0) {
        return -1;
    }
    int64_t used = read_clock(who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
    *usage = (struct rusage){.ru_utime = to_timeval(who == RUSAGE_CHILDREN ? 0 : used), .ru_maxrss = usage->ru_maxrss};
    return 0;
}
