/* The metrics that pictures, pages and --watch show. */
#ifndef EARVIZ_MEASURES_H
#define EARVIZ_MEASURES_H

#include "replay/cli/session.h"

struct measures {
    struct measure *items;
    size_t count, capacity;
};

/* The measures in -m, each once, or else those that matter for the job. Free the items in any case. */
MUST_CHECK bool measures_choose(const struct session *session, const struct job *job,
                                struct measures *measures, struct error *error);

/* The settings of a pass over the session's data. */
struct pass_settings measures_pass_settings(const struct session *session);

bool measures_have(const struct measures *measures, const char *name);

#endif
