/* Which build of EAR a library is. EAR installs no header with its structs, so their sizes are measured. */
#ifndef EARVIZ_EAR_HOST_H
#define EARVIZ_EAR_HOST_H

#include "common/error.h"

#include <stddef.h>

/* EAR's build options that move fields. */
enum { EAR_WITH_GPUS = 1, EAR_WITH_WORKFLOWS = 2 };

/* The builds of EAR that lay their structs out alike. */
struct ear_build {
    const char *layout;
    unsigned release; /* the first with this layout, as 10 * major + minor */
    unsigned options;
    size_t signature_bytes, loop_bytes, application_bytes;
};

extern const struct ear_build ear_builds[];
extern const size_t ear_build_count;

/* The build of a layout's name, in any letter case, or NULL. */
const struct ear_build *ear_build_by_layout(const char *layout);

/* What a loaded libear shows of itself. */
struct ear_host {
    size_t signature_bytes, loop_bytes, application_bytes; /* 0 where it lacks the function to measure */
    char version[64];                                      /* coarse: 6.0 to 6.3 say 6.0. May be empty */
};

/* `library` is a handle for dlsym. This calls libear's copy functions, which need no set-up. */
void ear_host_measure(struct ear_host *host, void *library);

/* NULL unless the sizes are those of exactly one known build and the version agrees. */
MUST_CHECK const struct ear_build *ear_host_identify(const struct ear_host *host, struct error *error);

/* Whether a layout that the user forces has the sizes that were measured, as far as any were. */
MUST_CHECK bool ear_host_check_forced(const struct ear_host *host, const char *layout, size_t loop_bytes,
                                      size_t application_bytes, struct error *error);

#define EAR_LAYOUT_ADVICE                                                                               \
    "Use a newer earviz, or set EARVIZ_LAYOUT to a file with this build's offsets (see recording.md). " \
    "Another build's layout would give wrong values."

/* The function of that name, or NULL. Cast it to its real type. */
typedef void ear_function(void);
ear_function *ear_host_function(void *library, const char *name);

#endif
