#include "common/ear_host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

enum { GPUS = EAR_WITH_GPUS, WORKFLOWS = EAR_WITH_WORKFLOWS, PROBE_BYTES = 64 << 10, PROBE_MARK = 0xA5 };

/* No two have the same three sizes. 5.0 and 5.1 without workflows are laid out as 4.3. */
const struct ear_build ear_builds[] = {
    {"v4.3-gpu", 43, GPUS, 552, 856, 2056},
    {"v4.3-nogpu", 43, 0, 224, 528, 1728},
    {"v5.0-gpu", 50, GPUS | WORKFLOWS, 616, 928, 2128},
    {"v5.0-nogpu", 50, WORKFLOWS, 224, 536, 1736},
    {"v5.1-gpu", 51, GPUS | WORKFLOWS, 784, 1096, 2296},
    {"v5.1-nogpu", 51, WORKFLOWS, 264, 576, 1776},
    {"v5.2-gpu", 52, GPUS | WORKFLOWS, 792, 1104, 2304},
    {"v5.2-nogpu", 52, WORKFLOWS, 272, 584, 1784},
    {"v5.2-gpu-nowf", 52, GPUS, 560, 864, 2064},
    {"v5.2-nogpu-nowf", 52, 0, 232, 536, 1736},
    {"v6-gpu", 60, GPUS | WORKFLOWS, 1064, 1376, 2576},
    {"v6-nogpu", 60, WORKFLOWS, 544, 856, 2056},
    {"v6-gpu-nowf", 60, GPUS, 768, 1072, 2272},
    {"v6-nogpu-nowf", 60, 0, 440, 744, 1944},
    {"v7-gpu", 70, GPUS | WORKFLOWS, 1064, 1376, 2584},
    {"v7-nogpu", 70, WORKFLOWS, 544, 856, 2064},
    {"v7-gpu-nowf", 70, GPUS, 768, 1072, 2280},
    {"v7-nogpu-nowf", 70, 0, 440, 744, 1952},
};
const size_t ear_build_count = COUNT_OF(ear_builds);

const struct ear_build *ear_build_by_layout(const char *layout)
{
    for (size_t i = 0; i < ear_build_count; i++)
        if (strcasecmp(ear_builds[i].layout, layout) == 0)
            return &ear_builds[i];
    return NULL;
}

ear_function *ear_host_function(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    ear_function *function;
    memcpy(&function, &symbol, sizeof function);
    if (!symbol)
        dlerror(); /* or the application would take our failure for its own */
    return function;
}

static void read_version(struct ear_host *host, void *library)
{
    char text[512] = "";
    void (*version_to_str)(char *) = (void (*)(char *))ear_host_function(library, "version_to_str");
    if (version_to_str)
        version_to_str(text);
    snprintf(host->version, sizeof host->version, "%.63s", text);
}

/* Each of these functions copies one struct, so the bytes that it overwrites are the struct's size. */
static size_t copied_bytes(void *library, const char *name, unsigned char *probe)
{
    void (*copy)(void *, const void *) = (void (*)(void *, const void *))ear_host_function(library, name);
    if (!copy)
        return 0;
    memset(probe, PROBE_MARK, PROBE_BYTES);
    copy(probe, probe + PROBE_BYTES);
    size_t size = PROBE_BYTES;
    while (size > 0 && probe[size - 1] == PROBE_MARK)
        size--;
    return size;
}

void ear_host_measure(struct ear_host *host, void *library)
{
    *host = (struct ear_host){0};
    read_version(host, library);
    /* Mapped, because freeing a large block would change the thresholds of the job's allocator. */
    void *probe = mmap(NULL, 2 * PROBE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return;
    host->signature_bytes = copied_bytes(library, "signature_copy", probe);
    host->loop_bytes = copied_bytes(library, "copy_loop", probe);
    host->application_bytes = copied_bytes(library, "copy_application", probe);
    munmap(probe, 2 * PROBE_BYTES);
}

/* Sizes alone can mislead: 6.x built for one GPU measures as 5.0. */
static bool version_agrees(const struct ear_build *build, const char *version)
{
    unsigned long major = strtoul(version + strcspn(version, "0123456789"), NULL, 10);
    return major == 0 || major == build->release / 10 || (major == 5 && build->release == 43);
}

const struct ear_build *ear_host_identify(const struct ear_host *host, struct error *error)
{
    if (host->signature_bytes == 0 || host->loop_bytes == 0) {
        error_format(error, "cannot measure EAR's structs: signature_copy and copy_loop are not both there");
        return NULL;
    }
    const struct ear_build *found = NULL;
    size_t matches = 0;
    for (const struct ear_build *build = ear_builds; build < ear_builds + ear_build_count; build++) {
        if (build->signature_bytes == host->signature_bytes && build->loop_bytes == host->loop_bytes &&
            (host->application_bytes == 0 || build->application_bytes == host->application_bytes) &&
            version_agrees(build, host->version)) {
            found = build;
            matches++;
        }
    }
    /* Only the application's size or the version tells 7.x from 6.x. */
    if (matches == 1)
        return found;
    error_format(error, "unknown build of EAR (version %s; signature %zu, loop %zu, application %zu bytes)",
                 *host->version ? host->version : "not stated", host->signature_bytes, host->loop_bytes,
                 host->application_bytes);
    return NULL;
}

bool ear_host_check_forced(const struct ear_host *host, const char *layout, size_t loop_bytes,
                           size_t application_bytes, struct error *error)
{
    if ((host->loop_bytes == 0 || host->loop_bytes == loop_bytes) &&
        (host->application_bytes == 0 || host->application_bytes == application_bytes))
        return true;
    const struct ear_build *build = ear_host_identify(host, error);
    error_format(error,
                 "EARVIZ_LAYOUT=%s has loops of %zu and applications of %zu bytes, but this EAR's have %zu "
                 "and %zu. ",
                 layout, loop_bytes, application_bytes, host->loop_bytes, host->application_bytes);
    if (build)
        error_append(error, "Unset it: this EAR is recognised as %s.", build->layout);
    else
        error_append(error, EAR_LAYOUT_ADVICE);
    return false;
}
