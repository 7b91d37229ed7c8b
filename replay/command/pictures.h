/* Composing figures, for runtime.c and watch.c; commands.h declares what other commands use. */
#ifndef EARVIZ_PICTURES_H
#define EARVIZ_PICTURES_H

#include "replay/session.h"

struct measures {
    struct measure *items;
    size_t count, capacity;
};

/* The measures in -m, each once, or else those that matter for the job. Free the items in any case. */
MUST_CHECK bool pictures_choose_measures(const struct session *session, const struct job *job,
                                         struct measures *measures, struct error *error);

/* A picture for each measure in -m: `before`, the measure's name and `after` make its path. */
MUST_CHECK bool pictures_write_each(struct session *session, const struct job *job, const char *before,
                                    const char *after, struct error *error);

#endif
