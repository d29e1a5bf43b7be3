/* The memory that loadbot shares with one program and all of its descendants.
 * shared.go mirrors it, and a test holds the two together.
 *
 * One thread has the turn at a time, and loadbot waits meanwhile. So only what
 * a thread touches in asking for its turn needs to be atomic. */
#ifndef SHARED_H
#define SHARED_H

#include <stdint.h>

#define SHARED_VARIABLE "LOADBOT_CLOCK"
#define LIBRARY_VARIABLE "LOADBOT_CLOCK_LIBRARY"
#define NEVER INT64_MAX

enum { THREADS_MAX = 1024, FAULT_SIZE = 128, EVENTS_MAX = 16384, HEAD_SIZE = 232 };

enum thread_state { FREE, RUNNING, PARKED };

struct thread {
    /* The thread sleeps on this futex while it is PARKED. */
    _Atomic uint32_t state;
    /* 0 until a new thread has started. */
    _Atomic int32_t tid;
    int32_t pid;
    /* A parked thread is due at its deadline, once shared.signals has moved on
     * or, if it polls, once shared.activity has. */
    uint32_t polls, activity, signals;
    int64_t deadline;
    /* The address that it waits on, or 0. */
    uint64_t key;
    /* Of the threads that are due, the lowest ticket goes first. */
    uint64_t ticket;
};

enum event_kind { SENT, CHANCE };

struct event {
    int64_t at;
    uint32_t kind;
    /* The size and hash of what was sent, and its first bytes. Of a chance, `head` is the description. */
    uint32_t size;
    uint64_t hash;
    char head[HEAD_SIZE];
};

struct shared {
    /* loadbot sleeps on this futex, which counts the times that threads have parked. */
    _Atomic uint32_t bell;
    /* The index of the thread that has the turn, or -1. */
    _Atomic int32_t turn;
    /* Counts whatever may have ended a wait: a turn's work, or input from loadbot. */
    _Atomic uint32_t activity;
    /* Counts whatever may have left a signal pending. */
    _Atomic uint32_t signals;
    /* Set when a thread or process may have started that is not yet listed. */
    _Atomic uint32_t spawned;
    /* The threads from this index on are FREE. */
    _Atomic uint32_t used;
    /* The id of the thread that is waiting for a name server, or 0. */
    _Atomic int32_t looking_up;
    _Atomic uint64_t tickets;
    /* The time in nanoseconds. Programs move it on too, and park at the horizon. */
    int64_t now, horizon;
    uint64_t random;
    /* What the program did that makes the run invalid. */
    char fault[FAULT_SIZE];
    struct thread threads[THREADS_MAX];
    /* While `tracing`, the program adds events, and loadbot takes them after each turn. */
    uint32_t tracing;
    _Atomic uint32_t events_used;
    /* When the run that this one is compared with began and ended, in nanoseconds of the real date. */
    int64_t earlier_began, earlier_ended;
    struct event events[EVENTS_MAX];
};

#endif
