/* The source that runs EAR's eacct: the only route for ordinary users, and to a MariaDB database. */
#ifndef EARVIZ_SOURCE_EACCT_H
#define EARVIZ_SOURCE_EACCT_H

#include "replay/model/dataset.h"

/*
 * Has `program` write a job's loops, applications and events to private files, and reads them. With `keep`
 * they are copied to the working directory. Finding nothing is no error; `said` then gets what eacct printed.
 */
MUST_CHECK bool eacct_load(const char *program, const struct job_spec *spec, bool keep,
                           struct dataset *dataset, struct buffer *said, struct error *error);

#endif
