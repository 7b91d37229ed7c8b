/* A job's regions, from a user's log and from what the markers wrote. docs/regions.md has both formats. */
#ifndef EARVIZ_SOURCE_MARKS_H
#define EARVIZ_SOURCE_MARKS_H

#include "replay/base/reporter.h"
#include "replay/model/job/regions.h"

/* Adds the regions of a file for --marks, which hold on all nodes. */
MUST_CHECK bool marks_read_log(struct regions *regions, const struct job *job, const char *path,
                               struct reporter *reporter, struct error *error);

/* Adds the regions in those of the markers' files that are the job's. It works around damage. */
MUST_CHECK bool marks_read_recorded(struct regions *regions, const struct job *job, const struct texts *paths,
                                    struct reporter *reporter, struct error *error);

#endif
