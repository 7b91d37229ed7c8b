#include "replay/command/job_context.h"

#include "replay/analysis/findings/io_cause.h"
#include "replay/source/inputs.h"
#include "replay/source/system/topology_file.h"

#include <inttypes.h>
#include <math.h>

/* The mount point on which each log moved the most bytes, if they agree on one. */
static const char *mount_of_logs(const struct job_context *job_context)
{
    const char *mount = NULL;
    for (size_t i = 0; i < job_context->logs.count; i++) {
        const struct facts *facts = &job_context->logs.items[i].log.facts;
        bool wrote_more = facts_number(facts, KEY_DARSHAN_BIGGEST_WRITE_FS_BYTES) >
                          fmax(0, facts_number(facts, KEY_DARSHAN_BIGGEST_READ_FS_BYTES));
        const char *own =
            facts_text(facts, wrote_more ? KEY_DARSHAN_BIGGEST_WRITE_FS : KEY_DARSHAN_BIGGEST_READ_FS);
        if (mount && strcmp(mount, own) != 0)
            return NULL;
        mount = own;
    }
    return mount;
}

bool job_context_open(struct job_context *job_context, struct session *session, struct error *error)
{
    const struct options *options = session->options;
    *job_context = (struct job_context){.session = session, .system = {.request = &session->sources}};
    for (size_t i = 0; i < options->darshan_files.count; i++) {
        struct joined_log *joined = ARRAY_PUSH(&job_context->logs);
        *joined = (struct joined_log){0};
        if (!darshan_read(options->darshan_files.items[i], &joined->log, session->reporter, error))
            return false;
    }
    if (!file_system_open(&job_context->file_system, &options->file_system, mount_of_logs(job_context),
                          session->reporter, error))
        return false;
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
    file_system_close(&job_context->file_system);
    system_reader_close(&job_context->system);
    recorded_system_close(&job_context->recorded);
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
    for (size_t i = 0; view && i < job_context->logs.count; i++) {
        struct joined_log *joined = &job_context->logs.items[i];
        for (size_t job = 0; job < view->job_count; job++)
            joined_log_offer(joined, &view->jobs[job]);
        if (!joined->step && chosen && view->job_count == 1 && session->options->compared.count == 0)
            joined_log_force(joined, view->jobs, session->reporter);
    }
    return view;
}

static void add_file_system(struct job_context *job_context, const struct system_window *window,
                            struct facts *facts)
{
    if (window->from_ms <= 0)
        return;
    file_system_add_load(&job_context->file_system, window->from_ms, window->to_ms, facts,
                         job_context->session->reporter);
    file_system_add_health(&job_context->file_system, window->from_ms, facts);
    file_system_check_age(&job_context->file_system, window->from_ms,
                          job_context->session->thresholds.io_reading_age_s, job_context->session->reporter);
}

/* A failover may begin after the step has, so the health is that of the middle of the stalls. */
static void add_file_system_in_stalls(void *context, int64_t from_ms, int64_t to_ms, struct facts *facts)
{
    struct job_context *job_context = context;
    file_system_add_load(&job_context->file_system, from_ms, to_ms, facts, job_context->session->reporter);
    file_system_add_health(&job_context->file_system, (from_ms + to_ms) / 2, facts);
}

/* Without a database, the timelines among which the job's were found stand in. */
static void add_system(struct job_context *job_context, const struct system_window *window,
                       struct facts *facts)
{
    const struct session *session = job_context->session;
    system_reader_add(&job_context->system, window, facts);
    if (job_context->system.database || session->loads.count == 0)
        return;
    const struct dataset *loaded = session->loads.items[0]->dataset;
    if (!job_context->recorded.dataset && loaded->passed.count + loaded->job_table.count > 1)
        recorded_system_open(&job_context->recorded, &loaded->timeline_files, loaded->rule);
    recorded_system_add(&job_context->recorded, window, facts);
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
    add_file_system(job_context, &window, &step->facts);
    free(nodes);
    if (!summary_cross_check(&step->facts, job_context->session->thresholds.energy_tolerance))
        return;
    struct buffer text = {0};
    for (const struct energy_source *source = energy_sources; source->energy_key; source++)
        if (facts_find(&step->facts, source->energy_key))
            buffer_format(&text, "%s %s from %s", text.size ? "," : "",
                          quantity_si(facts_number(&step->facts, source->energy_key), "J").text,
                          key_brief(source->energy_key));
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
    carbon_add_to_summary(&job_context->session->factors, summary);
    io_cause_explain(summary, &job_context->session->thresholds, add_file_system_in_stalls, job_context);
}

