/* eard's latest periodic metrics, and the whole-node samples that a step gets from them. */
#ifndef EARVIZ_PERIODS_H
#define EARVIZ_PERIODS_H

#include "common/annotate.h"
#include "common/record.h"

/* Eleven days at eard's usual period of a minute. */
enum { PERIODS_KEPT = 16384, PERIOD_SENSORS = 6 };

/* EAR's periodic_metric_t, the same in every release. A build without GPUs lacks the last member. */
struct ear_period {
    uint64_t node_j, job, step;
    int64_t start_s, end_s;
    char node[256];
    uint64_t cpu_khz, celsius, dram_j, package_j, gpus_j;
};

/* eard cuts its values to 31 bits. */
struct period {
    uint32_t start_s, end_s;
    uint32_t sensors[PERIOD_SENSORS];
};

/* Periods are numbered from 0 as they come. All zero bytes are none. */
struct periods {
    uint64_t count;
    struct period items[PERIODS_KEPT];
};

/* How far a step's samples have come. */
struct coverage {
    uint64_t next;   /* the period to take next */
    uint64_t limit;  /* the first period that is not the step's, whatever the clock says */
    int64_t until_s; /* where the samples end */
    int64_t end_s;   /* where the step does */
    /* The period in which the step began waits until the start is known, to be cut there. */
    enum { FIRST_TAKEN, FIRST_WAITING, FIRST_DUE } first_state;
    struct period first;
    int64_t start_s;
};

/* False for a period of no length, or a repeat of the latest, which is left out. */
bool periods_add(struct periods *periods, const struct ear_period *reported);

/* For a running step that began within the latest period, or at `start_s`. */
struct coverage coverage_from_latest(const struct periods *periods);
struct coverage coverage_from(const struct periods *periods, int64_t start_s);

/* Lets the first sample come. With a start of 0 it is the whole period. */
void coverage_start(struct coverage *coverage, int64_t start_s);

/* The step has ended. The period in which it did is usually still to come. */
void coverage_end(struct coverage *coverage, const struct periods *periods, int64_t end_s);

/* Makes the step's next sample. False if there is none yet. */
MUST_CHECK bool coverage_next(struct coverage *coverage, const struct periods *periods,
                              struct record *sample);

bool coverage_has_ended(const struct coverage *coverage);
bool coverage_is_complete(const struct coverage *coverage);

#endif
