#include "replay/source/load.h"

#include "common/setting.h"
#include "replay/model/view_notes.h"
#include "replay/source/device_limit.h"
#include "replay/source/sources.h"

#include <inttypes.h>

static void note_ends(const struct job *job, struct reporter *reporter)
{
    char *missing = job_list_nodes(job, lane_end_is_missing, false);
    char *unknown = job_list_nodes(job, lane_end_is_unknown, false);
    if (missing)
        reporter_say(reporter, REPORT_NOTE, "no end was reported on %s: still running, or killed", missing);
    if (unknown)
        reporter_say(reporter, REPORT_NOTE,
                     "no application record of %s was given, so the job's end is not known", unknown);
    free(missing);
    free(unknown);
}

static void announce(const struct dataset *dataset, const struct view *view, struct reporter *reporter)
{
    unsigned origins = 0;
    uint64_t loops = 0;
    for (size_t i = 0; i < view->job_count; i++) {
        origins |= view->jobs[i].origins;
        loops += view->jobs[i].group.loop_count;
    }
    struct buffer text = {0};
    const struct job *job = view->jobs;
    if (view->job_count == 1)
        buffer_format(&text, "job %s: %zu step%s, %zu node%s, ", dataset_job_name(dataset, job->id).text,
                      job->step_count, text_plural(job->step_count), job->group.node_count,
                      text_plural(job->group.node_count));
    else
        buffer_format(&text, "%zu jobs, ", view->job_count);
    buffer_format(&text, "%" PRIu64 " loop record%s", loops, text_plural(loops));
    const char *joint = " from ";
    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        if (origins >> origin & 1) {
            buffer_format(&text, "%s%s", joint, origin_name(origin));
            joint = " and ";
        }
    }
    reporter_say(reporter, REPORT_NOTE, "%s", text.data);
    free(text.data);
    uint64_t repeats = dataset->builder.repeats;
    if (repeats > 0)
        reporter_say(reporter, REPORT_NOTE, "%" PRIu64 " repeated record%s counted once", repeats,
                     text_plural(repeats));
    if (view->job_count == 1)
        note_ends(job, reporter);
}

/* A job that was asked for among others must not go missing in silence. */
static void warn_of_missing_jobs(const struct dataset *dataset, struct reporter *reporter)
{
    const struct selection *selection = dataset->selection;
    for (size_t i = 0; i < selection->jobs.count && selection->shard_count == 0; i++) {
        struct job_spec spec = selection_job(selection, i);
        if (!dataset_has(dataset, &spec))
            reporter_say(reporter, REPORT_DAMAGE, "no records of job %s", job_spec_name(&spec).text);
    }
}

static void explain_places(const struct texts *paths, struct error *error)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    error_append(error, "\nno timeline or EAR CSV file with records is in ");
    if (paths->count > 0)
        error_append(error, "%.200s%s", paths->items[0], paths->count > 1 ? " or the other paths" : "");
    else if (prefix)
        error_append(error, "the working directory, nor a timeline under EARVIZ_PREFIX, %.200s", prefix);
    else
        error_append(error, "the working directory, and EARVIZ_PREFIX is not set");
    if (paths->count == 0 && setting_get("EARVIZ_SITE_PREFIX"))
        error_append(error, "; none of yours is under the site's %.200s", setting_get("EARVIZ_SITE_PREFIX"));
    error_append(error, "; --doctor checks why a job left none");
}

bool load_open(struct load *load, const struct source_request *request, const struct selection *selection,
               struct error *error)
{
    *load = (struct load){.dataset = dataset_create(selection, request->rule, request->reporter)};
    struct buffer advice = {0};
    bool done = sources_load(request, load->dataset, &advice, error);
    if (done && !view_open(&load->view, load->dataset, selection, error)) {
        bool met_records = load->dataset->passed.count + load->dataset->lanes.count > 0;
        /* A shard may well be empty. */
        done = selection->shard_count > 0 && met_records;
        load->is_unselected = met_records;
        load->is_empty = !met_records;
        if (!met_records && request->paths)
            explain_places(request->paths, error);
        error_append(error, "%s", advice.data ? advice.data : "");
    }
    free(advice.data);
    done = done && device_limit_check(&load->view, error);
    if (done) {
        warn_of_missing_jobs(load->dataset, request->reporter);
        announce(load->dataset, &load->view, request->reporter);
        view_notes_report(&load->view, selection, request->reporter);
    }
    return done;
}

void load_close(struct load *load)
{
    if (!load->dataset)
        return;
    store_report_damage(load->dataset->builder.store, load->dataset->reporter);
    regions_destroy(&load->regions);
    view_close(&load->view);
    dataset_destroy(load->dataset);
}

const struct job *load_single_job(const struct load *load, struct error *error)
{
    if (load->view.job_count == 1)
        return load->view.jobs;
    struct buffer jobs = {0};
    if (!view_notes_explain_recycled(&load->view, &jobs)) {
        buffer_put(&jobs, "choose it with -j from ");
        dataset_list_jobs(load->dataset, &jobs);
    }
    error_format(error, "this output shows one job; %s", jobs.data);
    error->usage = true;
    free(jobs.data);
    return NULL;
}
