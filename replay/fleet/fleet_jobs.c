#include "replay/fleet/fleet_jobs.h"

#include "replay/base/os/file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const struct term omission_terms[OMISSION_COUNT] = {
    [OMITTED_REPEAT] = {"repeat", "given more than once"},
    [OMITTED_PERIOD] = {"period", "ended outside the period"},
    [OMITTED_USER] = {"user", "of other users"},
    [OMITTED_NAME] = {"name", "with other names"},
    [OMITTED_SIZE] = {"size", "with too few or too many nodes"},
    [OMITTED_SHORT] = {"short", "too short to judge"},
    [OMITTED_UNMEASURED] = {"unmeasured", "without the measurements that the features need"},
    [OMITTED_ENCLOSING] = {"enclosing", "batch or interactive, around steps that count already"},
    [OMITTED_IMPLAUSIBLE] = {"implausible", "with impossible values in place of features"},
    [OMITTED_LACKING] = {"lacking", "without a feature that nearly all others have"},
};

const struct term efficiency_terms[EFFICIENCY_KIND_COUNT] = {
    [EFFICIENCY_FLOPS] = {"gflops_per_watt", "GFLOPS/W"},
    [EFFICIENCY_GPU_USE] = {"busy_gpus_per_kw", "busy GPUs/kW"},
};

const enum key part_keys[PART_COUNT] = {KEY_ENERGY_PACKAGE_J, KEY_ENERGY_DRAM_J, KEY_ENERGY_GPU_J,
                                        KEY_ENERGY_NODE_J};

/* What is read of a row besides the parts, the limits and the features. */
static const enum key own_keys[] = {
    KEY_JOB_ID,          KEY_STEP_ID,
    KEY_ARRAY_JOB,       KEY_ARRAY_TASK,
    KEY_START_TIME,      KEY_END_TIME,
    KEY_NODES,           KEY_USER,
    KEY_ACCOUNT,         KEY_JOB_NAME,
    KEY_POLICY,          KEY_DURATION_S,
    KEY_ENERGY_J,        KEY_GPUS,
    KEY_GPU_UTIL_MEAN,   KEY_GPU_GFLOPS_MEAN,
    KEY_GFLOPS_PER_WATT, KEY_IMPLAUSIBLE_VALUES,
    KEY_LOOPS,           KEY_DARSHAN_APP,
};

/* A step is implausible if it has more impossible values than this share of its loop records. */
static const double most_implausible_share = 0.05;

void fleet_jobs_destroy(struct fleet_jobs *fleet_jobs)
{
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++)
        free(fleet_jobs->jobs.items[i].values);
    free(fleet_jobs->jobs.items);
    free(fleet_jobs->lacking);
    free(fleet_jobs->usable);
    hash_table_destroy(&fleet_jobs->texts, free);
}

void fleet_jobs_keys(const struct fleet_jobs *fleet_jobs, struct texts *keys)
{
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        texts_add(keys, key_table[own_keys[i]].name);
    for (size_t i = 0; i < PART_COUNT; i++)
        texts_add(keys, key_table[part_keys[i]].name);
    for (size_t i = 0; i < fleet_jobs->settings.limits->count; i++)
        texts_add(keys, fleet_jobs->settings.limits->items[i].name);
    feature_set_keys(fleet_jobs->settings.set, keys);
}

static const char *intern(struct fleet_jobs *fleet_jobs, const char *text)
{
    char *word = text_printable(text, false);
    const char *known = hash_table_intern(&fleet_jobs->texts, word);
    free(word);
    return known;
}

static bool is_listed(const struct texts *list, const char *text, bool patterns)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0 || (patterns && fnmatch(list->items[i], text, 0) == 0))
            return true;
    return list->count == 0;
}

