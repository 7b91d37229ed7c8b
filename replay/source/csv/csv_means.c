#include "replay/source/csv/csv_means.h"

#include "replay/source/csv/csv_sums.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A batch step with this share of its steps' energy was measured on all their nodes. */
static const double ENCLOSES = 0.9;

struct step_mean {
    const char *path;
    struct lane_key key; /* without a node */
    char *first_node;    /* or NULL */
    unsigned nodes;
    unsigned first_place; /* of its nodes among the job's, from 0 */
    struct stored_record stored;
    bool superseded;

    /* From 5.2 on: when the step ran, and the daemon's power of its mean node. */
    double start_s, end_s, node_w;
};

void csv_means_keep(struct csv_means *means, struct dataset *dataset, const char *path,
                    const struct lane_key *key, unsigned nodes, const struct record *mean)
{
    *ARRAY_PUSH(&means->steps) =
        (struct step_mean){.path = path,
                           .key = {.job = key->job, .step = key->step, .app = key->app},
                           .first_node = key->node ? text_copy(key->node) : NULL,
                           .nodes = nodes,
                           .stored = stored_record_make(dataset->builder.encoder, RECORD_APPLICATION, mean),
                           .start_s = record_number(mean, SLOT_JOB_START),
                           .end_s = record_number(mean, SLOT_JOB_END),
                           .node_w = record_number(mean, SLOT_DAEMON_DC_POWER)};
}

/* The steps on one of a job's nodes. */
struct summed_node {
    const char *first_node; /* of the latest, as is the end */
    double end_s, steps_j;
};

/* What a job's summed rows tell of it. */
struct summed_job {
    uint64_t id;
    unsigned widest_nodes; /* of a step, whose power per node follows */
    double node_w;
    double steps_j;
    ARRAY(struct summed_node) places;
};

static bool is_job(const void *job, const void *id)
{
    return ((const struct summed_job *)job)->id == *(const uint64_t *)id;
}

static struct summed_job *find_job(const struct hash_table *jobs, uint64_t id)
{
    return hash_table_find(jobs, hash_number(0, id), is_job, &id);
}

static void destroy_job(void *job)
{
    free(((struct summed_job *)job)->places.items);
    free(job);
}

static void note_width(struct hash_table *jobs, const struct step_mean *mean)
{
    struct summed_job *job = find_job(jobs, mean->key.job);
    if (!job) {
        job = memory_zeroed(1, sizeof *job);
        job->id = mean->key.job;
        hash_table_add(jobs, hash_number(0, job->id), job);
    }
    if (mean->nodes > job->widest_nodes) {
        job->widest_nodes = mean->nodes;
        job->node_w = mean->node_w;
    }
}

/* Steps that ran at once under different first nodes had different nodes. Call it in order of their starts.
 */
static void place_step(struct summed_job *job, struct step_mean *mean)
{
    for (unsigned at = 0; at < mean->first_place + mean->nodes && at < job->places.count; at++) {
        const struct summed_node *place = &job->places.items[at];
        if (place->end_s > mean->start_s + CLOCK_ROUNDING_MS / 1000.0 &&
            strcmp(place->first_node, mean->first_node) != 0)
            mean->first_place = at + 1;
    }
    double node_j = mean->node_w * (mean->end_s - mean->start_s);
    for (unsigned at = mean->first_place; at < mean->first_place + mean->nodes; at++) {
        if (at == job->places.count)
            *ARRAY_PUSH(&job->places) = (struct summed_node){0};
        struct summed_node *place = &job->places.items[at];
        *place = (struct summed_node){mean->first_node, mean->end_s, place->steps_j + node_j};
        job->steps_j += node_j;
    }
}

static int compare_starts(const void *a, const void *b)
{
    const struct step_mean *x = a;
    const struct step_mean *y = b;
    /* A row without a time has NaN, and comes first. */
    int order = COMPARE(fmax(0, x->start_s), fmax(0, y->start_s));
    return order ? order : COMPARE(x->key.step, y->key.step);
}

/* The rows that are being taken from the dataset. */
struct sums {
    struct csv_means *means;
    struct dataset *dataset;
    const char *path;
    struct hash_table jobs;
};

/* Each of these keeps the means of a row, which it may change, or returns false. */
typedef bool row_taker(struct sums *sums, const struct lane_key *key, struct record *row);

