/* The network as Slurm describes it, and how far a job spreads over it. topology_file.h reads one. */
#ifndef EARVIZ_TOPOLOGY_H
#define EARVIZ_TOPOLOGY_H

#include "common/error.h"
#include "replay/base/reporter.h"
#include "replay/model/facts.h"

struct topology;

struct topology_switch {
    const char *name;
    const char *nodes, *switches; /* host lists of what hangs on it directly, or NULL */
    bool is_block;
};

/* An empty one. `path` is for messages. */
struct topology *topology_create(const char *path);
void topology_destroy(struct topology *topology);

MUST_CHECK bool topology_add(struct topology *topology, const struct topology_switch *added,
                             struct error *error);
bool topology_has_nodes(const struct topology *topology);

/*
 * Adds the keys for a set of distinct nodes, and warns of those that the file lacks:
 *   topology_switches        the leaf switches (or blocks) that the nodes hang on
 *   topology_switch_names    those, as a host list
 *   topology_diameter_hops   links on the longest of the shortest paths between two nodes: 0 for one node,
 *                            2 on one switch, 4 across one spine. Left out if some are not connected,
 *                            or in different blocks
 *   topology_unknown_nodes   nodes that the file lacks; only if there are any
 */
void topology_describe(const struct topology *topology, const char *const *nodes, size_t count,
                       struct facts *facts, struct reporter *reporter);

#endif
