#include "replay/analysis/thresholds.h"

#include "common/annotate.h"

#include <float.h>
#include <string.h>

void thresholds_read(struct thresholds *thresholds, const struct facts *section)
{
    static const char prefix[] = "sensor.highest.";
#define X(name, key) thresholds->name = facts_number_named(section, key);
    THRESHOLDS(X)
#undef X
    for (size_t slot = 0; slot < COUNT_OF(thresholds->highest); slot++)
        thresholds->highest[slot] = DBL_MAX;
    for (const struct fact *fact = section->items; fact && fact < section->items + section->count; fact++) {
        const struct metric *metric = strncmp(fact->name, prefix, strlen(prefix)) == 0
                                          ? catalogue_by_name(fact->name + strlen(prefix))
                                          : NULL;
        if (metric && fact->number > 0)
            thresholds->highest[metric->slot] = fact->number;
    }
}

struct value_range thresholds_possible(const struct thresholds *thresholds, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    if (!thresholds)
        return (struct value_range){-DBL_MAX, DBL_MAX};
    return (struct value_range){metric->scope == SCOPE_EXTRA ? -DBL_MAX : 0,
                                thresholds->highest[metric->slot]};
}
