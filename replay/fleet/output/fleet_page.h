/* The data of a fleet's page, which web/fleet/model.js describes. */
#ifndef EARVIZ_FLEET_PAGE_H
#define EARVIZ_FLEET_PAGE_H

#include "replay/fleet/job_comparison.h"

/* The fleet's JSON with the tree, and with the jobs as columns. For free(). */
NEVER_NULL char *fleet_page_data(const struct fleet_report *report);

#endif
