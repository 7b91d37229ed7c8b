/* What the timelines have shown of each writer: its lanes, its context and which of its records were taken.
 */
#ifndef EARVIZ_WRITERS_H
#define EARVIZ_WRITERS_H

#include "replay/model/dataset.h"

/* Sequence numbers from `first` up to, but not including, `end`. */
struct range {
    uint64_t first, end;
};

/* Sorted ranges that do not touch. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

void ranges_add(struct ranges *ranges, struct range range);

/* How many numbers of `range` are in the set. */
uint64_t ranges_overlap(const struct ranges *ranges, struct range range);

struct known_writer {
    uint64_t id;
    struct ranges taken[RECORD_KIND_END];
    struct ranges in_tails[RECORD_KIND_END];
    struct ranges lost[RECORD_KIND_END]; /* counted as lost, so that no record is counted twice */
    ARRAY(struct lane *) lanes;
    struct stored_record context;
    bool sealed; /* it has a sealed block, so its first records should be there too */
};

/* All zero bytes are an empty set. */
struct writers {
    struct hash_table table;
    ARRAY(struct known_writer *) all;
};

/* Makes the writer if it is new. */
struct known_writer *writers_find(struct writers *writers, uint64_t id);
void writers_destroy(struct writers *writers);

void writer_add_lane(struct known_writer *writer, struct lane *lane);

/* The application that the writer reported for the key's step and node, or 0. */
uint64_t writer_app(const struct known_writer *writer, const struct lane_key *key);

/* Gives each writer's context to its lanes. */
void writers_share_contexts(const struct writers *writers, struct dataset *dataset);

/* Counts the records of `range` as lost. Returns how many of them were neither taken nor counted before. */
uint64_t writer_lose(struct known_writer *writer, enum record_kind kind, struct range range);

/* The same for all the records that are missing between those that were taken, or before them. */
uint64_t writer_lose_missing(struct known_writer *writer);

#endif
