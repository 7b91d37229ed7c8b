/* The parts of the configuration that name metrics by patterns of their columns. */
#ifndef EARVIZ_CONFIG_METRICS_H
#define EARVIZ_CONFIG_METRICS_H

#include "replay/cli/config.h"

/* Adds "runtime" and "ear2prv" as the catalogue gives them. */
void config_metrics_add_defaults(cJSON *root);

/* Removes the default metrics that the user's file defines anew, in whatever section, by naming a column. */
void config_metrics_make_way(cJSON *root, const cJSON *own);

/* Removes from the user's file the entries that only name a heading, as `job_step` of older ones does. */
void config_metrics_drop_headings(const cJSON *root, cJSON *own);

/* The error names the key. */
MUST_CHECK bool config_metrics_check(const struct config *config, struct error *error);

/* The names that -m takes for one scope. */
void config_measure_names(const struct config *config, enum scope scope, struct texts *names);

/*
 * Resolves a name from -m: one of the configuration, in any letter case, or a column of the data. An unknown
 * name is a usage error that suggests the nearest. `extras` may be NULL. The measure lasts as both arguments
 * do.
 */
MUST_CHECK bool config_measure(const struct config *config, const char *name, const struct extras *extras,
                               struct measure *measure, struct error *error);

/* The slots of loops that "ear2prv.loop" lets into a trace. */
struct slotset config_trace_slots(const struct config *config, const struct extras *extras);

#endif
