#include "replay/command/live/live_summary.h"

#include "replay/analysis/findings/running.h"
#include "replay/command/dashboard.h"

#include <string.h>

/* A summary of up to this many loops takes about a tenth of a second, and is waited for. */
enum { MOST_AWAITED_LOOPS = 200000 };

static void summarise(void *context, struct buffer *bytes)
{
    const struct live_summary *live_summary = context;
    struct pass pass = pass_of_job(live_summary->job, measures_pass_settings(live_summary->session));
    pass.settings.reporter = NULL;
    struct summary summary;
    dashboard_summarise(live_summary->session, &pass, &summary);
    if (live_summary->job_runs)
        findings_drop_running(&summary);
    live_summary->write(bytes, &summary);
    summary_destroy(&summary);
}

static void schedule_next(struct live_summary *live_summary)
{
    int64_t now_ms = moment_now_ms();
    live_summary->next_ms = now_ms + live_summary->rest_factor * (now_ms - live_summary->start_ms);
    live_summary->version++;
}

void live_summary_collect(struct live_summary *live_summary, const struct job *job, int wait_ms)
{
    live_summary->job = job;
    /* A summary names nodes by their number, so one of fewer nodes is of no use. */
    if (job && job->group.node_count != live_summary->node_count) {
        live_summary_close(live_summary);
        live_summary->node_count = job->group.node_count;
    }
    if (job && forked_task_finish(&live_summary->task, wait_ms, &live_summary->bytes))
        schedule_next(live_summary);
}

bool live_summary_takes_long(const struct job *job)
{
    return job->group.loop_count > MOST_AWAITED_LOOPS;
}

void live_summary_renew(struct live_summary *live_summary, const struct job *job)
{
    live_summary_collect(live_summary, job, 0);
    int64_t now_ms = moment_now_ms();
    bool due = live_summary->stale && now_ms >= live_summary->next_ms;
    if (!job || live_summary->task.started || (live_summary->bytes.data && !due))
        return;
    live_summary->stale = false;
    live_summary->start_ms = now_ms;
    if (live_summary_takes_long(job)) {
        forked_task_start(&live_summary->task, summarise, live_summary);
        return;
    }
    live_summary->bytes.size = 0;
    summarise(live_summary, &live_summary->bytes);
    schedule_next(live_summary);
}

void live_summary_close(struct live_summary *live_summary)
{
    forked_task_cancel(&live_summary->task);
    free(live_summary->bytes.data);
    live_summary->bytes = (struct buffer){0};
    live_summary->version++;
}
