/* The lanes of one step on one node, which are read in each other's light. For view.c. */
#ifndef EARVIZ_NODE_LANES_H
#define EARVIZ_NODE_LANES_H

#include "replay/model/lane.h"

/* Settles and describes the lanes, moves those worth showing to the front by their starts, and counts them.
 */
size_t node_lanes_prepare(struct lane **lanes, size_t count, struct series_builder *builder);

#endif
