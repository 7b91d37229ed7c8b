/* Which of EAR's tables and columns a database has, and under which names. */
#ifndef EARVIZ_SCHEMA_H
#define EARVIZ_SCHEMA_H

#include "replay/source/database/query.h"

/* Fills the database's columns, since no table holds a version. Fails if one is missing that every release
 * has. */
MUST_CHECK bool schema_probe(struct database *database, struct error *error);
void schema_clear(struct database *database);

/* Appends, for example, "EAR 5 schema, no GPUs, loops has no index on job_id". */
void schema_describe(const struct database *database, struct buffer *text);

#endif
