/* What the findings of a job should say while it still runs. */
#ifndef EARVIZ_RUNNING_H
#define EARVIZ_RUNNING_H

#include "replay/analysis/summary/summary.h"

/* Takes `unfinished` from the steps that still reported when the job's newest record came. */
void findings_drop_running(struct summary *summary);

#endif
