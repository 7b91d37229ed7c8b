/* The columns of a row, and how each is read. */
#ifndef EARVIZ_CSV_COLUMNS_H
#define EARVIZ_CSV_COLUMNS_H

#include "common/slotset.h"
#include "replay/model/ear_columns.h"

enum csv_reading {
    READ_NOTHING, /* or not as a slot */
    READ_REAL,
    READ_WHOLE,
    READ_TEXT,
    READ_UNKNOWN, /* becomes an extra once it shows a number */
    READ_SURPLUS, /* of a device that has no slot, so it must be 0 */
};

struct csv_column {
    uint16_t id; /* as in ear_columns.h */
    uint8_t reading;
    const char *name; /* as the header has it, or NULL without one */
};

struct csv_layout {
    enum record_kind kind;
    bool guessed;           /* no header says so, so rows must look just as EAR writes them */
    bool blank_job_type;    /* only for rows whose JOB_TYPE is blank */
    bool old;               /* the header is from before EAR 4.2; see csv_old.h */
    int16_t at[COLUMN_END]; /* the position of each column, or -1 */
    struct slotset numbers; /* the slots of the READ_REAL and READ_WHOLE columns */
    size_t count;
    struct csv_column columns[];
};

/* A column's name as EAR would spell it, without what spreadsheets and people add. Returns `plain`. */
const char *csv_plain_name(const char *name, char plain[COLUMN_NAME_BYTES]);

static inline bool csv_layout_has(const struct csv_layout *layout, unsigned column)
{
    return layout->at[column] >= 0;
}

#endif
