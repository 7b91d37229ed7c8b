/* Turns records into blocks. After block_encoder_create nothing here allocates or calls the system. */
#ifndef EARVIZ_BLOCK_ENCODER_H
#define EARVIZ_BLOCK_ENCODER_H

#include "common/block.h"

/* What one call encodes at most. This bounds what a reader holds for each lane. */
enum { ENCODER_MAX_ROWS = 1024, ENCODER_MAX_WORDS = 32768 };

struct block_encoder;

/* The bytes of a block. They belong to the encoder and last until its next call. */
struct block_bytes {
    const uint8_t *data;
    size_t size;
};

/* `extras` names the extra slots and may be NULL if no record has one. NULL when memory runs out. */
MUST_CHECK struct block_encoder *block_encoder_create(const struct extras *extras);
void block_encoder_destroy(struct block_encoder *encoder);

/* The same within block_encoder_bytes() of the caller's aligned memory. It is not to be destroyed. */
size_t block_encoder_bytes(void);
MUST_CHECK struct block_encoder *block_encoder_place(void *memory, const struct extras *extras);

/* Makes later blocks only bit-packed: larger, but quicker to write and read, as suits memory. */
void block_encoder_prefer_speed(struct block_encoder *encoder);

/*
 * Encodes 1 to ENCODER_MAX_ROWS rows that take at most ENCODER_MAX_WORDS together. A single row is never
 * compressed. Records with text must go one to a block.
 */
struct block_bytes block_encode(struct block_encoder *encoder, const struct block_label *label,
                                const struct row *const *rows, size_t count);

/* Encodes one record. */
struct block_bytes block_encode_record(struct block_encoder *encoder, const struct block_label *label,
                                       const struct record *record);

/* Rows that wait to become one block. All zero bytes are an empty batch. */
struct batch {
    size_t count, used_words;
    const struct row *rows[ENCODER_MAX_ROWS];
    uint64_t words[ENCODER_MAX_WORDS];
};

/* Whether the batch must be encoded and cleared before the next batch_add. */
bool batch_is_full(const struct batch *batch);

/* Copies the record in and returns its row. */
const struct row *batch_add(struct batch *batch, const struct record *record);

void batch_clear(struct batch *batch);

#endif
