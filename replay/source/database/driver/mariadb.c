#include "replay/source/database/driver/mariadb.h"

#ifndef LIBMARIADB_DIRECTORY
const struct driver mariadb_driver = {.origin = ORIGIN_MARIADB};
#else

#include "replay/base/os/cleanup.h"
#include "replay/base/unicode.h"
#include "replay/source/database/driver/client_library.h"

#include <mysql.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(mariadb_get_infov) F(mariadb_stmt_fetch_fields) F(mysql_close) F(mysql_error) \
    F(mysql_get_socket) F(mysql_init) F(mysql_options) F(mysql_query) F(mysql_real_connect) \
    F(mysql_select_db) F(mysql_stmt_bind_param) F(mysql_stmt_bind_result) F(mysql_stmt_close) \
    F(mysql_stmt_error) F(mysql_stmt_execute) F(mysql_stmt_fetch) F(mysql_stmt_field_count) \
    F(mysql_stmt_init) F(mysql_stmt_prepare) F(mysql_thread_id)
/* clang-format on */

static struct {
    FUNCTIONS(CLIENT_MEMBER)
} client;

/* EAR's longest column has 256 characters. A byte of Latin-1 may take three as UTF-8. */
enum { TEXT_BYTES = 1024, UTF8_BYTES = 3 * TEXT_BYTES + 1 };

/*
 * Only another connection can cancel a statement, and a signal handler cannot open one. So a thread waits to
 * do that: the handler sends it a byte, and it answers by closing its end.
 */
struct mariadb_connection {
    MYSQL *mysql;
    const struct login *login;
    unsigned long id;
    pthread_t canceller;
    bool has_canceller;
    int handler_end, canceller_end;
};

/* Where the library puts a column's value. */
struct mariadb_column {
    my_bool is_null;
    unsigned long length;
    char bytes[TEXT_BYTES], text[UTF8_BYTES];
    struct sql_cell cell;
};

/*
 * The library ignores SIGPIPE for the whole program, and over TLS relies on that. It is ignored only during
 * the library's calls, so that `earviz-replay | head` ends as it does with any other source.
 */
static struct sigaction ignore_sigpipe(void)
{
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    return before;
}

static MYSQL *connect_with(const struct login *login, struct error *error)
{
    MYSQL *mysql = memory_checked(client.mysql_init(NULL));
    unsigned timeout_s = login->connect_timeout_s ? login->connect_timeout_s : CONNECT_TIMEOUT_S;
    client.mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_s);
    client.mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &login->read_timeout_s);
    client.mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    client.mysql_options(mysql, MYSQL_READ_DEFAULT_GROUP, "earviz");
    /* The library takes a socket only for localhost, and for localhost never a port. */
    unsigned protocol = login->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    if (login->socket || login->needs_tcp)
        client.mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
    if (client.mysql_real_connect(mysql, login->socket ? "localhost" : login->host, login->user,
                                  login->password, login->database, login->port, login->socket, 0))
        return mysql;
    error_format(error, "%s", client.mysql_error(mysql));
    client.mysql_close(mysql);
    return NULL;
}

static void *wait_to_cancel(void *context)
{
    const struct mariadb_connection *connection = context;
    char byte;
    MYSQL *mysql = read(connection->canceller_end, &byte, 1) == 1
                       ? connect_with(connection->login, &(struct error){0})
                       : NULL;
    if (mysql) {
        char sql[64];
        snprintf(sql, sizeof sql, "KILL QUERY %lu", connection->id);
        client.mysql_query(mysql, sql);
        client.mysql_close(mysql);
    }
    close(connection->canceller_end);
    return NULL;
}

/* Left alone, the server would go on scanning until it had a row to send. */
static void cancel_statement(void *context)
{
    const struct mariadb_connection *connection = context;
    if (send(connection->handler_end, "", 1, MSG_NOSIGNAL) == 1)
        poll(&(struct pollfd){.fd = connection->handler_end, .events = POLLIN}, 1, CANCEL_TIMEOUT_S * 1000);
}

static bool start_canceller(struct mariadb_connection *connection, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "too many files are open");
    connection->handler_end = ends[0];
    connection->canceller_end = ends[1];
    /* The thread inherits the blocked signals, so that no handler runs in it. */
    cleanup_hold();
    int cause = pthread_create(&connection->canceller, NULL, wait_to_cancel, connection);
    cleanup_release();
    /* Where threads are limited, statements run without a way to cancel them. */
    connection->has_canceller = cause == 0;
    if (cause != 0)
        close(connection->canceller_end);
    return true;
}

