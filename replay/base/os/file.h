/* Small operations on files and paths. */
#ifndef EARVIZ_FILE_H
#define EARVIZ_FILE_H

#include "common/error.h"
#include "replay/base/text.h"

#include <sys/types.h>

/* Appends a whole file or pipe to `content`, refusing one past `limit` bytes. errno tells why it failed. */
MUST_CHECK bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error);

/*
 * Reads a text file into an empty buffer as UTF-8 with line feeds, however it was saved: with a byte order
 * mark, as UTF-16, or with carriage returns. Refuses what is not text.
 */
MUST_CHECK bool file_read_text(const char *path, size_t limit, struct buffer *text, struct error *error);

/* As pread, but returns fewer than `size` bytes only at the end of the file. -1 on failure. */
ssize_t file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* The first bytes of a file, to tell what it is. -1 on failure; it never waits for a pipe, nor reads one. */
ssize_t file_read_start(const char *path, void *bytes, size_t size);

bool file_is_directory(const char *path);

/* The part after the last slash. */
const char *file_base_name(const char *path);

/* The part before that, with its slash, or "". For free(). */
NEVER_NULL char *file_directory(const char *path);

/* `directory/name`, for free(). */
NEVER_NULL char *file_join(const char *directory, const char *name);

#endif
