/* Turns one claim into entries: its samples as they come, and at the end its record for what they left out.
 */
#ifndef EARVIZ_CLAIM_READER_H
#define EARVIZ_CLAIM_READER_H

#include "replay/analysis/ledger/holes.h"

/* What the claims of a node are read with. */
struct claim_context {
    const struct sharing *sharing;
    const struct thresholds *thresholds;
    int64_t from_ms, to_ms;   /* entries are cut to this window */
    ledger_receiver *receive; /* may be NULL */
    void *receiver;
    run_receiver *receive_run; /* NULL: runs go to `receive` entry by entry */
    int64_t held_ms;           /* as in struct ledger_request */
};

struct time_range {
    int64_t from_ms, to_ms;
};

struct claim_reader {
    struct claim_context context;
    const struct claim *claim;
    struct portion portion;
    struct meter_watch watch;
    int64_t until_ms; /* the end of the samples so far */
    double yielded_s;
    ARRAY(struct time_range) holes;
    struct sampled_power sampled;
};

/* The lane's powers over a block's samples, where the ledger's are not what EAR gave. */
struct divided_powers {
    uint64_t rows; /* a bit for each such sample */
    double domains_w[SAMPLE_BLOCK_ROWS][ENERGY_DOMAINS];
};

/* Adds the slots that claim_reader_add needs. */
void claim_add_slots(const struct claim *claim, struct slotset *slots);

void claim_reader_open(struct claim_reader *reader, const struct claim *claim,
                       const struct claim_context *context);

/*
 * Takes the lane's samples in order: all that reach into the window, and any others. It sets the `divided`
 * powers of the rows from `first` to before `end`, which must have no bit yet.
 */
void claim_reader_add(struct claim_reader *reader, const struct lane_block *block, size_t first, size_t end,
                      struct divided_powers *divided);
void claim_reader_close(struct claim_reader *reader);

/* All three steps, reading the samples itself. */
void claim_read(const struct claim *claim, const struct claim_context *context);

/* The entries that the claim's record would give if it had no samples. */
void claim_read_record(const struct claim *claim, const struct claim_context *context);

/* The mean power of the samples as EAR gave them, without the GPUs of EARL's. 0 if there are none. */
double claim_mean_sample_w(const struct claim *claim, const struct thresholds *thresholds);

#endif
