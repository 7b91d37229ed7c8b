/* A read-only connection to EAR's database, on any server. For the main thread. */
#ifndef EARVIZ_DATABASE_H
#define EARVIZ_DATABASE_H

#include "replay/source/database/query.h"

/* Connects as logins.h says. *database is NULL unless the result is SOURCE_READY. No message holds a
 * password. */
MUST_CHECK enum source_status database_open(const struct source_request *request, struct database **database,
                                            struct error *error);
void database_close(struct database *database);

#endif
