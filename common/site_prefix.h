/*
 * EARVIZ_SITE_PREFIX: one pattern for all users, and directories that none of them can use against another.
 * docs/administration.md states the rules. The markers follow them too.
 */
#ifndef EARVIZ_SITE_PREFIX_H
#define EARVIZ_SITE_PREFIX_H

#include "common/error.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

/* As errno: a directory, link or file belongs to another user. */
#define SITE_PREFIX_FOREIGN EUSERS
#define SITE_PREFIX_FOREIGN_TEXT "It, or a directory or link on the way to it, belongs to another user"

/* Stands for each digit of the year and month in a prefix of all months. */
#define SITE_PREFIX_ANY_DIGIT '\1'

struct site_prefix {
    char text[PATH_MAX];
    size_t own_from; /* where the first %u was; directories that end before it are shared */
};

/* Fills in this process's user, and the month of `second` in UTC, or with a negative one any month. */
MUST_CHECK bool site_prefix_expand(struct site_prefix *prefix, const char *pattern, int64_t second,
                                   struct error *error);

/*
 * Opens the directory of `path`, which starts with the prefix, for openat. With `make`, missing directories
 * are made. -1 and errno on failure. Safe in a signal handler.
 */
MUST_CHECK int site_prefix_open_directory(const struct site_prefix *prefix, const char *path, bool make);

/* The mode for a user's new directory in this one. A file's is the same without the right to execute. */
mode_t site_prefix_own_mode(int directory);

#endif
