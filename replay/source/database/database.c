#include "replay/source/database/database.h"

#include "common/setting.h"
#include "replay/source/database/ear_conf.h"
#include "replay/source/database/schema.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SETTINGS = 10 };

/* libpq's keywords and values. A later one wins, and a NULL value is left to libpq's defaults. */
struct login {
    const char *keywords[MAX_SETTINGS + 1], *values[MAX_SETTINGS + 1];
    size_t count;
    const char *source; /* who named the database */
    bool expands;       /* dbname may be a whole connection string */
};

static void login_set(struct login *login, const char *keyword, const char *value)
{
    login->keywords[login->count] = keyword;
    login->values[login->count++] = value;
}

static struct login login_from(const char *source)
{
    struct login login = {.source = source};
    login_set(&login, "connect_timeout", getenv("PGCONNECT_TIMEOUT") ? NULL : "10");
    /* A server whose machine dies in mid-query says nothing; by default it is waited for for two hours. */
    login_set(&login, "keepalives_idle", "30");
    login_set(&login, "keepalives_interval", "5");
    login_set(&login, "fallback_application_name", "earviz-replay");
    return login;
}

/* Whether a password may have slipped into a value that libpq's messages quote. */
static bool may_hold_password(const PQconninfoOption *option, bool is_uri)
{
    if (!option->val || strcmp(option->dispchar, "*") == 0)
        return false;
    bool is_address = strcmp(option->keyword, "host") == 0 || strcmp(option->keyword, "port") == 0 ||
                      strcmp(option->keyword, "dbname") == 0;
    return strcasestr(option->val, "password=") || (is_uri && is_address && strchr(option->val, '@'));
}

/* libpq quotes what it cannot parse, password and all, so its own message is not passed on. */
static bool check_conninfo(const char *conninfo, const char *source, struct error *error)
{
    if (!strpbrk(conninfo, "=:@/ "))
        return true;
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool valid = options != NULL;
    for (const PQconninfoOption *option = options; valid && option->keyword; option++)
        valid = !may_hold_password(option, strstr(conninfo, "://") != NULL);
    PQconninfoFree(options);
    return valid || error_set(error,
                              "%s is not a PostgreSQL connection string (it is not shown, for it may hold a "
                              "password); write 'host=HOST dbname=ear user=USER', 'service=NAME' or "
                              "postgresql://USER@HOST/ear, with %%40 for @ and %%2F for / in a password",
                              source);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* All queries see one snapshot, so a step that ends meanwhile is either running or finished. */
static bool begin_reading(struct database *database, struct error *error)
{
    static const char *const statements[] = {
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        /* SQL_ASCII holds any bytes, and asking it for UTF-8 fails on the first name that is not. */
        ("SELECT set_config('client_encoding', CASE current_setting('server_encoding')"
         " WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END, true)"),
        /* The lookup of GPUs looks so costly to the planner that it would compile even a small job's query.
         */
        "SELECT set_config('jit', 'off', true) WHERE current_setting('server_version_num')::int >= 110000",
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (!query_run(database, &(struct query){.task = "starting to read", .sql = statements[i]}, error))
            return false;
    return true;
}

static bool connect_with(struct database *database, const struct login *login, struct error *error)
{
    PGconn *connection = memory_checked(PQconnectdbParams(login->keywords, login->values, login->expands));
    database->connection = connection;
    if (PQstatus(connection) != CONNECTION_OK) {
        char *cause = query_message(PQerrorMessage(connection));
        error_format(error, "cannot connect to PostgreSQL (from %s): %s", login->source, cause);
        free(cause);
        return false;
    }
    database->description =
        text_format("database %s on %s:%s as %s (from %s)", PQdb(connection), PQhost(connection),
                    PQport(connection), PQuser(connection), login->source);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return begin_reading(database, error) && schema_probe(database, error);
}

static bool connect_to_string(struct database *database, const char *conninfo, const char *source,
                              struct error *error)
{
    struct login login = login_from(source);
    login.expands = true;
    login_set(&login, "dbname", conninfo);
    return check_conninfo(conninfo, source, error) && connect_with(database, &login, error);
}

static bool connect_as_configured(struct database *database, struct ear_conf *conf, const char *path,
                                  struct error *error)
{
    /* EAR lowers the name's case, and ignores DBPort, so that many files keep the template's 3306. */
    for (char *letter = conf->database; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool has_port = conf->port && strcmp(conf->port, "3306") != 0 && !getenv("PGPORT");
    struct login login = login_from(path);
    login_set(&login, "host", conf->host);
    login_set(&login, "port", has_port ? conf->port : NULL);
    login_set(&login, "dbname", conf->database ? conf->database : "ear");
    login_set(&login, "user", conf->commands_user ? conf->commands_user : conf->user);
    login_set(&login, "password", conf->commands_user ? conf->commands_password : conf->password);
    return connect_with(database, &login, error);
}

static enum source_status none_because(const char *path, const char *why, struct error *error)
{
    error_format(error, "no PostgreSQL database is configured: --db and EARVIZ_DB are not set, and %s %s",
                 path, why);
    return SOURCE_ABSENT;
}

static enum source_status connect_through_ear_conf(struct database *database, struct error *error)
{
    const char *directory = setting_get("EAR_ETC");
    if (!directory)
        return none_because("EAR_ETC", "is not either, so there is no ear.conf", error);
    char *path = text_format("%s/ear/ear.conf", directory);
    struct ear_conf conf = {0};
    enum source_status status;
    if (access(path, R_OK) != 0)
        status = none_because(path, errno == EACCES ? "may not be read" : "is not there", error);
    else if (!ear_conf_read(path, &conf, error))
        status = SOURCE_FAILED;
    else if (conf.names_mysql && !conf.names_postgresql)
        status = none_because(path, "is for MariaDB (mysql.so)", error);
    else if (!conf.host)
        status = none_because(path, "has no line DBIp=HOST", error);
    else
        status = connect_as_configured(database, &conf, path, error) ? SOURCE_READY : SOURCE_FAILED;
    ear_conf_destroy(&conf);
    free(path);
    return status;
}

enum source_status database_open(const struct source_request *request, struct database **database,
                                 struct error *error)
{
    *database = memory_zeroed(1, sizeof **database);
    (*database)->reporter = request->reporter;
    const char *source = request->database ? "--db" : "EARVIZ_DB";
    const char *conninfo = request->database ? request->database : setting_get("EARVIZ_DB");
    enum source_status status = !conninfo ? connect_through_ear_conf(*database, error)
                                : connect_to_string(*database, conninfo, source, error) ? SOURCE_READY
                                                                                        : SOURCE_FAILED;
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
    PQfinish(database->connection);
    texts_destroy(&database->columns);
    free(database->description);
    free(database->schema_description);
    free(database);
}
