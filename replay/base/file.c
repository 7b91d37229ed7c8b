#include "replay/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int cause = descriptor < 0 ? errno : 0;
    size_t start = content->size;
    buffer_put(content, "");
    for (ssize_t size = 1; cause == 0 && size != 0;) {
        char piece[65536];
        size = read(descriptor, piece, sizeof piece);
        if (size > 0)
            buffer_append(content, piece, (size_t)size);
        if (size < 0 && errno != EINTR)
            cause = errno;
        if (content->size - start > limit)
            cause = EFBIG;
    }
    if (descriptor >= 0)
        close(descriptor);
    if (cause == EFBIG)
        error_format(error, "cannot read %s: it is larger than the limit of %zu bytes", path, limit);
    else if (cause != 0)
        error_format(error, "cannot read %s: %s", path, strerror(cause));
    errno = cause;
    return cause == 0;
}

ssize_t file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_join(const char *directory, const char *name)
{
    return text_format("%s%s%s", directory, !*directory || text_ends_with(directory, "/") ? "" : "/", name);
}
