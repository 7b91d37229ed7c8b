/*
 * One job of a site's list. Its records are held only while it runs or is viewed; afterwards its row and its
 * metrics are kept as text. For site.c.
 */
#ifndef EARVIZ_SITE_JOB_H
#define EARVIZ_SITE_JOB_H

#include "replay/analysis/live/job_neighbours.h"
#include "replay/command/live/served_job.h"

struct site_job {
    uint64_t id;
    bool is_listed;
    int64_t viewed_ms;         /* when its dashboard last asked for anything */
    int64_t visited_ms;        /* 0 before the first visit */
    struct served_job *served; /* NULL while it is closed */
    char *failure;             /* why it cannot be read, or NULL */

    /* As of the last visit that found records. */
    enum job_state state;
    int64_t newest_ms, expiry_ms;
    size_t node_count;
    struct job_neighbours neighbours;
    bool neighbours_changed; /* since its last visit */

    uint64_t index_changes; /* as of its closing */
    struct buffer row;
    char *metrics;
};

void site_job_destroy(struct site_job *job);

bool site_job_is_viewed(const struct site_job *job, int64_t now_ms);
bool site_job_is_due(const struct site_job *job, const struct job_index *index, int64_t now_ms);

/*
 * Opens the job if it has changed or is viewed, reads what is new, and closes it if no more is to come. True
 * if its own tenancies may have changed; `names` is as for job_neighbours_renew_own.
 */
bool site_job_visit(struct site_job *job, const struct session *session, const struct job_index *index,
                    struct hash_table *names);

/* Begins its summary if that is due, or takes one that is ready. It must have a site_job_summary. */
void site_job_summarise(struct site_job *job);

/* Its summary, if it is open and has records. */
struct live_summary *site_job_summary(const struct site_job *job);

/* These are NULL while it has no records. The texts last until the next call or visit. */
const char *site_job_row(struct site_job *job);
const char *site_job_metrics(struct site_job *job);

#endif
