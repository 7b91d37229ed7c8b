#include "replay/output/paraver/merge/clock_alignment.h"

#include <inttypes.h>

enum {
    /* EAR cuts its start and end down to whole seconds, so the middle of that second is the best guess. */
    HALF_SECOND_MS = 500,
    /* Beyond this, EARL's starting and stopping do not explain a difference in length. */
    SAME_LENGTH_MS = 5000,
};

/* What a step did on the trace's nodes, whatever window is selected. */
struct step_run {
    uint32_t step;
    int64_t start_ms, end_ms;
    bool unfinished;
};

struct step_runs {
    struct step_run *items;
    size_t count, capacity;
};

/* The instants of the trace at which EARL started and stopped. */
struct anchors {
    int64_t start_ms, end_ms;
    const char *start_name, *end_name;
    bool has_end; /* false if the trace stops before the program did */
};

/* A batch script spans the steps that it starts, so it counts only where it is alone. */
static struct step_runs list_runs(const struct job *job, const uint32_t *nodes)
{
    struct step_runs runs = {0};
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        struct step_run run = {.step = step->id, .start_ms = INT64_MAX};
        for (size_t i = 0; i < step->group.lane_count; i++) {
            const struct lane *lane = step->group.lanes[i];
            if (nodes[lane->node_index] == 0)
                continue;
            run.start_ms = MIN_OF(run.start_ms, lane->start_ms);
            run.end_ms = MAX_OF(run.end_ms, lane->end_ms);
            run.unfinished |= lane->unfinished;
        }
        if (run.start_ms != INT64_MAX && (step->id < STEP_INTERACTIVE || runs.count == 0))
            *ARRAY_PUSH(&runs) = run;
    }
    return runs;
}

/* How much longer the run is than the trace. */
static int64_t excess_ms(const struct step_run *run, const struct anchors *anchors)
{
    return run->end_ms - run->start_ms - (anchors->end_ms - anchors->start_ms);
}

static bool fits(const struct step_run *run, const struct anchors *anchors)
{
    return !run->unfinished && anchors->has_end && llabs(excess_ms(run, anchors)) <= SAME_LENGTH_MS;
}

/* EARL runs from MPI_Init's return to the call of MPI_Finalize, or, loaded without MPI, as the process does.
 */
static struct anchors choose_anchors(const struct app_trace *trace, const struct step_run *run)
{
    struct anchors whole = {-app_trace_ms(trace, trace->cut_offset), app_trace_ms(trace, trace->end),
                            trace->cut_offset > 0 ? "its start before it was cut" : "its start", "its end",
                            !trace->was_cut};
    struct anchors mpi = whole;
    if (trace->mpi_start > 0) {
        mpi.start_ms = app_trace_ms(trace, trace->mpi_start);
        mpi.start_name = "the end of MPI_Init";
        mpi.has_end = false;
    }
    if (trace->mpi_end > trace->mpi_start) {
        mpi.end_ms = app_trace_ms(trace, trace->mpi_end);
        mpi.end_name = "MPI_Finalize";
        mpi.has_end = true;
    }
    bool whole_is_better = llabs(excess_ms(run, &whole)) + 4 * HALF_SECOND_MS < llabs(excess_ms(run, &mpi));
    return whole_is_better && fits(run, &whole) ? whole : mpi;
}

/* The only run, or the only one as long as the trace. */
static const struct step_run *choose_run(const struct app_trace *trace, const struct job *job,
                                         const struct step_runs *runs, struct error *error)
{
    const struct step_run *fitting = NULL;
    size_t count = 0;
    for (const struct step_run *run = runs->items; run < runs->items + runs->count; run++) {
        struct anchors anchors = choose_anchors(trace, run);
        if (runs->count == 1 || fits(run, &anchors)) {
            fitting = run;
            count++;
        }
    }
    if (count == 1)
        return fitting;
    error_format(error, "%s lasts %s, as %s of the job's steps %s:", trace->path,
                 quantity_duration(app_trace_ms(trace, trace->end)).text, count ? "several" : "none",
                 count ? "do" : "does");
    for (size_t i = 0; i < MIN_OF(runs->count, (size_t)10); i++)
        error_append(error, "%s %" PRIu64 ".%s (%s)", i > 0 ? "," : "", job->id,
                     step_name(runs->items[i].step).text,
                     quantity_duration(runs->items[i].end_ms - runs->items[i].start_ms).text);
    error_append(error, "%s; choose the traced one with -j JOB.STEP", runs->count > 10 ? ", ..." : "");
    error->usage = true;
    return NULL;
}

