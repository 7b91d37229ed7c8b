/* Decodes a lane's loops a block at a time, finds their true values and hands them to the consumers of a
 * pass. */
#ifndef EARVIZ_LANE_READER_H
#define EARVIZ_LANE_READER_H

#include "replay/analysis/ledger/entry.h"
#include "replay/analysis/pass/true_values.h"
#include "replay/model/view.h"

/* What corrects a node's values before the consumers get them: its ledger. All zero bytes are none. */
struct lane_stage {
    void *context;
    /* Adds the slots that it needs, and returns a state for the next two hooks, or NULL to pass the lane by.
     */
    void *(*open_lane)(void *context, const struct lane *lane, struct slotset *wanted);
    void (*correct_block)(void *state, struct lane_block *block);
    void (*close_lane)(void *state);
    /* The same for the values, by slot, of the application record that covers a time. True if any changed. */
    bool (*correct_record)(void *context, const struct lane *lane, int64_t time_ms, double *values);
};

struct lane_feed;

/*
 * What a pass calls. Any hook may be NULL. The nodes are cut into chunks that run in parallel; each chunk has
 * a `part` of its own, which starts as zero bytes. The blocks of lanes that overlap in time may alternate.
 */
struct consumer {
    void *context;
    size_t part_bytes;
    void (*begin_node)(void *context, void *part, size_t node_index);
    /* Adds the slots that it needs, and returns a state for the next two hooks, or NULL to skip the lane. */
    void *(*begin_lane)(void *context, void *part, struct lane *const *lane, struct slotset *wanted);
    void (*add_block)(void *state, const struct lane_block *block);
    void (*end_lane)(void *state);
    /* The node's ledger, in no order; and for comparison, what its application records say alone. */
    void (*add_entry)(void *context, void *part, const struct ledger_entry *entry);
    void (*add_recorded_entry)(void *context, void *part, const struct ledger_entry *entry);
    /* Takes runs of entries at once. Without it they come to add_entry one by one. */
    void (*add_run)(void *context, void *part, const struct entry_run *run);
    void (*end_node)(void *context, void *part);
    /* Merges the parts, which are in the order of the nodes, and frees what they hold. */
    void (*finish)(void *context, void *parts, size_t count);
    /* Lets a consumer read a step's lanes on a node in its own order. True if it has read all to the end. */
    bool (*read_step)(void *context, const struct lane_feed *feed, struct lane *const *lanes, size_t count);
};

/* Who gets the blocks of one chunk. */
struct lane_feed {
    const struct thresholds *thresholds; /* NULL: no value is impossible */
    int64_t from_ms, to_ms;
    const struct consumer *consumers;
    void **parts;
    size_t count;
    struct lane_stage stage;
};

/* `lane` points into its job's lanes if the feed has consumers. `slots` are the caller's own, or NULL. */
struct lane_reader *lane_reader_open(const struct lane_feed *feed, struct lane *const *lane,
                                     const struct slotset *slots);

/* The same for a feed without consumers, and any time, whatever window is selected. */
struct lane_reader *lane_reader_open_window(const struct lane_feed *feed, const struct lane *lane,
                                            const struct slotset *slots, int64_t from_ms, int64_t to_ms);

/* The next block, after the consumers have seen it. NULL at the end, or if nobody wants the lane. */
const struct lane_block *lane_reader_next(struct lane_reader *reader);
void lane_reader_close(struct lane_reader *reader);

/* The first row that reaches into a window which starts at `from_ms`. */
size_t lane_block_first_row(const struct lane_block *block, int64_t from_ms);

#endif
