/* The parts of the configuration that name metrics by patterns of their columns. For config.c. */
#ifndef EARVIZ_CONFIG_METRICS_H
#define EARVIZ_CONFIG_METRICS_H

#include "replay/cli/config.h"

/* Adds "runtime" and "ear2prv" as the catalogue gives them. */
void config_metrics_add_defaults(cJSON *root);

/* Removes the default metrics that the user's file defines anew, in whatever section, by naming a column. */
void config_metrics_make_way(cJSON *root, const cJSON *own);

/* The error names the key. */
MUST_CHECK bool config_metrics_check(const struct config *config, struct error *error);

#endif
