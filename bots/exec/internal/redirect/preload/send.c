/* The calls that name a destination. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "redirect.h"

struct destination {
    const struct sockaddr *address;
    socklen_t length;
    union socket_address near;
};

/* A near end takes every connection. So a client that tries ::1 and then 127.0.0.1 would never get to the second. */
static bool nobody_listens(const struct address *to) {
    if (!is_local(to) || same_address(to, &get_table()->server)) {
        return false;
    }
    int saved = errno;
    union socket_address at;
    socklen_t length = write_address(to, is_ipv4(to) ? AF_INET : AF_INET6, &at);
    int probe = socket(at.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) {
        return false;
    }
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    bool is_free = NEXT(bind)(probe, &at.any, length) == 0;
    close(probe);
    errno = saved;
    return is_free;
}

/* Linux sends a datagram of IPv4 to an address without a family too, and some old games rely on that. */
static void supply_family(int fd, struct destination *d) {
    if (d->address == NULL || d->length < sizeof d->near.v4 || d->address->sa_family != AF_UNSPEC) {
        return;
    }
    int saved = errno, family = AF_UNSPEC;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    errno = saved;
    if (family == AF_INET) {
        memcpy(&d->near.v4, d->address, sizeof d->near.v4);
        d->near.v4.sin_family = AF_INET;
        d->address = &d->near.any;
        d->length = sizeof d->near.v4;
    }
}

/* Points a destination at its near end, if it has one. If there is no way there, it sets errno and returns false. */
static bool redirect(int fd, struct destination *d, bool connects) {
    if (!connects) { /* for connect, no family means to disconnect */
        supply_family(fd, d);
    }
    struct address to;
    if (get_table() == NULL || !read_address(d->address, d->length, &to) || to.port == 0) {
        return true;
    }
    /* A datagram on a known route costs no further call. */
    const struct route *route = connects ? NULL : known_route(&to, UDP);
    enum protocol protocol = UDP;
    if (route == NULL) {
        if (!protocol_of(fd, &protocol) || (protocol == TCP && !connects)) {
            return true;
        }
        if (protocol == TCP && nobody_listens(&to)) {
            errno = ECONNREFUSED;
            return false;
        }
        route = find_route(&to, protocol);
    }
    if (route == NULL) {
        return false;
    }
    if (route->way != LINKED) {
        claim(fd, protocol);
    } else {
        struct address near = near_end(route);
        d->length = write_address(&near, d->address->sa_family, &d->near);
        d->address = &d->near.any;
    }
    return true;
}

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t length) {
    struct destination d = {.address = to.__sockaddr__, .length = length};
    return redirect(fd, &d, true) ? NEXT(connect)(fd, d.address, d.length) : -1;
}

EXPORT ssize_t sendto(int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    struct destination d = {.address = to.__sockaddr__, .length = length};
    return redirect(fd, &d, flags & MSG_FASTOPEN) ? NEXT(sendto)(fd, buffer, size, flags, d.address, d.length) : -1;
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    struct destination d = {.address = message->msg_name, .length = message->msg_namelen};
    if (!redirect(fd, &d, flags & MSG_FASTOPEN)) {
        return -1;
    }
    struct msghdr redirected = *message;
    redirected.msg_name = (void *)d.address;
    redirected.msg_namelen = d.length;
    return NEXT(sendmsg)(fd, &redirected, flags);
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    for (unsigned i = 0; i < count; i++) {
        ssize_t sent = sendmsg(fd, &messages[i].msg_hdr, flags);
        if (sent < 0) {
            return i > 0 ? (int)i : -1;
        }
        messages[i].msg_len = (unsigned)sent;
    }
    return (int)count;
}

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG at, socklen_t length) {
    int failure = NEXT(bind)(fd, at, length);
    enum protocol protocol;
    if (failure == 0 && get_table() != NULL && protocol_of(fd, &protocol)) {
        claim(fd, protocol);
    }
    return failure;
}
