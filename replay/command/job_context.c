#include "replay/command/job_context.h"

#include "replay/source/database/system_load.h"
#include "replay/source/system/topology.h"

#include <inttypes.h>

bool job_context_open(struct job_context *job_context, struct session *session, struct error *error)
{
    const struct options *options = session->options;
    *job_context = (struct job_context){.session = session};
    for (size_t i = 0; i < options->darshan_files.count; i++) {
        struct joined_log *joined = ARRAY_PUSH(&job_context->logs);
        *joined = (struct joined_log){0};
        if (!darshan_read(options->darshan_files.items[i], &joined->log, session->reporter, error))
            return false;
    }
    return !options->topology || (job_context->topology = topology_read(options->topology, error));
}

void job_context_close(struct job_context *job_context)
{
    for (size_t i = 0; i < job_context->logs.count; i++)
        facts_destroy(&job_context->logs.items[i].log.facts);
    free(job_context->logs.items);
    free(job_context->selection.jobs.items);
    if (job_context->topology)
        topology_destroy(job_context->topology);
    if (job_context->database)
        database_close(job_context->database);
}

static int64_t shared_ms(const struct step *step, const struct darshan *log)
{
    return MIN_OF(step->group.to_ms, log->end_ms) - MAX_OF(step->group.from_ms, log->start_ms);
}

/* The step that ran for most of the log's time; a batch script spans it too, but did not do the I/O. */
static const struct step *step_of_log(const struct job *job, const struct darshan *log)
{
    const struct step *best = job->steps;
    int64_t best_ms = INT64_MIN;
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        if (shared_ms(step, log) > best_ms && (step->id < STEP_INTERACTIVE || best_ms < 0)) {
            best = step;
            best_ms = shared_ms(step, log);
        }
    }
    return best;
}

static void match_log(struct job_context *job_context, struct joined_log *joined, const struct view *view,
                      bool chosen)
{
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count && !joined->step; job++)
        if (job->id == joined->log.job)
            joined->step = step_of_log(job, &joined->log);
    if (joined->step || !chosen || view->job_count != 1 || job_context->session->options->has_compare)
        return;
    joined->step = step_of_log(view->jobs, &joined->log);
    reporter_say(job_context->session->reporter, REPORT_WARNING,
                 "a Darshan log names job %" PRIu64 ", but is joined to job %" PRIu64 " as asked",
                 joined->log.job, view->jobs->id);
}

const struct view *job_context_load(struct job_context *job_context, struct error *error)
{
    static const struct view empty;
    struct session *session = job_context->session;
    const struct selection *selection = &session->options->selection;
    bool chosen = selection->jobs.count > 0 || session->options->paths.count > 0;
    if (!chosen && job_context->logs.count > 0) {
        job_context->selection = *selection;
        for (size_t i = 0; i < job_context->logs.count; i++)
            *ARRAY_PUSH(&job_context->selection.jobs) =
                (struct job_spec){.job = job_context->logs.items[i].log.job};
        selection = &job_context->selection;
    }
    const struct view *view = session_load(session, selection, error);
    bool logs_suffice = job_context->logs.count > 0 && session->options->paths.count == 0 && !error->usage &&
                        selection_may_want_job(selection, job_context->logs.items->log.job);
    if (!view && logs_suffice) {
        reporter_say(session->reporter, REPORT_NOTE, "only Darshan's keys are given: %.*s",
                     (int)strcspn(error->text, ";\n"), error->text);
        return &empty;
    }
    for (size_t i = 0; view && view->job_count > 0 && i < job_context->logs.count; i++)
        match_log(job_context, &job_context->logs.items[i], view, chosen);
    return view;
}

/* The system is an extra, so a database that fails costs a warning and not the summary. */
static void add_system(struct job_context *job_context, const struct system_window *window,
                       struct facts *facts)
{
    struct reporter *reporter = job_context->session->reporter;
    struct error error = {0};
    bool failed =
        !job_context->database_tried && database_open(job_context->session->options->database, reporter,
                                                      &job_context->database, &error) == DATABASE_FAILED;
    job_context->database_tried = true;
    if (job_context->database && !database_system(job_context->database, window, facts, &error)) {
        database_close(job_context->database);
        job_context->database = NULL;
        failed = true;
    }
    if (failed)
        reporter_say(reporter, job_context->session->options->database ? REPORT_DAMAGE : REPORT_WARNING,
                     "the system around the job is left out: %s", error.text);
}

