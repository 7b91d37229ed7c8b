#include "replay/command/briefing.h"

#include "replay/analysis/pulse.h"
#include "replay/command/dashboard.h"

#include <string.h>

/* A summary of no more takes about a tenth of a second, and is waited for. */
enum { MOST_AWAITED_LOOPS = 200000 };

/* The writer's bytes, and then the time until which they hold if no record comes. */
static void summarise(void *context, struct buffer *bytes)
{
    const struct briefing *briefing = context;
    struct session silent = *briefing->session;
    silent.reporter = NULL;
    struct summary summary;
    dashboard_summarise(&silent, briefing->job, &summary);
    struct pulse pulse;
    pulse_take(&pulse, briefing->job, moment_now_ms());
    struct summary shown = summary;
    shown.findings = (struct findings){0};
    for (size_t i = 0; i < summary.findings.count; i++)
        if (pulse.state != PULSE_RUNNING || strcmp(summary.findings.items[i].code, "unfinished") != 0)
            *ARRAY_PUSH(&shown.findings) = summary.findings.items[i];
    briefing->write(bytes, &shown);
    int64_t expiry_ms = pulse.state == PULSE_RUNNING ? pulse.overdue_ms : INT64_MAX;
    buffer_append(bytes, &expiry_ms, sizeof expiry_ms);
    free(shown.findings.items);
    free(pulse.quiet_nodes);
    summary_destroy(&summary);
}

/* The bytes have just been made. */
static void adopt(struct briefing *briefing)
{
    briefing->bytes.size -= sizeof briefing->expiry_ms;
    memcpy(&briefing->expiry_ms, briefing->bytes.data + briefing->bytes.size, sizeof briefing->expiry_ms);
    briefing->bytes.data[briefing->bytes.size] = '\0';
    int64_t now_ms = moment_now_ms();
    briefing->next_ms = now_ms + briefing->rest_factor * (now_ms - briefing->start_ms);
    briefing->version++;
}

void briefing_collect(struct briefing *briefing, const struct job *job, int wait_ms)
{
    briefing->job = job;
    /* A summary names nodes by their number, so one of fewer nodes is of no use. */
    if (job && job->group.node_count != briefing->node_count) {
        briefing_close(briefing);
        briefing->node_count = job->group.node_count;
        briefing->version++;
    }
    if (snapshot_finish(&briefing->snapshot, wait_ms, &briefing->bytes))
        adopt(briefing);
}

void briefing_renew(struct briefing *briefing, const struct job *job)
{
    briefing_collect(briefing, job, 0);
    int64_t now_ms = moment_now_ms();
    bool due = (briefing->stale || now_ms > briefing->expiry_ms) && now_ms >= briefing->next_ms;
    if (!job || briefing->snapshot.started || (briefing->bytes.data && !due))
        return;
    briefing->stale = false;
    briefing->start_ms = now_ms;
    if (job->group.loop_count > MOST_AWAITED_LOOPS) {
        snapshot_start(&briefing->snapshot, summarise, briefing);
        return;
    }
    briefing->bytes.size = 0;
    summarise(briefing, &briefing->bytes);
    adopt(briefing);
}

void briefing_close(struct briefing *briefing)
{
    snapshot_cancel(&briefing->snapshot);
    free(briefing->bytes.data);
    briefing->bytes = (struct buffer){0};
}
