#include "common/setting.h"

#include "common/annotate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *setting_get(const char *name)
{
    static const char *const prefixes[] = {"", "SCHED_", "SLURM_", "OAR_", "PBS_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char full[128];
        snprintf(full, sizeof full, "%s%s", prefixes[i], name);
        const char *value = getenv(full);
        if (value && *value)
            return value;
    }
    return NULL;
}

bool setting_is_on(const char *name)
{
    const char *value = setting_get(name);
    return value && strcmp(value, "0") != 0;
}

const char *setting_prefix(void)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    return prefix ? prefix : setting_get("EAR_USER_DB_PATHNAME");
}

const char *setting_site_prefix(void)
{
    return setting_prefix() || setting_is_on("EARVIZ_OPT_OUT") ? NULL : setting_get("EARVIZ_SITE_PREFIX");
}
