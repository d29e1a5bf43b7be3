/* What the client and the server of a tiny game share: players walk on a
 * plane. Each datagram is one struct message, in the machine's byte order. */
#ifndef GAME_H
#define GAME_H

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TICK_RATE = 60, STRIDE_CM = 9 };

struct vec {
    int32_t x, y;
};

/* From a client: input number `sequence` walks in the direction `value`.
 * From the server: after input number `sequence`, you stood at `value`. */
struct message {
    uint32_t sequence;
    struct vec value;
};

static inline int32_t sign(int32_t n) { return (n > 0) - (n < 0); }

static inline struct vec walk(struct vec from, struct vec direction) {
    return (struct vec){from.x + STRIDE_CM * sign(direction.x), from.y + STRIDE_CM * sign(direction.y)};
}

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A timeout for poll that ends no sooner than `due_ms`. */
static inline int wait_until(double due_ms) {
    double left = due_ms - now_ms();
    return left > 0 ? (int)left + 1 : 0;
}

static inline struct sockaddr_in parse_address(const char *host, const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)strtoul(port, NULL, 10))};
    if (inet_pton(AF_INET, host, &address.sin_addr) != 1) {
        fprintf(stderr, "%s is not an IPv4 address\n", host);
        exit(EXIT_FAILURE);
    }
    return address;
}

/* This is all that a program needs to report to loadbot. A pipe is buffered,
 * so without the flush, samples would arrive late and in heaps. */
static inline void report(const char *metric, double value, const char *cause) {
    printf("{\"metric\": \"%s\", \"value\": %.3f, \"cause\": \"%s\"}\n", metric, value, cause);
    fflush(stdout);
}

#endif
