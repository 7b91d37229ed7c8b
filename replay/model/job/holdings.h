/* How long a step or a job held its nodes, and how much of that time it used them. */
#ifndef EARVIZ_HOLDINGS_H
#define EARVIZ_HOLDINGS_H

#include "replay/model/job/runs.h"

/* One node in one run of a job. */
struct holding {
    size_t node_index;
    int64_t from_ms, to_ms;           /* the run within the selected window, as in node_s */
    int64_t used_from_ms, used_to_ms; /* from its first record to its last */
    double used_share; /* of that, which counts in held_s: below 1 if it waited while other nodes ran */
};

struct holdings {
    struct holding *items;
    size_t count, capacity;
};

/* As in struct group. */
struct held_time {
    int64_t duration_ms;
    double node_s, held_s;
};

/* For any groups of the lanes of a job that has these runs, nodes and lanes. */
struct holding_finder *holding_finder_create(const struct runs *runs, size_t node_count, size_t lane_count);
void holding_finder_destroy(struct holding_finder *finder);

/* Also adds the lanes' holdings to a list, unless that is NULL. */
struct held_time holding_finder_sum(struct holding_finder *finder, struct lane *const *lanes, size_t count,
                                    struct holdings *holdings);

#endif
