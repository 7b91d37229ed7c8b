#include "replay/base/os/process.h"

#include "replay/base/os/cleanup.h"
#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char *process_find(const char *name)
{
    const char *search = getenv("PATH");
    char *directories = text_copy(search ? search : "/usr/bin:/bin");
    char *found = NULL;
    for (char *rest = directories; rest && !found;) {
        char *path = file_join(strsep(&rest, ":"), name);
        if (access(path, X_OK) == 0 && !file_is_directory(path))
            found = path;
        else
            free(path);
    }
    free(directories);
    return found;
}

static void stop_child(void *context)
{
    kill(*(const pid_t *)context, SIGTERM);
}

/* Returns 0 or why it failed. */
static int spawn(const char *const *arguments, int out, int err, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    int cause = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* Reads both pipes to their ends. False past the limit. */
static bool collect(int out, int err, size_t limit, struct process_result *result)
{
    struct pollfd pipes[] = {{.fd = out, .events = POLLIN}, {.fd = err, .events = POLLIN}};
    struct buffer *buffers[] = {&result->out, &result->err};
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && result->out.size + result->err.size <= limit) {
        if (poll(pipes, COUNT_OF(pipes), -1) < 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(pipes); i++) {
            char piece[65536];
            ssize_t size = pipes[i].revents ? read(pipes[i].fd, piece, sizeof piece) : 0;
            if (size > 0)
                buffer_append(buffers[i], piece, (size_t)size);
            else if (pipes[i].revents && (size == 0 || errno != EINTR))
                pipes[i].fd = -1;
        }
    }
    return result->out.size + result->err.size <= limit;
}

bool process_run(const char *const *arguments, size_t limit, struct process_result *result,
                 struct error *error)
{
    *result = (struct process_result){0};
    buffer_put(&result->out, "");
    buffer_put(&result->err, "");
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    pid_t child = 0;
    int cause = pipe2(out, O_CLOEXEC) != 0 || pipe2(err, O_CLOEXEC) != 0
                    ? errno
                    : spawn(arguments, out[1], err[1], &child);
    close(out[1]);
    close(err[1]);
    bool done = cause == 0 || error_set(error, "cannot run %s: %s", arguments[0], strerror(cause));
    if (done) {
        struct cleanup cleanup = {.undo = stop_child, .context = &child};
        cleanup_add(&cleanup);
        if (!collect(out[0], err[0], limit, result)) {
            kill(child, SIGKILL);
            done = error_set(error, "%s printed more than the limit of %zu bytes", arguments[0], limit);
        }
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
        cleanup_remove(&cleanup);
        result->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    close(out[0]);
    close(err[0]);
    return done;
}

void process_result_destroy(struct process_result *result)
{
    free(result->out.data);
    free(result->err.data);
    *result = (struct process_result){0};
}
