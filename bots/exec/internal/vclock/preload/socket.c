/* Sockets stay real. These keep the kernel's own clock out of them. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "preload.h"

/* Nagle's algorithm would hold bytes back for an acknowledgement that is delayed in real time. */
void send_at_once(int fd) {
    int saved = errno;
    REAL(setsockopt)(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    errno = saved;
}

static bool is_loopback(in_addr_t address) {
    return address == INADDR_ANY || ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool is_elsewhere(const struct sockaddr *to) {
    if (to->sa_family == AF_INET) {
        return !is_loopback(((const struct sockaddr_in *)to)->sin_addr.s_addr);
    }
    if (to->sa_family != AF_INET6) {
        return false;
    }
    const struct in6_addr *address = &((const struct sockaddr_in6 *)to)->sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(address)) {
        return !is_loopback(address->s6_addr32[3]);
    }
    return !IN6_IS_ADDR_LOOPBACK(address) && !IN6_IS_ADDR_UNSPECIFIED(address);
}

static bool is_stream(int fd) {
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t length) {
    take_turn();
    if (to.__sockaddr__ != NULL && is_stream(fd)) {
        if (is_elsewhere(to.__sockaddr__)) {
            fault("connects to an address beyond loopback, which answers in real time");
        }
        send_at_once(fd);
    }
    return REAL(connect)(fd, to, length);
}

EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t length) {
    take_turn();
    if (level == IPPROTO_TCP && (name == TCP_NODELAY || name == TCP_CORK)) {
        return 0;
    }
    if (level == SOL_SOCKET && (name == SO_TIMESTAMP || name == SO_TIMESTAMPNS || name == SO_TIMESTAMPING)) {
        errno = ENOPROTOOPT; /* the stamps would be of the real clock */
        return -1;
    }
    return REAL(setsockopt)(fd, level, name, value, length);
}
