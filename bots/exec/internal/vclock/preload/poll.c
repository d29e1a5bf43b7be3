/* Waiting for any of several file descriptors. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "preload.h"

static int outcome(int ready, const struct wait *wait) { return wait->interrupted ? give_up(wait, 0) : ready; }

static int invalid(void) {
    errno = EINVAL;
    return -1;
}

static int poll_until(struct pollfd *fds, nfds_t count, int64_t deadline, const sigset_t *mask) {
    struct wait wait = wait_for_files(deadline, mask);
    wait.question = count > 0 ? (uint64_t)fds[0].fd : 0;
    int ready;
    while ((ready = REAL(poll)(fds, count, 0)) == 0 && keep_waiting(&wait)) {
    }
    return outcome(ready, &wait);
}

EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout) {
    return poll_until(fds, count, after_ms(timeout), NULL);
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    return is_valid(timeout) ? poll_until(fds, count, after_timespec(timeout), mask) : invalid();
}

enum { SETS = 3 };

static void copy_sets(fd_set *const to[SETS], fd_set *const from[SETS], size_t size) {
    for (int i = 0; i < SETS; i++) {
        if (to[i] != NULL && from[i] != NULL) {
            memcpy(to[i], from[i], size);
        }
    }
}

static int select_until(int count, fd_set *sets[SETS], int64_t deadline, const sigset_t *mask) {
    if (count < 0) {
        return invalid();
    }
    /* A try that finds nothing clears the sets, which may be larger or smaller than an fd_set. */
    size_t words = ((size_t)count + NFDBITS - 1) / NFDBITS, size = words * sizeof(fd_mask);
    fd_mask copies[SETS][words + 1];
    fd_set *wanted[SETS] = {(fd_set *)copies[0], (fd_set *)copies[1], (fd_set *)copies[2]};
    copy_sets(wanted, sets, size);
    struct wait wait = wait_for_files(deadline, mask);
    for (size_t i = 0; sets[0] != NULL && i < words; i++) {
        wait.question = 31 * wait.question + (uint64_t)copies[0][i];
    }
    int ready;
    do {
        copy_sets(sets, wanted, size);
        ready = REAL(select)(count, sets[0], sets[1], sets[2], &(struct timeval){0});
    } while (ready == 0 && keep_waiting(&wait));
    if (wait.interrupted) {
        copy_sets(sets, wanted, size); /* since callers try again with them */
    }
    return outcome(ready, &wait);
}

EXPORT int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout) {
    if (timeout != NULL && (timeout->tv_sec < 0 || timeout->tv_usec < 0)) {
        return invalid();
    }
    int64_t deadline = after_timeval(timeout);
    int ready = select_until(count, (fd_set *[]){reads, writes, errors}, deadline, NULL);
    if (timeout != NULL) {
        *timeout = to_timeval(time_until(deadline));
    }
    return ready;
}

EXPORT int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
                   const sigset_t *mask) {
    if (!is_valid(timeout)) {
        return invalid();
    }
    return select_until(count, (fd_set *[]){reads, writes, errors}, after_timespec(timeout), mask);
}

static int epoll_until(int fd, struct epoll_event *events, int room, int64_t deadline, const sigset_t *mask) {
    struct wait wait = wait_for_files(deadline, mask);
    wait.question = (uint64_t)fd;
    int ready;
    while ((ready = REAL(epoll_wait)(fd, events, room, 0)) == 0 && keep_waiting(&wait)) {
    }
    return outcome(ready, &wait);
}

EXPORT int epoll_wait(int fd, struct epoll_event *events, int room, int timeout) {
    return epoll_until(fd, events, room, after_ms(timeout), NULL);
}

EXPORT int epoll_pwait(int fd, struct epoll_event *events, int room, int timeout, const sigset_t *mask) {
    return epoll_until(fd, events, room, after_ms(timeout), mask);
}

EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int room, const struct timespec *timeout,
                        const sigset_t *mask) {
    return is_valid(timeout) ? epoll_until(fd, events, room, after_timespec(timeout), mask) : invalid();
}
