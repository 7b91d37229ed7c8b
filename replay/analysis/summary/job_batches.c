#include "replay/analysis/summary/job_batches.h"

#include "replay/base/os/parallel.h"

enum { BATCH_JOBS = 64 };

struct job_batch {
    const struct job *const *jobs;
    struct pass_settings settings;
    const struct job_task *task;
    char *results;
};

static void compute_job(void *context, size_t index)
{
    const struct job_batch *batch = context;
    const struct job_task *task = batch->task;
    task->compute(task->context, batch->jobs[index], batch->settings,
                  batch->results + index * task->result_bytes);
}

void job_batches_run(const struct job *const *jobs, size_t count, struct pass_settings settings,
                     const struct job_task *task)
{
    struct job_batch batch = {.settings = settings, .task = task};
    /* A lone job keeps the threads and the progress for its nodes. */
    if (count > 1) {
        batch.settings.threads = 1;
        batch.settings.reporter = NULL;
    }
    for (size_t first = 0; first < count; first += BATCH_JOBS) {
        size_t size = MIN_OF(count - first, (size_t)BATCH_JOBS);
        batch.jobs = jobs + first;
        batch.results = memory_zeroed(size, task->result_bytes);
        parallel_for(settings.threads, size, compute_job, &batch);
        for (size_t i = 0; i < size; i++)
            task->receive(task->context, batch.results + i * task->result_bytes);
        free(batch.results);
        reporter_progress(settings.reporter, "summarizing jobs", first + size, count);
    }
}
