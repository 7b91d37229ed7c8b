#include "plugin/outlet.h"

#include "plugin/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above the numbers that scripts redirect, yet within the table that a process starts with. */
enum { PREFERRED_DESCRIPTOR = 48, LOWEST_DESCRIPTOR = 3, APPEND_ATTEMPTS = 3 };

/* The umask cannot be relied on: threads of eard and EARL set it to 0 now and then. */
enum { FILE_MODE = 0644, DIRECTORY_MODE = 0775, DAEMON_DIRECTORY_MODE = 0755 };

/*
 * An open file is marked as ours by the signal it would send for asynchronous I/O, which is never turned on.
 * Reading the mark back stays within the kernel, while fstat can cost a round trip on NFS and Lustre.
 */
static int mark_of(const struct outlet *outlet)
{
    static const int marks[] = {
        [OUTLET_NODE] = 61, [OUTLET_TAIL] = 59, [OUTLET_SPARE] = 58, [OUTLET_DAEMON] = 57};
    return marks[outlet->kind];
}

static bool is_open(const struct outlet *outlet)
{
    return outlet->descriptor > 0 && fcntl(outlet->descriptor, F_GETSIG) == mark_of(outlet);
}

static int make_directories(char *path, enum outlet_kind kind)
{
    mode_t mode = kind == OUTLET_DAEMON ? DAEMON_DIRECTORY_MODE : DIRECTORY_MODE;
    int cause = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, mode) != 0 && errno != EEXIST && cause == 0)
            cause = errno;
        *slash = '/';
    }
    return cause;
}

static int open_under_site(const struct site_prefix *site, const char *path, int flags)
{
    int directory = site_prefix_open_directory(site, path, true);
    if (directory < 0)
        return -1;
    int descriptor =
        openat(directory, strrchr(path, '/') + 1, flags, site_prefix_own_mode(directory) & FILE_MODE);
    int cause = errno;
    close(directory);
    errno = cause;
    return descriptor;
}

/* As open, but makes the directories that are missing. */
static int open_file(const struct outlet *outlet, char *path, int flags)
{
    if (outlet->site)
        return open_under_site(outlet->site, path, flags);
    int descriptor = open(path, flags, FILE_MODE);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    errno = make_directories(path, outlet->kind);
    return errno != 0 ? -1 : open(path, flags, FILE_MODE);
}

/* Sets errno if the file is not one to append to. One that others could write to loses that right. */
static bool accept_file(const struct outlet *outlet, int descriptor)
{
    struct stat status;
    errno = ENXIO;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    errno = outlet->site ? SITE_PREFIX_FOREIGN : EPERM;
    if (outlet->site && status.st_uid != geteuid())
        return false;
    if (outlet->kind == OUTLET_DAEMON && (status.st_uid != geteuid() || status.st_nlink > 1))
        return false;
    /* Some file systems have no modes, which is no reason to record nothing. */
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        fchmod(descriptor, status.st_mode & FILE_MODE);
    return true;
}

/* Takes over a fresh descriptor. */
static int adopt(struct outlet *outlet, int descriptor)
{
    int moved = -1;
    if (accept_file(outlet, descriptor) && fcntl(descriptor, F_SETSIG, mark_of(outlet)) == 0) {
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, PREFERRED_DESCRIPTOR);
        if (moved < 0)
            moved = fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    }
    int cause = moved < 0 ? errno : 0;
    close(descriptor);
    outlet->descriptor = MAX_OF(moved, 0);
    return cause;
}

int outlet_open(struct outlet *outlet)
{
    if (is_open(outlet))
        return 0;
    outlet->descriptor = 0;
    /* Names are predictable, so a link or a pipe under ours must neither mislead nor block. */
    int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int descriptor = open_file(outlet, outlet->path, flags);
    return descriptor < 0 ? errno : adopt(outlet, descriptor);
}

/* Adds what was written to `done`. */
static int write_some(const struct outlet *outlet, struct block_bytes block, size_t *done)
{
    ssize_t written;
    int attempts = 0;
    do
        written = write(outlet->descriptor, block.data + *done, block.size - *done);
    while (written < 0 && errno == EINTR && ++attempts < APPEND_ATTEMPTS);
    if (written > 0) {
        *done += (size_t)written;
        return 0;
    }
    int cause = written < 0 ? errno : ENOSPC;
    guard_forget_signal(cause);
    return cause;
}

/* Completes a block of which `done` bytes are written. EAGAIN if another writer's came in between. */
static int write_rest(const struct outlet *outlet, struct block_bytes block, size_t done)
{
    off_t start = lseek(outlet->descriptor, 0, SEEK_CUR) - (off_t)done;
    int cause = 0;
    while (cause == 0 && done < block.size)
        cause = write_some(outlet, block, &done);
    if (cause == 0)
        return lseek(outlet->descriptor, 0, SEEK_CUR) == start + (off_t)block.size ? 0 : EAGAIN;
    /* In a node's file, another writer's block may follow the fragment. */
    if (outlet->kind != OUTLET_NODE && start >= 0 && ftruncate(outlet->descriptor, start) != 0)
        guard_forget_signal(errno);
    return cause;
}

int outlet_append(struct outlet *outlet, struct block_bytes block)
{
    int cause = EAGAIN;
    for (int attempt = 0; attempt < APPEND_ATTEMPTS && (cause == EAGAIN || cause == ESTALE); attempt++) {
        size_t done = 0;
        cause = outlet_open(outlet);
        if (cause == 0)
            cause = write_some(outlet, block, &done);
        if (cause == 0 && done < block.size)
            cause = write_rest(outlet, block, done);
        if (cause == ESTALE)
            outlet_close(outlet);
    }
    return cause;
}

int outlet_sync(struct outlet *outlet)
{
    int cause = outlet_open(outlet);
    /* A file system that cannot sync offers nothing better to wait for. */
    if (cause == 0 && fdatasync(outlet->descriptor) != 0 && errno != EINVAL && errno != ENOSYS)
        cause = errno;
    return cause;
}

bool outlet_is_lost(const struct outlet *outlet)
{
    struct stat named;
    struct stat opened;
    if (outlet->descriptor == 0)
        return false;
    if (stat(outlet->path, &named) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
    return is_open(outlet) && (fstat(outlet->descriptor, &opened) != 0 || opened.st_ino != named.st_ino ||
                               opened.st_dev != named.st_dev);
}

uint64_t outlet_deleted_inode(const struct outlet *outlet)
{
    struct stat status;
    bool deleted = is_open(outlet) && fstat(outlet->descriptor, &status) == 0 && status.st_nlink == 0;
    return deleted && status.st_size > 0 ? status.st_ino : 0;
}

int outlet_copy(const struct outlet *outlet, char *path)
{
    struct stat status;
    int copy = fstat(outlet->descriptor, &status) == 0
                   ? open_file(outlet, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC)
                   : -1;
    if (copy < 0)
        return errno;
    ssize_t sent = 1;
    for (off_t done = 0; sent > 0 && done < status.st_size;)
        sent = sendfile(copy, outlet->descriptor, &done, (size_t)(status.st_size - done));
    int cause = sent < 0 ? errno : 0;
    guard_forget_signal(cause);
    close(copy);
    if (cause != 0)
        unlink(path);
    return cause;
}

void outlet_close(struct outlet *outlet)
{
    if (is_open(outlet))
        close(outlet->descriptor);
    outlet->descriptor = 0;
}
