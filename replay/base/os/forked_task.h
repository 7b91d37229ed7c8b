/*
 * Long work done by a child process. The child sees the memory as it was at its start, so the caller may go
 * on changing what the work reads.
 */
#ifndef EARVIZ_FORKED_TASK_H
#define EARVIZ_FORKED_TASK_H

#include "replay/base/text.h"

#include <sys/types.h>

typedef void forked_task_work(void *context, struct buffer *result);

/* All zero bytes are a task that has not started. */
struct forked_task {
    bool started;
    pid_t child; /* 0 if there is none */
    int pipe;
    forked_task_work *work;
    void *context;
    struct buffer result;
};

/* Call it while no other thread runs, that is, outside parallel_for. The work may start threads itself. */
void forked_task_start(struct forked_task *task, forked_task_work *work, void *context);

/*
 * Waits up to `wait_ms` (-1: without limit) or for a signal. If the work is done, it replaces *result and
 * returns true, and the task can start again. If the child failed, the work is done now, in this process.
 */
bool forked_task_finish(struct forked_task *task, int wait_ms, struct buffer *result);

/* Gives up the work, if there is any. */
void forked_task_cancel(struct forked_task *task);

#endif
