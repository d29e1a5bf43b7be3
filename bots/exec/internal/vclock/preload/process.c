/* Starting and awaiting processes, as wrapper scripts do. */
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload.h"

static THREAD_LOCAL struct thread *child;

static void before_fork(void) { child = expect_thread(); }

static void in_child(void) {
    start_as(child);
    forget_timers();
}

/* Handlers that are set earlier run nearer to the fork, so the program's own, which may
 * wait, find the child either not yet listed or with a turn of its own. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, NULL, in_child); }

EXPORT pid_t fork(void) {
    pid_t pid = REAL(fork)();
    if (pid < 0 && child != NULL) {
        child->state = FREE;
    }
    return pid;
}

/* A child that borrowed its parent's memory would be taken for the parent. */
EXPORT pid_t vfork(void) { return fork(); }

static void expect_stranger(void) {
    take_turn();
    shared->spawned = true;
}

EXPORT int posix_spawn(pid_t *restrict pid, const char *restrict path,
                       const posix_spawn_file_actions_t *restrict actions, const posix_spawnattr_t *restrict attributes,
                       char *const argv[restrict], char *const envp[restrict]) {
    expect_stranger();
    return REAL(posix_spawn)(pid, path, actions, attributes, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {
    expect_stranger();
    return REAL(posix_spawnp)(pid, file, actions, attributes, argv, envp);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    expect_stranger();
    return REAL(popen)(command, mode);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    int64_t deadline = after((options & WNOHANG) ? 0 : NEVER);
    struct wait waiting = {.deadline = deadline, .polls = true, .on_signal = RESTART_IF_ASKED};
    pid_t ended;
    do {
        /* A child that has ended counts for more than the signal that says so. */
        ended = REAL(wait4)(pid, status, options | WNOHANG, usage);
    } while (ended == 0 && !waiting.interrupted && (keep_waiting(&waiting) || waiting.interrupted));
    return ended == 0 && waiting.interrupted ? give_up(&waiting, 0) : ended;
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage) { return wait4(-1, status, options, usage); }

EXPORT pid_t waitpid(pid_t pid, int *status, int options) { return wait4(pid, status, options, NULL); }

EXPORT pid_t wait(int *status) { return wait4(-1, status, 0, NULL); }
