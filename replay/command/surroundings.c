#include "replay/command/surroundings.h"

#include "replay/source/database_system.h"
#include "replay/source/topology.h"

#include <inttypes.h>

bool surroundings_open(struct surroundings *around, struct session *session, struct error *error)
{
    const struct options *options = session->options;
    *around = (struct surroundings){.session = session};
    for (size_t i = 0; i < options->darshan_files.count; i++) {
        struct joined_log *joined = ARRAY_PUSH(&around->logs);
        *joined = (struct joined_log){0};
        if (!darshan_read(options->darshan_files.items[i], &joined->log, session->reporter, error))
            return false;
    }
    return !options->topology || (around->topology = topology_read(options->topology, error));
}

void surroundings_close(struct surroundings *around)
{
    for (size_t i = 0; i < around->logs.count; i++)
        facts_destroy(&around->logs.items[i].log.facts);
    free(around->logs.items);
    free(around->selection.jobs.items);
    if (around->topology)
        topology_destroy(around->topology);
    if (around->database)
        database_close(around->database);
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

static void match_log(struct surroundings *around, struct joined_log *joined, const struct view *view,
                      bool chosen)
{
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count && !joined->step; job++)
        if (job->id == joined->log.job)
            joined->step = step_of_log(job, &joined->log);
    if (joined->step || !chosen || view->job_count != 1 || around->session->options->has_compare)
        return;
    joined->step = step_of_log(view->jobs, &joined->log);
    reporter_say(around->session->reporter, REPORT_WARNING,
                 "a Darshan log names job %" PRIu64 ", but is joined to job %" PRIu64 " as asked",
                 joined->log.job, view->jobs->id);
}

const struct view *surroundings_load(struct surroundings *around, struct error *error)
{
    static const struct view empty;
    struct session *session = around->session;
    const struct selection *selection = &session->options->selection;
    bool chosen = selection->jobs.count > 0 || session->options->paths.count > 0;
    if (!chosen && around->logs.count > 0) {
        around->selection = *selection;
        for (size_t i = 0; i < around->logs.count; i++)
            *ARRAY_PUSH(&around->selection.jobs) = (struct job_spec){.job = around->logs.items[i].log.job};
        selection = &around->selection;
    }
    const struct view *view = session_load(session, selection, error);
    bool logs_suffice = around->logs.count > 0 && session->options->paths.count == 0 && !error->usage &&
                        selection_may_want_job(selection, around->logs.items->log.job);
    if (!view && logs_suffice) {
        reporter_say(session->reporter, REPORT_NOTE, "only Darshan's keys are given: %.*s",
                     (int)strcspn(error->text, ";\n"), error->text);
        return &empty;
    }
    for (size_t i = 0; view && view->job_count > 0 && i < around->logs.count; i++)
        match_log(around, &around->logs.items[i], view, chosen);
    return view;
}

/* The system is an extra, so a database that fails costs a warning and not the summary. */
static void add_system(struct surroundings *around, const struct system_window *window, struct facts *facts)
{
    struct reporter *reporter = around->session->reporter;
    struct error error = {0};
    bool failed = !around->database_tried && database_open(around->session->options->database, reporter,
                                                           &around->database, &error) == DATABASE_FAILED;
    around->database_tried = true;
    if (around->database && !database_system(around->database, window, facts, &error)) {
        database_close(around->database);
        around->database = NULL;
        failed = true;
    }
    if (failed)
        reporter_say(reporter, around->session->options->database ? REPORT_DAMAGE : REPORT_WARNING,
                     "the system around the job is left out: %s", error.text);
}

