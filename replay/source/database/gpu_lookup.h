/*
 * Adds records to a dataset, each with its GPUs: the rows of gpu_signatures in a range of ids. MariaDB plans
 * such a join anew for every row, or scans the whole table. So records wait here, and one query serves many
 * of them.
 */
#ifndef EARVIZ_GPU_LOOKUP_H
#define EARVIZ_GPU_LOOKUP_H

#include "replay/model/dataset.h"
#include "replay/source/database/query.h"

struct gpu_lookup;

NEVER_NULL struct gpu_lookup *gpu_lookup_create(struct database *database, struct dataset *dataset);
void gpu_lookup_destroy(struct gpu_lookup *lookup);

/* An empty record for the caller to fill. Its texts need only last until it is added. */
struct record *gpu_lookup_new_record(struct gpu_lookup *lookup);

/* Adds that record, now or later. `ids` are the first and the last of its GPUs, and NULL cells if it has
 * none. */
MUST_CHECK bool gpu_lookup_add(struct gpu_lookup *lookup, struct lane *lane, enum record_kind kind,
                               const struct sql_cell ids[2], struct error *error);

/* Adds the records that still wait. */
MUST_CHECK bool gpu_lookup_flush(struct gpu_lookup *lookup, struct error *error);

#endif
