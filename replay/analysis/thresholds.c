#include "replay/analysis/thresholds.h"

#include "common/annotate.h"

#include <float.h>
#include <string.h>

/* No node counts this far in a year, but a difference of counters that wrapped or were reset lies above. */
static const double HIGHEST_COUNT = 0x1p63 - 1024;

/* Unless it has a limit of its own, the first metric of each pair has that of the second. */
static const uint16_t same_limits[][2] = {
    {SLOT_DAEMON_DC_POWER, SLOT_DC_POWER},     {SLOT_DAEMON_PCK_POWER, SLOT_PCK_POWER},
    {SLOT_DAEMON_DRAM_POWER, SLOT_DRAM_POWER}, {SLOT_DC_JOB_POWER, SLOT_DC_POWER},
    {SLOT_PCK_JOB_POWER, SLOT_PCK_POWER},      {SLOT_DRAM_JOB_POWER, SLOT_DRAM_POWER}};

void thresholds_read(struct thresholds *thresholds, const struct facts *section)
{
    static const char prefix[] = "sensor.highest.";
#define X(name, key) thresholds->name = facts_number_named(section, key);
    THRESHOLDS(X)
#undef X
    for (size_t slot = 0; slot < COUNT_OF(thresholds->highest); slot++)
        thresholds->highest[slot] =
            catalogue_at((unsigned)slot)->nature == NATURE_COUNT ? HIGHEST_COUNT : FLT_MAX;
    for (const struct fact *fact = section->items; fact && fact < section->items + section->count; fact++) {
        const struct metric *metric = strncmp(fact->name, prefix, strlen(prefix)) == 0
                                          ? catalogue_by_name(fact->name + strlen(prefix))
                                          : NULL;
        if (metric && fact->number > 0)
            thresholds->highest[metric->slot] = fact->number;
    }
    for (size_t i = 0; i < COUNT_OF(same_limits); i++)
        if (thresholds->highest[same_limits[i][0]] == FLT_MAX)
            thresholds->highest[same_limits[i][0]] = thresholds->highest[same_limits[i][1]];
}

struct value_range thresholds_possible(const struct thresholds *thresholds, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    if (!thresholds)
        return (struct value_range){-FLT_MAX, FLT_MAX};
    return (struct value_range){metric->scope == SCOPE_EXTRA ? -FLT_MAX : 0,
                                thresholds->highest[metric->slot]};
}
