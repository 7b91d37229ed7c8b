/* A writer's context record: which EAR calls, for which job, and what the job has of the node. */
#ifndef EARVIZ_CONTEXT_H
#define EARVIZ_CONTEXT_H

#include "common/record.h"

enum { CONTEXT_TEXTS = 4 };

struct context {
    struct record record;
    char texts[CONTEXT_TEXTS][TEXT_MAX_BYTES + 1];
};

/* Reads the environment and the node. `layout` and `version` are borrowed; the second may be empty. */
void context_read(struct context *context, const char *layout, const char *version);

#endif
