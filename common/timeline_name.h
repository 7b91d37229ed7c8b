/* The names of timeline files. Nothing here allocates. */
#ifndef EARVIZ_TIMELINE_NAME_H
#define EARVIZ_TIMELINE_NAME_H

#include "common/annotate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIMELINE_SUFFIX ".evz"

/* In place of that, for the file in which the markers note a node's regions. */
#define MARKS_SUFFIX ".marks"

/*
 * The node's file: `P_<node>_<job>.evz`, or `earviz_<node>_<job>.evz` within P if P ends in a slash or is a
 * directory. Characters of `node` that do not belong in a file name become '-'. False if it does not fit.
 */
MUST_CHECK bool timeline_name(char *path, size_t size, const char *prefix, const char *node, uint64_t job);

/* The same with `eard_` before the node: the daemon's file is root's, so the job could not append to it. */
MUST_CHECK bool timeline_daemon_name(char *path, size_t size, const char *prefix, const char *node,
                                     uint64_t job);

/* A writer's numbered tail beside the node's file: `<stem>.tail-<writer in hex>-<number>.evz`. */
MUST_CHECK bool timeline_tail_name(char *path, size_t size, const char *node_path, uint64_t writer,
                                   uint64_t number);

bool timeline_is_tail(const char *path);

/* These two go by the name alone, which a user may have changed. */
bool timeline_is_of_daemon(const char *path);
MUST_CHECK bool timeline_named_job(const char *path, uint64_t *job);

/* The length of the part that a node's file and its tails have in common. */
size_t timeline_stem_length(const char *path);

#endif
