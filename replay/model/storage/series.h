/* One lane's loops or events: blocks in time order, and records that wait to join them. For the model. */
#ifndef EARVIZ_SERIES_H
#define EARVIZ_SERIES_H

#include "common/block_encoder.h"
#include "replay/base/memory.h"
#include "replay/model/storage/store.h"

/* All zero bytes are an empty series. */
struct series {
    ARRAY(struct block_ref) blocks;
    uint64_t count;               /* records in the blocks */
    struct slotset present;       /* slots that any of them has */
    struct slotset nonzero;       /* slots in which any has a value other than zero */
    struct waiting_rows *waiting; /* NULL if no record waits */
    bool needs_sorting;           /* blocks overlap or are out of order until series_sort */
    bool mixes_writers;           /* a block holds records of several writers */
};

/* What the series of one dataset share while they are built. */
struct series_builder {
    struct store *store;
    struct block_encoder *encoder;
    size_t waiting_bytes; /* in all series together */
    uint64_t repeats;     /* records dropped because they were there already */
};

void series_destroy(struct series *series);

/*
 * Adds the block whose header is at `bytes`. It lies in `file` at `offset`; with `keep`, which a NULL file
 * needs, `bytes` hold all of it and the series keeps a copy.
 */
void series_add_block(struct series *series, struct store *store, const uint8_t *bytes,
                      const struct block_header *header, struct store_file *file, uint64_t offset, bool keep);

/* Adds a record, in any order. `writer` is 0 unless it comes from a timeline. */
void series_add(struct series *series, struct series_builder *builder, const struct record *record,
                uint64_t writer);

/* Turns the waiting records into blocks. */
void series_flush(struct series *series, struct series_builder *builder);

/*
 * Makes the series readable: in time order, with each record once. Equal records count as one, as does one
 * that another repeats with more columns, unless one timeline writer wrote both.
 */
void series_sort(struct series *series, struct series_builder *builder);

/*
 * Drops the `count` records that came one by one and that the sealed block of `header` holds too. False, with
 * nothing dropped, if they cannot be told from the others.
 */
bool series_release(struct series *series, struct series_builder *builder, const struct block_header *header,
                    uint64_t count);

/* Moves all records of `from`, which is left empty. */
void series_take(struct series *series, struct series *from, struct series_builder *builder);

#endif
