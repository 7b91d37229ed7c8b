/* When a job's applications held their nodes, and which of them a node's time is given to. */
#ifndef EARVIZ_NODE_TIME_H
#define EARVIZ_NODE_TIME_H

#include "common/record.h"
#include "replay/base/hash_table.h"
#include "replay/base/text.h"

/* One lane's time, in Unix seconds. The end is not after the start where it is unknown. */
struct lane_span {
    struct lane_key key; /* it owns the node's name */
    int64_t start_s, end_s;
    int64_t sampled_until_s;   /* for the caller; the start at first */
    const struct record *step; /* what the lane lacks: its step's record, if no node's was stored */
};

/* Time on a node that goes to one span. */
struct time_share {
    struct lane_span *span;
    int64_t start_s, end_s;
};

/* All zero bytes are an empty set. */
struct spans {
    ARRAY(struct lane_span) lanes;
    ARRAY(struct nodeless_step *) steps;
    struct hash_table step_nodes;
    ARRAY(struct step_node *) step_node_list;
    ARRAY(struct time_share) shares; /* by node, in strcmp's order, and then by time */
};

void spans_destroy(struct spans *spans);

/* Adds an application record. One with "" as its node stands for every node that its step ran on. */
void spans_add_application(struct spans *spans, const struct lane_key *key, const struct record *record);

/* Notes that a step ran on a node, and when, if that is known. Applications count for more. */
void spans_add_node(struct spans *spans, const struct lane_key *key);
void spans_add_timed_node(struct spans *spans, const struct lane_key *key, int64_t start_s, int64_t end_s);

/*
 * Fills `shares`, once all is added. Where spans overlap on a node, the one that started last has the time,
 * so that no energy counts twice: a batch step keeps what its steps leave.
 */
void spans_share_out(struct spans *spans);

#endif
