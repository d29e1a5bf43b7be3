/* The C library waits for a name server by calls of its own, which cannot be replaced.
 * So a lookup counts as work: the thread keeps the turn, and no time passes. */
#include <netdb.h>
#include <stdatomic.h>
#include <unistd.h>

#include "preload.h"

#define LOOKUP(type, name, parameters, arguments)                                                                      \
    EXPORT type name parameters {                                                                                      \
        take_turn();                                                                                                   \
        int32_t outer = atomic_exchange(&shared->looking_up, gettid());                                                \
        type answer = REAL(name) arguments;                                                                            \
        shared->looking_up = outer;                                                                                    \
        return answer;                                                                                                 \
    }

LOOKUP(int, getaddrinfo, (const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found),
       (name, service, hints, found))
LOOKUP(int, getnameinfo,
       (const struct sockaddr *address, socklen_t size, char *host, socklen_t host_room, char *service,
        socklen_t service_room, int flags),
       (address, size, host, host_room, service, service_room, flags))
LOOKUP(struct hostent *, gethostbyname, (const char *name), (name))
LOOKUP(struct hostent *, gethostbyaddr, (const void *address, socklen_t size, int family), (address, size, family))
LOOKUP(int, gethostbyname_r,
       (const char *name, struct hostent *entry, char *buffer, size_t room, struct hostent **found, int *failure),
       (name, entry, buffer, room, found, failure))
