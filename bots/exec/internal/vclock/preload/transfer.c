/* What reads and writes have in common. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "preload.h"

bool blocks(int fd, int flags) {
    return !(flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB)) && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

static bool can_never_read(int fd) { return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY; }

bool may_wait(int fd, int flags, int option, struct wait *wait) {
    if (wait->parked) {
        return true;
    }
    if (!blocks(fd, flags) || can_never_read(fd)) {
        tick();
        return false;
    }
    int saved = errno;
    struct timeval timeout = {0};
    getsockopt(fd, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout});
    errno = saved;
    wait->deadline = timerisset(&timeout) ? after_timeval(&timeout) : NEVER;
    wait->on_signal = timerisset(&timeout) ? INTERRUPT : RESTART_IF_ASKED;
    return true;
}

struct iovec part_after(const struct iovec *parts, size_t count, size_t done) {
    for (size_t i = 0; i < count; i++) {
        if (done < parts[i].iov_len) {
            return (struct iovec){(char *)parts[i].iov_base + done, parts[i].iov_len - done};
        }
        done -= parts[i].iov_len;
    }
    return (struct iovec){0};
}
