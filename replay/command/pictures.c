#include "replay/command/pictures.h"

#include "replay/analysis/bins/grid_fill.h"
#include "replay/analysis/summary/job_energy.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"
#include "replay/output/picture/caption.h"
#include "replay/output/picture/figure.h"

#include <string.h>

/* Pictures of many metrics are made in several passes, which bounds their memory. */
enum { GRIDS_PER_PASS = 8 };

/* The grids of one job. */
struct pictured_run {
    struct grid_tracks tracks;
    ARRAY(struct grid) grids;
    struct texts warnings; /* of the measures that got no grid; the first run has them */
    struct facts energy;   /* set by fill_grids */
};

struct planned_overview {
    struct pictured_run run;
    struct figure_shape shape;
    bool possible;
    struct error error; /* why not */
};

static void run_close(struct pictured_run *run)
{
    for (size_t i = 0; i < run->grids.count; i++)
        grid_close(&run->grids.items[i]);
    free(run->grids.items);
    texts_destroy(&run->warnings);
    facts_destroy(&run->energy);
    grid_tracks_close(&run->tracks);
}

static void say_warnings(const struct session *session, const struct pictured_run *run)
{
    for (size_t i = 0; i < run->warnings.count; i++)
        reporter_say(session->reporter, REPORT_WARNING, "%s", run->warnings.items[i]);
}

/* Gives each run a grid for every measure that any of them has, and notes a warning for the others. */
static void open_grids(const struct session *session, struct pictured_run *runs, size_t run_count,
                       const struct measures *measures)
{
    for (size_t i = 0; i < measures->count; i++) {
        size_t rows = 0;
        for (struct pictured_run *run = runs; run < runs + run_count; run++) {
            /* Each job numbers the columns that the catalogue does not know in its own way. */
            struct measure measure = measures->items[i];
            struct error ignored = {0};
            if (run > runs && measure.count > 0 && measure.slots[0] >= SLOT_EXTRA &&
                !config_measure(&session->config, measure.name, run->tracks.job->extras, &measure, &ignored))
                measure.count = 0;
            struct grid *grid = ARRAY_PUSH(&run->grids);
            grid_open(grid, &run->tracks, &measure, 1);
            rows += grid->row_count;
        }
        if (rows > 0)
            continue;
        for (struct pictured_run *run = runs; run < runs + run_count; run++)
            grid_close(&run->grids.items[--run->grids.count]);
        const struct measure *measure = &measures->items[i];
        bool zeros = measure->count > 0 && slotset_has(&runs->tracks.job->group.present, measure->slots[0]);
        char *warning =
            text_format("%s is not drawn: %s", measure->name,
                        !zeros                        ? "the loop records do not hold it"
                        : measure->scope == SCOPE_GPU ? "all GPU values are zero, as on nodes without GPUs"
                                                      : "all socket values are zero");
        texts_add(&runs->warnings, warning);
        free(warning);
    }
}

static struct figure_shape fit_shape(const struct session *session, const struct figure_shape *shape,
                                     const struct pictured_run *run)
{
    return figure_shape_fit(shape, canvas_pixels(session->options->width_in), run->grids.items,
                            run->grids.count);
}

/* The user's title, none for -t '', or else `usual`, which it takes over. */
static char *choose_title(const struct session *session, char *usual)
{
    const char *title = session->options->title;
    if (!title)
        return usual;
    free(usual);
    return *title ? text_copy(title) : NULL;
}

static void plan_grids(struct pass *pass, struct pictured_run *run, const struct figure_shape *shape,
                       int64_t span_ms)
{
    int64_t from_ms = pass->job->group.from_ms;
    for (size_t i = 0; i < run->grids.count; i++)
        run->grids.items[i].most_bands = shape->most_bands;
    grid_add_to_pass(pass, run->grids.items, run->grids.count,
                     (struct grid_window){from_ms, from_ms + MAX_OF(span_ms, 1), shape->columns});
}

static bool shows_power(const struct grid *grids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(grids[i].measure.unit, "W") == 0)
            return true;
    return false;
}

/* Runs the pass, and takes the run's energy from the ledger if a grid shows power. */
static void run_pass(struct pass *pass, struct pictured_run *run)
{
    if (!shows_power(run->grids.items, run->grids.count)) {
        pass_run(pass);
        return;
    }
    struct job_energy energy;
    job_energy_add_to_pass(&energy, pass);
    pass_run(pass);
    job_energy_add_facts(&energy, NULL, &run->energy);
    job_energy_destroy(&energy);
}

/* The time axes of all runs are as long as the longest needs. */
static void fill_grids(const struct session *session, struct pictured_run *runs, size_t run_count,
                       const struct figure_shape *shape)
{
    int64_t span_ms = 1;
    for (struct pictured_run *run = runs; run < runs + run_count; run++)
        span_ms = MAX_OF(span_ms, run->tracks.job->group.to_ms - run->tracks.job->group.from_ms);
    for (struct pictured_run *run = runs; run < runs + run_count; run++) {
        struct pass pass = pass_of_job(run->tracks.job, measures_pass_settings(session));
        plan_grids(&pass, run, shape, span_ms);
        run_pass(&pass, run);
    }
}

