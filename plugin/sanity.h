/* Checks that what was read from EAR's structs makes sense, as it would not under a wrong layout. */
#ifndef EARVIZ_SANITY_H
#define EARVIZ_SANITY_H

#include "plugin/setup.h"

struct sanity {
    const struct setup *setup;
    char first_node[TEXT_MAX_BYTES + 1];
};

void sanity_start(struct sanity *sanity, const struct setup *setup);

/*
 * What is wrong with the struct just extracted, or NULL. With a forced layout the node and the time need only
 * be possible, not this host's and the present: forcing is also the way past a host name that EAR shortens.
 */
const char *sanity_fault(struct sanity *sanity, const struct extractor *extractor, enum ear_struct which,
                         int64_t now_ms);

/* The same for a node's name alone. */
const char *sanity_node_fault(struct sanity *sanity, const char *node);

#endif
