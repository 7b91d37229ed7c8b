#include "replay/source/ear_conf.h"

#include "common/setting.h"
#include "replay/base/os/file.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char BLANKS[] = " \t";

/* A key may also begin with MariaDB in place of DB. */
static const struct {
    const char *key;
    size_t offset;
    bool secret;
} settings[] = {
    {"DBIp", offsetof(struct ear_conf, host), false},
    {"DBSecIp", offsetof(struct ear_conf, second_host), false},
    {"DBPort", offsetof(struct ear_conf, port), false},
    {"DBDatabase", offsetof(struct ear_conf, database), false},
    {"DBCommandsUser", offsetof(struct ear_conf, commands_user), false},
    {"DBCommandsPassw", offsetof(struct ear_conf, commands_password), true},
    {"DBUser", offsetof(struct ear_conf, user), false},
    {"DBPassw", offsetof(struct ear_conf, password), true},
    {"EARLReportPlugins", offsetof(struct ear_conf, earl_plugins), false},
};

static char **field(struct ear_conf *conf, size_t setting)
{
    return (char **)((char *)conf + settings[setting].offset);
}

void ear_conf_destroy(struct ear_conf *conf)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        free(*field(conf, i));
    free(conf->unreadable);
    *conf = (struct ear_conf){0};
}

char *ear_conf_path(void)
{
    const char *directory = setting_get("EAR_ETC");
    return directory ? file_join(directory, "ear/ear.conf") : NULL;
}

/* EAR drops blanks anywhere in a value, so a login that works for EAR has none. */
static char *without_blanks(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++)
        if (!strchr(BLANKS, *in))
            *out++ = *in;
    *out = '\0';
    return text;
}

static void apply(struct ear_conf *conf, const char *key, char *value)
{
    if (strncasecmp(key, "MariaDB", strlen("MariaDB")) == 0)
        key += strlen("Maria");
    if (strcasestr(key, "ReportPlugins")) {
        value[strcspn(value, "#")] = '\0';
        conf->names_mysql |= strstr(value, "mysql.so") != NULL;
        conf->names_postgresql |= strstr(value, "psql.so") != NULL;
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (strcasecmp(key, settings[i].key) != 0)
            continue;
        /* EAR ends a value at a second '='. In a password, '#' starts no comment. */
        value[strcspn(value, settings[i].secret ? "=" : "=#")] = '\0';
        free(*field(conf, i));
        *field(conf, i) = *without_blanks(value) ? text_copy(value) : NULL;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): `files` bounds it */
static bool read_file(const char *path, struct ear_conf *conf, unsigned *files, struct error *error)
{
    if (++*files > EAR_CONF_MAX_FILES)
        return error_set(error, "%s: more than %d included files; does one include itself?", path,
                         EAR_CONF_MAX_FILES);
    struct buffer content = {0};
    bool done = file_read_text(path, EAR_CONF_MAX_BYTES, &content, error);
    if (!done && !conf->unreadable && (access(path, F_OK) == 0 || errno == EACCES))
        conf->unreadable = text_copy(path);
    char *rest = content.data;
    while (done && rest) {
        char *value = strsep(&rest, "\n");
        const char *key = without_blanks(strsep(&value, "="));
        if (!value || *key == '#')
            continue;
        if (strcasecmp(key, "include") != 0)
            apply(conf, key, value);
        else /* EAR goes on without a file that it cannot read. */
            done = read_file(without_blanks(value), conf, files, error) || *files <= EAR_CONF_MAX_FILES;
    }
    free(content.data);
    return done;
}

bool ear_conf_read(const char *path, struct ear_conf *conf, struct error *error)
{
    unsigned files = 0;
    *conf = (struct ear_conf){0};
    return read_file(path, conf, &files, error);
}
