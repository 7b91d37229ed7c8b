/* The minimum spanning tree of points under HDBSCAN's mutual reachability, by Boruvka's method. */
#ifndef EARVIZ_SPANNING_H
#define EARVIZ_SPANNING_H

#include "replay/fleet/cluster/kdtree.h"

/* Edges are ordered by all four fields in turn. No two are equal, so there is only one minimal tree. */
struct edge {
    double reach; /* the largest of the distance and the two core distances */
    double distance;
    uint32_t low, high; /* the points */
};

/* The tree's edges in rising order, one fewer than there are points, for free(). */
struct edge *spanning_tree(const struct kdtree *tree, const double *cores);

/* The representative of an item's set, in a forest where each item names its parent and a root itself. */
uint32_t forest_root(uint32_t *parents, uint32_t item);

#endif
