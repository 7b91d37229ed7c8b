#include "replay/source/sources.h"

#include "replay/source/csv/csv.h"
#include "replay/source/database/database_source.h"
#include "replay/source/eacct/eacct.h"
#include "replay/source/timeline/timeline.h"

const struct source *const job_sources[] = {&database_source, &eacct_source, NULL};

/* eacct is run for each id of a range. */
enum { MOST_IDS_ASKED = 1000 };

struct source_search {
    struct missing_jobs missing;
    struct inputs inputs;
    struct named_files named;
    struct timeline_source *timelines; /* one for all places, since it knows which records it has taken */
};

static bool may_be_in_database(const struct selection *selection, const struct job_spec *spec)
{
    /* Job 0 is how the daemons mark an idle node. */
    return !spec->has_task && spec->job > 0 && spec->job <= UINT32_MAX &&
           selection_may_want_job(selection, spec->job);
}

/* A range may well have ids without a job, so one that named files serve is not asked for elsewhere. */
static bool asks_for_range(const struct missing_jobs *missing, const struct job_spec *range)
{
    const struct texts *paths = missing->request->paths;
    return !range->has_task && range->further > 0 &&
           (missing->request->database || !paths || paths->count == 0 ||
            !dataset_has(missing->dataset, range));
}

/* Lists the ids of a range that are missing. True if none is. */
static bool is_range_served(struct missing_jobs *missing, const struct job_spec *range)
{
    bool served = range->further < MOST_IDS_ASKED;
    for (uint64_t i = 0; range->further < MOST_IDS_ASKED && i <= range->further; i++) {
        struct job_spec spec = {.job = range->job + i, .step = range->step, .has_step = range->has_step};
        if (dataset_has(missing->dataset, &spec))
            continue;
        served = false;
        if (may_be_in_database(missing->dataset->selection, &spec))
            *ARRAY_PUSH(&missing->specs) = spec;
    }
    return served;
}

/* Lists what is missing. True if the dataset has every job that was asked for, or any job if none was. */
static bool is_served(struct source_search *search)
{
    const struct selection *selection = search->missing.dataset->selection;
    bool served = search->missing.dataset->lanes.count > 0;
    search->missing.specs.count = 0;
    for (size_t i = 0; i < selection->jobs.count; i++) {
        struct job_spec spec = selection_job(selection, i);
        if (asks_for_range(&search->missing, &spec)) {
            served &= is_range_served(&search->missing, &spec);
            continue;
        }
        if (dataset_has(search->missing.dataset, &spec))
            continue;
        served = false;
        if (may_be_in_database(selection, &spec))
            *ARRAY_PUSH(&search->missing.specs) = spec;
    }
    return served;
}

/* Loads what has been listed. Of the files whose names state a job, that is all with `every_name`. */
static bool load_inputs(struct source_search *search, bool every_name, struct error *error)
{
    struct inputs *inputs = &search->inputs;
    struct texts named = {0};
    if (every_name)
        named_files_take_rest(&search->named, &named);
    else
        named_files_take_selected(&search->named, search->missing.dataset->selection, &named);
    for (size_t i = 0; i < named.count; i++)
        inputs_add_optional(inputs, named.items[i]);
    texts_destroy(&named);
    for (size_t i = 0; i < inputs->timelines.count; i++)
        texts_add(&search->missing.dataset->timeline_files, inputs->timelines.items[i]);
    bool done =
        inputs->timelines.count == 0 || timeline_source_read(search->timelines, &inputs->timelines, error);
    done = done &&
           csv_load(search->missing.dataset, inputs->others.items, inputs->others.count, ORIGIN_CSV, error);
    inputs_clear(inputs);
    return done;
}

static bool load_places(struct source_search *search, struct error *error)
{
    const struct texts *paths = search->missing.request->paths;
    struct reporter *reporter = search->missing.request->reporter;
    for (size_t i = 0; i < paths->count; i++)
        if (!inputs_add_path(&search->inputs, paths->items[i], reporter, error))
            return false;
    if (search->missing.request->optional_path)
        inputs_add_optional(&search->inputs, search->missing.request->optional_path);
    if (paths->count > 0)
        return load_inputs(search, false, error);
    /* Without -j, files in the working directory are meant, rather than all that the user ever ran. */
    bool names_jobs = search->missing.dataset->selection->jobs.count > 0;
    void (*const places[])(struct inputs *, struct reporter *) = {
        inputs_add_recorded, names_jobs ? inputs_add_site : inputs_add_working_directory,
        names_jobs ? inputs_add_working_directory : inputs_add_site};
    for (size_t i = 0; i < COUNT_OF(places) && (i == 0 || !is_served(search)); i++) {
        places[i](&search->inputs, reporter);
        if (!load_inputs(search, false, error))
            return false;
    }
    return true;
}

