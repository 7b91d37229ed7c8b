/* The checks of what the user and the site have set: the variables, the destination and the configuration. */
#include "replay/command/doctor/checks.h"

#include "common/ear_host.h"
#include "common/setting.h"
#include "common/site_prefix.h"
#include "common/timeline_name.h"
#include "replay/base/os/file.h"
#include "replay/cli/config_file.h"
#include "replay/source/inputs.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void doctor_check_variables(struct doctor *doctor)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    const char *layout = setting_get("EARVIZ_LAYOUT");
    if (prefix)
        doctor_say(doctor, OUTCOME_OK, "EARVIZ_PREFIX is %s", prefix);
    else if (setting_get("EAR_USER_DB_PATHNAME"))
        doctor_say(doctor, OUTCOME_NOTE,
                   "only EAR_USER_DB_PATHNAME is set, which srun drops unless --ear-user-db set it\nIn a job "
                   "script: export EARVIZ_PREFIX=$PWD/timelines/");
    else if (setting_site_prefix())
        doctor_say(doctor, OUTCOME_OK, "EARVIZ_SITE_PREFIX is %s; EARVIZ_OPT_OUT=1 opts out of it",
                   setting_site_prefix());
    else if (setting_get("EARVIZ_SITE_PREFIX"))
        doctor_say(doctor, OUTCOME_FAIL,
                   "EARVIZ_OPT_OUT is set, so nothing is recorded under the site's prefix\nUnset it, or set "
                   "an EARVIZ_PREFIX of your own.");
    else
        doctor_say(doctor, OUTCOME_FAIL,
                   "EARVIZ_PREFIX is not set, so the plug-in does nothing\nRun 'export "
                   "EARVIZ_PREFIX=$PWD/timelines/', or give srun --ear-user-db=PREFIX.");
    if (layout && !ear_build_by_layout(layout) && access(layout, R_OK) != 0)
        doctor_say(doctor, OUTCOME_FAIL,
                   "EARVIZ_LAYOUT=%s is neither a layout's name nor a readable file\nUnset it: the plug-in "
                   "measures EAR by itself.",
                   layout);
    else if (layout)
        doctor_say(doctor, OUTCOME_NOTE,
                   "EARVIZ_LAYOUT=%s replaces the layout that the plug-in would find\nUnset it unless the "
                   "plug-in asked for it.",
                   layout);
    static const char *const strays[] = {"JOB_ID", "STEP_ID"};
    for (size_t i = 0; i < COUNT_OF(strays); i++)
        if (getenv(strays[i]))
            doctor_say(
                doctor, OUTCOME_NOTE,
                "EAR takes %s=%s in place of SLURM_%s, and the records get that id\nUnset or rename it.",
                strays[i], getenv(strays[i]), strays[i]);
}

/* Only a real write shows a full disk or an exceeded quota. Returns 0 or errno. */
static int try_writing(const char *directory)
{
    char *path = file_join(directory, ".earviz-doctor-XXXXXX");
    int descriptor = mkstemp(path);
    int cause = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        static const char page[4096];
        unlink(path);
        errno = ENOSPC; /* the cause of a short write */
        cause = write(descriptor, page, sizeof page) == sizeof page && fsync(descriptor) == 0 ? 0 : errno;
        close(descriptor);
    }
    free(path);
    return cause;
}

static bool is_node_local(const char *directory)
{
    static const char *const places[] = {"/tmp/", "/var/tmp/", "/dev/shm/"};
    char resolved[PATH_MAX];
    char *path = text_format("%s/", realpath(directory, resolved) ? resolved : directory);
    bool local = false;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        local |= strncmp(path, places[i], strlen(places[i])) == 0;
    free(path);
    return local;
}

