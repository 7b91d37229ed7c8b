/* The parts of a job that its user marked. All zero bytes are none. */
#ifndef EARVIZ_REGIONS_H
#define EARVIZ_REGIONS_H

#include "common/error.h"
#include "replay/base/hash_table.h"
#include "replay/base/text.h"
#include "replay/model/job/job.h"

enum { REGIONS_MAX_LABELS = 100000, REGIONS_MAX_SPANS = 20000000, REGION_UNMARKED = 0 };

#define REGION_ALL_NODES UINT32_MAX

/* One time that a region ran. */
struct region_span {
    int64_t from_ms, to_ms;
    uint32_t region; /* from 1 */
    uint32_t node;   /* among the job's nodes, or REGION_ALL_NODES */
    bool left_open;  /* no mark ended it */
};

struct regions {
    ARRAY(struct region_span) spans;
    ARRAY(const char *) labels; /* of region 1 and on */
    struct hash_table by_label;
};

/* The number of the region with this label, which is made if it is new. False past the limit. */
MUST_CHECK bool regions_number(struct regions *regions, const char *label, uint32_t *region,
                               struct error *error);

/* False past the limit. */
MUST_CHECK bool regions_add(struct regions *regions, struct region_span span, struct error *error);

/*
 * Drops the spans outside the job's selected time, and orders the rest by node and start. Nothing can be
 * added afterwards. Regions are numbered anew, in the order in which they first ran.
 */
void regions_finish(struct regions *regions, const struct job *job);

/* The spans that are a node's own, or those of REGION_ALL_NODES. */
const struct region_span *regions_on_node(const struct regions *regions, uint32_t node, size_t *count);

/* Printable text; "(unmarked)" for REGION_UNMARKED. */
const char *regions_label(const struct regions *regions, uint32_t region);

void regions_destroy(struct regions *regions);

#endif
