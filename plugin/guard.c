#include "plugin/guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { LOCK_PAUSE_NS = 100000, LOCK_PATIENCE_S = 5 };

/* The process whose thread is inside, or 0. In a forked child it can name the parent, and then means free. */
static _Atomic pid_t lock_holder;
/* Set once a wait has run out, so that a hung file system does not cost every later call the same wait. */
static atomic_bool lock_is_stuck;

/* A job may trap invalid operations, flush denormals or round upwards; the encoder needs the defaults. */
#ifdef __x86_64__
#include <xmmintrin.h>

static void floats_reset(float_state *saved)
{
    *saved = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
}

static void floats_restore(const float_state *saved)
{
    _mm_setcsr(*saved);
}
#else
static void floats_reset(float_state *saved)
{
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static void floats_restore(const float_state *saved)
{
    fesetenv(saved);
}
#endif

static bool try_lock(pid_t pid)
{
    pid_t holder = atomic_load(&lock_holder);
    return holder != pid && atomic_compare_exchange_strong(&lock_holder, &holder, pid);
}

time_t guard_steady_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec;
}

static bool lock(pid_t pid)
{
    for (time_t deadline = 0; !try_lock(pid);) {
        if (deadline == 0)
            deadline = guard_steady_seconds() + LOCK_PATIENCE_S;
        if (atomic_load(&lock_is_stuck) || guard_steady_seconds() >= deadline) {
            atomic_store(&lock_is_stuck, true);
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
    }
    atomic_store_explicit(&lock_is_stuck, false, memory_order_relaxed);
    return true;
}

bool guard_enter(struct guard *guard)
{
    /* A fault that is blocked kills at once, and some runtimes handle these as a matter of course. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGSYS, SIGTRAP};
    guard->error_number = errno;
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    /* On Linux this is pthread_sigmask, which before glibc 2.34 would need libpthread. */
    sigprocmask(SIG_BLOCK, &blocked, &guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    floats_reset(&guard->floats);
    guard->pid = getpid();
    guard->locked = lock(guard->pid);
    return guard->locked;
}

void guard_leave(struct guard *guard)
{
    if (guard->locked)
        atomic_store(&lock_holder, 0);
    floats_restore(&guard->floats);
    pthread_setcancelstate(guard->cancel_state, NULL);
    sigprocmask(SIG_SETMASK, &guard->signals, NULL);
    errno = guard->error_number;
}

void guard_forget_signal(int cause)
{
    if (cause != EFBIG && cause != EPIPE)
        return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, cause == EFBIG ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
}
