#include "replay/source/timeline/block_finder.h"

#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PEEK_BYTES = 1024, SEARCH_BYTES = 65536, AT_ONCE_MAX_BYTES = 16 << 20 };

/* Makes *size bytes at `offset` available, and lowers *size if the file ends first. */
static const uint8_t *look(struct block_finder *finder, uint64_t offset, size_t *size)
{
    *size = MIN_OF(*size, finder->file_size - offset);
    if (!finder->window || offset < finder->window_offset ||
        offset + *size > finder->window_offset + finder->window_size) {
        size_t wanted = MIN_OF(MAX_OF(*size, (size_t)PEEK_BYTES), finder->file_size - offset);
        finder->window =
            memory_reserve(finder->window, &finder->window_capacity, wanted + BLOCK_SLACK_BYTES, 1);
        ssize_t got = file_read_at(finder->descriptor, finder->window, wanted, offset);
        if (got < 0)
            finder->cause = errno;
        finder->window_offset = offset;
        finder->window_size = got < 0 ? 0 : (size_t)got;
        memset(finder->window + finder->window_size, 0, BLOCK_SLACK_BYTES);
        *size = MIN_OF(*size, finder->window_size);
    }
    return finder->window + (offset - finder->window_offset);
}

int block_finder_open(struct block_finder *finder, const char *path, uint64_t offset, bool at_once)
{
    *finder = (struct block_finder){.descriptor = open(path, O_RDONLY | O_CLOEXEC), .next = offset};
    struct stat status;
    if (finder->descriptor < 0 || fstat(finder->descriptor, &status) != 0)
        return errno;
    finder->file_size = (uint64_t)status.st_size;
    if (offset > finder->file_size)
        finder->next = offset = 0;
    size_t size = finder->file_size - offset;
    if (at_once && size <= AT_ONCE_MAX_BYTES) {
        look(finder, offset, &size);
        finder->file_size = offset + size;
        close(finder->descriptor);
        finder->descriptor = -1;
    }
    return finder->cause;
}

void block_finder_close(struct block_finder *finder)
{
    if (finder->descriptor >= 0)
        close(finder->descriptor);
    free(finder->window);
    free(finder->header_bytes);
}

/* Leaves the header's bytes in *bytes. */
static enum block_status parse_at(struct block_finder *finder, uint64_t offset, struct block_header *header,
                                  const uint8_t **bytes)
{
    size_t size = BLOCK_FIXED_BYTES;
    *bytes = look(finder, offset, &size);
    enum block_status status = block_parse_header(*bytes, size, header);
    if (status == BLOCK_SHORT && size == BLOCK_FIXED_BYTES) {
        size = header->header_bytes;
        *bytes = look(finder, offset, &size);
        status = block_parse_header(*bytes, size, header);
    }
    return status;
}

/* The offset of the first intact header from `offset` on, or the file's size. */
static uint64_t find_header(struct block_finder *finder, uint64_t offset)
{
    for (;;) {
        size_t size = BLOCK_MAGIC_BYTES;
        const uint8_t *bytes = look(finder, offset, &size);
        if (size < BLOCK_MAGIC_BYTES)
            return finder->file_size;
        size = (size_t)(finder->window + finder->window_size - bytes);
        const uint8_t *found = memmem(bytes, size, BLOCK_MAGIC, BLOCK_MAGIC_BYTES);
        if (!found) {
            offset += size - (BLOCK_MAGIC_BYTES - 1);
            look(finder, offset, &(size_t){SEARCH_BYTES});
            continue;
        }
        offset += (uint64_t)(found - bytes);
        struct block_header header;
        enum block_status status = parse_at(finder, offset, &header, &bytes);
        if (status == BLOCK_OK || status == BLOCK_NEWER)
            return offset;
        offset++;
    }
}

const uint8_t *block_finder_block(struct block_finder *finder)
{
    size_t size = finder->header.size;
    const uint8_t *bytes = look(finder, finder->offset, &size);
    return size == finder->header.size ? bytes : NULL;
}

/*
 * A writer that died in mid-write leaves a block shorter than its header says, and others append to that.
 * It shows in that no block starts where this one should end; only then is the body worth reading here.
 */
static bool is_whole(struct block_finder *finder)
{
    uint64_t end = finder->offset + finder->header.size;
    if (end >= finder->file_size)
        return end == finder->file_size;
    size_t size = BLOCK_MAGIC_BYTES;
    const uint8_t *following = look(finder, end, &size);
    if (size == BLOCK_MAGIC_BYTES && memcmp(following, BLOCK_MAGIC, size) == 0)
        return true;
    const uint8_t *bytes = block_finder_block(finder);
    return bytes && block_body_is_intact(bytes, &finder->header);
}

void block_finder_reject(struct block_finder *finder)
{
    finder->size = MIN_OF(finder->size, find_header(finder, finder->offset + 1) - finder->offset);
    finder->next = finder->offset + finder->size;
}

enum find_result block_finder_next(struct block_finder *finder)
{
    finder->offset = finder->next;
    if (finder->cause != 0 || finder->offset >= finder->file_size)
        return finder->cause != 0 ? FIND_FAILED : FIND_END;
    const uint8_t *bytes;
    enum block_status status = parse_at(finder, finder->offset, &finder->header, &bytes);
    if (status == BLOCK_NEWER)
        return FIND_NEWER;
    finder->has_header = status == BLOCK_OK;
    if (finder->has_header) {
        finder->header_bytes =
            memory_reserve(finder->header_bytes, &finder->header_capacity, finder->header.header_bytes, 1);
        memcpy(finder->header_bytes, bytes, finder->header.header_bytes);
    }
    bool whole = finder->has_header && is_whole(finder);
    finder->next = whole ? finder->offset + finder->header.size : find_header(finder, finder->offset + 1);
    finder->size = finder->next - finder->offset;
    if (finder->cause != 0)
        return FIND_FAILED;
    if (whole)
        return FIND_BLOCK;
    bool unfinished = status == BLOCK_SHORT || (finder->has_header && finder->size < finder->header.size);
    return unfinished && finder->next == finder->file_size ? FIND_CUT : FIND_DAMAGED;
}
