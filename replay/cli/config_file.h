/* Reads the configuration: the defaults, with the site's file and then the user's laid over them. */
#ifndef EARVIZ_CONFIG_FILE_H
#define EARVIZ_CONFIG_FILE_H

#include "replay/cli/config.h"

/* `path` may be NULL. Destroy the configuration whether or not this succeeds. */
MUST_CHECK bool config_load(struct config *config, const char *path, struct reporter *reporter,
                            struct error *error);

/* Where the site's file is looked for unless EARVIZ_SITE_CONFIG is set: under the install prefix. For free().
 */
NEVER_NULL char *config_installed_path(void);

#endif
