/* A fleet as JSON, for programs and for its page. docs/fleet.md lists the keys. */
#ifndef EARVIZ_FLEET_JSON_H
#define EARVIZ_FLEET_JSON_H

#include "replay/fleet/job_comparison.h"

/* The same bytes for the same jobs, wherever they came from and in whatever order. */
void fleet_write_json(const struct fleet_report *report, FILE *stream);

/* What the page needs: that JSON with the tree, and with the jobs as columns. For free(). */
NEVER_NULL char *fleet_page_data(const struct fleet_report *report);

#endif
