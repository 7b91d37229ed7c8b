/* Many jobs, each summarised by a thread of its own. */
#include "replay/analysis/summary/summary.h"
#include "replay/base/os/parallel.h"

enum { BATCH_JOBS = 64 };

struct job_batch {
    const struct job *const *jobs;
    struct summary_settings settings;
    struct summary summaries[BATCH_JOBS];
};

static void summarise_job(void *context, size_t index)
{
    struct job_batch *batch = context;
    summary_compute(&batch->summaries[index], batch->jobs[index], &batch->settings);
}

void summary_each(const struct job *const *jobs, size_t count, const struct summary_settings *settings,
                  void (*receive)(void *context, struct summary *summary), void *context)
{
    struct job_batch batch = {.settings = *settings};
    /* A lone job keeps the threads and the progress for its nodes. */
    if (count > 1) {
        batch.settings.threads = 1;
        batch.settings.reporter = NULL;
    }
    for (size_t first = 0; first < count; first += BATCH_JOBS) {
        size_t size = MIN_OF(count - first, (size_t)BATCH_JOBS);
        batch.jobs = jobs + first;
        parallel_for(settings->threads, size, summarise_job, &batch);
        for (size_t i = 0; i < size; i++) {
            receive(context, &batch.summaries[i]);
            summary_destroy(&batch.summaries[i]);
        }
        reporter_progress(settings->reporter, "summarizing jobs", first + size, count);
    }
}
