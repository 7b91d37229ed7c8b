/* Tells files that have only grown from those that were deleted or replaced. */
#ifndef EARVIZ_FILE_MARKS_H
#define EARVIZ_FILE_MARKS_H

#include "replay/base/memory.h"

#include <stdbool.h>

/* All zero bytes are an empty list. */
struct file_marks {
    struct file_mark *items;
    size_t count, capacity;
};

void file_marks_add(struct file_marks *marks, const char *path);

/* Whether every file still begins with what it held at the last call. */
bool file_marks_hold(struct file_marks *marks);

/* Leaves the list empty. */
void file_marks_destroy(struct file_marks *marks);

#endif
