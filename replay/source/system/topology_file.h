/* Reads Slurm's topology.conf or topology.yaml, or what `scontrol show topology` printed. */
#ifndef EARVIZ_TOPOLOGY_FILE_H
#define EARVIZ_TOPOLOGY_FILE_H

#include "replay/source/system/topology.h"

/* The forms are told apart by content. NULL on failure. */
MUST_CHECK struct topology *topology_read(const char *path, struct error *error);

#endif
