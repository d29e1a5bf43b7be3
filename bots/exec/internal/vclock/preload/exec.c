/* Keeps this library in a program whose wrapper sets LD_PRELOAD or clears the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

#define PRELOAD "LD_PRELOAD="

enum { SETTING_SIZE = 128, OUR_SETTINGS = 3 };

static char library[SETTING_SIZE], library_setting[2 * SETTING_SIZE], shared_setting[SETTING_SIZE];

__attribute__((constructor)) static void remember_environment(void) {
    const char *own = getenv(LIBRARY_VARIABLE), *memory = getenv(SHARED_VARIABLE);
    if (own != NULL && memory != NULL) {
        snprintf(library, sizeof library, "%s", own);
        snprintf(library_setting, sizeof library_setting, LIBRARY_VARIABLE "=%s", library);
        snprintf(shared_setting, sizeof shared_setting, SHARED_VARIABLE "=%s", memory);
    }
}

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

/* AddressSanitizer would refuse to run behind another library. */
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

typedef int exec_function(const char *, char *const[], char *const[]);

/* It uses the stack alone, since a child of fork may not allocate. */
static int exec_governed(exec_function *exec, const char *program, char *const argv[], char *const envp[]) {
    size_t count = 0;
    const char *theirs = "";
    for (; envp != NULL && envp[count] != NULL; count++) {
        if (starts_with(envp[count], PRELOAD)) {
            theirs = envp[count] + strlen(PRELOAD);
        }
    }
    char preload[sizeof PRELOAD + strlen(theirs) + 1 + sizeof library];
    char *end = stpcpy(stpcpy(preload, PRELOAD), theirs);
    if (strstr(theirs, library) == NULL) {
        stpcpy(stpcpy(end, ":"), library);
    }

    char *settings[OUR_SETTINGS + count + 1];
    char **next = settings;
    for (size_t i = 0; i < count; i++) {
        if (!starts_with(envp[i], PRELOAD) && !starts_with(envp[i], SHARED_VARIABLE "=") &&
            !starts_with(envp[i], LIBRARY_VARIABLE "=")) {
            *next++ = envp[i];
        }
    }
    *next++ = preload;
    *next++ = shared_setting;
    *next++ = library_setting;
    *next = NULL;
    return exec(program, argv, settings);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    return exec_governed(REAL(execve), path, argv, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return exec_governed(REAL(execvpe), file, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[]) { return execve(path, argv, environ); }

EXPORT int execvp(const char *file, char *const argv[]) { return execvpe(file, argv, environ); }
