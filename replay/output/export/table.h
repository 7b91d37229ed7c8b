/* A job's samples and the ledger's joules as one plain CSV table. docs/table.md describes the columns. */
#ifndef EARVIZ_TABLE_H
#define EARVIZ_TABLE_H

#include "replay/analysis/pass/pass.h"
#include "replay/model/job/regions.h"

#include <stdio.h>

struct sample_table {
    FILE *stream;
    ARRAY(uint16_t) slots; /* of the metrics' columns; the caller frees them */
    const struct extras *extras;
    bool with_regions;
    int64_t every_ms; /* 0: a row for each sample */
};

/* Adds a column, unless it is there. */
void table_add_slot(struct sample_table *table, uint16_t slot);

/* Adds a column for each measured metric that is not zero throughout one of the view's jobs. */
void table_add_present_slots(struct sample_table *table, const struct view *view);

void table_write_header(const struct sample_table *table);

/* Writes a job's rows, by node, lane and time. */
void table_write_job(const struct sample_table *table, const struct job *job, const struct regions *regions,
                     struct pass_settings settings);

#endif
