#include "plugin/setup.h"

#include "common/setting.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLOCK_TOLERANCE_S = 3600 };

/* The first variable of each row that is set gives the value. The texts come first. */
static const struct {
    unsigned slot;
    const char *variables[3];
} context_sources[] = {
    {SLOT_CLUSTER, {"SLURM_CLUSTER_NAME"}},
    {SLOT_JOB_NAME, {"SLURM_JOB_NAME", "PBS_JOBNAME", "OAR_JOB_NAME"}},
    {SLOT_USER, {"SLURM_JOB_USER", "USER", "LOGNAME"}},
    {SLOT_ARRAY_JOB, {"SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID", "OAR_ARRAY_ID"}},
    {SLOT_ARRAY_TASK, {"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "OAR_ARRAY_INDEX"}},
    {SLOT_RESTART_COUNT, {"SLURM_RESTART_COUNT"}},
};

static bool resolve_prefix(struct setup *setup, const char *prefix, struct error *error)
{
    /* A forked child is set up anew, perhaps in another directory, and belongs with its parent. */
    if (strcmp(prefix, setup->given_prefix) == 0)
        return true;
    setup->given_prefix[0] = setup->prefix[0] = '\0';
    if (prefix[0] != '/' && !getcwd(setup->prefix, sizeof setup->prefix))
        return error_set(error, "cannot find the directory that %.1000s is relative to: %s.", prefix,
                         strerror(errno));
    size_t used = strlen(setup->prefix);
    size_t room = sizeof setup->prefix - used;
    if ((size_t)snprintf(setup->prefix + used, room, "%s%s", used > 0 ? "/" : "", prefix) >= room)
        return error_set(error, "the prefix %.200s... is too long for a path.", prefix);
    snprintf(setup->given_prefix, sizeof setup->given_prefix, "%s", prefix);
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
    if (choice) {
        ear_host_read_version(&setup->host, library);
        return force_layout(layout, choice, error);
    }
    ear_host_measure(&setup->host, library);
    const struct ear_build *build = ear_host_identify(&setup->host, error);
    if (!build)
        return error_set(error, "%s. " SETUP_LAYOUT_ADVICE, error->text);
    layout_of_build(layout, build);
    /* A build with DLB has more members before this one. */
    if (ear_host_function(library, "earl_dlb_talp_read"))
        shape_drop(&layout->shapes[STRUCT_EXTENSION], SLOT_SELECTED_MEM_FREQ);
    return true;
}

static void read_context(struct setup *setup, const struct layout *layout)
{
    struct record *context = &setup->context;
    record_clear(context);
    record_set(context, SLOT_LAYOUT, (union value){.text = layout->name});
    if (*setup->host.version)
        record_set(context, SLOT_EAR_VERSION, (union value){.text = setup->host.version});
    for (size_t row = 0; row < COUNT_OF(context_sources); row++) {
        const char *const *variables = context_sources[row].variables;
        const char *text = NULL;
        for (size_t i = 0; i < COUNT_OF(context_sources[row].variables) && variables[i] && !(text && *text);
             i++)
            text = getenv(variables[i]);
        if (text && *text && row < SETUP_TEXTS) {
            snprintf(setup->texts[row], sizeof setup->texts[row], "%s", text);
            record_set(context, context_sources[row].slot, (union value){.text = setup->texts[row]});
        } else if (text && *text >= '0' && *text <= '9') {
            record_set(context, context_sources[row].slot,
                       (union value){.natural = strtoull(text, NULL, 10)});
        }
    }
}

bool setup_read(struct setup *setup, struct extractor *extractor, const char *prefix, const void *caller,
                struct error *error)
{
    void *opened = open_caller(caller);
    void *library = opened ? opened : RTLD_DEFAULT;
    bool done =
        resolve_prefix(setup, prefix, error) && choose_layout(setup, &extractor->layout, library, error);
    extractor->locate_dcgm = (dcgm_locator *)ear_host_function(library, "dcgmi_lib_get_event_info");
    if (opened)
        dlclose(opened);
    if (gethostname(setup->host_name, TEXT_MAX_BYTES) != 0)
        setup->host_name[0] = '\0';
    read_context(setup, &extractor->layout);
    return done;
}

const char *setup_doubt(const struct setup *setup, const struct extractor *extractor, enum ear_struct which,
                        int64_t now_ms)
{
    if (setup->forced)
        return NULL;
    const struct record *record = &extractor->record;
    const char *node = extractor->lane.node;
    size_t length = strcspn(setup->host_name, ".");
    if (length > 0 && (strcspn(node, ".") != length || strncmp(node, setup->host_name, length) != 0))
        return "its node is not this host";
    if (which == STRUCT_LOOP && (extractor->second < now_ms / 1000 - CLOCK_TOLERANCE_S ||
                                 extractor->second > now_ms / 1000 + CLOCK_TOLERANCE_S))
        return "its time is far from now";
    if (record_has(record, SLOT_GPU_COUNT) && record->values[SLOT_GPU_COUNT].natural > WIDTH_GPU)
        return "its number of GPUs is impossible";
    return NULL;
}