/* Returns the origin, and appends how it was found. */
static int64_t align_to_run(const struct app_trace *trace, const struct job *job, const struct step_run *run,
                            struct buffer *method, struct reporter *reporter)
{
    struct anchors anchors = choose_anchors(trace, run);
    int64_t origin_ms = run->start_ms + HALF_SECOND_MS - anchors.start_ms;
    int64_t excess = excess_ms(run, &anchors);
    struct phrase step =
        job_spec_name(&(struct job_spec){.job = job->id, .step = run->step, .has_step = true});
    if (fits(run, &anchors)) {
        buffer_format(
            method,
            "by matching %s and %s to the start and end of %s; the lengths differ by %.1f s, so this "
            "is good to about %.1f s",
            anchors.start_name, anchors.end_name, step.text, (double)llabs(excess) / 1000,
            (HALF_SECOND_MS + (double)llabs(excess) / 2) / 1000);
        return origin_ms + excess / 2;
    }
    buffer_format(method, "by matching only %s to the start of %s, which nothing confirms",
                  anchors.start_name, step.text);
    reporter_say(reporter, REPORT_WARNING, "the alignment is uncertain: %s runs for %s and %s for %s; %s",
                 trace->path, quantity_duration(anchors.end_ms - anchors.start_ms).text, step.text,
                 quantity_duration(run->end_ms - run->start_ms).text,
                 run->unfinished    ? "EAR reported no end of that step"
                 : !anchors.has_end ? "the trace lacks the program's end"
                                    : "the trace may be a part of that run, or of another run");
    return origin_ms;
}

static bool overlaps(const struct job *job, const uint32_t *nodes, int64_t from_ms, int64_t to_ms)
{
    for (size_t i = 0; i < job->group.lane_count; i++) {
        const struct lane *lane = job->group.lanes[i];
        if (nodes[lane->node_index] != 0 && MAX_OF(lane->from_ms, from_ms) < MIN_OF(lane->to_ms, to_ms))
            return true;
    }
    return false;
}

static int64_t first_start_ms(const struct job *job)
{
    int64_t start_ms = INT64_MAX;
    for (size_t i = 0; i < job->group.lane_count; i++)
        start_ms = MIN_OF(start_ms, job->group.lanes[i]->start_ms);
    return start_ms;
}

static bool find_origin(const struct app_trace *trace, const struct job *job, const uint32_t *nodes,
                        int64_t *origin_ms, struct buffer *method, struct reporter *reporter,
                        struct error *error)
{
    if (trace->unix_start_ms != 0) {
        *origin_ms = trace->unix_start_ms;
        buffer_put(method, "by the time of day that the trace holds, which is as good as the nodes' clocks");
        return true;
    }
    struct step_runs runs = list_runs(job, nodes);
    const struct step_run *run = choose_run(trace, job, &runs, error);
    if (run)
        *origin_ms = align_to_run(trace, job, run, method, reporter);
    free(runs.items);
    return run != NULL;
}

bool clock_alignment_find(const struct app_trace *trace, const struct job *job, const uint32_t *nodes,
                          struct moment given, int64_t *origin_ms, struct reporter *reporter,
                          struct error *error)
{
    struct buffer method = {0};
    int64_t start_ms = first_start_ms(job);
    bool found = given.kind != MOMENT_UNSET;
    *origin_ms = moment_resolve(given, start_ms, 0);
    if (found)
        buffer_put(&method, "as --trace-start says");
    found = found || find_origin(trace, job, nodes, origin_ms, &method, reporter, error);
    int64_t length_ms = app_trace_ms(trace, trace->end);
    if (found && !overlaps(job, nodes, *origin_ms, *origin_ms + length_ms))
        found = error_set(
            error,
            "%s, aligned %s, covers %s from %s, but the selected records cover %s from %s; check "
            "-j, --from, --to and --trace-start",
            trace->path, method.data, quantity_duration(length_ms).text, quantity_date(*origin_ms).text,
            quantity_duration(job->group.to_ms - job->group.from_ms).text,
            quantity_date(job->group.from_ms).text);
    if (found) {
        reporter_say(reporter, REPORT_NOTE, "clocks aligned %s", method.data);
        reporter_say(
            reporter, REPORT_NOTE,
            "the trace starts at %s, which is --trace-start %.3f; a larger value moves EAR's rows left",
            quantity_date(*origin_ms).text, (double)(*origin_ms - start_ms) / 1000);
    }
    free(method.data);
    return found;
}
