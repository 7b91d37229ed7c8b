#include "replay/source/live/live.h"

#include "common/setting.h"
#include "common/timeline_name.h"
#include "replay/source/inputs.h"
#include "replay/source/live/file_marks.h"
#include "replay/source/marks/marks.h"
#include "replay/source/timeline/timeline.h"

#include <unistd.h>

/* A directory of many files is listed less often than the known files are read. */
enum { LISTING_REST_FACTOR = 15, MOST_LISTING_REST_MS = 10000 };

enum { REGIONS_REST_FACTOR = 10 };

struct live {
    struct reporter reporter; /* passes messages on, and keeps what they say of damage */
    const struct source_request *request;
    const struct job_index *index; /* if set, it names the files of the chosen job */
    uint64_t last_serial;          /* of those that were taken */
    const struct tenancies *neighbours;
    bool view_is_stale;
    const struct selection *given;
    struct selection selection; /* narrowed to one job once that is known */
    struct job_spec chosen;
    struct inputs inputs;
    struct load growing; /* of the timelines */
    struct load other;   /* of the other sources, while there is no timeline */
    struct timeline_source *timelines;
    uint64_t changes;
    bool prefix_serves; /* EARVIZ_PREFIX has timelines */
    struct job *job;
    int64_t listed_ms, listing_rest_ms;
    struct file_marks marks;
    struct regions regions;
    size_t regions_nodes; /* how many the job had when they were read, since they name nodes by number */
    int64_t regions_due_ms;
    uint64_t restarts;
    char *damage;
};

static void pass_on_message(struct reporter *reporter, enum report_level level, const char *text)
{
    struct live *live = (struct live *)reporter;
    if (level == REPORT_DAMAGE && !live->damage)
        live->damage = text_copy(text);
    if (!live->index)
        reporter_say(live->request->reporter, level, "%s", text);
}

static void list_indexed_inputs(struct live *live)
{
    const struct indexed_job *job = job_index_find(live->index, live->chosen.job);
    uint64_t taken = live->last_serial;
    for (size_t i = 0; job && i < job->files.count; i++) {
        if (job->files.items[i]->serial > taken)
            texts_add(&live->inputs.timelines, job->files.items[i]->path);
        live->last_serial = MAX_OF(live->last_serial, job->files.items[i]->serial);
    }
}

static void list_places(struct live *live)
{
    const struct texts *paths = live->request->paths;
    struct error not_there_yet;
    for (size_t i = 0; i < paths->count; i++)
        if (!inputs_add_path(&live->inputs, paths->items[i], NULL, &not_there_yet))
            continue;
    if (paths->count > 0)
        return;
    inputs_add_recorded(&live->inputs, NULL);
    live->prefix_serves |= live->inputs.timelines.count > 0;
    if (live->selection.jobs.count > 0 || !live->prefix_serves)
        inputs_add_working_directory(&live->inputs, NULL);
    if (live->selection.jobs.count > 0)
        inputs_add_site(&live->inputs, NULL);
}

static void list_inputs(struct live *live)
{
    struct named_files named = {0};
    bool goes_by_names = live->selection.jobs.count > 0 && !timeline_source_misnamed(live->timelines);
    live->inputs.named = goes_by_names ? &named : NULL;
    list_places(live);
    live->inputs.named = NULL;
    struct texts selected = {0};
    named_files_take_selected(&named, &live->selection, &selected);
    for (size_t i = 0; i < selected.count; i++)
        inputs_add_optional(&live->inputs, selected.items[i]);
    texts_destroy(&selected);
    named_files_destroy(&named);
}

