/* Turns the fields of a line into a record, by a layout of the same width. */
#ifndef EARVIZ_CSV_ROW_H
#define EARVIZ_CSV_ROW_H

#include "common/record.h"
#include "replay/source/csv/csv_damage.h"
#include "replay/source/csv/csv_layout.h"

enum {
#define METRIC(symbol, id, scope, type, ...) \
    +(TYPE_##type == TYPE_TEXT) /* NOLINT(bugprone-macro-parentheses) */
    CSV_MAX_TEXTS = 0
#include "common/metrics.def"
#undef METRIC
};

/* Something wrong with a field. */
struct csv_remark {
    size_t at;
    const char *cause;
};

struct csv_row {
    struct lane_key key;
    struct record record;
    int64_t elapsed_s; /* 0 where unknown */

    unsigned flaws; /* a bit for each enum csv_flaw; FLAW_UNREADABLE's remark explains a failure */
    struct csv_remark remarks[FLAW_COUNT];

    /* These last from row to row. */
    struct extras *extras;
    char mark; /* the file's decimal mark, or 0 while nothing shows it */

    struct csv_layout *layout;
    const struct csv_field *fields;
    bool surveyed;
    size_t text_count;
    char node[TEXT_MAX_BYTES + 1];
    char texts[CSV_MAX_TEXTS][TEXT_MAX_BYTES + 1];
};

/* The first step, which sets `key`. The fields must last until the row is done with. */
MUST_CHECK bool csv_row_read_key(struct csv_row *row, struct csv_layout *layout,
                                 const struct csv_field *fields);

/* The second step, which sets the rest. */
MUST_CHECK bool csv_row_read_values(struct csv_row *row);

/* Words a remark as csv_damage_add wants it. */
void csv_row_describe(const struct csv_row *row, struct csv_remark remark, char detail[CSV_DETAIL_BYTES]);

#endif
