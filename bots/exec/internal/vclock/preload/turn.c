/* The hand-over between a thread and loadbot. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload.h"

enum { CANNOT_RUN = 127, PAGE_OFFSET = 0xfff, PATH_SIZE = 64 };

struct shared *shared;
static char shared_path[PATH_SIZE];
static THREAD_LOCAL struct thread *self;

static _Noreturn void die(const char *what) {
    dprintf(STDERR_FILENO, "loadbot's virtual clock cannot find %s\n", what);
    _exit(CANNOT_RUN);
}

void *find_real(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    if (function == NULL) {
        die(name);
    }
    return function;
}

void fault(const char *what) {
    if (shared->fault[0] == '\0') {
        snprintf(shared->fault, FAULT_SIZE, "%s", what);
    }
    _exit(CANNOT_RUN);
}

static long futex(_Atomic uint32_t *word, int operation, uint32_t value, const struct timespec *timeout) {
    return REAL(syscall)(SYS_futex, word, operation, value, timeout, NULL, 0);
}

pid_t own_pid(void) { return (pid_t)REAL(syscall)(SYS_getpid); }

static int32_t own_tid(void) { return (int32_t)REAL(syscall)(SYS_gettid); }

static struct thread *list_thread(int32_t tid) {
    for (uint32_t i = 0; i < THREADS_MAX; i++) {
        struct thread *thread = &shared->threads[i];
        uint32_t state = FREE;
        if (atomic_compare_exchange_strong(&thread->state, &state, RUNNING)) {
            thread->tid = tid;
            thread->pid = own_pid();
            uint32_t used = shared->used;
            while (used <= i && !atomic_compare_exchange_weak(&shared->used, &used, i + 1)) {
            }
            return thread;
        }
    }
    fault("has more than 1,024 threads");
}

/* The memory is opened by name, because programs close the descriptors that they inherit. */
static void attach(void) {
    const char *path = getenv(SHARED_VARIABLE);
    int fd = path == NULL ? -1 : REAL(open)(path, O_RDWR | O_CLOEXEC);
    void *memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        die("the memory that " SHARED_VARIABLE " names");
    }
    REAL(close)(fd);
    shared = memory;
    snprintf(shared_path, sizeof shared_path, "%s", path);

    /* After an exec, the thread that called it goes on and the others are gone. */
    int32_t pid = own_pid();
    for (uint32_t i = 0; i < shared->used; i++) {
        struct thread *thread = &shared->threads[i];
        if (thread->state == RUNNING && thread->pid == pid && self == NULL) {
            self = thread;
            self->tid = pid;
        } else if (thread->state != FREE && thread->pid == pid) {
            thread->state = FREE;
        }
    }
}

static void line_up(struct thread *thread, int64_t deadline, const void *key, bool polls) {
    thread->deadline = deadline;
    thread->key = (uintptr_t)key;
    thread->polls = polls;
    thread->activity = shared->activity;
    thread->signals = shared->signals;
    thread->ticket = shared->tickets++;
    thread->state = PARKED;
}

/* If loadbot is killed, so is the program's process group. A process that has left the group must see for itself. */
static void await_turn(void) {
    while (self->state == PARKED) {
        if (futex(&self->state, FUTEX_WAIT, PARKED, &(struct timespec){.tv_sec = 1}) != 0 && errno == ETIMEDOUT &&
            access(shared_path, F_OK) != 0 && errno == ENOENT) {
            _exit(CANNOT_RUN);
        }
    }
}

bool park(int64_t deadline, const void *key, bool polls) {
    line_up(self, deadline, key, polls);
    shared->bell++;
    futex(&shared->bell, FUTEX_WAKE, 1, NULL);
    await_turn();
    return key != NULL && self->key == 0;
}

/* A thread runs out of turn if it began, or slept, where this library could not see it. */
void take_turn(void) {
    if (self != NULL && shared->turn == self - shared->threads) {
        return;
    }
    int saved = errno;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    if (shared == NULL) {
        attach();
    }
    if (self == NULL) {
        self = list_thread(own_tid());
    }
    if (shared->turn != self - shared->threads) {
        shared->activity++;
        park(0, NULL, false);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved;
}

__attribute__((constructor)) static void start(void) { take_turn(); }

struct thread *expect_thread(void) {
    take_turn();
    struct thread *thread = list_thread(0);
    line_up(thread, 0, NULL, false);
    return thread;
}

void start_as(struct thread *thread) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    self = thread;
    self->pid = own_pid();
    self->tid = own_tid();
    await_turn();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void make_due(struct thread *thread) {
    thread->key = 0;
    thread->deadline = 0;
}

int wake(const void *key, int count) {
    take_turn();
    int woken = 0;
    for (; woken < count; woken++) {
        struct thread *first = NULL;
        for (uint32_t i = 0; i < shared->used; i++) {
            struct thread *thread = &shared->threads[i];
            if (thread->state != PARKED || thread->key == 0) {
                continue;
            }
            if (thread->pid != self->pid) {
                /* It may have this memory at another address. If not, it waits again. */
                if (((thread->key ^ (uintptr_t)key) & PAGE_OFFSET) == 0) {
                    make_due(thread);
                }
            } else if (thread->key == (uintptr_t)key && (!first || thread->ticket < first->ticket)) {
                first = thread;
            }
        }
        if (first == NULL) {
            break;
        }
        make_due(first);
    }
    return woken;
}
