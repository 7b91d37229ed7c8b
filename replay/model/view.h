/*
 * The selected part of a dataset, as jobs, steps and lanes in a fixed order: what analyses and outputs read.
 * A view lasts until its dataset gets more records or another view of it is opened.
 */
#ifndef EARVIZ_VIEW_H
#define EARVIZ_VIEW_H

#include "replay/model/dataset.h"
#include "replay/model/job/job.h"

struct view {
    struct job *jobs; /* by id, and by time where an id was used again */
    size_t job_count;
    struct lane **lanes; /* the selected ones, job after job */
    size_t lane_count;
    struct lane **by_node;           /* what the jobs' on_node point into */
    ARRAY(struct lane *) lane_parts; /* of lanes that served several jobs with one id */
    struct tenancies tenancies;
    char *selection; /* as selection_describe puts it */
};

/* Sorts the dataset and applies a selection. False if no job is left; the error says what there is. */
MUST_CHECK bool view_open(struct view *view, struct dataset *dataset, const struct selection *selection,
                          struct error *error);
void view_close(struct view *view);

/* Lets the view's jobs divide their nodes with a job of another view, which must last as long. */
void view_add_neighbour(struct view *view, struct dataset *dataset, const struct job *other);

#endif
