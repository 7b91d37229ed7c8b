/* What differs between database servers. A driver connects and runs statements, and knows nothing of EAR. */
#ifndef EARVIZ_DRIVER_H
#define EARVIZ_DRIVER_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/model/lane.h"

enum cell_type {
    CELL_NULL,
    CELL_INTEGER,
    CELL_ID, /* a parameter for a column of unsigned 32-bit ids, which has a sign in PostgreSQL */
    CELL_REAL,
    CELL_TEXT,
};

/* A parameter, or a value of a row. */
struct sql_cell {
    enum cell_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* Called for each row as it arrives; false stops the statement. The row lasts for the call. */
typedef bool row_receiver(void *context, const struct sql_cell *row, struct error *error);

struct statement {
    const char *sql;
    const struct sql_cell *parameters;
    size_t parameter_count;
    row_receiver *receive;
    void *context;
};

enum { CONNECT_TIMEOUT_S = 10, CANCEL_TIMEOUT_S = 5, KEEPALIVE_IDLE_S = 30, KEEPALIVE_INTERVAL_S = 5 };

/* Where to connect, and as whom. A NULL text or a 0 is left to the client library and its files. */
struct login {
    const struct driver *driver;
    const char *source;   /* who named the database, for messages */
    const char *conninfo; /* a connection string of libpq's, in place of all that follows */
    const char *host, *socket, *database, *user, *password;
    unsigned port, connect_timeout_s, read_timeout_s;
    bool needs_tcp; /* even for localhost */
};

struct driver {
    enum origin origin; /* its name is the server's */

    /*
     * Starts a read-only transaction with one snapshot, and appends "database ear on db1:5432 as reader" to
     * `description`. NULL on failure. The login must outlast the connection. No message holds a password.
     */
    void *(*connect)(const struct login *login, struct buffer *description, struct error *error);
    void (*close)(void *connection);

    /* A signal that ends the program cancels it. After a failure, the connection is good only for closing. */
    bool (*run)(void *connection, const struct statement *statement, struct error *error);

    /* Lists the readable columns: the table, the column, and 1 if an index starts with it. */
    const char *columns_sql;
    const char *as_real;      /* after a column, makes it a double */
    bool uses_hash_joins;     /* unless the join is LATERAL and has an OFFSET */
    bool numbered_parameters; /* $1, $2 and so on, in place of ? */
};

#endif
