#include "replay/source/timeline_walk.h"

#include "replay/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PEEK_BYTES = 1024, SEARCH_BYTES = 65536, AT_ONCE_MAX_BYTES = 16 << 20 };

/* Makes *size bytes at `offset` available, and lowers *size if the file ends first. */
static const uint8_t *look(struct timeline_walk *walk, uint64_t offset, size_t *size)
{
    *size = MIN_OF(*size, walk->file_size - offset);
    if (!walk->window || offset < walk->window_offset ||
        offset + *size > walk->window_offset + walk->window_size) {
        size_t wanted = MIN_OF(MAX_OF(*size, (size_t)PEEK_BYTES), walk->file_size - offset);
        walk->window = memory_reserve(walk->window, &walk->window_capacity, wanted + BLOCK_SLACK_BYTES, 1);
        ssize_t got = file_read_at(walk->descriptor, walk->window, wanted, offset);
        if (got < 0)
            walk->cause = errno;
        walk->window_offset = offset;
        walk->window_size = got < 0 ? 0 : (size_t)got;
        memset(walk->window + walk->window_size, 0, BLOCK_SLACK_BYTES);
        *size = MIN_OF(*size, walk->window_size);
    }
    return walk->window + (offset - walk->window_offset);
}

int timeline_walk_open(struct timeline_walk *walk, const char *path, uint64_t offset, bool at_once)
{
    *walk = (struct timeline_walk){.descriptor = open(path, O_RDONLY | O_CLOEXEC), .next = offset};
    struct stat status;
    if (walk->descriptor < 0 || fstat(walk->descriptor, &status) != 0)
        return errno;
    walk->file_size = (uint64_t)status.st_size;
    if (offset > walk->file_size)
        walk->next = offset = 0;
    size_t size = walk->file_size - offset;
    if (at_once && size <= AT_ONCE_MAX_BYTES) {
        look(walk, offset, &size);
        walk->file_size = offset + size;
        close(walk->descriptor);
        walk->descriptor = -1;
    }
    return walk->cause;
}

void timeline_walk_close(struct timeline_walk *walk)
{
    if (walk->descriptor >= 0)
        close(walk->descriptor);
    free(walk->window);
    free(walk->header_bytes);
}

/* Leaves the header's bytes in *bytes. */
static enum block_status parse_at(struct timeline_walk *walk, uint64_t offset, struct block_header *header,
                                  const uint8_t **bytes)
{
    size_t size = BLOCK_FIXED_BYTES;
    *bytes = look(walk, offset, &size);
    enum block_status status = block_parse_header(*bytes, size, header);
    if (status == BLOCK_SHORT && size == BLOCK_FIXED_BYTES) {
        size = header->header_bytes;
        *bytes = look(walk, offset, &size);
        status = block_parse_header(*bytes, size, header);
    }
    return status;
}

/* The offset of the first intact header from `offset` on, or the file's size. */
static uint64_t find_header(struct timeline_walk *walk, uint64_t offset)
{
    for (;;) {
        size_t size = BLOCK_MAGIC_BYTES;
        const uint8_t *bytes = look(walk, offset, &size);
        if (size < BLOCK_MAGIC_BYTES)
            return walk->file_size;
        size = (size_t)(walk->window + walk->window_size - bytes);
        const uint8_t *found = memmem(bytes, size, BLOCK_MAGIC, BLOCK_MAGIC_BYTES);
        if (!found) {
            offset += size - (BLOCK_MAGIC_BYTES - 1);
            look(walk, offset, &(size_t){SEARCH_BYTES});
            continue;
        }
        offset += (uint64_t)(found - bytes);
        struct block_header header;
        enum block_status status = parse_at(walk, offset, &header, &bytes);
        if (status == BLOCK_OK || status == BLOCK_NEWER)
            return offset;
        offset++;
    }
}

const uint8_t *timeline_walk_block(struct timeline_walk *walk)
{
    size_t size = walk->header.size;
    const uint8_t *bytes = look(walk, walk->offset, &size);
    return size == walk->header.size ? bytes : NULL;
}

/*
 * A writer that died in mid-write leaves a block shorter than its header says, and others append to that.
 * It shows in that no block starts where this one should end; only then is the body worth reading here.
 */
static bool is_whole(struct timeline_walk *walk)
{
    uint64_t end = walk->offset + walk->header.size;
    if (end >= walk->file_size)
        return end == walk->file_size;
    size_t size = BLOCK_MAGIC_BYTES;
    const uint8_t *following = look(walk, end, &size);
    if (size == BLOCK_MAGIC_BYTES && memcmp(following, BLOCK_MAGIC, size) == 0)
        return true;
    const uint8_t *bytes = timeline_walk_block(walk);
    return bytes && block_body_is_intact(bytes, &walk->header);
}

void timeline_walk_reject(struct timeline_walk *walk)
{
    walk->size = MIN_OF(walk->size, find_header(walk, walk->offset + 1) - walk->offset);
    walk->next = walk->offset + walk->size;
}

enum walk_result timeline_walk_next(struct timeline_walk *walk)
{
    walk->offset = walk->next;
    if (walk->cause != 0 || walk->offset >= walk->file_size)
        return walk->cause != 0 ? WALK_FAILED : WALK_END;
    const uint8_t *bytes;
    enum block_status status = parse_at(walk, walk->offset, &walk->header, &bytes);
    if (status == BLOCK_NEWER)
        return WALK_NEWER;
    walk->has_header = status == BLOCK_OK;
    if (walk->has_header) {
        walk->header_bytes =
            memory_reserve(walk->header_bytes, &walk->header_capacity, walk->header.header_bytes, 1);
        memcpy(walk->header_bytes, bytes, walk->header.header_bytes);
    }
    bool whole = walk->has_header && is_whole(walk);
    walk->next = whole ? walk->offset + walk->header.size : find_header(walk, walk->offset + 1);
    walk->size = walk->next - walk->offset;
    if (walk->cause != 0)
        return WALK_FAILED;
    if (whole)
        return WALK_BLOCK;
    bool unfinished = status == BLOCK_SHORT || (walk->has_header && walk->size < walk->header.size);
    return unfinished && walk->next == walk->file_size ? WALK_CUT : WALK_DAMAGED;
}