/* Without -j, the job that was found first stays the one shown when others appear beside it. */
static bool show_view(struct live *live, struct view *view, struct error *error)
{
    /* Of jobs that had one id in turn, the last is followed. */
    struct job *job = &view->jobs[view->job_count - 1];
    if (job->id != view->jobs->id) {
        bool single = load_single_job(&(struct load){live->growing.dataset, .view = *view}, error);
        view_close(view);
        return single;
    }
    /* Until an array task is known by its id, every job is loaded. */
    if (live->selection.jobs.count == 0 ||
        (live->selection.jobs.count == 1 &&
         (live->selection.jobs.items->has_task || live->selection.jobs.items->further > 0))) {
        if (live->selection.jobs.count == 1)
            live->chosen = *live->selection.jobs.items;
        live->chosen.job = view->jobs->id;
        live->chosen.has_task = false;
        live->chosen.further = 0;
        live->selection.jobs.items = &live->chosen;
        live->selection.jobs.count = 1;
    }
    view_close(&live->growing.view);
    live->growing.view = *view;
    live->job = job;
    return true;
}

static void begin_reading(struct live *live)
{
    if (!live->index)
        live->selection = *live->given;
    live->growing.dataset = dataset_create(&live->selection, live->request->rule, &live->reporter);
    live->growing.dataset->neighbours = live->neighbours;
    live->timelines = timeline_source_create(live->growing.dataset, true);
    /* Hundreds of indexed jobs are open at once. */
    if (live->index)
        timeline_source_keep_no_blocks(live->timelines);
}

static void end_reading(struct live *live)
{
    timeline_source_destroy(live->timelines);
    load_close(&live->growing);
    live->growing = (struct load){0};
    inputs_destroy(&live->inputs);
    file_marks_destroy(&live->marks);
    regions_destroy(&live->regions);
    live->regions_nodes = 0;
    free(live->damage);
    live->damage = NULL;
    live->job = NULL;
    live->changes = live->last_serial = 0;
    live->listing_rest_ms = 0;
}

static void list_inputs_if_due(struct live *live)
{
    int64_t start_ms = moment_now_ms();
    if (llabs(start_ms - live->listed_ms) < live->listing_rest_ms)
        return;
    list_inputs(live);
    live->listed_ms = moment_now_ms();
    live->listing_rest_ms = MIN_OF(LISTING_REST_FACTOR * (live->listed_ms - start_ms), MOST_LISTING_REST_MS);
}

static void mark_inputs(struct live *live, bool named_for_others)
{
    for (size_t i = 0; i < live->inputs.timelines.count; i++) {
        const char *path = live->inputs.timelines.items[i];
        if (!timeline_is_tail(path) &&
            timeline_names_unwanted_job(live->growing.dataset, path) == named_for_others)
            file_marks_add(&live->marks, path);
    }
}

/* What becomes of other jobs' files is of no concern, unless a name has proved false. */
static bool read_inputs(struct live *live, struct error *error)
{
    if (live->index)
        list_indexed_inputs(live);
    else
        list_inputs_if_due(live);
    mark_inputs(live, false);
    bool done = timeline_source_read(live->timelines, &live->inputs.timelines, error);
    if (timeline_source_misnamed(live->timelines))
        mark_inputs(live, true);
    inputs_clear(&live->inputs);
    return done;
}

bool live_poll(struct live *live, bool *changed, struct error *error)
{
    bool replaced = !file_marks_hold(&live->marks);
    if (replaced) {
        end_reading(live);
        begin_reading(live);
        live->restarts++;
    }
    bool done = read_inputs(live, error);
    store_report_damage(live->growing.dataset->builder.store, &live->reporter);
    uint64_t changes = timeline_source_changes(live->timelines);
    struct view view;
    struct error nothing_yet;
    bool grew = done && (changes != live->changes || live->view_is_stale) &&
                view_open(&view, live->growing.dataset, &live->selection, &nothing_yet);
    live->changes = changes;
    live->view_is_stale = false;
    *changed = grew || replaced;
    return done && (!grew || show_view(live, &view, error));
}

