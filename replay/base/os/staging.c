#include "replay/base/os/staging.h"

#include "replay/base/os/cleanup.h"
#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged {
    char *path;      /* as the user wrote it */
    char *target;    /* with links followed */
    char *temporary; /* NULL for a direct file, and once committed */
    FILE *stream;
};

struct staging {
    ARRAY(struct staged) files;
    struct texts directories;
    struct texts superseded;
    struct cleanup cleanup;
};

static void discard(void *context)
{
    const struct staging *staging = context;
    for (size_t i = 0; i < staging->files.count; i++)
        if (staging->files.items[i].temporary)
            unlink(staging->files.items[i].temporary);
    for (size_t i = staging->directories.count; i > 0; i--)
        rmdir(staging->directories.items[i - 1]);
}

struct staging *staging_create(void)
{
    struct staging *staging = memory_zeroed(1, sizeof *staging);
    staging->cleanup = (struct cleanup){.undo = discard, .context = staging};
    cleanup_add(&staging->cleanup);
    return staging;
}

void staging_destroy(struct staging *staging)
{
    if (!staging)
        return;
    discard(staging);
    cleanup_remove(&staging->cleanup);
    for (size_t i = 0; i < staging->files.count; i++) {
        struct staged *file = &staging->files.items[i];
        if (file->stream)
            fclose(file->stream);
        free(file->path);
        free(file->target);
        free(file->temporary);
    }
    free(staging->files.items);
    texts_destroy(&staging->directories);
    texts_destroy(&staging->superseded);
    free(staging);
}

/* False, with the cause in errno, if a directory is missing and cannot be made. */
static bool make_parents(struct staging *staging, char *path)
{
    int cause = 0;
    for (char *slash = path; cause == 0 && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) == 0)
            texts_add(&staging->directories, path);
        else if (errno != EEXIST)
            cause = errno;
        /* A network file system may refuse to make a directory before it notices that it is there. */
        if (cause != 0 && file_is_directory(path))
            cause = 0;
        *slash = '/';
    }
    errno = cause;
    return cause == 0;
}

/* Root must not lock a user out of the user's own file. Others can keep only its group, if that is theirs
 * too. */
static void take_over_rights(int descriptor, const struct stat *existing)
{
    bool has_group = fchown(descriptor, existing->st_uid, existing->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, existing->st_gid) == 0;
    /* Another group gets no more than everyone had. */
    mode_t mode = existing->st_mode;
    fchmod(descriptor, has_group ? mode & 0777 : (mode & 0707) | (mode & 0007) << 3);
}

static int open_temporary(struct staging *staging, struct staged *file, const struct stat *existing)
{
    file->target = existing ? realpath(file->path, NULL) : NULL;
    if (!file->target)
        file->target = text_copy(file->path);
    int directory_length = (int)(file_base_name(file->target) - file->target);
    for (unsigned attempt = 0; attempt < 100; attempt++) {
        char *name = text_format("%.*s.earviz-%d-%zu-%u.tmp", directory_length, file->target, (int)getpid(),
                                 staging->files.count, attempt);
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        int cause = errno;
        if (descriptor >= 0) {
            if (existing)
                take_over_rights(descriptor, existing);
            file->temporary = name;
            return descriptor;
        }
        free(name);
        errno = cause;
        if (cause == ENOENT && attempt == 0 ? !make_parents(staging, file->target) : cause != EEXIST)
            break;
    }
    return -1;
}

static int open_destination(struct staging *staging, struct staged *file)
{
    if (strcmp(file->path, "-") == 0 || strcmp(file->path, "/dev/stdout") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (stat(file->path, &status) != 0)
        return errno == ENAMETOOLONG ? -1 : open_temporary(staging, file, NULL);
    if (S_ISREG(status.st_mode))
        return access(file->path, W_OK) == 0 ? open_temporary(staging, file, &status) : -1;
    /* Opening a pipe waits for its reader, and Ctrl-C must work meanwhile. */
    cleanup_release();
    int descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
    cleanup_hold();
    return descriptor;
}

FILE *staging_open(struct staging *staging, const char *path, struct error *error)
{
    cleanup_hold();
    struct staged *file = ARRAY_PUSH(&staging->files);
    *file = (struct staged){.path = text_copy(path)};
    int descriptor = open_destination(staging, file);
    if (descriptor < 0)
        error_format(error, "cannot write %s: %s; choose another place with -o", path, strerror(errno));
    else
        file->stream = memory_checked(fdopen(descriptor, "w"));
    cleanup_release();
    return file->stream;
}

bool staging_close(struct staging *staging, FILE *stream, struct error *error)
{
    struct staged *file = staging->files.items + staging->files.count - 1;
    while (file->stream != stream)
        file--;
    file->stream = NULL;
    /* The errno of an earlier failed write is lost, but one more write usually fails in the same way. */
    bool failed = ferror(stream);
    if (failed)
        fputc('\0', stream);
    int cause = fclose(stream) != 0 ? errno : failed ? EIO : 0;
    return cause == 0 || error_set(error, "cannot write %s: %s; make room or choose another place with -o",
                                   file->path, strerror(cause));
}

bool staging_write(struct staging *staging, const char *path, const void *bytes, size_t size,
                   struct error *error)
{
    FILE *stream = staging_open(staging, path, error);
    if (!stream)
        return false;
    if (size > 0)
        fwrite(bytes, 1, size, stream);
    return staging_close(staging, stream, error);
}

void staging_supersede(struct staging *staging, const char *path)
{
    texts_add(&staging->superseded, path);
}

bool staging_commit(struct staging *staging, struct error *error)
{
    bool done = true;
    cleanup_hold();
    for (size_t i = 0; i < staging->files.count && done; i++) {
        struct staged *file = &staging->files.items[i];
        if (file->temporary && rename(file->temporary, file->target) != 0) {
            done = error_set(error, "cannot write %s: %s", file->path, strerror(errno));
        } else {
            free(file->temporary);
            file->temporary = NULL;
        }
    }
    for (size_t i = 0; i < staging->superseded.count && done; i++)
        done = unlink(staging->superseded.items[i]) == 0 || errno == ENOENT ||
               error_set(error, "the new files are written, but %s cannot be removed: %s",
                         staging->superseded.items[i], strerror(errno));
    cleanup_release();
    return done;
}

size_t staging_count(const struct staging *staging)
{
    return staging->files.count;
}

const char *staging_path(const struct staging *staging, size_t index)
{
    return staging->files.items[index].path;
}