static void add_to_step(struct surroundings *around, struct step_summary *step, bool with_system)
{
    const struct group *group = &step->step->group;
    const char **nodes = memory_zeroed(group->node_count, sizeof(char *));
    for (size_t i = 0, count = 0; i < group->lane_count; i++)
        if (i == 0 || group->lanes[i]->node_index != group->lanes[i - 1]->node_index)
            nodes[count++] = group->lanes[i]->key.node;
    if (around->topology)
        topology_describe(around->topology, nodes, group->node_count, &step->facts,
                          around->session->reporter);
    struct system_window window = {group->from_ms,    group->to_ms, nodes,
                                   group->node_count, true,         step->step->job->id};
    if (with_system && group->from_ms > 0 && group->to_ms > group->from_ms)
        add_system(around, &window, &step->facts);
    free(nodes);
    if (!summary_cross_check(&step->facts, around->session->thresholds.energy_tolerance))
        return;
    struct buffer text = {0};
    for (const struct energy_source *source = energy_sources; source->label; source++)
        if (facts_find(&step->facts, source->energy_key))
            buffer_format(&text, "%s %s from %s", text.size ? "," : "",
                          quantity_si(facts_number(&step->facts, source->energy_key), "J").text,
                          source->label);
    reporter_say(around->session->reporter, REPORT_WARNING, "the energies of job %" PRIu64 ".%s disagree:%s",
                 window.job, step_name(step->step->id).text, text.data);
    free(text.data);
}

void surroundings_add(struct surroundings *around, struct summary *summary, bool with_system)
{
    for (size_t i = 0; i < summary->job->step_count; i++) {
        add_to_step(around, &summary->steps[i], with_system);
        for (size_t log = 0; log < around->logs.count; log++)
            if (around->logs.items[log].step == &summary->job->steps[i])
                *ARRAY_PUSH(&summary->steps[i].logs) = &around->logs.items[log].log.facts;
    }
}

static void state_span(const struct system_window *window, struct facts *facts)
{
    facts_add_number(facts, "start_time", (double)window->from_ms / 1000);
    facts_add_number(facts, "end_time", (double)window->to_ms / 1000);
    facts_add_number(facts, "duration_s", (double)(window->to_ms - window->from_ms) / 1000);
}

void surroundings_state_log(struct surroundings *around, const struct darshan *log, struct facts *facts)
{
    struct system_window window = {.from_ms = log->start_ms, .to_ms = log->end_ms};
    facts_add_integer(facts, "job_id", (int64_t)log->job);
    state_span(&window, facts);
    facts_merge(facts, &log->facts);
    if (window.to_ms > window.from_ms)
        add_system(around, &window, facts);
}

bool surroundings_state_window(struct surroundings *around, struct facts *facts, struct error *error)
{
    const struct options *options = around->session->options;
    struct reporter *reporter = around->session->reporter;
    struct system_window window = {.from_ms = options->start_time.ms,
                                   .to_ms = options->end_time.ms,
                                   .nodes = (const char *const *)options->selection.nodes.items,
                                   .node_count = options->selection.nodes.count};
    state_span(&window, facts);
    if (around->topology && window.node_count > 0)
        topology_describe(around->topology, window.nodes, window.node_count, facts, reporter);
    if (database_open(options->database, reporter, &around->database, error) != DATABASE_OPEN) {
        error_append(error, "\nA window of the system is read from EAR's database.");
        return false;
    }
    reporter_say(reporter, REPORT_NOTE, "reading the system from %s", database_describe(around->database));
    return database_system(around->database, &window, facts, error);
}

/* The runs may be two steps of one job. */
static void match_either(struct surroundings *around, struct joined_log *joined, const struct job *first,
                         const struct job *second)
{
    const struct darshan *log = &joined->log;
    const struct step *other = second->id == log->job ? step_of_log(second, log) : NULL;
    joined->step = first->id == log->job ? step_of_log(first, log) : other;
    if (other && shared_ms(other, log) > shared_ms(joined->step, log))
        joined->step = other;
    if (!joined->step)
        reporter_say(around->session->reporter, REPORT_WARNING,
                     "the Darshan log of job %" PRIu64 " belongs to neither run, and is left out", log->job);
}

bool surroundings_compared(struct surroundings *around, const struct job *first, struct summary *other,
                           struct error *error)
{
    struct session *session = around->session;
    free(around->selection.jobs.items);
    around->selection = session->options->selection;
    memset(&around->selection.jobs, 0, sizeof around->selection.jobs);
    *ARRAY_PUSH(&around->selection.jobs) = session->options->compare;
    const struct view *view = session_load(session, &around->selection, error);
    if (!view || view->job_count == 0)
        return view ? error_usage(error, "--compare does not go with --shard") : false;
    for (size_t i = 0; i < around->logs.count; i++)
        match_either(around, &around->logs.items[i], first, view->jobs);
    session_summarise(session, view->jobs, other);
    surroundings_add(around, other, true);
    return true;
}
