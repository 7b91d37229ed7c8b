#include "replay/command/regions/region_totals.h"

#include "replay/command/measures.h"
#include "replay/model/job/job_filter.h"
#include "replay/output/terminal/region_text.h"

struct region_output {
    const struct session *session;
    struct summary_rows *rows;
    const struct facts *shard;
    const struct text_lines *lines;
    size_t jobs;
};

static void write_job(struct region_output *output, const struct job *job, const struct regions *regions)
{
    const struct session *session = output->session;
    struct region_rows rows;
    region_rows_compute(&rows, job, regions, measures_pass_settings(session));
    carbon_add_facts(&session->factors, &rows.whole);
    for (struct facts *row = rows.rows.items; row < rows.rows.items + rows.rows.count; row++) {
        carbon_add_facts(&session->factors, row);
        facts_remove(row, KEY_METHODS_SENTENCE);
        facts_merge(row, output->shard);
        if (output->rows)
            summary_rows_add(output->rows, row, NULL, NULL);
    }
    if (!output->rows) {
        fputs(output->jobs > 0 ? "\n" : "", output->lines->stream);
        text_lines_say(output->lines, NULL, TONE_STRONG, "Job %s%s", job_label(job).text,
                       job->lacks_time || job->lacks_nodes || job->lacks_apps ? ", the selected part" : "");
        region_text_put(output->lines, &rows);
    }
    output->jobs++;
    region_rows_destroy(&rows);
}

bool region_totals_write(struct session *session, struct summary_rows *rows, const struct facts *shard,
                         const struct text_lines *lines, struct error *error)
{
    const struct options *options = session->options;
    const struct view *view = session_load(session, &options->selection, error);
    struct region_output output = {session, rows, shard, lines, 0};
    struct job_filter filter = {&options->users, &options->names};
    size_t unmarked = 0;
    bool done = view != NULL;
    for (size_t i = 0; done && i < view->job_count; i++) {
        struct regions regions;
        if (!job_filter_takes(&filter, &view->jobs[i]))
            continue;
        done = session_load_regions(&regions, session, &view->jobs[i], error);
        unmarked += regions.spans.count == 0;
        if (done && regions.spans.count > 0)
            write_job(&output, &view->jobs[i], &regions);
        regions_destroy(&regions);
    }
    if (!done)
        return false;
    if (output.jobs > 0 && unmarked > 0)
        reporter_say(session->reporter, REPORT_WARNING, "left out %zu job%s without regions", unmarked,
                     text_plural(unmarked));
    if (output.jobs > 0 || options->selection.shard_count > 0)
        return true;
    if (unmarked == 0)
        return job_filter_refuse(&filter, error);
    if (options->marks)
        return error_set(error, "no region of %s lies within the selected time", options->marks);
    return error_set(
        error, "found no marks of regions in that time; give times from a log with --marks FILE, or mark "
               "the job as it runs: see earviz-mark --help");
}
