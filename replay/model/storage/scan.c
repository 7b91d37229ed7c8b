#include "replay/model/storage/scan.h"

#include "replay/base/memory.h"

/* A trace keeps a scan open for every lane, so wide rows are decoded in shorter chunks. */
enum { CHUNK_VALUES = 2048, CHUNK_MIN_ROWS = 16 };

void scan_open(struct scan *scan, struct store *store, struct block_ref *blocks, size_t block_count,
               const uint16_t *slots, size_t slot_count, enum block_layout layout)
{
    bool by_column = layout == BLOCK_REAL_COLUMNS;
    size_t rows =
        by_column ? COLUMN_READ_MAX : MAX_OF(CHUNK_VALUES / (slot_count + 1), (size_t)CHUNK_MIN_ROWS);
    rows = MIN_OF(rows, (size_t)COLUMN_READ_MAX);
    *scan = (struct scan){.store = store, .blocks = blocks, .block_count = block_count};
    scan->row_stride = by_column ? 1 : slot_count;
    scan->slot_stride = by_column ? rows : 1;
    if (block_count > 0)
        scan->reader = memory_checked(block_reader_create(slots, slot_count, rows, layout));
}

void scan_close(struct scan *scan)
{
    block_reader_destroy(scan->reader);
    *scan = (struct scan){0};
}

void scan_seek(struct scan *scan, size_t block)
{
    scan->next_block = block;
    scan->next_row = scan->chunk.rows = 0;
}

size_t scan_find_block(const struct scan *scan, int64_t time_ms)
{
    size_t low = 0;
    size_t high = scan->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scan->blocks[middle].last_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool scan_refill(struct scan *scan)
{
    bool loaded = scan->chunk.rows > 0;
    scan->next_row = scan->chunk.rows = 0;
    for (;;) {
        if (loaded && !block_reader_next(scan->reader, &scan->chunk))
            store_lose(scan->store, &scan->blocks[scan->next_block - 1]);
        if (scan->chunk.rows > 0)
            return true;
        if (scan->next_block >= scan->block_count)
            return false;
        loaded = store_load(scan->store, &scan->blocks[scan->next_block++], scan->reader);
    }
}

void record_assemble(struct record *record, int64_t time_ms, const uint16_t *slots, size_t slot_count,
                     const union value *values, const bool *present)
{
    record_clear(record);
    record->time_ms = time_ms;
    for (size_t i = 0; i < slot_count; i++)
        if (present[i])
            record_set(record, slots[i], values[i]);
}
