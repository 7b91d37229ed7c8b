/* How a job stands at this moment: which nodes report, and what they draw. */
#ifndef EARVIZ_JOB_STATUS_H
#define EARVIZ_JOB_STATUS_H

#include "replay/model/view.h"

struct job_status {
    enum {
        JOB_RUNNING,
        JOB_SILENT,   /* an end is missing, but no node reports */
        JOB_FINISHED, /* all that began has ended; another step may yet begin */
    } state;
    int64_t newest_ms;  /* of the last record or end */
    int64_t overdue_ms; /* after which it is running no longer, if no record comes */
    size_t reporting;   /* nodes; in a silent job, those that did so until the last */
    size_t quiet;       /* nodes without an end whose silence the interval rule would call a gap */
    char *quiet_nodes;  /* their host list, or NULL; free it */
    double power_w;     /* of the reporting nodes' last samples, each GPU counted once; NaN if unknown */
};

void job_status_compute(struct job_status *status, const struct job *job, int64_t now_ms);

#endif
