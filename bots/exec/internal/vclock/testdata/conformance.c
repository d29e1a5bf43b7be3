/* Makes each kind of wait, signal and clock call, and prints what came of it. The lines must be the same on both
 * clocks, however busy the machine, so they tell only that enough time has passed, and never how much. */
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
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MILLISECOND 1000000L
#define SECOND 1000000000L

/* FAR is 40 years. As a time since the start it could be mistaken for a date. */
enum { SHORT_MS = 10, LONG_MS = 60 * 1000, FAR = 40 * 365 * 24 * 3600 };

static long read_clock(clockid_t id) {
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Waits */

enum ending { TIME = 1, EVENT = 2, SIGNAL = 4, SIGNAL_THEN_EVENT = 8 };
enum { SLEEP = TIME | SIGNAL, FILE_WAIT = TIME | EVENT | SIGNAL, LOCK = TIME | EVENT | SIGNAL_THEN_EVENT };

/* All that can be waited for. It is made afresh for each wait. */
static struct {
    enum ending ending;
    int ms;
    long began;
    struct timespec span, deadline;
    struct timeval time;
    char bytes[4];
    int stream[2], listener, caller, event, epoll, timer;
    struct sockaddr_in address;
    fd_set set;
    pthread_t waiter, helper, bystander;
    bool joined;
    pthread_mutex_t held, own;
    pthread_rwlock_t written;
    pthread_cond_t by_date, by_uptime;
    sem_t semaphore, ready, done, dismissed;
    atomic_uint word;
} w;

static const struct timespec *deadline(clockid_t id) {
    long then = read_clock(id) + (w.ending == TIME ? w.ms * MILLISECOND : FAR * SECOND);
    w.deadline = (struct timespec){then / SECOND, then % SECOND};
    return &w.deadline;
}

static void *stand_by(void *unused) {
    sem_wait(&w.dismissed);
    return unused;
}

static void *help(void *unused) {
    pthread_mutex_lock(&w.held);
    pthread_rwlock_wrlock(&w.written);
    sem_post(&w.ready);
    usleep(1000);
    if (w.ending == TIME) {
        sem_wait(&w.done);
    }
    /* One signal might come before the wait has begun. */
    while (w.ending == SIGNAL && sem_trywait(&w.done) != 0) {
        pthread_kill(w.waiter, SIGUSR1);
        usleep(1000);
    }
    if (w.ending == SIGNAL_THEN_EVENT) {
        pthread_kill(w.waiter, SIGUSR1);
        usleep(1000);
    }
    send(w.stream[1], "ab", 2, 0);
    eventfd_write(w.event, 1);
    (void)!connect(w.caller, (struct sockaddr *)&w.address, sizeof w.address);
    pthread_mutex_unlock(&w.held);
    pthread_rwlock_unlock(&w.written);
    sem_post(&w.semaphore);
    sem_post(&w.dismissed);
    w.word = 1;
    syscall(SYS_futex, &w.word, FUTEX_WAKE_PRIVATE, 1);
    pthread_mutex_lock(&w.own);
    pthread_cond_signal(&w.by_date);
    pthread_cond_broadcast(&w.by_uptime);
    pthread_mutex_unlock(&w.own);
    return unused;
}

static void open_files(void) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, w.stream);
    w.listener = socket(AF_INET, SOCK_STREAM, 0);
    w.caller = socket(AF_INET, SOCK_STREAM, 0);
    w.address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (bind(w.listener, (struct sockaddr *)&w.address, sizeof w.address) != 0 || listen(w.listener, 1) != 0) {
        abort();
    }
    getsockname(w.listener, (struct sockaddr *)&w.address, &(socklen_t){sizeof w.address});
    setsockopt(w.listener, SOL_SOCKET, SO_RCVTIMEO, &w.time, sizeof w.time);
    setsockopt(w.stream[0], SOL_SOCKET, SO_RCVTIMEO, &w.time, sizeof w.time);
    setsockopt(w.stream[0], SOL_SOCKET, SO_SNDTIMEO, &w.time, sizeof w.time);
    FD_SET(w.stream[0], &w.set);
    w.event = eventfd(0, 0);
    w.timer = timerfd_create(CLOCK_MONOTONIC, 0);
    w.epoll = epoll_create1(0);
    epoll_ctl(w.epoll, EPOLL_CTL_ADD, w.stream[0], &(struct epoll_event){.events = EPOLLIN});
}

