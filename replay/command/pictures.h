/* Composing figures, for runtime.c; commands.h declares what other commands use. */
#ifndef EARVIZ_PICTURES_H
#define EARVIZ_PICTURES_H

#include "replay/cli/session.h"

/* A picture for each measure in -m: `before`, the measure's name and `after` make its path. */
MUST_CHECK bool pictures_write_each(struct session *session, const struct job *job, const char *before,
                                    const char *after, struct error *error);

#endif
