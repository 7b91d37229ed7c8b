#include "tests/host/system.h"

#include "tests/host/earl.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

struct system pretend;
static _Thread_local int64_t clock_ms;
static _Thread_local bool allocation_forbidden;
static int (*real_clock)(clockid_t, struct timespec *);

__attribute__((constructor)) static void find_real_clock(void)
{
    real_clock = (int (*)(clockid_t, struct timespec *))ear_host_function(RTLD_NEXT, "clock_gettime");
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones */
EXPORTED int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock == CLOCK_REALTIME && clock_ms != 0) {
        *now = (struct timespec){clock_ms / 1000, clock_ms % 1000 * 1000000};
        return 0;
    }
    int result = real_clock ? real_clock(clock, now) : (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC_COARSE)
        now->tv_sec += pretend.skipped_s;
    return result;
}

EXPORTED int gethostname(char *name, size_t size)
{
    struct utsname real;
    uname(&real);
    strncpy(name, *pretend.host_name ? pretend.host_name : real.nodename, size);
    return 0;
}

EXPORTED int access(const char *path, int mode)
{
    static const char device[] = "/dev/nvidia";
    if (strncmp(path, device, strlen(device)) != 0)
        return faccessat(AT_FDCWD, path, mode, 0);
    size_t number = strtoul(path + strlen(device), NULL, 10);
    int state = pretend.gpus && number < strlen(pretend.gpus) ? pretend.gpus[number] : '-';
    errno = state == 'n' ? EPERM : ENOENT;
    return state == 'y' ? 0 : -1;
}

EXPORTED int fdatasync(int descriptor)
{
    if (pretend.before_sync)
        pretend.before_sync();
    if (pretend.sync_error == 0)
        return pretend.skip_sync ? 0 : (int)syscall(SYS_fdatasync, descriptor);
    errno = pretend.sync_error;
    return -1;
}

EXPORTED ssize_t write(int descriptor, const void *bytes, size_t size)
{
    if (descriptor > STDERR_FILENO && pretend.before_write)
        pretend.before_write(size);
    if (descriptor > STDERR_FILENO && pretend.write_limit > 0)
        size = MIN_OF(size, pretend.write_limit);
    if (descriptor > STDERR_FILENO && pretend.write_error != 0) {
        size = MIN_OF(size, pretend.room);
        pretend.room -= size;
        errno = pretend.write_error;
        if (size == 0)
            return -1;
    }
    return syscall(SYS_write, descriptor, bytes, size);
}

/* Sanitizers bring their own allocator. */
#ifndef HOST_SANITIZED
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names for its allocator */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void check_allocation(void)
{
    if (allocation_forbidden && system_forbid_allocation(false))
        die("the plug-in allocated memory after init");
}

EXPORTED void *malloc(size_t size)
{
    check_allocation();
    return __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    check_allocation();
    return __libc_calloc(count, size);
}

EXPORTED void *realloc(void *memory, size_t size)
{
    check_allocation();
    return __libc_realloc(memory, size);
}
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

bool system_forbid_allocation(bool forbid)
{
    bool before = allocation_forbidden;
    allocation_forbidden = forbid;
    return before;
}

void system_set_clock(int64_t time_ms)
{
    clock_ms = time_ms;
}

int64_t system_real_ms(void)
{
    struct timespec now;
    real_clock(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void system_sleep(double seconds)
{
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
