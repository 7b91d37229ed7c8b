#include "replay/source/live/file_marks.h"

#include "replay/base/os/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* A new file often gets the inode of a deleted one. This much of a timeline holds its writer's random id. */
enum { HEAD_BYTES = 64 };

struct file_mark {
    char *path;
    ino_t inode;
    off_t size;
    struct timespec modified;
    uint8_t head[HEAD_BYTES];
    size_t head_size;
};

static void take_mark(struct file_mark *mark, const struct stat *status)
{
    ssize_t size = file_read_start(mark->path, mark->head, HEAD_BYTES);
    mark->head_size = (size_t)MAX_OF(size, 0);
    mark->inode = status->st_ino;
    mark->size = status->st_size;
    mark->modified = status->st_mtim;
}

void file_marks_add(struct file_marks *marks, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    struct file_mark *mark = ARRAY_PUSH(marks);
    *mark = (struct file_mark){.path = text_copy(path)};
    take_mark(mark, &status);
}

static bool holds(struct file_mark *mark)
{
    struct stat status;
    if (stat(mark->path, &status) != 0)
        return errno != ENOENT && errno != ESTALE;
    if (status.st_ino != mark->inode || status.st_size < mark->size)
        return false;
    if (status.st_size == mark->size && memcmp(&status.st_mtim, &mark->modified, sizeof mark->modified) == 0)
        return true;
    struct file_mark before = *mark;
    take_mark(mark, &status);
    return mark->size > 0 && mark->head_size >= before.head_size &&
           memcmp(mark->head, before.head, before.head_size) == 0;
}

bool file_marks_hold(struct file_marks *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        if (!holds(&marks->items[i]))
            return false;
    return true;
}

void file_marks_destroy(struct file_marks *marks)
{
    for (size_t i = 0; i < marks->count; i++)
        free(marks->items[i].path);
    free(marks->items);
    *marks = (struct file_marks){0};
}
