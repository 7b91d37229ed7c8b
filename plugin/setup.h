/* What the plug-in finds out once, in report_init: where to record, and which part of which EAR calls. */
#ifndef EARVIZ_SETUP_H
#define EARVIZ_SETUP_H

#include "common/site_prefix.h"
#include "plugin/extract.h"

#include <limits.h>

struct setup {
    char given_prefix[PATH_MAX];
    char prefix[PATH_MAX]; /* absolute, since the job may change its directory */
    bool uses_site;        /* the prefix is the site's, as `site` has it */
    struct site_prefix site;
    bool forced;    /* the user named the layout */
    bool in_daemon; /* the caller is eard, not EARL */
    char host_name[TEXT_MAX_BYTES + 1];
    struct ear_host host;
};

/* Fills `setup` and readies the extractor, if a prefix is set. `caller` is an address within the library that
 * called us. */
MUST_CHECK bool setup_read(struct setup *setup, struct extractor *extractor, const void *caller,
                           struct error *error);

#endif
