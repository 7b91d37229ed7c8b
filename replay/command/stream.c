#include "replay/output/stream.h"
#include "common/timeline_name.h"
#include "replay/command/commands.h"
#include "replay/source/inputs.h"

#include <limits.h>

/* A lane without an end that was heard from so recently may be running. */
enum { RUNNING_MS = 15 * 60 * 1000 };

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The real paths of the timelines that are read, sorted. */
static struct texts list_sources(const struct texts *paths)
{
    struct inputs inputs = {0};
    struct texts sources = {0};
    struct error unused;
    for (size_t i = 0; i < paths->count && inputs_add_path(&inputs, paths->items[i], NULL, &unused);)
        i++;
    if (paths->count == 0) {
        inputs_add_recorded(&inputs, NULL);
        inputs_add_working_directory(&inputs, NULL);
    }
    for (size_t i = 0; i < inputs.timelines.count; i++) {
        char real[PATH_MAX];
        if (realpath(inputs.timelines.items[i], real))
            texts_add(&sources, real);
    }
    inputs_destroy(&inputs);
    memory_sort(sources.items, sources.count, sizeof(char *), compare_paths);
    return sources;
}

static bool is_among(const char *path, const struct texts *sources)
{
    char real[PATH_MAX];
    const char *key = real;
    return sources->count > 0 && realpath(path, real) &&
           bsearch(&key, sources->items, sources->count, sizeof(char *), compare_paths);
}

/* Whether the selection can leave out records of a job on a node that it takes. */
static bool cuts_files(const struct selection *selection)
{
    bool cuts = selection->has_step || selection->has_app || selection->from.kind != MOMENT_UNSET ||
                selection->to.kind != MOMENT_UNSET;
    for (size_t i = 0; i < selection->jobs.count; i++)
        cuts |= selection->jobs.items[i].has_step;
    return cuts;
}

/* A timeline may be replaced by what was read from it only if that is all it has, and all it will get. */
static bool check_replacing(const struct session *session, const struct view *view, const char *prefix,
                            struct error *error)
{
    struct texts sources = list_sources(&session->options->paths);
    bool cuts = cuts_files(&session->options->selection);
    int64_t now_ms = moment_now_ms();
    bool safe = true;
    bool replaces = false;
    for (size_t i = 0; safe && i < view->lane_count; i++) {
        const struct lane *lane = view->lanes[i];
        char path[PATH_MAX];
        if (!timeline_name(path, sizeof path, prefix, lane->key.node, lane->key.job) ||
            !is_among(path, &sources))
            continue;
        replaces = true;
        if (cuts || (lane->unfinished && lane->end_ms > now_ms - RUNNING_MS))
            safe = error_set(
                error, "will not replace %s, which is also read: %s; choose another place with -o", path,
                cuts ? "the records outside the selection would be lost"
                     : "its job may still be writing to it");
    }
    size_t tails = 0;
    for (size_t i = 0; i < sources.count; i++)
        tails += timeline_is_tail(sources.items[i]);
    if (safe && replaces && tails > 0)
        reporter_say(session->reporter, REPORT_NOTE,
                     "tails stay where they are; records that are in a new file too count once");
    texts_destroy(&sources);
    return safe;
}

bool command_stream(struct session *session, struct error *error)
{
    const char *prefix = session->options->output ? session->options->output : "";
    if (strcmp(prefix, "-") == 0)
        return error_usage(error,
                           "--format stream writes a file for each node, so -o must give a directory or "
                           "the start of their names");
    const struct view *view = session_load(session, &session->options->selection, error);
    return view && check_replacing(session, view, prefix, error) &&
           stream_export(view, prefix, session->staging, session->reporter, error);
}
