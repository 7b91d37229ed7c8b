/* Slurm's topology.yaml, which lists several topologies. */
#ifndef EARVIZ_TOPOLOGY_YAML_H
#define EARVIZ_TOPOLOGY_YAML_H

#include "replay/source/system/topology.h"

/* Whether a text starts as a YAML list does, and no topology.conf can. */
bool topology_yaml_detect(const char *text);

/* Adds the cluster's default tree or blocks, or else the first. The error starts with "line N: ". */
MUST_CHECK bool topology_yaml_read(struct topology *topology, const char *text, struct error *error);

#endif
