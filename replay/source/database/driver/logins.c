#include "replay/source/database/driver/logins.h"

#include "common/setting.h"
#include "replay/source/database/driver/mariadb.h"
#include "replay/source/database/driver/postgres.h"
#include "replay/source/ear_conf.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

enum { MARIADB_PORT = 3306, MAX_PORT = 65535, MAX_TIMEOUT_S = 1000000 };

/* A copy that lasts as the logins do. NULL stays NULL. */
static char *keep(struct logins *logins, const char *text)
{
    return text ? *ARRAY_PUSH(&logins->texts) = text_copy(text) : NULL;
}

static bool read_number(const char *text, unsigned most, unsigned *number)
{
    uint64_t value;
    bool valid = text_to_natural(text, &value) && value > 0 && value <= most;
    *number = valid ? (unsigned)value : 0;
    return valid;
}

/* Undoes the escapes of a part of a URL in place, and sets the field unless the part is missing or empty. */
static bool read_part(char *part, const char **field)
{
    if (!part || !*part)
        return true;
    char *out = part;
    for (const char *in = part; *in; in++, out++) {
        bool escaped = *in == '%';
        if (escaped && !(isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])))
            return false;
        *out = (char)(escaped ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        if (!*out)
            return false;
        in += escaped ? 2 : 0;
    }
    *out = '\0';
    *field = part;
    return true;
}

static bool read_setting(char *value, struct login *login)
{
    const char *key = strsep(&value, "=");
    if (!value)
        return false;
    if (strcmp(key, "connect_timeout") == 0)
        return read_number(value, MAX_TIMEOUT_S, &login->connect_timeout_s);
    if (strcmp(key, "read_timeout") == 0)
        return read_number(value, MAX_TIMEOUT_S, &login->read_timeout_s);
    const char **field = strcmp(key, "socket") == 0     ? &login->socket
                         : strcmp(key, "user") == 0     ? &login->user
                         : strcmp(key, "password") == 0 ? &login->password
                                                        : NULL;
    return field && read_part(value, field);
}

/* HOST[:PORT], where an IPv6 address stands in brackets. */
static bool read_address(char *rest, struct login *login)
{
    bool bracketed = *rest == '[';
    rest += bracketed;
    char *host = strsep(&rest, bracketed ? "]" : ":");
    if (bracketed && (!rest || (*rest && *rest != ':')))
        return false;
    if (bracketed)
        rest = *rest ? rest + 1 : NULL;
    login->needs_tcp = rest != NULL;
    return read_part(host, &login->host) && (!rest || read_number(rest, MAX_PORT, &login->port));
}

/* Messages quote these values, so they must not be the rest of a password that lacks its escapes. */
static bool may_hold_password(const struct login *login)
{
    const char *const quoted[] = {login->host, login->database, login->user, login->socket};
    for (size_t i = 0; i < COUNT_OF(quoted); i++)
        if (quoted[i] && (strcasestr(quoted[i], "password=") || (i < 2 && strpbrk(quoted[i], "@= "))))
            return true;
    return false;
}

/* What follows the scheme: //[USER[:PASSWORD]@][HOST[:PORT]][/NAME][?KEY=VALUE&...] */
static bool read_url(char *rest, struct login *login)
{
    if (strncmp(rest, "//", 2) != 0)
        return false;
    rest += 2;
    char *name = strsep(&rest, "?");
    char *address = strsep(&name, "/");
    char *password = strchr(address, '@') ? strsep(&address, "@") : NULL;
    bool valid = read_part(strsep(&password, ":"), &login->user) && read_part(password, &login->password) &&
                 read_address(address, login) && read_part(name, &login->database);
    while (valid && rest)
        valid = read_setting(strsep(&rest, "&"), login);
    return valid && !may_hold_password(login);
}