static void add_to_step(struct job_context *job_context, struct step_summary *step, bool with_system)
{
    const struct group *group = &step->step->group;
    const char **nodes = memory_zeroed(group->node_count, sizeof(char *));
    for (size_t i = 0, count = 0; i < group->lane_count; i++)
        if (i == 0 || group->lanes[i]->node_index != group->lanes[i - 1]->node_index)
            nodes[count++] = group->lanes[i]->key.node;
    if (job_context->topology)
        topology_describe(job_context->topology, nodes, group->node_count, &step->facts,
                          job_context->session->reporter);
    struct system_window window = {group->from_ms,    group->to_ms, nodes,
                                   group->node_count, true,         step->step->job->id};
    if (with_system && group->from_ms > 0 && group->to_ms > group->from_ms)
        add_system(job_context, &window, &step->facts);
    free(nodes);
    if (!summary_cross_check(&step->facts, job_context->session->thresholds.energy_tolerance))
        return;
    struct buffer text = {0};
    for (const struct energy_source *source = energy_sources; source->label; source++)
        if (facts_find(&step->facts, source->energy_key))
            buffer_format(&text, "%s %s from %s", text.size ? "," : "",
                          quantity_si(facts_number(&step->facts, source->energy_key), "J").text,
                          source->label);
    reporter_say(job_context->session->reporter, REPORT_WARNING,
                 "the energies of job %" PRIu64 ".%s disagree:%s", window.job, step_name(step->step->id).text,
                 text.data);
    free(text.data);
}

void job_context_add(struct job_context *job_context, struct summary *summary, bool with_system)
{
    for (size_t i = 0; i < summary->job->step_count; i++) {
        add_to_step(job_context, &summary->steps[i], with_system);
        for (size_t log = 0; log < job_context->logs.count; log++)
            if (job_context->logs.items[log].step == &summary->job->steps[i])
                *ARRAY_PUSH(&summary->steps[i].logs) = &job_context->logs.items[log].log.facts;
    }
}

static void state_span(const struct system_window *window, struct facts *facts)
{
    facts_add_number(facts, "start_time", (double)window->from_ms / 1000);
    facts_add_number(facts, "end_time", (double)window->to_ms / 1000);
    facts_add_number(facts, "duration_s", (double)(window->to_ms - window->from_ms) / 1000);
}

void job_context_add_log_facts(struct job_context *job_context, const struct darshan *log,
                               struct facts *facts)
{
    struct system_window window = {.from_ms = log->start_ms, .to_ms = log->end_ms};
    facts_add_integer(facts, "job_id", (int64_t)log->job);
    state_span(&window, facts);
    facts_merge(facts, &log->facts);
    if (window.to_ms > window.from_ms)
        add_system(job_context, &window, facts);
}

bool job_context_add_window_facts(struct job_context *job_context, struct facts *facts, struct error *error)
{
    const struct options *options = job_context->session->options;
    struct reporter *reporter = job_context->session->reporter;
    struct system_window window = {.from_ms = options->start_time.ms,
                                   .to_ms = options->end_time.ms,
                                   .nodes = (const char *const *)options->selection.nodes.items,
                                   .node_count = options->selection.nodes.count};
    state_span(&window, facts);
    if (job_context->topology && window.node_count > 0)
        topology_describe(job_context->topology, window.nodes, window.node_count, facts, reporter);
    if (database_open(options->database, reporter, &job_context->database, error) != DATABASE_OPEN) {
        error_append(error, "\nA window of the system is read from EAR's database.");
        return false;
    }
    reporter_say(reporter, REPORT_NOTE, "reading the system from %s",
                 database_describe(job_context->database));
    return database_system(job_context->database, &window, facts, error);
}

/* The runs may be two steps of one job. */
static void match_either(struct job_context *job_context, struct joined_log *joined, const struct job *first,
                         const struct job *second)
{
    const struct darshan *log = &joined->log;
    const struct step *other = second->id == log->job ? step_of_log(second, log) : NULL;
    joined->step = first->id == log->job ? step_of_log(first, log) : other;
    if (other && shared_ms(other, log) > shared_ms(joined->step, log))
        joined->step = other;
    if (!joined->step)
        reporter_say(job_context->session->reporter, REPORT_WARNING,
                     "the Darshan log of job %" PRIu64 " belongs to neither run, and is left out", log->job);
}

bool job_context_load_compared(struct job_context *job_context, const struct job *first,
                               struct summary *other, struct error *error)
{
    struct session *session = job_context->session;
    free(job_context->selection.jobs.items);
    job_context->selection = session->options->selection;
    memset(&job_context->selection.jobs, 0, sizeof job_context->selection.jobs);
    *ARRAY_PUSH(&job_context->selection.jobs) = session->options->compare;
    const struct view *view = session_load(session, &job_context->selection, error);
    if (!view || view->job_count == 0)
        return view ? error_usage(error, "--compare does not go with --shard") : false;
    for (size_t i = 0; i < job_context->logs.count; i++)
        match_either(job_context, &job_context->logs.items[i], first, view->jobs);
    session_summarise(session, view->jobs, other);
    job_context_add(job_context, other, true);
    return true;
}
