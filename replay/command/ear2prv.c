#include "replay/analysis/pass/impossible_values.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"
#include "replay/command/trace/trace_merge.h"
#include "replay/command/trace/trace_name.h"
#include "replay/output/paraver/paraver_size.h"

#include <inttypes.h>

/* Where the full trace would pass the first size, the default command writes one of at most the second. */
enum { HUGE_TRACE_BYTES = 1000000000, COARSE_TRACE_BYTES = 100000000, KEPT_FOR_FINDINGS_BYTES = 5000000 };

struct planned_trace {
    struct paraver_request request;
    uint64_t full_bytes; /* 0 unless the trace is made coarse unasked */
    struct paraver_fit fit;
    struct impossible_values impossible;
};

static struct paraver_request make_request(const struct session *session, const struct job *job)
{
    return (struct paraver_request){.job = job,
                                    .regions = job->regions,
                                    .slots = config_trace_slots(&session->config, job->extras),
                                    .classic = session->options->prv_classic,
                                    .staging = session->staging,
                                    .reporter = session->reporter};
}

/* Time 0 is --from even if nothing ran by then, so that users can line the trace up with another. */
static struct paraver_frame choose_frame(const struct session *session, const struct job *job)
{
    int64_t from_ms = moment_resolve(session->options->selection.from, job->zero_ms, job->group.from_ms);
    if (from_ms < job->group.from_ms)
        reporter_say(session->reporter, REPORT_NOTE,
                     "the trace starts at --from, %s before its first row does",
                     quantity_duration(job->group.from_ms - from_ms).text);
    return paraver_frame_of_job(job, from_ms);
}

static void warn_if_huge(const struct paraver_request *request, int64_t every_ms)
{
    uint64_t bytes = paraver_size_estimate(request, every_ms, HUGE_TRACE_BYTES);
    if (bytes > HUGE_TRACE_BYTES)
        reporter_say(request->reporter, REPORT_WARNING,
                     "%s will take about %s%s; --every, --nodes, --from and --to make that less",
                     request->frame.app ? "EAR's part of the trace" : "the trace",
                     quantity_si((double)bytes, "B").text, request->compressed ? " before compression" : "");
}

static void warn_of_impossible(const struct paraver_request *request, const struct impossible_values *values)
{
    if (values->count == 0)
        return;
    const struct metric *metric = catalogue_at(values->first.slot);
    reporter_say(request->reporter, REPORT_WARNING,
                 "the trace keeps %" PRIu64 " impossible value%s %s for %s on %s. Paraver's means include %s",
                 values->count, values->count > 1 ? "s, such as" : ":",
                 quantity_si(values->first.value, metric->unit).text, metric->name,
                 values->first.lane->key.node, values->count > 1 ? "them" : "it");
}

static void make_coarse(struct paraver_request *request, int64_t every_ms, struct pass *pass)
{
    if (every_ms == 0)
        return;
    request->coarse = coarse_samples_create(request->job, &request->slots, request->frame.from_ms, every_ms);
    if (!request->frame.app)
        coarse_samples_add_to_pass(request->coarse, pass);
}

struct planned_trace *plan_trace(const struct session *session, struct pass *pass)
{
    struct planned_trace *plan = memory_zeroed(1, sizeof *plan);
    struct paraver_request *request = &plan->request;
    *request = make_request(session, pass->job);
    request->frame = choose_frame(session, pass->job);
    int64_t every_ms = session->options->every_ms;
    uint64_t full_bytes = every_ms == 0 ? paraver_size_estimate(request, 0, HUGE_TRACE_BYTES) : 0;
    if (full_bytes > HUGE_TRACE_BYTES) {
        plan->full_bytes = full_bytes;
        plan->fit = paraver_size_fit(request, COARSE_TRACE_BYTES - KEPT_FOR_FINDINGS_BYTES);
        request->without_events = plan->fit.without_events;
        every_ms = plan->fit.every_ms;
    } else if (every_ms > 0) {
        warn_if_huge(request, every_ms);
    }
    make_coarse(request, every_ms, pass);
    plan->impossible.slots = request->slots;
    impossible_values_add_to_pass(&plan->impossible, pass);
    return plan;
}

void planned_trace_destroy(struct planned_trace *plan)
{
    coarse_samples_destroy(plan->request.coarse);
    free(plan);
}

bool produce_trace(const struct planned_trace *plan, const struct summary *summary, const char *base,
                   struct error *error)
{
    static const struct findings none;
    struct paraver_request request = plan->request;
    request.base = base;
    request.findings = &summary->findings;
    warn_of_impossible(&request, &plan->impossible);
    if (plan->full_bytes == 0)
        return paraver_write(&request, error);
    struct phrase full_size = quantity_si((double)plan->full_bytes, "B");
    if (plan->fit.every_ms == 0)
        return error_set(error,
                         "the trace would take about %s, and has too many rows to be made small; --format "
                         "ear2prv writes it",
                         full_size.text);
    if (plan->fit.bytes + paraver_size_of_findings(request.findings) > COARSE_TRACE_BYTES)
        request.findings = &none;
    if (plan->fit.bytes + paraver_size_of_findings(request.findings) + paraver_size_of_regions(&request) >
        COARSE_TRACE_BYTES)
        request.regions = NULL;
    reporter_say(
        request.reporter, REPORT_WARNING,
        "the full trace would take about %s, so this one has a mean every %s%s%s%s; --format ear2prv "
        "writes the full one, or with --every any other",
        full_size.text, quantity_duration(plan->fit.every_ms).text,
        request.without_events ? ", and none of EAR's events" : "",
        request.findings == &none ? ", and no findings" : "",
        request.regions != request.job->regions ? ", and no regions" : "");
    return paraver_write(&request, error);
}

/* `merge` is NULL for a trace of the job alone. */
static bool write_trace(const struct session *session, struct paraver_request *request,
                        struct trace_merge *merge, struct error *error)
{
    if (!merge)
        request->frame = choose_frame(session, request->job);
    else if (!trace_merge_align(merge, session, request, error))
        return false;
    warn_if_huge(request, session->options->every_ms);
    struct pass pass = pass_of_job(request->job, measures_pass_settings(session));
    make_coarse(request, session->options->every_ms, &pass);
    struct impossible_values impossible = {.slots = request->slots};
    impossible_values_add_to_pass(&impossible, &pass);
    struct summary summary;
    summary_run_pass(&summary, &pass, true);
    warn_of_impossible(request, &impossible);
    request->findings = &summary.findings;
    bool done = merge ? trace_merge_write(merge, request, error) : paraver_write(request, error);
    request->findings = NULL;
    summary_destroy(&summary);
    coarse_samples_destroy(request->coarse);
    return done;
}

bool command_ear2prv(struct session *session, struct error *error)
{
    bool merging = session->options->merge != NULL;
    struct trace_merge merge = {0};
    const struct job *job =
        !merging || trace_merge_open(&merge, session, error) ? session_load_job(session, error) : NULL;
    bool done = false;
    if (job) {
        struct paraver_request request = make_request(session, job);
        char *base =
            trace_name_choose(session->options, job, merging ? &merge.trace : NULL, &request.compressed);
        request.base = base;
        done = write_trace(session, &request, merging ? &merge : NULL, error);
        free(base);
    }
    trace_merge_close(&merge);
    return done;
}
