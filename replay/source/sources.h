/* The order in which sources are tried. */
#ifndef EARVIZ_SOURCES_H
#define EARVIZ_SOURCES_H

#include "replay/source/source.h"

/* Those that are asked for jobs that no file has, up to a NULL. */
extern const struct source *const job_sources[];

/*
 * Fills the dataset with the jobs of its selection: from timelines and CSV files, and those that are still
 * missing from the first of job_sources that answers. Finding nothing is no error. `advice` gets what was
 * tried in vain, for the message that says so.
 */
MUST_CHECK bool sources_load(const struct source_request *request, struct dataset *dataset,
                             struct buffer *advice, struct error *error);

#endif
