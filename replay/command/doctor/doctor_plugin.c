/* The check of whether EARL will load the plug-in, by the user's list or the site's. */
#include "replay/command/doctor/checks.h"

#include "common/setting.h"
#include "replay/base/os/file.h"
#include "replay/source/ear_conf.h"

#include <errno.h>
#include <unistd.h>

enum { EARL_MAX_PLUGINS = 8 };

#define PLUGIN_NAME "earviz.so"
#define USER_LIST "EAR_REPORT_ADD"
#define SITE_LIST "EARLReportPlugins"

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

static void explain_unlisted(struct doctor *doctor, const struct ear_conf *site, bool has_conf)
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
                   has_conf ? ", nor does the site's " SITE_LIST : "",
                   has_conf ? ""
                            : "\nIf the site has it in " SITE_LIST ", load EAR's module to set EAR_ETC.");
}

void doctor_check_plugin(struct doctor *doctor)
{
    struct ear_conf site = {0};
    char *path = ear_conf_path();
    bool has_conf = path && ear_conf_read(path, &site, &(struct error){0});
    /* --ear-user-db adds csv_ts.so. */
    struct plugin_counts counts = {.all = setting_get("EAR_USER_DB_PATHNAME") != NULL};
    check_list(doctor, site.earl_plugins, SITE_LIST, &counts);
    /* For EAR, even an empty variable hides its forms with a prefix. */
    check_list(doctor, getenv(USER_LIST) ? getenv(USER_LIST) : setting_get(USER_LIST), USER_LIST, &counts);
    if (counts.ours == 0)
        explain_unlisted(doctor, &site, has_conf);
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
    ear_conf_destroy(&site);
    free(path);
}
