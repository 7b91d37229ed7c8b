/* A followed job with its state, power and summary: what --watch, the page and /metrics show. */
#ifndef EARVIZ_FOLLOWED_JOB_H
#define EARVIZ_FOLLOWED_JOB_H

#include "replay/analysis/live/latest.h"
#include "replay/command/live/live_summary.h"
#include "replay/command/measures.h"
#include "replay/source/live/live.h"

/* It must not move. */
struct followed_job {
    const struct session *session;
    const struct session *drawing; /* the one to choose measures with: without -m if the job lacks one */
    struct live *live;
    const struct job *job; /* NULL before the first record, and then the next two are unset */
    struct job_status status;
    struct latest_power power; /* as of followed_job_renew_power */
    struct live_summary summary;
    uint64_t version; /* grows when the job or its status changes */

    uint64_t restarts, power_version;
    struct options plain_options;
    struct session plain_session;
    char *metric_problem;
};

/* Refuses a name in -m that no record can make known, so that nobody waits for the job to learn that. */
MUST_CHECK bool followed_job_check_metrics(const struct session *session, struct error *error);

/* It takes over `live`, which may be NULL if it is only to be closed. The last two are as in live_summary. */
void followed_job_open(struct followed_job *followed, const struct session *session, struct live *live,
                       void (*write_summary)(struct buffer *bytes, const struct summary *summary),
                       int rest_factor);
void followed_job_close(struct followed_job *followed);

/* As live_poll, and brings the status up to date. The first call that finds a job sets *changed. */
MUST_CHECK bool followed_job_poll(struct followed_job *followed, bool *changed, struct error *error);

void followed_job_renew_power(struct followed_job *followed);

/* What the reader should be warned of, or NULL. */
const char *followed_job_problem(const struct followed_job *followed);

#endif
