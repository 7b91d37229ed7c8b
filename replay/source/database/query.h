/* Queries with bound parameters and streamed binary rows. For the database's own files. */
#ifndef EARVIZ_QUERY_H
#define EARVIZ_QUERY_H

#include "common/error.h"
#include "replay/base/reporter.h"
#include "replay/base/text.h"

#include <libpq-fe.h>

struct database {
    PGconn *connection;
    struct reporter *reporter;
    char *description;        /* "database ear on db1:5432 as ear_commands (from EARVIZ_DB)" */
    char *schema_description; /* "EAR 5 schema, no GPU tables, loops has no index on job_id" */
    struct texts columns;     /* "table.column", of those that may be read */
    bool loops_indexed;
};

enum { QUERY_MAX_PARAMETERS = 5 };

struct query {
    const char *task; /* for the error: "reading loops" */
    const char *sql;  /* every column must be int8, float8, text, or an array of float8 */
    const char *parameters[QUERY_MAX_PARAMETERS]; /* as text, up to the first NULL */
    /* Called for each row as it arrives; false stops the query. The row lasts for the call. */
    bool (*receive)(void *context, const PGresult *row, struct error *error);
    void *context;
};

/* After a failure, the connection is good only for closing. */
MUST_CHECK bool query_run(struct database *database, const struct query *query, struct error *error);

/* A message of libpq's on one line, for free(). */
NEVER_NULL char *query_message(const char *message);

/* The values of a row. SQL's NULL reads as 0, NaN and "". */
int64_t cell_integer(const PGresult *row, int column);
double cell_real(const PGresult *row, int column);
const char *cell_text(const PGresult *row, int column);
bool cell_is_null(const PGresult *row, int column);

/* Reads up to `limit` elements of an array of any shape, with NaN for NULL, and returns their number. */
size_t cell_reals(const PGresult *row, int column, double *values, size_t limit);

/* These append an element to an array parameter, which starts as an empty buffer. */
void parameter_add_text(struct buffer *array, const char *text, size_t length);
/* EAR keeps unsigned 32-bit ids in signed columns, where the batch step is -5. */
void parameter_add_id(struct buffer *array, uint32_t id);
/* A node without its domain, to be compared with SQL_HOST. */
void parameter_add_host(struct buffer *array, const char *node);

/* The parameter's text. It lasts until the buffer changes. */
const char *parameter_array(const struct buffer *array);

#define SQL_HOST(column) "split_part(" column ", '.', 1)"

/* The longest interval of periodic_metrics that is looked for. It bounds scans of the index on end_time. */
#define SQL_LONGEST_INTERVAL_S "3600"

#endif
