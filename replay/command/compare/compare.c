/* --format compare: any number of runs, and which setting to use. */
#include "replay/base/os/file.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"
#include "replay/model/job/job_filter.h"
#include "replay/output/compare/settings_page.h"
#include "replay/output/compare/settings_plots.h"
#include "replay/output/compare/settings_rows.h"
#include "replay/output/compare/settings_table.h"

struct comparing {
    struct session *session;
    struct run_comparison comparison;
    struct advice advice;
};

/* By the ending of their names. The first is for any other name. */
static const struct compare_output {
    const char *ending;
    void (*write_table)(const struct run_comparison *comparison, const struct advice *advice, FILE *stream);
    bool in_directory; /* -o DIR/ gets one */
} outputs[] = {{".txt", settings_table_write_text, false},
               {".json", settings_rows_write_json, true},
               {".csv", settings_rows_write_csv, true},
               {".md", settings_table_write_markdown, true},
               {".markdown", settings_table_write_markdown, false},
               {".tex", settings_table_write_latex, true},
               {".latex", settings_table_write_latex, false},
               {".png", NULL, true},
               {".pdf", NULL, true},
               {".svg", NULL, false},
               {".html", NULL, true},
               {".htm", NULL, false}};

static const struct compare_output *output_named(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (text_ends_with(path, outputs[i].ending))
            return &outputs[i];
    return outputs;
}

/* With -t '', the paper's caption takes the place of all words but the doubts. */
static void add_words(const struct comparing *comparing, const char *title, struct plot_figure *figure)
{
    const struct advice *advice = &comparing->advice;
    if (!title || *title)
        figure->title = text_copy(title ? title : advice->scope);
    for (enum goal goal = 0; goal < GOAL_COUNT && figure->title && comparing->comparison.settings.count > 1;
         goal++)
        if (comparing->comparison.best[goal])
            *ARRAY_PUSH(&figure->subtitles) =
                text_format("%s: %s", advice->goals[goal].title, comparing->comparison.best[goal]->label);
    for (size_t i = 0; i < advice->doubts.count; i++)
        texts_add(&figure->notes, advice->doubts.items[i]);
}

static bool write_figure(const struct comparing *comparing, enum canvas_format format, FILE *stream,
                         struct error *error)
{
    const struct options *options = comparing->session->options;
    struct plot_figure figure = {0};
    settings_plots_add(&figure, &comparing->comparison, measures_pass_settings(comparing->session));
    bool done;
    if (format == CANVAS_UNNAMED) {
        done = settings_page_write(&comparing->comparison, &comparing->advice, &figure,
                                   options->title ? options->title : "Which setting to use", stream, error);
    } else {
        add_words(comparing, options->title, &figure);
        done = plot_figure_write(&figure, format, canvas_pixels(options->width_in), stream, error);
    }
    plot_figure_destroy(&figure);
    return done;
}

static bool write_output(const struct comparing *comparing, const struct compare_output *output,
                         const char *path, struct error *error)
{
    struct staging *staging = comparing->session->staging;
    FILE *stream = staging_open(staging, path, error);
    if (stream && output->write_table)
        output->write_table(&comparing->comparison, &comparing->advice, stream);
    return stream &&
           (output->write_table || write_figure(comparing, canvas_format_of(path), stream, error)) &&
           staging_close(staging, stream, error);
}

static bool write_directory(const struct comparing *comparing, const char *directory, struct error *error)
{
    bool done = true;
    for (const struct compare_output *output = outputs; done && output < outputs + COUNT_OF(outputs);
         output++) {
        char *name = text_format("compare%s", output->ending);
        char *path = file_join(directory, name);
        done = !output->in_directory || write_output(comparing, output, path, error);
        free(path);
        free(name);
    }
    return done;
}

/* Standard output gets the table, unless a file does. */
static bool write_outputs(const struct comparing *comparing, struct error *error)
{
    const struct options *options = comparing->session->options;
    const struct compare_output *printed = options->json ? output_named(".json") : outputs;
    const char *path = options->output ? options->output : "-";
    const struct compare_output *named = output_named(path);
    if (destination_is_directory(path))
        return write_output(comparing, printed, "-", error) && write_directory(comparing, path, error);
    if (!named->write_table)
        return write_output(comparing, printed, "-", error) && write_output(comparing, named, path, error);
    /* CSV has no place for them. */
    for (size_t i = 0; i < comparing->advice.doubts.count && named == output_named(".csv"); i++)
        reporter_say(comparing->session->reporter, REPORT_WARNING, "%s", comparing->advice.doubts.items[i]);
    return write_output(comparing, named == outputs ? printed : named, path, error);
}

static void receive_summary(void *runs, struct summary *summary)
{
    compared_runs_add(runs, summary);
}

static enum run_kind kind_asked_for(const struct options *options)
{
    const struct selection *selection = &options->selection;
    if (options->by)
        return RUNS_ARE_JOBS;
    bool all_named = selection->has_step || selection->jobs.count > 0;
    for (size_t i = 0; i < selection->jobs.count; i++)
        all_named &= selection_job(selection, i).has_step;
    return all_named ? RUNS_ARE_STEPS : RUNS_AS_FOUND;
}

static struct compared_runs read_runs(const struct session *session, const struct view *view,
                                      const struct job_filter *filter)
{
    const struct job **jobs = memory_zeroed(view->job_count, sizeof(struct job *));
    size_t count = 0;
    for (size_t i = 0; i < view->job_count; i++)
        if (job_filter_takes(filter, &view->jobs[i]))
            jobs[count++] = &view->jobs[i];
    struct compared_runs runs = {0};
    struct summary_settings settings = session_summary_settings(session);
    summary_each(jobs, count, &settings, receive_summary, &runs);
    compared_runs_choose(&runs, kind_asked_for(session->options));
    free(jobs);
    return runs;
}

static bool compare_selection(struct session *session, struct error *error)
{
    const struct job_filter filter = {&session->options->users, &session->options->names};
    const struct view *view = session_load(session, &session->options->selection, error);
    if (!view)
        return false;
    struct comparing comparing = {.session = session};
    run_comparison_open(&comparing.comparison, read_runs(session, view, &filter),
                        session->options->max_slowdown_pct);
    const struct compared_runs *runs = &comparing.comparison.runs;
    bool done = comparing.comparison.settings.count > 0;
    if (done) {
        advice_open(&comparing.advice, &comparing.comparison);
        done = write_outputs(&comparing, error);
        advice_close(&comparing.advice);
    } else if (runs->count == 0) {
        done = job_filter_refuse(&filter, error);
    } else {
        error_format(error, "no run can be compared");
        for (size_t i = 0; i < MIN_OF(runs->count, (size_t)5); i++)
            error_append(error, "\n%s: %s", compared_run_name(&runs->items[i]).text,
                         runs->items[i].set_aside);
    }
    run_comparison_close(&comparing.comparison);
    return done;
}

bool command_compare(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    const char *path = options->output;
    if (options->json && path && !destination_is_directory(path) && output_named(path)->write_table &&
        output_named(path) != outputs && output_named(path) != output_named(".json"))
        return error_usage(error, "choose either --json or -o %s", path);
    if (options->selection.shard_count > 0)
        return error_usage(error, "--format compare does not go with --shard");
    if (options->by && options->by != grouping_by_name("job"))
        return error_usage(error, "--format compare takes only --by job, which makes each job one run");
    return compare_selection(session, error);
}