static struct scale choose_scale(const struct session *session, const struct grid *const *grids, size_t count)
{
    const struct options *options = session->options;
    if (options->manual_range && !grids[0]->measure.has_range)
        reporter_say(session->reporter, REPORT_WARNING,
                     "the configuration has no range for %s, so its colours follow the data",
                     grids[0]->measure.name);
    return scale_fit(grids, count, options->aggregate, options->manual_range);
}

/* What the notes say of the values goes to the user as well, who may not look closely. */
static void add_panel(const struct session *session, struct figure *figure, struct panel panel,
                      const char *prefix)
{
    figure->panels[figure->panel_count++] = panel;
    size_t told = figure->notes.count;
    caption_note_values(&figure->notes, prefix, panel.grid, &panel.scale);
    bool is_odd = panel.scale.above || panel.scale.below || panel.grid->impossible.count > 0;
    for (; told < figure->notes.count; told++)
        reporter_say(session->reporter, is_odd ? REPORT_WARNING : REPORT_NOTE, "%s",
                     figure->notes.items[told]);
}

static bool write_figure(struct session *session, struct figure *figure, const char *path,
                         struct error *error)
{
    enum canvas_format named = canvas_format_of(path);
    enum canvas_format format = named == CANVAS_UNNAMED ? CANVAS_PNG : named;
    FILE *stream = staging_open(session->staging, path, error);
    bool done = stream && figure_write(figure, format, stream, error) &&
                staging_close(session->staging, stream, error);
    figure_destroy(figure);
    return done;
}

/* Adds and frees a text, unless it is NULL. */
static void add_subtitle(struct figure *figure, const char *prefix, char *text)
{
    if (!text)
        return;
    char *subtitle = text_format("%s%s", prefix, text);
    texts_add(&figure->subtitles, subtitle);
    free(subtitle);
    free(text);
}

/* Adds what is said of a run as a whole, of which the figure shows `count` grids. */
static void describe_run(const struct session *session, struct figure *figure, const struct grid *grids,
                         size_t count, const struct facts *energy, const char *prefix)
{
    add_subtitle(figure, prefix, caption_job(grids->tracks->job));
    if (shows_power(grids, count))
        add_subtitle(figure, prefix, caption_energy(energy));
    caption_note_job(&figure->notes, prefix, grids->tracks);
    caption_note_reduction(&figure->notes, "", grids, count, session->options->aggregate);
}

/* Chooses the measures and opens their grids. Close the runs in any case. */
static bool open_runs(const struct session *session, struct pictured_run *runs, const struct job *const *jobs,
                      size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        runs[i] = (struct pictured_run){0};
        grid_tracks_open(&runs[i].tracks, jobs[i]);
    }
    struct measures measures;
    bool done =
        measures_choose(session, jobs[jobs[0]->group.loop_count > 0 ? 0 : count - 1], &measures, error);
    if (done)
        open_grids(session, runs, count, &measures);
    free(measures.items);
    return done;
}

static bool write_single(struct session *session, const struct figure_shape *shape, const struct grid *grid,
                         const struct facts *energy, const char *before, const char *after,
                         struct error *error)
{
    const char *title = session->options->title;
    const struct measure *measure = &grid->measure;
    struct figure figure = {.shape = shape};
    figure.title = title && *title ? text_format("%s: %s", title, measure->label)
                                   : choose_title(session, text_format("%s, job %s", measure->label,
                                                                       job_label(grid->tracks->job).text));
    char *heading = figure.title ? NULL : text_copy(measure->label);
    add_panel(session, &figure, (struct panel){grid, choose_scale(session, &grid, 1), heading, false}, "");
    describe_run(session, &figure, grid, 1, energy, "");

    /* Users' configurations name the measures. */
    char *name = text_printable(measure->name, false);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    char *path = strcmp(before, "-") == 0 ? text_copy("-") : text_format("%s%s%s", before, name, after);
    bool done = write_figure(session, &figure, path, error);
    free(path);
    free(name);
    return done;
}

bool pictures_write_each(struct session *session, const struct job *job, const char *before,
                         const char *after, struct error *error)
{
    struct pictured_run run;
    bool done = open_runs(session, &run, &job, 1, error);
    say_warnings(session, &run);
    struct figure_shape shape = fit_shape(session, &FIGURE_SINGLE, &run);
    for (size_t first = 0; done && first < run.grids.count; first += GRIDS_PER_PASS) {
        struct pictured_run batch = run;
        batch.grids.items += first;
        batch.grids.count = MIN_OF(run.grids.count - first, (size_t)GRIDS_PER_PASS);
        fill_grids(session, &batch, 1, &shape);
        for (size_t i = 0; done && i < batch.grids.count; i++) {
            done = write_single(session, &shape, &batch.grids.items[i], &batch.energy, before, after, error);
            grid_close(&batch.grids.items[i]);
        }
        facts_destroy(&batch.energy);
    }
    run_close(&run);
    return done;
}

