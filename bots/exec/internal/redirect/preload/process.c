/* Keeps this library at work in every program that the client starts, however it makes its calls. */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "redirect.h"

enum { PATH_SIZE = 64, ADDED = 3 };

static const char preload_key[] = "LD_PRELOAD=";
static char own_path[PATH_SIZE], own_setting[2 * PATH_SIZE], table_setting[2 * PATH_SIZE];

__attribute__((constructor)) static void keep_settings(void) {
    const char *path = getenv(LIBRARY_VARIABLE), *routes = getenv(TABLE_VARIABLE);
    if (path != NULL && routes != NULL) {
        snprintf(own_path, sizeof own_path, "%s", path);
        snprintf(own_setting, sizeof own_setting, LIBRARY_VARIABLE "=%s", path);
        snprintf(table_setting, sizeof table_setting, TABLE_VARIABLE "=%s", routes);
    }
}

/* AddressSanitizer would refuse to run behind another library. */
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static bool has_key(const char *setting, const char *key) { return strncmp(setting, key, strcspn(key, "=") + 1) == 0; }

static size_t count_settings(char *const *settings) {
    size_t count = 0;
    while (settings != NULL && settings[count] != NULL) {
        count++;
    }
    return count;
}

static const char *libraries_in(char *const *settings) {
    for (size_t i = count_settings(settings); i-- > 0;) {
        if (has_key(settings[i], preload_key)) {
            return settings[i] + strlen(preload_key);
        }
    }
    return "";
}

/* The path of one descriptor may be the start of another's. */
static bool lists_us(const char *libraries) {
    for (const char *at = libraries; (at = strstr(at, own_path)) != NULL; at++) {
        if (strchr(": ", at[strlen(own_path)]) != NULL) {
            return true;
        }
    }
    return false;
}

/* Puts back what a wrapper has taken out of an environment. */
static char *const *mend(char *const *given, char **mended, char *preload) {
    if (own_path[0] == '\0') {
        return given;
    }
    const char *theirs = libraries_in(given);
    char *end = stpcpy(preload, preload_key);
    if (!lists_us(theirs)) {
        end = stpcpy(stpcpy(end, own_path), ":");
    }
    stpcpy(end, theirs);

    size_t kept = 0;
    for (size_t i = 0, count = count_settings(given); i < count; i++) {
        if (!has_key(given[i], preload_key) && !has_key(given[i], own_setting) && !has_key(given[i], table_setting)) {
            mended[kept++] = given[i];
        }
    }
    memcpy(mended + kept, (char * [ADDED + 1]){preload, own_setting, table_setting, NULL},
           (ADDED + 1) * sizeof *mended);
    return mended;
}

/* Declares the room for mend on the stack, since a child of fork may not allocate. */
#define ROOM_TO_MEND(given)                                                                                            \
    char *mended[count_settings(given) + ADDED + 1];                                                                   \
    char preload[sizeof preload_key + sizeof own_path + strlen(libraries_in(given))]

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    ROOM_TO_MEND(envp);
    return NEXT(execve)(path, argv, mend(envp, mended, preload));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    ROOM_TO_MEND(envp);
    return NEXT(execvpe)(file, argv, mend(envp, mended, preload));
}

EXPORT int execv(const char *path, char *const argv[]) { return execve(path, argv, environ); }

EXPORT int execvp(const char *file, char *const argv[]) { return execvpe(file, argv, environ); }

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {
    ROOM_TO_MEND(envp);
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, mend(envp, mended, preload));
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {
    ROOM_TO_MEND(envp);
    return NEXT(posix_spawnp)(pid, file, actions, attributes, argv, mend(envp, mended, preload));
}

/* libuv, and so Node, long made these two calls by number. */
EXPORT long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long);
    long d = va_arg(list, long), e = va_arg(list, long), f = va_arg(list, long);
    va_end(list);
    if (number == SYS_sendmmsg) {
        return sendmmsg((int)a, (struct mmsghdr *)b, (unsigned)c, (int)d);
    }
    if (number == SYS_recvmmsg) {
        return recvmmsg((int)a, (struct mmsghdr *)b, (unsigned)c, (int)d, (struct timespec *)e);
    }
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
