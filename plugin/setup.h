/* What the plug-in finds out once, in report_init: where to record, which EAR calls, and for which job. */
#ifndef EARVIZ_SETUP_H
#define EARVIZ_SETUP_H

#include "plugin/extract.h"

#include <limits.h>

enum { SETUP_TEXTS = 3 };

struct setup {
    char given_prefix[PATH_MAX];
    char prefix[PATH_MAX]; /* absolute, since the job may change its directory */
    bool forced;           /* the user named the layout, so records are not checked against it */
    char host_name[TEXT_MAX_BYTES + 1];
    struct ear_host host;
    struct record context;
    char texts[SETUP_TEXTS][TEXT_MAX_BYTES + 1];
};

/* Fills `setup` and readies the extractor. `caller` is an address within the library that called us. */
MUST_CHECK bool setup_read(struct setup *setup, struct extractor *extractor, const char *prefix,
                           const void *caller, struct error *error);

/* What is wrong with the struct just extracted, if the layout were the right one; NULL if nothing is. */
const char *setup_doubt(const struct setup *setup, const struct extractor *extractor, enum ear_struct which,
                        int64_t now_ms);

#define SETUP_LAYOUT_ADVICE "Set EARVIZ_LAYOUT to a layout's name or to a file of offsets: see recording.md."

#endif
