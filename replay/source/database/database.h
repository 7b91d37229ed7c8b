/* A read-only connection to EAR's PostgreSQL database. For the main thread. */
#ifndef EARVIZ_DATABASE_H
#define EARVIZ_DATABASE_H

#include "replay/source/database/query.h"
#include "replay/source/source.h"

/*
 * Connects to the request's database, else to EARVIZ_DB, else to what a readable $EAR_ETC/ear/ear.conf names.
 * *database is NULL unless the result is SOURCE_READY. No message holds a password. While it is open, a
 * signal that ends the program cancels the running query.
 */
MUST_CHECK enum source_status database_open(const struct source_request *request, struct database **database,
                                            struct error *error);
void database_close(struct database *database);

#endif
