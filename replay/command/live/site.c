#include "replay/command/live/site.h"

#include "replay/base/os/cpu_budget.h"
#include "replay/command/live/site_job.h"
#include "replay/output/live/prometheus.h"

#include <inttypes.h>

/* The list has all jobs that may be running, and this many others. */
enum { MOST_RECENT_JOBS = 100 };

/* A job may be running if it has open files that were written this recently. */
enum { OPEN_FILES_MS = 3600000 };

/* Prometheus is told of a job for this long after its last record. */
enum { REMEMBERED_MS = 3600000 };

enum { LISTING_MS = 2000, CHOICE_MS = 60000, SUMMARY_MS = 5000, WORK_MS = 50 };

struct site {
    const struct session *session;
    struct job_index *index;
    int64_t listed_ms, chosen_ms;
    size_t wanted_count;           /* of the index's jobs, those that the selection wants */
    ARRAY(struct site_job *) jobs; /* by id */
    size_t next_visit;
    struct hash_table names; /* of nodes and users, for the jobs' neighbours */
    struct cpu_budget listing, reading, summarising;
};

struct site *site_create(const struct session *session)
{
    const struct selection *selection = &session->options->selection;
    if (selection->jobs.count == 1 && selection->jobs.items->further == 0)
        return NULL;
    for (size_t i = 0; i < selection->jobs.count; i++)
        if (selection->jobs.items[i].has_task)
            return NULL;
    struct site *site = memory_zeroed(1, sizeof *site);
    /* What they start with fills the list at once. Answers to requests take the rest of a tenth of a core. */
    *site = (struct site){.session = session,
                          .index = job_index_create(session->sources.paths),
                          .listing = {.share = 0.015, .most_saved_s = 0.1},
                          .reading = {.share = 0.03, .most_saved_s = 0.5, .left_s = 10},
                          .summarising = {.share = 0.02, .most_saved_s = 0.5, .left_s = 10}};
    return site;
}

void site_destroy(struct site *site)
{
    if (!site)
        return;
    for (size_t i = 0; i < site->jobs.count; i++)
        site_job_destroy(site->jobs.items[i]);
    free(site->jobs.items);
    hash_table_destroy(&site->names, free);
    job_index_destroy(site->index);
    free(site);
}

static struct site_job *find_or_add_job(struct site *site, uint64_t id)
{
    size_t at = 0;
    for (size_t end = site->jobs.count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (site->jobs.items[middle]->id < id)
            at = middle + 1;
        else
            end = middle;
    }
    if (at < site->jobs.count && site->jobs.items[at]->id == id)
        return site->jobs.items[at];
    ARRAY_PUSH(&site->jobs);
    struct site_job **place = site->jobs.items + at;
    memmove(place + 1, place, (site->jobs.count - 1 - at) * sizeof(struct site_job *));
    *place = memory_zeroed(1, sizeof **place);
    **place = (struct site_job){.id = id, .state = JOB_FINISHED};
    return *place;
}

static bool is_newer(const struct indexed_job *x, const struct indexed_job *y)
{
    return x->modified_ms != y->modified_ms ? x->modified_ms > y->modified_ms : x->id > y->id;
}

/* The newest first. */
struct recent_jobs {
    const struct indexed_job *items[MOST_RECENT_JOBS + 1];
    size_t count;
};

static void offer_recent_job(struct recent_jobs *recent, const struct indexed_job *job)
{
    size_t at = recent->count;
    for (; at > 0 && is_newer(job, recent->items[at - 1]); at--)
        recent->items[at] = recent->items[at - 1];
    recent->items[at] = job;
    recent->count += recent->count < MOST_RECENT_JOBS;
}

/* Call it when the job's own tenancies have changed. */
static void meet_neighbours(struct site *site, struct site_job *job)
{
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *other = site->jobs.items[i];
        if (other == job)
            continue;
        job->neighbours_changed |= job_neighbours_meet(&job->neighbours, &other->neighbours, other->id);
        other->neighbours_changed |= job_neighbours_meet(&other->neighbours, &job->neighbours, job->id);
    }
}

/* A running job's files are not asked for their times, so it stays on the list by its state. */
static void drop_old_jobs(struct site *site, int64_t now_ms)
{
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *job = site->jobs.items[i];
        job->is_listed |= job_state_is_active(job->state) && job_index_find(site->index, job->id);
        if (!job_index_find(site->index, job->id) && job_neighbours_end_own(&job->neighbours))
            meet_neighbours(site, job);
    }
    size_t kept = 0;
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *job = site->jobs.items[i];
        if (job->is_listed || site_job_is_viewed(job, now_ms))
            site->jobs.items[kept++] = job;
        else
            site_job_destroy(job);
    }
    site->jobs.count = kept;
}

static void choose_jobs(struct site *site, int64_t now_ms)
{
    for (size_t i = 0; i < site->jobs.count; i++)
        site->jobs.items[i]->is_listed = false;
    size_t count;
    struct indexed_job *const *jobs = job_index_jobs(site->index, &count);
    struct recent_jobs recent = {0};
    site->wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        /* Job 0 is how the daemons mark an idle node. */
        if (jobs[i]->id == 0 || !selection_may_want_job(&site->session->options->selection, jobs[i]->id))
            continue;
        site->wanted_count++;
        if (jobs[i]->open_files > 0 && now_ms - jobs[i]->modified_ms < OPEN_FILES_MS)
            find_or_add_job(site, jobs[i]->id)->is_listed = true;
        else
            offer_recent_job(&recent, jobs[i]);
    }
    for (size_t i = 0; i < recent.count; i++)
        find_or_add_job(site, recent.items[i]->id)->is_listed = true;
    drop_old_jobs(site, now_ms);
    site->chosen_ms = now_ms;
}

