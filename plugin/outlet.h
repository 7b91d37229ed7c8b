/*
 * A file that blocks are appended to, in a process whose descriptors are not ours alone: the job may close
 * one and reuse its number at any time. Functions that return an int give 0 or an errno.
 */
#ifndef EARVIZ_OUTLET_H
#define EARVIZ_OUTLET_H

#include "common/block_encoder.h"
#include "common/site_prefix.h"

#include <limits.h>

enum outlet_kind {
    OUTLET_NODE,   /* other processes append to it too */
    OUTLET_TAIL,   /* one writer's */
    OUTLET_SPARE,  /* a tail for what the node's file did not take */
    OUTLET_DAEMON, /* written with the daemon's rights, so it must be the daemon's own */
};

struct outlet {
    enum outlet_kind kind;
    const struct site_prefix *site; /* NULL unless the path is under the site's prefix */
    int descriptor;                 /* 0 while closed: ours are never below 3 */
    char path[PATH_MAX];
};

/* Opens the file unless it is open, making it and its directories where they are missing. Whatever the
 * umask, only its owner may write to it. */
MUST_CHECK int outlet_open(struct outlet *outlet);

/* Opens the file if need be, and appends the block with one write unless the system takes only a part. */
MUST_CHECK int outlet_append(struct outlet *outlet, struct block_bytes block);

/* Waits until what was appended is on the disk. */
MUST_CHECK int outlet_sync(struct outlet *outlet);

/* Whether the file was open and its path no longer leads to it. */
bool outlet_is_lost(const struct outlet *outlet);

/* The inode of an open file that has been deleted and is not empty, else 0. */
uint64_t outlet_deleted_inode(const struct outlet *outlet);

/* Copies the open file to a new one at `path`. EEXIST if that is there already. */
MUST_CHECK int outlet_copy(const struct outlet *outlet, char *path);

/* Closes the descriptor only if it is still ours. */
void outlet_close(struct outlet *outlet);

#endif
