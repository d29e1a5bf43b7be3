/* The calls that tell of a peer. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "redirect.h"

/* Returns whether the client gets a datagram. One that it does not get, and has only peeked at, is taken away. */
static bool arrives(int fd, union socket_address *peer, socklen_t length, int flags) {
    if (length == 0 || get_table() == NULL || restore(peer, length, UDP) || flags & MSG_ERRQUEUE ||
        admits(fd, peer, length, UDP)) {
        return true;
    }
    if (flags & MSG_PEEK) {
        NEXT(recv)(fd, &(char){0}, 1, MSG_DONTWAIT);
    }
    return false;
}

EXPORT ssize_t recvfrom(int fd, void *restrict buffer, size_t size, int flags, __SOCKADDR_ARG from,
                        socklen_t *restrict room) {
    for (;;) {
        union socket_address peer;
        peer.any.sa_family = AF_UNSPEC;
        socklen_t length = sizeof peer;
        ssize_t got = NEXT(recvfrom)(fd, buffer, size, flags, &peer.any, &length);
        if (got < 0) {
            return got;
        }
        if (arrives(fd, &peer, length, flags)) {
            hand_over(&peer, length, from.__sockaddr__, room);
            return got;
        }
    }
}

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    return recvfrom(fd, buffer, size, flags, (struct sockaddr *)NULL, NULL);
}

/* A program that was built with _FORTIFY_SOURCE calls these two, and the C library's own would go round ours. */
EXPORT ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t buffer_size, int flags, struct sockaddr *from,
                              socklen_t *room) {
    if (size > buffer_size) {
        abort();
    }
    return recvfrom(fd, buffer, size, flags, from, room);
}

EXPORT ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t buffer_size, int flags) {
    return __recvfrom_chk(fd, buffer, size, buffer_size, flags, NULL, NULL);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    for (;;) {
        union socket_address peer;
        peer.any.sa_family = AF_UNSPEC;
        struct msghdr ours = *message;
        ours.msg_name = &peer;
        ours.msg_namelen = sizeof peer;
        ssize_t got = NEXT(recvmsg)(fd, &ours, flags);
        if (got < 0) {
            return got;
        }
        if (arrives(fd, &peer, ours.msg_namelen, flags)) {
            hand_over(&peer, ours.msg_namelen, message->msg_name, &message->msg_namelen);
            message->msg_controllen = ours.msg_controllen;
            message->msg_flags = ours.msg_flags;
            return got;
        }
    }
}

static double seconds(const struct timespec *time) { return (double)time->tv_sec + (double)time->tv_nsec / 1e9; }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return seconds(&time);
}

/* As in Linux, the time-out is looked at only when a datagram has come. */
EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout) {
    double deadline = timeout == NULL ? 0 : now() + seconds(timeout);
    for (unsigned i = 0; i < count; i++) {
        int wait = i > 0 && flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0;
        ssize_t got = recvmsg(fd, &messages[i].msg_hdr, (flags & ~MSG_WAITFORONE) | wait);
        if (got < 0) {
            return i > 0 ? (int)i : -1;
        }
        messages[i].msg_len = (unsigned)got;
        if (timeout != NULL && now() >= deadline) {
            return (int)i + 1;
        }
    }
    return (int)count;
}

EXPORT int accept4(int fd, __SOCKADDR_ARG from, socklen_t *restrict room, int flags) {
    for (;;) {
        union socket_address peer;
        socklen_t length = sizeof peer;
        int connection = NEXT(accept4)(fd, &peer.any, &length, flags);
        if (connection < 0) {
            return connection;
        }
        if (get_table() == NULL || admits(fd, &peer, length, TCP)) {
            hand_over(&peer, length, from.__sockaddr__, room);
            return connection;
        }
        close(connection);
    }
}

EXPORT int accept(int fd, __SOCKADDR_ARG from, socklen_t *restrict room) { return accept4(fd, from, room, 0); }

EXPORT int getpeername(int fd, __SOCKADDR_ARG to, socklen_t *restrict room) {
    union socket_address peer;
    socklen_t length = sizeof peer;
    if (NEXT(getpeername)(fd, &peer.any, &length) != 0) {
        return -1;
    }
    enum protocol protocol;
    if (get_table() != NULL && protocol_of(fd, &protocol)) {
        restore(&peer, length, protocol);
    }
    hand_over(&peer, length, to.__sockaddr__, room);
    return 0;
}
