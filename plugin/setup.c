#include "plugin/setup.h"

#include "common/setting.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool make_absolute(struct setup *setup, const char *prefix, struct error *error)
{
    if (prefix[0] != '/' && !getcwd(setup->prefix, sizeof setup->prefix))
        return error_set(error, "cannot find the directory that %.1000s is relative to: %s.", prefix,
                         strerror(errno));
    size_t used = strlen(setup->prefix);
    size_t room = sizeof setup->prefix - used;
    if ((size_t)snprintf(setup->prefix + used, room, "%s%s", used > 0 ? "/" : "", prefix) >= room)
        return error_set(error, "the prefix %.200s... is too long for a path.", prefix);
    return true;
}

static bool resolve_prefix(struct setup *setup, struct error *error)
{
    const char *pattern = setting_site_prefix();
    const char *given = pattern ? pattern : setting_prefix();
    if (pattern && setup->in_daemon)
        return error_set(error, "eard does not use EARVIZ_SITE_PREFIX. Give it an EARVIZ_PREFIX.");
    /* A forked child is set up anew, perhaps in another directory or month, and belongs with its parent. */
    if (strcmp(given, setup->given_prefix) == 0)
        return true;
    setup->given_prefix[0] = setup->prefix[0] = '\0';
    setup->uses_site = pattern != NULL;
    if ((pattern && !site_prefix_expand(&setup->site, pattern, time(NULL), error)) ||
        !make_absolute(setup, pattern ? setup->site.text : given, error))
        return false;
    snprintf(setup->given_prefix, sizeof setup->given_prefix, "%s", given);
    return true;
}

/* The application may have functions with the names of libear's, so the caller's own are preferred. */
static void *open_caller(const void *caller)
{
    Dl_info place;
    void *library = NULL;
    if (dladdr(caller, &place) && place.dli_fname)
        library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        dlerror();
    } else if (!ear_host_function(library, "signature_copy")) {
        dlclose(library);
        library = NULL;
    }
    return library;
}

static bool force_layout(struct layout *layout, const char *choice, struct error *error)
{
    const struct ear_build *build = ear_build_by_layout(choice);
    if (build) {
        layout_of_build(layout, build);
        return true;
    }
    if (strchr(choice, '/') || access(choice, F_OK) == 0)
        return layout_read(layout, choice, error) || error_set(error, "%s.", error->text);
    error_format(error, "EARVIZ_LAYOUT=%.200s is neither a file nor one of", choice);
    for (size_t i = 0; i < ear_build_count; i++)
        error_append(error, " %s%c", ear_builds[i].layout, i + 1 < ear_build_count ? ',' : '.');
    return false;
}

static bool choose_layout(struct setup *setup, struct layout *layout, void *library, struct error *error)
{
    const char *choice = setting_get("EARVIZ_LAYOUT");
    setup->forced = choice != NULL;
    ear_host_measure(&setup->host, library);
    if (choice)
        return force_layout(layout, choice, error) &&
               ear_host_check_forced(&setup->host, layout->name, layout->shapes[STRUCT_LOOP].size,
                                     layout->shapes[STRUCT_APPLICATION].size, error);
    const struct ear_build *build = ear_host_identify(&setup->host, error);
    if (!build)
        return error_set(error, "%s. " EAR_LAYOUT_ADVICE, error->text);
    layout_of_build(layout, build);
    /* A build with DLB has more members before this one. */
    if (ear_host_function(library, "earl_dlb_talp_read"))
        shape_drop(&layout->shapes[STRUCT_EXTENSION], SLOT_SELECTED_MEM_FREQ);
    return true;
}

/* Goes by the file that the call comes from: under EARL that is libear, whatever the program's name. */
static bool is_called_from(const char *name, const void *caller)
{
    Dl_info place;
    if (!dladdr(caller, &place) || !place.dli_fname)
        return false;
    const char *slash = strrchr(place.dli_fname, '/');
    return strcmp(slash ? slash + 1 : place.dli_fname, name) == 0;
}

bool setup_read(struct setup *setup, struct extractor *extractor, const void *caller, struct error *error)
{
    if (is_called_from("eardbd", caller))
        return error_set(error, "eardbd cannot record timelines. List earviz.so in EARDReportPlugins, not in "
                                "EARDBDReportPlugins.");
    void *opened = open_caller(caller);
    void *library = opened ? opened : RTLD_DEFAULT;
    setup->in_daemon = is_called_from("eard", caller) || ear_host_function(library, "eard_power_monitoring");
    bool done = resolve_prefix(setup, error) && choose_layout(setup, &extractor->layout, library, error);
    extractor->locate_dcgm = (dcgm_locator *)ear_host_function(library, "dcgmi_lib_get_event_info");
    extractor->describe_profiler = (profiler_describer *)ear_host_function(library, "gpuprof_get_info");
    if (opened)
        dlclose(opened);
    if (gethostname(setup->host_name, TEXT_MAX_BYTES) != 0)
        setup->host_name[0] = '\0';
    return done;
}
