/* Prepares the lanes of one step on one node together, as one may repeat or complete another. For view.c. */
#ifndef EARVIZ_NODE_LANES_H
#define EARVIZ_NODE_LANES_H

#include "replay/model/lane.h"

/*
 * Sorts each lane's records and describes it. Moves the lanes to show to the front, ordered by their starts,
 * and returns their number. The others repeat a more trusted origin, or hold only events, which go to the
 * first.
 */
size_t node_lanes_prepare(struct lane **lanes, size_t count, struct series_builder *builder);

#endif
