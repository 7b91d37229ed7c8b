#include "replay/model/view_notes.h"

#include "replay/base/hostlist.h"

#include <inttypes.h>
#include <time.h>

enum { MOST_JOBS_NAMED = 5 };

static bool has_stray_samples(const struct lane *lane)
{
    return lane->stray_samples > 0;
}

static void warn_of_stray_samples(const struct job *job, struct reporter *reporter)
{
    uint64_t count = 0;
    for (size_t i = 0; i < job->group.lane_count; i++)
        count += job->group.lanes[i]->stray_samples;
    if (count == 0)
        return;
    char *nodes = job_list_nodes(job, has_stray_samples, false);
    reporter_say(reporter, REPORT_DAMAGE,
                 "job %" PRIu64 ": left out %" PRIu64
                 " loop record%s stamped over a year away from the job; the clock of %s was wrong",
                 job->id, count, text_plural(count), nodes);
    free(nodes);
}

/* A mistyped name among good ones would leave a node's energy out in silence. */
static void warn_of_missing_nodes(const struct view *view, const struct selection *selection,
                                  struct reporter *reporter)
{
    if (selection->nodes.count == 0 || selection->shard_count > 0)
        return;
    ARRAY(const char *) names = {0};
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        for (size_t i = 0; i < job->group.node_count; i++)
            *ARRAY_PUSH(&names) = job->nodes[i];
    struct selection present = {0};
    selection_add_node_names(&present, names.items, names.count);
    names.count = 0;
    for (size_t i = 0; i < selection->nodes.count; i++)
        if (!selection_wants_node(&present, selection->nodes.items[i]))
            *ARRAY_PUSH(&names) = selection->nodes.items[i];
    if (names.count > 0) {
        char *list = hostlist_brief(names.items, text_sort_distinct(names.items, names.count));
        reporter_say(reporter, REPORT_WARNING,
                     "--nodes names %s, but none of the selected records is from there", list);
        free(list);
    }
    selection_destroy(&present);
    free(names.items);
}

static void note_array(const struct job *job, const struct selection *selection, struct reporter *reporter)
{
    if (!job->in_array || job->array_job != job->id)
        return;
    bool is_named = false;
    for (const struct job_spec *spec = selection->jobs.items;
         spec < selection->jobs.items + selection->jobs.count; spec++) {
        if (spec->job == job->id && spec->has_task)
            return;
        is_named |= spec->job == job->id && spec->further == 0;
    }
    if (is_named)
        reporter_say(reporter, REPORT_NOTE,
                     "%" PRIu64 " is also a job array, of which this is only task %" PRIu64 "; -j '%" PRIu64
                     "_*' takes all its tasks",
                     job->id, job->array_task, job->id);
}

static void put_moment(struct buffer *text, const char *option, int64_t time_s)
{
    struct tm date;
    char words[32] = "";
    if (gmtime_r(&(time_t){time_s}, &date))
        strftime(words, sizeof words, "%Y-%m-%dT%H:%M:%SZ", &date);
    buffer_format(text, " %s %s", option, words);
}

static void describe_recycled(const struct job *jobs, size_t count, struct buffer *text)
{
    buffer_format(text, "%zu jobs had the id %" PRIu64 "; choose one by its time:", count, jobs->id);
    for (size_t i = 0; i < MIN_OF(count, (size_t)MOST_JOBS_NAMED); i++) {
        const struct group *group = &jobs[i].group;
        buffer_format(text, "%s for %.40s by %.40s,", i > 0 ? ";" : "", *group->name ? group->name : "a job",
                      *group->user ? group->user : "an unknown user");
        /* A window that is open towards the ends of the list leaves out least. */
        if (i > 0)
            put_moment(text, "--from", jobs[i].runs.items[0].from_ms / 1000);
        if (i + 1 < count)
            put_moment(text, "--to", (jobs[i].runs.items[jobs[i].runs.count - 1].to_ms + 999) / 1000);
    }
}

bool view_notes_explain_recycled(const struct view *view, struct buffer *text)
{
    if (view->job_count < 2 || view->jobs[0].id != view->jobs[view->job_count - 1].id)
        return false;
    describe_recycled(view->jobs, view->job_count, text);
    return true;
}

void view_notes_report(const struct view *view, const struct selection *selection, struct reporter *reporter)
{
    warn_of_missing_nodes(view, selection, reporter);
    for (size_t i = 0; i < view->job_count; i++) {
        warn_of_stray_samples(&view->jobs[i], reporter);
        note_array(&view->jobs[i], selection, reporter);
    }
    size_t noted = 0;
    for (size_t first = 0, end; first < view->job_count && noted < MOST_JOBS_NAMED; first = end) {
        for (end = first + 1; end < view->job_count && view->jobs[end].id == view->jobs[first].id;)
            end++;
        if (end - first == 1)
            continue;
        struct buffer text = {0};
        describe_recycled(view->jobs + first, end - first, &text);
        reporter_say(reporter, REPORT_NOTE, "%s", text.data);
        free(text.data);
        noted++;
    }
}
