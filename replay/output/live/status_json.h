/* A followed job's status for the pages. web/shared/live.d.ts names the members. */
#ifndef EARVIZ_STATUS_JSON_H
#define EARVIZ_STATUS_JSON_H

#include "replay/analysis/live/latest.h"
#include "replay/analysis/summary/summary.h"

/* Writes the members of a Status. */
void status_json_write(struct json *json, const struct job *job, const struct job_status *status,
                       const struct latest_power *power);

/* Appends the members of a Totals, without braces. */
void status_json_write_totals(struct buffer *members, const struct summary *summary);

#endif
