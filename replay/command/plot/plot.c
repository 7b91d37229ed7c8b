/* --format plot: line plots of a job over time. */
#include "replay/analysis/bins/grid_fill.h"
#include "replay/analysis/summary/job_energy.h"
#include "replay/command/commands.h"
#include "replay/command/measures.h"
#include "replay/output/picture/caption.h"
#include "replay/output/plot/plot_figure.h"
#include "replay/output/plot/region_tints.h"
#include "replay/output/plot/time_plots.h"

#include <math.h>
#include <strings.h>

enum { MOST_PLOTS = 24 };

enum plotted { PLOTTED_POWER, PLOTTED_ENERGY, PLOTTED_METRIC };

/* What -m takes besides the metrics. They are also the default. */
static const char *const total_names[PLOTTED_METRIC] = {"total_power", "total_energy"};

struct job_plots {
    const struct job *job;
    enum plotted kinds[MOST_PLOTS];
    struct grid grids[MOST_PLOTS]; /* one for each PLOTTED_METRIC */
    size_t count, grid_count;
    struct grid_tracks tracks;
    struct total_power power;
    struct facts energy;
};

static bool choose_plot(const struct session *session, struct job_plots *plots, const char *name,
                        struct error *error)
{
    enum plotted kind = 0;
    while (kind < PLOTTED_METRIC && strcasecmp(name, total_names[kind]) != 0)
        kind++;
    if (plots->count == MOST_PLOTS)
        return error_usage(error, "one figure holds at most %d plots; name fewer with -m", MOST_PLOTS);
    if (kind == PLOTTED_METRIC) {
        struct measure measure;
        struct grid *grid = &plots->grids[plots->grid_count];
        if (!config_measure(&session->config, name, plots->job->extras, &measure, error)) {
            error_append(error, "\n--format plot also takes %s and %s", total_names[0], total_names[1]);
            return false;
        }
        grid_open(grid, &plots->tracks, &measure, PLOT_COLOURS);
        if (grid->row_count == 0) {
            reporter_say(session->reporter, REPORT_WARNING,
                         "%s is not drawn: the loop records have no values of it", measure.name);
            grid_close(grid);
            return true;
        }
        plots->grid_count++;
    }
    plots->kinds[plots->count++] = kind;
    return true;
}

static bool shows_totals(const struct job_plots *plots)
{
    return plots->count > plots->grid_count;
}

/* The daemon may have measured beyond the job's own records, so the curve's span is known only after a pass.
 */
static void read_job(const struct session *session, struct job_plots *plots)
{
    const struct group *group = &plots->job->group;
    struct grid_window window = {group->from_ms, MAX_OF(group->to_ms, group->from_ms + 1), TIME_PLOT_BINS};
    struct pass pass = pass_of_job(plots->job, measures_pass_settings(session));
    struct job_energy energy;
    job_energy_add_to_pass(&energy, &pass);
    grid_add_to_pass(&pass, plots->grids, plots->grid_count, window);
    pass_run(&pass);
    job_energy_add_facts(&energy, NULL, &plots->energy);
    if (energy.whole.energy.last_ms) {
        window.from_ms = MIN_OF(window.from_ms, energy.whole.energy.first_ms);
        window.to_ms = MAX_OF(window.to_ms, energy.whole.energy.last_ms);
    }
    job_energy_destroy(&energy);
    if (!shows_totals(plots))
        return;
    total_power_add_curve(&plots->power, plots->job, NULL, window);
    total_power_add_to_pass(&pass, &plots->power);
    pass_run(&pass);
}

static void add_total(struct plot_figure *figure, const struct job_plots *plots, enum plotted kind)
{
    bool is_power = kind == PLOTTED_POWER;
    struct plot *plot =
        plot_figure_add(figure, "Time since start", "ms", is_power ? "Power of all nodes" : "Energy so far",
                        is_power ? "W" : "J");
    plot->y.from_zero = true;
    struct plot_series *series =
        plot_add_series(plot, NULL, plot_colour(0), is_power ? LINE_BAND : LINE_SOLID);
    (is_power ? time_plots_add_power : time_plots_add_energy)(series, plots->power.curves.items,
                                                              plots->job->zero_ms);
}

