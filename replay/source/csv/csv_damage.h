/* What was wrong in a file, counted by kind so that each kind takes one message. */
#ifndef EARVIZ_CSV_DAMAGE_H
#define EARVIZ_CSV_DAMAGE_H

#include "replay/base/reporter.h"

#include <stdbool.h>
#include <stddef.h>

enum csv_flaw {
    FLAW_UNREADABLE,
    FLAW_CUT,
    FLAW_OTHER_RELEASE,
    FLAW_LOST_DIGITS,
    FLAW_FRACTION,
    FLAW_OUT_OF_RANGE,
    FLAW_TIMES_DIFFER,
    FLAW_BAD_TIME,
    FLAW_LONG_TEXT,
    FLAW_NO_EXTRA,
    FLAW_TEXT_IN_EXTRA,
    FLAW_SPLIT_NAME,
    FLAW_OPEN_END,
    FLAW_NO_DATE,
    FLAW_MISNAMED_RATES,
    FLAW_SURPLUS_DEVICE, /* ends the reading */
    FLAW_COUNT,
};

enum { CSV_DETAIL_BYTES = 400 };

/* All zero bytes are none. */
struct csv_damage {
    struct {
        uint64_t count, first_line;
        char detail[CSV_DETAIL_BYTES];
    } flaws[FLAW_COUNT];

    /* Over all files so far. */
    struct {
        uint64_t files, untold;
    } totals[FLAW_COUNT];
};

/* Counts a row. `detail` goes on from its line number: ", column 5 (CPI): ..." or ": ...". */
void csv_damage_add(struct csv_damage *damage, enum csv_flaw flaw, uint64_t line, const char *detail);

/* Forgets the current file's flaws. */
void csv_damage_clear(struct csv_damage *damage);

/* Tells of the current file's flaws, unless many files had the same. */
void csv_damage_report(struct csv_damage *damage, const char *path, struct reporter *reporter);

/* Tells how much csv_damage_report left out. */
void csv_damage_report_rest(const struct csv_damage *damage, struct reporter *reporter);

#endif
