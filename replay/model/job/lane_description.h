/* Works out from a lane's own records when it ran, whether it finished, and whose job it is. */
#ifndef EARVIZ_LANE_DESCRIPTION_H
#define EARVIZ_LANE_DESCRIPTION_H

#include "replay/model/lane.h"

/* Sets the fields of the lane from start_ms on, except node_index. Its series must be in time order. */
void lane_describe(struct lane *lane);

/*
 * The part of a described lane between two times, for a lane whose key served several jobs with one id. It
 * borrows the lane's records. Free it with lane_part_destroy.
 */
struct lane *lane_part_create(const struct lane *lane, int64_t from_ms, int64_t to_ms);
void lane_part_destroy(struct lane *part);

#endif
