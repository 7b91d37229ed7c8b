/* A job as a Paraver trace, with its labels, row names and views. docs/paraver.md describes the files. */
#ifndef EARVIZ_PARAVER_H
#define EARVIZ_PARAVER_H

#include "replay/analysis/findings/finding.h"
#include "replay/base/os/staging.h"

struct paraver_request {
    const struct job *job;
    const struct findings *findings;
    struct slotset slots; /* the slots of loops that may be written */
    const char *base;     /* the files' path without an extension */
    bool compressed;      /* .prv.gz in place of .prv */
    bool classic;         /* for tools that parse traces: one event a line, applications by their ids */
    struct staging *staging;
    struct reporter *reporter;
};

MUST_CHECK bool paraver_write(const struct paraver_request *request, struct error *error);

#endif
