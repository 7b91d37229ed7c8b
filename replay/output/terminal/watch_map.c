#include "replay/output/terminal/watch_map.h"

#include "replay/output/axis.h"
#include "replay/output/display_text.h"

#include <math.h>
#include <string.h>

enum { LEAST_LABEL = 4, TICK_PITCH = 12, KEY_CELLS = 16, RAMP_LEVELS = 8 };

/* The middle of the palette shows on dark and on light screens. */
enum { MEAN_SHADE = SHADE_LEVELS / 2 };

/* Appends cells, and changes colours only where they differ. */
struct pen {
    struct buffer *text;
    const struct tty_traits *traits;
    unsigned front, back; /* shades; SHADE_NONE is the terminal's own colour */
};

size_t watch_map_bands_per_line(const struct tty_traits *traits)
{
    return traits->colours != TTY_PLAIN && !traits->ascii_only ? 2 : 1;
}

size_t watch_map_columns(const struct grid *grid, const struct tty_traits *traits)
{
    size_t longest = LEAST_LABEL;
    for (size_t row = 0; row < grid->row_count; row++) {
        char *label = grid_row_label(grid, row);
        longest = MAX_OF(longest, display_text_count(label));
        free(label);
    }
    size_t margin = MIN_OF(longest + 1, traits->width / 3);
    return traits->width - margin;
}

/* The nearest of the 6 x 6 x 6 colours that start at 16. */
static unsigned cube_index(uint32_t colour)
{
    unsigned index = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        unsigned level = colour >> shift & 0xff;
        index = 6 * index + (level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40);
    }
    return 16 + index;
}

static void set_shade(struct pen *pen, bool front, unsigned shade)
{
    unsigned *current = front ? &pen->front : &pen->back;
    if (*current == shade)
        return;
    *current = shade;
    uint32_t colour = scale_colour(shade);
    int layer = front ? 3 : 4;
    if (shade == SHADE_NONE)
        buffer_format(pen->text, "\033[%d9m", layer);
    else if (pen->traits->colours == TTY_TRUE_COLOUR)
        buffer_format(pen->text, "\033[%d8;2;%u;%u;%um", layer, colour >> 16, colour >> 8 & 0xff,
                      colour & 0xff);
    else
        buffer_format(pen->text, "\033[%d8;5;%um", layer, cube_index(colour));
}

static void put_glyph(struct pen *pen, unsigned front, unsigned back, const char *glyph)
{
    set_shade(pen, true, front);
    set_shade(pen, false, back);
    buffer_put(pen->text, glyph);
}

static void put_plain(struct pen *pen, const char *text)
{
    put_glyph(pen, SHADE_NONE, SHADE_NONE, text);
}

