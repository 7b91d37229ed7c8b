#include "replay/fleet/fleet_jobs.h"

#include "replay/base/os/file.h"
#include "replay/fleet/job/repeats.h"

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

/* What is read of a row besides the measures, the limits and the features. */
static const enum key own_keys[] = {
    KEY_JOB_ID, KEY_STEP_ID, KEY_ARRAY_JOB, KEY_ARRAY_TASK, KEY_START_TIME, KEY_END_TIME,    KEY_NODES,
    KEY_USER,   KEY_ACCOUNT, KEY_JOB_NAME,  KEY_POLICY,     KEY_DURATION_S, KEY_DARSHAN_APP,
};

void fleet_jobs_destroy(struct fleet_jobs *fleet_jobs)
{
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        free(fleet_jobs->jobs.items[i].values);
        free(fleet_jobs->jobs.items[i].access_shares);
    }
    free(fleet_jobs->jobs.items);
    free(fleet_jobs->lacking);
    free(fleet_jobs->usable);
    hash_table_destroy(&fleet_jobs->texts, free);
}

void fleet_jobs_keys(const struct fleet_jobs *fleet_jobs, struct texts *keys)
{
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        texts_add(keys, key_table[own_keys[i]].name);
    measures_keys(&fleet_jobs->settings.measures, keys);
    plausibility_keys(fleet_jobs->settings.plausibility, keys);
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
    /* Darshan times each call, so its figures hold for a short run too. */
    if (!settings->measures.by_io && facts_number(row, KEY_DURATION_S) < settings->min_duration_s)
        return OMITTED_SHORT;
    return feature_set_applies(settings->set, row) ? OMITTED_NOT : OMITTED_UNMEASURED;
}

static void note_flaw(struct fleet_jobs *fleet_jobs, struct fleet_job *job, const struct facts *row)
{
    struct row_flaw flaw = plausibility_check(fleet_jobs->settings.plausibility, row);
    if (flaw.key == KEY_NONE)
        return;
    job->implausible = key_table[flaw.key].name;
    job->flaw = intern(fleet_jobs, flaw.text);
    free(flaw.text);
    if (flaw.spoils_energy)
        measures_scale_energy(job, NAN);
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
        .array_job = row_amount(row, KEY_ARRAY_JOB),
        .array_task = row_amount(row, KEY_ARRAY_TASK),
        .start_s = row_amount(row, KEY_START_TIME),
        .end_s = row_amount(row, KEY_END_TIME),
        .nodes = row_amount(row, KEY_NODES),
        .user = intern(fleet_jobs, facts_text(row, KEY_USER)),
        .account = intern(fleet_jobs, facts_text(row, KEY_ACCOUNT)),
        .name = intern(fleet_jobs, *name ? name : file_base_name(facts_text(row, KEY_DARSHAN_APP))),
        .policy = intern(fleet_jobs, facts_text(row, KEY_POLICY)),
        .values = memory_zeroed(set->features.count, sizeof(double)),
    };
    measures_take(&job, row, &fleet_jobs->settings.measures);
    note_flaw(fleet_jobs, &job, row);
    job.omission = find_omission(&fleet_jobs->settings, &job, row);
    for (size_t i = 0; i < set->features.count; i++)
        job.values[i] = feature_value(&set->features.items[i], row);
    *ARRAY_PUSH(&fleet_jobs->jobs) = job;
}

static int compare_kept_first(const void *a, const void *b)
{
    const struct fleet_job *x = a;
    const struct fleet_job *y = b;
    int order = COMPARE(x->omission != OMITTED_NOT, y->omission != OMITTED_NOT);
    return order != 0 ? order : repeats_compare(a, b);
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

static void tally_add(struct tally *tally, double energy_j)
{
    tally->jobs++;
    tally->energy_j += fmax(energy_j, 0);
}

static void count_job(struct fleet_jobs *fleet_jobs, const struct fleet_job *job)
{
    if (job->omission == OMITTED_NOT)
        fleet_jobs->kept++;
    else
        tally_add(&fleet_jobs->omitted[job->omission], job->omission == OMITTED_REPEAT ? 0 : job->energy_j);
    if (!is_selected(job->omission))
        return;
    if (job->omission != OMITTED_NOT)
        tally_add(&fleet_jobs->left_out, job->energy_j);
    if (job->energy_j > 0) {
        tally_add(&fleet_jobs->qualities[job->quality], job->energy_j);
        fleet_jobs->older_rows += !job->states_quality;
    }
}

void fleet_jobs_finish(struct fleet_jobs *fleet_jobs)
{
    const struct feature_set *set = fleet_jobs->settings.set;
    memory_sort(fleet_jobs->jobs.items, fleet_jobs->jobs.count, sizeof(struct fleet_job), repeats_compare);
    repeats_resolve(fleet_jobs->jobs.items, fleet_jobs->jobs.count);
    fleet_jobs->lacking = memory_zeroed(set->features.count, sizeof(size_t));
    fleet_jobs->usable = memory_zeroed(set->features.count, sizeof(bool));
    for (size_t f = 0; f < set->features.count; f++)
        choose_feature(fleet_jobs, f);
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        struct fleet_job *job = &fleet_jobs->jobs.items[i];
        for (size_t f = 0; f < set->features.count && job->omission == OMITTED_NOT; f++)
            if (fleet_jobs_is_axis(fleet_jobs, f) && isnan(job->values[f]))
                job->omission = job->implausible ? OMITTED_IMPLAUSIBLE : OMITTED_LACKING;
        count_job(fleet_jobs, job);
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
