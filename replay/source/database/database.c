#include "replay/source/database/database.h"

#include "replay/source/database/schema.h"

static void disconnect(struct database *database)
{
    for (size_t i = 0; i < COUNT_OF(database->connections); i++) {
        if (database->connections[i])
            database->login->driver->close(database->connections[i]);
        database->connections[i] = NULL;
    }
    schema_clear(database);
    free(database->description);
    database->description = NULL;
}

static bool connect_as(struct database *database, const struct login *login, struct error *error)
{
    database->login = login;
    struct buffer description = {0};
    if (login->driver->connect)
        database->connections[0] = login->driver->connect(login, &description, error);
    else
        error_format(error, "this earviz was built without its client library; see docs/administration.md");
    buffer_format(&description, " (from %s)", login->source);
    database->description = description.data;
    if (!database->connections[0])
        return error_set(error, "cannot connect to %s (from %s): %s", database_server(database),
                         login->source, error->text);
    return schema_probe(database, error);
}

static bool connect_to_first(struct database *database, struct error *error)
{
    struct error failures = {0};
    for (size_t i = 0; i < database->logins.count; i++) {
        struct error cause = {0};
        if (connect_as(database, &database->logins.items[i], &cause)) {
            /* EAR's second host is a copy, which may lack what was stored while it was down. */
            if (i > 0 && database->logins.items[i - 1].driver == database->login->driver)
                reporter_say(database->reporter, REPORT_WARNING, "using DBSecIp: %s", failures.text);
            return true;
        }
        error_append(&failures, "%s%s", i > 0 ? "\n" : "", cause.text);
        disconnect(database);
    }
    return error_set(error, "%s", failures.text);
}

enum source_status database_open(const struct source_request *request, struct database **database,
                                 struct error *error)
{
    *database = memory_zeroed(1, sizeof **database);
    (*database)->reporter = request->reporter;
    enum source_status status = logins_find(&(*database)->logins, request->database, error);
    if (status == SOURCE_READY && !connect_to_first(*database, error))
        status = SOURCE_FAILED;
    if (status != SOURCE_READY) {
        database_close(*database);
        *database = NULL;
    }
    return status;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    disconnect(database);
    logins_destroy(&database->logins);
    free(database->columns.items);
    free(database);
}