static bool lacks_a_job(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->selection->jobs.count; i++) {
        struct job_spec spec = selection_job(dataset->selection, i);
        if (selection_may_want_job(dataset->selection, spec.job) && !dataset_has(dataset, &spec))
            return true;
    }
    return false;
}

/* Files that were passed over for their names are read after all if a job is missing, or a name was false. */
static bool load_files(struct source_search *search, struct error *error)
{
    const struct dataset *dataset = search->missing.dataset;
    if (dataset->selection->jobs.count > 0 || dataset->selection->shard_count > 0)
        search->inputs.named = &search->named;
    if (!load_places(search, error))
        return false;
    const char *misnamed = timeline_source_misnamed(search->timelines);
    if (search->named.left == 0 || (!misnamed && !lacks_a_job(dataset)))
        return true;
    if (misnamed && dataset->selection->shard_count > 1)
        reporter_say(dataset->reporter, REPORT_DAMAGE,
                     "%s holds another job than its name states, which other shards may miss; give it a name "
                     "that does not end in a number",
                     misnamed);
    return load_inputs(search, true, error);
}

static bool has_any_job(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->selection->jobs.count; i++) {
        struct job_spec spec = selection_job(dataset->selection, i);
        if (dataset_has(dataset, &spec))
            return true;
    }
    return false;
}

/* A source that breaks ends the run, unless a later one answers. */
static bool ask_for_missing_jobs(struct missing_jobs *missing, struct error *error)
{
    bool broke = false;
    for (const struct source *const *source = job_sources; *source; source++) {
        struct error cause = {0};
        enum source_status status = (*source)->load(missing, &cause);
        if (status == SOURCE_READY)
            return true;
        buffer_format(missing->advice, "\n%s", cause.text);
        if (status != SOURCE_ABSENT) {
            *error = cause;
            missing->failure = error->text;
        }
        broke |= status == SOURCE_BROKE;
    }
    /* The advice is shown only if nothing at all was found. */
    if (missing->failure && !broke && has_any_job(missing->dataset))
        reporter_say(missing->request->reporter, REPORT_WARNING, "%s", error->text);
    return !broke;
}

static void explain_unasked(const struct source_search *search)
{
    const struct selection *selection = search->missing.dataset->selection;
    if (selection->jobs.count == 0 && search->missing.request->database)
        buffer_put(search->missing.advice, "\nthe database is searched only for jobs that -j names");
    for (size_t i = 0; i < selection->jobs.count; i++) {
        const struct job_spec *spec = &selection->jobs.items[i];
        if (spec->further >= MOST_IDS_ASKED && asks_for_range(&search->missing, spec))
            reporter_say(search->missing.request->reporter, REPORT_WARNING,
                         "%s is looked for only in files, as it has over %d ids; --by with --start-time and "
                         "--end-time takes a period from the database",
                         job_spec_name(spec).text, MOST_IDS_ASKED);
    }
    for (size_t i = 0; i < selection->jobs.count; i++) {
        if (selection->jobs.items[i].has_task &&
            !dataset_has(search->missing.dataset, &selection->jobs.items[i])) {
            buffer_put(search->missing.advice,
                       "\nEAR's database knows an array task only by its own job id, which "
                       "'sacct -j JOB_TASK -o JobIDRaw' shows");
            return;
        }
    }
}

bool sources_load(const struct source_request *request, struct dataset *dataset, struct buffer *advice,
                  struct error *error)
{
    struct source_search search = {{request, dataset, .advice = advice},
                                   .timelines = timeline_source_create(dataset, false)};
    bool done = (!request->paths || load_files(&search, error)) &&
                (is_served(&search) || search.missing.specs.count == 0 ||
                 ask_for_missing_jobs(&search.missing, error));
    if (done && !is_served(&search))
        explain_unasked(&search);
    timeline_source_destroy(search.timelines);
    for (size_t i = 0; i < search.inputs.marks.count; i++)
        texts_add(&dataset->marks_files, search.inputs.marks.items[i]);
    inputs_destroy(&search.inputs);
    if (search.named.left > 0)
        texts_destroy(&dataset->timeline_files);
    named_files_destroy(&search.named);
    free(search.missing.specs.items);
    return done;
}
