#include "replay/model/dataset.h"

#include <inttypes.h>
#include <stdio.h>

/* When records of many lanes alternate, this many bytes may wait before all are encoded into blocks. */
enum { WAITING_MAX_BYTES = 24 << 20 };
enum { MAX_APPLICATIONS_COMPARED = 64, JOBS_TO_LIST = 20, STEPS_TO_LIST = 12 };

struct dataset *dataset_create(const struct selection *selection, struct interval_rule rule,
                               struct reporter *reporter)
{
    struct dataset *dataset = memory_zeroed(1, sizeof *dataset);
    *dataset = (struct dataset){.selection = selection, .reporter = reporter, .rule = rule};
    dataset->builder.store = store_create();
    dataset->builder.encoder = memory_checked(block_encoder_create(dataset_extras(dataset)));
    block_encoder_prefer_speed(dataset->builder.encoder);
    return dataset;
}

static void job_destroy(void *item)
{
    struct dataset_job *job = item;
    free(job->steps.items);
    free(job);
}

void dataset_destroy(struct dataset *dataset)
{
    if (!dataset)
        return;
    for (size_t i = 0; i < dataset->lanes.count; i++)
        lane_destroy(dataset->lanes.items[i]);
    hash_table_destroy(&dataset->lane_table, NULL);
    hash_table_destroy(&dataset->node_table, free);
    hash_table_destroy(&dataset->neighbour_names, free);
    hash_table_destroy(&dataset->job_table, job_destroy);
    free(dataset->array_tasks.items);
    block_encoder_destroy(dataset->builder.encoder);
    store_destroy(dataset->builder.store);
    free(dataset->lanes.items);
    free(dataset->unflushed.items);
    free(dataset->passed.items);
    free(dataset->passed_neighbours.items);
    texts_destroy(&dataset->timeline_files);
    texts_destroy(&dataset->marks_files);
    free(dataset);
}

struct extras *dataset_extras(const struct dataset *dataset)
{
    return store_extras(dataset->builder.store);
}

static bool has_key(const void *lane, const void *key)
{
    return lane_key_equals(&((const struct lane *)lane)->key, key);
}

static void note_passed(struct dataset *dataset, const struct lane_key *key)
{
    if (dataset->passed.count == DATASET_MAX_PASSED)
        return;
    for (size_t i = dataset->passed.count; i > 0; i--)
        if (dataset->passed.items[i - 1].job == key->job && dataset->passed.items[i - 1].step == key->step)
            return;
    *ARRAY_PUSH(&dataset->passed) = (struct job_spec){.job = key->job, .step = key->step, .has_step = true};
}

static bool has_id(const void *job, const void *id)
{
    return ((const struct dataset_job *)job)->id == *(const uint64_t *)id;
}

struct dataset_job *dataset_job(const struct dataset *dataset, uint64_t id)
{
    return hash_table_find(&dataset->job_table, hash_number(0, id), has_id, &id);
}

static void note_step(struct dataset *dataset, const struct lane_key *key)
{
    struct dataset_job *job = dataset_job(dataset, key->job);
    if (!job) {
        job = memory_zeroed(1, sizeof *job);
        job->id = key->job;
        hash_table_add(&dataset->job_table, hash_number(0, job->id), job);
    }
    if (job->steps.count == 0 || job->steps.items[job->steps.count - 1] != key->step)
        *ARRAY_PUSH(&job->steps) = key->step;
}

static void note_array_task(struct dataset *dataset, uint64_t id, const struct record *context)
{
    struct dataset_job *job = dataset_job(dataset, id);
    if (job->in_array || !record_has(context, SLOT_ARRAY_JOB) || !record_has(context, SLOT_ARRAY_TASK))
        return;
    job->in_array = true;
    job->array_job = context->values[SLOT_ARRAY_JOB].natural;
    job->array_task = context->values[SLOT_ARRAY_TASK].natural;
    *ARRAY_PUSH(&dataset->array_tasks) = job;
}

bool dataset_wants_job(struct dataset *dataset, uint64_t job)
{
    if (!dataset->last_asked.known || dataset->last_asked.job != job) {
        dataset->last_asked.job = job;
        dataset->last_asked.known = true;
        dataset->last_asked.wanted = selection_may_want_job(dataset->selection, job);
    }
    return dataset->last_asked.wanted;
}

struct lane *dataset_find_lane(const struct dataset *dataset, const struct lane_key *key)
{
    return hash_table_find(&dataset->lane_table, lane_key_hash(key), has_key, key);
}

static bool is_any(const void *item __attribute__((unused)), const void *key __attribute__((unused)))
{
    return true;
}

