/* Reads that block. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "preload.h"

static bool is_readable(int fd) { return REAL(poll)(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 0; }

static bool blocks(int fd) {
    int mode = fcntl(fd, F_GETFL);
    return mode >= 0 && !(mode & O_NONBLOCK) && (mode & O_ACCMODE) != O_WRONLY;
}

static int64_t receive_deadline(int fd) {
    int saved = errno;
    struct timeval timeout = {0};
    getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){sizeof timeout});
    errno = saved;
    return timerisset(&timeout) ? after_timeval(&timeout) : NEVER;
}

/* Waits until the real call will not. If that is not to be, it sets errno and returns false. */
static bool await_input(int fd, int flags) {
    struct wait wait = wait_for_files(NEVER, NULL);
    if (is_readable(fd)) {
        return true;
    }
    if (flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) || !blocks(fd)) {
        tick();
        return true;
    }
    wait.deadline = receive_deadline(fd);
    wait.on_signal = wait.deadline == NEVER ? RESTART_IF_ASKED : INTERRUPT;
    while (keep_waiting(&wait)) {
        if (is_readable(fd)) {
            return true;
        }
    }
    give_up(&wait, EAGAIN);
    return false;
}

EXPORT ssize_t read(int fd, void *buffer, size_t size) {
    if (is_random_device(fd)) {
        fill_random(buffer, size);
        return (ssize_t)size;
    }
    return size == 0 || await_input(fd, 0) ? REAL(read)(fd, buffer, size) : -1;
}

EXPORT ssize_t readv(int fd, const struct iovec *parts, int count) {
    return await_input(fd, 0) ? REAL(readv)(fd, parts, count) : -1;
}

EXPORT int eventfd_read(int fd, eventfd_t *value) { return await_input(fd, 0) ? REAL(eventfd_read)(fd, value) : -1; }

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    return await_input(fd, flags) ? REAL(recv)(fd, buffer, size, flags) : -1;
}

EXPORT ssize_t recvfrom(int fd, void *restrict buffer, size_t size, int flags, __SOCKADDR_ARG from,
                        socklen_t *restrict length) {
    return await_input(fd, flags) ? REAL(recvfrom)(fd, buffer, size, flags, from, length) : -1;
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    return await_input(fd, flags) ? REAL(recvmsg)(fd, message, flags) : -1;
}

/* As in Linux, the time-out is looked at only when a datagram has come. */
EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout) {
    int64_t deadline = after_timespec(timeout);
    unsigned taken = 0;
    while (taken < count && await_input(fd, flags)) {
        int more = REAL(recvmmsg)(fd, messages + taken, count - taken, flags | MSG_DONTWAIT, NULL);
        if (more < 0) {
            break;
        }
        taken += (unsigned)more;
        if (flags & MSG_WAITFORONE || time_until(deadline) == 0) {
            break;
        }
    }
    return taken > 0 || count == 0 ? (int)taken : -1;
}

EXPORT int accept4(int fd, __SOCKADDR_ARG from, socklen_t *restrict length, int flags) {
    int connection = await_input(fd, 0) ? REAL(accept4)(fd, from, length, flags) : -1;
    send_at_once(connection);
    return connection;
}

EXPORT int accept(int fd, __SOCKADDR_ARG from, socklen_t *restrict length) { return accept4(fd, from, length, 0); }
