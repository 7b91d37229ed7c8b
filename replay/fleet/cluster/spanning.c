#include "replay/fleet/cluster/spanning.h"

#include "common/annotate.h"
#include "replay/base/memory.h"

#define MIXED UINT32_MAX

static const struct edge no_edge = {INFINITY, INFINITY, UINT32_MAX, UINT32_MAX};

/* What is known of a point. These stand in the order of the tree's leaves. */
struct component_member {
    double core;
    double least_reach;  /* no edge to another component is shorter */
    struct edge nearest; /* its best edge to another component when it was last found, or no_edge */
    uint32_t component;
};

struct boruvka {
    const struct kdtree *tree;
    struct component_member *members;
    uint32_t *parents;         /* the components, as a forest of points */
    struct edge *best;         /* for each component, its best edge of this round */
    uint32_t *node_components; /* MIXED unless all the node's points share one */
    double *node_cores;        /* the least among the node's points */
    struct edge *edges;
    size_t edge_count;
};

uint32_t forest_root(uint32_t *parents, uint32_t item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a;
    const struct edge *y = b;
    if (x->reach != y->reach)
        return COMPARE(x->reach, y->reach);
    if (x->distance != y->distance)
        return COMPARE(x->distance, y->distance);
    return x->low != y->low ? COMPARE(x->low, y->low) : COMPARE(x->high, y->high);
}

/* One point's search for an edge to another component that is better than `best`. */
struct edge_search {
    const struct boruvka *state;
    const struct component_member *member;
    const double *from;
    uint32_t point;
    struct edge best;
};

static void search_leaf(struct edge_search *search, size_t index)
{
    const struct kdtree *tree = search->state->tree;
    const struct kdnode *leaf = &tree->nodes[index];
    double distances[KDTREE_LEAF_POINTS];
    kdtree_leaf_distances(tree, index, search->from, distances);
    for (size_t i = leaf->begin; i < leaf->end; i++) {
        double distance = distances[i - leaf->begin];
        const struct component_member *other = &search->state->members[i];
        if (distance > search->best.reach || other->component == search->member->component)
            continue;
        double core = MAX_OF(search->member->core, other->core);
        uint32_t point = tree->order[i];
        struct edge edge = {MAX_OF(core, distance), distance, MIN_OF(point, search->point),
                            MAX_OF(point, search->point)};
        if (compare_edges(&edge, &search->best) < 0)
            search->best = edge;
    }
}

/* No edge into the node comes before this one. */
static struct edge node_bound(const struct edge_search *search, size_t node)
{
    const struct boruvka *state = search->state;
    double core = MAX_OF(search->member->core, state->node_cores[node]);
    if (state->node_components[node] == search->member->component || core > search->best.reach)
        return no_edge;
    double distance = kdtree_node_distance(state->tree, node, search->from);
    return (struct edge){MAX_OF(core, distance), distance, 0, 0};
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree */
static void search_node(struct edge_search *search, size_t index)
{
    size_t children[2] = {index + 1, search->state->tree->nodes[index].second};
    if (children[1] == 0) {
        search_leaf(search, index);
        return;
    }
    struct edge bounds[2] = {node_bound(search, children[0]), node_bound(search, children[1])};
    size_t nearer = bounds[1].distance < bounds[0].distance;
    if (compare_edges(&bounds[nearer], &search->best) < 0)
        search_node(search, children[nearer]);
    if (compare_edges(&bounds[!nearer], &search->best) < 0)
        search_node(search, children[!nearer]);
}

/* Components only grow, so a point's best edge stays its best for as long as it leads outside. */
static void start_round(struct boruvka *state)
{
    const struct kdtree *tree = state->tree;
    for (size_t i = 0; i < tree->points.count; i++)
        state->best[i] = no_edge;
    for (size_t i = 0; i < tree->points.count; i++) {
        struct component_member *member = &state->members[i];
        member->component = forest_root(state->parents, tree->order[i]);
        if (member->nearest.low != no_edge.low && forest_root(state->parents, member->nearest.low) ==
                                                      forest_root(state->parents, member->nearest.high))
            member->nearest = no_edge;
        if (compare_edges(&member->nearest, &state->best[member->component]) < 0)
            state->best[member->component] = member->nearest;
    }
}

static void label_nodes(struct boruvka *state)
{
    for (size_t index = state->tree->node_count; index-- > 0;) {
        const struct kdnode *node = &state->tree->nodes[index];
        uint32_t component = state->members[node->begin].component;
        double core = INFINITY;
        if (node->second != 0) {
            if (state->node_components[index + 1] != component ||
                state->node_components[node->second] != component)
                component = MIXED;
            core = MIN_OF(state->node_cores[index + 1], state->node_cores[node->second]);
        }
        for (size_t i = node->begin; i < node->end && node->second == 0; i++) {
            component = state->members[i].component == component ? component : MIXED;
            core = MIN_OF(core, state->members[i].core);
        }
        state->node_components[index] = component;
        state->node_cores[index] = core;
    }
}

static void find_best_edges(struct boruvka *state)
{
    const struct kdtree *tree = state->tree;
    for (size_t i = 0; i < tree->points.count; i++) {
        struct component_member *member = &state->members[i];
        struct edge *best = &state->best[member->component];
        if (member->nearest.low != no_edge.low || member->least_reach > best->reach)
            continue;
        struct edge_search search = {state, member, kdtree_point(tree, tree->order[i]), tree->order[i],
                                     *best};
        search_node(&search, 0);
        if (compare_edges(&search.best, best) < 0)
            *best = member->nearest = search.best;
        member->least_reach = best->reach;
    }
}

static void join_components(struct boruvka *state)
{
    for (size_t i = 0; i < state->tree->points.count; i++) {
        const struct edge *edge = &state->best[i];
        if (edge->low == no_edge.low)
            continue;
        uint32_t low = forest_root(state->parents, edge->low);
        uint32_t high = forest_root(state->parents, edge->high);
        if (low != high) {
            state->parents[MAX_OF(low, high)] = MIN_OF(low, high);
            state->edges[state->edge_count++] = *edge;
        }
    }
}

struct edge *spanning_tree(const struct kdtree *tree, const double *cores)
{
    size_t count = tree->points.count;
    struct boruvka state = {
        .tree = tree,
        .members = memory_zeroed(count, sizeof(struct component_member)),
        .parents = memory_zeroed(count, sizeof(uint32_t)),
        .best = memory_zeroed(count, sizeof(struct edge)),
        .node_components = memory_zeroed(tree->node_count, sizeof(uint32_t)),
        .node_cores = memory_zeroed(tree->node_count, sizeof(double)),
        .edges = memory_zeroed(count, sizeof(struct edge)),
    };
    for (size_t i = 0; i < count; i++) {
        double core = cores[tree->order[i]];
        state.members[i] = (struct component_member){.core = core, .least_reach = core, .nearest = no_edge};
        state.parents[i] = (uint32_t)i;
    }
    while (state.edge_count + 1 < count) {
        start_round(&state);
        label_nodes(&state);
        find_best_edges(&state);
        join_components(&state);
    }
    memory_sort(state.edges, state.edge_count, sizeof(struct edge), compare_edges);
    free(state.members);
    free(state.parents);
    free(state.best);
    free(state.node_components);
    free(state.node_cores);
    return state.edges;
}
