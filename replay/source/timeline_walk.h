/* Finds the blocks in one timeline file, reading their headers only and stepping over damage. */
#ifndef EARVIZ_TIMELINE_WALK_H
#define EARVIZ_TIMELINE_WALK_H

#include "common/block.h"

enum walk_result {
    WALK_BLOCK,   /* `header` and `header_bytes` describe the block at `offset` */
    WALK_DAMAGED, /* `size` bytes at `offset` are no block; `has_header` if they start as one */
    WALK_CUT,     /* likewise, but they end the file and could still become one */
    WALK_NEWER,   /* header.version is of a later format */
    WALK_FAILED,  /* `cause` holds errno */
    WALK_END,
};

struct timeline_walk {
    uint64_t offset, size;
    struct block_header header;
    bool has_header;
    uint8_t *header_bytes;
    int cause;

    int descriptor; /* -1 once all is in the window */
    uint64_t file_size, next;
    uint8_t *window;
    uint64_t window_offset;
    size_t window_size, window_capacity, header_capacity;
};

/*
 * Starts at `offset`, or at 0 if the file is shorter and so a new one. With `at_once`, the rest of the file
 * is read now and the file closed, so that it may vanish. Returns 0 or errno; close the walk either way.
 */
MUST_CHECK int timeline_walk_open(struct timeline_walk *walk, const char *path, uint64_t offset,
                                  bool at_once);
void timeline_walk_close(struct timeline_walk *walk);

enum walk_result timeline_walk_next(struct timeline_walk *walk);

/* Says that the current block's body is damaged: it may be a torn one, so blocks are sought within it. */
void timeline_walk_reject(struct timeline_walk *walk);

/* The whole current block, until the next call, or NULL if it cannot be read. */
const uint8_t *timeline_walk_block(struct timeline_walk *walk);

#endif
