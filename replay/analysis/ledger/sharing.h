/*
 * How a node's power is divided among the claims on it, so that each joule goes to one.
 *
 * EARL gives an application a share of the host's power and all the GPUs that it sees. The share is taken
 * among one user's applications, and those of the step that have ended still count. So each reading is first
 * taken back to the whole node, where its share is known, and then given the part that falls to its claim.
 */
#ifndef EARVIZ_SHARING_H
#define EARVIZ_SHARING_H

#include "replay/analysis/ledger/claims.h"

/* Who is on the node, and when. */
struct sharing {
    struct occupancy job;
    struct occupancy *steps;
    size_t step_count;
    /* weight: all other jobs; earl_weight: those with which EARL shares; gpu_weights[0]: those that count
     * GPUs */
    struct occupancy neighbours;
    int64_t own_weight;       /* among these */
    bool confined;            /* neighbours see unlike sets of GPUs, so each sees only its own */
    bool daemon_gives_shares; /* of steps side by side, which then add up; else each is the whole node */
};

/* Also sets the claims' weights. */
void sharing_open(struct sharing *sharing, struct claims *claims, const struct job *job, size_t node_index,
                  const struct thresholds *thresholds);
void sharing_close(struct sharing *sharing);

/* What falls to a claim while the same others are on the node. */
struct portion {
    int64_t from_ms, to_ms;
    double of_job, of_step; /* the claim's part of the job's and of its step's; 0 if it has to yield */
    double of_kind;         /* its part among the claims that EARL, or the daemon, has already shared out */
    double decay;           /* by which EARL's share is too small, if it counts the ended applications */
    double user_part;       /* of the node, which goes to the jobs among which EARL shares */
    double job_part;        /* of the node, which goes to this job */
    double job_gpu_part;    /* the same of its GPUs, where no grant is known */
    double gpu_parts[WIDTH_GPU]; /* of each GPU in the records, among the job's claims */
    bool confined;               /* the node has other GPUs, which the claim does not see */
    bool beside_earl;            /* another of the job's applications runs under EARL */
    bool overlaps_by_rounding;   /* as in struct ledger_entry */
    unsigned doubts;
};

/* Moves a portion, which starts as zero bytes, to a moment. It is quick if that lies within it. */
void sharing_find(const struct sharing *sharing, const struct claim *claim, int64_t time_ms,
                  struct portion *portion);

/* A reading as it is for the whole node, as far as its share is known. */
struct node_reading {
    struct reading reading;
    double job_share; /* the job's among its user's jobs, by EARL; NaN if the reading is still the claim's
                         share */
};

/* Completes a node reading of which `reading` is a sample or the record of a claim, taken between two times.
 */
void sharing_undo(const struct sharing *sharing, const struct claim *claim, int64_t from_ms, int64_t to_ms,
                  bool is_sample, struct portion *portion, struct node_reading *node);

/* Sets the powers, the work, the parts of time and the doubts of an entry. */
void sharing_apply(const struct claim *claim, const struct portion *portion, const struct node_reading *node,
                   struct ledger_entry *entry);

/*
 * Where a claim has the node to itself, its entries are its readings as they are, with the doubts set here.
 * Returns the end of the rows from `first` for which that holds with the same doubts, or `first`.
 */
size_t sharing_find_undivided(const struct claim *claim, const struct portion *portion,
                              const struct readings *readings, size_t first, size_t end, unsigned *doubts);

/* The claim's first sample. False if it has none with power. */
bool claim_first_reading(const struct claim *claim, const struct thresholds *thresholds,
                         struct reading *reading);

#endif
