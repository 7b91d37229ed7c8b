/* A job as analyses and outputs read it: its selected lanes by step, and all its lanes by node. */
#ifndef EARVIZ_JOB_H
#define EARVIZ_JOB_H

#include "replay/base/hash_table.h"
#include "replay/base/quantity.h"
#include "replay/model/job/holdings.h"
#include "replay/model/job/tenancy.h"

/* Lanes that belong together: those of a step, or of a job. */
struct group {
    struct lane **lanes; /* by step, then node in natural order, then start */
    size_t lane_count, node_count;
    int64_t from_ms, to_ms;          /* the lanes' span within the selected window */
    int64_t duration_ms;             /* that span without the waits between runs */
    double node_s;                   /* each run's nodes times its duration */
    double held_s;                   /* the same, with only the time in which each node was in use */
    uint64_t loop_count;             /* whatever the window, as are the sets */
    struct slotset present, nonzero; /* over the lanes' loops */
    const char *name, *user, *account, *policy; /* of the longest lane that has one; "" where unknown */
    bool unfinished, whole_node;                /* true of any lane */
    enum ending ending;
};

struct step {
    const struct job *job;
    uint32_t id;
    struct group group;
};

/* All that is known of a job on one node, selected or not: a lane's energy depends on what ran beside it. */
struct job_node {
    struct lane **lanes; /* by start */
    size_t lane_count;
    const struct tenancy *tenancies; /* those of other jobs in that time are among these */
    size_t tenancy_count;
};

struct job {
    uint64_t id;
    size_t number; /* as in its tenancies */
    uint64_t array_job, array_task;
    bool in_array;
    struct group group;
    struct step *steps; /* by id, which puts batch and interactive last */
    size_t step_count;
    const char **nodes;                   /* group.node_count names in natural order */
    struct job_node *on_node;             /* for each of them */
    struct runs runs;                     /* whatever the window */
    struct holdings holdings;             /* they add up to the group's node_s and held_s */
    int64_t window_from_ms, window_to_ms; /* as selected; INT64_MIN and INT64_MAX where open */
    int64_t zero_ms; /* 0 on a time axis: the whole job's start, from which --from counts too */
    bool lacks_steps, lacks_nodes, lacks_apps, lacks_time; /* the selection leaves out some */
    const char *selection; /* in words, what the options select; the view owns it */
    unsigned origins;      /* a bit for each enum origin among the lanes */
    const struct extras *extras;
    const struct regions *regions; /* NULL unless it has some, and the command shows them */
};

/*
 * Completes a job of which the runs and group.lanes are set. `by_node` are all its lanes, ordered by node and
 * start. The job must not move afterwards.
 */
void job_describe(struct job *job, struct lane **by_node, size_t count, const struct tenancies *tenancies);

/* Points the job's nodes to their tenancies, which job_describe does too. */
void job_find_tenancies(struct job *job, const struct tenancies *tenancies);

/* Adds the job's own tenancies of a node to a list, with its id for their number and their texts in `names`.
 */
void job_list_tenancies(const struct job *job, size_t node_index, struct hash_table *names,
                        struct tenancies *list);
void job_destroy(struct job *job);

/* The step of one of the job's selected lanes. */
const struct step *job_step_of(const struct job *job, const struct lane *lane);

/* Whether the selection leaves out any part of the job. */
static inline bool job_is_partial(const struct job *job)
{
    return job->lacks_steps || job->lacks_nodes || job->lacks_apps || job->lacks_time;
}

/* False if no record says when it ran. */
static inline bool job_has_dates(const struct job *job)
{
    return job->runs.items[0].from_ms > 0;
}

/* "69478", or for an array task "69470_8". */
struct phrase job_name(const struct job *job);

/* "69478.0", or "69478" if it has several steps. */
struct phrase job_label(const struct job *job);

/*
 * For a message: the nodes on which `applies` holds for any lane, or with `every` for all, as a host list
 * that is cut short if it is long. NULL if there are none. Free it.
 */
char *job_list_nodes(const struct job *job, bool (*applies)(const struct lane *lane), bool every);

#endif
