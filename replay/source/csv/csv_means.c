#include "replay/source/csv/csv_means.h"

#include <inttypes.h>
#include <stdio.h>

struct step_mean {
    const char *path;
    struct lane_key key; /* without a node */
    char *first_node;    /* or NULL */
    unsigned nodes;
    struct stored_record stored;
    bool superseded;
};

void csv_means_keep(struct csv_means *means, struct dataset *dataset, const char *path,
                    const struct lane_key *key, unsigned nodes, const struct record *mean)
{
    *ARRAY_PUSH(&means->steps) =
        (struct step_mean){.path = path,
                           .key = {.job = key->job, .step = key->step, .app = key->app},
                           .first_node = key->node ? text_copy(key->node) : NULL,
                           .nodes = nodes,
                           .stored = stored_record_make(dataset->builder.encoder, RECORD_APPLICATION, mean)};
}

/* Nodes without names cannot be matched with others, so then any record of the job rules the row out. */
static bool is_superseded(const struct step_mean *mean, const struct dataset *dataset)
{
    struct lane_key key = mean->key;
    key.node = mean->first_node;
    if (!key.node)
        return dataset_job(dataset, key.job);
    const struct lane *lane = dataset_find_lane(dataset, &key);
    return lane && lane_has_measurements(lane);
}

static bool add_lanes(const struct step_mean *mean, struct dataset *dataset, enum origin origin,
                      struct error *error)
{
    struct record record;
    struct lane_key key = mean->key;
    bool readable = stored_record_read(&mean->stored, dataset->builder.store, &record);
    for (unsigned node = 1; readable && node <= mean->nodes; node++) {
        /* The job's id keeps two jobs from seeming to share a node. */
        char name[64];
        snprintf(name, sizeof name, "mean-%" PRIu64 "-%u", key.job, node);
        key.node = node == 1 && mean->first_node ? mean->first_node : name;
        struct lane *lane;
        if (!dataset_lane(dataset, &key, origin, &lane, error))
            return false;
        if (!lane)
            break;
        dataset_add(dataset, lane, RECORD_APPLICATION, &record, 0);
    }
    return true;
}

bool csv_means_add_lanes(struct csv_means *means, struct dataset *dataset, enum origin origin,
                         struct error *error)
{
    struct step_mean *steps = means->steps.items;
    const char *used = NULL;
    uint64_t lanes = dataset->lanes.count;
    for (size_t i = 0; i < means->steps.count; i++) {
        steps[i].superseded = is_superseded(&steps[i], dataset);
        if (steps[i].superseded || !dataset_wants_job(dataset, steps[i].key.job))
            continue;
        lanes += steps[i].nodes;
        used = used ? used : steps[i].path;
    }
    if (!dataset_check_lane_count(lanes, error))
        return false;
    for (size_t i = 0; i < means->steps.count; i++)
        if (!steps[i].superseded && !add_lanes(&steps[i], dataset, origin, error))
            return false;
    if (used)
        reporter_say(dataset->reporter, REPORT_WARNING,
                     "%s is eacct's summary, with one row for all nodes of a step. Each node is given their "
                     "mean, and a name such as mean-JOB-2, so peaks and differences between nodes cannot be "
                     "seen; eacct -l -c FILE has each node's own values",
                     used);
    return true;
}

void csv_means_destroy(struct csv_means *means)
{
    for (size_t i = 0; i < means->steps.count; i++) {
        free(means->steps.items[i].first_node);
        free(means->steps.items[i].stored.bytes);
    }
    free(means->steps.items);
}
