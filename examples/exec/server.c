/* The server runs each input as it arrives, skips those that never do, and
 * tells every player where they are 20 times a second. */
#include <poll.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "game.h"

enum { MAX_PLAYERS = 256, SNAPSHOT_MS = 50, TIMEOUT_MS = 5000 };

static struct player {
    bool connected;
    struct sockaddr_in address;
    double heard_ms;
    struct message state;
} players[MAX_PLAYERS];

/* Finds an address's player, seating a new one if need be. NULL means full. */
static struct player *player_at(struct sockaddr_in address) {
    struct player *free_seat = NULL;
    for (int i = 0; i < MAX_PLAYERS; i++) {
        struct player *p = &players[i];
        if (!p->connected) {
            free_seat = p;
        } else if (p->address.sin_port == address.sin_port && p->address.sin_addr.s_addr == address.sin_addr.s_addr) {
            return p;
        }
    }
    if (free_seat) {
        *free_seat = (struct player){.connected = true, .address = address};
    }
    return free_seat;
}

static void run_input(int sock) {
    struct message input;
    struct sockaddr_in from;
    socklen_t size = sizeof from;
    if (recvfrom(sock, &input, sizeof input, 0, (struct sockaddr *)&from, &size) != (ssize_t)sizeof input) {
        return;
    }
    struct player *p = player_at(from);
    if (!p || input.sequence <= p->state.sequence) {
        return;
    }
    uint32_t skipped = input.sequence - p->state.sequence - 1;
    if (skipped > 0) {
        report("inputs_skipped", skipped, "");
    }
    p->heard_ms = now_ms();
    p->state = (struct message){input.sequence, walk(p->state.value, input.value)};
}

static void send_snapshots(int sock) {
    double began_ms = now_ms();
    for (int i = 0; i < MAX_PLAYERS; i++) {
        struct player *p = &players[i];
        p->connected = p->connected && began_ms - p->heard_ms < TIMEOUT_MS;
        if (p->connected) {
            sendto(sock, &p->state, sizeof p->state, 0, (struct sockaddr *)&p->address, sizeof p->address);
        }
    }
    report("tick_time", now_ms() - began_ms, "");
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: server HOST PORT\n", stderr);
        return EXIT_FAILURE;
    }
    struct sockaddr_in address = parse_address(argv[1], argv[2]);
    int sock = socket(AF_INET, SOCK_DGRAM, 0);
    if (sock < 0 || bind(sock, (struct sockaddr *)&address, sizeof address) != 0) {
        perror("cannot listen");
        return EXIT_FAILURE;
    }
    /* The default buffer would overflow if the server were held up for a moment. */
    int buffer_bytes = 4 << 20;
    setsockopt(sock, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
    printf("listening on %s:%s\n", argv[1], argv[2]);
    report("inputs_skipped", 0, "");

    double due_ms = now_ms();
    for (;;) {
        struct pollfd waiting = {.fd = sock, .events = POLLIN};
        if (poll(&waiting, 1, wait_until(due_ms)) > 0) {
            run_input(sock);
        }
        if (now_ms() >= due_ms) {
            due_ms += SNAPSHOT_MS;
            send_snapshots(sock);
        }
    }
}
