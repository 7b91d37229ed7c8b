#include "replay/analysis/summary.h"

void summary_compute(struct summary *summary, const struct job *job, const struct summary_settings *settings)
{
    (void)settings;
    *summary = (struct summary){.job = job, .steps = memory_zeroed(job->step_count, sizeof *summary->steps)};
    for (size_t i = 0; i < job->step_count; i++)
        summary->steps[i].step = &job->steps[i];
}

void summary_destroy(struct summary *summary)
{
    free(summary->steps);
}