void dataset_count_lane(struct dataset *dataset, struct hash_table *counted, const struct lane_key *key)
{
    uint64_t hash = lane_key_hash(key);
    if (counted->count <= DATASET_MAX_LANES && dataset_wants_job(dataset, key->job) &&
        !hash_table_find(counted, hash, is_any, NULL) && !dataset_find_lane(dataset, key))
        hash_table_add(counted, hash, dataset);
}

bool dataset_check_lane_count(uint64_t count, struct error *error)
{
    return count <= DATASET_MAX_LANES ||
           error_set(error,
                     "more than %d lanes (combinations of job, step, application and node); "
                     "choose jobs with -j, or divide them with --shard",
                     DATASET_MAX_LANES);
}

bool dataset_lane(struct dataset *dataset, const struct lane_key *key, enum origin origin, struct lane **lane,
                  struct error *error)
{
    *lane = NULL;
    struct lane *found = dataset->latest;
    if (!found || !has_key(found, key)) {
        if (!dataset_wants_job(dataset, key->job)) {
            note_passed(dataset, key);
            return true;
        }
        uint64_t hash = lane_key_hash(key);
        found = hash_table_find(&dataset->lane_table, hash, has_key, key);
        if (!found && !dataset_check_lane_count(dataset->lanes.count + 1, error))
            return false;
        if (!found) {
            found = memory_zeroed(1, sizeof *found);
            *found = (struct lane){
                .key = *key, .origin = origin, .store = dataset->builder.store, .rule = &dataset->rule};
            /* Lanes of one node share one string, so that they can be compared by address. */
            found->key.node = hash_table_intern(&dataset->node_table, key->node);
            hash_table_add(&dataset->lane_table, hash, found);
            *ARRAY_PUSH(&dataset->lanes) = found;
            note_step(dataset, key);
        }
        dataset->latest = found;
    }
    /* Events alone do not claim a lane: app 0 also holds those whose application is unknown. */
    if (!lane_has_measurements(found))
        found->origin = origin;
    if (found->origin == origin)
        *lane = found;
    return true;
}

void dataset_drop(struct dataset *dataset, enum origin origin)
{
    dataset_flush(dataset);
    hash_table_destroy(&dataset->lane_table, NULL);
    dataset->latest = NULL;
    for (size_t i = 0; i < dataset->lanes.count; i++)
        dataset_job(dataset, dataset->lanes.items[i]->key.job)->steps.count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < dataset->lanes.count; i++) {
        struct lane *lane = dataset->lanes.items[i];
        if (lane->origin == origin) {
            lane_destroy(lane);
        } else {
            dataset->lanes.items[kept++] = lane;
            hash_table_add(&dataset->lane_table, lane_key_hash(&lane->key), lane);
            note_step(dataset, &lane->key);
        }
    }
    dataset->lanes.count = kept;
}

/* Whether `whole` has all the values of `part`. */
static bool is_part_of(const struct record *part, const struct record *whole)
{
    SLOTSET_EACH (slot, &part->present) {
        if (catalogue_at(slot)->type == TYPE_TEXT
                ? strcmp(record_text(part, slot), record_text(whole, slot)) != 0
                : !record_has(whole, slot) || part->values[slot].natural != whole->values[slot].natural)
            return false;
    }
    return true;
}

static void add_application(struct dataset *dataset, struct lane *lane, const struct record *record)
{
    struct stored_record stored = stored_record_make(dataset->builder.encoder, RECORD_APPLICATION, record);
    struct record other;
    for (size_t i = 0; i < MAX_APPLICATIONS_COMPARED && lane_application(lane, i, &other); i++) {
        /* A repeat may have more columns, as dcgmi.so's have beside those of csv_ts.so. */
        bool known = is_part_of(record, &other);
        if (known || is_part_of(&other, record)) {
            dataset->builder.repeats++;
            free(known ? stored.bytes : lane->applications.items[i].bytes);
            if (!known)
                lane->applications.items[i] = stored;
            return;
        }
    }
    struct record longest;
    bool longer = lane_application(lane, 0, &longest) &&
                  record_number(record, SLOT_ITERATION_TIME) > record_number(&longest, SLOT_ITERATION_TIME);
    struct stored_record *last = ARRAY_PUSH(&lane->applications);
    *last = longer ? lane->applications.items[0] : stored;
    if (longer)
        lane->applications.items[0] = stored;
}

