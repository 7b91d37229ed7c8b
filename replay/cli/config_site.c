#include "replay/cli/config_site.h"

#include <math.h>

bool config_site_read(const struct config *config, struct site_factors *factors, struct reporter *reporter,
                      struct error *error)
{
    const cJSON *section = config_item(config, "site");
    const cJSON *item;
    cJSON_ArrayForEach (item, section) {
        char *key = text_format("site.%s", item->string);
        const char *file = config_origin(config, key) ? config_origin(config, key) : config->path;
        free(key);
        enum site_factor factor = site_factor_by_name(item->string);
        struct site_factors overridden = {0};
        if (strcmp(item->string, "currency") == 0) {
            if (!(factors->currency = cJSON_GetStringValue(item)))
                return error_set(error, "%s: site.currency must be a string, such as \"EUR\"", file);
        } else if (factor == SITE_FACTORS) {
            reporter_say(
                reporter, REPORT_WARNING,
                "%s: the key site.%s is unknown and has no effect; the keys are pue, co2, price and currency",
                file, item->string);
        } else if (!site_factors_set(factors->given[factor] ? &overridden : factors, factor,
                                     cJSON_IsNumber(item) ? item->valuedouble : NAN, error)) {
            return error_set(error, "%s: site.%s: %s", file, item->string, error->text);
        }
    }
    return true;
}
