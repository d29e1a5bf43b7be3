/* waits WAY waits in that way for an hour or, if the way allows, until something comes on
 * standard input. Then it prints how that ended, and the milliseconds that it has seen pass. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600 };
static const struct timespec hour = {HOUR, 0};
static const char *way;
static char byte[8];

static bool is(const char *name) { return strcmp(way, name) == 0; }

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static const struct timespec *in_an_hour(clockid_t id) {
    static struct timespec then;
    clock_gettime(id, &then);
    then.tv_sec += HOUR;
    return &then;
}

static const char *by_count(long ready) {
    if (ready >= 0) return ready > 0 ? "input" : "time";
    return errno == EINTR ? "signal" : errno == EAGAIN || errno == ETIMEDOUT ? "time" : strerror(errno);
}

static const char *by_error(int error) { return error == 0 ? "input" : error == ETIMEDOUT ? "time" : strerror(error); }

static const char *sleeps(void) {
    if (is("sleep")) return sleep(HOUR) == 0 ? "time" : "signal";
    if (is("usleep")) return by_count(usleep(HOUR * 1000000u));
    if (is("nanosleep")) return by_count(nanosleep(&hour, NULL));
    if (is("thrd_sleep")) return by_count(thrd_sleep(&hour, NULL));
    if (is("clock_nanosleep")) return by_count(-!!(errno = clock_nanosleep(CLOCK_MONOTONIC, 0, &hour, NULL)));
    if (is("sleep_until_date")) return by_count(-!!(errno = clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, in_an_hour(CLOCK_REALTIME), NULL)));
    if (is("sigtimedwait")) return by_count(sigtimedwait(&(sigset_t){0}, NULL, &hour));
    return NULL;
}

static const char *polls(void) {
    struct pollfd input[] = {{.fd = 0, .events = POLLIN}};
    volatile nfds_t one = 1; /* which makes _FORTIFY_SOURCE check at run time */
    fd_set set;
    FD_ZERO(&set);
    FD_SET(0, &set);
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &event);
    sigset_t none;
    sigemptyset(&none);
    if (is("ppoll") || is("pselect") || is("epoll_pwait")) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
    }
    if (is("poll")) return by_count(poll(input, one, HOUR * 1000));
    if (is("ppoll")) return by_count(ppoll(input, one, &hour, &none));
    if (is("select")) return by_count(select(1, &set, NULL, NULL, &(struct timeval){HOUR, 0}));
    if (is("pselect")) return by_count(pselect(1, &set, NULL, NULL, &hour, &none));
    if (is("epoll_wait")) return by_count(epoll_wait(epoll, &event, 1, HOUR * 1000));
    if (is("epoll_pwait")) return by_count(epoll_pwait(epoll, &event, 1, HOUR * 1000, &none));
#if __GLIBC_PREREQ(2, 35)
    if (is("epoll_pwait2")) return by_count(epoll_pwait2(epoll, &event, 1, &hour, NULL));
#endif
    return NULL;
}

static const char *timers(void) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    uint64_t count, total = 0;
    if (is("timerfd_read")) {
        timerfd_settime(timer, 0, &(struct itimerspec){{60, 0}, {60, 0}}, NULL);
        sleep(150);
        while (total < 60 && read(timer, &count, sizeof count) == sizeof count) total += count;
        return "time";
    }
    if (is("timerfd_poll")) {
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {1, 0}}, NULL);
        timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = *in_an_hour(CLOCK_MONOTONIC)}, NULL);
        return poll(&(struct pollfd){.fd = timer, .events = POLLIN}, 1, -1) == 1 ? "time" : "nothing";
    }
    return NULL;
}

