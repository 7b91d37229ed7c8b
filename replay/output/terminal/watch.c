#include "replay/output/terminal/watch.h"

#include "replay/analysis/findings/judgement.h"
#include "replay/output/display_text.h"
#include "replay/output/terminal/watch_map.h"

#include <math.h>
#include <string.h>

/* The title, the figures, their quality, a blank line, the map's heading; and the keys. */
enum { HEAD_LINES = 5, FOOT_LINES = 1, MOST_FINDINGS = 6 };

static const char BOLD[] = "1", WARNING[] = "1;31", FAINT[] = "2";

struct screen {
    struct buffer *text;
    const struct tty_traits *traits;
    size_t used; /* characters of the current line */
};

/* Appends as much of a text as the line has room for. `style` may be NULL. */
PRINTF_LIKE(3, 4) static void put(struct screen *screen, const char *style, const char *format, ...)
{
    struct buffer words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&words, format, arguments);
    va_end(arguments);
    char *shown = display_text_prepare(words.data ? words.data : "", screen->traits->ascii_only);
    size_t room = screen->traits->width - screen->used;
    size_t count = display_text_count(shown);
    const char *mark = count <= room || room == 0 ? "" : screen->traits->ascii_only ? ">" : "…";
    int size = (int)(display_text_skip(shown, *mark ? room - 1 : room) - shown);
    if (style && screen->traits->colours != TTY_PLAIN)
        buffer_format(screen->text, "\033[%sm%.*s%s\033[0m", style, size, shown, mark);
    else
        buffer_format(screen->text, "%.*s%s", size, shown, mark);
    screen->used += MIN_OF(count, room);
    free(shown);
    free(words.data);
}

static void end_line(struct screen *screen)
{
    buffer_put(screen->text, "\n");
    screen->used = 0;
}

void watch_write_summary(struct buffer *bytes, const struct summary *summary)
{
    const double figures[] = {facts_number(&summary->facts, KEY_ENERGY_J),
                              facts_number(&summary->facts, KEY_POWER_MEAN_W)};
    buffer_append(bytes, figures, sizeof figures);
    buffer_format(bytes, "%s%c%s%c", facts_text(&summary->facts, KEY_ENERGY_QUALITY), 0,
                  facts_text(&summary->facts, KEY_ENERGY_METHOD), 0);
    buffer_format(bytes, "%s%c", judgement_without_findings(&summary->facts), 0);
    for (size_t i = 0; i < summary->findings.count; i++) {
        const struct finding *finding = &summary->findings.items[i];
        buffer_format(bytes, "%s %u %s%c%s%c%s%c%s%c", finding->code, finding->step,
                      finding->places.items->lane->key.node, 0,
                      isnan(finding->energy_j) ? "" : quantity_si(finding->energy_j, "J").text, 0,
                      finding->title, 0, finding->text, 0);
    }
}

