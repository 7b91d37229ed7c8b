/* Finds the blocks in one timeline file, reading their headers only and stepping over damage. */
#ifndef EARVIZ_BLOCK_FINDER_H
#define EARVIZ_BLOCK_FINDER_H

#include "common/block.h"

enum find_result {
    FIND_BLOCK,   /* `header` and `header_bytes` describe the block at `offset` */
    FIND_DAMAGED, /* `size` bytes at `offset` are no block; `has_header` if they start as one */
    FIND_CUT,     /* likewise, but they end the file and could still become one */
    FIND_NEWER,   /* header.version is of a later format */
    FIND_FAILED,  /* `cause` holds errno */
    FIND_END,
};

struct block_finder {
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
 * is read now and the file closed, so that it may vanish. Returns 0 or errno; close the finder either way.
 */
MUST_CHECK int block_finder_open(struct block_finder *finder, const char *path, uint64_t offset,
                                 bool at_once);
void block_finder_close(struct block_finder *finder);

enum find_result block_finder_next(struct block_finder *finder);

/* Says that the current block's body is damaged: it may be a torn one, so blocks are sought within it. */
void block_finder_reject(struct block_finder *finder);

/* The whole current block, until the next call, or NULL if it cannot be read. */
const uint8_t *block_finder_block(struct block_finder *finder);

#endif
