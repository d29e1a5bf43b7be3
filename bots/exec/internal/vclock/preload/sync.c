/* Mutexes, condition variables and semaphores. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>

#include "preload.h"

/* A mutex is rarely found locked, for its owner must have parked while holding it. So
 * waiters poll, and unlocking needs no help. Unlike trylock, a time-out that has passed
 * tells a thread that the mutex is its own. */
static int lock_until(pthread_mutex_t *mutex, int64_t deadline) {
    struct wait wait = {.deadline = deadline, .polls = true};
    int error;
    while ((error = REAL(pthread_mutex_timedlock)(mutex, &(struct timespec){0})) == ETIMEDOUT && keep_waiting(&wait)) {
    }
    return error;
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    int error = pthread_mutex_trylock(mutex);
    return error == EBUSY ? lock_until(mutex, NEVER) : error;
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *restrict mutex, const struct timespec *restrict time) {
    return lock_until(mutex, at(CLOCK_REALTIME, time));
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *restrict mutex, clockid_t id,
                                   const struct timespec *restrict time) {
    return lock_until(mutex, at(id, time));
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    struct wait wait = {.deadline = NEVER, .polls = true};
    while (pthread_spin_trylock(lock) != 0) {
        keep_waiting(&wait);
    }
    return 0;
}

/* Of a condition variable only the address is used. Nobody can signal between
 * the unlocking and the parking, since both are in one turn. */
static int await_condition(const pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    take_turn();
    pthread_testcancel();
    int error = pthread_mutex_unlock(mutex);
    if (error != 0) {
        return error;
    }
    struct wait wait = {.deadline = deadline, .key = condition};
    keep_waiting(&wait);
    bool timed_out = !wait.woken && time_until(deadline) == 0;
    error = pthread_mutex_lock(mutex);
    if (!wait.woken) {
        pthread_testcancel();
    }
    return error == 0 && timed_out ? ETIMEDOUT : error;
}

EXPORT int pthread_cond_wait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex) {
    return await_condition(condition, mutex, NEVER);
}

/* No call tells it. The GNU C library has kept it in this bit since version 2.25. */
static clockid_t clock_of(const pthread_cond_t *condition) {
    enum { MONOTONIC = 2 };
    return (condition->__data.__wrefs & MONOTONIC) ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

EXPORT int pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                                  const struct timespec *restrict time) {
    return await_condition(condition, mutex, at(clock_of(condition), time));
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, clockid_t id,
                                  const struct timespec *restrict time) {
    return await_condition(condition, mutex, at(id, time));
}

EXPORT int pthread_cond_signal(pthread_cond_t *condition) {
    wake(condition, 1);
    return 0;
}

EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) {
    wake(condition, INT_MAX);
    return 0;
}

static int acquire_until(sem_t *semaphore, int64_t deadline) {
    take_turn();
    int saved = errno;
    struct wait wait = {
        .deadline = deadline, .key = semaphore, .on_signal = deadline == NEVER ? RESTART_IF_ASKED : INTERRUPT};
    while (sem_trywait(semaphore) != 0) {
        if (!keep_waiting(&wait)) {
            return give_up(&wait, ETIMEDOUT);
        }
    }
    errno = saved;
    return 0;
}

EXPORT int sem_wait(sem_t *semaphore) { return acquire_until(semaphore, NEVER); }

EXPORT int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict time) {
    return acquire_until(semaphore, at(CLOCK_REALTIME, time));
}

EXPORT int sem_clockwait(sem_t *restrict semaphore, clockid_t id, const struct timespec *restrict time) {
    return acquire_until(semaphore, at(id, time));
}

/* All waiters try, since the first may be on its way out for a signal. */
EXPORT int sem_post(sem_t *semaphore) {
    wake(semaphore, INT_MAX);
    return REAL(sem_post)(semaphore);
}
