/* What --format report and --serve share: a job with its tracks and the metrics that the page offers. */
#ifndef EARVIZ_DASHBOARD_H
#define EARVIZ_DASHBOARD_H

#include "replay/command/measures.h"
#include "replay/output/report/report.h"

struct dashboard {
    struct grid_tracks tracks;
    struct measures measures;
    struct report report; /* without a summary */
};

/*
 * The metrics of -m, or else those that matter, come first, and then all others that the job has. `job` is
 * NULL before the first record. Close the dashboard whether or not this succeeds; it may outlast the job.
 */
MUST_CHECK bool dashboard_open(struct dashboard *dashboard, const struct session *session,
                               const struct job *job, struct error *error);
void dashboard_close(struct dashboard *dashboard);

/* Runs the pass for the summary that a page shows: one without the slow statistics of single metrics. */
void dashboard_summarise(const struct session *session, struct pass *pass, struct summary *summary);

#endif
