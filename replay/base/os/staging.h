/*
 * Output files that appear whole or not at all. Each is written under a hidden name beside its destination,
 * and all are renamed together once the run has succeeded. For the main thread.
 */
#ifndef EARVIZ_STAGING_H
#define EARVIZ_STAGING_H

#include "common/error.h"

#include <stdio.h>

struct staging;

struct staging *staging_create(void);

/* Removes what was not committed, and the directories made for it. */
void staging_destroy(struct staging *staging);

/*
 * Starts a file, making missing directories. One that it replaces keeps its owner, group and mode, as far as
 * we may set them. Devices, pipes and "-" (standard output) are not staged.
 */
MUST_CHECK FILE *staging_open(struct staging *staging, const char *path, struct error *error);

/* Closes a stream from staging_open. False if any write to it failed, so single writes need no check. */
MUST_CHECK bool staging_close(struct staging *staging, FILE *stream, struct error *error);

/* Opens, writes and closes a file in one call. */
MUST_CHECK bool staging_write(struct staging *staging, const char *path, const void *bytes, size_t size,
                              struct error *error);

/* Has an existing file removed once all staged files have their names. */
void staging_supersede(struct staging *staging, const char *path);

/* Gives the closed files their names. */
MUST_CHECK bool staging_commit(struct staging *staging, struct error *error);

/* The files, in the order in which they were opened. */
size_t staging_count(const struct staging *staging);
const char *staging_path(const struct staging *staging, size_t index);

#endif