static void add_metric(struct plot_figure *figure, const struct grid *grid)
{
    int64_t zero_ms = grid->tracks->job->zero_ms;
    struct plot *plot =
        plot_figure_add(figure, "Time since start", "ms", grid->measure.label, grid->measure.unit);
    const char *device = measure_device_name(&grid->measure);
    bool apart = grid->row_count <= PLOT_COLOURS;
    for (size_t row = 0; row < (apart ? grid->row_count : 1); row++) {
        char *name = apart ? grid_row_label(grid, row)
                           : text_format("mean and range of all %ss", device ? device : "node");
        time_plots_add_cells(plot_add_series(plot, name, plot_colour(row),
                                             apart && grid->row_count > 1 ? LINE_SOLID : LINE_BAND),
                             grid, apart ? grid->cells + row * grid->window.columns : grid->strip, zero_ms);
        free(name);
    }
    if (grid->impossible.count > 0 || grid_is_outlier(grid, grid->total))
        *ARRAY_PUSH(&figure->notes) = text_format(
            "%s: impossible values, or those far beyond the others, are left out.", grid->measure.label);
}

static void add_words(struct plot_figure *figure, const struct job_plots *plots, const char *title)
{
    if (!title || *title) {
        char *energy = caption_energy(&plots->energy);
        figure->title = title ? text_copy(title) : text_format("Job %s", job_label(plots->job).text);
        *ARRAY_PUSH(&figure->subtitles) = caption_job(plots->job);
        if (energy && shows_totals(plots))
            texts_add(&figure->subtitles, energy);
        free(energy);
    }
    const char *quality = facts_text(&plots->energy, KEY_ENERGY_QUALITY);
    if (shows_totals(plots) && strcmp(quality, energy_quality_name(QUALITY_MEASURED)) != 0)
        *ARRAY_PUSH(&figure->notes) =
            text_format("Energy: %s.", facts_text(&plots->energy, KEY_ENERGY_METHOD));
    if (plots->grid_count > 0 || job_is_partial(plots->job))
        caption_note_job(&figure->notes, "", &plots->tracks);
}

static bool write_plots(struct session *session, const struct job_plots *plots, struct error *error)
{
    const struct options *options = session->options;
    if (shows_totals(plots) && isnan(facts_number(&plots->energy, KEY_ENERGY_J)))
        return error_set(error, "the records hold no plausible power; name other metrics with -m");
    struct plot_figure figure = {.date_ms = plots->job->group.to_ms};
    for (size_t i = 0, grid = 0; i < plots->count; i++) {
        if (plots->kinds[i] == PLOTTED_METRIC)
            add_metric(&figure, &plots->grids[grid++]);
        else
            add_total(&figure, plots, plots->kinds[i]);
    }
    region_tints_add(&figure, plots->job);
    add_words(&figure, plots, options->title);
    char *name = text_format("earviz-%s-plot.png", job_label(plots->job).text);
    char *path = destination_file(options->output, name);
    enum canvas_format format = canvas_format_of(path);
    FILE *stream = staging_open(session->staging, path, error);
    bool done = stream &&
                plot_figure_write(&figure, format == CANVAS_UNNAMED ? CANVAS_PNG : format,
                                  canvas_pixels(options->width_in), stream, error) &&
                staging_close(session->staging, stream, error);
    free(path);
    free(name);
    plot_figure_destroy(&figure);
    return done;
}

bool command_plot(struct session *session, struct error *error)
{
    struct job_plots plots = {.job = session_load_job(session, error)};
    if (!plots.job)
        return false;
    grid_tracks_open(&plots.tracks, plots.job);
    const struct texts *names = &session->options->metrics;
    bool done = true;
    for (size_t i = 0; done && i < (names->count > 0 ? names->count : COUNT_OF(total_names)); i++)
        done = choose_plot(session, &plots, names->count > 0 ? names->items[i] : total_names[i], error);
    done = done && (plots.count > 0 || error_set(error, "no picture was drawn"));
    if (done)
        read_job(session, &plots);
    done = done && write_plots(session, &plots, error);
    for (size_t i = 0; i < plots.grid_count; i++)
        grid_close(&plots.grids[i]);
    total_power_destroy(&plots.power);
    facts_destroy(&plots.energy);
    grid_tracks_close(&plots.tracks);
    return done;
}