static void list_directories(struct site *site, bool at_once)
{
    int64_t now_ms = moment_now_ms();
    if (!at_once && (llabs(now_ms - site->listed_ms) < LISTING_MS || !cpu_budget_begin(&site->listing)))
        return;
    site->listed_ms = now_ms;
    if (job_index_update(site->index) || llabs(now_ms - site->chosen_ms) > CHOICE_MS)
        choose_jobs(site, now_ms);
    if (!at_once)
        cpu_budget_end(&site->listing);
}

bool site_has_several_jobs(struct site *site, bool look_now)
{
    list_directories(site, look_now);
    return site->wanted_count > 1;
}

static void visit_job(struct site *site, struct site_job *job)
{
    if (site_job_visit(job, site->session, site->index, &site->names))
        meet_neighbours(site, job);
}

/* Takes the jobs in turn, the newest first. False if none is due or there is no time for it. */
static bool visit_next_job(struct site *site)
{
    int64_t now_ms = moment_now_ms();
    for (size_t tried = 0; tried < site->jobs.count; tried++) {
        size_t at = site->next_visit > 0 ? MIN_OF(site->next_visit, site->jobs.count) : site->jobs.count;
        struct site_job *job = site->jobs.items[at - 1];
        bool is_due = site_job_is_due(job, site->index, now_ms);
        if (is_due && !cpu_budget_begin(&site->reading))
            return false;
        site->next_visit = at - 1;
        if (is_due) {
            visit_job(site, job);
            cpu_budget_end(&site->reading);
            return true;
        }
    }
    return false;
}

/* The summary that is under way, or else the one that has waited longest. NULL if none is due. */
static struct site_job *choose_summary(const struct site *site, int64_t now_ms)
{
    struct site_job *chosen = NULL;
    for (size_t i = site->jobs.count; i-- > 0;) {
        struct site_job *job = site->jobs.items[i];
        const struct live_summary *summary = site_job_summary(job);
        if (!summary || site_job_is_viewed(job, now_ms))
            continue;
        if (summary->task.started)
            return job;
        bool is_due =
            !summary->bytes.data || (summary->stale && now_ms >= summary->next_ms &&
                                     (!summary->job_runs || llabs(now_ms - summary->start_ms) >= SUMMARY_MS));
        if (is_due && (!chosen || summary->start_ms < site_job_summary(chosen)->start_ms))
            chosen = job;
    }
    return chosen;
}

/* False if there is nothing to do for now. */
static bool summarise_next_job(struct site *site)
{
    struct site_job *job = choose_summary(site, moment_now_ms());
    if (!job)
        return false;
    struct live_summary *summary = site_job_summary(job);
    if (!cpu_budget_begin(&site->summarising) && !summary->task.started)
        return false;
    site_job_summarise(job);
    cpu_budget_end(&site->summarising);
    return !summary->task.started;
}

/* These are not held to the budget. */
static void visit_viewed_jobs(struct site *site)
{
    int64_t now_ms = moment_now_ms();
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *job = site->jobs.items[i];
        if (site_job_is_viewed(job, now_ms) && site_job_is_due(job, site->index, now_ms))
            visit_job(site, job);
    }
}

bool site_work(struct site *site)
{
    list_directories(site, false);
    visit_viewed_jobs(site);
    for (int64_t start_ms = moment_now_ms(); llabs(moment_now_ms() - start_ms) < WORK_MS;)
        if (!visit_next_job(site) && !summarise_next_job(site))
            return false;
    /* Reading may never catch up on a slow file system. */
    summarise_next_job(site);
    return true;
}

struct served_job *site_view_job(struct site *site, uint64_t id, struct error *error)
{
    if (!selection_may_want_job(&site->session->options->selection, id)) {
        error_format(error, "The server was not started for job %" PRIu64 ".", id);
        return NULL;
    }
    struct site_job *job = find_or_add_job(site, id);
    job->viewed_ms = moment_now_ms();
    /* A child that answers a request comes here too, and must find the job as its parent did. */
    if (!job->served)
        visit_job(site, job);
    if (!job->served)
        error_format(error, "%s", job->failure);
    return job->served;
}

void site_write_list(struct site *site, struct json *json)
{
    int64_t unread = 0;
    json_open_array(json, "jobs");
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *job = site->jobs.items[i];
        const char *row = job->is_listed ? site_job_row(job) : NULL;
        unread += job->visited_ms == 0;
        if (row)
            json_raw(json, NULL, row);
    }
    json_close(json);
    json_open_array(json, "failures");
    for (size_t i = 0; i < site->jobs.count; i++)
        if (site->jobs.items[i]->failure)
            json_text(json, NULL, site->jobs.items[i]->failure);
    json_close(json);
    json_integer(json, "unread", unread);
    json_integer(json, "job_count", (int64_t)site->wanted_count);
}

void site_write_metrics(struct site *site, struct buffer *text)
{
    ARRAY(const char *) texts = {0};
    size_t nodes = 0;
    int64_t now_ms = moment_now_ms();
    for (size_t i = 0; i < site->jobs.count; i++) {
        struct site_job *job = site->jobs.items[i];
        bool is_told = job->state == JOB_RUNNING || now_ms - job->newest_ms < REMEMBERED_MS;
        const char *metrics = is_told ? site_job_metrics(job) : NULL;
        if (metrics)
            *ARRAY_PUSH(&texts) = metrics;
        nodes += job->state == JOB_RUNNING ? job->node_count : 0;
    }
    prometheus_write_node_count(text, nodes);
    prometheus_merge(text, texts.items, texts.count);
    free(texts.items);
}