static enum cell_type type_of(const MYSQL_FIELD *field)
{
    if (field->type == MYSQL_TYPE_FLOAT || field->type == MYSQL_TYPE_DOUBLE ||
        field->type == MYSQL_TYPE_NEWDECIMAL)
        return CELL_REAL;
    return IS_NUM(field->type) ? CELL_INTEGER : CELL_TEXT;
}

/* Rows come in binary, which keeps all digits of a FLOAT. */
static MYSQL_BIND bind_column(const MYSQL_FIELD *field, struct mariadb_column *column)
{
    column->cell.type = type_of(field);
    MYSQL_BIND bind = {.buffer_type =
                           column->cell.type == CELL_REAL ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_LONGLONG,
                       .buffer = &column->cell.integer,
                       .is_unsigned = (my_bool)((field->flags & UNSIGNED_FLAG) != 0),
                       .is_null = &column->is_null,
                       .length = &column->length};
    if (column->cell.type == CELL_TEXT) {
        column->cell.text = column->text;
        bind.buffer_type = MYSQL_TYPE_STRING;
        bind.buffer = column->bytes;
        bind.buffer_length = TEXT_BYTES;
    }
    return bind;
}

/* Texts come as they are stored. In EAR's Latin-1 tables that is UTF-8 or not, depending on EAR's own client.
 */
static struct sql_cell read_cell(struct mariadb_column *column)
{
    if (column->is_null)
        return (struct sql_cell){.type = CELL_NULL};
    if (column->cell.type == CELL_TEXT)
        unicode_copy(column->text, UTF8_BYTES, column->bytes,
                     MIN_OF(column->length, (unsigned long)TEXT_BYTES));
    return column->cell;
}

/* The library has no words for a connection that ends among the rows. */
static bool fail(MYSQL_STMT *handle, struct error *error)
{
    const char *message = client.mysql_stmt_error(handle);
    return error_set(error, "%s", *message ? message : "Lost connection to server during query");
}

static bool receive_rows(MYSQL_STMT *handle, const struct statement *statement, struct error *error)
{
    size_t count = client.mysql_stmt_field_count(handle);
    struct mariadb_column *columns = memory_zeroed(count, sizeof *columns);
    MYSQL_BIND *binds = memory_zeroed(count, sizeof *binds);
    struct sql_cell *cells = memory_zeroed(count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        binds[i] = bind_column(client.mariadb_stmt_fetch_fields(handle) + i, &columns[i]);
    int status = client.mysql_stmt_bind_result(handle, binds) ? 1 : client.mysql_stmt_fetch(handle);
    bool done = true;
    while (done && (status == 0 || status == MYSQL_DATA_TRUNCATED)) {
        for (size_t i = 0; i < count; i++)
            cells[i] = read_cell(&columns[i]);
        done = statement->receive(statement->context, cells, error);
        status = done ? client.mysql_stmt_fetch(handle) : status;
    }
    free(cells);
    free(binds);
    free(columns);
    return done && (status == MYSQL_NO_DATA || fail(handle, error));
}

static bool send_statement(MYSQL_STMT *handle, const struct statement *statement)
{
    MYSQL_BIND *binds = memory_zeroed(statement->parameter_count, sizeof *binds);
    for (size_t i = 0; i < statement->parameter_count; i++) {
        const struct sql_cell *cell = &statement->parameters[i];
        if (cell->type == CELL_TEXT)
            binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                    .buffer = (void *)cell->text,
                                    .buffer_length = strlen(cell->text)};
        else
            binds[i] =
                (MYSQL_BIND){.buffer_type = cell->type == CELL_REAL ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_LONGLONG,
                             .buffer = (void *)&cell->integer};
    }
    bool sent = client.mysql_stmt_prepare(handle, statement->sql, strlen(statement->sql)) == 0 &&
                !client.mysql_stmt_bind_param(handle, binds) && client.mysql_stmt_execute(handle) == 0;
    free(binds);
    return sent;
}

