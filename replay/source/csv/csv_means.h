/* Rows of eacct's summary. They wait until all files are read, because the nodes' own records are better. */
#ifndef EARVIZ_CSV_MEANS_H
#define EARVIZ_CSV_MEANS_H

#include "replay/model/dataset.h"

/* All zero bytes are none. */
struct csv_means {
    ARRAY(struct step_mean) steps;
    bool estimated; /* some number of nodes is */
};

/* `key` has the name of the first node, or none. `path` must outlast the means. */
void csv_means_keep(struct csv_means *means, struct dataset *dataset, const char *path,
                    const struct lane_key *key, unsigned nodes, const struct record *mean);

/*
 * For CSV files without loops and with one row for each application. Takes from the dataset the jobs that
 * such a row shows to be sums over several nodes. Returns whether that leaves no row which could be a sum.
 */
bool csv_means_take_sums(struct csv_means *means, struct dataset *dataset, const char *path);

/* Gives each node of a step a lane with the step's mean, unless the dataset has better, and warns of it. */
MUST_CHECK bool csv_means_add_lanes(struct csv_means *means, struct dataset *dataset, enum origin origin,
                                    struct error *error);

void csv_means_destroy(struct csv_means *means);

#endif
