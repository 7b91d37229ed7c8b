#include "replay/cli/session.h"
#include "replay/source/marks/marks.h"

#include <inttypes.h>

static void read_recorded(struct regions *regions, const struct session *session, const struct job *job)
{
    for (size_t i = 0; i < session->loads.count; i++) {
        const struct load *load = session->loads.items[i];
        struct error cause = {0};
        bool has_job = (uintptr_t)job - (uintptr_t)load->view.jobs < load->view.job_count * sizeof *job;
        if (has_job &&
            !marks_read_recorded(regions, job, &load->dataset->marks_files, session->reporter, &cause)) {
            reporter_say(session->reporter, REPORT_DAMAGE, "left out the marks of job %" PRIu64 ": %s",
                         job->id, cause.text);
            regions_destroy(regions);
        }
    }
}

static void tell_of_open_regions(const struct regions *regions, struct reporter *reporter)
{
    uint32_t first = REGION_UNMARKED;
    bool others = false;
    for (size_t i = 0; i < regions->spans.count; i++) {
        const struct region_span *span = &regions->spans.items[i];
        first = span->left_open && first == REGION_UNMARKED ? span->region : first;
        others |= span->left_open && span->region != first;
    }
    if (first != REGION_UNMARKED)
        reporter_say(reporter, REPORT_NOTE, "region '%.60s'%s left open, and counted up to the last record",
                     regions_label(regions, first), others ? " and others were" : " was");
}

bool session_load_regions(struct regions *regions, const struct session *session, const struct job *job,
                          struct error *error)
{
    const char *path = session->options->marks;
    *regions = (struct regions){0};
    if (!path)
        read_recorded(regions, session, job);
    else if (!marks_read_log(regions, job, path, session->reporter, error))
        return false;
    size_t marked = regions->spans.count;
    int64_t first_ms = INT64_MAX;
    for (size_t i = 0; i < marked; i++)
        first_ms = MIN_OF(first_ms, regions->spans.items[i].from_ms);
    regions_finish(regions, job);
    bool is_part = job_is_partial(job);
    if (path && regions->spans.count < marked && (!is_part || regions->spans.count == 0))
        reporter_say(session->reporter, REPORT_WARNING,
                     "%zu of the %zu regions in %s lie outside %sjob %" PRIu64
                     ", which ran for %s from %s; the first mark is at %s. Dates without an offset are local "
                     "time, and times such as 90 count from the start of the whole job",
                     marked - regions->spans.count, marked, path, is_part ? "the selected part of " : "",
                     job->id, quantity_duration(job->group.to_ms - job->group.from_ms).text,
                     quantity_date(job->group.from_ms).text, quantity_date(first_ms).text);
    tell_of_open_regions(regions, session->reporter);
    return true;
}
