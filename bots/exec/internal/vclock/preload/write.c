/* Writes to sockets. One that slept in the kernel would wake while its reader has the turn, and race it. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "preload.h"

/* loadbot reads its sockets only while the program waits, and a system may grant them as little as 400 kB. So after
 * so many bytes of datagrams, with the kernel's own for each, sending takes about as long as on a fast wire. */
enum { BURST_BYTES = 128 << 10, DATAGRAM_OVERHEAD = 1024 };
#define BURST_TIME (100 * MICROSECOND)

static void pace(int fd, ssize_t sent) {
    static int64_t bytes, began;
    if (shared->now - began >= BURST_TIME) {
        bytes = 0;
        began = shared->now;
    }
    bytes += sent + DATAGRAM_OVERHEAD;
    if (bytes >= BURST_BYTES && !is_stream(fd)) {
        bytes = 0;
        keep_waiting(&(struct wait){.deadline = after(BURST_TIME)});
    }
}

static ssize_t send_some(int fd, const struct msghdr *message, int flags) {
    struct wait wait = wait_for_files(NEVER, NULL);
    ssize_t sent;
    if (flags & MSG_MORE && is_stream(fd)) {
        flags &= ~MSG_MORE; /* which would hold bytes back for a time by the real clock */
    }
    while ((sent = REAL(sendmsg)(fd, message, flags | MSG_DONTWAIT)) < 0 && errno == EAGAIN) {
        if (!may_wait(fd, flags, SO_SNDTIMEO, &wait) || !keep_waiting(&wait)) {
            return give_up(&wait, EAGAIN);
        }
    }
    if (sent >= 0) {
        note_sent(fd, message->msg_iov, sent);
        pace(fd, sent);
    }
    return sent;
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    ssize_t sent = send_some(fd, message, flags);
    struct iovec rest;
    while (sent > 0 && (rest = part_after(message->msg_iov, message->msg_iovlen, sent)).iov_len > 0 &&
           blocks(fd, flags)) {
        ssize_t more = send_some(fd, &(struct msghdr){.msg_iov = &rest, .msg_iovlen = 1}, flags | MSG_NOSIGNAL);
        if (more < 0) {
            break;
        }
        sent += more;
    }
    return sent;
}

EXPORT ssize_t sendto(int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    struct iovec part = {(void *)buffer, size};
    struct msghdr message = {
        .msg_name = (void *)to.__sockaddr__, .msg_namelen = length, .msg_iov = &part, .msg_iovlen = 1};
    return sendmsg(fd, &message, flags);
}

EXPORT ssize_t send(int fd, const void *buffer, size_t size, int flags) {
    return sendto(fd, buffer, size, flags, (const struct sockaddr *)NULL, 0);
}

EXPORT ssize_t writev(int fd, const struct iovec *parts, int count) {
    if (!is_stream(fd)) {
        return note_sent(fd, parts, REAL(writev)(fd, parts, count));
    }
    return sendmsg(fd, &(struct msghdr){.msg_iov = (struct iovec *)parts, .msg_iovlen = (size_t)count}, 0);
}

EXPORT ssize_t write(int fd, const void *buffer, size_t size) {
    if (!is_stream(fd)) {
        return note_sent(fd, &(struct iovec){(void *)buffer, size}, REAL(write)(fd, buffer, size));
    }
    return send(fd, buffer, size, 0);
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    unsigned done = 0;
    for (ssize_t sent; done < count && (sent = sendmsg(fd, &messages[done].msg_hdr, flags)) >= 0; done++) {
        messages[done].msg_len = (unsigned)sent;
    }
    return done > 0 || count == 0 ? (int)done : -1;
}
