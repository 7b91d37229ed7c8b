/* A made-up solver that computes, streams memory and writes checkpoints in turn. Every value is synthetic. */
#ifndef EARVIZ_WORKLOAD_H
#define EARVIZ_WORKLOAD_H

#include "common/record.h"

enum fault { FAULT_STRAGGLER, FAULT_THROTTLE, FAULT_IDLE_GPU, FAULT_GAP, FAULT_KILLED, FAULT_COUNT };
extern const char *const fault_names[FAULT_COUNT];

struct workload {
    const char *name, *policy; /* any policy but "monitoring" slows the CPU where that costs little */
    uint64_t seed;
    unsigned records, gpus; /* of each node */
    double period_s;
    bool plain; /* only what EAR 5's CSV files hold: whole seconds, no events or extension */
    unsigned faulty[FAULT_COUNT]; /* the node that has each fault, counted from 1; 0 for none */
};

/* Where one node's records go. */
typedef void record_sink(enum record_kind kind, const struct record *record);

/* One node's run through one step. */
struct run {
    const struct workload *workload;
    unsigned node; /* counted from 1 */
    uint64_t random;
    int64_t start_ms, previous_ms;
    unsigned loops;
    double energy_j; /* power times the time back to the previous record */
    double phase_s[9];
    int phase;
    double sums[SLOT_COUNT];
    struct record last;
};

void run_start(struct run *run, const struct workload *workload, unsigned node, uint32_t step,
               int64_t start_ms);

/* When record number `index` is due. */
int64_t run_due_ms(struct run *run, unsigned index);

/* Gives the sink that record and the events that go with it. False once the node has been killed. */
bool run_advance(struct run *run, unsigned index, int64_t time_ms, record_sink *sink);

/* Gives the sink the summary events and the application record. */
void run_finish(struct run *run, int64_t end_ms, record_sink *sink);

/* The next of a sequence of random numbers, below `bound`. */
uint64_t random_below(uint64_t *state, uint64_t bound);

#endif
