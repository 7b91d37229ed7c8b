#include "common/block_encoder.h"

#include "common/crc32c.h"

#include <stdlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for a context that never allocates */
#include <zstd.h>

enum {
    COLUMN_OVERHEAD_BYTES = 48 + ENCODER_MAX_ROWS / 8 + TEXT_MAX_BYTES + 1,
    MAIN_BYTES = 10 * ENCODER_MAX_WORDS + (SLOT_COUNT + 1) * COLUMN_OVERHEAD_BYTES,
    NOISE_BYTES = 7 * ENCODER_MAX_WORDS + SLOT_COUNT + 1 + COLUMN_SLACK_BYTES,
    LIST_BYTES = 4 * SLOT_COUNT + WIDTH_EXTRA * COLUMN_NAME_BYTES,
    HEADER_BYTES = BLOCK_FIXED_BYTES + 64 + TEXT_MAX_BYTES + LIST_BYTES,
};
_Static_assert((int)HEADER_BYTES <= (int)BLOCK_MAX_HEADER_BYTES, "a header's length must fit 16 bits");

/* The buffers are sized for the worst case; only the pages that a block needs are ever touched. */
struct block_encoder {
    const struct extras *extras;
    bool quick;
    ZSTD_CCtx *zstd;
    uint64_t single_row[ROW_MAX_WORDS];
    const union value *next[ENCODER_MAX_ROWS]; /* each row's first value that no column has taken yet */
    union value values[ENCODER_MAX_ROWS];
    uint64_t scratch[2 * ENCODER_MAX_ROWS];
    uint8_t bitmap[ENCODER_MAX_ROWS / 8];
    uint8_t list[LIST_BYTES];
    uint8_t main[MAIN_BYTES];
    uint8_t noise[NOISE_BYTES];
    uint8_t block[HEADER_BYTES + MAIN_BYTES + NOISE_BYTES];
    uint64_t zstd_memory[];
};

size_t block_encoder_bytes(void)
{
    return sizeof(struct block_encoder) + ZSTD_estimateCCtxSize(1);
}

struct block_encoder *block_encoder_place(void *memory, const struct extras *extras)
{
    struct block_encoder *encoder = memory;
    encoder->extras = extras;
    encoder->quick = false;
    encoder->zstd = ZSTD_initStaticCCtx(encoder->zstd_memory, ZSTD_estimateCCtxSize(1));
    if (!encoder->zstd)
        return NULL;
    /* Short matches among residuals are chance, and cost more than their entropy code. */
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_hashLog, 6);
    return encoder;
}

struct block_encoder *block_encoder_create(const struct extras *extras)
{
    void *memory = malloc(block_encoder_bytes());
    struct block_encoder *encoder = memory ? block_encoder_place(memory, extras) : NULL;
    if (!encoder)
        free(memory);
    return encoder;
}

void block_encoder_destroy(struct block_encoder *encoder)
{
    free(encoder);
}

void block_encoder_prefer_speed(struct block_encoder *encoder)
{
    encoder->quick = true;
}

/* Collects one slot of all rows in input->values. Returns whether any has a bit set. */
static bool gather(struct block_encoder *encoder, const struct row *const *rows, unsigned slot, bool in_all,
                   struct column_input *input)
{
    uint64_t bits = 0;
    size_t count = 0;
    if (in_all) {
        for (; count < input->rows; count++) {
            encoder->values[count] = *encoder->next[count]++;
            bits |= encoder->values[count].natural;
        }
    } else {
        memset(encoder->bitmap, 0, sizeof encoder->bitmap);
        for (size_t i = 0; i < input->rows; i++) {
            if (!slotset_has(&rows[i]->present, slot))
                continue;
            encoder->bitmap[i / 8] |= (uint8_t)(1U << (i % 8));
            encoder->values[count] = *encoder->next[i]++;
            bits |= encoder->values[count++].natural;
        }
    }
    input->count = count;
    return bits != 0;
}

/* What the pass over the rows leaves for the header. */
struct column_summary {
    int64_t first_ms, last_ms;
    bool sorted;
    size_t columns;
    uint8_t *list_end;
    struct column_sink sink;
};

static void encode_times(struct block_encoder *encoder, const struct row *const *rows, size_t count,
                         struct column_summary *summary)
{
    summary->first_ms = summary->last_ms = rows[0]->time_ms;
    summary->sorted = true;
    for (size_t i = 0; i < count; i++) {
        int64_t time_ms = rows[i]->time_ms;
        summary->sorted &= time_ms >= summary->last_ms;
        summary->first_ms = MIN_OF(summary->first_ms, time_ms);
        summary->last_ms = MAX_OF(summary->last_ms, time_ms);
        encoder->values[i].integer = time_ms - rows[i > 0 ? i - 1 : 0]->time_ms;
    }
    /* The column holds distances, the first one from first_ms: they repeat where times would only climb. */
    encoder->values[0].integer = rows[0]->time_ms - summary->first_ms;
    column_encode(&summary->sink, &(struct column_input){TYPE_INTEGER, count, count, NULL, encoder->values,
                                                         encoder->scratch, encoder->quick});
}

