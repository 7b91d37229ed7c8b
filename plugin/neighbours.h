/*
 * Counts the other jobs on the node, from tables of the kernel that any user may read and that never wait for
 * a disk or another process. Nothing here allocates.
 */
#ifndef EARVIZ_NEIGHBOURS_H
#define EARVIZ_NEIGHBOURS_H

#include "common/record.h"

#include <time.h>

enum { NEIGHBOURS_LOOK_SECONDS = 5, NEIGHBOURS_MOST_JOBS = 256, NEIGHBOURS_UNKNOWN = -1 };

struct neighbours {
    enum { NEIGHBOURS_HIDDEN, NEIGHBOURS_BY_SOCKETS, NEIGHBOURS_BY_CGROUPS } method;
    uint64_t own_job;
    char place[512]; /* the start of the sockets' file names, or the directory of the jobs' cgroups */
    time_t looked_s;
    int latest, most; /* of the looks so far */
    size_t job_count;
    uint64_t jobs[NEIGHBOURS_MOST_JOBS]; /* met in this look, the own one included */
    char text[4096];
};

/* Finds out how to look, and takes the first look. */
void neighbours_start(struct neighbours *neighbours);

/* Sets OTHER_JOBS where it is known: for a loop since the one before, for an application since the start. */
void neighbours_add(struct neighbours *neighbours, enum record_kind kind, struct record *record);

#endif
