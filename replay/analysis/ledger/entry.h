/* What the ledger says of one lane over one stretch of time. Every energy and power figure is a sum of these.
 */
#ifndef EARVIZ_ENTRY_H
#define EARVIZ_ENTRY_H

#include "replay/model/lane.h"

enum { ENERGY_NODE, ENERGY_PACKAGE, ENERGY_DRAM, ENERGY_GPU, ENERGY_DOMAINS };

/* By this much EAR's start and end, in whole seconds, can be further apart than the time that it measured. */
enum { MOST_ROUNDING_MS = 3000 };

/* The kinds of record that a figure rests on, as bits. */
enum basis { BASIS_LOOPS = 1, BASIS_APPLICATIONS = 2, BASIS_WHOLE_NODE = 4 };

/* Why joules may not be a meter's reading of the job alone. energy.c says what each means. */
enum doubt {
    DOUBT_SPLIT_APPS,
    DOUBT_SPLIT_STEPS,
    DOUBT_SPLIT_JOBS,
    DOUBT_EARL_SHARE,
    DOUBT_DAEMON_SHARE,
    DOUBT_DAEMON_STEPS,
    DOUBT_MAYBE_SHARED,
    DOUBT_WHOLE_NODE,
    DOUBT_NEIGHBOURS,
    DOUBT_ASSUMED,
    DOUBT_BRIEF,
    DOUBT_CLOCK,
    DOUBT_CONTRADICTED,
    DOUBT_STUCK,
    DOUBT_NO_METER,
    DOUBT_REGION_EDGES, /* these three are of a region's sum only */
    DOUBT_REGION_FITTED,
    DOUBT_REGION_BY_TIME,
    DOUBT_DISPUTED,
    DOUBT_CLAMPED,
    DOUBT_PARTS_ONLY,
    DOUBT_UNSEEN, /* these two are of sums only */
    DOUBT_MISSING,
    DOUBT_COUNT
};

#define DOUBT_BIT(name) (1U << DOUBT_##name)

/* Doubts about less than this share of a sum do not matter to it. */
#define LEAST_DOUBT_SHARE 0.02

struct ledger_entry {
    const struct lane *lane;
    int64_t begin_ms,
        end_ms;     /* within the job's window. A lane's entries come in no order, but never overlap */
    double power_w; /* the lane's part of the node's power: it adds up over all lanes and jobs */
    double domains_w[ENERGY_DOMAINS];
    double gflops;
    double step_part,
        job_part; /* the lane's part of the node's time in its step and its job; they add up to 1 */
    unsigned basis, doubts;
    bool overlaps_by_rounding; /* it may only seem to begin before another ends, so keep it out of peaks */
    double assumed_error;      /* with DOUBT_ASSUMED: by what share of itself the power may be off */

    /* An entry without length closes a lane, and accounts for time that its others do not cover. */
    double yielded_s;      /* of a batch step or the like, which went to the steps that ran in it */
    double rounding_s;     /* that seems to be missing only because EAR's times are whole seconds */
    double unseen_s;       /* in which the lane probably ran, beyond the times of its records */
    double disputed_j;     /* that its record has beyond its samples, unexplained */
    double contradicted_j; /* by which its record and samples differ, where either may be wrong */
};

typedef void ledger_receiver(void *context, const struct ledger_entry *entry);

/* Entries of a lane that has its node to itself. They leave no gap, and differ only in powers and work. */
struct entry_run {
    struct ledger_entry mean; /* over all their time, so that a sum may take it in their place */
    size_t count;
    const int64_t *end_ms; /* the first begins with the mean */
    const double *power_w, *domains_w[ENERGY_DOMAINS], *gflops;
};

typedef void run_receiver(void *context, const struct entry_run *run);

/* Hands a run's entries to a receiver one by one. */
static inline void entry_run_hand_out(const struct entry_run *run, ledger_receiver *receive, void *context)
{
    struct ledger_entry entry = run->mean;
    for (size_t i = 0; i < run->count; i++, entry.begin_ms = entry.end_ms) {
        entry.end_ms = run->end_ms[i];
        entry.power_w = run->power_w[i];
        for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
            entry.domains_w[domain] = run->domains_w[domain][i];
        entry.gflops = run->gflops[i];
        receive(context, &entry);
    }
}

#endif
