/* The ways in which --by divides energy into rows. grouping.c has the table of them. */
#ifndef EARVIZ_GROUPING_H
#define EARVIZ_GROUPING_H

#include "replay/model/facts.h"
#include "replay/model/job/job.h"

/* A job's use of a node from some time on, for which a row is sought. */
struct row_query {
    const struct job *job;
    const char *node;
    const struct lane *lane; /* set if the grouping is `of_lanes` */
    int64_t time_ms;
    int64_t until_ms;    /* INT64_MAX at first. A grouping by time sets it to when another row takes over */
    struct phrase label; /* room for a label that has to be made up */
};

struct grouping {
    const char *name;    /* after --by */
    const char *heading; /* of the first column on the screen */
    enum key key;        /* that gets a row's label, or KEY_NONE where a row has the job's or array's id */
    /* The label of the row, or "" if the records do not say. Threads call it at the same time. NULL for
     * regions, which are not cut by time alone: see analysis/regions/. */
    const char *(*find_row)(struct row_query *query);
    enum { ROWS_OF_JOB, ROWS_OF_VIEW, ROWS_OF_ALL } reach; /* a row is complete after that much */
    bool of_lanes;  /* a row has some of the applications on a node, and not all that the job did there */
    bool of_nodes;  /* a row has one node */
    bool by_energy; /* the costliest row comes first; else they are in the order of their labels */
};

/* The last has no name. */
extern const struct grouping groupings[];

/* In any letter case. NULL if there is none. */
const struct grouping *grouping_by_name(const char *name);

#endif
