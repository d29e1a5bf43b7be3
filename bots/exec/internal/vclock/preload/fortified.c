/* What a program calls in place of the plain functions when it was built with
 * _FORTIFY_SOURCE. The C library's own would go round ours. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "preload.h"

static void check_room(size_t count, size_t size, size_t room) {
    if (size != 0 && count > room / size) {
        abort();
    }
}

EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room) {
    check_room(count, sizeof *fds, room);
    return poll(fds, count, timeout);
}

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                       size_t room) {
    check_room(count, sizeof *fds, room);
    return ppoll(fds, count, timeout, mask);
}

EXPORT ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room) {
    check_room(1, size, room);
    return read(fd, buffer, size);
}

EXPORT size_t __fread_chk(void *buffer, size_t room, size_t size, size_t count, FILE *stream) {
    check_room(count, size, room);
    return fread(buffer, size, count, stream);
}

EXPORT ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags) {
    check_room(1, size, room);
    return recv(fd, buffer, size, flags);
}

EXPORT ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t room, int flags, struct sockaddr *from,
                              socklen_t *length) {
    check_room(1, size, room);
    return recvfrom(fd, buffer, size, flags, from, length);
}
