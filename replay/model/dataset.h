/* All the records that the sources delivered, by lane. Sources fill it from one thread; view.h reads it. */
#ifndef EARVIZ_DATASET_H
#define EARVIZ_DATASET_H

#include "replay/base/hash_table.h"
#include "replay/model/job/tenancy.h"
#include "replay/model/lane.h"
#include "replay/model/selection.h"

enum { DATASET_MAX_LANES = 1000000, DATASET_MAX_PASSED = 1000 };

/* With this many lanes, a source of files counts those to come, so that too many are refused in little
 * memory. */
enum { DATASET_MANY_LANES = DATASET_MAX_LANES / 10 };

/* What is known of a job that has lanes. */
struct dataset_job {
    uint64_t id, array_job, array_task;
    bool in_array;
    ARRAY(uint32_t) steps; /* in no order, and some more than once */
};

struct dataset {
    const struct selection *selection; /* records of jobs that it cannot want are not kept */
    struct reporter *reporter;
    struct interval_rule rule;
    struct series_builder builder; /* builder.store holds the blocks */
    ARRAY(struct lane *) lanes;
    struct hash_table lane_table, node_table, job_table;
    ARRAY(struct dataset_job *) array_tasks;
    struct lane *latest;
    struct {
        uint64_t job;
        bool known, wanted;
    } last_asked;
    ARRAY(struct lane *) unflushed;
    struct texts timeline_files;   /* all that lay among the inputs; none if some were left unopened */
    struct texts marks_files;      /* that lay among the inputs, of any job */
    ARRAY(struct job_spec) passed; /* some of the steps that were not kept, to tell the user what there is */
    /* Of jobs that share its nodes but are not loaded, with their ids for numbers. */
    struct tenancies passed_neighbours; /* those that lay in the same files */
    const struct tenancies *neighbours; /* those that a server follows; may be NULL */
    struct hash_table neighbour_names;
};

/* The selection and the reporter must outlast the dataset. */
struct dataset *dataset_create(const struct selection *selection, struct interval_rule rule,
                               struct reporter *reporter);
void dataset_destroy(struct dataset *dataset);

/* As selection_may_want_job, and quick when the job is that of the last call. */
bool dataset_wants_job(struct dataset *dataset, uint64_t job);

/*
 * Finds or makes the lane that a source's record belongs to. *lane is NULL if the record should be skipped:
 * its job is not wanted, or a more trusted origin has the lane, so load origins in the order of their enum.
 * Quick when the key is that of the last call. False past DATASET_MAX_LANES.
 *
 * Events that name no application go to app 0; they join the step's first lane on their node.
 */
MUST_CHECK bool dataset_lane(struct dataset *dataset, const struct lane_key *key, enum origin origin,
                             struct lane **lane, struct error *error);

/* NULL if there is none. */
struct lane *dataset_find_lane(const struct dataset *dataset, const struct lane_key *key);

/* Notes a lane that would be made, by its hash alone. `counted` then tells how many there are to come. */
void dataset_count_lane(struct dataset *dataset, struct hash_table *counted, const struct lane_key *key);

/* False past DATASET_MAX_LANES. For a source that can count lanes before it makes them. */
MUST_CHECK bool dataset_check_lane_count(uint64_t count, struct error *error);

/*
 * Copies a record of any kind into a lane. Records may come in any order, and a repeated one counts once.
 * `writer` is 0 unless the record comes from a timeline.
 */
void dataset_add(struct dataset *dataset, struct lane *lane, enum record_kind kind,
                 const struct record *record, uint64_t writer);

/* Compacts the loops and events that wait. Call it after each file, so that little memory is held. */
void dataset_flush(struct dataset *dataset);

/* Removes the lanes of a source that failed part-way. */
void dataset_drop(struct dataset *dataset, enum origin origin);

/* The names of the extra slots. */
struct extras *dataset_extras(const struct dataset *dataset);

/* NULL if the job has no lane. */
struct dataset_job *dataset_job(const struct dataset *dataset, uint64_t id);

/* Whether `spec` names the job, by its id or as an array task, whatever it says of steps. */
bool dataset_job_matches(const struct dataset_job *job, const struct job_spec *spec);

/* Whether there is a lane of this job or array task, and of the step if one is named. */
bool dataset_has(const struct dataset *dataset, const struct job_spec *spec);

/* "54", or for an array task "54 = 50_4". */
struct phrase dataset_job_name(const struct dataset *dataset, uint64_t id);

/* Appends the jobs and steps that were met, wanted or not: "job 7 (steps 0, 1), job 9 (step batch)". */
void dataset_list_jobs(const struct dataset *dataset, struct buffer *text);

#endif
