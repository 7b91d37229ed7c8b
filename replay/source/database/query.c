#include "replay/source/database/query.h"

#include "replay/base/os/cleanup.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { BINARY_RESULTS = 1, CANCEL_TIMEOUT_S = 5, ROWS_PER_PROGRESS = 4096 };

char *query_message(const char *message)
{
    struct buffer line = {0};
    for (const char *word = message; *(word += strspn(word, " \t\n"));) {
        size_t length = strcspn(word, " \t\n");
        buffer_put(&line, line.size > 0 ? " " : "");
        buffer_append(&line, word, length);
        word += length;
    }
    return buffer_take(&line);
}

/* Left alone, the server would go on scanning until it had a row to send. PQcancel is safe in a handler. */
static void cancel_query(void *cancel)
{
    char ignored[256];
    /* A server that does not answer must not keep the program from ending. */
    alarm(CANCEL_TIMEOUT_S);
    PQcancel(cancel, ignored, sizeof ignored);
    alarm(0);
}

static bool fail(const struct database *database, const struct query *query, const PGresult *result,
                 struct error *error)
{
    const char *primary = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    char *cause = query_message(primary ? primary : PQerrorMessage(database->connection));
    error_format(error, "%s from PostgreSQL, %s, failed: %s", query->task, database->description, cause);
    free(cause);
    return false;
}

static bool receive_rows(struct database *database, const struct query *query, struct error *error)
{
    bool done = true;
    uint64_t rows = 0;
    for (PGresult *result; done && (result = PQgetResult(database->connection)); PQclear(result)) {
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_SINGLE_TUPLE)
            done = !query->receive || query->receive(query->context, result, error);
        else if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK)
            done = fail(database, query, result, error);
        if (++rows % ROWS_PER_PROGRESS == 0)
            reporter_progress(database->reporter, query->task, rows, 0);
    }
    reporter_progress(database->reporter, query->task, 1, 1);
    return done;
}

bool query_run(struct database *database, const struct query *query, struct error *error)
{
    int count = 0;
    while (count < QUERY_MAX_PARAMETERS && query->parameters[count])
        count++;
    struct cleanup cleanup = {.undo = cancel_query, .context = PQgetCancel(database->connection)};
    cleanup_add(&cleanup);
    bool sent = PQsendQueryParams(database->connection, query->sql, count, NULL, query->parameters, NULL,
                                  NULL, BINARY_RESULTS) &&
                PQsetSingleRowMode(database->connection);
    bool done = sent ? receive_rows(database, query, error) : fail(database, query, NULL, error);
    cleanup_remove(&cleanup);
    PQfreeCancel(cleanup.context);
    return done;
}

static uint64_t read_64(const char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return be64toh(value);
}

static uint32_t read_32(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

static double read_real(const char *bytes)
{
    uint64_t bits = read_64(bytes);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

int64_t cell_integer(const PGresult *row, int column)
{
    return PQgetlength(row, 0, column) == 8 ? (int64_t)read_64(PQgetvalue(row, 0, column)) : 0;
}

double cell_real(const PGresult *row, int column)
{
    return PQgetlength(row, 0, column) == 8 ? read_real(PQgetvalue(row, 0, column)) : NAN;
}

const char *cell_text(const PGresult *row, int column)
{
    return PQgetvalue(row, 0, column);
}

bool cell_is_null(const PGresult *row, int column)
{
    return PQgetisnull(row, 0, column);
}

/* An array is three words, two more for each dimension, and then each element after its length. */
size_t cell_reals(const PGresult *row, int column, double *values, size_t limit)
{
    const char *bytes = PQgetvalue(row, 0, column);
    size_t size = (size_t)PQgetlength(row, 0, column);
    size_t count = 0;
    for (size_t at = size < 4 ? size : 12 + 8 * (size_t)read_32(bytes); at + 4 <= size && count < limit;) {
        bool present = read_32(bytes + at) == 8 && at + 12 <= size;
        values[count++] = present ? read_real(bytes + at + 4) : NAN;
        at += present ? 12 : 4;
    }
    return count;
}

void parameter_add_text(struct buffer *array, const char *text, size_t length)
{
    if (array->size > 0)
        array->data[array->size - 1] = ',';
    buffer_put(array, array->size > 0 ? "\"" : "{\"");
    for (size_t i = 0; i < length; i++) {
        buffer_put(array, text[i] == '"' || text[i] == '\\' ? "\\" : "");
        buffer_append(array, &text[i], 1);
    }
    buffer_put(array, "\"}");
}

void parameter_add_id(struct buffer *array, uint32_t id)
{
    char text[16];
    parameter_add_text(array, text, (size_t)snprintf(text, sizeof text, "%" PRId32, (int32_t)id));
}

void parameter_add_host(struct buffer *array, const char *node)
{
    /* The server would refuse a parameter that is not UTF-8. */
    char *host = text_printable(node, false);
    parameter_add_text(array, host, strcspn(host, "."));
    free(host);
}

const char *parameter_array(const struct buffer *array)
{
    return array->size > 0 ? array->data : "{}";
}
