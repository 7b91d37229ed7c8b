#include "common/block.h"

#include "common/crc32c.h"

uint32_t block_header_crc(const uint8_t *bytes, size_t header_bytes)
{
    uint32_t crc = crc32c(0, bytes, BLOCK_AT_HEADER_CRC);
    return crc32c(crc, bytes + BLOCK_AT_BODY_CRC, header_bytes - BLOCK_AT_BODY_CRC);
}

bool block_body_is_intact(const uint8_t *bytes, const struct block_header *header)
{
    uint32_t crc = crc32c(0, bytes + header->header_bytes, header->size - header->header_bytes);
    return crc == wire_load(bytes + BLOCK_AT_BODY_CRC, 4);
}

static bool parse_fields(const uint8_t *bytes, struct block_header *header)
{
    struct wire wire = {.at = bytes + BLOCK_AT_PACKED_BYTES, .end = bytes + header->header_bytes};
    struct block_label *label = &header->label;
    header->packed_bytes = (uint32_t)wire_read(&wire, 4);
    header->plain_bytes = (uint32_t)wire_read(&wire, 4);
    header->noise_bytes = (uint32_t)wire_read(&wire, 4);
    label->kind = (enum record_kind)wire_read(&wire, 1);
    header->flags = (uint32_t)wire_read(&wire, 1);
    header->count = (uint32_t)wire_read(&wire, 2);
    label->writer = wire_read(&wire, 8);
    label->sequence = wire_read_varint(&wire);
    label->lane.job = wire_read_varint(&wire);
    label->lane.step = (uint32_t)wire_read_varint(&wire);
    label->lane.app = wire_read_varint(&wire);
    uint64_t first_ms = wire_read_varint(&wire);
    uint64_t span_ms = wire_read_varint(&wire);
    size_t node_bytes = wire_read(&wire, 1);
    const uint8_t *node = wire_take(&wire, node_bytes);
    if (wire.failed || !node || first_ms > (uint64_t)TIME_MAX_MS || span_ms > TIME_MAX_MS - first_ms)
        return false;
    memcpy(header->node, node, node_bytes);
    header->node[node_bytes] = '\0';
    label->lane.node = header->node;
    header->first_ms = (int64_t)first_ms;
    header->last_ms = (int64_t)(first_ms + span_ms);
    header->columns_at = (uint32_t)(wire.at - bytes);
    header->size = header->header_bytes + header->packed_bytes + header->noise_bytes;
    return header->count > 0 && header->count <= BLOCK_MAX_RECORDS && label->sequence < UINT64_C(1) << 62 &&
           header->packed_bytes <= BLOCK_MAX_SECTION_BYTES &&
           header->plain_bytes <= BLOCK_MAX_SECTION_BYTES && header->noise_bytes <= BLOCK_MAX_SECTION_BYTES &&
           ((header->flags & BLOCK_FLAG_COMPRESSED) || header->packed_bytes == header->plain_bytes);
}

enum block_status block_parse_header(const uint8_t *bytes, size_t size, struct block_header *header)
{
    if (memcmp(bytes, BLOCK_MAGIC, MIN_OF(size, (size_t)BLOCK_MAGIC_BYTES)) != 0)
        return BLOCK_DAMAGED;
    if (size < BLOCK_AT_BODY_CRC)
        return BLOCK_SHORT;
    header->version = (uint32_t)wire_load(bytes + BLOCK_AT_VERSION, 2);
    header->header_bytes = (uint32_t)wire_load(bytes + BLOCK_AT_HEADER_BYTES, 2);
    if (header->header_bytes < BLOCK_AT_BODY_CRC)
        return BLOCK_DAMAGED;
    if (size < header->header_bytes)
        return BLOCK_SHORT;
    if (block_header_crc(bytes, header->header_bytes) != wire_load(bytes + BLOCK_AT_HEADER_CRC, 4))
        return BLOCK_DAMAGED;
    if (header->version > BLOCK_VERSION)
        return BLOCK_NEWER;
    bool valid =
        header->version > 0 && header->header_bytes > BLOCK_FIXED_BYTES && parse_fields(bytes, header);
    return valid ? BLOCK_OK : BLOCK_DAMAGED;
}

void block_columns_open(struct block_columns *columns, const uint8_t *bytes,
                        const struct block_header *header)
{
    *columns = (struct block_columns){
        .wire = {.at = bytes + header->columns_at, .end = bytes + header->header_bytes}};
    columns->left = wire_read_varint(&columns->wire);
    columns->wire.failed |= columns->left > BLOCK_MAX_COLUMNS;
}

bool block_columns_next(struct block_columns *columns, struct extras *extras)
{
    if (columns->left == 0 || columns->wire.failed)
        return false;
    columns->left--;
    uint64_t entry = wire_read_varint(&columns->wire);
    columns->wire.failed |= entry > UINT32_MAX >> 12 || (entry & 3) > CONTENT_ZEROS_WITH_HOLES;
    uint64_t key = columns->next_key + (entry >> 2);
    columns->next_key = key + 1;
    columns->content = (enum block_content)(entry & 3);
    columns->slot = -1;
    if (key / BLOCK_KEYS_PER_ID >= catalogue_at(SLOT_EXTRA)->id) {
        size_t length = wire_read(&columns->wire, 1);
        const uint8_t *name = wire_take(&columns->wire, length);
        if (name && extras && !columns->wire.failed)
            columns->slot = extras_slot(extras, (const char *)name, length);
    } else {
        const struct metric *metric = catalogue_by_id((unsigned)(key / BLOCK_KEYS_PER_ID));
        if (metric && key % BLOCK_KEYS_PER_ID < metric->width)
            columns->slot = metric->slot + (int)(key % BLOCK_KEYS_PER_ID);
    }
    return !columns->wire.failed;
}

void block_add_slots(const uint8_t *bytes, const struct block_header *header, struct extras *extras,
                     struct slotset *present, struct slotset *nonzero)
{
    struct block_columns columns;
    block_columns_open(&columns, bytes, header);
    while (block_columns_next(&columns, extras)) {
        if (columns.slot < 0 || catalogue_at((unsigned)columns.slot)->type == TYPE_TEXT)
            continue;
        slotset_add(present, (unsigned)columns.slot);
        if (columns.content == CONTENT_VALUES)
            slotset_add(nonzero, (unsigned)columns.slot);
    }
}