static enum omission find_omission(const struct fleet_jobs_settings *settings, const struct fleet_job *job,
                                   const struct facts *row)
{
    if (job->end_s <= settings->after_s || job->end_s > settings->until_s)
        return OMITTED_PERIOD;
    if (!is_listed(settings->users, job->user, false))
        return OMITTED_USER;
    if (!is_listed(settings->name_patterns, job->name, true))
        return OMITTED_NAME;
    if (job->nodes < settings->min_nodes || (settings->max_nodes > 0 && job->nodes > settings->max_nodes))
        return OMITTED_SIZE;
    if (facts_number(row, KEY_DURATION_S) < settings->min_duration_s)
        return OMITTED_SHORT;
    return feature_set_applies(settings->set, row) ? OMITTED_NOT : OMITTED_UNMEASURED;
}

/* NaN for what is not a finite amount. */
static double amount(const struct facts *row, enum key key)
{
    double value = facts_number(row, key);
    return value >= 0 && isfinite(value) ? value : NAN;
}

/* For free(). A limit on a metric's mean is described by the metric's label and unit, any other by its key.
 */
static char *describe_limit(const struct fact *limit)
{
    char *name = text_copy(limit->name);
    if (text_ends_with(name, "_mean"))
        name[strlen(name) - strlen("_mean")] = '\0';
    const struct metric *metric = catalogue_by_name(name);
    free(name);
    if (!metric)
        return text_format("%s over %g", limit->name, limit->number);
    char *text = text_format("%s over %s", metric->label, quantity_si(limit->number, metric->unit).text);
    if (islower((unsigned char)text[1]))
        *text = (char)tolower((unsigned char)*text);
    return text;
}

static void note_flaw(struct fleet_jobs *fleet_jobs, struct fleet_job *job, const char *key, char *text)
{
    job->implausible = key;
    job->flaw = intern(fleet_jobs, text);
    free(text);
}

static void find_flaw(struct fleet_jobs *fleet_jobs, struct fleet_job *job, const struct facts *row)
{
    const struct facts *limits = fleet_jobs->settings.limits;
    for (size_t i = 0; i < limits->count; i++) {
        const struct fact *limit = &limits->items[i];
        if (facts_number_named(row, limit->name) > limit->number) {
            note_flaw(fleet_jobs, job, limit->name, describe_limit(limit));
            return;
        }
    }
    double power_w = amount(row, KEY_ENERGY_J) / amount(row, KEY_DURATION_S) / amount(row, KEY_NODES);
    double least_w = fleet_jobs->settings.min_node_power_w;
    /* The summary left such values out, and a few among many samples do not spoil the means. */
    if (facts_number(row, KEY_IMPLAUSIBLE_VALUES) >
        most_implausible_share * fmax(facts_number(row, KEY_LOOPS), 0))
        note_flaw(fleet_jobs, job, key_table[KEY_IMPLAUSIBLE_VALUES].name,
                  text_copy("impossible sensor readings"));
    else if (power_w > 0 && power_w < least_w)
        note_flaw(fleet_jobs, job, key_table[KEY_ENERGY_J].name,
                  text_format("under %s a node", quantity_si(least_w, "W").text));
}

static void take_energy(struct fleet_job *job, const struct facts *row)
{
    double energy_j = amount(row, KEY_ENERGY_J);
    job->energy_j = energy_j > 0 ? energy_j : NAN;
    double parts_j = 0;
    for (size_t i = 0; i < PART_REST; i++) {
        job->part_energy_j[i] = amount(row, part_keys[i]);
        parts_j += fmax(job->part_energy_j[i], 0);
    }
    double node_j = amount(row, part_keys[PART_REST]);
    job->basis = node_j > 0                             ? ENERGY_OF_NODE
                 : job->part_energy_j[PART_PACKAGE] > 0 ? ENERGY_OF_PARTS
                                                        : ENERGY_WITHOUT_CPUS;
    job->part_energy_j[PART_REST] = node_j > 0 ? fmax(node_j - parts_j, 0) : NAN;

    double busy_gpus = amount(row, KEY_GPUS) * amount(row, KEY_GPU_UTIL_MEAN) / 100;
    double per_kw = busy_gpus * amount(row, KEY_DURATION_S) / job->energy_j * 1000;
    job->uncounted_gpu_work = busy_gpus > 0 && !(amount(row, KEY_GPU_GFLOPS_MEAN) > 0);
    job->efficiencies[EFFICIENCY_GPU_USE] = isfinite(per_kw) ? per_kw : NAN;
    job->efficiencies[EFFICIENCY_FLOPS] = energy_j > 0 ? amount(row, KEY_GFLOPS_PER_WATT) : NAN;
}

