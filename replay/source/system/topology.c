#include "replay/source/system/topology.h"

#include "replay/base/hash_table.h"
#include "replay/base/hostlist.h"

#include <string.h>

enum { MAX_LINKS = 4 << 20 };

/* A switch or a node. */
struct vertex {
    char *name;
    size_t index;
    ARRAY(struct vertex *) switches; /* that it is linked to */
};

struct topology {
    char *path;
    struct hash_table nodes, switches;
    size_t links;
    bool has_blocks;
};

static bool has_name(const void *vertex, const void *name)
{
    return strcmp(((const struct vertex *)vertex)->name, name) == 0;
}

static struct vertex *find(const struct hash_table *table, const char *name)
{
    return hash_table_find(table, hash_text(0, name), has_name, name);
}

static struct vertex *find_or_add(struct hash_table *table, const char *name)
{
    struct vertex *vertex = find(table, name);
    if (!vertex) {
        vertex = memory_zeroed(1, sizeof *vertex);
        *vertex = (struct vertex){.name = text_copy(name), .index = table->count};
        hash_table_add(table, hash_text(0, name), vertex);
    }
    return vertex;
}

static void vertex_destroy(void *item)
{
    struct vertex *vertex = item;
    free(vertex->name);
    free(vertex->switches.items);
    free(vertex);
}

struct topology *topology_create(const char *path)
{
    struct topology *topology = memory_zeroed(1, sizeof *topology);
    topology->path = text_copy(path);
    return topology;
}

void topology_destroy(struct topology *topology)
{
    if (!topology)
        return;
    hash_table_destroy(&topology->nodes, vertex_destroy);
    hash_table_destroy(&topology->switches, vertex_destroy);
    free(topology->path);
    free(topology);
}

static bool link_children(struct topology *topology, struct vertex *parent, const char *list, bool are_nodes,
                          struct error *error)
{
    struct texts names = {0};
    bool valid = hostlist_expand(list, &names, error);
    topology->links += names.count;
    if (valid && topology->links > MAX_LINKS)
        valid = error_set(error, "more than %d links", MAX_LINKS);
    for (size_t i = 0; i < names.count && valid; i++) {
        /* EAR leaves out a node's domain. */
        if (are_nodes)
            names.items[i][strcspn(names.items[i], ".")] = '\0';
        struct vertex *child =
            find_or_add(are_nodes ? &topology->nodes : &topology->switches, names.items[i]);
        *ARRAY_PUSH(&child->switches) = parent;
        if (!are_nodes)
            *ARRAY_PUSH(&parent->switches) = child;
    }
    texts_destroy(&names);
    return valid;
}

bool topology_add(struct topology *topology, const struct topology_switch *added, struct error *error)
{
    struct vertex *parent = find_or_add(&topology->switches, added->name);
    topology->has_blocks |= added->is_block;
    return (!added->nodes || !*added->nodes || link_children(topology, parent, added->nodes, true, error)) &&
           (!added->switches || !*added->switches ||
            link_children(topology, parent, added->switches, false, error));
}

bool topology_has_nodes(const struct topology *topology)
{
    return topology->nodes.count > 0;
}

/* The links from a node to the farthest of the others, or SIZE_MAX if one cannot be reached. */
static size_t farthest(const struct topology *topology, const struct vertex *const *nodes, size_t count,
                       size_t from)
{
    size_t *hops = memory_zeroed(topology->switches.count, sizeof *hops); /* 0: not reached */
    const struct vertex **queue = memory_zeroed(topology->switches.count + 1, sizeof(struct vertex *));
    size_t queued = 0;
    queue[queued++] = nodes[from];
    for (size_t next = 0; next < queued; next++) {
        for (size_t i = 0; i < queue[next]->switches.count; i++) {
            const struct vertex *neighbour = queue[next]->switches.items[i];
            if (hops[neighbour->index] == 0) {
                hops[neighbour->index] = 1 + (next > 0 ? hops[queue[next]->index] : 0);
                queue[queued++] = neighbour;
            }
        }
    }
    size_t most = 0;
    for (size_t to = 0; to < count; to++) {
        size_t least = to == from ? 0 : SIZE_MAX;
        for (size_t i = 0; i < nodes[to]->switches.count; i++)
            if (hops[nodes[to]->switches.items[i]->index] > 0)
                least = MIN_OF(least, hops[nodes[to]->switches.items[i]->index] + 1);
        most = MAX_OF(most, least);
    }
    free(hops);
    free(queue);
    return most;
}

static bool same_switches(const struct vertex *a, const struct vertex *b)
{
    return a->switches.count == b->switches.count &&
           memcmp(a->switches.items, b->switches.items, a->switches.count * sizeof(struct vertex *)) == 0;
}

static void describe_switches(const struct vertex *const *nodes, size_t count, struct facts *facts)
{
    ARRAY(const char *) names = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t leaf = 0; leaf < nodes[i]->switches.count; leaf++)
            *ARRAY_PUSH(&names) = nodes[i]->switches.items[leaf]->name;
    size_t distinct = text_sort_distinct(names.items, names.count);
    char *list = hostlist_compress(names.items, distinct);
    facts_add_integer(facts, KEY_TOPOLOGY_SWITCHES, (int64_t)distinct);
    facts_add_text(facts, KEY_TOPOLOGY_SWITCH_NAMES, list);
    free(list);
    free(names.items);
}

void topology_describe(const struct topology *topology, const char *const *nodes, size_t count,
                       struct facts *facts, struct reporter *reporter)
{
    ARRAY(const struct vertex *) known = {0};
    ARRAY(const char *) unknown = {0};
    for (size_t i = 0; i < count; i++) {
        char *name = text_format("%.*s", (int)strcspn(nodes[i], "."), nodes[i]);
        const struct vertex *node = find(&topology->nodes, name);
        if (node)
            *ARRAY_PUSH(&known) = node;
        else
            *ARRAY_PUSH(&unknown) = nodes[i];
        free(name);
    }
    size_t diameter = 0;
    for (size_t i = 0; i < known.count; i++) {
        bool as_previous = i > 0 && same_switches(known.items[i - 1], known.items[i]);
        size_t hops = as_previous ? 0 : farthest(topology, known.items, known.count, i);
        diameter = MAX_OF(diameter, hops);
    }
    if (known.count > 0)
        describe_switches(known.items, known.count, facts);
    if (known.count > 0 && diameter != SIZE_MAX)
        facts_add_integer(facts, KEY_TOPOLOGY_DIAMETER_HOPS, (int64_t)diameter);
    /* Slurm does not say how blocks are linked. */
    if (diameter == SIZE_MAX && !topology->has_blocks)
        reporter_say(reporter, REPORT_WARNING,
                     "%s does not connect all the job's nodes, so it has no diameter", topology->path);
    if (unknown.count > 0) {
        char *list = hostlist_brief(unknown.items, unknown.count);
        facts_add_integer(facts, KEY_TOPOLOGY_UNKNOWN_NODES, (int64_t)unknown.count);
        reporter_say(reporter, REPORT_WARNING, "%s lacks %s; the topology leaves %s out", topology->path,
                     list, unknown.count == 1 ? "it" : "them");
        free(list);
    }
    free(known.items);
    free(unknown.items);
}
