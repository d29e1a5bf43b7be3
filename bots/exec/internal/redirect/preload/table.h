/* The memory that loadbot shares with one client and all of its descendants.
 * table.go mirrors it, and a test holds the two together.
 *
 * Routes are only ever added, and by loadbot alone, so reading them takes no lock. */
#ifndef TABLE_H
#define TABLE_H

#include <stdint.h>

#define TABLE_VARIABLE "LOADBOT_ROUTES"
#define LIBRARY_VARIABLE "LOADBOT_ROUTES_LIBRARY"

enum { ROUTES_MAX = 512, LOCAL_MAX = 32, TOKEN_SIZE = 16, NAME_SIZE = 256, PORTS = 1 << 16 };

enum protocol { UDP, TCP };

/* OWN is a socket of the client itself. */
enum way { LINKED, DIRECT, OWN };

struct address {
    /* An address of IPv4 is mapped, as ::ffff:127.0.0.1. */
    uint8_t ip[16];
    uint32_t scope;
    uint32_t port;
};

struct route {
    struct address far;
    uint8_t protocol, way;
    /* The near end of a LINKED route is at this port of loopback, in the family of `far`. */
    uint16_t near_port;
};

struct table {
    _Atomic uint32_t route_count;
    /* Set when loadbot will answer no more requests. */
    _Atomic uint32_t closed;
    /* Requests go to this port of 127.0.0.1, with the token. */
    uint32_t request_port, local_count;
    uint8_t token[TOKEN_SIZE];
    /* The bot's server, if it has one. */
    struct address server;
    /* This machine's addresses beyond loopback. */
    uint8_t local[LOCAL_MAX][16];
    struct route routes[ROUTES_MAX];
    /* By protocol, a bit for each port that the client has bound. */
    _Atomic uint32_t bound[2][PORTS / 32];
};

/* Asks for a route or, with a name, tells that the name stands for the address. */
struct request {
    uint8_t token[TOKEN_SIZE];
    struct address to;
    uint32_t protocol;
    char name[NAME_SIZE];
};

#endif
