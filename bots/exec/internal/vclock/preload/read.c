/* Reads that block. */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "preload.h"

static bool is_readable(int fd) { return REAL(poll)(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 0; }

/* Waits until the real call will not. If that is not to be, it sets errno and returns false. */
static bool keep_awaiting_input(int fd, int flags, struct wait *wait) {
    while (!is_readable(fd)) {
        if (!may_wait(fd, flags, SO_RCVTIMEO, wait)) {
            return true;
        }
        if (!keep_waiting(wait)) {
            give_up(wait, EAGAIN);
            return false;
        }
    }
    return true;
}

static bool await_input(int fd, int flags) {
    struct wait wait = wait_for_files(NEVER, NULL);
    return keep_awaiting_input(fd, flags, &wait);
}

/* A TCP sender holds bytes back until earlier ones are acknowledged, which a timer of the kernel's may or may not
 * have done. So a read that emptied the socket acknowledges, and takes what that has let through too. */
static ssize_t top_up(int fd, const struct iovec *parts, size_t count, int flags, ssize_t got) {
    if (got <= 0 || flags & (MSG_PEEK | MSG_ERRQUEUE | MSG_OOB)) {
        return got;
    }
    struct iovec rest;
    int waiting;
    while (acknowledge(fd) && (rest = part_after(parts, count, got)).iov_len > 0 &&
           ioctl(fd, FIONREAD, &waiting) == 0 && waiting > 0) {
        ssize_t more = REAL(recv)(fd, rest.iov_base, rest.iov_len, flags | MSG_DONTWAIT);
        if (more <= 0) {
            break;
        }
        got += more;
    }
    return got;
}

EXPORT ssize_t read(int fd, void *buffer, size_t size) {
    if (is_random_device(fd)) {
        fill_random(buffer, size);
        return (ssize_t)size;
    }
    ssize_t got = size == 0 || await_input(fd, 0) ? REAL(read)(fd, buffer, size) : -1;
    return top_up(fd, &(struct iovec){buffer, size}, 1, 0, got);
}

EXPORT ssize_t readv(int fd, const struct iovec *parts, int count) {
    ssize_t got = await_input(fd, 0) ? REAL(readv)(fd, parts, count) : -1;
    return top_up(fd, parts, (size_t)count, 0, got);
}

EXPORT int eventfd_read(int fd, eventfd_t *value) { return await_input(fd, 0) ? REAL(eventfd_read)(fd, value) : -1; }

static bool wants_all(int fd, int flags) { return (flags & MSG_WAITALL) && is_stream(fd) && blocks(fd, flags); }

static bool has_ended(int fd) { return REAL(poll)(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) != 0; }

/* Goes on with a read that has MSG_WAITALL, for which the kernel would wait by its own clock. */
static ssize_t fill_up(int fd, const struct iovec *parts, size_t count, int flags, ssize_t got, struct wait *wait) {
    struct iovec rest;
    while (got > 0 && (rest = part_after(parts, count, got)).iov_len > 0) {
        acknowledge(fd);
        /* A peek begins again at the first byte. */
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (flags & MSG_PEEK) {
            message = (struct msghdr){.msg_iov = (struct iovec *)parts, .msg_iovlen = count};
        }
        ssize_t more = REAL(recvmsg)(fd, &message, flags | MSG_DONTWAIT) - ((flags & MSG_PEEK) ? got : 0);
        if (more > 0) {
            got += more;
            continue;
        }
        may_wait(fd, flags, SO_RCVTIMEO, wait);
        wait->on_signal = INTERRUPT; /* A read that has taken something is never restarted. */
        if (has_ended(fd) || !keep_waiting(wait)) {
            break;
        }
    }
    return got;
}

static ssize_t receive_all(int fd, struct msghdr *message, int flags) {
    struct wait wait = wait_for_files(NEVER, NULL);
    ssize_t got = keep_awaiting_input(fd, flags, &wait) ? REAL(recvmsg)(fd, message, flags | MSG_DONTWAIT) : -1;
    return fill_up(fd, message->msg_iov, message->msg_iovlen, flags, got, &wait);
}

EXPORT ssize_t recvfrom(int fd, void *restrict buffer, size_t size, int flags, __SOCKADDR_ARG from,
                        socklen_t *restrict length) {
    if (wants_all(fd, flags)) {
        if (length != NULL) {
            *length = 0; /* A stream tells no address. */
        }
        return receive_all(fd, &(struct msghdr){.msg_iov = &(struct iovec){buffer, size}, .msg_iovlen = 1}, flags);
    }
    ssize_t got = await_input(fd, flags) ? REAL(recvfrom)(fd, buffer, size, flags, from, length) : -1;
    return top_up(fd, &(struct iovec){buffer, size}, 1, flags, got);
}

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    return recvfrom(fd, buffer, size, flags, (struct sockaddr *)NULL, NULL);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    if (wants_all(fd, flags)) {
        return receive_all(fd, message, flags);
    }
    ssize_t got = await_input(fd, flags) ? REAL(recvmsg)(fd, message, flags) : -1;
    return top_up(fd, message->msg_iov, message->msg_iovlen, flags, got);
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
    return await_input(fd, 0) ? REAL(accept4)(fd, from, length, flags) : -1;
}

EXPORT int accept(int fd, __SOCKADDR_ARG from, socklen_t *restrict length) { return accept4(fd, from, length, 0); }
