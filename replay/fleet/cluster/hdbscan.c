#include "replay/fleet/cluster/hdbscan.h"

#include "common/annotate.h"
#include "replay/fleet/cluster/spanning.h"

#include <string.h>

/* The points without repeats, in lexical order, which is what makes the input's order irrelevant. */
struct distinct {
    double *coordinates;
    uint32_t *weights;
    uint32_t *of_point;
    size_t count;
};

struct point_ref {
    const double *coordinates;
    uint32_t dimensions, index;
};

static int compare_points(const void *a, const void *b)
{
    const struct point_ref *x = a;
    const struct point_ref *y = b;
    for (size_t d = 0; d < x->dimensions; d++)
        if (x->coordinates[d] != y->coordinates[d])
            return COMPARE(x->coordinates[d], y->coordinates[d]);
    return 0;
}

static struct distinct find_distinct(const double *coordinates, size_t count, size_t dimensions)
{
    struct point_ref *refs = memory_zeroed(count, sizeof *refs);
    for (size_t i = 0; i < count; i++)
        refs[i] = (struct point_ref){coordinates + i * dimensions, (uint32_t)dimensions, (uint32_t)i};
    memory_sort(refs, count, sizeof *refs, compare_points);
    struct distinct distinct = {memory_zeroed(count * dimensions, sizeof(double)),
                                memory_zeroed(count, sizeof(uint32_t)),
                                memory_zeroed(count, sizeof(uint32_t)), 0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_points(&refs[i - 1], &refs[i]) != 0)
            memcpy(distinct.coordinates + distinct.count++ * dimensions, refs[i].coordinates,
                   dimensions * sizeof(double));
        distinct.weights[distinct.count - 1]++;
        distinct.of_point[refs[i].index] = (uint32_t)distinct.count - 1;
    }
    free(refs);
    return distinct;
}

/* A node of the single-linkage tree. The distinct points come first, then the merges by rising distance. */
struct cluster_merge {
    double distance; /* for a point, the core distance, at which its copies part */
    uint32_t size;
    uint32_t children[2]; /* the larger first */
    uint32_t home;
};

static struct cluster_merge *link_points(const struct points *points, const struct hdbscan_settings *settings)
{
    struct kdtree tree;
    kdtree_build(&tree, points);
    double *cores = kdtree_core_distances(&tree, settings->min_samples, settings->threads);
    struct edge *edges = spanning_tree(&tree, cores);
    kdtree_destroy(&tree);

    struct cluster_merge *merges = memory_zeroed(2 * points->count, sizeof *merges);
    uint32_t *parents = memory_zeroed(2 * points->count, sizeof *parents);
    for (uint32_t i = 0; i < points->count; i++) {
        merges[i] = (struct cluster_merge){.distance = cores[i], .size = points->weights[i]};
        parents[i] = i;
    }
    for (size_t i = 0; i + 1 < points->count; i++) {
        uint32_t node = (uint32_t)(points->count + i);
        uint32_t a = forest_root(parents, edges[i].low);
        uint32_t b = forest_root(parents, edges[i].high);
        bool swap = merges[b].size > merges[a].size;
        merges[node] = (struct cluster_merge){
            edges[i].reach, merges[a].size + merges[b].size, {swap ? b : a, swap ? a : b}, 0};
        parents[a] = parents[b] = parents[node] = node;
    }
    free(parents);
    free(edges);
    free(cores);
    return merges;
}

/* A branch that waits to be followed down from a node of the single-linkage tree. */
struct shoot {
    uint32_t node;
    int32_t parent;
    double birth;
};

struct condenser {
    struct cluster_merge *merges;
    size_t point_count, min_cluster_size;
    ARRAY(struct shoot) shoots;
    ARRAY(double) stabilities;
    struct clustering *clustering;
};

/* The density gained between two distances. It is infinite for points that coincide. */
static double persistence(double birth, double death)
{
    return death == birth ? 0 : death == 0 ? INFINITY : 1 / death - 1 / birth;
}

/* Follows a branch while it only sheds parts too small to be clusters, up to its split or its end. */
static void grow_branch(struct condenser *state, struct shoot shoot)
{
    uint32_t index = (uint32_t)state->clustering->branches.count;
    struct cluster_merge *merges = state->merges;
    uint32_t node = shoot.node;
    double stability = 0;
    for (; node >= state->point_count; node = merges[node].children[0]) {
        const uint32_t *children = merges[node].children;
        if (merges[children[1]].size >= state->min_cluster_size) {
            *ARRAY_PUSH(&state->shoots) = (struct shoot){children[1], (int32_t)index, merges[node].distance};
            *ARRAY_PUSH(&state->shoots) = (struct shoot){children[0], (int32_t)index, merges[node].distance};
            break;
        }
        if (merges[children[0]].size < state->min_cluster_size)
            break;
        stability += merges[children[1]].size * persistence(shoot.birth, merges[node].distance);
    }
    merges[shoot.node].home = index;
    *ARRAY_PUSH(&state->stabilities) =
        stability + merges[node].size * persistence(shoot.birth, merges[node].distance);
    *ARRAY_PUSH(&state->clustering->branches) = (struct branch){.parent = shoot.parent,
                                                                .size = merges[shoot.node].size,
                                                                .birth = shoot.birth,
                                                                .death = merges[node].distance};
}

