#include "replay/cli/config_site.h"

#include <math.h>

static bool read_item(const cJSON *item, const char *file, struct site_factors *factors,
                      struct reporter *reporter, struct error *error)
{
    if (strcmp(item->string, "currency") == 0) {
        factors->currency = cJSON_GetStringValue(item);
        return factors->currency ||
               error_set(error, "%s: site.currency must be a string, such as \"EUR\"", file);
    }
    enum site_factor factor = site_factor_by_name(item->string);
    if (factor == SITE_FACTORS) {
        reporter_say(
            reporter, REPORT_WARNING,
            "%s: the key site.%s is unknown and has no effect; the keys are pue, co2, price and currency",
            file, item->string);
        return true;
    }
    struct site_factors overridden = {0};
    return site_factors_set(factors->given[factor] ? &overridden : factors, factor,
                            cJSON_IsNumber(item) ? item->valuedouble : NAN, error) ||
           error_set(error, "%s: site.%s: %s", file, item->string, error->text);
}

bool config_site_read(const struct config *config, struct site_factors *factors, struct reporter *reporter,
                      struct error *error)
{
    const cJSON *section = config_item(config, "site");
    const cJSON *item;
    cJSON_ArrayForEach (item, section) {
        char *key = text_format("site.%s", item->string);
        const char *file = config_origin(config, key) ? config_origin(config, key) : config->path;
        free(key);
        if (!read_item(item, file, factors, reporter, error))
            return config_blame(config, file, error);
    }
    return true;
}
