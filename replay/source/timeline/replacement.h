/* Writing timelines where they were read, so that a node's new file replaces its old one and its tails. */
#ifndef EARVIZ_REPLACEMENT_H
#define EARVIZ_REPLACEMENT_H

#include "replay/base/os/staging.h"
#include "replay/model/view.h"

/* Set the first four fields and leave the rest zero. */
struct replacement {
    const struct selection *selection;
    struct staging *staging;
    struct reporter *reporter;
    int64_t started_ms;               /* before the timelines were read */
    size_t files, tails;              /* that will be replaced */
    ARRAY(struct original) originals; /* by node_path, while planning */
};

/* Refuses if writing the view under `prefix` would lose anything. The staging removes the replaced tails. */
MUST_CHECK bool replacement_plan(struct replacement *plan, const struct view *view, const char *prefix,
                                 struct error *error);

#endif
