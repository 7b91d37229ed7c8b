/* A read-only connection to EAR's PostgreSQL database. For the main thread. */
#ifndef EARVIZ_SOURCE_DATABASE_H
#define EARVIZ_SOURCE_DATABASE_H

#include "common/error.h"
#include "replay/base/reporter.h"

struct database;

enum database_status {
    DATABASE_OPEN,
    DATABASE_NONE,   /* none is configured; the error says where one was looked for */
    DATABASE_FAILED, /* one is, but it cannot be reached or is not EAR's */
};

/*
 * Connects to `conninfo` (--db), else to EARVIZ_DB, else to what a readable $EAR_ETC/ear/ear.conf names.
 * *database is NULL unless the result is DATABASE_OPEN. No message holds a password. While it is open, a
 * signal that ends the program cancels the running query.
 */
MUST_CHECK enum database_status database_open(const char *conninfo, struct reporter *reporter,
                                              struct database **database, struct error *error);
void database_close(struct database *database);

/* For people: "database ear on db1:5432 as ear_commands (from EARVIZ_DB)". It lasts as the connection does.
 */
const char *database_describe(const struct database *database);

/* For people: "EAR 5 schema, no GPU tables, loops has no index on job_id". It lasts likewise. */
const char *database_describe_schema(const struct database *database);

#endif