/* Whoever can rename in a shared directory can take other users' directories out of their sight. */
static void check_shared_directories(struct doctor *doctor, const struct site_prefix *site)
{
    for (size_t end = 1; site->text[end] && end <= site->own_from; end++) {
        if (site->text[end] != '/')
            continue;
        char *directory = text_format("%.*s", (int)end, site->text);
        struct stat status;
        if (stat(directory, &status) != 0 || status.st_uid != 0 ||
            (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
            doctor_say(doctor, OUTCOME_NOTE,
                       "%s is for all users, and one of them may be able to move the others' directories\n"
                       "Have root make and own it, with the mode 1777 if users make directories in it.",
                       directory);
        free(directory);
    }
}

/* False if the plug-in would refuse the site's prefix. */
static bool check_site_prefix(struct doctor *doctor, struct site_prefix *site)
{
    struct error error = {0};
    char path[PATH_MAX];
    if (!site_prefix_expand(site, setting_site_prefix(), time(NULL), &error)) {
        doctor_say(doctor, OUTCOME_FAIL, "%s\nTell the site, or set an EARVIZ_PREFIX of your own.",
                   error.text);
        return false;
    }
    check_shared_directories(doctor, site);
    if (!timeline_name(path, sizeof path, site->text, "NODE", 0))
        return true;
    int directory = site_prefix_open_directory(site, path, false);
    bool foreign = directory < 0 && errno == SITE_PREFIX_FOREIGN;
    if (directory >= 0)
        close(directory);
    if (foreign)
        doctor_say(doctor, OUTCOME_FAIL,
                   "cannot use %s: " SITE_PREFIX_FOREIGN_TEXT
                   "\nAsk the site to remove that, or set an EARVIZ_PREFIX of your own.",
                   site->text);
    return !foreign;
}

void doctor_check_destination(struct doctor *doctor)
{
    struct site_prefix site;
    const char *prefix =
        setting_site_prefix() && check_site_prefix(doctor, &site) ? site.text : setting_prefix();
    char path[PATH_MAX];
    if (!prefix)
        return;
    if (!timeline_name(path, sizeof path, prefix, "NODE", 0)) {
        doctor_say(doctor, OUTCOME_FAIL, "the prefix is too long for a path\nChoose a shorter one.");
        return;
    }
    /* The plug-in makes missing directories, so it is the nearest that exists that must be writable. */
    char *directory = text_format("%s%s", *path == '/' ? "/" : "./", path + (*path == '/'));
    do {
        char *slash = strrchr(directory, '/');
        slash[slash == directory] = '\0';
    } while (access(directory, F_OK) != 0 && errno == ENOENT && strchr(directory, '/'));
    int cause = try_writing(directory);
    struct inputs found = {0};
    (setting_site_prefix() ? inputs_add_site : inputs_add_recorded)(&found, NULL);
    if (cause != 0)
        doctor_say(doctor, OUTCOME_FAIL,
                   "cannot write in %s: %s\nChoose a prefix where you may write and have quota left.",
                   directory, strerror(cause));
    else
        doctor_say(doctor, OUTCOME_OK, "%.*sJOB" TIMELINE_SUFFIX " can be written; %zu timeline%s there now",
                   (int)(strlen(path) - strlen("0" TIMELINE_SUFFIX)), path, found.timelines.count,
                   text_plural(found.timelines.count));
    if (cause == 0 && is_node_local(directory))
        doctor_say(doctor, OUTCOME_NOTE,
                   "%s is usually each node's own, so the files would stay on the nodes\nChoose a prefix on "
                   "a shared file system.",
                   directory);
    inputs_destroy(&found);
    free(directory);
}

void doctor_check_config(struct doctor *doctor)
{
    const struct config *config = &doctor->session->config;
    char *installed = config_installed_path();
    if (!config->files[CONFIG_SITE].path)
        doctor_say(doctor, OUTCOME_OK, "the site's values are the built-in ones, as %s %s",
                   setting_get("EARVIZ_SITE_CONFIG") ? "EARVIZ_SITE_CONFIG is" : "there is no",
                   setting_get("EARVIZ_SITE_CONFIG") ? "none" : installed);
    free(installed);
    for (enum config_layer layer = 0; layer < CONFIG_LAYERS; layer++) {
        char *origin = config->files[layer].path ? config_describe_file(config, layer) : NULL;
        if (origin)
            doctor_say(doctor, OUTCOME_OK, "%s", origin);
        free(origin);
    }
}
