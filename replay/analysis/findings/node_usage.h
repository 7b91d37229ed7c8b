/* What a step had of a node, and how much of what happened there its records can show. For the rules. */
#ifndef EARVIZ_NODE_USAGE_H
#define EARVIZ_NODE_USAGE_H

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/summary/node_stats.h"

/* The sets of GPUs have a bit for each, by the node's numbers. No field depends on a selected window. */
struct node_usage {
    unsigned own_gpus;    /* granted; without a known grant, all, unless the job had only part of the node */
    unsigned used_gpus;   /* with any utilization */
    unsigned unseen_gpus; /* at work although their samples show no utilization, as under MIG */
    bool grant_known;     /* of the GPUs */
    bool holds_part;      /* the job had only part of the node */
    bool holds_all;       /* the scheduler gave it all */
    bool has_neighbours;  /* other work probably ran there, and shows in the node's memory bandwidth */
    bool sees_all_io;     /* also that of the node's first process, which EAR's own loop records lack */
    double node_cpus;     /* NaN where unknown */
};

/* `energy` is the step's. */
struct node_usage node_usage_of(const struct node_stats *node, const struct energy *energy,
                                const struct thresholds *limits);

/* What all of a job's steps, selected or not, left on a node. */
struct node_history {
    unsigned used_gpus;
    bool has_steps; /* other than the batch or interactive step */
};

/* One for each of the job's nodes, for free(). */
struct node_history *node_histories_of(const struct job *job);

#endif
