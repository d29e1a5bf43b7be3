/* This library puts a client's sockets on its link. What the client sends to a server goes to a near end,
 * a socket of loadbot's on loopback, and what comes from there seems to come from the server.
 *
 * No byte of a payload is touched, and nothing is kept about a descriptor. So reading, writing and
 * polling a connected socket need no help, and neither do threads, fork and dup. */
#ifndef REDIRECT_H
#define REDIRECT_H

#include <dlfcn.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

#include "table.h"

#define EXPORT __attribute__((visibility("default")))

/* NEXT(name) is the function that ours hides: the virtual clock's, or the C library's. */
#define NEXT(name)                                                                                                     \
    __extension__({                                                                                                    \
        static void *_Atomic next;                                                                                     \
        (__typeof__(name) *)(next ? next : (next = dlsym(RTLD_NEXT, #name)));                                          \
    })

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage room;
};

/* address.c */

/* Returns false for what is not an address of IP. */
bool read_address(const struct sockaddr *from, socklen_t length, struct address *address);
/* Returns the length. */
socklen_t write_address(const struct address *address, sa_family_t family, union socket_address *to);
/* Gives the caller of a socket function an address, cut to its room as the kernel would. */
void hand_over(const union socket_address *address, socklen_t length, struct sockaddr *to, socklen_t *room);
bool is_ipv4(const struct address *address);
bool is_loopback(const struct address *address);
bool same_host(const struct address *a, const struct address *b);
bool same_address(const struct address *a, const struct address *b);
struct address loopback_at(bool ipv4, uint32_t port);

/* route.c */

/* Returns NULL in a program that loadbot has given no table. */
struct table *get_table(void);
bool is_local(const struct address *address);
/* Returns false for a socket of neither protocol. */
bool protocol_of(int fd, enum protocol *protocol);
const struct route *known_route(const struct address *to, enum protocol protocol);
/* Asks loadbot if need be. Without an answer it sets errno and returns NULL. */
const struct route *find_route(const struct address *to, enum protocol protocol);
struct address near_end(const struct route *route);
/* Puts the far address in place of that of a near end, and returns whether it was one. */
bool restore(union socket_address *peer, socklen_t length, enum protocol protocol);
/* Tells whether what has come from a peer that is no near end may reach the client. */
bool admits(int fd, const union socket_address *peer, socklen_t length, enum protocol protocol);
/* Notes a socket's port as the client's own. One that has none is given one. */
void claim(int fd, enum protocol protocol);

#endif
