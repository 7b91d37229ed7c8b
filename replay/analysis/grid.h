/* Samples binned by row and time, for heatmaps in pictures, pages and terminals. */
#ifndef EARVIZ_GRID_H
#define EARVIZ_GRID_H

#include "replay/model/measure.h"
#include "replay/model/view.h"

enum aggregate { AGGREGATE_MEAN, AGGREGATE_MIN, AGGREGATE_MAX, AGGREGATE_COUNT };

#endif
