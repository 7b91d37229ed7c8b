/*
 * Which jobs that are followed apart were on a node together. To divide a node, the ledger needs no more of
 * the other jobs than their tenancies.
 */
#ifndef EARVIZ_JOB_NEIGHBOURS_H
#define EARVIZ_JOB_NEIGHBOURS_H

#include "replay/analysis/live/job_status.h"

/* Of one job; all zero bytes are one that has none. In both lists, a tenancy's `job` is the job's id. */
struct job_neighbours {
    struct tenancies own;    /* sorted */
    struct tenancies others; /* they stay when their jobs are forgotten */
};

/* Replaces `own`. `names` keeps the texts: give all jobs the same table. */
void job_neighbours_renew_own(struct job_neighbours *neighbours, const struct job *job,
                              const struct job_status *status, struct hash_table *names);

/* For a job that can no longer be followed: none of its tenancies goes on. False if none did. */
bool job_neighbours_end_own(struct job_neighbours *neighbours);

/* Replaces what `others` has of the job `other_id`, and says whether that has changed. */
bool job_neighbours_meet(struct job_neighbours *neighbours, const struct job_neighbours *other,
                         uint64_t other_id);

void job_neighbours_destroy(struct job_neighbours *neighbours);

#endif
