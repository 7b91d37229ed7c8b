/* Works out from a lane's own records when it ran, whether it finished, and whose job it is. */
#ifndef EARVIZ_LANE_DESCRIPTION_H
#define EARVIZ_LANE_DESCRIPTION_H

#include "replay/model/lane.h"

/* Sets the fields of the lane from start_ms on, except node_index. Its series must be in time order. */
void lane_describe(struct lane *lane);

#endif
