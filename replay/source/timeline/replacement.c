#include "replay/source/timeline/replacement.h"

#include "common/timeline_name.h"
#include "replay/base/os/file.h"
#include "replay/source/timeline/copy_loss.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lane without an end that was heard from so recently may be running. */
enum { RUNNING_MS = 15 * 60 * 1000 };

/* A timeline that was read. */
struct original {
    char *path;
    char *node_path; /* for a tail, that of its node's file; else the same */
    bool replaced;
};

/* With links followed, even if the file itself is not there yet. Free it. */
static char *resolve(const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return text_copy(real);
    char *directory = text_format("%.*s.", (int)(file_base_name(path) - path), path);
    char *resolved = realpath(directory, real) ? file_join(real, file_base_name(path)) : text_copy(path);
    free(directory);
    return resolved;
}

static int compare_originals(const void *a, const void *b)
{
    return strcmp(((const struct original *)a)->node_path, ((const struct original *)b)->node_path);
}

static void list_originals(struct replacement *plan, const struct store *store)
{
    for (size_t i = 0; store_file_path(store, i); i++) {
        char *path = resolve(store_file_path(store, i));
        char *node_path = timeline_is_tail(path)
                              ? text_format("%.*s" TIMELINE_SUFFIX, (int)timeline_stem_length(path), path)
                              : text_copy(path);
        *ARRAY_PUSH(&plan->originals) = (struct original){.path = path, .node_path = node_path};
    }
    memory_sort(plan->originals.items, plan->originals.count, sizeof(struct original), compare_originals);
}

/* The first of the originals that the file `path` would take over from, or NULL. */
static struct original *find_originals(const struct replacement *plan, const char *path)
{
    if (plan->originals.count == 0)
        return NULL;
    struct original key = {.node_path = resolve(path)};
    struct original *found =
        bsearch(&key, plan->originals.items, plan->originals.count, sizeof key, compare_originals);
    while (found && found > plan->originals.items && compare_originals(found - 1, &key) == 0)
        found--;
    free(key.node_path);
    return found;
}

/* Whether the selection can leave out records of a job on a node that it takes. */
static bool cuts_files(const struct selection *selection)
{
    bool cuts = selection->has_step || selection->has_app || selection_has_window(selection);
    for (size_t i = 0; i < selection->jobs.count; i++)
        cuts |= selection->jobs.items[i].has_step;
    return cuts;
}

static bool has_changed_since(const char *path, int64_t time_ms)
{
    struct stat status;
    return stat(path, &status) != 0 ||
           status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 > time_ms;
}

static bool refuse(const char *path, const char *why, struct error *error)
{
    return error_set(error, "will not replace %s: %s; choose another place with -o", path, why);
}

/* A node's files may be replaced by what was read from them only if that is all they have, and will get. */
static bool plan_lane(struct replacement *plan, const struct lane *lane, struct original *first,
                      struct error *error)
{
    if (cuts_files(plan->selection))
        return refuse(first->path, "the records outside the selection would be lost", error);
    if (lane->unfinished && lane->end_ms > plan->started_ms - RUNNING_MS)
        return refuse(first->path, "its job may still be writing, until it has been silent for 15 minutes",
                      error);
    if (first->replaced)
        return true;
    bool has_node_file = false;
    const struct original *end = plan->originals.items + plan->originals.count;
    for (struct original *file = first; file < end && compare_originals(file, first) == 0; file++) {
        if (has_changed_since(file->path, plan->started_ms))
            return refuse(file->path, "its job may still be writing, for it has just changed", error);
        const char *loss = copy_loss_any(file->path, &lane->key, store_extras(lane->store));
        if (loss) {
            char *why = text_format("%s would be lost", loss);
            refuse(file->path, why, error);
            free(why);
            return false;
        }
        file->replaced = true;
        bool is_tail = timeline_is_tail(file->path);
        if (is_tail)
            staging_supersede(plan->staging, file->path);
        has_node_file |= !is_tail;
        plan->tails += is_tail;
        plan->files++;
    }
    return has_node_file || access(first->node_path, F_OK) != 0 ||
           refuse(first->node_path, "only its tails were read, so its own records would be lost", error);
}

/* The files that stay lose nothing, but the user may delete them and keep only the new ones. */
static void warn_of_incomplete_copies(const struct replacement *plan, struct store *store)
{
    const char *first_path = NULL;
    const char *first_loss = NULL;
    size_t count = 0;
    for (size_t i = 0; i < plan->originals.count; i++) {
        const struct original *file = &plan->originals.items[i];
        const char *loss =
            file->replaced ? NULL : copy_loss_unknown(file->path, plan->selection, store_extras(store));
        if (loss && count++ == 0) {
            first_path = file->path;
            first_loss = loss;
        }
    }
    if (count > 0)
        reporter_say(
            plan->reporter, REPORT_WARNING,
            "the new timelines are incomplete copies of %zu file%s, so keep the originals: %s has %s", count,
            text_plural(count), first_path, first_loss);
}

bool replacement_plan(struct replacement *plan, const struct view *view, const char *prefix,
                      struct error *error)
{
    struct store *store = view->lanes[0]->store;
    list_originals(plan, store);
    bool safe = true;
    for (size_t i = 0; safe && i < view->lane_count; i++) {
        const struct lane *lane = view->lanes[i];
        char path[PATH_MAX];
        struct original *first = timeline_name(path, sizeof path, prefix, lane->key.node, lane->key.job)
                                     ? find_originals(plan, path)
                                     : NULL;
        safe = !first || plan_lane(plan, lane, first, error);
    }
    if (safe)
        warn_of_incomplete_copies(plan, store);
    for (size_t i = 0; i < plan->originals.count; i++) {
        free(plan->originals.items[i].path);
        free(plan->originals.items[i].node_path);
    }
    free(plan->originals.items);
    return safe;
}
