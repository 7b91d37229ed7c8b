/*
 * One process's records on their way into a timeline. Each goes at once to a tail, and every few hundred are
 * sealed as one block onto the node's file; docs/reliability.md says why nothing is lost in between.
 * Applications, and what comes before the first loop or after the end, go straight to the node's file, else
 * to a spare tail, else they wait in memory. A failure costs one notice. Nothing here allocates.
 */
#ifndef EARVIZ_WRITER_H
#define EARVIZ_WRITER_H

#include "plugin/outlet.h"

#include <time.h>

enum { WRITER_SEAL_RECORDS = 256, WRITER_LOOK_SECONDS = 60, WRITER_BACKLOG_BYTES = 32 << 10 };

/* Starts as zero bytes, with the first four members set. */
struct writer {
    struct block_encoder *encoder;
    const char *prefix;
    const struct site_prefix *site; /* NULL unless the prefix is the site's */
    const struct record *context;

    uint64_t id; /* 0 until the first record, which is also when files appear */
    uint64_t sequences[RECORD_KIND_END];
    struct lane_key lane;
    char node[TEXT_MAX_BYTES + 1];
    bool has_context, finished;
    uint64_t lane_loops; /* since the lane last changed */
    bool hopping;        /* the lane changes with every loop, so nothing would gather in a tail */
    time_t looked_s;     /* when the files were last seen to be in their place */
    size_t seal_at;
    uint64_t tail_number, sealed_tail, last_tail; /* the current one, the one before, the highest given out */
    bool tail_has_records, tail_lacks_records, has_spare;
    bool awaits_sync; /* the previous tail is sealed, and goes once the node's file is synced */
    struct outlet file, tail, spare;
    char scratch_path[PATH_MAX];
    struct batch loops, events;
    size_t backlog_size;
    uint8_t backlog[WRITER_BACKLOG_BYTES]; /* blocks that no file took, tried again at every call */
};

/* An id that no other writer has, and not 0. */
uint64_t writer_fresh_id(const char *node);

/* An event takes the application of the records before it. */
void writer_add(struct writer *writer, enum record_kind kind, const struct lane_key *lane,
                const struct record *record);

/* Seals what waits and removes the tails. Records may still follow, and go straight to the node's file. */
void writer_finish(struct writer *writer);

/* Forgets everything without writing, as a forked child must. The next record starts a new writer. */
void writer_reset(struct writer *writer);

#endif
