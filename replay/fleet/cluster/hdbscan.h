/*
 * Exact HDBSCAN with Manhattan distance and selection by excess of mass, in memory that follows the number of
 * points. The result depends neither on the points' order nor on the threads, and identical points are never
 * parted. Where merges tie, the pair that lies closer together goes first.
 */
#ifndef EARVIZ_HDBSCAN_H
#define EARVIZ_HDBSCAN_H

#include "replay/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum { HDBSCAN_NOISE = -1, HDBSCAN_NO_PARENT = -1 };

struct hdbscan_settings {
    size_t min_samples;      /* the point itself included; at least 1, and cut to the number of points */
    size_t min_cluster_size; /* at least 2 */
    unsigned threads;
};

/* A node of the condensed tree: points that stay together between two distances. */
struct branch {
    int32_t parent;
    int32_t cluster;     /* the selected cluster that it is or lies in, or HDBSCAN_NOISE */
    uint32_t size;       /* its points at birth */
    double birth, death; /* the distances at which it leaves its parent, and at which it splits or ends */
    bool selected;
};

struct clustering {
    ARRAY(struct branch) branches; /* depth first from the root, the larger child first */
    uint32_t *homes;               /* for each point, the last branch that holds it */
    size_t point_count;
    size_t cluster_count; /* numbered from 0 in the order of the branches */
};

/* `coordinates` are finite and stand point after point. There is at least one point. */
void hdbscan_run(struct clustering *clustering, const double *coordinates, size_t count, size_t dimensions,
                 const struct hdbscan_settings *settings);
void clustering_destroy(struct clustering *clustering);

static inline int32_t clustering_label(const struct clustering *clustering, size_t point)
{
    return clustering->branches.items[clustering->homes[point]].cluster;
}

/*
 * A smaller tree to look at: without branches under `least_size`, and with the chains that this leaves joined
 * into one branch. The points' homes move up accordingly, so take labels from the whole tree.
 */
void clustering_prune(const struct clustering *whole, size_t least_size, struct clustering *pruned);

#endif
