/*
 * The selected part of a dataset, as jobs, steps and lanes in a fixed order: what analyses and outputs read.
 * A view lasts until its dataset gets more records or another view of it is opened.
 */
#ifndef EARVIZ_VIEW_H
#define EARVIZ_VIEW_H

#include "replay/model/dataset.h"

/* Lanes that belong together: those of a step, or of a job. */
struct group {
    struct lane **lanes; /* by step, then node in natural order, then start */
    size_t lane_count, node_count;
    int64_t from_ms, to_ms;                     /* the lanes' span within the selected window */
    uint64_t loop_count;                        /* whatever the window, as are the sets */
    struct slotset present, nonzero;            /* over the lanes' loops */
    const char *name, *user, *account, *policy; /* of the longest lane that has one; "" where unknown */
    bool unfinished, whole_node;                /* true of any lane */
};

struct step {
    const struct job *job;
    uint32_t id;
    struct group group;
};

struct job {
    uint64_t id;
    struct group group;
    struct step *steps; /* by id, which puts batch and interactive last */
    size_t step_count;
    const char **nodes; /* group.node_count names in natural order */
    int64_t zero_ms;    /* 0 on a time axis: the job's start if a window is selected, else group.from_ms */
    unsigned origins;   /* a bit for each enum origin among the lanes */
    const struct extras *extras;
};

struct view {
    struct job *jobs; /* by id */
    size_t job_count;
    struct lane **lanes;
    size_t lane_count;
};

/* Sorts the dataset and applies a selection. False if no job is left; the error says what there is. */
MUST_CHECK bool view_open(struct view *view, struct dataset *dataset, const struct selection *selection,
                          struct error *error);
void view_close(struct view *view);

/* "69478.0", or "69478" if it has several steps. */
struct phrase job_label(const struct job *job);

/*
 * For a message: the nodes on which `applies` holds for any lane, or with `every` for all, as a host list
 * that is cut short if it is long. NULL if there are none. Free it.
 */
char *job_list_nodes(const struct job *job, bool (*applies)(const struct lane *lane), bool every);

#endif
