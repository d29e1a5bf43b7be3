/* This library puts a program on loadbot's virtual clock. It replaces the C
 * library's ways to tell the time, to wait and to draw random bytes.
 *
 * Every wait has one form: try the real call so that it cannot block, and if
 * that comes to nothing, park until it is worth trying again. */
#ifndef PRELOAD_H
#define PRELOAD_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

#include "shared.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* REAL(name) is the function that ours hides. It is found on first use, since
 * other libraries' constructors may run before ours. */
#define REAL(name)                                                                                                     \
    __extension__({                                                                                                    \
        static void *_Atomic found;                                                                                    \
        (__typeof__(name) *)(found ? found : (found = find_real(#name)));                                              \
    })

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

/* turn.c */

extern struct shared *shared;

void *find_real(const char *name);
pid_t own_pid(void);
/* Returns once the caller has the turn, which it needs to touch `shared`. */
void take_turn(void);
/* Gives up the turn until the caller is due. Its signals must be blocked. Returns
 * whether a call of wake is why. */
bool park(int64_t deadline, const void *key, bool polls);
/* Makes up to `count` threads due that are parked on `key`, and returns how many. */
int wake(const void *key, int count);
/* Lists a thread that is about to be made, which begins with start_as. */
struct thread *expect_thread(void);
void start_as(struct thread *thread);
/* Makes the run invalid. `what` reads on from the program's name. */
_Noreturn void fault(const char *what);

/* wait.c */

enum on_signal { CARRY_ON, RESTART_IF_ASKED, INTERRUPT };

struct wait {
    int64_t deadline;
    /* A wait is tried again when its key is woken or, if it polls, when anything has happened. */
    const void *key;
    bool polls;
    enum on_signal on_signal;
    /* Unless NULL, this stands in for the thread's signal mask. */
    const sigset_t *mask;
    /* Tells apart waits on different things, as far as is cheap. */
    uint64_t question;

    bool parked, woken, interrupted;
};

/* Parks, and returns whether to try again. If not, the time is up or a signal came. */
bool keep_waiting(struct wait *wait);
/* Begins a wait on file descriptors. */
struct wait wait_for_files(int64_t deadline, const sigset_t *mask);
/* Sets errno to EINTR if a signal ended the wait, or else to `timed_out`, and returns -1. */
int give_up(const struct wait *wait, int timed_out);
/* Moves the clock on a little, so that a loop that spins on it comes to an end. */
void tick(void);
/* The same, for a call that found nothing to do. */
void idle(uint64_t question);
/* How far calls have moved the clock on. That is all the processor time that anything takes. */
int64_t process_time(void);
int64_t thread_time(void);

/* clock.c */

bool is_valid(const struct timespec *time);
int64_t nanoseconds(const struct timespec *time);
struct timespec to_timespec(int64_t duration);
struct timeval to_timeval(int64_t duration);
/* These make deadlines. NULL, or a negative count of milliseconds, is NEVER. */
int64_t after(int64_t duration);
int64_t after_ms(int milliseconds);
int64_t after_timespec(const struct timespec *duration);
int64_t after_timeval(const struct timeval *duration);
int64_t at(clockid_t id, const struct timespec *time);
int64_t time_until(int64_t deadline);

/* timerfd.c */

/* Makes readable the timers that are due. */
void fire_timers(void);
int64_t next_timer(void);
void forget_timers(void);

/* random.c */

void fill_random(void *buffer, size_t size);
bool is_random_device(int fd);

/* signal.c */

/* Has parked threads look for a signal, which is about to be sent. */
void announce(int number);

/* socket.c */

bool is_stream(int fd);
/* Sends the acknowledgement that an empty socket owes, and returns whether it is one of TCP. */
bool acknowledge(int fd);

/* trace.c */

/* These take what the real call returned, and return it. */
ssize_t note_sent(int fd, const struct iovec *parts, ssize_t sent);
int note_opened(const char *path, int fd);

/* transfer.c */

bool blocks(int fd, int flags);
/* For a read or write that cannot go on. If it is one that blocks, this gives its wait the socket's
 * time-out, which `option` names. If not, it takes a moment, since the program may be spinning. */
bool may_wait(int fd, int flags, int option, struct wait *wait);
/* What is left, after `done` bytes, of the first part that has any left. It is empty if none has. */
struct iovec part_after(const struct iovec *parts, size_t count, size_t done);

#endif
