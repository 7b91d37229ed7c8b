#include "replay/base/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void be_child(struct snapshot *snapshot, int descriptor, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    snapshot->work(snapshot->context, &snapshot->result);
    for (size_t at = 0; at < snapshot->result.size;) {
        ssize_t written = write(descriptor, snapshot->result.data + at, snapshot->result.size - at);
        if (written < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        at += written > 0 ? (size_t)written : 0;
    }
    /* Not exit, whose clean-ups are the parent's. */
    _exit(EXIT_SUCCESS);
}

void snapshot_start(struct snapshot *snapshot, snapshot_work *work, void *context)
{
    *snapshot = (struct snapshot){.started = true, .work = work, .context = context};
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
        be_child(snapshot, ends[1], parent);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0)
        close(ends[0]);
    snapshot->child = MAX_OF(child, 0);
    snapshot->pipe = ends[0];
}

/* True if the child ended well. */
static bool reap(struct snapshot *snapshot)
{
    int status = -1;
    close(snapshot->pipe);
    while (waitpid(snapshot->child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* False if the child has more to say. It writes all at once, so only the first wait can be long. */
static bool drain(struct snapshot *snapshot, int wait_ms)
{
    for (struct pollfd ready = {.fd = snapshot->pipe, .events = POLLIN};;) {
        int limit_ms = snapshot->result.size > 0 ? -1 : wait_ms;
        if (poll(&ready, 1, limit_ms) <= 0)
            return false;
        char bytes[16384];
        ssize_t size = read(snapshot->pipe, bytes, sizeof bytes);
        if (size <= 0)
            return true;
        buffer_append(&snapshot->result, bytes, (size_t)size);
    }
}

bool snapshot_finish(struct snapshot *snapshot, int wait_ms, struct buffer *result)
{
    if (!snapshot->started || (snapshot->child > 0 && !drain(snapshot, wait_ms)))
        return false;
    if (snapshot->child == 0 || !reap(snapshot)) {
        snapshot->result.size = 0;
        snapshot->work(snapshot->context, &snapshot->result);
    }
    free(result->data);
    *result = snapshot->result;
    *snapshot = (struct snapshot){0};
    return true;
}

void snapshot_cancel(struct snapshot *snapshot)
{
    if (snapshot->child > 0) {
        kill(snapshot->child, SIGKILL);
        reap(snapshot);
    }
    free(snapshot->result.data);
    *snapshot = (struct snapshot){0};
}
