/* A program sees one core, so that its pools of threads are alike on every machine. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "preload.h"

/* REAL would allocate, and allocators ask this as they start. */
long __sysconf(int name);

EXPORT long sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? 1 : __sysconf(name);
}

EXPORT int get_nprocs(void) { return 1; }

EXPORT int get_nprocs_conf(void) { return 1; }

static int first_core(size_t size, cpu_set_t *set) {
    CPU_ZERO_S(size, set);
    CPU_SET_S(0, size, set);
    return 0;
}

EXPORT int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
    (void)pid;
    return first_core(size, set);
}

EXPORT int pthread_getaffinity_np(pthread_t id, size_t size, cpu_set_t *set) {
    (void)id;
    return first_core(size, set);
}

/* Where a thread runs is for loadbot to say. */
EXPORT int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set) {
    (void)pid, (void)size, (void)set;
    return 0;
}

EXPORT int pthread_setaffinity_np(pthread_t id, size_t size, const cpu_set_t *set) {
    (void)id, (void)size, (void)set;
    return 0;
}

/* Given an answer, .NET times ever longer loops that make no call, until one takes a microsecond. None ever does. */
EXPORT int sched_getcpu(void) {
    errno = ENOSYS;
    return -1;
}
