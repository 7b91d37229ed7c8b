/* A fleet as JSON, for programs. docs/fleet.md lists the keys. */
#ifndef EARVIZ_FLEET_JSON_H
#define EARVIZ_FLEET_JSON_H

#include "replay/fleet/job_comparison.h"

/* The same bytes for the same jobs, wherever they came from and in whatever order. */
void fleet_write_json(const struct fleet_report *report, FILE *stream);

/* All but the jobs, in an object that stays open. */
void fleet_put_head(struct json *json, const struct fleet_report *report);

#endif
