/* eacct's summary (-c without -l or -r) up to EAR 5.1, which has one row for all the nodes of a step. */
#ifndef EARVIZ_CSV_SUMMARY_H
#define EARVIZ_CSV_SUMMARY_H

#include "common/record.h"
#include "replay/source/csv/csv_damage.h"
#include "replay/source/csv/csv_fields.h"

enum csv_summary_column {
    SUMMARY_ID,
    SUMMARY_NODES,
    SUMMARY_TIME,
    SUMMARY_POWER,
    SUMMARY_ENERGY,
    SUMMARY_AVG_GHZ,
    SUMMARY_DEF_GHZ,
    SUMMARY_IMC_GHZ,
    SUMMARY_GBS,
    SUMMARY_CPI,
    SUMMARY_GFLOPS_PER_WATT,
    SUMMARY_IO,
    SUMMARY_MPI,
    SUMMARY_USER,
    SUMMARY_NAME,
    SUMMARY_POLICY,
    SUMMARY_COLUMN_COUNT,
};

struct csv_summary_header {
    int at[SUMMARY_COLUMN_COUNT]; /* -1 for a column that it lacks */
    size_t width;
    char mark; /* the decimal mark, or 0 while no row has shown it */
};

struct csv_summary_row {
    struct lane_key key; /* its node is NULL if the summary names none */
    unsigned nodes;
    struct record mean; /* an application record of the mean node */
    char texts[SUMMARY_COLUMN_COUNT - SUMMARY_USER][TEXT_MAX_BYTES + 1];
};

/* False, with nothing changed, if the fields are not such a header. */
bool csv_summary_read_header(struct csv_summary_header *header, const struct csv_fields *fields);

/* `problem` is worded as csv_damage_add wants it. */
MUST_CHECK bool csv_summary_read_row(struct csv_summary_header *header, const struct csv_fields *fields,
                                     struct csv_summary_row *row, char problem[CSV_DETAIL_BYTES]);

#endif