/* Gives each node its parent's home, unless it has one already: then it starts a branch. */
static void hand_down_homes(struct cluster_merge *merges, size_t point_count)
{
    for (size_t node = 2 * point_count - 1; node-- > point_count;)
        for (size_t side = 0; side < 2; side++)
            if (merges[merges[node].children[side]].home == 0)
                merges[merges[node].children[side]].home = merges[node].home;
}

/* A branch is selected unless its descendants are more stable together. The root never is. */
static void select_clusters(struct clustering *clustering, const double *stabilities)
{
    struct branch *branches = clustering->branches.items;
    double *below = memory_zeroed(clustering->branches.count, sizeof *below);
    for (size_t i = clustering->branches.count; i-- > 1;) {
        branches[i].selected = stabilities[i] >= below[i];
        below[branches[i].parent] += MAX_OF(stabilities[i], below[i]);
    }
    free(below);
    for (size_t i = 0; i < clustering->branches.count; i++) {
        int32_t above = i == 0 ? HDBSCAN_NOISE : branches[branches[i].parent].cluster;
        branches[i].selected = branches[i].selected && above == HDBSCAN_NOISE;
        branches[i].cluster = branches[i].selected ? (int32_t)clustering->cluster_count++ : above;
    }
}

void hdbscan_run(struct clustering *clustering, const double *coordinates, size_t count, size_t dimensions,
                 const struct hdbscan_settings *settings)
{
    *clustering = (struct clustering){.point_count = count};
    struct distinct distinct = find_distinct(coordinates, count, dimensions);
    struct hdbscan_settings bounded = *settings;
    bounded.min_samples = MIN_OF(settings->min_samples, count);
    struct condenser state = {
        .merges = link_points(
            &(struct points){distinct.coordinates, distinct.weights, distinct.count, dimensions}, &bounded),
        .point_count = distinct.count,
        .min_cluster_size = settings->min_cluster_size,
        .clustering = clustering,
    };
    grow_branch(&state, (struct shoot){(uint32_t)(2 * distinct.count - 2), HDBSCAN_NO_PARENT, INFINITY});
    while (state.shoots.count > 0)
        grow_branch(&state, state.shoots.items[--state.shoots.count]);
    hand_down_homes(state.merges, distinct.count);
    select_clusters(clustering, state.stabilities.items);

    clustering->homes = distinct.of_point;
    for (size_t i = 0; i < count; i++)
        clustering->homes[i] = state.merges[distinct.of_point[i]].home;
    free(state.merges);
    free(state.shoots.items);
    free(state.stabilities.items);
    free(distinct.coordinates);
    free(distinct.weights);
}

void clustering_destroy(struct clustering *clustering)
{
    free(clustering->branches.items);
    free(clustering->homes);
    *clustering = (struct clustering){0};
}

void clustering_prune(const struct clustering *whole, size_t least_size, struct clustering *pruned)
{
    const struct branch *branches = whole->branches.items;
    uint8_t *large_children = memory_zeroed(whole->branches.count, 1);
    uint32_t *shown_as = memory_zeroed(whole->branches.count, sizeof *shown_as);
    *pruned = (struct clustering){.homes = memory_zeroed(whole->point_count, sizeof(uint32_t)),
                                  .point_count = whole->point_count,
                                  .cluster_count = whole->cluster_count};
    for (size_t i = 1; i < whole->branches.count; i++)
        large_children[branches[i].parent] += branches[i].size >= least_size;
    *ARRAY_PUSH(&pruned->branches) = branches[0];
    for (size_t i = 1; i < whole->branches.count; i++) {
        struct branch branch = branches[i];
        shown_as[i] = shown_as[branch.parent];
        if (branch.size < least_size)
            continue;
        if (branch.selected || large_children[branch.parent] == 2) {
            branch.parent = (int32_t)shown_as[i];
            shown_as[i] = (uint32_t)pruned->branches.count;
            *ARRAY_PUSH(&pruned->branches) = branch;
        } else {
            pruned->branches.items[shown_as[i]].death = branch.death;
        }
    }
    for (size_t i = 0; i < whole->point_count; i++)
        pruned->homes[i] = shown_as[whole->homes[i]];
    free(large_children);
    free(shown_as);
}
