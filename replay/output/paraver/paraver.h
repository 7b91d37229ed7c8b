/* A job as a Paraver trace, with its labels, row names and views. docs/paraver.md describes the files. */
#ifndef EARVIZ_PARAVER_H
#define EARVIZ_PARAVER_H

#include "replay/analysis/findings/finding.h"
#include "replay/base/os/staging.h"
#include "replay/output/paraver/coarse_samples.h"

struct paraver_request {
    const struct job *job;
    const struct findings *findings;
    const struct regions *regions; /* NULL: none */
    struct paraver_frame frame;
    struct app_records *app_records; /* those of the frame's application trace, or NULL */
    struct coarse_samples *coarse;   /* NULL: every sample is written */
    bool without_events;             /* leaves out EAR's events */
    struct slotset slots;            /* the slots of loops that may be written */
    const char *base;                /* the files' path without an extension */
    bool compressed;                 /* .prv.gz in place of .prv */
    bool classic; /* for tools that parse traces: one event a line, applications by their ids */
    struct staging *staging;
    struct reporter *reporter;
};

MUST_CHECK bool paraver_write(const struct paraver_request *request, struct error *error);

#endif
