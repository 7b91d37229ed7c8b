#include "replay/source/csv/csv_damage.h"

#include "replay/base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { FILES_TO_NAME = 10 };

/* What was done, in the words before and after "3 rows". */
static const struct {
    enum report_level level;
    const char *before, *after;
} remedies[FLAW_COUNT] = {
    [FLAW_UNREADABLE] = {REPORT_DAMAGE, "skipped", " that could not be read"},
    [FLAW_CUT] = {REPORT_DAMAGE, "skipped", " cut short"},
    [FLAW_OTHER_RELEASE] = {REPORT_DAMAGE, "read", " with the columns of the EAR release of that width"},
    [FLAW_LOST_DIGITS] = {REPORT_DAMAGE, "kept", " with such rounded values; EAR's own file has them whole"},
    [FLAW_FRACTION] = {REPORT_DAMAGE, "rounded such values in", ""},
    [FLAW_OUT_OF_RANGE] = {REPORT_DAMAGE, "left such values out of", ""},
    [FLAW_TIMES_DIFFER] = {REPORT_DAMAGE, "used TIMESTAMP in", ""},
    [FLAW_BAD_TIME] = {REPORT_DAMAGE, "ignored such times in", ""},
    [FLAW_LONG_TEXT] = {REPORT_DAMAGE, "cut such text in", ""},
    [FLAW_NO_EXTRA] = {REPORT_DAMAGE, "left such columns out of", ""},
    [FLAW_TEXT_IN_EXTRA] = {REPORT_WARNING, "left such values out of", ""},
    [FLAW_SPLIT_NAME] = {REPORT_WARNING, "joined the name again in", ""},
    [FLAW_OPEN_END] = {REPORT_WARNING, "kept", " without a line ending"},
    [FLAW_NO_DATE] = {REPORT_WARNING, "timed", " as if each step began on 1 January 1970"},
    [FLAW_MISNAMED_RATES] = {REPORT_WARNING, "read GBS, IO_MBS and P.MPI in this order in", ""},
};

void csv_damage_add(struct csv_damage *damage, enum csv_flaw flaw, uint64_t line, const char *detail)
{
    if (damage->flaws[flaw].count++ > 0)
        return;
    damage->flaws[flaw].first_line = line;
    snprintf(damage->flaws[flaw].detail, CSV_DETAIL_BYTES, "%s", detail);
}

void csv_damage_clear(struct csv_damage *damage)
{
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++)
        damage->flaws[flaw].count = 0;
}

void csv_damage_report(struct csv_damage *damage, const char *path, struct reporter *reporter)
{
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++) {
        uint64_t count = damage->flaws[flaw].count;
        if (count > 0 && ++damage->totals[flaw].files > FILES_TO_NAME)
            damage->totals[flaw].untold += count;
        else if (count > 0)
            reporter_say(reporter, remedies[flaw].level, "%s, line %" PRIu64 "%s; %s %" PRIu64 " row%s%s",
                         path, damage->flaws[flaw].first_line, damage->flaws[flaw].detail,
                         remedies[flaw].before, count, text_plural(count), remedies[flaw].after);
    }
}

void csv_damage_report_rest(const struct csv_damage *damage, struct reporter *reporter)
{
    for (size_t flaw = 0; flaw < FLAW_COUNT; flaw++) {
        uint64_t count = damage->totals[flaw].untold;
        uint64_t files = damage->totals[flaw].files - FILES_TO_NAME;
        if (count > 0)
            reporter_say(reporter, remedies[flaw].level, "in %" PRIu64 " more file%s, %s %" PRIu64 " row%s%s",
                         files, text_plural(files), remedies[flaw].before, count, text_plural(count),
                         remedies[flaw].after);
    }
}