void fleet_jobs_add(struct fleet_jobs *fleet_jobs, const struct facts *row)
{
    const struct feature_set *set = fleet_jobs->settings.set;
    const struct fact *step = facts_find(row, KEY_STEP_ID);
    const char *name = facts_text(row, KEY_JOB_NAME);
    struct fleet_job job = {
        .id = (uint64_t)facts_find(row, KEY_JOB_ID)->integer,
        .step = step ? (uint32_t)step->integer : 0,
        .read_order = fleet_jobs->jobs.count,
        .array_job = amount(row, KEY_ARRAY_JOB),
        .array_task = amount(row, KEY_ARRAY_TASK),
        .start_s = amount(row, KEY_START_TIME),
        .end_s = amount(row, KEY_END_TIME),
        .nodes = amount(row, KEY_NODES),
        .user = intern(fleet_jobs, facts_text(row, KEY_USER)),
        .account = intern(fleet_jobs, facts_text(row, KEY_ACCOUNT)),
        .name = intern(fleet_jobs, *name ? name : file_base_name(facts_text(row, KEY_DARSHAN_APP))),
        .policy = intern(fleet_jobs, facts_text(row, KEY_POLICY)),
        .values = memory_zeroed(set->features.count, sizeof(double)),
    };
    find_flaw(fleet_jobs, &job, row);
    job.omission = find_omission(&fleet_jobs->settings, &job, row);
    for (size_t i = 0; i < set->features.count; i++)
        job.values[i] = feature_value(&set->features.items[i], row);
    take_energy(&job, job.implausible ? &(struct facts){0} : row);
    *ARRAY_PUSH(&fleet_jobs->jobs) = job;
}

/* Slurm's ids wrap around, so the start is part of what tells steps apart. */
static int compare_steps(const struct fleet_job *x, const struct fleet_job *y)
{
    if (x->id != y->id)
        return COMPARE(x->id, y->id);
    return x->step != y->step ? COMPARE(x->step, y->step) : COMPARE(fmax(x->start_s, 0), fmax(y->start_s, 0));
}

static int compare_jobs(const void *a, const void *b)
{
    const struct fleet_job *x = a;
    const struct fleet_job *y = b;
    int order = compare_steps(x, y);
    return order != 0 ? order : COMPARE(x->read_order, y->read_order);
}

static int compare_kept_first(const void *a, const void *b)
{
    const struct fleet_job *x = a;
    const struct fleet_job *y = b;
    int order = COMPARE(x->omission != OMITTED_NOT, y->omission != OMITTED_NOT);
    return order != 0 ? order : compare_jobs(a, b);
}

static bool is_shell_step(uint32_t step)
{
    return step == STEP_BATCH || step == STEP_INTERACTIVE;
}

/* Also omits a batch or interactive step if a numbered step of its job, which sorts first, is kept. */
static void omit_repeated_steps(struct fleet_jobs *fleet_jobs)
{
    const struct fleet_job *numbered = NULL;
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        struct fleet_job *job = &fleet_jobs->jobs.items[i];
        if (i > 0 && compare_steps(job - 1, job) == 0)
            job->omission = OMITTED_REPEAT;
        else if (job->omission == OMITTED_NOT && !is_shell_step(job->step))
            numbered = job;
        else if (job->omission == OMITTED_NOT && numbered && numbered->id == job->id)
            job->omission = OMITTED_ENCLOSING;
    }
}

/* EAR writes 0 for what it cannot measure, so a feature that is 0 throughout is lacking too. Implausible jobs
 * do not count as lacking it. */
