#include "replay/command/live/live.h"

#include "replay/source/inputs.h"
#include "replay/source/timeline/timeline.h"

struct live {
    struct session *session;
    struct selection selection; /* the options', narrowed to one job once that is known */
    struct job_spec chosen;
    struct inputs inputs;
    struct dataset *dataset;
    struct timeline_source *timelines;
    uint64_t changes;
    bool prefix_serves; /* EARVIZ_PREFIX has timelines */
    struct view view;
    const struct job *job;
};

static void list_inputs(struct live *live)
{
    const struct texts *paths = &live->session->options->paths;
    for (size_t i = 0; i < paths->count; i++) {
        struct error not_there_yet;
        if (!inputs_add_path(&live->inputs, paths->items[i], NULL, &not_there_yet))
            continue;
    }
    if (paths->count > 0)
        return;
    inputs_add_recorded(&live->inputs, NULL);
    live->prefix_serves |= live->inputs.timelines.count > 0;
    if (live->selection.jobs.count > 0 || !live->prefix_serves)
        inputs_add_working_directory(&live->inputs, NULL);
}

/* Without -j, the job that was found first stays the one shown when others appear beside it. */
static bool adopt(struct live *live, struct view *view, struct error *error)
{
    if (view->job_count > 1) {
        view_close(view);
        return session_refuse_several_jobs(live->dataset, error);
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
    view_close(&live->view);
    live->view = *view;
    live->job = view->jobs;
    return true;
}

bool live_poll(struct live *live, bool *changed, struct error *error)
{
    list_inputs(live);
    bool done = timeline_source_read(live->timelines, &live->inputs.timelines, error);
    inputs_clear(&live->inputs);
    store_report_damage(live->dataset->builder.store, live->session->reporter);
    uint64_t changes = timeline_source_changes(live->timelines);
    struct view view;
    struct error nothing_yet;
    *changed =
        done && changes != live->changes && view_open(&view, live->dataset, &live->selection, &nothing_yet);
    live->changes = changes;
    return done && (!*changed || adopt(live, &view, error));
}

/* False only if the command line is at fault. */
static bool try_other_sources(struct live *live, struct error *error)
{
    live->job = session_load_job(live->session, error);
    if (live->job || error->usage)
        return live->job != NULL;
    reporter_say(live->session->reporter, REPORT_NOTE, "waiting for timelines; so far: %.*s",
                 (int)strcspn(error->text, "\n"), error->text);
    return true;
}

struct live *live_open(struct session *session, struct error *error)
{
    struct live *live = memory_zeroed(1, sizeof *live);
    live->session = session;
    live->selection = session->options->selection;
    live->dataset =
        dataset_create(&live->selection, config_interval_rule(&session->config), session->reporter);
    live->timelines = timeline_source_create(live->dataset, true);
    bool changed;
    if (live_poll(live, &changed, error) && (live->job || try_other_sources(live, error)))
        return live;
    live_close(live);
    return NULL;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    view_close(&live->view);
    timeline_source_destroy(live->timelines);
    dataset_destroy(live->dataset);
    inputs_destroy(&live->inputs);
    free(live);
}

const struct job *live_job(const struct live *live)
{
    return live->job;
}
