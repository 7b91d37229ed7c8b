/* Many jobs, each summarised by a thread of its own. */
#include "replay/analysis/summary/job_batches.h"
#include "replay/analysis/summary/summary.h"

struct summary_receiver {
    void (*receive)(void *context, struct summary *summary);
    void *context;
};

static void summarise_job(void *context, const struct job *job, struct pass_settings settings, void *summary)
{
    (void)context;
    struct pass pass = pass_of_job(job, settings);
    summary_run_pass(summary, &pass, false);
}

static void pass_on_summary(void *context, void *summary)
{
    const struct summary_receiver *receiver = context;
    receiver->receive(receiver->context, summary);
    summary_destroy(summary);
}

void summary_each(const struct job *const *jobs, size_t count, const struct summary_settings *settings,
                  void (*receive)(void *context, struct summary *summary), void *context)
{
    struct summary_receiver receiver = {receive, context};
    job_batches_run(jobs, count, summary_pass_settings(settings),
                    &(struct job_task){&receiver, sizeof(struct summary), summarise_job, pass_on_summary});
}
