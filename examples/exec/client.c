/* The client predicts where each input takes it, and is corrected when the
 * server disagrees. It wanders at random or, with --plans, follows a behaviour. */
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "game.h"

enum { HISTORY = 1024, MAX_STEPS = 1024 };

/* What was done and predicted on each recent tick, by sequence number. */
static struct tick {
    struct vec direction, predicted;
    double sent_ms;
} history[HISTORY];
static uint32_t newest, confirmed;

static struct tick *tick_of(uint32_t sequence) { return &history[sequence % HISTORY]; }

static void send_input(int sock, struct vec direction) {
    struct vec from = tick_of(newest)->predicted;
    struct message input = {++newest, direction};
    *tick_of(newest) = (struct tick){direction, walk(from, direction), now_ms()};
    send(sock, &input, sizeof input, 0);
}

static void reconcile(int sock) {
    struct message state;
    if (recv(sock, &state, sizeof state, 0) != (ssize_t)sizeof state || state.sequence <= confirmed ||
        newest - state.sequence >= HISTORY) {
        return;
    }
    report("snapshots", 1, "");
    while (confirmed < state.sequence) {
        report("input_latency", now_ms() - tick_of(++confirmed)->sent_ms, "");
    }
    struct tick *then = tick_of(confirmed);
    if (then->predicted.x == state.value.x && then->predicted.y == state.value.y) {
        return;
    }
    report("corrections", 1, "lost_input");
    then->predicted = state.value;
    for (uint32_t s = confirmed; s != newest; s++) {
        tick_of(s + 1)->predicted = walk(tick_of(s)->predicted, tick_of(s + 1)->direction);
    }
}

/* The keys to hold: steps[next_step] up to steps[step_count] are still to come. */
static struct step {
    long ticks;
    struct vec direction;
} steps[MAX_STEPS];
static int next_step, step_count;

static void wander(void) {
    steps[0] = (struct step){5 + random() % 30, {(int32_t)(random() % 3) - 1, (int32_t)(random() % 3) - 1}};
    next_step = 0;
    step_count = 1;
}

static void print_view(void) {
    struct vec at = tick_of(newest)->predicted;
    printf("{\"view\": {\"self\": {\"position\": [%.2f, %.2f]}}}\n", at.x / 100.0, at.y / 100.0);
    fflush(stdout);
}

static int32_t key_for(double move) { return (move > 0.3) - (move < -0.3); }

/* Picks the steps out of a plan. A real client would use its JSON library. */
static void read_plan(void) {
    static char *line;
    static size_t capacity;
    if (getline(&line, &capacity, stdin) < 0) {
        fputs("--plans needs options.plans: true\n", stderr);
        exit(EXIT_FAILURE);
    }
    next_step = step_count = 0;
    for (const char *at = line; step_count < MAX_STEPS && (at = strstr(at, "{\"ticks\"")) != NULL; at++) {
        long ticks;
        double x, y;
        if (sscanf(at, "{\"ticks\":%ld,\"move\":[%lf,%lf", &ticks, &x, &y) == 3) {
            steps[step_count++] = (struct step){ticks, {key_for(x), key_for(y)}};
        }
    }
}

/* Takes one tick from the steps. When they have run out, the last keys stay down. */
static struct vec next_direction(void) {
    static struct vec held;
    if (next_step < step_count) {
        held = steps[next_step].direction;
        next_step += --steps[next_step].ticks <= 0;
    }
    return held;
}

int main(int argc, char **argv) {
    bool follow_plans = argc == 5 && strcmp(argv[4], "--plans") == 0;
    if (argc != 4 && !follow_plans) {
        fputs("usage: client HOST PORT SEED [--plans]\n", stderr);
        return EXIT_FAILURE;
    }
    struct sockaddr_in server = parse_address(argv[1], argv[2]);
    srandom((unsigned)strtoul(argv[3], NULL, 10));
    int sock = socket(AF_INET, SOCK_DGRAM, 0);
    if (sock < 0 || connect(sock, (struct sockaddr *)&server, sizeof server) != 0) {
        perror("cannot connect");
        return EXIT_FAILURE;
    }
    report("corrections", 0, "");

    bool asking = false;
    double due_ms = now_ms();
    for (;;) {
        struct pollfd waiting[] = {{.fd = sock, .events = POLLIN}, {.fd = asking ? STDIN_FILENO : -1, .events = POLLIN}};
        poll(waiting, 2, wait_until(due_ms));
        if (waiting[0].revents) {
            reconcile(sock);
        }
        if (waiting[1].revents) {
            read_plan();
            asking = false;
        }
        if (now_ms() < due_ms) {
            continue;
        }
        due_ms += 1000.0 / TICK_RATE;
        if (next_step == step_count && !follow_plans) {
            wander();
        } else if (next_step == step_count && !asking) {
            print_view();
            asking = true;
        }
        send_input(sock, next_direction());
    }
}
