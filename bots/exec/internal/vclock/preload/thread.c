/* Starting and joining threads. loadbot sees for itself when one has ended. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "preload.h"

struct start {
    struct thread *thread;
    void *(*function)(void *);
    void *argument;
};

static void *begin(void *pointer) {
    struct start start = *(struct start *)pointer;
    start_as(start.thread);
    free(pointer);
    return start.function(start.argument);
}

EXPORT int pthread_create(pthread_t *restrict id, const pthread_attr_t *restrict attributes, void *(*function)(void *),
                          void *restrict argument) {
    struct start *start = malloc(sizeof *start);
    if (start == NULL) {
        return EAGAIN;
    }
    *start = (struct start){expect_thread(), function, argument};
    int error = REAL(pthread_create)(id, attributes, begin, start);
    if (error != 0) {
        start->thread->state = FREE;
        free(start);
    }
    return error;
}

static int join_until(pthread_t id, void **result, int64_t deadline) {
    if (pthread_equal(id, pthread_self())) {
        return EDEADLK;
    }
    take_turn();
    struct wait wait = {.deadline = deadline, .polls = true};
    int error;
    while ((error = pthread_tryjoin_np(id, result)) == EBUSY && keep_waiting(&wait)) {
        pthread_testcancel();
    }
    return error == EBUSY ? ETIMEDOUT : error;
}

EXPORT int pthread_join(pthread_t id, void **result) { return join_until(id, result, NEVER); }

EXPORT int pthread_timedjoin_np(pthread_t id, void **result, const struct timespec *time) {
    return join_until(id, result, at(CLOCK_REALTIME, time));
}

EXPORT int pthread_clockjoin_np(pthread_t id, void **result, clockid_t clock_id, const struct timespec *time) {
    return join_until(id, result, at(clock_id, time));
}
