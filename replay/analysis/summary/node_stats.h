/* What the summary and the findings need to know of one step on one node. */
#ifndef EARVIZ_NODE_STATS_H
#define EARVIZ_NODE_STATS_H

#include "replay/analysis/summary/node_bins.h"
#include "replay/analysis/summary/statistics.h"

/* A sum over the spans in which some condition was true. */
struct interval_sum {
    int64_t from_ms, to_ms;
    double seconds, energy_j;
    double evidence; /* a value that the rule shows, times seconds */
};

void interval_sum_add(struct interval_sum *sum, int64_t from_ms, int64_t to_ms, double seconds,
                      double power_w, double evidence);

struct gpu_stats {
    struct interval_sum all;                /* evidence: utilisation */
    struct interval_sum idle, longest_idle; /* unbroken stretches; evidence: whether another GPU worked */
    struct interval_sum throttled;          /* evidence: the clock against the best under load */
    double best_khz;
};

struct node_stats {
    struct lane *const *lanes;
    size_t lane_count;
    double bridged_s, gap_s; /* the holes in its loops */
    struct statistics statistics;
    struct implausible implausible;
    struct bin *bins;
    unsigned gpus, bases;
    struct gpu_stats gpu[WIDTH_GPU];
    struct slotset present, nonzero; /* among the slots that were read */
    struct interval_sum all;         /* evidence: memory bandwidth */
    struct interval_sum io, not_io;  /* evidence: work_of */
    struct interval_sum mpi, spinning, memory_bound, unpowered, underpowered;
    double cpu_s, io_cpu_s; /* busy CPUs times seconds: in all, and during I/O */
    double computing_s;     /* with arithmetic or GPU work */
    ARRAY(struct interval_sum) silences;
};

enum { GFLOPS_PER_GPU_PERCENT = 100 };

/* Arithmetic and GPU work as one rate. */
static inline double work_of(double gflops, double gpu_util)
{
    return known(gflops) + GFLOPS_PER_GPU_PERCENT * known(gpu_util);
}

/* Reads stats->lanes through the feed. Without `complete`, only what findings need is decoded. */
void node_stats_compute(struct node_stats *stats, const struct binning *binning, const struct lane_feed *feed,
                        bool complete);
void node_stats_destroy(struct node_stats *stats);

#endif
