/* The records of a series as they are stored, one after another. Outputs use cursor.h, which builds on it. */
#ifndef EARVIZ_SCAN_H
#define EARVIZ_SCAN_H

#include "replay/model/storage/store.h"

struct scan {
    /* The current record, after scan_next returned true: a value and a flag for each slot asked for. */
    int64_t time_ms;
    const union value *values;
    const bool *present;

    struct store *store;
    struct block_ref *blocks;
    size_t block_count, next_block, next_row;
    size_t row_stride, slot_stride; /* how far apart the values of neighbouring records and slots lie */
    struct block_reader *reader;
    struct block_chunk chunk;
};

/* Damaged blocks are passed over and counted in the store. */
void scan_open(struct scan *scan, struct store *store, struct block_ref *blocks, size_t block_count,
               const uint16_t *slots, size_t slot_count, enum block_layout layout);
void scan_close(struct scan *scan);

/* Goes on from the first record of a block. */
void scan_seek(struct scan *scan, size_t block);

/* The first block that has a record at or after `time_ms`, or block_count. The blocks must be settled. */
size_t scan_find_block(const struct scan *scan, int64_t time_ms);

/* The slow half of scan_next. */
bool scan_refill(struct scan *scan);

static inline bool scan_next(struct scan *scan)
{
    if (scan->next_row == scan->chunk.rows && !scan_refill(scan))
        return false;
    size_t row = scan->next_row++;
    scan->time_ms = scan->chunk.times_ms[row];
    scan->values = scan->chunk.values + row * scan->row_stride;
    scan->present = scan->chunk.present + row * scan->row_stride;
    return true;
}

/* Makes a record of values that were read in their own types. */
void record_assemble(struct record *record, int64_t time_ms, const uint16_t *slots, size_t slot_count,
                     const union value *values, const bool *present);

#endif
