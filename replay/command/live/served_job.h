/* What --serve answers about one job. Whatever must read much of a large job is left to child processes. */
#ifndef EARVIZ_SERVED_JOB_H
#define EARVIZ_SERVED_JOB_H

#include "replay/command/dashboard.h"
#include "replay/command/live/followed_job.h"
#include "replay/output/live/server.h"

struct served_job {
    struct followed_job followed;
    struct dashboard dashboard;
    bool dashboard_is_current;
    uint64_t serial; /* no other served job has it, whether of this server or of an earlier one */
    uint64_t neighbour_changes;
    int64_t first_asked_ms;
    struct buffer metrics;
    uint64_t metrics_version;
};

/* It takes over `live`. */
NEVER_NULL struct served_job *served_job_create(const struct session *session, struct live *live);
void served_job_destroy(struct served_job *served);

/* Reads what is new, and takes a summary that is ready. It computes no more, as nobody may be watching. */
MUST_CHECK bool served_job_poll(struct served_job *served, struct error *error);

/* As live_set_neighbours. An open page then fetches its charts again. */
void served_job_set_neighbours(struct served_job *served, const struct tenancies *neighbours);

/* Writes the members of a State of web/report/types.d.ts. */
void served_job_write_state(struct served_job *served, const struct server_request *request,
                            struct json *json);

void served_job_answer_frame(struct served_job *served, const struct server_request *request,
                             struct server_answer *answer);

/* The next two need a job, and take its summary as it is. This one writes a Row of web/shared/live.d.ts. */
void served_job_write_row(struct served_job *served, struct buffer *row);

/* For Prometheus. The text lasts until the next call. */
const char *served_job_metrics(struct served_job *served, bool with_samples);

#endif