static void begin(enum ending ending) {
    memset(&w, 0, sizeof w);
    w.ending = ending;
    w.ms = ending == TIME ? SHORT_MS : LONG_MS;
    w.span = (struct timespec){w.ms / 1000, w.ms % 1000 * MILLISECOND};
    w.time = (struct timeval){w.ms / 1000, w.ms % 1000 * 1000};
    open_files();
    pthread_condattr_t uptime;
    pthread_condattr_init(&uptime);
    pthread_condattr_setclock(&uptime, CLOCK_MONOTONIC);
    pthread_cond_init(&w.by_uptime, &uptime);
    sem_t *semaphores[] = {&w.semaphore, &w.ready, &w.done, &w.dismissed};
    for (size_t i = 0; i < COUNT(semaphores); i++) {
        sem_init(semaphores[i], 0, 0);
    }
    pthread_mutex_lock(&w.own);
    w.waiter = pthread_self();
    pthread_create(&w.bystander, NULL, stand_by, NULL);
    pthread_create(&w.helper, NULL, help, NULL);
    while (sem_wait(&w.ready) != 0) {
    }
    w.began = read_clock(CLOCK_MONOTONIC);
}

static void end(const char *call, long result) {
    int error = result < 0 ? errno : 0;
    long ms = (read_clock(CLOCK_MONOTONIC) - w.began) / MILLISECOND;
    /* The kernel counts a socket's time-out in its own ticks, of which the first may be short. */
    const char *when = w.ending == TIME ? (ms >= SHORT_MS / 2 ? "in time" : "EARLY") : (ms < LONG_MS ? "in time" : "LATE");
    const char *endings[] = {[TIME] = "time", [EVENT] = "an event", [SIGNAL] = "a signal", [SIGNAL_THEN_EVENT] = "a signal and an event"};
    pthread_mutex_unlock(&w.own);
    sem_post(&w.done);
    pthread_join(w.helper, NULL);
    if (!w.joined) {
        pthread_join(w.bystander, NULL);
    }
    printf("%s, ended by %s: %ld, %s, %s, in the set: %d\n", call, endings[w.ending], result, strerror(error), when, FD_ISSET(w.stream[0], &w.set));
    int files[] = {w.stream[0], w.stream[1], w.listener, w.caller, w.event, w.timer, w.epoll};
    for (size_t i = 0; i < COUNT(files); i++) {
        close(files[i]);
    }
}

#define WAIT(endings, call)                                      \
    for (int ending = TIME; ending <= (endings); ending *= 2) { \
        if (ending & (endings)) {                                \
            begin(ending);                                       \
            end(#call, (call));                                  \
        }                                                        \
    }

static int joined(int error) {
    w.joined = error == 0;
    return error;
}

static long read_timer(int flags, const struct timespec *time) {
    timerfd_settime(w.timer, flags, &(struct itimerspec){.it_value = *time}, NULL);
    return read(w.timer, &(eventfd_t){0}, sizeof(eventfd_t));
}

/* Half of what it wants is there already. */
static long receive_all(void) {
    send(w.stream[1], "ab", 2, 0);
    return recv(w.stream[0], w.bytes, sizeof w.bytes, MSG_WAITALL);
}

static long send_to_full_socket(void) {
    while (send(w.stream[0], &w, sizeof w, MSG_DONTWAIT) > 0) {
    }
    return send(w.stream[0], &w, sizeof w, 0);
}

static long await_child(void) {
    pid_t child = fork();
    if (child == 0) {
        _exit(7 + usleep(SHORT_MS * 1000));
    }
    int status;
    return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1;
}

static long spin(bool by_number) {
    while (read_clock(CLOCK_MONOTONIC) < w.began + w.ms * MILLISECOND) {
        by_number ? syscall(SYS_sched_yield) : sched_yield();
    }
    return 0;
}

static long spin_for_event(void) {
    while (w.word == 0) {
        syscall(SYS_sched_yield);
    }
    return 0;
}

static void sleeps(void) {
    sigset_t none;
    sigemptyset(&none);
    WAIT(SIGNAL, sleep(LONG_MS / 1000) > 0)
    WAIT(SLEEP, usleep(w.ms * 1000))
    WAIT(SLEEP, nanosleep(&w.span, NULL))
    WAIT(SLEEP, thrd_sleep(&w.span, NULL) == 0)
    WAIT(SLEEP, clock_nanosleep(CLOCK_MONOTONIC, 0, &w.span, NULL))
    WAIT(SLEEP, clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline(CLOCK_MONOTONIC), NULL))
    WAIT(SLEEP, clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, deadline(CLOCK_REALTIME), NULL))
    WAIT(SLEEP, sigtimedwait(&none, NULL, &w.span))
    WAIT(SIGNAL, sigsuspend(&none))
    WAIT(SIGNAL, pause())
    WAIT(TIME, spin(false))
    WAIT(TIME, spin(true))
    WAIT(EVENT, spin_for_event())
    WAIT(TIME, await_child())
    WAIT(TIME, system("sleep 0.01"))
}

