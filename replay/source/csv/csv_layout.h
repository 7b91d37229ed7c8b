/* What the fields of a row mean: from a header, or from the widths of EAR's releases. */
#ifndef EARVIZ_CSV_LAYOUT_H
#define EARVIZ_CSV_LAYOUT_H

#include "common/error.h"
#include "common/slotset.h"
#include "replay/base/text.h"
#include "replay/model/ear_columns.h"
#include "replay/source/csv/csv_fields.h"

enum csv_reading {
    READ_NOTHING, /* or not as a slot */
    READ_REAL,
    READ_WHOLE,
    READ_TEXT,
    READ_UNKNOWN, /* becomes an extra once it shows a number */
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
    int16_t at[COLUMN_END]; /* the position of each column, or -1 */
    struct slotset numbers; /* the slots of the READ_REAL and READ_WHOLE columns */
    size_t count;
    struct csv_column columns[];
};

/* The layouts that rows can have, the likeliest first. All zero bytes are an empty list. */
struct csv_layouts {
    ARRAY(struct csv_layout *) list;
    struct texts names;
};

enum csv_header_status {
    HEADER_READ,
    HEADER_NONE,
    HEADER_OTHER,  /* of one of EAR's other tables */
    HEADER_BROKEN, /* of loops or applications, but unusable */
};

/* Adds the layout of a header, and those of the short rows that EAR writes under it. `why` is for the last
 * two. */
enum csv_header_status csv_layouts_from_header(struct csv_layouts *layouts, const struct csv_fields *fields,
                                               struct error *why);

/* Adds the layouts of all files that EAR writes without a header, or under that of another release. */
void csv_layouts_of_releases(struct csv_layouts *layouts);

void csv_layouts_destroy(struct csv_layouts *layouts);

static inline bool csv_layout_has(const struct csv_layout *layout, unsigned column)
{
    return layout->at[column] >= 0;
}

/* Whether EAR itself writes rows of a layout under this header. */
bool csv_layout_is_known_mismatch(const struct csv_layout *header, const struct csv_layout *rows);

#endif
