/* A k-d tree over points, for exact searches by Manhattan distance. */
#ifndef EARVIZ_KDTREE_H
#define EARVIZ_KDTREE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KDTREE_LEAF_POINTS = 16 };

/* Points that all differ. Each stands for as many identical ones as its weight says. */
struct points {
    const double *coordinates; /* point after point */
    const uint32_t *weights;
    size_t count, dimensions;
};

/* A node's first child is the next node. Its points are order[begin] up to order[end]. */
struct kdnode {
    uint32_t begin, end;
    uint32_t second; /* the other child; 0 in a leaf */
};

struct kdtree {
    struct points points;
    struct kdnode *nodes;
    size_t node_count;
    uint32_t *order;
    double *boxes;  /* for each node, its lowest and then its highest coordinates */
    double *leaves; /* for each leaf, KDTREE_LEAF_POINTS values of one coordinate after another */
};

/* There must be a point. The arrays of `points` must outlast the tree. */
void kdtree_build(struct kdtree *tree, const struct points *points);
void kdtree_destroy(struct kdtree *tree);

static inline const double *kdtree_point(const struct kdtree *tree, size_t point)
{
    return tree->points.coordinates + point * tree->points.dimensions;
}

/* No point of the node is nearer. Both functions add in the same order, so that holds after rounding too. */
double kdtree_node_distance(const struct kdtree *tree, size_t node, const double *from);

/* The distances to a leaf's points, in their order. Those past its end mean nothing. */
void kdtree_leaf_distances(const struct kdtree *tree, size_t node, const double *from,
                           double distances[KDTREE_LEAF_POINTS]);

/*
 * For each point, the radius that holds a weight of `samples`, its own included. The result is for free().
 * All points together must weigh that much.
 */
double *kdtree_core_distances(const struct kdtree *tree, size_t samples, unsigned threads);

#endif
