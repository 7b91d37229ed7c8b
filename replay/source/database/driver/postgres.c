#include "replay/source/database/driver/postgres.h"

#ifndef LIBPQ_DIRECTORY
const struct driver postgres_driver = {.origin = ORIGIN_POSTGRESQL};
#else

#include "replay/base/os/cleanup.h"
#include "replay/base/quantity.h"
#include "replay/source/database/driver/client_library.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(PQcancel) F(PQclear) F(PQconnectdbParams) F(PQconninfoFree) F(PQconninfoParse) F(PQdb) \
    F(PQerrorMessage) F(PQfinish) F(PQfreeCancel) F(PQftype) F(PQgetCancel) F(PQgetResult) F(PQgetisnull) \
    F(PQgetlength) F(PQgetvalue) F(PQhost) F(PQnfields) F(PQport) F(PQresultErrorField) F(PQresultStatus) \
    F(PQsendQueryParams) F(PQsetNoticeProcessor) F(PQsetSingleRowMode) F(PQstatus) F(PQuser)
/* clang-format on */

static struct {
    FUNCTIONS(CLIENT_MEMBER)
} client;

/* The numbers of PostgreSQL's types. */
enum { OID_INFERRED = 0, OID_INT8 = 20, OID_INT2 = 21, OID_INT4 = 23, OID_TEXT = 25 };
enum { OID_FLOAT4 = 700, OID_FLOAT8 = 701, OID_CHAR = 1042, OID_VARCHAR = 1043 };
enum { BINARY_RESULTS = 1 };

/* libpq's messages have several lines. */
static bool fail(const char *message, struct error *error)
{
    *error->text = '\0';
    for (const char *word = message; *(word += strspn(word, " \t\n"));) {
        size_t length = strcspn(word, " \t\n");
        error_append(error, "%s%.*s", *error->text ? " " : "", (int)length, word);
        word += length;
    }
    return false;
}

/* Left alone, the server would go on scanning until it had a row to send. PQcancel is safe in a handler. */
static void cancel_statement(void *cancel)
{
    char ignored[256];
    /* A server that does not answer must not keep the program from ending. */
    alarm(CANCEL_TIMEOUT_S);
    client.PQcancel(cancel, ignored, sizeof ignored);
    alarm(0);
}

/* A number comes with its most significant byte first. */
static int64_t read_integer(const char *bytes, int size)
{
    uint64_t bits = size > 0 && (unsigned char)*bytes >= 128 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[i];
    return (int64_t)bits;
}

static bool read_cell(const PGresult *row, int column, struct sql_cell *cell, struct error *error)
{
    const char *bytes = client.PQgetvalue(row, 0, column);
    int size = client.PQgetlength(row, 0, column);
    Oid type = client.PQftype(row, column);
    if (size == 0 && client.PQgetisnull(row, 0, column)) {
        *cell = (struct sql_cell){.type = CELL_NULL};
    } else if (type == OID_FLOAT8) {
        *cell = (struct sql_cell){CELL_REAL, .integer = read_integer(bytes, size)};
    } else if (type == OID_INT8 || type == OID_INT4 || type == OID_INT2) {
        *cell = (struct sql_cell){CELL_INTEGER, .integer = read_integer(bytes, size)};
    } else if (type == OID_FLOAT4) {
        union {
            int32_t bits;
            float real;
        } number = {(int32_t)read_integer(bytes, size)};
        *cell = (struct sql_cell){CELL_REAL, .real = number.real};
    } else if (type == OID_TEXT || type == OID_VARCHAR || type == OID_CHAR) {
        *cell = (struct sql_cell){CELL_TEXT, .text = bytes};
    } else {
        return error_set(error, "a column has a type (number %u) that EAR's tables do not use", type);
    }
    return true;
}

static bool receive_rows(PGconn *connection, const struct statement *statement, struct error *error)
{
    struct sql_cell *cells = NULL;
    bool done = true;
    for (PGresult *result; done && (result = client.PQgetResult(connection)); client.PQclear(result)) {
        ExecStatusType status = client.PQresultStatus(result);
        if (status == PGRES_SINGLE_TUPLE && statement->receive) {
            int count = client.PQnfields(result);
            cells = cells ? cells : memory_zeroed((size_t)count, sizeof *cells);
            for (int i = 0; i < count && done; i++)
                done = read_cell(result, i, &cells[i], error);
            done = done && statement->receive(statement->context, cells, error);
        } else if (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
            const char *primary = client.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
            done = fail(primary ? primary : client.PQerrorMessage(connection), error);
        }
    }
    free(cells);
    return done;
}

static bool send_statement(PGconn *connection, const struct statement *statement)
{
    static const Oid oids[] = {[CELL_INTEGER] = OID_INT8,
                               [CELL_ID] = OID_INFERRED,
                               [CELL_REAL] = OID_FLOAT8,
                               [CELL_TEXT] = OID_TEXT};
    Oid *types = memory_zeroed(statement->parameter_count, sizeof *types);
    struct texts values = {0};
    for (size_t i = 0; i < statement->parameter_count; i++) {
        const struct sql_cell *cell = &statement->parameters[i];
        types[i] = oids[cell->type];
        *ARRAY_PUSH(&values) = cell->type == CELL_TEXT   ? text_copy(cell->text)
                               : cell->type == CELL_REAL ? text_format("%.17g", cell->real)
                               : cell->type == CELL_ID   ? text_format("%" PRId32, (int32_t)cell->integer)
                                                         : text_format("%" PRId64, cell->integer);
    }
    bool sent = client.PQsendQueryParams(connection, statement->sql, (int)values.count, types,
                                         (const char *const *)values.items, NULL, NULL, BINARY_RESULTS) &&
                client.PQsetSingleRowMode(connection);
    texts_destroy(&values);
    free(types);
    return sent;
}