static bool add_stated(struct logins *logins, const char *text, const char *source, struct error *error)
{
    struct login *login = &logins->items[logins->count++];
    if (strncasecmp(text, "mariadb:", strlen("mariadb:")) != 0 &&
        strncasecmp(text, "mysql:", strlen("mysql:")) != 0) {
        *login = (struct login){&postgres_driver, source, .conninfo = keep(logins, text)};
        return true;
    }
    *login = (struct login){&mariadb_driver, .source = source};
    return read_url(keep(logins, strchr(text, ':') + 1), login) ||
           error_set(
               error,
               "%s is not a MariaDB URL (it is not shown, for it may hold a password); write "
               "mariadb://USER@HOST[:PORT]/NAME[?KEY=VALUE&...], with %%40 for @, %%2F for /, %%3F for ? "
               "and %%25 for %% in a password. The keys are socket, user, password, connect_timeout "
               "and read_timeout; TLS is set in ~/.my.cnf",
               source);
}

static void add_configured(struct logins *logins, const struct driver *driver, const struct ear_conf *conf,
                           unsigned port, const char *path)
{
    bool is_postgres = driver == &postgres_driver;
    /* For PostgreSQL, EAR lowers the name's case and ignores DBPort, so many files keep the template's 3306.
     */
    char *database = keep(logins, conf->database ? conf->database : "EAR");
    for (char *letter = database; is_postgres && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    /* The password and the port are not left to MariaDB's option files, which may mean another server. */
    const char *user = conf->commands_user ? conf->commands_user : conf->user;
    const char *password = conf->commands_user ? conf->commands_password : conf->password;
    struct login login = {.driver = driver,
                          .source = path,
                          .database = database,
                          .user = keep(logins, user),
                          .password = keep(logins, password || !user ? password : "")};
    if (!is_postgres)
        login.port = port ? port : MARIADB_PORT;
    else if (port != MARIADB_PORT && !getenv("PGPORT"))
        login.port = port;
    const char *const hosts[] = {conf->host, conf->second_host};
    for (size_t i = 0; i < COUNT_OF(hosts) && hosts[i]; i++) {
        struct login *added = &logins->items[logins->count++];
        *added = login;
        *(*hosts[i] == '/' ? &added->socket : &added->host) = keep(logins, hosts[i]);
    }
}

/* The report plug-ins tell the server. Where they do not, both are tried, EAR's default port deciding which
 * first. */
static bool add_all_configured(struct logins *logins, const struct ear_conf *conf, const char *path,
                               struct error *error)
{
    unsigned port = 0;
    if (conf->port && strcmp(conf->port, "0") != 0 && !read_number(conf->port, MAX_PORT, &port))
        return error_set(error, "%s: DBPort is not a number from 1 to %d", path, MAX_PORT);
    bool undecided = conf->names_mysql == conf->names_postgresql;
    bool mariadb_first = undecided ? port == 0 || port == MARIADB_PORT : conf->names_mysql;
    add_configured(logins, mariadb_first ? &mariadb_driver : &postgres_driver, conf, port, path);
    if (undecided)
        add_configured(logins, mariadb_first ? &postgres_driver : &mariadb_driver, conf, port, path);
    return true;
}

static enum source_status absent_because(const char *path, const char *why, struct error *error)
{
    error_format(error, "no database is configured: --db and EARVIZ_DB are not set, and %s %s", path, why);
    return SOURCE_ABSENT;
}

static enum source_status read_ear_conf(struct logins *logins, struct error *error)
{
    char *path = ear_conf_path();
    if (!path)
        return absent_because("EAR_ETC", "is not either, so there is no ear.conf", error);
    *ARRAY_PUSH(&logins->texts) = path;
    if (access(path, R_OK) != 0)
        return absent_because(path, errno == EACCES ? "may not be read" : "is not there", error);
    struct ear_conf conf;
    enum source_status status = SOURCE_FAILED;
    if (ear_conf_read(path, &conf, error))
        status = !conf.host ? absent_because(path, "has no line DBIp=HOST", error)
                 : add_all_configured(logins, &conf, path, error) ? SOURCE_READY
                                                                  : SOURCE_FAILED;
    ear_conf_destroy(&conf);
    return status;
}

enum source_status logins_find(struct logins *logins, const char *option, struct error *error)
{
    *logins = (struct logins){0};
    const char *text = option ? option : setting_get("EARVIZ_DB");
    if (!text)
        return read_ear_conf(logins, error);
    return add_stated(logins, text, option ? "--db" : "EARVIZ_DB", error) ? SOURCE_READY : SOURCE_FAILED;
}

void logins_destroy(struct logins *logins)
{
    texts_destroy(&logins->texts);
}
