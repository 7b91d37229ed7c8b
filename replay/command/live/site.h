/* The running and recent jobs under the user's paths, followed within a small share of one core. */
#ifndef EARVIZ_SITE_H
#define EARVIZ_SITE_H

#include "replay/command/live/served_job.h"

struct site;

/* NULL if the command line names one job. */
struct site *site_create(const struct session *session);
void site_destroy(struct site *site);

/* It lists the directories first if that is due, or with `look_now`. */
bool site_has_several_jobs(struct site *site, bool look_now);

/* Works for a moment. True if there is more to do at once. */
bool site_work(struct site *site);

/* Any selected job, for its dashboard, even before its first record. It lasts until the next site_work. */
MUST_CHECK struct served_job *site_view_job(struct site *site, uint64_t id, struct error *error);

/* Writes the members of a List of web/shared/live.d.ts. */
void site_write_list(struct site *site, struct json *json);

/* For Prometheus: the running jobs in full, and the totals of those that have just ended. */
void site_write_metrics(struct site *site, struct buffer *text);

#endif