/* False only if the command line is at fault. */
static bool try_other_sources(struct live *live, const struct selection *selection, struct error *error)
{
    if (load_open(&live->other, live->request, selection, error) && load_single_job(&live->other, error))
        live->job = live->other.view.jobs;
    if (live->job || error->usage)
        return live->job != NULL;
    reporter_say(live->request->reporter, REPORT_NOTE, "waiting for timelines; so far: %.*s",
                 (int)strcspn(error->text, "\n"), error->text);
    return true;
}

static struct live *create(const struct source_request *request, const struct selection *selection)
{
    struct live *live = memory_zeroed(1, sizeof *live);
    live->reporter.message = pass_on_message;
    live->request = request;
    live->given = selection;
    return live;
}

struct live *live_open(const struct source_request *request, const struct selection *selection,
                       struct error *error)
{
    struct live *live = create(request, selection);
    begin_reading(live);
    bool changed;
    if (live_poll(live, &changed, error) && (live->job || try_other_sources(live, selection, error)))
        return live;
    live_close(live);
    return NULL;
}

struct live *live_open_indexed(const struct source_request *request, const struct selection *selection,
                               const struct job_index *index, uint64_t job)
{
    struct live *live = create(request, selection);
    live->index = index;
    live->chosen = (struct job_spec){.job = job};
    for (size_t i = 0; i < selection->jobs.count; i++)
        if (selection->jobs.items[i].job == job && selection->jobs.items[i].has_step)
            live->chosen = selection->jobs.items[i];
    live->selection = *selection;
    live->selection.jobs.items = &live->chosen;
    live->selection.jobs.count = 1;
    begin_reading(live);
    return live;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    end_reading(live);
    load_close(&live->other);
    free(live);
}

void live_set_neighbours(struct live *live, const struct tenancies *neighbours)
{
    live->growing.dataset->neighbours = live->neighbours = neighbours;
    live->view_is_stale = true;
}

void live_close_files(struct live *live)
{
    store_close_files(live->growing.dataset->builder.store);
}

const struct job *live_job(const struct live *live)
{
    return live->job;
}

static void read_marks(struct live *live)
{
    const struct indexed_job *indexed = live->index ? job_index_find(live->index, live->chosen.job) : NULL;
    for (size_t i = 0; indexed && i < indexed->files.count; i++)
        inputs_add_marks(&live->inputs, indexed->files.items[i]->path);
    struct error too_many;
    regions_destroy(&live->regions);
    if (!marks_read_recorded(&live->regions, live->job, &live->inputs.marks, NULL, &too_many))
        regions_destroy(&live->regions);
    regions_finish(&live->regions, live->job);
}

void live_read_regions(struct live *live, bool job_runs)
{
    if (!live->job)
        return;
    int64_t start_ms = moment_now_ms();
    if (!job_runs || start_ms >= live->regions_due_ms || live->job->group.node_count != live->regions_nodes) {
        read_marks(live);
        live->regions_nodes = live->job->group.node_count;
        live->regions_due_ms = start_ms + REGIONS_REST_FACTOR * (moment_now_ms() - start_ms);
    }
    live->job->regions = live->regions.spans.count > 0 ? &live->regions : NULL;
}

uint64_t live_restarts(const struct live *live)
{
    return live->restarts;
}

const char *live_damage(const struct live *live)
{
    return live->damage;
}

char *live_describe_awaited(const struct live *live)
{
    const struct selection *selection = &live->selection;
    const struct texts *paths = live->request->paths;
    const char *prefix = setting_get("EARVIZ_PREFIX");
    const char *place = paths->count > 0 ? paths->items[0] : prefix ? prefix : "";
    char *directory = *place == '/' ? NULL : getcwd(NULL, 0);
    char *text = text_format("%s%s in %s%s%s%s", selection->jobs.count > 0 ? "job " : "a job",
                             selection->jobs.count > 0 ? job_spec_name(selection->jobs.items).text : "",
                             directory ? directory : "", directory && *place ? "/" : "", place,
                             paths->count > 1 ? " or the other paths" : "");
    free(directory);
    return text;
}