static void choose_feature(struct fleet_jobs *fleet_jobs, size_t feature)
{
    size_t jobs = 0;
    size_t lacking = 0;
    bool measured = false;
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        const struct fleet_job *job = &fleet_jobs->jobs.items[i];
        if (job->omission != OMITTED_NOT)
            continue;
        jobs++;
        lacking += isnan(job->values[feature]) && !job->implausible;
        measured |= job->values[feature] > 0;
    }
    fleet_jobs->lacking[feature] = measured ? lacking : jobs;
    fleet_jobs->usable[feature] =
        measured && (fleet_jobs_feature(fleet_jobs, feature)->shown_only ||
                     (double)lacking <= fleet_jobs->settings.max_lacking_share * (double)jobs);
}

void fleet_jobs_finish(struct fleet_jobs *fleet_jobs)
{
    const struct feature_set *set = fleet_jobs->settings.set;
    memory_sort(fleet_jobs->jobs.items, fleet_jobs->jobs.count, sizeof(struct fleet_job), compare_jobs);
    omit_repeated_steps(fleet_jobs);
    fleet_jobs->lacking = memory_zeroed(set->features.count, sizeof(size_t));
    fleet_jobs->usable = memory_zeroed(set->features.count, sizeof(bool));
    for (size_t f = 0; f < set->features.count; f++)
        choose_feature(fleet_jobs, f);
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        struct fleet_job *job = &fleet_jobs->jobs.items[i];
        for (size_t f = 0; f < set->features.count && job->omission == OMITTED_NOT; f++)
            if (fleet_jobs_is_axis(fleet_jobs, f) && isnan(job->values[f]))
                job->omission = job->implausible ? OMITTED_IMPLAUSIBLE : OMITTED_LACKING;
        *(job->omission == OMITTED_NOT ? &fleet_jobs->kept : &fleet_jobs->omitted[job->omission]) += 1;
    }
    memory_sort(fleet_jobs->jobs.items, fleet_jobs->jobs.count, sizeof(struct fleet_job), compare_kept_first);
}

bool fleet_jobs_is_axis(const struct fleet_jobs *fleet_jobs, size_t feature)
{
    return fleet_jobs->usable[feature] && !fleet_jobs_feature(fleet_jobs, feature)->shown_only;
}

struct alias {
    const char *word, *alias;
};

static bool is_alias_of(const void *item, const void *key)
{
    return ((const struct alias *)item)->word == key;
}

static const char *alias_for(struct fleet_jobs *fleet_jobs, struct hash_table *aliases, const char *noun,
                             const char *word)
{
    if (!*word)
        return word;
    uint64_t hash = hash_text(0, word);
    struct alias *known = hash_table_find(aliases, hash, is_alias_of, word);
    if (!known) {
        char *text = text_format("%s #%zu", noun, aliases->count + 1);
        known = memory_zeroed(1, sizeof *known);
        *known = (struct alias){word, intern(fleet_jobs, text)};
        hash_table_add(aliases, hash, known);
        free(text);
    }
    return known->alias;
}

void fleet_jobs_anonymize(struct fleet_jobs *fleet_jobs)
{
    struct hash_table users = {0};
    struct hash_table names = {0};
    const char *nothing = intern(fleet_jobs, "");
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        struct fleet_job *job = &fleet_jobs->jobs.items[i];
        job->user = alias_for(fleet_jobs, &users, "user", job->user);
        job->name = alias_for(fleet_jobs, &names, "application", job->name);
        job->account = nothing;
    }
    hash_table_destroy(&users, free);
    hash_table_destroy(&names, free);
}

bool fleet_job_matches(const struct fleet_job *job, const struct job_spec *spec)
{
    return (!spec->has_step || spec->step == job->step) &&
           (spec->has_task ? job->array_job == (double)spec->job && job->array_task == (double)spec->task
                           : job->id == spec->job);
}

struct phrase fleet_job_name(const struct fleet_job *job)
{
    return job_spec_name(&(struct job_spec){.job = job->id, .step = job->step, .has_step = true});
}
