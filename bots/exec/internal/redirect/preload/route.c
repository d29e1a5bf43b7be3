/* Finds the way to a destination, and tells who a peer is. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "redirect.h"

/* The answer to a request is awaited in naps, since the virtual clock runs loadbot only while the client sleeps. */
enum { NAP_NANOSECONDS = 100000, NAPS_PER_REQUEST = 1000, NAPS_MAX = 100000 };

static struct table *_Atomic table;
static _Atomic bool opened;

/* Threads that come at once may each map it, which does no harm. Here and in name_of, a call by its number keeps the
 * virtual clock's trace from taking it for the program's own. */
static void open_table(void) {
    int saved = errno;
    const char *path = getenv(TABLE_VARIABLE);
    int fd = path == NULL ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        if (lseek(fd, 0, SEEK_END) == sizeof(struct table)) {
            void *memory = mmap(NULL, sizeof(struct table), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
            if (memory != MAP_FAILED) {
                table = memory;
            }
        }
        close(fd);
    }
    opened = true;
    errno = saved;
}

/* Other libraries' constructors may run before ours. */
struct table *get_table(void) {
    if (!opened) {
        open_table();
    }
    return table;
}

/* Later, the program may have cleared its environment or become another user. */
__attribute__((constructor)) static void open_table_early(void) { get_table(); }

bool is_local(const struct address *address) {
    for (uint32_t i = 0; i < table->local_count; i++) {
        if (memcmp(table->local[i], address->ip, sizeof address->ip) == 0) {
            return true;
        }
    }
    return is_loopback(address);
}

bool protocol_of(int fd, enum protocol *protocol) {
    int saved = errno, number = 0;
    getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &number, &(socklen_t){sizeof number});
    errno = saved;
    *protocol = number == IPPROTO_UDP ? UDP : TCP;
    return number == IPPROTO_UDP || number == IPPROTO_TCP || number == IPPROTO_MPTCP;
}

const struct route *known_route(const struct address *to, enum protocol protocol) {
    for (const struct route *r = table->routes, *end = r + table->route_count; r < end; r++) {
        if (r->protocol == protocol && same_address(&r->far, to)) {
            return r;
        }
    }
    return NULL;
}

static bool send_request(struct request *request) {
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return false;
    }
    union socket_address to;
    struct address loadbot = loopback_at(true, table->request_port);
    socklen_t length = write_address(&loadbot, AF_INET, &to);
    memcpy(request->token, table->token, TOKEN_SIZE);
    NEXT(sendto)(fd, request, sizeof *request, 0, &to.any, length);
    close(fd);
    return true;
}

const struct route *find_route(const struct address *to, enum protocol protocol) {
    int saved = errno;
    const struct route *route;
    for (int naps = 0; (route = known_route(to, protocol)) == NULL; naps++) {
        if (table->closed || naps == NAPS_MAX) {
            errno = ENETUNREACH;
            return NULL;
        }
        if (naps % NAPS_PER_REQUEST == 0 && !send_request(&(struct request){.to = *to, .protocol = protocol})) {
            return NULL;
        }
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
    errno = saved;
    return route;
}

/* A profile may allow a host by its name, which no socket sees. */
EXPORT int getaddrinfo(const char *restrict name, const char *restrict service, const struct addrinfo *restrict hints,
                       struct addrinfo **restrict found) {
    int failure = NEXT(getaddrinfo)(name, service, hints, found);
    if (failure != 0 || name == NULL || name[0] == '\0' || get_table() == NULL) {
        return failure;
    }
    struct request request = {0};
    snprintf(request.name, sizeof request.name, "%s", name);
    for (const struct addrinfo *each = *found; each != NULL; each = each->ai_next) {
        if (read_address(each->ai_addr, each->ai_addrlen, &request.to) && !is_local(&request.to)) {
            send_request(&request);
        }
    }
    return 0;
}

struct address near_end(const struct route *route) {
    return loopback_at(is_ipv4(&route->far), route->near_port);
}

bool restore(union socket_address *peer, socklen_t length, enum protocol protocol) {
    struct address from;
    if (!read_address(&peer->any, length, &from)) {
        return false;
    }
    for (const struct route *r = table->routes, *end = r + table->route_count; r < end; r++) {
        if (r->near_port == from.port && r->protocol == protocol && r->way == LINKED) {
            struct address near = near_end(r);
            if (same_host(&near, &from)) {
                write_address(&r->far, peer->any.sa_family, peer);
                return true;
            }
        }
    }
    return false;
}

static bool is_bound(uint32_t port, enum protocol protocol) {
    return (table->bound[protocol][port / 32] >> (port % 32) & 1) != 0;
}

/* Its port is 0 if the socket has none. */
static union socket_address name_of(int fd) {
    union socket_address own = {.v6 = {0}};
    syscall(SYS_getsockname, fd, &own.any, &(socklen_t){sizeof own});
    return own;
}

void claim(int fd, enum protocol protocol) {
    int saved = errno;
    union socket_address own = name_of(fd);
    if (own.v4.sin_port == 0) {
        NEXT(bind)(fd, &own.any, sizeof own.v6);
        own = name_of(fd);
    }
    uint32_t port = ntohs(own.v4.sin_port);
    table->bound[protocol][port / 32] |= UINT32_C(1) << (port % 32);
    errno = saved;
}

static bool is_server_host(const struct address *host) {
    for (const struct route *r = table->routes, *end = r + table->route_count; r < end; r++) {
        if (r->way == LINKED && same_host(&r->far, host)) {
            return true;
        }
    }
    return is_local(host) || same_host(&table->server, host);
}

/* As a NAT would, this keeps out what a server sends straight to the client. Otherwise ICE would find that way. */
bool admits(int fd, const union socket_address *peer, socklen_t length, enum protocol protocol) {
    struct address from;
    if (!read_address(&peer->any, length, &from) || from.port == 0) {
        return true;
    }
    const struct route *route = known_route(&from, protocol);
    if (route != NULL && route->way != LINKED) {
        return true;
    }
    if (!is_server_host(&from) || (route == NULL && is_local(&from) && is_bound(from.port, protocol))) {
        return true;
    }
    struct address own = loopback_at(true, ntohs(name_of(fd).v4.sin_port));
    route = known_route(&own, protocol);
    return route != NULL && route->way == DIRECT;
}