/* For the ways that cannot watch standard input, a second thread does, and then wakes them all. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, held = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static sem_t semaphore, started;
static atomic_uint word;
static int pair[2];
static struct sockaddr_in listening = {.sin_family = AF_INET};

static void *relay(void *unused) {
    pthread_mutex_lock(&held);
    pthread_rwlock_wrlock(&written);
    sem_post(&started);
    if (is("fgets_in_thread") ? fgets(byte, sizeof byte, stdin) == NULL : read(0, byte, 1) != 1) return unused;
    pthread_mutex_unlock(&held);
    pthread_rwlock_unlock(&written);
    pthread_cond_signal(&condition);
    cnd_broadcast(&c11_condition);
    sem_post(&semaphore);
    word = 1;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    send(pair[1], "x", 1, 0);
    (void)!connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&listening, sizeof listening);
    return unused;
}

static const char *threads(void) {
    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    listening.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (bind(listener, (struct sockaddr *)&listening, sizeof listening) != 0 || listen(listener, 1) != 0) return "no socket";
    getsockname(listener, (struct sockaddr *)&listening, &(socklen_t){sizeof listening});
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){HOUR, 0}, sizeof(struct timeval));
    setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){HOUR, 0}, sizeof(struct timeval));
    sem_init(&semaphore, 0, 0);
    sem_init(&started, 0, 0);
    mtx_init(&c11_mutex, mtx_plain);
    cnd_init(&c11_condition);
    pthread_t thread;
    pthread_create(&thread, NULL, relay, NULL);
    sem_wait(&started);
    pthread_mutex_lock(&mutex);
    mtx_lock(&c11_mutex);
    struct iovec part = {byte, 1};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    volatile size_t one = 1;

    if (is("read")) return by_count(read(pair[0], byte, one));
    if (is("readv")) return by_count(readv(pair[0], &part, 1));
    if (is("recv")) return by_count(recv(pair[0], byte, one, 0));
    if (is("recvfrom")) return by_count(recvfrom(pair[0], byte, one, 0, NULL, NULL));
    if (is("recvmsg")) return by_count(recvmsg(pair[0], &message.msg_hdr, 0));
    if (is("recvmmsg")) return by_count(recvmmsg(pair[0], &message, 1, 0, NULL));
    if (is("accept")) return by_count(accept(listener, NULL, NULL));
    if (is("cond_timedwait") || is("fgets_in_thread")) return by_error(pthread_cond_timedwait(&condition, &mutex, in_an_hour(CLOCK_REALTIME)));
    if (is("cond_clockwait")) return by_error(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, in_an_hour(CLOCK_MONOTONIC)));
    if (is("cnd_timedwait")) return cnd_timedwait(&c11_condition, &c11_mutex, in_an_hour(CLOCK_REALTIME)) == thrd_success ? "input" : "time";
    if (is("mutex_timedlock")) return by_error(pthread_mutex_timedlock(&held, in_an_hour(CLOCK_REALTIME)));
    if (is("rwlock_read")) return by_error(pthread_rwlock_timedrdlock(&written, in_an_hour(CLOCK_REALTIME)));
    if (is("rwlock_write")) return by_error(pthread_rwlock_clockwrlock(&written, CLOCK_MONOTONIC, in_an_hour(CLOCK_MONOTONIC)));
    if (is("timedjoin")) return by_error(pthread_timedjoin_np(thread, NULL, in_an_hour(CLOCK_REALTIME)));
    if (is("sem_timedwait")) return by_count(sem_timedwait(&semaphore, in_an_hour(CLOCK_REALTIME)) == 0 ? 1 : -1);
    if (is("sem_clockwait")) return by_count(sem_clockwait(&semaphore, CLOCK_MONOTONIC, in_an_hour(CLOCK_MONOTONIC)) == 0 ? 1 : -1);
    if (is("futex")) return by_count(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &hour) == 0 ? 1 : -1);
    if (is("cancel")) {
        sleep(HOUR);
        pthread_cancel(thread);
        void *result;
        pthread_join(thread, &result);
        return result == PTHREAD_CANCELED ? "time" : "not cancelled";
    }
    return NULL;
}

static char bulk[1 << 20];

static void *take_bulk(void *fd) {
    for (size_t left = sizeof bulk; left > 0;) left -= read(*(int *)fd, bulk, left);
    return NULL;
}

/* A thread takes the first megabyte, and nobody the next. */
static const char *writes(void) {
    int ends[2];
    if (!is("write") && !is("writev") && !is("send")) return NULL;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){HOUR, 0}, sizeof(struct timeval));
    pthread_create(&(pthread_t){0}, NULL, take_bulk, &ends[1]);
    struct iovec halves[] = {{bulk, sizeof bulk / 2}, {bulk, sizeof bulk / 2}};
    for (int i = 0; i < 2; i++) {
        long sent = is("write") ? write(ends[0], bulk, sizeof bulk) : is("send") ? send(ends[0], bulk, sizeof bulk, 0) : writev(ends[0], halves, 2);
        if ((sent == sizeof bulk) != (i == 0)) return "the wrong count";
    }
    return "time";
}

