/* batch PORT: pings 127.0.0.1 in batches of datagrams, and prints the round trips. It exits if an echo seems to
 * come from elsewhere. With a second argument it is the server. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 8, SIZE = 64 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    struct sockaddr_in server = {AF_INET, htons((uint16_t)atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}}, peers[BATCH];
    char payloads[BATCH][SIZE] = {{0}};
    struct iovec parts[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        peers[i] = server;
        parts[i] = (struct iovec){payloads[i], SIZE};
        messages[i].msg_hdr = (struct msghdr){&peers[i], sizeof peers[i], &parts[i], 1, NULL, 0, 0};
    }
    int udp = socket(AF_INET, SOCK_DGRAM, 0);
    if (argc > 2 && bind(udp, (struct sockaddr *)&server, sizeof server) == 0) {
        for (;;) {
            int got = recvmmsg(udp, messages, BATCH, MSG_WAITFORONE, NULL);
            sendmmsg(udp, messages, got > 0 ? (unsigned)got : 0, 0);
        }
    }
    for (;;) {
        double began = milliseconds();
        if (sendmmsg(udp, messages, BATCH, 0) != BATCH || recvmmsg(udp, messages, BATCH, 0, NULL) != BATCH ||
            peers[BATCH - 1].sin_port != server.sin_port) {
            return 1;
        }
        printf("{\"metric\": \"rtt\", \"value\": %f}\n", milliseconds() - began);
        fflush(stdout);
    }
}
