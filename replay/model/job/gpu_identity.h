/*
 * Which GPUs a lane's records describe. EAR numbers the GPUs that a process sees from 0, and does not say
 * which they are or whether the job was given them.
 */
#ifndef EARVIZ_GPU_IDENTITY_H
#define EARVIZ_GPU_IDENTITY_H

#include "replay/model/lane.h"

/* Sets lane->gpus by its context. `seen` and `busy` have a bit for each GPU with any value, and with work. */
void gpu_identity_describe(struct lane *lane, const struct record *context, unsigned seen, unsigned busy);

/*
 * Where no context says so, finds out from their values whether applications that run side by side see GPUs
 * of their own, and numbers those apart. The lanes are one job's on one node, ordered by start.
 */
void gpu_identity_separate(struct lane *const *lanes, size_t count);

#endif
