/*
 * Blocks, the self-contained units of a timeline; docs/format.md specifies them. This file reads their
 * headers, block_encoder.h writes blocks and block_reader.h decodes them.
 */
#ifndef EARVIZ_BLOCK_H
#define EARVIZ_BLOCK_H

#include "common/column.h"
#include "common/extras.h"

#define BLOCK_MAGIC \
    "\x89"          \
    "EVZ"

enum {
    BLOCK_VERSION = 1,
    BLOCK_MAGIC_BYTES = 4,
    BLOCK_MAX_HEADER_BYTES = 65535,
    BLOCK_MAX_RECORDS = 4096,
    BLOCK_MAX_COLUMNS = 4096,
    BLOCK_MAX_SECTION_BYTES = 4 << 20,
    BLOCK_SLACK_BYTES =
        COLUMN_SLACK_BYTES, /* a block in memory must be followed by this many readable bytes */
};

/* Offsets in the header. The fields up to BLOCK_AT_BODY_CRC are the same in every format version. */
enum {
    BLOCK_AT_VERSION = 4,
    BLOCK_AT_HEADER_BYTES = 6,
    BLOCK_AT_HEADER_CRC = 8,
    BLOCK_AT_BODY_CRC = 12,
    BLOCK_AT_PACKED_BYTES = 16,
    BLOCK_AT_PLAIN_BYTES = 20,
    BLOCK_AT_NOISE_BYTES = 24,
    BLOCK_AT_KIND = 28,
    BLOCK_AT_FLAGS = 29,
    BLOCK_AT_COUNT = 30,
    BLOCK_AT_WRITER = 32,
    BLOCK_FIXED_BYTES = 40,
};

enum { BLOCK_FLAG_COMPRESSED = 1, BLOCK_FLAG_SORTED = 2 };

/* What the header's list says of a column. A column's key is 16 * metric id + socket or GPU number. */
enum block_content { CONTENT_ZEROS, CONTENT_VALUES, CONTENT_ZEROS_WITH_HOLES };
enum { BLOCK_KEYS_PER_ID = 16 };

/* Whose records a block holds. */
struct block_label {
    enum record_kind kind; /* a later release may write kinds from RECORD_KIND_END up */
    struct lane_key lane;
    uint64_t writer;   /* random and not 0 */
    uint64_t sequence; /* of the first record, counted from 0 per writer and kind */
};

struct block_header {
    struct block_label label; /* label.lane.node points at `node`, so a header must not be copied */
    int64_t first_ms, last_ms;
    uint32_t version, flags, count;
    uint32_t size; /* of the whole block */
    uint32_t header_bytes, packed_bytes, plain_bytes, noise_bytes, columns_at;
    char node[TEXT_MAX_BYTES + 1];
};

enum block_status {
    BLOCK_OK,
    BLOCK_SHORT,   /* the bytes could be the start of a header, but end before it does */
    BLOCK_DAMAGED, /* no header starts here */
    BLOCK_NEWER,   /* an intact header of a later format; only header->version is set */
};

/* Parses and checks the header at the start of `size` bytes. The body need not be among them. */
MUST_CHECK enum block_status block_parse_header(const uint8_t *bytes, size_t size,
                                                struct block_header *header);

/* The checksum that belongs at BLOCK_AT_HEADER_CRC. */
uint32_t block_header_crc(const uint8_t *bytes, size_t header_bytes);

/* Whether the body of a whole block matches its checksum. */
bool block_body_is_intact(const uint8_t *bytes, const struct block_header *header);

/* Walks the header's list of columns. */
struct block_columns {
    struct wire wire;
    uint64_t left, next_key;
    int slot; /* of the current column; -1 if this release does not know it */
    enum block_content content;
};

void block_columns_open(struct block_columns *columns, const uint8_t *bytes,
                        const struct block_header *header);

/*
 * Moves to the next column. Named columns get their slot from `extras`, or none if that is NULL. False at
 * the end; wire.failed then tells whether the list was malformed.
 */
bool block_columns_next(struct block_columns *columns, struct extras *extras);

/* Adds the block's numeric slots to `present`, and those with a value other than zero to `nonzero`. */
void block_add_slots(const uint8_t *bytes, const struct block_header *header, struct extras *extras,
                     struct slotset *present, struct slotset *nonzero);

#endif
