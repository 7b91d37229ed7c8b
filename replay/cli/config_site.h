/* The configuration's section "site": the factors for carbon and cost. */
#ifndef EARVIZ_CONFIG_SITE_H
#define EARVIZ_CONFIG_SITE_H

#include "replay/analysis/totals/carbon.h"
#include "replay/cli/config.h"

/* Adds the factors that are not given yet. The currency lasts as long as the configuration. */
MUST_CHECK bool config_site_read(const struct config *config, struct site_factors *factors,
                                 struct reporter *reporter, struct error *error);

#endif
