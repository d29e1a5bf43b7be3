/* <threads.h>, which the C library builds on its own pthreads and not on ours. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include "preload.h"

static int status(int error) {
    if (error == ETIMEDOUT) {
        return thrd_timedout;
    }
    return error == 0 ? thrd_success : thrd_error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    take_turn();
    shared->spawned = true;
    return REAL(thrd_create)(thread, function, argument);
}

EXPORT int thrd_sleep(const struct timespec *duration, struct timespec *left) { return nanosleep(duration, left); }

EXPORT void thrd_yield(void) { idle(0); }

EXPORT int mtx_lock(mtx_t *mutex) { return status(pthread_mutex_lock((pthread_mutex_t *)mutex)); }

EXPORT int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict time) {
    return status(pthread_mutex_timedlock((pthread_mutex_t *)mutex, time));
}

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return status(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

EXPORT int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict time) {
    return status(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, time));
}

EXPORT int cnd_signal(cnd_t *condition) { return status(pthread_cond_signal((pthread_cond_t *)condition)); }

EXPORT int cnd_broadcast(cnd_t *condition) { return status(pthread_cond_broadcast((pthread_cond_t *)condition)); }
