/*
 * The ledger of one node: which joules went to which of a job's lanes, when, and how well that is known.
 * docs/energy.md gives the rules. A pass keeps a ledger for each node that it reads; other code takes its
 * entries as a consumer of the pass.
 */
#ifndef EARVIZ_LEDGER_H
#define EARVIZ_LEDGER_H

#include "replay/analysis/ledger/entry.h"
#include "replay/analysis/pass/lane_reader.h"

struct ledger_request {
    const struct job *job;
    size_t node_index;
    const struct thresholds *thresholds;
    int64_t from_ms, to_ms;            /* it is narrowed to the job's window */
    uint32_t first_step, last_step;    /* of the selected lanes, those of these steps get entries */
    ledger_receiver *receive;          /* NULL if only the lanes' blocks are to be corrected */
    ledger_receiver *receive_recorded; /* what the application records say alone; may be NULL */
    void *receiver;
    run_receiver *receive_run; /* takes the place of `receive` for runs of entries; may be NULL */
    /*
     * Up to so long before a lane's first sample or after its last takes that sample's power, which spares
     * reading the samples outside the window. Only for drawing: windows add up exactly only with 0.
     */
    int64_t held_ms;
};

/* It studies the node only when it is first needed. */
struct ledger *ledger_open(const struct ledger_request *request);

/*
 * The stage through which the lanes' blocks go. It takes the samples from them, and replaces their DC,
 * package and DRAM power with the lane's part, so that these add up over lanes.
 */
struct lane_stage ledger_stage(struct ledger *ledger);

/* Gives out the entries that are left, reading the lanes that did not come through the stage. */
void ledger_close(struct ledger *ledger);

#endif
