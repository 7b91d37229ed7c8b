/*
 * Keeps a call apart from the job around it. Between guard_enter and guard_leave the thread is alone in the
 * plug-in, and is neither interrupted nor cancelled. Afterwards its errno, signal mask and floating-point
 * state are as they were. Safe in signal handlers and after a fork.
 */
#ifndef EARVIZ_GUARD_H
#define EARVIZ_GUARD_H

#include "common/annotate.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#ifdef __x86_64__
typedef unsigned float_state;
#else
#include <fenv.h>
typedef fenv_t float_state;
#endif

struct guard {
    pid_t pid;
    bool locked;
    int error_number, cancel_state;
    float_state floats;
    sigset_t signals;
};

/* False if another call stays inside for seconds; then touch no state. guard_leave is due either way. */
MUST_CHECK bool guard_enter(struct guard *guard);
void guard_leave(struct guard *guard);

/* Seconds on a clock that is never set. Reading it needs no system call. */
time_t guard_steady_seconds(void);

/* Takes back the signal that a write of ours raised when it failed with this errno, if it raises one. */
void guard_forget_signal(int cause);

#endif