static void files(void) {
    struct epoll_event event;
    struct iovec part = {w.bytes, sizeof w.bytes};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    WAIT(FILE_WAIT, poll(&(struct pollfd){w.stream[0], POLLIN, 0}, 1, w.ms))
    WAIT(FILE_WAIT, ppoll(&(struct pollfd){w.stream[0], POLLIN, 0}, 1, &w.span, NULL))
    WAIT(FILE_WAIT, select(w.stream[0] + 1, &w.set, NULL, NULL, &w.time))
    WAIT(FILE_WAIT, pselect(w.stream[0] + 1, &w.set, NULL, NULL, &w.span, NULL))
    WAIT(FILE_WAIT, epoll_wait(w.epoll, &event, 1, w.ms))
    WAIT(FILE_WAIT, epoll_pwait(w.epoll, &event, 1, w.ms, NULL))
    WAIT(FILE_WAIT, read(w.stream[0], w.bytes, sizeof w.bytes))
    WAIT(FILE_WAIT, readv(w.stream[0], &part, 1))
    WAIT(FILE_WAIT, recv(w.stream[0], w.bytes, sizeof w.bytes, 0))
    WAIT(FILE_WAIT, recvmsg(w.stream[0], &message.msg_hdr, 0))
    WAIT(FILE_WAIT, recvmmsg(w.stream[0], &message, 1, 0, NULL))
    WAIT(FILE_WAIT, recv(w.stream[0], w.bytes, 2, MSG_WAITALL))
    WAIT(FILE_WAIT, receive_all())
    WAIT(FILE_WAIT, accept(w.listener, NULL, NULL) > 0)
    WAIT(EVENT | SIGNAL, eventfd_read(w.event, &(eventfd_t){0}))
    WAIT(SLEEP, send_to_full_socket())
    WAIT(SLEEP, read_timer(0, &w.span))
    WAIT(SLEEP, read_timer(TFD_TIMER_ABSTIME, deadline(CLOCK_MONOTONIC)))
}

static void locks(void) {
    WAIT(EVENT | SIGNAL_THEN_EVENT, pthread_mutex_lock(&w.held))
    WAIT(LOCK, pthread_mutex_timedlock(&w.held, deadline(CLOCK_REALTIME)))
    WAIT(LOCK, pthread_mutex_clocklock(&w.held, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)))
    WAIT(LOCK, mtx_timedlock((mtx_t *)&w.held, deadline(CLOCK_REALTIME)))
    WAIT(LOCK, pthread_rwlock_timedrdlock(&w.written, deadline(CLOCK_REALTIME)))
    WAIT(LOCK, pthread_rwlock_clockwrlock(&w.written, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)))
    WAIT(EVENT, pthread_cond_wait(&w.by_date, &w.own))
    WAIT(LOCK, pthread_cond_timedwait(&w.by_date, &w.own, deadline(CLOCK_REALTIME)))
    WAIT(LOCK, pthread_cond_timedwait(&w.by_uptime, &w.own, deadline(CLOCK_MONOTONIC)))
    WAIT(LOCK, pthread_cond_clockwait(&w.by_date, &w.own, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)))
    WAIT(LOCK, cnd_timedwait((cnd_t *)&w.by_date, (mtx_t *)&w.own, deadline(CLOCK_REALTIME)))
    WAIT(LOCK, joined(pthread_timedjoin_np(w.bystander, NULL, deadline(CLOCK_REALTIME))))
    WAIT(LOCK, joined(pthread_clockjoin_np(w.bystander, NULL, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC))))
    WAIT(EVENT | SIGNAL, sem_wait(&w.semaphore))
    WAIT(FILE_WAIT, sem_timedwait(&w.semaphore, deadline(CLOCK_REALTIME)))
    WAIT(FILE_WAIT, sem_clockwait(&w.semaphore, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)))
    /* On a busy machine the event may come first, so these tell only whether it has. */
    WAIT(TIME | EVENT, (syscall(SYS_futex, &w.word, FUTEX_WAIT_PRIVATE, 0, &w.span), w.word))
    WAIT(TIME | EVENT, (syscall(SYS_futex, &w.word, FUTEX_WAIT_BITSET_PRIVATE, 0, deadline(CLOCK_MONOTONIC), NULL, -1), w.word))
    WAIT(TIME | EVENT, (syscall(SYS_futex, &w.word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 0, deadline(CLOCK_REALTIME), NULL, -1), w.word))
}

/* Signals */

static sem_t handled;
static atomic_int sleeper_id;

static void handle(int number) {
    if (number == SIGUSR2) {
        sem_post(&handled);
    }
}

