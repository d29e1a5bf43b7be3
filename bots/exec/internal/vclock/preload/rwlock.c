/* Read-write locks, whose waiters poll as those of a mutex do. */
#include <errno.h>
#include <pthread.h>

#include "preload.h"

typedef int timed_lock(pthread_rwlock_t *, const struct timespec *);

static int lock_until(timed_lock *attempt, pthread_rwlock_t *lock, int64_t deadline) {
    struct wait wait = {.deadline = deadline, .polls = true};
    int error;
    while ((error = attempt(lock, &(struct timespec){0})) == ETIMEDOUT && keep_waiting(&wait)) {
    }
    return error;
}

EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
    return lock_until(REAL(pthread_rwlock_timedrdlock), lock, NEVER);
}

EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
    return lock_until(REAL(pthread_rwlock_timedwrlock), lock, NEVER);
}

EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t *restrict lock, const struct timespec *restrict time) {
    return lock_until(REAL(pthread_rwlock_timedrdlock), lock, at(CLOCK_REALTIME, time));
}

EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t *restrict lock, const struct timespec *restrict time) {
    return lock_until(REAL(pthread_rwlock_timedwrlock), lock, at(CLOCK_REALTIME, time));
}

EXPORT int pthread_rwlock_clockrdlock(pthread_rwlock_t *restrict lock, clockid_t id,
                                      const struct timespec *restrict time) {
    return lock_until(REAL(pthread_rwlock_timedrdlock), lock, at(id, time));
}

EXPORT int pthread_rwlock_clockwrlock(pthread_rwlock_t *restrict lock, clockid_t id,
                                      const struct timespec *restrict time) {
    return lock_until(REAL(pthread_rwlock_timedwrlock), lock, at(id, time));
}
