/* Queries that read the same on every server and release of EAR, with bound parameters and streamed rows. */
#ifndef EARVIZ_QUERY_H
#define EARVIZ_QUERY_H

#include "replay/base/reporter.h"
#include "replay/source/database/driver/logins.h"

/* A column that may be read. Queries name it and its table as EAR 6 does, in lower case. */
struct database_column {
    const char *table;
    char alias; /* of the table */
    const char *name;
    char *stored_table, *stored_name; /* as this database spells them */
    bool indexed;
};

struct database {
    struct logins logins;
    const struct login *login; /* the one that served */
    void *connections[2];      /* the second is opened when a query is made while another's rows arrive */
    size_t running;
    struct reporter *reporter;
    char *description; /* "database ear on db1:5432 as ear_commands (from EARVIZ_DB)" */
    ARRAY(struct database_column) columns;
};

/* "PostgreSQL" or "MariaDB". */
const char *database_server(const struct database *database);

/* NULL if it is missing. With a NULL name, any column of the table. */
const struct database_column *database_column(const struct database *database, const char *table,
                                              const char *name);

/* Set the first three fields as needed, and leave the rest zero. */
struct query {
    struct database *database;
    const char *task; /* for the error: "reading loops" */
    const struct sql_cell *arguments;
    struct buffer sql;
    ARRAY(struct sql_cell) parameters;
};

/*
 * Appends SQL. {jobs} becomes the table with its alias, "Jobs j". {j.user_id} becomes that column under the
 * name that it has here; a missing one becomes NULL, but local_id 0. ?0 to ?9 are bound to the query's
 * arguments.
 */
PRINTF_LIKE(2, 3) void query_put(struct query *query, const char *format, ...);

enum { QUERY_MAX_CHOICES = 10000 };

/*
 * Appends " AND expression IN (choices)". The receiver must still check its rows: MariaDB ignores letter
 * case, and nothing is appended for no choices, for more than QUERY_MAX_CHOICES, or for a text that is not
 * ASCII.
 */
void query_narrow(struct query *query, const char *expression, const struct sql_cell *choices, size_t count);

/* Runs the query and frees it. After a failure, the database is good only for closing. */
MUST_CHECK bool query_run(struct query *query, row_receiver *receive, void *context, struct error *error);

/* NULL reads as 0, NaN and "". */
int64_t cell_integer(struct sql_cell cell);
double cell_real(struct sql_cell cell);
const char *cell_text(struct sql_cell cell);

#define SQL_JOBS_OF_APPLICATIONS \
    "{j.job_id} = a.job_id AND j.step_id = a.step_id AND {j.local_id} = {a.local_id}"

/* The longest interval of periodic_metrics that is looked for. It bounds scans of the index on end_time. */
#define SQL_LONGEST_INTERVAL_S "3600"

#endif
