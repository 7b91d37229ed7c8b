/*
 * The configuration: ear-job-visualizer's JSON with sections of our own. The defaults are the catalogue and
 * the files in config/. The site's file and then the user's are laid over them key by key, and null removes a
 * key.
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

enum config_layer { CONFIG_SITE, CONFIG_USER, CONFIG_LAYERS };

struct config_file {
    char *path;        /* NULL if there is none */
    struct texts keys; /* the dotted paths of the values that it gives */
};

struct config {
    cJSON *root;
    const char *path; /* of the last file that was laid over, or NULL */
    struct config_file files[CONFIG_LAYERS];
};

void config_destroy(struct config *config);

/* The item at a dotted path such as "fleet.min_samples", or NULL. Keys of the defaults have their types. */
const cJSON *config_item(const struct config *config, const char *path);

/* The file that gave the value at a dotted path, or NULL if it is a default. */
const char *config_origin(const struct config *config, const char *path);

/* Returns false. If the fault in `error` is in the site's file, which a user cannot mend, adds a way round.
 */
bool config_blame(const struct config *config, const char *file, struct error *error);

/* Says which values in force a file gave, such as "the site's FILE sets site.pue". For free(). */
NEVER_NULL char *config_describe_file(const struct config *config, enum config_layer layer);

/* Appends the numbers, flags and texts below a section, with dotted keys relative to it. */
void config_flatten(const struct config *config, const char *section, struct facts *facts);

struct interval_rule config_interval_rule(const struct config *config);

#endif
