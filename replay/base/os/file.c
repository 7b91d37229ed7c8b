#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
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

static void convert_from_utf16(struct buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    struct buffer converted = {.data = memory_zeroed(text->size + 1, 2), .capacity = 2 * text->size};
    char *in = text->data;
    char *out = converted.data;
    size_t in_left = text->size;
    size_t out_left = converted.capacity;
    if (iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1) {
        converted.size = (size_t)(out - converted.data);
        free(text->data);
        *text = converted;
    } else {
        free(converted.data);
    }
    iconv_close(converter);
}

bool file_read_text(const char *path, size_t limit, struct buffer *text, struct error *error)
{
    if (!file_read(path, limit, text, error))
        return false;
    if (strncmp(text->data, "\xff\xfe", 2) == 0 || strncmp(text->data, "\xfe\xff", 2) == 0)
        convert_from_utf16(text);
    if (strlen(text->data) != text->size)
        return error_set(error, "%s is not text: byte %zu is NUL", path, strlen(text->data));
    char *out = text->data;
    for (const char *in = text->data + (strncmp(text->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0); *in; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = (char)(*in == '\r' ? '\n' : *in);
    *out = '\0';
    text->size = (size_t)(out - text->data);
    return true;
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

ssize_t file_read_start(const char *path, void *bytes, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    ssize_t got = file_read_at(descriptor, bytes, size, 0);
    close(descriptor);
    return got;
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

char *file_directory(const char *path)
{
    return text_format("%.*s", (int)(file_base_name(path) - path), path);
}

char *file_join(const char *directory, const char *name)
{
    return text_format("%s%s%s", directory, !*directory || text_ends_with(directory, "/") ? "" : "/", name);
}
