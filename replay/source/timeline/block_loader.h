/* Takes the blocks that a finder finds into a dataset: each record once, and damage counted. For timeline.c.
 */
#ifndef EARVIZ_BLOCK_LOADER_H
#define EARVIZ_BLOCK_LOADER_H

#include "replay/source/timeline/block_finder.h"
#include "replay/source/timeline/writers.h"

struct timeline_file {
    char *path;
    size_t stem_length;
    bool tail, gone;
    uint64_t offset;           /* of the first byte not dealt with */
    struct store_file *stored; /* if NULL, it is made when something refers to the file */
};

struct block_loader {
    struct dataset *dataset;
    struct store *store;
    size_t keep_bytes; /* how much more of the sealed blocks may be kept in memory */
    uint64_t changes;  /* blocks that have changed the dataset */
    struct slotset numeric;
    struct writers writers;
    ARRAY(struct hole) holes;
    ARRAY(struct deferred_block) deferred;
};

void block_loader_open(struct block_loader *loader, struct dataset *dataset, size_t keep_bytes);
void block_loader_close(struct block_loader *loader);

/* Notes that a tail, which will be taken after the node's file, has this block. */
void block_loader_expect(struct block_loader *loader, const struct block_header *header);

/* These take what the finder has just found. The file must stay in place until block_loader_end_node. */
MUST_CHECK bool block_loader_add(struct block_loader *loader, struct timeline_file *file,
                                 struct block_finder *finder, struct error *error);
void block_loader_damage(struct block_loader *loader, struct timeline_file *file,
                         const struct block_finder *finder);

/* Settles what had to wait for all the files of a node. */
MUST_CHECK bool block_loader_end_node(struct block_loader *loader, struct error *error);

#endif
