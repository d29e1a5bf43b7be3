/* Addresses of both families, in one form. */
#include <string.h>

#include "redirect.h"

enum { IPV4_AT = 12 };

static const uint8_t ipv4_prefix[IPV4_AT] = {[10] = 0xff, [11] = 0xff};

bool is_ipv4(const struct address *address) { return memcmp(address->ip, ipv4_prefix, IPV4_AT) == 0; }

bool same_host(const struct address *a, const struct address *b) { return memcmp(a->ip, b->ip, sizeof a->ip) == 0; }

bool same_address(const struct address *a, const struct address *b) {
    return a->port == b->port && a->scope == b->scope && same_host(a, b);
}

struct address loopback_at(bool ipv4, uint32_t port) {
    if (ipv4) {
        return (struct address){.ip = {[10] = 0xff, [11] = 0xff, [IPV4_AT] = IN_LOOPBACKNET, [15] = 1}, .port = port};
    }
    return (struct address){.ip = {[15] = 1}, .port = port};
}

bool is_loopback(const struct address *address) {
    struct address ipv6 = loopback_at(false, 0);
    return is_ipv4(address) ? address->ip[IPV4_AT] == IN_LOOPBACKNET : same_host(address, &ipv6);
}

static bool is_unspecified(const struct address *address) {
    static const uint8_t zeros[sizeof address->ip];
    size_t from = is_ipv4(address) ? IPV4_AT : 0;
    return memcmp(address->ip + from, zeros, sizeof zeros - from) == 0;
}

bool read_address(const struct sockaddr *from, socklen_t length, struct address *address) {
    if (from == NULL || length < sizeof(struct sockaddr_in)) {
        return false;
    }
    union socket_address given = {.v6 = {0}};
    memcpy(&given, from, length < sizeof given.v6 ? length : sizeof given.v6);
    *address = (struct address){.port = ntohs(given.v4.sin_port)};
    if (given.any.sa_family == AF_INET) {
        memcpy(address->ip, ipv4_prefix, IPV4_AT);
        memcpy(address->ip + IPV4_AT, &given.v4.sin_addr, sizeof given.v4.sin_addr);
    } else if (given.any.sa_family == AF_INET6) {
        memcpy(address->ip, &given.v6.sin6_addr, sizeof address->ip);
        address->scope = IN6_IS_ADDR_LINKLOCAL(&given.v6.sin6_addr) ? given.v6.sin6_scope_id : 0;
    } else {
        return false;
    }
    if (is_unspecified(address)) { /* which is how the kernel takes it */
        *address = loopback_at(is_ipv4(address), address->port);
    }
    return true;
}

socklen_t write_address(const struct address *address, sa_family_t family, union socket_address *to) {
    in_port_t port = htons((uint16_t)address->port);
    if (family == AF_INET) {
        to->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
        memcpy(&to->v4.sin_addr, address->ip + IPV4_AT, sizeof to->v4.sin_addr);
        return sizeof to->v4;
    }
    to->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port, .sin6_scope_id = address->scope};
    memcpy(&to->v6.sin6_addr, address->ip, sizeof address->ip);
    return sizeof to->v6;
}

void hand_over(const union socket_address *address, socklen_t length, struct sockaddr *to, socklen_t *room) {
    if (to != NULL && room != NULL) {
        memcpy(to, address, length < *room ? length : *room);
        *room = length;
    }
}
