/* Where blocks lie, in files or in memory, and reading them from any thread. For the model and timelines. */
#ifndef EARVIZ_STORE_H
#define EARVIZ_STORE_H

#include "common/block_reader.h"
#include "replay/base/reporter.h"

#include <stdatomic.h>

struct store;
struct store_file;

struct block_ref {
    int64_t first_ms, last_ms;
    uint64_t writer;         /* 0 for records that came from no timeline */
    struct store_file *file; /* NULL for a block made in memory */
    uint8_t *bytes;          /* the block, if it is in memory; else it lies in `file` at `offset` */
    uint64_t offset;
    uint32_t size;
    uint16_t count;
    bool sorted;
    atomic_bool lost; /* found damaged, and counted as such */
};

struct store *store_create(void);
void store_destroy(struct store *store);

/* The names of the extra slots in all of the store's blocks. */
struct extras *store_extras(struct store *store);

/* Registers a file that blocks will refer to. */
struct store_file *store_add_file(struct store *store, const char *path);

/* The paths of the registered files in turn, then NULL. */
const char *store_file_path(const struct store *store, size_t index);

/*
 * Loads a block into `reader`. False if it is damaged or cannot be read, which is counted once. Only a few
 * files stay open at a time, however many are read from.
 */
MUST_CHECK bool store_load(struct store *store, struct block_ref *block, struct block_reader *reader);

/* Closes those files and frees the buffers of loading. Call it while no thread loads. */
void store_close_files(struct store *store);

/* Counts a block as lost that turned out malformed while it was decoded. */
void store_lose(struct store *store, struct block_ref *block);

/* Counts damage found while indexing a file: bytes at `offset`, and the records known to be there. */
void store_note_damage(struct store *store, struct store_file *file, uint64_t offset, uint64_t bytes,
                       uint64_t records);

/* Warns of the damage counted since the last call, by file. */
void store_report_damage(struct store *store, struct reporter *reporter);

/* A copy of a block with the slack that readers need, for free(). */
uint8_t *store_copy_block(const uint8_t *bytes, size_t size);

#endif
