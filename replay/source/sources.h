/* The order in which sources are tried. */
#ifndef EARVIZ_SOURCES_H
#define EARVIZ_SOURCES_H

#include "replay/model/dataset.h"

struct source_request {
    const struct texts *paths; /* none: EARVIZ_PREFIX, then the working directory */
    const char *database;      /* --db, or NULL */
    bool keep_csv;             /* leave eacct's files in the working directory */
};

/*
 * Fills the dataset with the jobs of its selection: from timelines and CSV files, and those that are still
 * missing from PostgreSQL, else from eacct. Finding nothing is no error. `advice` gets what was tried in
 * vain, for the message that says so.
 */
MUST_CHECK bool sources_load(const struct source_request *request, struct dataset *dataset,
                             struct buffer *advice, struct error *error);

#endif
