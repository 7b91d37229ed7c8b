/* The check of whether EARL will load the plug-in, by the user's list or the site's. */
#include "replay/command/doctor/checks.h"

#include "common/setting.h"
#include "replay/base/os/file.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

enum { EARL_MAX_PLUGINS = 8, MAX_CONF_BYTES = 16 << 20, MAX_CONF_FILES = 64 };

#define PLUGIN_NAME "earviz.so"
#define USER_LIST "EAR_REPORT_ADD"
#define SITE_LIST "EARLReportPlugins"

/* What EAR's ear.conf says. */
struct site_plugins {
    char *list;       /* NULL if no file that could be read sets it */
    char *unreadable; /* a file that is there but could not be read, as is usual for users; or NULL */
    unsigned files;
};

/* NOLINTNEXTLINE(misc-no-recursion): site->files bounds it */
static void read_site_file(const char *path, struct site_plugins *site)
{
    struct buffer text = {0};
    struct error ignored;
    bool readable = ++site->files <= MAX_CONF_FILES && file_read_text(path, MAX_CONF_BYTES, &text, &ignored);
    if (!readable && !site->unreadable && (access(path, F_OK) == 0 || errno == EACCES))
        site->unreadable = text_copy(path);
    for (char *rest = readable ? text.data : NULL; rest;) {
        char key[32];
        char value[4096];
        if (sscanf(strsep(&rest, "\n"), " %31[A-Za-z] = %4095[^# \t]", key, value) != 2)
            continue;
        if (strcasecmp(key, "include") == 0) {
            read_site_file(value, site);
        } else if (strcasecmp(key, SITE_LIST) == 0) {
            free(site->list);
            site->list = text_copy(value);
        }
    }
    free(text.data);
}

/* Where EARL looks for a name first, for free(). */
static char *path_in_ear(const char *name)
{
    const char *ear = setting_get("EAR_INSTALL_PATH");
    return ear ? text_format("%s/lib/plugins/reports/%s", ear, name) : text_copy(name);
}

static void check_plugin_file(struct doctor *doctor, const char *listed, const char *list_name)
{
    char *in_ear = path_in_ear(listed);
    const char *path = access(in_ear, F_OK) == 0 ? in_ear : listed;
    if (access(path, R_OK) != 0)
        doctor_say(doctor, OUTCOME_FAIL, "cannot read %s: %s\nPut its absolute path in %s.", path,
                   strerror(errno), list_name);
    else if (access(path, X_OK) != 0)
        doctor_say(doctor, OUTCOME_FAIL,
                   "%s is not executable, so EAR refuses it\nRun chmod 755 on it, and keep it off file "
                   "systems mounted noexec.",
                   path);
    else if (*path != '/')
        doctor_say(doctor, OUTCOME_NOTE, "%s is found from this directory only\nPut its absolute path in %s.",
                   path, list_name);
    else
        doctor_say(doctor, OUTCOME_OK, "%s, from %s", path, list_name);
    free(in_ear);
}

struct plugin_counts {
    unsigned all, ours;
};

/* Counts the entries of a list, which may be NULL, and checks the first that names our plug-in. */
static void check_list(struct doctor *doctor, const char *list, const char *list_name,
                       struct plugin_counts *counts)
{
    char *copy = text_copy(list ? list : "");
    for (char *rest = copy; rest;) {
        const char *entry = strsep(&rest, ":");
        counts->all += *entry != '\0';
        if (strcmp(file_base_name(entry), PLUGIN_NAME) == 0 && ++counts->ours == 1)
            check_plugin_file(doctor, entry, list_name);
    }
    free(copy);
}

static void explain_unlisted(struct doctor *doctor, const struct site_plugins *site)
{
    const char *prefixed = getenv("SLURM_" USER_LIST);
    if (prefixed && strstr(prefixed, PLUGIN_NAME))
        doctor_say(doctor, OUTCOME_FAIL,
                   "EAR ignores SLURM_" USER_LIST " because " USER_LIST
                   " is set\nList all plug-ins in " USER_LIST ", separated by colons.");
    else if (site->unreadable)
        doctor_say(doctor, OUTCOME_WARN,
                   USER_LIST " does not list " PLUGIN_NAME ", and the site's list in %s cannot be read\n"
                             "Run 'module load eas-tools', unless the site has the plug-in in " SITE_LIST ".",
                   site->unreadable);
    else
        doctor_say(doctor, OUTCOME_FAIL,
                   USER_LIST " does not list " PLUGIN_NAME "%s\n"
                             "Run 'module load eas-tools' after any line that sets that variable.%s",
                   site->files > 0 ? ", nor does the site's " SITE_LIST : "",
                   site->files > 0 ? ""
                                   : "\nIf the site has it in " SITE_LIST
                                     ", load EAR's module to set EAR_ETC.");
}

void doctor_check_plugin(struct doctor *doctor)
{
    struct site_plugins site = {0};
    const char *etc = setting_get("EAR_ETC");
    char *conf = etc ? file_join(etc, "ear/ear.conf") : NULL;
    if (conf)
        read_site_file(conf, &site);
    /* --ear-user-db adds csv_ts.so. */
    struct plugin_counts counts = {.all = setting_get("EAR_USER_DB_PATHNAME") != NULL};
    check_list(doctor, site.list, SITE_LIST, &counts);
    /* For EAR, even an empty variable hides its forms with a prefix. */
    check_list(doctor, getenv(USER_LIST) ? getenv(USER_LIST) : setting_get(USER_LIST), USER_LIST, &counts);
    if (counts.ours == 0)
        explain_unlisted(doctor, &site);
    if (counts.ours > 1)
        doctor_say(doctor, OUTCOME_NOTE,
                   "it is listed %u times, and EARL will call each\nList it once, in " USER_LIST
                   " or in " SITE_LIST ".",
                   counts.ours);
    if (counts.all > EARL_MAX_PLUGINS)
        doctor_say(doctor, OUTCOME_FAIL,
                   "%u plug-ins are listed, and EARL has room for %d with the site's own\nShorten " USER_LIST
                   ".",
                   counts.all, EARL_MAX_PLUGINS);
    free(conf);
    free(site.list);
    free(site.unreadable);
}
