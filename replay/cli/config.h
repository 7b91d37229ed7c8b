/*
 * The configuration: ear-job-visualizer's JSON with sections of our own. The defaults are the catalogue and
 * the files in config/. A user's file is laid over them key by key, and null removes a key.
 */
#ifndef EARVIZ_CONFIG_H
#define EARVIZ_CONFIG_H

#include "common/error.h"
#include "common/extras.h"
#include "replay/base/text.h"
#include "replay/model/facts.h"
#include "replay/model/lane.h"
#include "replay/model/measure.h"

#include <cJSON.h>

struct config {
    cJSON *root;
    const char *path; /* of the user's file, or NULL */
};

/* `path` may be NULL. Destroy the configuration whether or not this succeeds. */
MUST_CHECK bool config_load(struct config *config, const char *path, struct reporter *reporter,
                            struct error *error);
void config_destroy(struct config *config);

/* The item at a dotted path such as "fleet.min_samples", or NULL. Keys of the defaults have their types. */
const cJSON *config_item(const struct config *config, const char *path);

/* Appends the numbers, flags and texts below a section, with dotted keys relative to it. */
void config_flatten(const struct config *config, const char *section, struct facts *facts);

struct interval_rule config_interval_rule(const struct config *config);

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
