#include "replay/command/trace/trace_name.h"

#include "replay/base/os/file.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The path with its last part cut at the first dot. NULL for a pipe, and where that leaves no name. */
static char *base_of_input(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 || strcmp(path, "/dev/stdin") == 0)
        return NULL;
    char *base = text_copy(path);
    for (size_t size = strlen(base); size > 0 && base[size - 1] == '/'; size--)
        base[size - 1] = '\0';
    size_t directory_size = (size_t)(file_base_name(base) - base);
    size_t name_size = strcspn(base + directory_size, ".");
    base[directory_size + name_size] = '\0';
    if (name_size > 0)
        return base;
    free(base);
    return NULL;
}

/* Scripts written for ear-job-visualizer look for the names that it gives. */
static char *default_base(const struct options *options, const struct job *job, const struct app_trace *app)
{
    if (app)
        return text_format("%s-ear", file_base_name(app->base));
    char *base = base_of_input(options->loops_file);
    if (base)
        return base;
    const struct selection *selection = &options->selection;
    bool one_step = selection->has_step || (selection->jobs.count > 0 && selection->jobs.items->has_step);
    one_step &= job->step_count == 1;
    struct phrase step = one_step ? step_name(job->steps->id) : (struct phrase){""};
    if (options->paths.count == 0 && (options->as_incumbent || job->origins == 1U << ORIGIN_EACCT))
        return text_format("tmp_%" PRIu64 "%s%s_loops", job->id, one_step ? "_" : "", step.text);
    return text_format("earviz-%" PRIu64 "%s%s", job->id, one_step ? "." : "", step.text);
}

char *trace_name_choose(const struct options *options, const struct job *job, const struct app_trace *app,
                        bool *compressed)
{
    static const char *const extensions[] = {".prv.gz", ".gz", ".prv", ".pcf", ".row"};
    *compressed =
        app && text_ends_with(app->path, ".gz") &&
        (!options->output || file_is_directory(options->output) || text_ends_with(options->output, "/"));
    if (!options->output)
        return default_base(options, job, app);
    char *base = text_copy(options->output);
    bool is_directory = file_is_directory(base);
    for (size_t i = 0; i < COUNT_OF(extensions) && !is_directory; i++) {
        if (text_ends_with(base, extensions[i])) {
            *compressed = text_ends_with(base, ".gz");
            base[strlen(base) - strlen(extensions[i])] = '\0';
            break;
        }
    }
    if (!is_directory && *file_base_name(base) != '\0')
        return base;
    char *usual = default_base(options, job, app);
    char *joined = *base ? file_join(base, file_base_name(usual)) : text_copy(file_base_name(usual));
    free(usual);
    free(base);
    return joined;
}
