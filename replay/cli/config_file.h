/* Reads the configuration: the defaults, with the user's file laid over them. */
#ifndef EARVIZ_CONFIG_FILE_H
#define EARVIZ_CONFIG_FILE_H

#include "replay/cli/config.h"

/* `path` may be NULL. Destroy the configuration whether or not this succeeds. */
MUST_CHECK bool config_load(struct config *config, const char *path, struct reporter *reporter,
                            struct error *error);

#endif