static void add_span_facts(const struct system_window *window, struct facts *facts)
{
    facts_add_number(facts, KEY_START_TIME, (double)window->from_ms / 1000);
    facts_add_number(facts, KEY_END_TIME, (double)window->to_ms / 1000);
    facts_add_number(facts, KEY_DURATION_S, (double)(window->to_ms - window->from_ms) / 1000);
}

void job_context_add_log_facts(struct job_context *job_context, const struct darshan *log,
                               struct facts *facts)
{
    struct system_window window = {.from_ms = log->start_ms, .to_ms = log->end_ms};
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)log->job);
    add_span_facts(&window, facts);
    facts_merge(facts, &log->facts);
    add_file_system(job_context, &window, facts);
    if (window.to_ms > window.from_ms)
        system_reader_add(&job_context->system, &window, facts);
}

/* From the timelines in the usual places. False if none reaches the window. */
static bool add_recorded_window(struct job_context *job_context, const struct system_window *window,
                                struct facts *facts)
{
    const struct session *session = job_context->session;
    struct inputs inputs = {0};
    inputs_add_recorded(&inputs, session->reporter);
    inputs_add_site(&inputs, session->reporter);
    inputs_add_working_directory(&inputs, session->reporter);
    recorded_system_open(&job_context->recorded, &inputs.timelines, session->sources.rule);
    inputs_destroy(&inputs);
    return recorded_system_add(&job_context->recorded, window, facts);
}

bool job_context_add_window_facts(struct job_context *job_context, struct facts *facts, struct error *error)
{
    const struct options *options = job_context->session->options;
    struct system_window window = {.from_ms = options->start_time.ms,
                                   .to_ms = options->end_time.ms,
                                   .nodes = (const char *const *)options->selection.nodes.items,
                                   .node_count = options->selection.nodes.count};
    add_span_facts(&window, facts);
    if (job_context->topology && window.node_count > 0)
        topology_describe(job_context->topology, window.nodes, window.node_count, facts,
                          job_context->session->reporter);
    add_file_system(job_context, &window, facts);
    if (file_system_is_given(&options->file_system)) {
        system_reader_add(&job_context->system, &window, facts);
        if (!job_context->system.database)
            add_recorded_window(job_context, &window, facts);
    } else if (!system_reader_require(&job_context->system, &window, facts, error)) {
        if (job_context->system.database || options->database)
            return false;
        if (!add_recorded_window(job_context, &window, facts)) {
            error_append(error, " Timelines can stand in, but none in the usual places reaches it.");
            return false;
        }
        reporter_say(job_context->session->reporter, REPORT_NOTE,
                     "EAR's database cannot be read, so the system is what the timelines show");
    }
    return true;
}

bool job_context_load_compared(struct job_context *job_context, const struct job *first,
                               struct summary *others, struct error *error)
{
    struct session *session = job_context->session;
    size_t count = session->options->compared.count;
    for (size_t i = 0; i < count; i++)
        if (!(others[i].job = session_load_compared(session, i, error)))
            return false;
    for (size_t i = 0; i < job_context->logs.count; i++) {
        struct joined_log *joined = &job_context->logs.items[i];
        joined_log_offer(joined, first);
        for (size_t other = 0; other < count; other++)
            joined_log_offer(joined, others[other].job);
        if (!joined->step)
            reporter_say(session->reporter, REPORT_WARNING,
                         "the Darshan log of job %" PRIu64 " belongs to %s, and is left out", joined->log.job,
                         count == 1 ? "neither run" : "none of the runs");
    }
    for (size_t i = 0; i < count; i++) {
        session_summarise(session, others[i].job, &others[i]);
        job_context_add(job_context, &others[i], true);
    }
    return true;
}
