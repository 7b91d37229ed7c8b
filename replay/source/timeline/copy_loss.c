#include "replay/source/timeline/copy_loss.h"

#include "replay/source/timeline/block_finder.h"

/* Of an event only the type and the value are read, and of a loop only numbers. */
static bool is_kept(enum record_kind kind, int slot)
{
    if (kind == RECORD_EVENT)
        return slot == SLOT_EVENT_TYPE || slot == SLOT_EVENT_VALUE;
    return slot >= 0 && (kind != RECORD_LOOP || catalogue_at((unsigned)slot)->type != TYPE_TEXT);
}

/* Names what this release skips in the current block, or NULL. `listed` gets the columns that have values. */
static const char *find_unknown(const struct block_finder *finder, struct extras *extras,
                                struct slotset *listed)
{
    const struct block_header *header = &finder->header;
    if (header->label.kind < RECORD_LOOP || header->label.kind >= RECORD_KIND_END)
        return "records of a kind that only a newer earviz knows";
    struct block_columns columns;
    block_columns_open(&columns, finder->header_bytes, header);
    while (block_columns_next(&columns, extras)) {
        if (!is_kept(header->label.kind, columns.slot))
            return "columns that this earviz cannot read";
        if (columns.content != CONTENT_ZEROS)
            slotset_add(listed, (unsigned)columns.slot);
    }
    bool has_more = (!columns.wire.failed && columns.wire.at != columns.wire.end) ||
                    (header->flags & ~(uint32_t)(BLOCK_FLAG_COMPRESSED | BLOCK_FLAG_SORTED));
    return has_more ? "header fields that only a newer earviz knows" : NULL;
}

const char *copy_loss_unknown(const char *path, const struct selection *selection, struct extras *extras)
{
    struct block_finder finder;
    const char *loss = NULL;
    bool opened = block_finder_open(&finder, path, 0, false) == 0;
    while (opened && !loss) {
        enum find_result result = block_finder_next(&finder);
        if (result == FIND_END || result == FIND_FAILED || result == FIND_NEWER)
            break;
        const struct lane_key *key = &finder.header.label.lane;
        if (result == FIND_BLOCK && selection_may_want_job(selection, key->job) &&
            selection_wants_node(selection, key->node))
            loss = find_unknown(&finder, extras, &(struct slotset){{0}});
    }
    block_finder_close(&finder);
    return loss;
}

/* Decodes a block of loops or events, and adds the listed slots that gave a value to `found`. */
static bool decode_rows(const uint8_t *bytes, const struct block_header *header, struct extras *extras,
                        const struct slotset *listed, ZSTD_DCtx *zstd, struct slotset *found)
{
    uint16_t slots[SLOT_COUNT];
    size_t count = slotset_list(listed, slots);
    struct block_reader *reader = memory_checked(block_reader_create(slots, count, COLUMN_READ_MAX, false));
    struct block_chunk chunk;
    bool valid = block_reader_load(reader, bytes, header, extras, zstd);
    while (valid && (valid = block_reader_next(reader, &chunk)) && chunk.rows > 0)
        for (size_t row = 0; row < chunk.rows; row++)
            for (size_t i = 0; i < count; i++)
                if (chunk.present[row * count + i])
                    slotset_add(found, slots[i]);
    block_reader_destroy(reader);
    return valid;
}

/* A block with a right checksum may still hold a coding, or a type of value, that readers pass over. */
static bool decodes_fully(const uint8_t *bytes, const struct block_header *header, struct extras *extras,
                          const struct slotset *listed, ZSTD_DCtx *zstd)
{
    struct record record;
    record_clear(&record);
    bool valid = IN_DESCRIPTION >> header->label.kind & 1
                     ? block_read_single(bytes, header, extras, &record)
                     : decode_rows(bytes, header, extras, listed, zstd, &record.present);
    SLOTSET_EACH (slot, listed)
        valid = valid && record_has(&record, slot);
    return valid;
}

static const char *find_loss(struct block_finder *finder, const struct lane_key *key, struct extras *extras,
                             ZSTD_DCtx *zstd)
{
    const struct block_header *header = &finder->header;
    const uint8_t *bytes = block_finder_block(finder);
    if (!bytes || !block_body_is_intact(bytes, header))
        return "damaged bytes";
    struct slotset listed = {{0}};
    const char *unknown = find_unknown(finder, extras, &listed);
    if (unknown)
        return unknown;
    if (header->label.lane.job != key->job || strcmp(header->label.lane.node, key->node) != 0)
        return "the records of another job or node";
    return decodes_fully(bytes, header, extras, &listed, zstd) ? NULL
                                                               : "values that this earviz cannot decode";
}

const char *copy_loss_any(const char *path, const struct lane_key *key, struct extras *extras)
{
    struct block_finder finder;
    ZSTD_DCtx *zstd = memory_checked(ZSTD_createDCtx());
    const char *loss =
        block_finder_open(&finder, path, 0, false) != 0 ? "records that can no longer be read" : NULL;
    for (enum find_result result; !loss && (result = block_finder_next(&finder)) != FIND_END;)
        loss = result == FIND_BLOCK ? find_loss(&finder, key, extras, zstd) : "damaged bytes";
    block_finder_close(&finder);
    ZSTD_freeDCtx(zstd);
    return loss;
}
