/* Decodes chosen columns of one block after another, a few rows at a time. */
#ifndef EARVIZ_BLOCK_READER_H
#define EARVIZ_BLOCK_READER_H

#include "common/block.h"

#include <zstd.h>

struct block_reader;

enum block_layout {
    BLOCK_EXACT_ROWS, /* values in their own type, zero bits where absent; slot i of row r at r * count + i */
    BLOCK_REAL_ROWS,  /* the same, but numbers of every type as doubles, and NaN where absent */
    BLOCK_REAL_COLUMNS, /* such doubles at i * chunk_rows + r */
};

/*
 * A reader of `count` slots; one may be listed twice. It decodes `chunk_rows` rows at a time, at most
 * COLUMN_READ_MAX. NULL when memory runs out.
 */
MUST_CHECK struct block_reader *block_reader_create(const uint16_t *slots, size_t count, size_t chunk_rows,
                                                    enum block_layout layout);
void block_reader_destroy(struct block_reader *reader);

/*
 * Starts on a whole block whose header was parsed. What is needed of `bytes` is copied. False if the block
 * is damaged or memory runs out.
 */
MUST_CHECK bool block_reader_load(struct block_reader *reader, const uint8_t *bytes,
                                  const struct block_header *header, struct extras *extras, ZSTD_DCtx *zstd);

/* Rows of the loaded block, which last until the next call. A vector may be read from any of the values. */
struct block_chunk {
    size_t rows;
    const int64_t *times_ms;
    const union value *values;
    const bool *present;
};

/* Decodes the next rows, of which there are none at the end. False if the block turns out malformed. */
MUST_CHECK bool block_reader_next(struct block_reader *reader, struct block_chunk *chunk);

/*
 * Decodes all columns of an intact block that holds one uncompressed record. Texts point into `bytes`.
 * False for any other block.
 */
MUST_CHECK bool block_read_single(const uint8_t *bytes, const struct block_header *header,
                                  struct extras *extras, struct record *record);

#endif
