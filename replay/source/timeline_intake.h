/* Takes the blocks that a walk finds into a dataset: each record once, and damage counted. For timeline.c. */
#ifndef EARVIZ_TIMELINE_INTAKE_H
#define EARVIZ_TIMELINE_INTAKE_H

#include "replay/source/timeline_walk.h"
#include "replay/source/timeline_writers.h"

struct timeline_file {
    char *path;
    size_t stem_length;
    bool tail, gone;
    uint64_t offset;           /* of the first byte not dealt with */
    struct store_file *stored; /* if NULL, it is made when something refers to the file */
};

struct intake {
    struct dataset *dataset;
    struct store *store;
    size_t keep_bytes; /* how much more of the sealed blocks may be kept in memory */
    uint64_t changes;  /* blocks that have changed the dataset */
    struct slotset numeric;
    struct writers writers;
    ARRAY(struct hole) holes;
    ARRAY(struct deferred) deferred;
};

void intake_open(struct intake *intake, struct dataset *dataset, size_t keep_bytes);
void intake_close(struct intake *intake);

/* Notes that a tail, which will be taken after the node's file, has this block. */
void intake_expect(struct intake *intake, const struct block_header *header);

/* These take what the walk has just found. The file must stay in place until intake_end_node. */
MUST_CHECK bool intake_block(struct intake *intake, struct timeline_file *file, struct timeline_walk *walk,
                             struct error *error);
void intake_damage(struct intake *intake, struct timeline_file *file, const struct timeline_walk *walk);

/* Settles what had to wait for all the files of a node. */
MUST_CHECK bool intake_end_node(struct intake *intake, struct error *error);

#endif
