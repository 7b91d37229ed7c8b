#include "replay/command/live/live_summary.h"

#include "replay/analysis/summary/job_status.h"
#include "replay/command/dashboard.h"

#include <string.h>

/* A summary of up to this many loops takes about a tenth of a second, and is waited for. */
enum { MOST_AWAITED_LOOPS = 200000 };

/* Appends what `write` makes of a new summary, then the time at which that expires if no record comes. */
static void summarise(void *context, struct buffer *bytes)
{
    const struct live_summary *live_summary = context;
    struct pass pass = pass_of_job(live_summary->job, measures_pass_settings(live_summary->session));
    pass.settings.reporter = NULL;
    struct summary summary;
    dashboard_summarise(&pass, &summary);
    struct job_status status;
    job_status_compute(&status, live_summary->job, moment_now_ms());
    struct summary shown = summary;
    shown.findings = (struct findings){0};
    for (size_t i = 0; i < summary.findings.count; i++)
        if (status.state != JOB_RUNNING || strcmp(summary.findings.items[i].code, "unfinished") != 0)
            *ARRAY_PUSH(&shown.findings) = summary.findings.items[i];
    live_summary->write(bytes, &shown);
    int64_t expiry_ms = status.state == JOB_RUNNING ? status.overdue_ms : INT64_MAX;
    buffer_append(bytes, &expiry_ms, sizeof expiry_ms);
    free(shown.findings.items);
    free(status.quiet_nodes);
    summary_destroy(&summary);
}

/* Takes the expiry time off newly made bytes, and schedules the next summary. */
static void adopt(struct live_summary *live_summary)
{
    live_summary->bytes.size -= sizeof live_summary->expiry_ms;
    memcpy(&live_summary->expiry_ms, live_summary->bytes.data + live_summary->bytes.size,
           sizeof live_summary->expiry_ms);
    live_summary->bytes.data[live_summary->bytes.size] = '\0';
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
        live_summary->version++;
    }
    if (forked_task_finish(&live_summary->task, wait_ms, &live_summary->bytes))
        adopt(live_summary);
}

void live_summary_renew(struct live_summary *live_summary, const struct job *job)
{
    live_summary_collect(live_summary, job, 0);
    int64_t now_ms = moment_now_ms();
    bool due = (live_summary->stale || now_ms > live_summary->expiry_ms) && now_ms >= live_summary->next_ms;
    if (!job || live_summary->task.started || (live_summary->bytes.data && !due))
        return;
    live_summary->stale = false;
    live_summary->start_ms = now_ms;
    if (job->group.loop_count > MOST_AWAITED_LOOPS) {
        forked_task_start(&live_summary->task, summarise, live_summary);
        return;
    }
    live_summary->bytes.size = 0;
    summarise(live_summary, &live_summary->bytes);
    adopt(live_summary);
}

void live_summary_close(struct live_summary *live_summary)
{
    forked_task_cancel(&live_summary->task);
    free(live_summary->bytes.data);
    live_summary->bytes = (struct buffer){0};
}
