#include "replay/source/system/topology.h"

#include "replay/base/hash_table.h"
#include "replay/base/hostlist.h"
#include "replay/base/os/file.h"

#include <string.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_LINKS = 4 << 20, MAX_INCLUDE_DEPTH = 8 };

#define BLANKS " \t"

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

/* Cuts the next Key=value, whose value may be quoted, off the line. */
static bool next_setting(char **line, char **key, char **value, struct error *error)
{
    *key = *line;
    char *key_end = *key + strcspn(*key, "=" BLANKS);
    char *equals = key_end + strspn(key_end, BLANKS);
    if (*equals != '=')
        return error_set(error, "'%.*s' is not Key=value", (int)MIN_OF(key_end - *key, 80), *key);
    *key_end = '\0';
    *value = equals + 1 + strspn(equals + 1, BLANKS);
    bool quoted = **value == '"';
    *value += quoted;
    char *end = *value + strcspn(*value, quoted ? "\"" : BLANKS);
    *line = *end ? end + 1 + strspn(end + 1, BLANKS) : end;
    *end = '\0';
    return (**value && !strchr(*value, '=')) || error_set(error, "%.80s= has no value", *key);
}

static bool read_settings(struct topology *topology, char *line, struct error *error)
{
    struct vertex *parent = NULL;
    while (*line) {
        char *key;
        char *value;
        if (!next_setting(&line, &key, &value, error))
            return false;
        bool nodes = strcasecmp(key, "Nodes") == 0;
        if (strcasecmp(key, "SwitchName") == 0 || strcasecmp(key, "BlockName") == 0)
            parent = find_or_add(&topology->switches, value);
        else if (strcasecmp(key, "LinkSpeed") == 0 || strcasecmp(key, "BlockSizes") == 0)
            continue;
        else if (!nodes && strcasecmp(key, "Switches") != 0)
            return error_set(error, "the key %.80s is none of SwitchName, Switches, Nodes and LinkSpeed",
                             key);
        else if (!parent)
            return error_set(error, "%s= needs a SwitchName= before it", key);
        else if (!link_children(topology, parent, value, nodes, error))
            return false;
    }
    return true;
}

/* Cuts off the next line without its comment. A backslash at its end joins the following one. */
static char *next_line(char **rest, unsigned *lines_read)
{
    char *line = *rest;
    for (bool joined = true; joined && *rest; ++*lines_read) {
        char *part = strsep(rest, "\n");
        char *part_end = part + strlen(part);
        char *end = part + strcspn(part, "#");
        while (end > part && strchr(BLANKS, end[-1]))
            end--;
        joined = end > part && end[-1] == '\\' && *rest;
        if (joined)
            memset(end - 1, ' ', (size_t)(part_end - end) + 2);
        else
            *end = '\0';
    }
    return line + strspn(line, BLANKS);
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool read_file(struct topology *topology, const char *path, unsigned depth, struct error *error)
{
    struct buffer text = {0};
    bool valid = file_read_text(path, MAX_FILE_BYTES, &text, error);
    unsigned lines_read = 0;
    for (char *rest = text.data; rest && valid;) {
        unsigned number = lines_read + 1;
        char *line = next_line(&rest, &lines_read);
        size_t word = strcspn(line, BLANKS);
        if (word != strlen("Include") || strncasecmp(line, "Include", word) != 0) {
            valid = read_settings(topology, line, error);
        } else if (depth == MAX_INCLUDE_DEPTH) {
            valid = error_set(error, "Include nests deeper than %d files", MAX_INCLUDE_DEPTH);
        } else {
            const char *name = line + word + strspn(line + word, BLANKS);
            char *other =
                text_format("%.*s%s", *name == '/' ? 0 : (int)(file_base_name(path) - path), path, name);
            valid = read_file(topology, other, depth + 1, error);
            free(other);
        }
        if (!valid)
            error_format(error, "%s, line %u: %s", path, number, error->text);
    }
    free(text.data);
    return valid;
}

struct topology *topology_read(const char *path, struct error *error)
{
    struct topology *topology = memory_zeroed(1, sizeof *topology);
    topology->path = text_copy(path);
    if (read_file(topology, path, 0, error) &&
        (topology->nodes.count > 0 ||
         error_set(error,
                   "%s names no nodes; expected Slurm's topology.conf, with lines such as "
                   "SwitchName=s1 Nodes=cn[01-16]",
                   path)))
        return topology;
    topology_destroy(topology);
    return NULL;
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
    if (diameter == SIZE_MAX)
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
