#include "replay/command/live/site_job.h"

enum { OPEN_VISIT_MS = 2000, VIEWED_VISIT_MS = 300, BETWEEN_STEPS_VISIT_MS = 5000, CLOSED_VISIT_MS = 30000 };

/* A job stays open this long after its dashboard's last request, and after the end of a step. */
enum { VIEW_MS = 20000, NEXT_STEP_MS = 60000 };

void site_job_destroy(struct site_job *job)
{
    served_job_destroy(job->served);
    job_neighbours_destroy(&job->neighbours);
    free(job->failure);
    free(job->row.data);
    free(job->metrics);
    free(job);
}

bool site_job_is_viewed(const struct site_job *job, int64_t now_ms)
{
    return now_ms - job->viewed_ms < VIEW_MS;
}

bool site_job_is_due(const struct site_job *job, const struct job_index *index, int64_t now_ms)
{
    int64_t since_ms = llabs(now_ms - job->visited_ms);
    if (job->neighbours_changed)
        return true;
    if (job->served)
        return since_ms >= (site_job_is_viewed(job, now_ms) ? VIEWED_VISIT_MS : OPEN_VISIT_MS);
    const struct indexed_job *indexed = job_index_find(index, job->id);
    return (indexed && indexed->changes != job->index_changes) ||
           since_ms >= (job->state == JOB_BETWEEN_STEPS ? BETWEEN_STEPS_VISIT_MS : CLOSED_VISIT_MS);
}

struct live_summary *site_job_summary(const struct site_job *job)
{
    return job->served && job->served->followed.job ? &job->served->followed.summary : NULL;
}

/* Hundreds of jobs would otherwise use up the process's limit of open files. */
static void close_files(struct site_job *job)
{
    if (job->served)
        live_close_files(job->served->followed.live);
}

void site_job_summarise(struct site_job *job)
{
    struct followed_job *followed = &job->served->followed;
    if (followed->summary.task.started)
        live_summary_collect(&followed->summary, followed->job, 0);
    else
        live_summary_renew(&followed->summary, followed->job);
    close_files(job);
}

/* A job that was opened again keeps its texts until it has a summary. */
static bool has_newer_texts(const struct site_job *job)
{
    return site_job_summary(job) && (site_job_summary(job)->bytes.data || !job->metrics);
}

const char *site_job_row(struct site_job *job)
{
    if (has_newer_texts(job)) {
        job->row.size = 0;
        served_job_write_row(job->served, &job->row);
    }
    close_files(job);
    return job->row.data;
}

const char *site_job_metrics(struct site_job *job)
{
    const char *metrics =
        has_newer_texts(job) ? served_job_metrics(job->served, job->state == JOB_RUNNING) : job->metrics;
    close_files(job);
    return metrics;
}

static bool is_settled(const struct site_job *job, int64_t now_ms)
{
    const struct live_summary *summary = site_job_summary(job);
    if (site_job_is_viewed(job, now_ms))
        return false;
    return !summary ||
           (summary->bytes.data && !summary->stale && !summary->task.started && job->state != JOB_RUNNING &&
            (job->state != JOB_BETWEEN_STEPS || now_ms - job->newest_ms > NEXT_STEP_MS));
}

static void close_job(struct site_job *job, uint64_t index_changes)
{
    bool has_records = site_job_summary(job) && !job->failure;
    char *metrics = has_records ? text_copy(site_job_metrics(job)) : NULL;
    if (has_records) {
        site_job_row(job);
    } else {
        free(buffer_take(&job->row));
        job->state = JOB_FINISHED;
        job->expiry_ms = INT64_MAX;
    }
    free(job->metrics);
    job->metrics = metrics;
    served_job_destroy(job->served);
    job->served = NULL;
    job->index_changes = index_changes;
}

static bool read_job(struct site_job *job, struct hash_table *names)
{
    const struct followed_job *followed = &job->served->followed;
    uint64_t version = followed->version;
    struct error error;
    free(job->failure);
    job->failure = served_job_poll(job->served, &error) ? NULL : text_copy(error.text);
    close_files(job);
    if (!followed->job || job->failure)
        return job_neighbours_end_own(&job->neighbours);
    if (followed->version == version)
        return false;
    job->state = followed->status.state;
    job->newest_ms = followed->status.newest_ms;
    job->expiry_ms = followed->status.expiry_ms;
    job->node_count = followed->job->group.node_count;
    job_neighbours_renew_own(&job->neighbours, followed->job, &followed->status, names);
    return true;
}

bool site_job_visit(struct site_job *job, const struct session *session, const struct job_index *index,
                    struct hash_table *names)
{
    int64_t now_ms = job->visited_ms = moment_now_ms();
    struct indexed_job *indexed = job_index_find(index, job->id);
    /* The files' times are taken before the last read, so that a record written after it opens the job. */
    bool may_close = !job->served || is_settled(job, now_ms);
    if (indexed && may_close)
        job_index_check(indexed);
    uint64_t changes = indexed ? indexed->changes : 0;
    bool has_changed = changes != job->index_changes || job->neighbours_changed || now_ms > job->expiry_ms;
    bool opens = !job->served;
    if (opens && !has_changed && (job->failure || !site_job_is_viewed(job, now_ms)))
        return false;
    if (opens)
        job->served = served_job_create(
            session, live_open_indexed(&session->sources, &session->options->selection, index, job->id));
    if (opens || job->neighbours_changed)
        served_job_set_neighbours(job->served, &job->neighbours.others);
    job->neighbours_changed = false;
    bool has_moved = read_job(job, names);
    job->visited_ms = moment_now_ms();
    if (job->failure || (may_close && is_settled(job, now_ms)))
        close_job(job, changes);
    return has_moved;
}
