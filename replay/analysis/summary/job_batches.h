/* Work on many jobs, each by a thread of its own, and a few at a time so that little is held. */
#ifndef EARVIZ_JOB_BATCHES_H
#define EARVIZ_JOB_BATCHES_H

#include "replay/analysis/pass/pass.h"

struct job_task {
    void *context;
    size_t result_bytes;
    /* In any thread. The result starts as zero bytes. */
    void (*compute)(void *context, const struct job *job, struct pass_settings settings, void *result);
    /* In the order of the jobs, and in the caller's thread. It frees what the result holds. */
    void (*receive)(void *context, void *result);
};

void job_batches_run(const struct job *const *jobs, size_t count, struct pass_settings settings,
                     const struct job_task *task);

#endif
