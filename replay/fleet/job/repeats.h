/* Makes each step and each joule count once, where rows repeat or enclose each other. */
#ifndef EARVIZ_REPEATS_H
#define EARVIZ_REPEATS_H

#include "replay/fleet/job/fleet_job.h"

/* Orders jobs by id, step and start. Slurm's ids wrap around, so the start is part of what tells steps apart.
 */
int repeats_compare(const void *a, const void *b);

/*
 * Takes jobs in that order. Omits repeated steps, and batch or interactive steps around numbered ones that
 * are kept. Leaves the batch row of an older release only the energy that its steps do not hold.
 */
void repeats_resolve(struct fleet_job *jobs, size_t count);

#endif