static bool run_statement(void *context, const struct statement *statement, struct error *error)
{
    struct mariadb_connection *connection = context;
    MYSQL_STMT *handle = memory_checked(client.mysql_stmt_init(connection->mysql));
    struct sigaction on_sigpipe = ignore_sigpipe();
    struct cleanup cleanup = {.undo = cancel_statement, .context = connection};
    cleanup_add(&cleanup);
    bool done =
        send_statement(handle, statement) ? receive_rows(handle, statement, error) : fail(handle, error);
    cleanup_remove(&cleanup);
    /* Closing the statement would first read all the rows that are left. */
    if (!done)
        shutdown(client.mysql_get_socket(connection->mysql), SHUT_RDWR);
    client.mysql_stmt_close(handle);
    sigaction(SIGPIPE, &on_sigpipe, NULL);
    return done;
}

/* A server whose machine dies says nothing, and by default is waited for for two hours. */
static void keep_alive(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_S}, sizeof(int));
}

static const char *connection_text(MYSQL *mysql, enum mariadb_value which)
{
    const char *text = NULL;
    client.mariadb_get_infov(mysql, which, (void *)&text);
    return text ? text : "";
}

static bool begin_reading(MYSQL *mysql, struct error *error)
{
    static const char *const statements[] = {
        "SET NAMES utf8mb4",
        /* A limit on rows, from an option file or the server, would cut a job short in silence. */
        "SET character_set_results = NULL, sql_select_limit = 18446744073709551615, sql_big_selects = 1",
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    };
    keep_alive(client.mysql_get_socket(mysql));
    bool done =
        *connection_text(mysql, MARIADB_CONNECTION_SCHEMA) || client.mysql_select_db(mysql, "EAR") == 0;
    for (size_t i = 0; i < COUNT_OF(statements) && done; i++)
        done = client.mysql_query(mysql, statements[i]) == 0;
    return done || error_set(error, "%s", client.mysql_error(mysql));
}

static void describe(MYSQL *mysql, struct buffer *text)
{
    const char *socket = connection_text(mysql, MARIADB_CONNECTION_UNIX_SOCKET);
    buffer_format(text, "database %s on %s", connection_text(mysql, MARIADB_CONNECTION_SCHEMA), socket);
    unsigned port = 0;
    client.mariadb_get_infov(mysql, MARIADB_CONNECTION_PORT, &port);
    if (!*socket)
        buffer_format(text, "%s:%u", connection_text(mysql, MARIADB_CONNECTION_HOST), port);
    buffer_format(text, " as %s", connection_text(mysql, MARIADB_CONNECTION_USER));
}

static void close_connection(void *context)
{
    struct mariadb_connection *connection = context;
    if (connection->handler_end >= 0)
        close(connection->handler_end);
    if (connection->has_canceller)
        pthread_join(connection->canceller, NULL);
    struct sigaction on_sigpipe = ignore_sigpipe();
    client.mysql_close(connection->mysql);
    sigaction(SIGPIPE, &on_sigpipe, NULL);
    free(connection);
}

static void *connect_and_begin(const struct login *login, struct buffer *description, struct error *error)
{
    static const struct client_function functions[] = {FUNCTIONS(CLIENT_FUNCTION)};
    MYSQL *mysql =
        client_library_load("libmariadb.so.3", LIBMARIADB_DIRECTORY, functions, COUNT_OF(functions), error)
            ? connect_with(login, error)
            : NULL;
    if (!mysql)
        return NULL;
    struct mariadb_connection *connection = memory_zeroed(1, sizeof *connection);
    *connection = (struct mariadb_connection){mysql, login, client.mysql_thread_id(mysql), .handler_end = -1};
    if (!begin_reading(mysql, error) || !start_canceller(connection, error)) {
        close_connection(connection);
        return NULL;
    }
    describe(mysql, description);
    return connection;
}

static void *open_connection(const struct login *login, struct buffer *description, struct error *error)
{
    struct sigaction on_sigpipe = ignore_sigpipe();
    void *connection = connect_and_begin(login, description, error);
    sigaction(SIGPIPE, &on_sigpipe, NULL);
    return connection;
}

const struct driver mariadb_driver = {
    .origin = ORIGIN_MARIADB,
    .connect = open_connection,
    .close = close_connection,
    .run = run_statement,
    .columns_sql = "SELECT table_name, column_name, column_key <> '' FROM information_schema.columns"
                   " WHERE table_schema = database() AND privileges LIKE '%select%'",
    .as_real = " * 1e0",
};

#endif
