/*
 * What --serve and --watch show of a followed job's summary, kept up to date. A large job's is made by a
 * child process, so that it holds up no new record and no key, and may be of an earlier state of the same
 * nodes.
 */
#ifndef EARVIZ_LIVE_SUMMARY_H
#define EARVIZ_LIVE_SUMMARY_H

#include "replay/base/os/forked_task.h"
#include "replay/cli/session.h"

/* Set the first three, and leave the rest zero. */
struct live_summary {
    const struct session *session;
    /* May run in a child, so it must write no pointers. A running job's summary omits "unfinished". */
    void (*write)(struct buffer *bytes, const struct summary *summary);
    int rest_factor; /* the pause after a summary, as a multiple of the time that it took */

    struct buffer bytes; /* the latest that `write` wrote; without data while there is none */
    uint64_t version;    /* grows whenever they change */
    bool job_runs;       /* keep it up to date */
    bool stale;          /* set it when that or the job has changed */
    int64_t next_ms;     /* when the pause ends; clear it to end the pause now */

    const struct job *job;
    struct forked_task task;
    size_t node_count;
    int64_t start_ms;
};

/* Takes a summary that is ready within `wait_ms` (-1: any time). `job` is the present state, or NULL. */
void live_summary_collect(struct live_summary *live_summary, const struct job *job, int wait_ms);

/* Whether it is made by a child. */
bool live_summary_takes_long(const struct job *job);

/* Collects without waiting, and begins the next if it is due. A small job's is ready on return. */
void live_summary_renew(struct live_summary *live_summary, const struct job *job);

/* Forgets the summary. Another can be made afterwards. */
void live_summary_close(struct live_summary *live_summary);

#endif