/* A shade without colour. */
static const char *ramp_glyph(const struct tty_traits *traits, unsigned shade)
{
    static const char *const ramps[][RAMP_LEVELS] = {{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                                                     {"_", "-", "=", "+", "*", "%", "#", "@"}};
    if (shade < SHADE_LEVELS)
        return ramps[traits->ascii_only][shade * RAMP_LEVELS / SHADE_LEVELS];
    return shade != SHADE_NONE ? "!" : traits->ascii_only ? "." : "·";
}

/* One character of two shades, one above the other. */
static void put_cell(struct pen *pen, unsigned upper, unsigned lower)
{
    if (pen->traits->colours == TTY_PLAIN || (upper == SHADE_NONE && lower == SHADE_NONE))
        put_plain(pen, ramp_glyph(pen->traits, upper));
    else if (upper == lower)
        put_glyph(pen, pen->front, upper, " ");
    else if (upper == SHADE_NONE)
        put_glyph(pen, lower, SHADE_NONE, "▄");
    else
        put_glyph(pen, upper, lower, "▀");
}

/* Right-aligned, and cut at the front: names tend to differ in their last characters. */
static void put_label(struct pen *pen, size_t margin, const char *label)
{
    if (margin == 0)
        return;
    char *shown = display_text_prepare(label, pen->traits->ascii_only);
    size_t count = display_text_count(shown);
    size_t kept = MIN_OF(count, margin - 1);
    buffer_format(pen->text, "%*s%s ", (int)(margin - 1 - kept), "", display_text_skip(shown, count - kept));
    free(shown);
}

static void put_mean(struct pen *pen, const struct grid *grid, const struct scale *scale, size_t margin)
{
    struct scale means = *scale;
    means.aggregate = AGGREGATE_MEAN;
    put_label(pen, margin, "mean");
    for (size_t column = 0; column < grid->window.columns; column++) {
        unsigned shade = scale_shade(&means, grid, grid->strip[column]);
        put_glyph(pen, pen->traits->colours == TTY_PLAIN ? SHADE_NONE : MEAN_SHADE, SHADE_NONE,
                  ramp_glyph(pen->traits, shade));
    }
    put_plain(pen, "\n");
}

static void put_bands(struct pen *pen, const struct grid *grid, const struct scale *scale, size_t margin,
                      size_t lines)
{
    size_t columns = grid->window.columns;
    size_t per_line = grid->band_count > lines ? 2 : 1;
    for (size_t band = 0; band < grid->band_count; band += per_line) {
        size_t row = grid_band_start(grid, band);
        char *label = grid->band_count < grid->row_count
                          ? text_copy(grid->tracks->items[grid->rows[row].track].label)
                          : grid_row_label(grid, row);
        put_label(pen, margin, label);
        free(label);
        const struct grid_cell *upper = grid->cells + band * columns;
        const struct grid_cell *lower = upper + (per_line - 1) * columns;
        for (size_t column = 0; column < columns; column++)
            put_cell(pen, scale_shade(scale, grid, upper[column]),
                     band + per_line <= grid->band_count ? scale_shade(scale, grid, lower[column])
                                                         : SHADE_NONE);
        put_plain(pen, "\n");
    }
}

static void put_time_axis(struct pen *pen, const struct grid *grid, size_t margin)
{
    const struct grid_window *window = &grid->window;
    int64_t from_ms = window->from_ms - grid->tracks->job->zero_ms;
    int64_t span_ms = window->to_ms - window->from_ms;
    struct axis axis = axis_of_time(from_ms, from_ms + span_ms, window->columns / TICK_PITCH + 1);
    put_label(pen, margin, "");
    for (size_t tick = 0, used = 0; tick < axis.count; tick++) {
        double share = (axis_value(&axis, tick) - (double)from_ms) / (double)span_ms;
        size_t column = (size_t)fmax(0, share * (double)window->columns);
        struct phrase label = axis_label(&axis, tick);
        size_t end = column + 2 + strlen(label.text) + strlen(axis.unit.name.text);
        if (column < used || end > window->columns)
            continue;
        buffer_format(pen->text, "%*s%s%s %s", (int)(column - used), "", pen->traits->ascii_only ? "|" : "└",
                      label.text, axis.unit.name.text);
        used = end;
    }
    put_plain(pen, "\n");
}

/* Appends words if the line has room for them, and takes that from *room. */
static void put_words(struct pen *pen, size_t *room, const char *before, const char *words)
{
    char *shown = display_text_prepare(words, pen->traits->ascii_only);
    size_t count = strlen(before) + display_text_count(shown);
    if (count <= *room) {
        put_plain(pen, before);
        buffer_put(pen->text, shown);
    }
    *room -= MIN_OF(count, *room);
    free(shown);
}

static void put_colour_bar(struct pen *pen, size_t *room, const struct scale *scale, const char *unit)
{
    size_t cells = MIN_OF(*room / 4, (size_t)KEY_CELLS);
    if (isnan(scale->max) || cells < 2)
        return;
    if (scale->max > scale->min) {
        put_words(pen, room, "", axis_quantity(scale->min, unit).text);
        put_words(pen, room, " ", "");
    }
    cells = MIN_OF(cells, *room);
    *room -= cells;
    for (size_t i = 0; i < cells; i++) {
        unsigned shade = scale_level(scale, scale->min + (scale->max - scale->min) * (double)i /
                                                             fmax((double)cells - 1, 1));
        put_cell(pen, shade, shade);
    }
    put_words(pen, room, " ", axis_quantity(scale->max, unit).text);
}

static void put_swatch(struct pen *pen, size_t *room, unsigned shade, const char *meaning)
{
    if (*room < strlen(meaning) + 5)
        return;
    put_words(pen, room, "   ", "");
    put_cell(pen, shade, shade);
    --*room;
    put_words(pen, room, " ", meaning);
}

static void put_key(struct pen *pen, const struct grid *grid, const struct scale *scale, size_t margin)
{
    size_t room = grid->window.columns;
    put_label(pen, margin, "");
    put_colour_bar(pen, &room, scale, grid->measure.unit);
    if (scale->above)
        put_swatch(pen, &room, SHADE_ABOVE, "off the scale");
    if (scale->below)
        put_swatch(pen, &room, SHADE_BELOW, "off the scale");
    put_swatch(pen, &room, SHADE_NONE, "no data");
    put_plain(pen, "\n");
}

void watch_map_put(struct buffer *text, const struct grid *grid, const struct scale *scale,
                   const struct tty_traits *traits, size_t lines)
{
    struct pen pen = {text, traits, SHADE_NONE, SHADE_NONE};
    size_t margin = traits->width - grid->window.columns;
    put_mean(&pen, grid, scale, margin);
    put_bands(&pen, grid, scale, margin, lines);
    put_time_axis(&pen, grid, margin);
    put_key(&pen, grid, scale, margin);
}