static void *sleep_for_ever(void *unused) {
    sleeper_id = gettid();
    sem_post(&handled);
    for (;;) {
        pause();
    }
    return unused;
}

static bool was_handled(void) {
    struct timespec limit = {time(NULL) + LONG_MS / 1000, 0};
    bool in_time = sem_timedwait(&handled, &limit) == 0;
    usleep(1000); /* for the sleeper to sleep again */
    return in_time;
}

#define SEND(call) printf("%s: %s\n", #call, (call) == 0 && was_handled() ? "handled" : "LOST");

static void signals(void) {
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleep_for_ever, NULL);
    was_handled();
    sigset_t theirs;
    sigemptyset(&theirs);
    sigaddset(&theirs, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &theirs, NULL);
    SEND(kill(getpid(), SIGUSR2))
    SEND(sigqueue(getpid(), SIGUSR2, (union sigval){0}))
    SEND(pthread_kill(sleeper, SIGUSR2))
    SEND(pthread_sigqueue(sleeper, SIGUSR2, (union sigval){0}))
    SEND(tgkill(getpid(), sleeper_id, SIGUSR2))
    SEND(syscall(SYS_kill, getpid(), SIGUSR2))
    SEND(syscall(SYS_tkill, sleeper_id, SIGUSR2))
    SEND(syscall(SYS_tgkill, getpid(), sleeper_id, SIGUSR2))
    void *result;
    pthread_cancel(sleeper);
    pthread_join(sleeper, &result);
    printf("pthread_cancel: %s\n", result == PTHREAD_CANCELED ? "handled" : "LOST");
}

/* Clocks */

static long from_timeval(struct timeval time) { return time.tv_sec * SECOND + time.tv_usec * 1000; }

static void clocks(void) {
    struct timespec spec;
    struct timeval value;
    struct timeb old;
    struct tms used;
    struct rusage usage;
    long tick = SECOND / sysconf(_SC_CLK_TCK), before[32];
    for (int round = 0; round < 2; round++) {
        long *first = before;
#define READ(counts_sleep, nanoseconds)                                                                          \
    if (round == 0) {                                                                                            \
        *first++ = (nanoseconds);                                                                                \
    } else {                                                                                                     \
        printf("%s: %s\n", #nanoseconds, ((nanoseconds) - *first++ >= SECOND) == counts_sleep ? "right" : "WRONG"); \
    }
        READ(true, read_clock(CLOCK_REALTIME))
        READ(true, read_clock(CLOCK_REALTIME_COARSE))
        READ(true, read_clock(CLOCK_MONOTONIC))
        READ(true, read_clock(CLOCK_MONOTONIC_RAW))
        READ(true, read_clock(CLOCK_BOOTTIME))
        READ(true, time(NULL) * SECOND)
        READ(true, (timespec_get(&spec, TIME_UTC), spec.tv_sec * SECOND))
        READ(true, (gettimeofday(&value, NULL), from_timeval(value)))
        READ(true, (syscall(SYS_gettimeofday, &value, NULL), from_timeval(value)))
        READ(true, (syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &spec), spec.tv_sec * SECOND))
        READ(true, (ftime(&old), old.time * SECOND + old.millitm * MILLISECOND))
        READ(true, times(&used) * tick)
        READ(false, used.tms_utime * tick)
        READ(false, clock() * (SECOND / CLOCKS_PER_SEC))
        READ(false, read_clock(CLOCK_PROCESS_CPUTIME_ID))
        READ(false, read_clock(CLOCK_THREAD_CPUTIME_ID))
        READ(false, (getrusage(RUSAGE_SELF, &usage), from_timeval(usage.ru_utime)))
        usleep(round == 0 ? 1100 * 1000 : 0);
    }
    for (clock_t until = clock() + CLOCKS_PER_SEC / 100; clock() < until;) {
    }
    puts("a loop on clock ends");
}

/* A periodic timer that is set to have begun in the past has missed some turns already. */
static void late_timer(void) {
    struct timespec began;
    clock_gettime(CLOCK_REALTIME, &began);
    began.tv_sec -= 250;
    int timer = timerfd_create(CLOCK_REALTIME, 0);
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = began, .it_interval.tv_sec = 100}, NULL);
    eventfd_t expirations = 0;
    eventfd_read(timer, &expirations);
    struct itimerspec next;
    timerfd_gettime(timer, &next);
    printf("a late timer expired %d times, and is next due in about %ld0 s\n", (int)expirations, (next.it_value.tv_sec + 5) / 10);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&handled, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle}, NULL);
    sleeps();
    files();
    locks();
    signals();
    clocks();
    late_timer();
}