void dataset_add(struct dataset *dataset, struct lane *lane, enum record_kind kind,
                 const struct record *record, uint64_t writer)
{
    if (kind == RECORD_APPLICATION) {
        add_application(dataset, lane, record);
    } else if (kind == RECORD_CONTEXT) {
        if (!lane->context.bytes)
            lane->context = stored_record_make(dataset->builder.encoder, kind, record);
        note_array_task(dataset, lane->key.job, record);
    } else {
        if (!lane->loops.waiting && !lane->events.waiting)
            *ARRAY_PUSH(&dataset->unflushed) = lane;
        series_add(kind == RECORD_LOOP ? &lane->loops : &lane->events, &dataset->builder, record, writer);
        if (dataset->builder.waiting_bytes > WAITING_MAX_BYTES)
            dataset_flush(dataset);
    }
}

void dataset_flush(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->unflushed.count; i++) {
        series_flush(&dataset->unflushed.items[i]->loops, &dataset->builder);
        series_flush(&dataset->unflushed.items[i]->events, &dataset->builder);
    }
    dataset->unflushed.count = 0;
}

bool dataset_job_matches(const struct dataset_job *job, const struct job_spec *spec)
{
    if (!spec->has_task)
        return job_spec_takes(spec, job->id);
    return job->in_array && job->array_job == spec->job && job_spec_takes(spec, job->array_task);
}

static bool has_step_of(const struct dataset_job *job, const struct job_spec *spec)
{
    for (size_t i = 0; job && i < job->steps.count; i++)
        if (!spec->has_step || job->steps.items[i] == spec->step)
            return true;
    return false;
}

bool dataset_has(const struct dataset *dataset, const struct job_spec *spec)
{
    if (!spec->has_task && spec->further == 0)
        return has_step_of(dataset_job(dataset, spec->job), spec);
    for (size_t i = 0; !spec->has_task && i < dataset->lanes.count; i++) {
        const struct lane_key *key = &dataset->lanes.items[i]->key;
        if (job_spec_takes(spec, key->job) && (!spec->has_step || key->step == spec->step))
            return true;
    }
    for (size_t i = 0; spec->has_task && i < dataset->array_tasks.count; i++)
        if (dataset_job_matches(dataset->array_tasks.items[i], spec) &&
            has_step_of(dataset->array_tasks.items[i], spec))
            return true;
    return false;
}

static int compare_specs(const void *a, const void *b)
{
    const struct job_spec *x = a;
    const struct job_spec *y = b;
    return x->job != y->job ? COMPARE(x->job, y->job) : COMPARE(x->step, y->step);
}

struct phrase dataset_job_name(const struct dataset *dataset, uint64_t id)
{
    const struct dataset_job *job = dataset_job(dataset, id);
    struct phrase name = job_spec_name(&(struct job_spec){.job = id});
    size_t length = strlen(name.text);
    if (job && job->in_array)
        snprintf(name.text + length, sizeof name.text - length, " = %" PRIu64 "_%" PRIu64, job->array_job,
                 job->array_task);
    return name;
}

/* Lists the sorted steps of one job, among which are repeats. */
static void list_job(const struct dataset *dataset, const struct job_spec *steps, size_t count,
                     struct buffer *text)
{
    buffer_format(text, "job %s (step%s", dataset_job_name(dataset, steps->job).text,
                  steps->step == steps[count - 1].step ? "" : "s");
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || steps[i].step != steps[i - 1].step) && ++listed <= STEPS_TO_LIST)
            buffer_format(text, "%s %s", i > 0 ? "," : "", step_name(steps[i].step).text);
    if (listed > STEPS_TO_LIST)
        buffer_format(text, " and %zu more", listed - STEPS_TO_LIST);
    buffer_put(text, ")");
}

void dataset_list_jobs(const struct dataset *dataset, struct buffer *text)
{
    size_t count = dataset->passed.count + dataset->lanes.count;
    struct job_spec *steps = memory_zeroed(count, sizeof *steps);
    for (size_t i = 0; i < dataset->lanes.count; i++)
        steps[i] = (struct job_spec){.job = dataset->lanes.items[i]->key.job,
                                     .step = dataset->lanes.items[i]->key.step};
    for (size_t i = 0; i < dataset->passed.count; i++)
        steps[dataset->lanes.count + i] = dataset->passed.items[i];
    memory_sort(steps, count, sizeof *steps, compare_specs);
    size_t jobs = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && steps[end].job == steps[first].job;)
            end++;
        if (++jobs > JOBS_TO_LIST)
            continue;
        buffer_put(text, first > 0 ? ", " : "");
        list_job(dataset, steps + first, end - first, text);
    }
    if (jobs > JOBS_TO_LIST)
        buffer_format(text, " and %s%zu more", dataset->passed.count == DATASET_MAX_PASSED ? "at least " : "",
                      jobs - JOBS_TO_LIST);
    free(steps);
}
