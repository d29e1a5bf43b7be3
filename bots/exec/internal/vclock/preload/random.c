/* The system's randomness, which here follows from the seed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "preload.h"

/* SplitMix64. */
static uint64_t next_random(void) {
    uint64_t z = shared->random += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

void fill_random(void *buffer, size_t size) {
    take_turn();
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = next_random();
        memcpy((char *)buffer + done, &word, size - done < sizeof word ? size - done : sizeof word);
    }
}

/* loadbot turns the kernel's random addresses off. Programs make their ids of addresses, so the seed moves them. */
__attribute__((constructor)) static void shift_addresses(void) {
    enum { HEAP_STEP = 16, HEAP_STEPS = 1 << 21, PAGE = 4096, PAGES = 1 << 18 };
    (void)!sbrk((intptr_t)HEAP_STEP * arc4random_uniform(HEAP_STEPS));
    size_t gap = (size_t)PAGE * (1 + arc4random_uniform(PAGES));
    // cppcheck-suppress leakReturnValNotUsed ; the gap is meant to stay
    (void)!mmap(NULL, gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool is_random_device(int fd) {
    enum { MEMORY_DEVICES = 1, RANDOM = 8, URANDOM = 9 };
    int saved = errno;
    struct stat file;
    bool is_device = fstat(fd, &file) == 0 && S_ISCHR(file.st_mode);
    errno = saved;
    return is_device &&
           (file.st_rdev == makedev(MEMORY_DEVICES, RANDOM) || file.st_rdev == makedev(MEMORY_DEVICES, URANDOM));
}

EXPORT ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    (void)flags;
    fill_random(buffer, size);
    return (ssize_t)size;
}

EXPORT int getentropy(void *buffer, size_t size) {
    fill_random(buffer, size);
    return 0;
}

EXPORT void arc4random_buf(void *buffer, size_t size) { fill_random(buffer, size); }

EXPORT uint32_t arc4random(void) {
    take_turn();
    return (uint32_t)next_random();
}

EXPORT uint32_t arc4random_uniform(uint32_t bound) {
    take_turn();
    return bound == 0 ? 0 : (uint32_t)(next_random() % bound);
}

/* This is std::random_device's in the GNU C++ library, which would ask the processor. */
EXPORT unsigned draw_from_device(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");

unsigned draw_from_device(void *device) {
    (void)device;
    return arc4random();
}

/* A stream reads its file without calling our read. Only the last one to be opened
 * on a random device is looked at, which keeps fread quick for all others. */
static FILE *_Atomic random_stream;

static FILE *opened(const char *path, FILE *stream) {
    if (stream != NULL && is_random_device(note_opened(path, fileno(stream)))) {
        random_stream = stream;
    }
    return stream;
}

EXPORT FILE *fopen(const char *restrict path, const char *restrict mode) {
    return opened(path, REAL(fopen)(path, mode));
}

EXPORT FILE *fopen64(const char *restrict path, const char *restrict mode) {
    return opened(path, REAL(fopen64)(path, mode));
}

EXPORT size_t fread(void *restrict buffer, size_t size, size_t count, FILE *restrict stream) {
    if (stream == random_stream && is_random_device(fileno(stream))) {
        fill_random(buffer, size * count);
        return count;
    }
    return REAL(fread)(buffer, size, count, stream);
}
