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

void config_destroy(struct config *config);

/* The item at a dotted path such as "fleet.min_samples", or NULL. Keys of the defaults have their types. */
const cJSON *config_item(const struct config *config, const char *path);

/* Appends the numbers, flags and texts below a section, with dotted keys relative to it. */
void config_flatten(const struct config *config, const char *section, struct facts *facts);

struct interval_rule config_interval_rule(const struct config *config);

#endif
