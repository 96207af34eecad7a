/* Preloaded into OpenVPN, makes it burn EXTRA times the CPU time that it uses itself. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* OpenVPN reads its tun once for each packet that it sends. */
ssize_t read(int file, void *buffer, size_t size) {
    static ssize_t (*real_read)(int, void *, size_t);
    static double counted_until, owed;
    static unsigned calls;
    if (!real_read) real_read = dlsym(RTLD_NEXT, "read");
    if (++calls % 32 == 0) { /* the clock costs a system call, so it is read seldom */
        double start = cpu_seconds(), end = start;
        if (counted_until) owed += (start - counted_until) * EXTRA;
        while (end - start < owed) end = cpu_seconds();
        owed -= end - start;
        counted_until = end;
    }
    return real_read(file, buffer, size);
}
