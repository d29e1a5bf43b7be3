/* When loadbot compares two runs, this notes what a program sends, and what it learns that no seed decides. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload.h"

static bool is_tracing(void) { return shared != NULL && shared->tracing; }

/* Returns NULL if loadbot has yet to take the earlier ones. */
static struct event *add_event(enum event_kind kind) {
    uint32_t index = shared->events_used++;
    if (index >= EVENTS_MAX) {
        return NULL;
    }
    shared->events[index] = (struct event){.at = shared->now, .kind = kind};
    return &shared->events[index];
}

static void note_chance(const char *what, const char *detail) {
    struct event *event = add_event(CHANCE);
    if (event != NULL) {
        snprintf(event->head, HEAD_SIZE, "%s%s", what, detail);
    }
}

#define NOTE_ONCE(what)                                                                                                \
    do {                                                                                                               \
        static bool noted;                                                                                             \
        if (!noted && is_tracing()) {                                                                                  \
            noted = true;                                                                                              \
            note_chance(what, "");                                                                                     \
        }                                                                                                              \
    } while (0)

static bool is_network_socket(int fd) {
    int saved = errno, domain = AF_UNSPEC;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    errno = saved;
    return domain == AF_INET || domain == AF_INET6;
}

ssize_t note_sent(int fd, const struct iovec *parts, ssize_t sent) {
    struct event *event = sent >= 0 && is_tracing() && is_network_socket(fd) ? add_event(SENT) : NULL;
    for (; event != NULL && event->size < sent; parts++) {
        const unsigned char *bytes = parts->iov_base;
        for (size_t i = 0; i < parts->iov_len && event->size < sent; i++, event->size++) {
            event->hash = (event->hash ^ bytes[i]) * 0x100000001b3; /* FNV-1a's step */
            if (event->size < HEAD_SIZE) {
                event->head[event->size] = (char)bytes[i];
            }
        }
    }
    return sent;
}

int note_opened(const char *path, int fd) {
    struct stat file;
    if (fd < 0 || !is_tracing() || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY || fstat(fd, &file) != 0) {
        return fd;
    }
    int64_t changed = nanoseconds(&file.st_mtim);
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0 || strncmp(path, "/sys/", strlen("/sys/")) == 0) {
        NOTE_ONCE("files in /proc or /sys");
    } else if (S_ISREG(file.st_mode) && shared->earlier_began <= changed && changed < shared->earlier_ended) {
        note_chance("a file that the first run left, ", path);
    }
    return fd;
}

static mode_t mode_in(va_list list, int flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, mode_t) : 0;
}

EXPORT int open(const char *path, int flags, ...) {
    va_list list;
    va_start(list, flags);
    mode_t mode = mode_in(list, flags);
    va_end(list);
    return note_opened(path, REAL(open)(path, flags, mode));
}

EXPORT int openat(int folder, const char *path, int flags, ...) {
    va_list list;
    va_start(list, flags);
    mode_t mode = mode_in(list, flags);
    va_end(list);
    return note_opened(path, REAL(openat)(folder, path, flags, mode));
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int openat64(int folder, const char *path, int flags, ...) __attribute__((alias("openat")));

EXPORT pid_t getpid(void) {
    NOTE_ONCE("its process number");
    return own_pid();
}

EXPORT int getsockname(int fd, __SOCKADDR_ARG address, socklen_t *restrict length) {
    NOTE_ONCE("a port that the system chose");
    return REAL(getsockname)(fd, address, length);
}
