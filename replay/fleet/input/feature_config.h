/* The feature sets of the configuration's "fleet.feature_sets". */
#ifndef EARVIZ_FEATURE_CONFIG_H
#define EARVIZ_FEATURE_CONFIG_H

#include "replay/cli/config.h"
#include "replay/fleet/feature.h"

/*
 * Reads and checks the set of this name, or the configured one for NULL. Its strings last as the
 * configuration does. Destroy it whether or not this succeeds.
 */
MUST_CHECK bool fleet_read_features(const struct config *config, const char *name, struct feature_set *set,
                                    struct error *error);

#endif
