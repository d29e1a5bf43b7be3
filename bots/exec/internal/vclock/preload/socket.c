/* Sockets stay real. These keep the kernel's own clock out of them. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "preload.h"

/* As loadbot's own sockets have. */
enum { BUFFER_BYTES = 128 << 10 };

bool is_stream(int fd) {
    int saved = errno, type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    errno = saved;
    return type == SOCK_STREAM;
}

/* It keeps errno, since callers try it on descriptors of any kind. */
static bool set_option(int fd, int level, int name, const void *value, socklen_t length) {
    int saved = errno;
    bool done = REAL(setsockopt)(fd, level, name, value, length) == 0;
    errno = saved;
    return done;
}

/* Nagle's algorithm waits for an acknowledgement that is delayed, and a receive buffer of no set size grows with
 * the rate. BBR paces a connection for good once it is established, so this comes before that. */
static void stop_timers(int fd) {
    if (set_option(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int))) {
        set_option(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
        set_option(fd, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    }
}

/* A small buffer would fill with bytes that only wait to be acknowledged. */
static bool would_start_timers(int fd, int level, int name, const int *value) {
    if (level == SOL_SOCKET && (name == SO_SNDBUF || name == SO_RCVBUF)) {
        return is_stream(fd) && value != NULL && *value < BUFFER_BYTES;
    }
    return level == IPPROTO_TCP && (name == TCP_NODELAY || name == TCP_CORK || name == TCP_CONGESTION);
}

bool acknowledge(int fd) { return set_option(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int)); }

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

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t length) {
    take_turn();
    if (to.__sockaddr__ != NULL && is_stream(fd)) {
        if (is_elsewhere(to.__sockaddr__)) {
            fault("connects to an address beyond loopback, which answers in real time");
        }
        stop_timers(fd);
    }
    return REAL(connect)(fd, to, length);
}

/* Its connections inherit a listener's options. */
EXPORT int listen(int fd, int backlog) {
    stop_timers(fd);
    return REAL(listen)(fd, backlog);
}

EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t length) {
    take_turn();
    if (would_start_timers(fd, level, name, value)) {
        return 0;
    }
    if (level == SOL_SOCKET && (name == SO_TIMESTAMP || name == SO_TIMESTAMPNS || name == SO_TIMESTAMPING)) {
        errno = ENOPROTOOPT; /* the stamps would be of the real clock */
        return -1;
    }
    return REAL(setsockopt)(fd, level, name, value, length);
}