static void encode_columns(struct block_encoder *encoder, const struct row *const *rows, size_t count,
                           struct column_summary *summary)
{
    struct slotset in_any = rows[0]->present;
    struct slotset in_all = in_any;
    for (size_t i = 0; i < count; i++) {
        encoder->next[i] = rows[i]->values;
        slotset_merge(&in_any, &rows[i]->present);
        for (size_t word = 0; word < SLOTSET_WORDS; word++)
            in_all.words[word] &= rows[i]->present.words[word];
    }
    uint8_t *list = encoder->list;
    uint64_t next_key = 0;
    SLOTSET_EACH (slot, &in_any) {
        const struct metric *metric = catalogue_at(slot);
        struct column_input input = {metric->type,     count,         0, encoder->bitmap, encoder->values,
                                     encoder->scratch, encoder->quick};
        bool nonzero = gather(encoder, rows, slot, slotset_has(&in_all, slot), &input);
        enum block_content content = input.count < count ? CONTENT_ZEROS_WITH_HOLES : CONTENT_ZEROS;
        if (nonzero)
            content = CONTENT_VALUES;
        if (content != CONTENT_ZEROS)
            column_encode(&summary->sink, &input);

        uint64_t key = (uint64_t)metric->id * BLOCK_KEYS_PER_ID + slot - metric->slot;
        list = wire_store_varint(list, (key - next_key) << 2 | content);
        next_key = key + 1;
        summary->columns++;
        if (slot >= SLOT_EXTRA) {
            const char *name = encoder->extras->names[slot - SLOT_EXTRA];
            *list = (uint8_t)strlen(name);
            memcpy(list + 1, name, *list);
            list += 1 + *list;
        }
    }
    summary->list_end = list;
}

/* Writes the header's fields of varying length and returns their end. */
static uint8_t *write_description(struct block_encoder *encoder, const struct block_label *label,
                                  const struct column_summary *summary)
{
    const uint64_t fields[] = {label->sequence,
                               label->lane.job,
                               label->lane.step,
                               label->lane.app,
                               (uint64_t)summary->first_ms,
                               (uint64_t)(summary->last_ms - summary->first_ms)};
    uint8_t *at = encoder->block + BLOCK_FIXED_BYTES;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        at = wire_store_varint(at, fields[i]);
    size_t node_bytes = record_text_bytes(label->lane.node);
    at = wire_store(at, node_bytes, 1);
    memcpy(at, label->lane.node, node_bytes);
    at = wire_store_varint(at + node_bytes, summary->columns);
    size_t list_bytes = (size_t)(summary->list_end - encoder->list);
    memcpy(at, encoder->list, list_bytes);
    return at + list_bytes;
}

struct block_bytes block_encode(struct block_encoder *encoder, const struct block_label *label,
                                const struct row *const *rows, size_t count)
{
    struct column_summary summary = {.sink = {encoder->main, encoder->noise}};
    encode_times(encoder, rows, count, &summary);
    encode_columns(encoder, rows, count, &summary);
    size_t plain_bytes = (size_t)(summary.sink.main - encoder->main);
    size_t noise_bytes = (size_t)(summary.sink.noise - encoder->noise);

    uint8_t *block = encoder->block;
    uint8_t *body = write_description(encoder, label, &summary);
    size_t header_bytes = (size_t)(body - block);
    size_t packed_bytes = plain_bytes;
    if (count > 1 && !encoder->quick)
        packed_bytes = ZSTD_compress2(encoder->zstd, body, MAIN_BYTES, encoder->main, plain_bytes);
    bool compressed = !ZSTD_isError(packed_bytes) && packed_bytes < plain_bytes;
    if (!compressed) {
        memcpy(body, encoder->main, plain_bytes);
        packed_bytes = plain_bytes;
    }
    memcpy(body + packed_bytes, encoder->noise, noise_bytes);

    unsigned flags = (compressed ? BLOCK_FLAG_COMPRESSED : 0) | (summary.sorted ? BLOCK_FLAG_SORTED : 0);
    wire_store(block, wire_load((const uint8_t *)BLOCK_MAGIC, BLOCK_MAGIC_BYTES), BLOCK_MAGIC_BYTES);
    wire_store(block + BLOCK_AT_VERSION, BLOCK_VERSION, 2);
    wire_store(block + BLOCK_AT_HEADER_BYTES, header_bytes, 2);
    wire_store(block + BLOCK_AT_BODY_CRC, crc32c(0, body, packed_bytes + noise_bytes), 4);
    wire_store(block + BLOCK_AT_PACKED_BYTES, packed_bytes, 4);
    wire_store(block + BLOCK_AT_PLAIN_BYTES, plain_bytes, 4);
    wire_store(block + BLOCK_AT_NOISE_BYTES, noise_bytes, 4);
    wire_store(block + BLOCK_AT_KIND, label->kind, 1);
    wire_store(block + BLOCK_AT_FLAGS, flags, 1);
    wire_store(block + BLOCK_AT_COUNT, count, 2);
    wire_store(block + BLOCK_AT_WRITER, label->writer, 8);
    wire_store(block + BLOCK_AT_HEADER_CRC, block_header_crc(block, header_bytes), 4);
    return (struct block_bytes){block, header_bytes + packed_bytes + noise_bytes};
}

struct block_bytes block_encode_record(struct block_encoder *encoder, const struct block_label *label,
                                       const struct record *record)
{
    struct row *row = (struct row *)encoder->single_row;
    row_pack(row, record);
    return block_encode(encoder, label, &(const struct row *){row}, 1);
}

bool batch_is_full(const struct batch *batch)
{
    return batch->count == ENCODER_MAX_ROWS || batch->used_words + ROW_MAX_WORDS > ENCODER_MAX_WORDS;
}

const struct row *batch_add(struct batch *batch, const struct record *record)
{
    struct row *row = (struct row *)(batch->words + batch->used_words);
    batch->used_words += row_pack(row, record);
    batch->rows[batch->count++] = row;
    return row;
}

void batch_clear(struct batch *batch)
{
    batch->count = 0;
    batch->used_words = 0;
}
