/* Gives a Darshan log to the step that did its I/O. */
#ifndef EARVIZ_JOINED_LOG_H
#define EARVIZ_JOINED_LOG_H

#include "replay/model/view.h"
#include "replay/source/system/darshan.h"

struct joined_log {
    struct darshan log;
    const struct step *step; /* NULL if no records go with it */
};

/* Joins the log to a step of the job that it names, unless the step that it has shares more of its time. */
void joined_log_offer(struct joined_log *joined, const struct job *job);

/* Joins the log to a step of a job that it does not name, with a warning. */
void joined_log_force(struct joined_log *joined, const struct job *job, struct reporter *reporter);

#endif
