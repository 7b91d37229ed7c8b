#include "replay/source/live.h"

#include "replay/source/inputs.h"
#include "replay/source/timeline/timeline.h"

struct live {
    const struct source_request *request;
    struct selection selection; /* narrowed to one job once that is known */
    struct job_spec chosen;
    struct inputs inputs;
    struct load growing; /* of the timelines */
    struct load other;   /* of the other sources, while there is no timeline */
    struct timeline_source *timelines;
    uint64_t changes;
    bool prefix_serves; /* EARVIZ_PREFIX has timelines */
    const struct job *job;
};

static void list_inputs(struct live *live)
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
}

/* Without -j, the job that was found first stays the one shown when others appear beside it. */
static bool show_view(struct live *live, struct view *view, struct error *error)
{
    if (view->job_count > 1) {
        bool single = load_single_job(&(struct load){live->growing.dataset, .view = *view}, error);
        view_close(view);
        return single;
    }
    /* Until an array task is known by its id, every job is loaded. */
    if (live->selection.jobs.count == 0 ||
        (live->selection.jobs.count == 1 && live->selection.jobs.items->has_task)) {
        if (live->selection.jobs.count == 1)
            live->chosen = *live->selection.jobs.items;
        live->chosen.job = view->jobs->id;
        live->chosen.has_task = false;
        live->selection.jobs.items = &live->chosen;
        live->selection.jobs.count = 1;
    }
    view_close(&live->growing.view);
    live->growing.view = *view;
    live->job = view->jobs;
    return true;
}

bool live_poll(struct live *live, bool *changed, struct error *error)
{
    list_inputs(live);
    bool done = timeline_source_read(live->timelines, &live->inputs.timelines, error);
    inputs_clear(&live->inputs);
    store_report_damage(live->growing.dataset->builder.store, live->request->reporter);
    uint64_t changes = timeline_source_changes(live->timelines);
    struct view view;
    struct error nothing_yet;
    *changed = done && changes != live->changes &&
               view_open(&view, live->growing.dataset, &live->selection, &nothing_yet);
    live->changes = changes;
    return done && (!*changed || show_view(live, &view, error));
}

/* False only if the command line is at fault. */
static bool try_other_sources(struct live *live, const struct selection *selection, struct error *error)
{
    if (load_open(&live->other, live->request, selection, error))
        live->job = load_single_job(&live->other, error);
    if (live->job || error->usage)
        return live->job != NULL;
    reporter_say(live->request->reporter, REPORT_NOTE, "waiting for timelines; so far: %.*s",
                 (int)strcspn(error->text, "\n"), error->text);
    return true;
}

struct live *live_open(const struct source_request *request, const struct selection *selection,
                       struct error *error)
{
    struct live *live = memory_zeroed(1, sizeof *live);
    live->request = request;
    live->selection = *selection;
    live->growing.dataset = dataset_create(&live->selection, request->rule, request->reporter);
    live->timelines = timeline_source_create(live->growing.dataset, true);
    bool changed;
    if (live_poll(live, &changed, error) && (live->job || try_other_sources(live, selection, error)))
        return live;
    live_close(live);
    return NULL;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    timeline_source_destroy(live->timelines);
    load_close(&live->growing);
    load_close(&live->other);
    inputs_destroy(&live->inputs);
    free(live);
}

const struct job *live_job(const struct live *live)
{
    return live->job;
}
