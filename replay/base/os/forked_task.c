#include "replay/base/os/forked_task.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(struct forked_task *task, int descriptor, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    task->work(task->context, &task->result);
    for (size_t at = 0; at < task->result.size;) {
        ssize_t written = write(descriptor, task->result.data + at, task->result.size - at);
        if (written < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        at += written > 0 ? (size_t)written : 0;
    }
    /* exit() would run the parent's clean-ups. */
    _exit(EXIT_SUCCESS);
}

void forked_task_start(struct forked_task *task, forked_task_work *work, void *context)
{
    *task = (struct forked_task){.started = true, .work = work, .context = context};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    /* Ctrl-C and Ctrl-Z reach the child too, where the parent's handlers must not run. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        run_child(task, ends[1], parent);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    task->child = MAX_OF(child, 0);
    task->pipe = ends[0];
}

/* True if the child exited with status 0. */
static bool wait_for_child(struct forked_task *task)
{
    int status = -1;
    close(task->pipe);
    while (waitpid(task->child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* False until the whole result is read. The child writes it at once, so only the first wait can be long. */
static bool read_result(struct forked_task *task, int wait_ms)
{
    for (struct pollfd ready = {.fd = task->pipe, .events = POLLIN};;) {
        int limit_ms = task->result.size > 0 ? -1 : wait_ms;
        if (poll(&ready, 1, limit_ms) <= 0)
            return false;
        char bytes[16384];
        ssize_t size = read(task->pipe, bytes, sizeof bytes);
        if (size <= 0)
            return true;
        buffer_append(&task->result, bytes, (size_t)size);
    }
}

bool forked_task_finish(struct forked_task *task, int wait_ms, struct buffer *result)
{
    if (!task->started || (task->child > 0 && !read_result(task, wait_ms)))
        return false;
    if (task->child == 0 || !wait_for_child(task)) {
        task->result.size = 0;
        task->work(task->context, &task->result);
    }
    free(result->data);
    *result = task->result;
    *task = (struct forked_task){0};
    return true;
}

void forked_task_cancel(struct forked_task *task)
{
    if (task->child > 0) {
        kill(task->child, SIGKILL);
        wait_for_child(task);
    }
    free(task->result.data);
    *task = (struct forked_task){0};
}