static void keep_divided(struct sums *sums, const struct lane_key *key, struct record *row, unsigned nodes)
{
    if (nodes > 1)
        csv_sums_divide(row, nodes);
    sums->means->estimated |= nodes > 1;
    csv_means_keep(sums->means, sums->dataset, sums->path, key, nodes, row);
}

static bool take_by_cycles(struct sums *sums, const struct lane_key *key, struct record *row)
{
    unsigned nodes = csv_sums_estimate_nodes(row);
    if (nodes > 1)
        keep_divided(sums, key, row, nodes);
    return nodes > 1;
}

static unsigned nodes_by_power(const struct summed_job *job, const struct record *row, size_t most)
{
    return (unsigned)fmin(fmax(1, round(record_number(row, SLOT_DAEMON_DC_POWER) / job->node_w)),
                          (double)most);
}

static bool take_step(struct sums *sums, const struct lane_key *key, struct record *row)
{
    const struct summed_job *job = step_is_allocation(key->step) ? NULL : find_job(&sums->jobs, key->job);
    if (job)
        keep_divided(sums, key, row, nodes_by_power(job, row, job->widest_nodes));
    return job;
}

/* A batch step bounds the steps on each node, so it gives a node their energy and an equal part of the rest.
 */
static bool take_allocation(struct sums *sums, const struct lane_key *key, struct record *row)
{
    const struct summed_job *job = find_job(&sums->jobs, key->job);
    if (!job)
        return false;
    double seconds = record_number(row, SLOT_JOB_END) - record_number(row, SLOT_JOB_START);
    double energy_j = record_number(row, SLOT_DAEMON_DC_POWER) * seconds;
    if (!(job->steps_j > 0 && energy_j >= ENCLOSES * job->steps_j)) {
        keep_divided(sums, key, row, nodes_by_power(job, row, job->places.count));
        return true;
    }
    double rest_j = fmax(0, energy_j - job->steps_j) / (double)job->places.count;
    for (unsigned at = 0; at < job->places.count; at++) {
        struct record own = *row;
        csv_sums_divide(&own, fmax(energy_j, job->steps_j) / (job->places.items[at].steps_j + rest_j));
        csv_means_keep(sums->means, sums->dataset, sums->path, key, 1, &own);
        sums->means->steps.items[sums->means->steps.count - 1].first_place = at;
    }
    return true;
}

/* Returns whether any row that could be a sum is left. */
static bool take_rows(struct sums *sums, row_taker *take)
{
    bool left = false;
    for (size_t i = 0; i < sums->dataset->lanes.count; i++) {
        struct lane *lane = sums->dataset->lanes.items[i];
        struct record row;
        if (lane->origin != ORIGIN_CSV || !lane_application(lane, 0, &row) || !csv_sums_may_be(&row))
            continue;
        if (lane->applications.count == 1 && take(sums, &lane->key, &row))
            free(lane->applications.items[--lane->applications.count].bytes);
        else
            left = true;
    }
    return left;
}

/* False if their lanes will not fit in the dataset. */
static bool place_steps(struct sums *sums)
{
    struct step_mean *steps = sums->means->steps.items;
    memory_sort(steps, sums->means->steps.count, sizeof *steps, compare_starts);
    uint64_t lanes = 0;
    for (size_t i = 0; i < sums->means->steps.count && lanes <= DATASET_MAX_LANES; i++) {
        struct summed_job *job = steps[i].first_node ? find_job(&sums->jobs, steps[i].key.job) : NULL;
        if (job) {
            place_step(job, &steps[i]);
            lanes += steps[i].nodes;
        }
    }
    return lanes <= DATASET_MAX_LANES;
}

bool csv_means_take_sums(struct csv_means *means, struct dataset *dataset, const char *path)
{
    struct sums sums = {means, dataset, path, {0}};
    take_rows(&sums, take_by_cycles);
    for (size_t i = 0; i < means->steps.count; i++)
        if (means->steps.items[i].first_node && dataset_wants_job(dataset, means->steps.items[i].key.job))
            note_width(&sums.jobs, &means->steps.items[i]);
    take_rows(&sums, take_step);
    bool left = place_steps(&sums) && take_rows(&sums, take_allocation);
    hash_table_destroy(&sums.jobs, destroy_job);
    return !left;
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
        snprintf(name, sizeof name, "mean-%" PRIu64 "-%u", key.job, mean->first_place + node);
        key.node = name;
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
                     "seen; eacct -l -c FILE has each node's own values%s",
                     used,
                     means->estimated ? ". The number of nodes is an estimate, and so are node-hours" : "");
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