static bool run_statement(void *connection, const struct statement *statement, struct error *error)
{
    struct cleanup cleanup = {.undo = cancel_statement, .context = client.PQgetCancel(connection)};
    cleanup_add(&cleanup);
    bool done = send_statement(connection, statement) ? receive_rows(connection, statement, error)
                                                      : fail(client.PQerrorMessage(connection), error);
    cleanup_remove(&cleanup);
    client.PQfreeCancel(cleanup.context);
    return done;
}

/* Whether a password may have slipped into a value that libpq's messages quote. */
static bool may_hold_password(const PQconninfoOption *option, bool is_uri)
{
    if (!option->val || strcmp(option->dispchar, "*") == 0)
        return false;
    /* USER:PASSWORD without its @HOST reads as a host and a port. */
    if (strcmp(option->keyword, "port") == 0)
        return option->val[strspn(option->val, "0123456789, ")] != '\0';
    bool is_address = strcmp(option->keyword, "host") == 0 || strcmp(option->keyword, "dbname") == 0;
    return strcasestr(option->val, "password=") || (is_uri && is_address && strchr(option->val, '@'));
}

/* libpq quotes what it cannot parse, password and all, so its own message is not passed on. */
static bool check_conninfo(const char *conninfo, struct error *error)
{
    if (!conninfo || !strpbrk(conninfo, "=:@/ "))
        return true;
    PQconninfoOption *options = client.PQconninfoParse(conninfo, NULL);
    bool valid = options != NULL;
    for (const PQconninfoOption *option = options; valid && option->keyword; option++)
        valid = !may_hold_password(option, strstr(conninfo, "://") != NULL);
    client.PQconninfoFree(options);
    return valid ||
           error_set(error, "this is not a connection string (it is not shown, for it may hold a "
                            "password); write 'host=HOST dbname=ear user=USER', 'service=NAME', "
                            "postgresql://USER@HOST/ear or mariadb://USER@HOST/EAR, with %%40 for @ and "
                            "%%2F for / in a password");
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static bool begin_reading(PGconn *connection, struct error *error)
{
    static const char *const statements[] = {
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        /* SQL_ASCII holds any bytes, and asking it for UTF-8 fails on the first name that is not. */
        ("SELECT set_config('client_encoding', CASE current_setting('server_encoding')"
         " WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END, true)"),
        /* Compiling a query with many ranges of ids takes longer than running it. */
        "SELECT set_config('jit', 'off', true) WHERE current_setting('server_version_num')::int >= 110000",
    };
    client.PQsetNoticeProcessor(connection, ignore_notice, NULL);
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (!run_statement(connection, &(struct statement){.sql = statements[i]}, error))
            return false;
    return true;
}

static PGconn *connect_with(const struct login *login)
{
    struct phrase timeout = quantity_exact(CONNECT_TIMEOUT_S);
    struct phrase idle = quantity_exact(KEEPALIVE_IDLE_S);
    struct phrase interval = quantity_exact(KEEPALIVE_INTERVAL_S);
    struct phrase port = quantity_exact(login->port);
    /* A later one wins, and a NULL value is left to libpq. */
    const char *const settings[][2] = {
        {"connect_timeout", getenv("PGCONNECT_TIMEOUT") ? NULL : timeout.text},
        {"keepalives_idle", idle.text},
        {"keepalives_interval", interval.text},
        {"fallback_application_name", "earviz-replay"},
        {"host", login->socket ? login->socket : login->host},
        {"port", login->port ? port.text : NULL},
        {"user", login->user},
        {"password", login->password},
        {"dbname", login->conninfo ? login->conninfo : login->database},
    };
    const char *keywords[COUNT_OF(settings) + 1] = {0};
    const char *values[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keywords[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    return memory_checked(client.PQconnectdbParams(keywords, values, login->conninfo != NULL));
}

static void close_connection(void *connection)
{
    client.PQfinish(connection);
}

static void *open_connection(const struct login *login, struct buffer *description, struct error *error)
{
    static const struct client_function functions[] = {FUNCTIONS(CLIENT_FUNCTION)};
    if (!client_library_load("libpq.so.5", LIBPQ_DIRECTORY, functions, COUNT_OF(functions), error) ||
        !check_conninfo(login->conninfo, error))
        return NULL;
    PGconn *connection = connect_with(login);
    if (client.PQstatus(connection) == CONNECTION_OK ? !begin_reading(connection, error)
                                                     : !fail(client.PQerrorMessage(connection), error)) {
        close_connection(connection);
        return NULL;
    }
    buffer_format(description, "database %s on %s:%s as %s", client.PQdb(connection),
                  client.PQhost(connection), client.PQport(connection), client.PQuser(connection));
    return connection;
}

const struct driver postgres_driver = {
    .origin = ORIGIN_POSTGRESQL,
    .connect = open_connection,
    .close = close_connection,
    .run = run_statement,
    .columns_sql =
        "SELECT c.relname::text, a.attname::text,"
        " EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum)::int"
        " FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid"
        " WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND c.relnamespace <> 'pg_catalog'::regnamespace"
        " AND c.relname = lower(c.relname) AND pg_table_is_visible(c.oid) AND a.attnum > 0"
        " AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')",
    .as_real = "::float8",
    .uses_hash_joins = true,
    .numbered_parameters = true,
};

#endif
