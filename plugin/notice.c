#include "plugin/notice.h"

#include "common/site_prefix.h"
#include "plugin/guard.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_flag said = ATOMIC_FLAG_INIT;
static struct stat first_stderr;

void notice_prepare(void)
{
    if (first_stderr.st_mode == 0)
        fstat(STDERR_FILENO, &first_stderr);
}

/* Better to stay silent than to wait on a full pipe, or to write into a file of the application's. */
static bool can_write(void)
{
    struct stat now;
    struct pollfd request = {.fd = STDERR_FILENO, .events = POLLOUT};
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino && poll(&request, 1, 0) == 1 && request.revents == POLLOUT;
}

void notice_parts(const char *const *parts)
{
    static char line[PIPE_BUF] = "earviz: "; /* as much as a pipe that is not full takes at once */
    if (atomic_flag_test_and_set(&said))
        return;
    size_t length = sizeof "earviz: " - 1;
    for (; *parts; parts++)
        for (const char *c = *parts; *c && length < sizeof line - 1; c++)
            line[length++] = (char)((unsigned char)*c < ' ' || *c == '\x7f' ? '?' : *c);
    line[length++] = '\n';
    if (!can_write())
        atomic_flag_clear(&said);
    else if (write(STDERR_FILENO, line, length) < 0)
        guard_forget_signal(errno);
}

/* In place of strerror, which may allocate and so is not for signal handlers. */
static const char *cause_text(int cause)
{
    static const struct {
        int cause;
        const char *text;
    } texts[] = {
        {ENOSPC, "No space left on device"},
        {EDQUOT, "Disk quota exceeded"},
        {EFBIG, "File too large (see ulimit -f)"},
        {EACCES, "Permission denied"},
        {EPERM, "Operation not permitted"},
        {EROFS, "Read-only file system"},
        {ENOENT, "No such file or directory"},
        {ENOTDIR, "Not a directory"},
        {EISDIR, "Is a directory"},
        {ENXIO, "Not a regular file"},
        {ELOOP, "It is a symbolic link"},
        {ENAMETOOLONG, "File name too long"},
        {EMFILE, "Too many open files"},
        {ENFILE, "Too many open files in system"},
        {ESTALE, "Stale file handle"},
        {ENOMEM, "Out of memory"},
        {SITE_PREFIX_FOREIGN, SITE_PREFIX_FOREIGN_TEXT},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].cause == cause)
            return texts[i].text;
    return "Input/output error";
}

bool notice_write(const char *path, int cause)
{
    if (cause != 0)
        NOTICE("cannot write ", path, ": ", cause_text(cause),
               ". The job goes on; its records may be missing for as long as this lasts.");
    return cause == 0;
}