static const char *take_text(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

void watch_read_summary(struct watch_summary *summary, const struct buffer *bytes)
{
    double figures[] = {NAN, NAN};
    summary->ready = bytes->data != NULL;
    summary->findings.count = 0;
    summary->quality = summary->method = "";
    if (bytes->data) {
        memcpy(figures, bytes->data, sizeof figures);
        const char *at = bytes->data + sizeof figures;
        summary->quality = take_text(&at);
        summary->method = take_text(&at);
        summary->without_findings = take_text(&at);
        while (at < bytes->data + bytes->size) {
            struct watch_finding *finding = ARRAY_PUSH(&summary->findings);
            finding->key = take_text(&at);
            finding->cost = take_text(&at);
            finding->title = take_text(&at);
            finding->text = take_text(&at);
        }
    }
    summary->energy_j = figures[0];
    summary->power_mean_w = figures[1];
}

/* How the lines of the screen are shared out. The findings have a blank line and a heading besides. */
struct screen_layout {
    size_t map_lines, finding_lines;
};

static struct screen_layout lay_out(const struct watch_state *state, const struct tty_traits *traits)
{
    size_t fixed = HEAD_LINES + WATCH_MAP_EXTRA_LINES + FOOT_LINES + 2 + (state->status->quiet > 0) +
                   (state->message != NULL);
    size_t free_lines = traits->height > fixed ? traits->height - fixed : 1;
    size_t rows = state->grid ? state->grid->row_count : 0;
    size_t findings = state->summary.findings.count;
    size_t reserved = MIN_OF(MIN_OF(findings, (size_t)MOST_FINDINGS), free_lines / 3);
    size_t map_lines = MIN_OF(rows, free_lines - reserved);
    return (struct screen_layout){map_lines, MIN_OF(findings, free_lines - map_lines)};
}

void watch_fit(const struct watch_state *state, const struct tty_traits *traits, size_t *columns,
               size_t *bands)
{
    *columns = watch_map_columns(state->grid, traits);
    *bands = lay_out(state, traits).map_lines * watch_map_bands_per_line(traits);
    /* A band for each node says more than a few more bands that mix neighbours' GPUs. */
    size_t tracks = state->grid->tracks->count;
    if (tracks < *bands && *bands < state->grid->row_count)
        *bands = tracks;
}

static const char *state_name(const struct watch_state *state)
{
    enum job_state job_state = state->status->state;
    return job_state == JOB_BETWEEN_STEPS ? "between steps or finished" : job_state_name(job_state);
}

static bool has_reporting_nodes(const struct watch_state *state)
{
    return state->status->reporting > 0;
}

static struct phrase elapsed(const struct watch_state *state)
{
    return quantity_duration(state->job->group.duration_ms);
}

static void put_figure(struct screen *screen, const char *name, double value, const char *unit)
{
    put(screen, NULL, "%s%s ", screen->used > 0 ? "   " : "", name);
    put(screen, BOLD, "%s", isnan(value) ? "unknown" : quantity_si(value, unit).text);
}

static void put_figures(struct screen *screen, const struct watch_state *state)
{
    const struct job_status *status = state->status;
    size_t nodes = state->job->group.node_count;
    if (!has_reporting_nodes(state)) {
        put_figure(screen, "Mean power", state->summary.power_mean_w, "W");
        put_figure(screen, "Energy", state->summary.energy_j, "J");
        put(screen, NULL, "   %zu node%s", nodes, text_plural(nodes));
        return;
    }
    put_figure(screen, status->state == JOB_RUNNING ? "Power now" : "Last power", state->power->power_w, "W");
    put_figure(screen, "Energy so far", state->summary.energy_j, "J");
    put(screen, NULL, "   %zu of %zu node%s%s", status->reporting, nodes, text_plural(nodes),
        status->state == JOB_RUNNING ? " reporting" : "");
}

/* The reasons go in brackets, where a narrow screen cuts them off. */
static void put_quality(struct screen *screen, const struct watch_state *state, bool with_reasons)
{
    const struct watch_summary *summary = &state->summary;
    const char *joint = screen->used > 0 ? "   Quality: " : "Quality: ";
    if (!isnan(state->power->power_w)) {
        put(screen, NULL, "%spower %s", joint, energy_quality_name(state->power->quality));
        joint = ", ";
    }
    if (*summary->quality)
        put(screen, NULL, "%senergy %s", joint, summary->quality);
    const char *reasons = strstr(summary->method, "; ");
    if (with_reasons && reasons)
        put(screen, FAINT, " (%s)", reasons + 2);
}

static void put_head(struct screen *screen, const struct watch_state *state)
{
    const struct job *job = state->job;
    put(screen, BOLD, "Job %s", job_label(job).text);
    put(screen, NULL, "%s%.40s · ", *job->group.name ? " " : "", job->group.name);
    put(screen, state->status->state == JOB_SILENT ? WARNING : BOLD, "%s", state_name(state));
    put(screen, NULL, " · %s", elapsed(state).text);
    if (state->status->state != JOB_FINISHED)
        put(screen, NULL, " · last record %s ago",
            quantity_duration(MAX_OF(state->now_ms - state->status->newest_ms, 0) / 1000 * 1000).text);
    end_line(screen);
    put_figures(screen, state);
    end_line(screen);
    if (state->status->quiet > 0) {
        put(screen, WARNING, "Quiet: ");
        put(screen, NULL, "%s", state->status->quiet_nodes);
        end_line(screen);
    }
    put_quality(screen, state, true);
    end_line(screen);
    end_line(screen);
}

static void put_map(struct screen *screen, const struct watch_state *state, size_t lines)
{
    const struct grid *grid = state->grid;
    if (!grid) {
        put(screen, NULL, "No loop values to draw yet.");
        end_line(screen);
        return;
    }
    put(screen, BOLD, "%s", grid->measure.label);
    if (grid->row_count == 0) {
        put(screen, NULL, " is not in the records.");
        end_line(screen);
        return;
    }
    put(screen, NULL, " · a cell shows the %s", aggregate_names[state->scale.aggregate]);
    if (grid->band_count < grid->row_count)
        put(screen, NULL, " of up to %zu rows", (grid->row_count + grid->band_count - 1) / grid->band_count);
    if (state->job->group.whole_node)
        put(screen, NULL, " · whole-node data");
    if (grid->hidden)
        put(screen, NULL, " · all-zero devices hidden");
    end_line(screen);
    watch_map_put(screen->text, grid, &state->scale, screen->traits, lines);
}

static void put_findings(struct screen *screen, const struct watch_state *state, size_t lines)
{
    size_t count = state->summary.findings.count;
    end_line(screen);
    put(screen, count > 0 ? BOLD : NULL, "%s",
        count > 0              ? "Findings"
        : state->summary.ready ? state->summary.without_findings
                               : "Working out energy and findings...");
    if (lines < count)
        put(screen, NULL, " (%zu of %zu; --format summary has all)", lines, count);
    end_line(screen);
    for (size_t i = 0; i < lines; i++) {
        const struct watch_finding *finding = &state->summary.findings.items[i];
        put(screen, BOLD, "%9s  %s: ", finding->cost, finding->title);
        put(screen, NULL, "%s", finding->text);
        end_line(screen);
    }
}

/* The message and the keys stand on the last lines. */
static void put_foot(struct screen *screen, const struct watch_state *state, size_t start)
{
    size_t lines = FOOT_LINES + (state->message != NULL);
    for (size_t i = start; i < screen->text->size; i++)
        lines += screen->text->data[i] == '\n';
    for (; lines < screen->traits->height; lines++)
        end_line(screen);
    if (state->message) {
        put(screen, NULL, "%s", state->message);
        end_line(screen);
    }
    put(screen, FAINT, "q quit%s", state->grid ? "   m next metric   a mean, minimum or maximum" : "");
    end_line(screen);
}

void watch_put_screen(struct buffer *text, const struct watch_state *state, const struct tty_traits *traits)
{
    struct screen screen = {text, traits, 0};
    size_t start = text->size;
    if (state->job) {
        struct screen_layout layout = lay_out(state, traits);
        put_head(&screen, state);
        put_map(&screen, state, layout.map_lines);
        put_findings(&screen, state, layout.finding_lines);
    } else {
        put(&screen, BOLD, "Waiting for the first record of %s", state->awaited);
        end_line(&screen);
        put(&screen, NULL, "If none comes, earviz-replay --doctor may tell why.");
        end_line(&screen);
    }
    put_foot(&screen, state, start);
}

void watch_put_status(struct buffer *text, const struct watch_state *state)
{
    struct screen screen = {text, &(struct tty_traits){.width = SIZE_MAX}, 0};
    put(&screen, NULL, "%s   Job %s %s, %s", quantity_date(state->status->newest_ms).text,
        job_label(state->job).text, state_name(state), elapsed(state).text);
    put_figures(&screen, state);
    put_quality(&screen, state, false);
    if (state->status->quiet > 0)
        put(&screen, NULL, "   Quiet: %s", state->status->quiet_nodes);
    end_line(&screen);
}