/* A figure with nothing on it is not written, but it need not keep a summary or a trace from the user. */
static bool is_empty(const struct session *session, const struct pictured_run *run)
{
    if (run->grids.count == 0)
        reporter_say(session->reporter, REPORT_WARNING, "no picture: there are no loop values to draw");
    return run->grids.count == 0;
}

static bool check_room(const struct pictured_run *runs, size_t run_count, struct error *error)
{
    return runs->grids.count * run_count <= FIGURE_MAX_PANELS ||
           error_usage(error, "one figure holds at most %zu metrics; name fewer with -m",
                       FIGURE_MAX_PANELS / run_count);
}

struct planned_overview *plan_overview(const struct session *session, struct pass *pass)
{
    struct planned_overview *plan = memory_zeroed(1, sizeof *plan);
    plan->possible = open_runs(session, &plan->run, &pass->job, 1, &plan->error) &&
                     check_room(&plan->run, 1, &plan->error);
    plan->shape =
        fit_shape(session, plan->run.grids.count > 3 ? &FIGURE_PAIRED : &FIGURE_STACKED, &plan->run);
    if (plan->possible)
        plan_grids(pass, &plan->run, &plan->shape, pass->job->group.to_ms - pass->job->group.from_ms);
    return plan;
}

void planned_overview_destroy(struct planned_overview *plan)
{
    run_close(&plan->run);
    free(plan);
}

bool produce_overview(struct session *session, struct planned_overview *plan, const struct summary *summary,
                      const char *path, struct error *error)
{
    const struct pictured_run *run = &plan->run;
    say_warnings(session, run);
    if (!plan->possible)
        *error = plan->error;
    if (!plan->possible || is_empty(session, run))
        return plan->possible;
    struct figure figure = {.shape = &plan->shape, .findings = &summary->findings};
    figure.title = choose_title(session, text_format("Job %s", job_label(summary->job).text));
    for (const struct grid *grid = run->grids.items; grid < run->grids.items + run->grids.count; grid++)
        add_panel(
            session, &figure,
            (struct panel){grid, choose_scale(session, &grid, 1), text_copy(grid->measure.label), false}, "");
    describe_run(session, &figure, run->grids.items, run->grids.count, &summary->facts, "");
    return write_figure(session, &figure, path, error);
}

static bool write_comparison(struct session *session, struct pictured_run runs[2], const char *path,
                             struct error *error)
{
    struct phrase ids[] = {job_label(runs[0].tracks.job), job_label(runs[1].tracks.job)};
    char *prefixes[] = {text_format("Job %s: ", ids[0].text), text_format("Job %s: ", ids[1].text)};
    struct figure_shape shapes[] = {fit_shape(session, &FIGURE_PAIRED, &runs[0]),
                                    fit_shape(session, &FIGURE_PAIRED, &runs[1])};
    struct figure figure = {.shape = &shapes[shapes[1].left > shapes[0].left]};
    figure.title =
        choose_title(session, text_format("Jobs %s and %s on common scales", ids[0].text, ids[1].text));
    fill_grids(session, runs, 2, figure.shape);
    for (size_t i = 0; i < runs->grids.count; i++) {
        const struct grid *pair[] = {&runs[0].grids.items[i], &runs[1].grids.items[i]};
        struct scale scale = choose_scale(session, pair, 2);
        for (size_t side = 0; side < 2; side++) {
            char *heading = text_format("%s: %s", ids[side].text, pair[side]->measure.label);
            add_panel(session, &figure,
                      (struct panel){pair[side], scale, heading,
                                     !selection_has_window(&session->options->selection)},
                      prefixes[side]);
        }
    }
    for (size_t side = 0; side < 2; side++) {
        describe_run(session, &figure, runs[side].grids.items, runs[side].grids.count, &runs[side].energy,
                     prefixes[side]);
        free(prefixes[side]);
    }
    return write_figure(session, &figure, path, error);
}

bool produce_comparison(struct session *session, const struct job *first, const struct job *second,
                        const char *path, struct error *error)
{
    /* The rest of what matters would make the page too long for a paper. */
    enum { MOST_CHOSEN = 5 };
    struct pictured_run runs[2];
    bool done = open_runs(session, runs, (const struct job *[]){first, second}, 2, error);
    say_warnings(session, runs);
    for (struct pictured_run *run = runs; run < runs + 2 && session->options->metrics.count == 0; run++)
        while (run->grids.count > MOST_CHOSEN)
            grid_close(&run->grids.items[--run->grids.count]);
    done = done && check_room(runs, 2, error) &&
           (is_empty(session, runs) || write_comparison(session, runs, path, error));
    run_close(&runs[0]);
    run_close(&runs[1]);
    return done;
}
