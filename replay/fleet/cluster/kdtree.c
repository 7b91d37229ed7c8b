#include "replay/fleet/cluster/kdtree.h"

#include "common/annotate.h"
#include "replay/base/memory.h"
#include "replay/base/os/parallel.h"

#include <string.h>

enum { POINTS_PER_TASK = 512 };

struct keyed_point {
    double key;
    uint32_t point;
};

static int compare_keyed(const void *a, const void *b)
{
    const struct keyed_point *x = a;
    const struct keyed_point *y = b;
    return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->point, y->point);
}

static void measure_box(struct kdtree *tree, size_t node)
{
    size_t dimensions = tree->points.dimensions;
    double *low = tree->boxes + 2 * dimensions * node;
    double *high = low + dimensions;
    for (size_t i = tree->nodes[node].begin; i < tree->nodes[node].end; i++) {
        const double *point = kdtree_point(tree, tree->order[i]);
        bool first = i == tree->nodes[node].begin;
        for (size_t d = 0; d < dimensions; d++) {
            low[d] = first ? point[d] : MIN_OF(low[d], point[d]);
            high[d] = first ? point[d] : MAX_OF(high[d], point[d]);
        }
    }
}

/* By variance, because a single odd job would decide the widest extent. */
static size_t most_varied_dimension(const struct kdtree *tree, size_t begin, size_t end)
{
    size_t best = 0;
    double best_spread = -1;
    for (size_t d = 0; d < tree->points.dimensions; d++) {
        double origin = kdtree_point(tree, tree->order[begin])[d];
        double sum = 0;
        double squares = 0;
        for (size_t i = begin; i < end; i++) {
            double value = kdtree_point(tree, tree->order[i])[d] - origin;
            sum += value;
            squares += value * value;
        }
        double spread = squares - sum * sum / (double)(end - begin);
        if (spread > best_spread) {
            best_spread = spread;
            best = d;
        }
    }
    return best;
}

static double *leaf_values(const struct kdtree *tree, size_t node)
{
    return tree->leaves + tree->nodes[node].begin * tree->points.dimensions;
}

static void fill_leaf(struct kdtree *tree, size_t node)
{
    const struct kdnode *leaf = &tree->nodes[node];
    double *values = leaf_values(tree, node);
    for (size_t i = leaf->begin; i < leaf->end; i++)
        for (size_t d = 0; d < tree->points.dimensions; d++)
            values[d * KDTREE_LEAF_POINTS + i - leaf->begin] = kdtree_point(tree, tree->order[i])[d];
}

static size_t leaves_for(size_t points)
{
    return (points + KDTREE_LEAF_POINTS - 1) / KDTREE_LEAF_POINTS;
}

/*
 * Cuts between whole leaves, within the middle half, where that separates the values best: a cut through the
 * gap between two groups of jobs leaves much tighter boxes than one at the median.
 */
