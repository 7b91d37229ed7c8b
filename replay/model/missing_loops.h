/* What to tell the user about a job that has no loop records. */
#ifndef EARVIZ_MISSING_LOOPS_H
#define EARVIZ_MISSING_LOOPS_H

#include "replay/model/lane.h"

/* The likely cause and its remedy, as a clause. Lanes of other jobs are ignored. */
const char *missing_loops_cause(struct lane *const *lanes, size_t count, uint64_t job);

#endif
