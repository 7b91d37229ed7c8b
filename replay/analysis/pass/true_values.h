/*
 * Turns the values that EAR recorded into what they stand for, by the same rules for loops and application
 * records. Placeholders and impossible values become absent, I/O counts each process once, and the rates of
 * GPU links are in B/s. docs/summary.md gives the rules. Exports of records do not come through here.
 */
#ifndef EARVIZ_TRUE_VALUES_H
#define EARVIZ_TRUE_VALUES_H

#include "replay/analysis/thresholds.h"
#include "replay/model/cursor.h"

/* Some samples of a lane. Each slot that was asked for has a column, with NaN where a value is absent. */
struct lane_block {
    struct sample_block samples;
    const double *values[SLOT_COUNT];   /* the true values, and with the ledger's powers */
    const double *recorded[SLOT_COUNT]; /* as EAR gave them */
    uint64_t impossible[SLOT_COUNT];    /* a bit for each row whose value was impossible */
    uint64_t impossible_rows;           /* the same for any slot */
    uint64_t divided_rows;              /* and for each row in which the ledger's powers are not EAR's */
};

/* Of records that hold values other than zero in `nonzero`, adds the slots whose true values may be. */
void true_values_add_nonzero(const struct slotset *present, struct slotset *nonzero);

/* Follows one lane's loops. It adds to `wanted` the slots that the rules need. */
struct true_values *true_values_open(const struct lane *lane, const struct thresholds *thresholds,
                                     struct slotset *wanted);

/* Completes a block whose samples have a column for each slot of `wanted`. Blocks come in order of time. */
void true_values_of_block(struct true_values *rules, struct lane_block *block);
void true_values_close(struct true_values *rules);

/* The same for an application record, as a block of one row without times. */
struct true_record {
    struct lane_block block;
    double recorded[SLOT_COUNT], changed[SLOT_COUNT];
};

void true_values_of_record(const struct record *record, const struct thresholds *thresholds,
                           const struct slotset *wanted, struct true_record *result);

#endif
