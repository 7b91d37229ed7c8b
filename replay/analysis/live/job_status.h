/* How a job stands at this moment. The page, --watch and /metrics all take it from here. */
#ifndef EARVIZ_JOB_STATUS_H
#define EARVIZ_JOB_STATUS_H

#include "replay/model/view.h"

enum job_state {
    JOB_RUNNING,
    JOB_BETWEEN_STEPS, /* all steps have ended a short while ago, and nothing says that the job has */
    JOB_SILENT,        /* the last step gave no end, but no node reports */
    JOB_FINISHED,
    JOB_SNAPSHOT, /* it had no end in a source that is read only once */
    JOB_STATES
};

/* "running", "between-steps", "silent", "finished" or "snapshot". */
const char *job_state_name(enum job_state state);

struct node_status {
    bool reporting;   /* in a silent job or a snapshot: it did so until the last */
    bool quiet;       /* it gave no end, and its silence is too long */
    int64_t last_ms;  /* of its last record */
    int64_t known_ms; /* up to when all its reporting applications have reported */
    int64_t usual_ms; /* the longest distance between their records */
};

/* All zero bytes are one that has not been computed. It lasts as long as the job's view. */
struct job_status {
    enum job_state state;
    int64_t newest_ms; /* of the last record or end */
    int64_t expiry_ms; /* after which it must be computed again, even if no record comes */
    size_t reporting, quiet;
    char *quiet_nodes; /* their host list, or NULL */
    struct node_status *nodes;
    ARRAY(const struct lane *) lanes; /* the reporting ones, by address */
};

/* Replaces the status. */
void job_status_compute(struct job_status *status, const struct job *job, int64_t now_ms);
void job_status_destroy(struct job_status *status);

/* Whether the application has no end and still reports. */
bool job_status_lane_runs(const struct job_status *status, const struct lane *lane);

/* Whether more records are to be expected. */
static inline bool job_state_is_active(enum job_state state)
{
    return state == JOB_RUNNING || state == JOB_BETWEEN_STEPS;
}

#endif
