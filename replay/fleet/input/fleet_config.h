/* What the section "fleet" of the configuration sets. */
#ifndef EARVIZ_FLEET_CONFIG_H
#define EARVIZ_FLEET_CONFIG_H

#include "replay/fleet/fleet.h"

#include <cJSON.h>

/*
 * Reads and checks the feature set of this name, or the configured one for NULL. `path` is the
 * configuration's, or NULL. The set's strings last as the section does. Destroy it whether or not this
 * succeeds.
 */
MUST_CHECK bool fleet_config_features(const cJSON *section, const char *path, const char *name,
                                      struct feature_set *set, struct error *error);

double fleet_config_number(const cJSON *section, const char *key);

/* For so many jobs. The section gives the sizes that are 0 in `asked`. */
struct fleet_settings fleet_config_settings(const cJSON *section, struct hdbscan_settings asked, size_t jobs);

#endif
