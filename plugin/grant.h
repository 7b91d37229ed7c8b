/* The CPUs and GPUs that the node has, that the scheduler granted, and that this process may use. */
#ifndef EARVIZ_GRANT_H
#define EARVIZ_GRANT_H

#include "common/record.h"

/* Adds to a context record what can be known, and leaves the rest absent. */
void grant_read(struct record *context);

#endif