static size_t choose_cut(const struct keyed_point *sorted, size_t count)
{
    size_t leaves = leaves_for(count);
    size_t margin = MAX_OF(leaves / 4, 1);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += sorted[i].key;
    size_t best = margin * KDTREE_LEAF_POINTS;
    double best_separation = -1;
    double below = 0;
    for (size_t cut = 1; cut <= (leaves - margin) * KDTREE_LEAF_POINTS; cut++) {
        below += sorted[cut - 1].key;
        if (cut % KDTREE_LEAF_POINTS != 0 || cut < margin * KDTREE_LEAF_POINTS)
            continue;
        double gap = (total - below) / (double)(count - cut) - below / (double)cut;
        double separation = gap * gap * (double)cut * (double)(count - cut);
        if (separation > best_separation) {
            best_separation = separation;
            best = cut;
        }
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes off a fixed share of the points */
static uint32_t build_node(struct kdtree *tree, size_t begin, size_t end, struct keyed_point *scratch)
{
    uint32_t node = (uint32_t)tree->node_count++;
    tree->nodes[node] = (struct kdnode){.begin = (uint32_t)begin, .end = (uint32_t)end};
    measure_box(tree, node);
    if (end - begin <= KDTREE_LEAF_POINTS) {
        fill_leaf(tree, node);
        return node;
    }
    size_t dimension = most_varied_dimension(tree, begin, end);
    for (size_t i = begin; i < end; i++)
        scratch[i] = (struct keyed_point){kdtree_point(tree, tree->order[i])[dimension], tree->order[i]};
    memory_sort(scratch + begin, end - begin, sizeof *scratch, compare_keyed);
    for (size_t i = begin; i < end; i++)
        tree->order[i] = scratch[i].point;
    size_t middle = begin + choose_cut(scratch + begin, end - begin);
    build_node(tree, begin, middle, scratch);
    tree->nodes[node].second = build_node(tree, middle, end, scratch);
    return node;
}

void kdtree_build(struct kdtree *tree, const struct points *points)
{
    size_t leaves = leaves_for(points->count);
    *tree = (struct kdtree){
        .points = *points,
        .nodes = memory_zeroed(2 * leaves, sizeof(struct kdnode)),
        .order = memory_zeroed(points->count, sizeof(uint32_t)),
        .boxes = memory_zeroed(4 * leaves * points->dimensions, sizeof(double)),
        .leaves = memory_zeroed(leaves * KDTREE_LEAF_POINTS * points->dimensions, sizeof(double)),
    };
    for (size_t i = 0; i < points->count; i++)
        tree->order[i] = (uint32_t)i;
    struct keyed_point *scratch = memory_zeroed(points->count, sizeof *scratch);
    build_node(tree, 0, points->count, scratch);
    free(scratch);
}

void kdtree_destroy(struct kdtree *tree)
{
    free(tree->nodes);
    free(tree->order);
    free(tree->boxes);
    free(tree->leaves);
}

double kdtree_node_distance(const struct kdtree *tree, size_t node, const double *from)
{
    size_t dimensions = tree->points.dimensions;
    const double *low = tree->boxes + 2 * dimensions * node;
    const double *high = low + dimensions;
    double sum = 0;
    for (size_t d = 0; d < dimensions; d++) {
        double raised = MAX_OF(from[d], low[d]);
        sum += fabs(MIN_OF(raised, high[d]) - from[d]);
    }
    return sum;
}

void kdtree_leaf_distances(const struct kdtree *tree, size_t node, const double *from,
                           double distances[KDTREE_LEAF_POINTS])
{
    const double *values = leaf_values(tree, node);
    double sums[KDTREE_LEAF_POINTS] = {0};
    /* Unrolled, the sums stay in vector registers. */
    for (size_t d = 0; d < tree->points.dimensions; d++, values += KDTREE_LEAF_POINTS)
#pragma GCC unroll 16
        for (size_t i = 0; i < KDTREE_LEAF_POINTS; i++)
            sums[i] += fabs(values[i] - from[d]);
    memcpy(distances, sums, sizeof sums);
}

/* The smallest distances met so far, as a heap with the largest on top. */
struct neighbourhood {
    const struct kdtree *tree;
    const double *from;
    double *heap;
    size_t size;
};

static void replace_farthest(struct neighbourhood *near, double distance)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < near->size; at = child) {
        child += child + 1 < near->size && near->heap[child + 1] > near->heap[child];
        if (near->heap[child] <= distance)
            break;
        near->heap[at] = near->heap[child];
    }
    near->heap[at] = distance;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree */
static void gather(struct neighbourhood *near, size_t index)
{
    const struct kdtree *tree = near->tree;
    const struct kdnode *node = &tree->nodes[index];
    if (node->second == 0) {
        double distances[KDTREE_LEAF_POINTS];
        kdtree_leaf_distances(tree, index, near->from, distances);
        for (size_t i = 0; i < node->end - node->begin; i++)
            for (size_t copy = 0;
                 distances[i] < *near->heap && copy < tree->points.weights[tree->order[node->begin + i]];
                 copy++)
                replace_farthest(near, distances[i]);
        return;
    }
    size_t children[2] = {index + 1, node->second};
    double bounds[2] = {kdtree_node_distance(tree, children[0], near->from),
                        kdtree_node_distance(tree, children[1], near->from)};
    size_t nearer = bounds[1] < bounds[0];
    if (bounds[nearer] < *near->heap)
        gather(near, children[nearer]);
    if (bounds[!nearer] < *near->heap)
        gather(near, children[!nearer]);
}

struct core_work {
    const struct kdtree *tree;
    size_t samples;
    double *cores;
};

static void measure_cores(void *context, size_t task)
{
    const struct core_work *work = context;
    const struct kdtree *tree = work->tree;
    struct neighbourhood near = {tree, NULL, memory_zeroed(work->samples, sizeof(double)), work->samples};
    size_t end = MIN_OF((task + 1) * POINTS_PER_TASK, tree->points.count);
    for (size_t i = task * POINTS_PER_TASK; i < end; i++) {
        near.from = kdtree_point(tree, tree->order[i]);
        for (size_t k = 0; k < near.size; k++)
            near.heap[k] = INFINITY;
        gather(&near, 0);
        work->cores[tree->order[i]] = *near.heap;
    }
    free(near.heap);
}

double *kdtree_core_distances(const struct kdtree *tree, size_t samples, unsigned threads)
{
    struct core_work work = {tree, samples, memory_zeroed(tree->points.count, sizeof(double))};
    parallel_for(threads, (tree->points.count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, measure_cores, &work);
    return work.cores;
}