static const char *processes(void) {
    if (is("system")) return system("sleep 3600") == 0 ? "time" : "failed";
    if (is("popen")) return fgets(byte, sizeof byte, popen("sleep 3600; echo time", "r")) ? strtok(byte, "\n") : "failed";
    if (is("fork")) {
        if (fork() == 0) _exit(sleep(HOUR));
        return wait(NULL) > 0 ? "time" : "failed";
    }
    return NULL;
}

/* These take a second, and not an hour. */
static const char *spins(void) {
    if (strncmp(way, "spin", 4) != 0) return NULL;
    for (double end = now_ms() + 1000; now_ms() < end;) {
        if (is("spin_yield")) sched_yield();
        if (is("spin_poll") && poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) > 0) return "input";
    }
    return "time";
}

static const char *others(void) {
    if (is("raw_sleep")) return by_count(syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &hour, NULL));
    if (is("raw_timer")) {
        /* The C library's own syscall is not the one that is replaced. */
        long (*raw)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
        int timer = raw(SYS_timerfd_create, CLOCK_MONOTONIC, 0);
        raw(SYS_timerfd_settime, timer, 0, &(struct itimerspec){.it_value = hour}, NULL);
        sleep(1);
        return by_count(poll(&(struct pollfd){.fd = timer, .events = POLLIN}, 1, -1));
    }
    if (is("alarm")) return by_count(alarm(1));
    if (is("hang")) for (;;) word++;
    if (is("daemon")) {
        if (fork() == 0 && setsid() > 0) printf("%d\n", getpid());
        return by_count(sleep(HOUR));
    }
    if (is("many_sockets")) {
        for (int fd = 0; fd < 800; fd++) poll(&(struct pollfd){.fd = -1 - fd}, 1, 0);
        return by_count(sleep(HOUR));
    }
    if (is("flood")) {
        for (int i = 0; i < 100000; i++) fputs("0123456789", stdout);
        return "";
    }
    if (is("random")) {
        unsigned long long words[4] = {0};
        if (getrandom(&words[0], 8, 0) != 8 || getentropy(&words[1], 8) != 0 || read(open("/dev/urandom", O_RDONLY), &words[2], 8) != 8 ||
            fread(&words[3], 8, 1, fopen("/dev/random", "r")) != 1) return "failed";
        for (int i = 0; i < 4; i++) printf("%llx\n", words[i]);
        exit(0);
    }
    return NULL;
}

static void ignore(int number) { (void)number; }

int main(int argc, char **argv) {
    way = argv[argc - 1];
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = ignore}, NULL);
    const char *(*kinds[])(void) = {others, spins, processes, sleeps, polls, timers, writes, threads};
    double began = now_ms();
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const char *ending = kinds[i]();
        if (ending != NULL) {
            printf("%s %.0f\n", ending, now_ms() - began);
            return 0;
        }
    }
    return 1;
}
