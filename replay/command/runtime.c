#include "replay/base/os/file.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"
#include "replay/command/pictures.h"
#include "replay/model/missing_loops.h"
#include "replay/output/picture/canvas.h"

#include <string.h>

/* A picture's path is `before`, its name and `after`. */
struct naming {
    char *before, *after;
    const char *exact; /* the path of a lone figure, if -o names a file in full */
};

/* As ear-job-visualizer does: `x.pdf` gives runtime_NAME-x.pdf. A directory in front stays there. */
static struct naming read_naming(const char *output)
{
    if (!output)
        return (struct naming){text_copy("runtime_"), text_copy(".png"), NULL};
    if (strcmp(output, "-") == 0)
        return (struct naming){text_copy("-"), text_copy(""), output};
    if (destination_is_directory(output))
        return (struct naming){file_join(output, "runtime_"), text_copy(".png"), NULL};
    const char *base = file_base_name(output);
    bool has_extension = canvas_format_of(base) != CANVAS_UNNAMED;
    bool has_stem = !has_extension || strrchr(base, '.') > base;
    return (struct naming){text_format("%.*sruntime_", (int)(base - output), output),
                           text_format("%s%s%s", has_stem ? "-" : "", base, has_extension ? "" : ".png"),
                           has_extension && has_stem ? output : NULL};
}

static char *figure_path(const struct naming *naming, const char *name)
{
    return naming->exact ? text_copy(naming->exact)
                         : text_format("%s%s%s", naming->before, name, naming->after);
}

static bool draw_overview(struct session *session, const struct job *job, const struct naming *naming,
                          struct error *error)
{
    struct summary summary;
    struct pass pass = pass_of_job(job, measures_pass_settings(session));
    struct planned_overview *plan = plan_overview(session, &pass);
    summary_run_pass(&summary, &pass, true);
    char *path = figure_path(naming, "overview");
    bool done = produce_overview(session, plan, &summary, path, error);
    planned_overview_destroy(plan);
    free(path);
    summary_destroy(&summary);
    return done;
}

static bool draw_comparison(struct session *session, const struct job *job, const struct naming *naming,
                            struct error *error)
{
    const struct job *other = session_load_compared(session, 0, error);
    char *path = figure_path(naming, "comparison");
    bool done = other && produce_comparison(session, job, other, path, error);
    free(path);
    return done;
}

static bool draw(struct session *session, const struct job *job, const struct naming *naming,
                 struct error *error)
{
    const struct options *options = session->options;
    if (options->compared.count > 0)
        return draw_comparison(session, job, naming, error);
    if (job->group.loop_count == 0)
        return error_set(error,
                         "the job has no loop records to draw: %s. --format summary shows what there is",
                         missing_loops_cause(job->group.lanes, job->group.lane_count, job->id));
    if (options->metrics.count == 0)
        return draw_overview(session, job, naming, error);
    return pictures_write_each(session, job, naming->before, naming->after, error);
}

bool command_runtime(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    const char *output = options->output;
    bool piped = output && strcmp(output, "-") == 0;
    if (piped && options->metrics.count > 1 && options->compared.count == 0)
        return error_usage(error, "-o - takes one picture; name one metric");
    const struct job *job = session_load_job(session, error);
    if (!job)
        return false;
    struct naming naming = read_naming(output);
    bool done = draw(session, job, &naming, error);
    free(naming.before);
    free(naming.after);
    return done && (staging_count(session->staging) > 0 || error_set(error, "no picture was drawn"));
}
