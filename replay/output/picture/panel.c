#include "replay/output/picture/panel.h"

#include "replay/output/axis.h"
#include "replay/output/palette.h"
#include "replay/output/picture/caption.h"

#include <math.h>
#include <string.h>

enum {
    TICK = 6,
    LABEL_GAP = 12,
    LABEL_PITCH = 24, /* the least distance between two labels of a vertical axis */
    LEAST_LEFT = 90,
    MOST_LEFT = 380,
    HEADING_HEIGHT = 42,
    HEADING_PITCH = 30,
    HEADING_GAP = 20,
    HEADING_OVERHANG = PANEL_RIGHT - HEADING_GAP, /* above the colour bar */
    MOST_HEADING_LINES = 20,
    STEPS_HEIGHT = 26,
    LEAST_RULED_HEIGHT = 12, /* of a row or node that a white line sets off */
    BAR_GAP = 22,
    BAR_WIDTH = 24,
    BAR_TIP = 18,
};

const struct font PANEL_FONT = {20, false, INK_BLACK};
static const struct font HEADING_FONT = {23, true, INK_BLACK};
static const struct font ASIDE_FONT = {20, false, INK_GREY};

double panel_x(const struct grid *grid, struct box map, int64_t time_ms)
{
    const struct grid_window *window = &grid->window;
    double share = (double)(time_ms - window->from_ms) / (double)(window->to_ms - window->from_ms);
    return map.x + round(fmin(fmax(share, 0), 1) * map.width);
}

double panel_y(const struct grid *grid, struct box map, size_t band)
{
    return map.y + ceil((double)band * map.height / (double)grid->band_count);
}

double panel_left(struct canvas *canvas, const struct panel *panel)
{
    const struct grid *grid = panel->grid;
    const struct grid_track *tracks = grid->tracks->items;
    size_t longest = 0;
    for (size_t row = 1; row < grid->row_count; row++)
        if (strlen(tracks[grid->rows[row].track].label) > strlen(tracks[grid->rows[longest].track].label))
            longest = row;
    if (grid->row_count == 0)
        return LEAST_LEFT;
    char *label = grid_row_label(grid, longest);
    /* Others with as many letters may be a little wider. */
    double width = canvas_text_width(canvas, PANEL_FONT, label) * 1.1 + LABEL_GAP;
    free(label);
    return ceil(fmin(fmax(width, LEAST_LEFT), MOST_LEFT));
}

bool panel_shows_steps(const struct job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->step_count; i++)
        count += job->steps[i].group.loop_count > 0;
    return count > 1 && count <= PANEL_MOST_STEPS;
}

/* The heading's own lines; none if it fits beside the statistics. */
static struct texts wrap_heading(struct canvas *canvas, const struct panel *panel, double width)
{
    struct texts lines = {0};
    char *statistics = caption_statistics(panel->grid);
    if (panel->heading && canvas_text_width(canvas, HEADING_FONT, panel->heading) + HEADING_GAP +
                                  canvas_text_width(canvas, ASIDE_FONT, statistics) >
                              width)
        canvas_wrap(canvas, HEADING_FONT, width + HEADING_OVERHANG, MOST_HEADING_LINES, panel->heading,
                    &lines);
    free(statistics);
    return lines;
}

double panel_top(struct canvas *canvas, const struct panel *panel, double width)
{
    struct texts lines = wrap_heading(canvas, panel, width);
    double top = HEADING_HEIGHT + HEADING_PITCH * (double)lines.count;
    texts_destroy(&lines);
    return top + (panel_shows_steps(panel->grid->tracks->job) ? STEPS_HEIGHT : 0);
}

double panel_map_height(const struct panel *panel, double most)
{
    double bands = (double)MAX_OF(panel->grid->band_count, (size_t)1);
    double wanted = fmin(fmax(floor(most / 4 / bands), LABEL_PITCH), 110);
    return bands * fmax(1, fmin(wanted, floor(most / bands)));
}

static uint32_t no_data_colour(size_t x, size_t y)
{
    return (x + y) % 10 < 2 ? 0xc8c8c8 : 0xf6f6f6;
}

static void paint_no_data(void *context, uint32_t *line, size_t y, size_t width)
{
    (void)context;
    for (size_t x = 0; x < width; x++)
        line[x] = no_data_colour(x, y);
}

void panel_draw_no_data(struct canvas *canvas, struct box box)
{
    canvas_raster(canvas, box, paint_no_data, NULL);
    canvas_frame(canvas, box, INK_GREY);
}

struct map_painter {
    const struct panel *panel;
    size_t height, band;
    uint16_t *shades; /* of that band */
    uint32_t colours[SHADE_NONE];
};

/* Whether a white line parts this band from the one before. */
static bool is_ruled(const struct grid *grid, size_t band, size_t height)
{
    if (band == 0 || grid->band_count < grid->row_count)
        return false;
    return height >= LEAST_RULED_HEIGHT * grid->row_count ||
           (height >= LEAST_RULED_HEIGHT * grid->tracks->count && height >= 3 * grid->row_count &&
            grid->rows[band].track != grid->rows[band - 1].track);
}

static void paint_map(void *context, uint32_t *line, size_t y, size_t width)
{
    struct map_painter *painter = context;
    const struct grid *grid = painter->panel->grid;
    size_t band = y * grid->band_count / painter->height;
    if (y == 0 || band != painter->band) {
        painter->band = band;
        for (size_t x = 0; x < width; x++)
            painter->shades[x] =
                (uint16_t)scale_shade(&painter->panel->scale, grid, grid->cells[band * width + x]);
        if (is_ruled(grid, band, painter->height)) {
            memset(line, 0xff, width * sizeof *line);
            return;
        }
    }
    for (size_t x = 0; x < width; x++)
        line[x] =
            painter->shades[x] == SHADE_NONE ? no_data_colour(x, y) : painter->colours[painter->shades[x]];
}

static void draw_map(struct canvas *canvas, const struct panel *panel, struct box map)
{
    if (panel->grid->band_count == 0) {
        panel_draw_no_data(canvas, map);
        return;
    }
    struct map_painter painter = {.panel = panel,
                                  .height = (size_t)map.height,
                                  .shades = memory_zeroed((size_t)map.width, sizeof(uint16_t))};
    for (unsigned shade = 0; shade < SHADE_NONE; shade++)
        painter.colours[shade] = scale_colour(shade);
    canvas_raster(canvas, map, paint_map, &painter);
    canvas_frame(canvas, map, INK_GREY);
    free(painter.shades);
}

static void label_left(struct canvas *canvas, const struct panel_place *place, double y, struct font font,
                       const char *text)
{
    canvas_fill(canvas, (struct box){place->map.x - TICK, floor(y), TICK, 1}, INK_GREY);
    canvas_text(canvas, font, place->map.x - LABEL_GAP, y, ANCHOR_RIGHT, place->left - LABEL_GAP, text);
}

/* Every row where there is room; else every node, or every second, fourth and so on. */
static void draw_row_labels(struct canvas *canvas, const struct grid *grid, const struct panel_place *place)
{
    if (grid->row_count == 0)
        return;
    double row_height = place->map.height / (double)grid->row_count;
    bool every_row = row_height >= LABEL_PITCH - 2;
    double track_height = place->map.height / (double)grid->tracks->count;
    size_t stride = 1;
    while (!every_row && (double)stride * track_height < (stride == 1 ? LABEL_PITCH - 2 : 1.3 * LABEL_PITCH))
        stride *= 2;
    double free_from = -INFINITY;
    for (size_t row = 0, end, number = 0; row < grid->row_count; row = end, number++) {
        end = row + 1;
        while (!every_row && end < grid->row_count && grid->rows[end].track == grid->rows[row].track)
            end++;
        double y = place->map.y + (double)(row + end) / 2 * row_height;
        if (number % stride != 0 || y < free_from)
            continue;
        char *label = every_row ? grid_row_label(grid, row)
                                : text_copy(grid->tracks->items[grid->rows[row].track].label);
        label_left(canvas, place, y, PANEL_FONT, label);
        free(label);
        free_from = y + PANEL_FONT.size;
    }
}

static void draw_time_axis(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    const struct grid *grid = panel->grid;
    int64_t zero_ms = panel->counts_from_step ? grid->window.from_ms : grid->tracks->job->zero_ms;
    struct box map = place->map;
    struct axis axis =
        axis_of_time(grid->window.from_ms - zero_ms, grid->window.to_ms - zero_ms, (size_t)(map.width / 88));
    double bottom = map.y + map.height;
    for (size_t tick = 0; tick < axis.count; tick++) {
        double x = panel_x(grid, map, zero_ms + llround(axis_value(&axis, tick)));
        canvas_fill(canvas, (struct box){x - (tick == 0 && x == map.x), bottom, 1, TICK + 1}, INK_GREY);
        canvas_text(canvas, PANEL_FONT, x, bottom + 22, ANCHOR_MIDDLE, INFINITY,
                    axis_label(&axis, tick).text);
    }
    if (!place->names_time)
        return;
    char *title = text_format("Time since start (%s)", axis.unit.name.text);
    canvas_text(canvas, PANEL_FONT, map.x + map.width / 2, bottom + PANEL_BOTTOM + 14, ANCHOR_MIDDLE,
                map.width, title);
    free(title);
}

/* The strip and the colour bar share it. */
static struct axis_unit value_unit(const struct panel *panel)
{
    const struct scale *scale = &panel->scale;
    return axis_choose_unit(fmax(fmax(fabs(scale->min), fabs(scale->max)), fmax(-scale->least, scale->most)),
                            panel->grid->measure.unit);
}

static struct phrase plain_number(double value, struct axis_unit unit)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.4g", value / unit.factor);
    return phrase;
}

struct strip {
    struct box box;
    double min, max;
};

static double strip_y(const struct strip *strip, double value)
{
    double share = (value - strip->min) / (strip->max - strip->min);
    /* Constant values run along the middle; infinities may be all there is. */
    if (isnan(share))
        share = isinf(value) ? value : 0.5;
    return strip->box.y + (1 - fmin(fmax(share, 0), 1)) * strip->box.height;
}

static void draw_strip_range(struct canvas *canvas, const struct grid *grid, const struct strip *strip)
{
    size_t columns = grid->window.columns;
    for (size_t column = 0, end; column < columns; column = end) {
        const float *value = grid->strip[column].value;
        end = column + 1;
        if (isnan(value[AGGREGATE_MEAN]))
            continue;
        while (end < columns && grid->strip[end].value[AGGREGATE_MIN] == value[AGGREGATE_MIN] &&
               grid->strip[end].value[AGGREGATE_MAX] == value[AGGREGATE_MAX])
            end++;
        double top = round(strip_y(strip, value[AGGREGATE_MAX]));
        /* A spike of one column must still catch the eye. */
        cairo_rectangle(canvas->cairo, strip->box.x + (double)column, top,
                        (double)(MIN_OF(MAX_OF(end, column + 2), columns) - column),
                        round(strip_y(strip, value[AGGREGATE_MIN])) - top);
    }
    canvas_set_colour(canvas, STRIP_RANGE_COLOUR);
    cairo_fill(canvas->cairo);
}

static void draw_strip_mean(struct canvas *canvas, const struct grid *grid, const struct strip *strip)
{
    size_t columns = grid->window.columns;
    for (size_t column = 0, end; column < columns; column = end) {
        float mean = grid->strip[column].value[AGGREGATE_MEAN];
        end = column + 1;
        while (end < columns && grid->strip[end].value[AGGREGATE_MEAN] == mean)
            end++;
        if (isnan(mean))
            continue;
        double y = strip_y(strip, mean);
        bool starts = column == 0 || isnan(grid->strip[column - 1].value[AGGREGATE_MEAN]);
        (starts ? cairo_move_to : cairo_line_to)(canvas->cairo,
                                                 strip->box.x + (double)column + (starts ? 0 : 0.5), y);
        if (starts || end > column + 1)
            cairo_line_to(canvas->cairo, strip->box.x + (double)end - 0.5, y);
    }
    cairo_save(canvas->cairo);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_BEVEL);
    canvas_stroke(canvas, 2, STRIP_MEAN_COLOUR);
    cairo_restore(canvas->cairo);
}

static void draw_strip_outliers(struct canvas *canvas, const struct grid *grid, struct box box)
{
    enum { SIZE = 14 };
    for (size_t column = 0; column < grid->window.columns; column++) {
        struct grid_cell cell = grid->strip[column];
        double x = box.x + (double)column;
        if (cell.value[AGGREGATE_MAX] > grid->outlier_limit)
            canvas_triangle(canvas, x, box.y + SIZE / 2.0, SIZE, SIZE, PALETTE_ABOVE);
        if (cell.value[AGGREGATE_MIN] < -grid->outlier_limit)
            canvas_triangle(canvas, x, box.y + box.height - SIZE / 2.0, SIZE, -SIZE, PALETTE_BELOW);
        column += grid_is_outlier(grid, cell) ? SIZE : 0;
    }
}

static void draw_strip(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    struct strip strip = {place->strip, panel->scale.least, panel->scale.most};
    if (strip.max > strip.min) {
        double margin = 0.06 * (strip.max - strip.min);
        strip.min = strip.min >= 0 ? fmax(strip.min - margin, 0) : strip.min - margin;
        strip.max += margin;
        struct axis axis =
            axis_of_values(strip.min, strip.max, (size_t)(strip.box.height / LABEL_PITCH), value_unit(panel));
        for (size_t tick = 0; tick < axis.count; tick++) {
            double y = strip_y(&strip, axis_value(&axis, tick));
            canvas_fill(canvas, (struct box){strip.box.x, floor(y), strip.box.width, 1}, INK_FAINT);
            label_left(canvas, place, y, ASIDE_FONT, axis_label(&axis, tick).text);
        }
    } else if (!isnan(strip.max)) {
        label_left(canvas, place, strip_y(&strip, strip.max), ASIDE_FONT,
                   plain_number(strip.max, value_unit(panel)).text);
    }
    canvas_fill(canvas, (struct box){strip.box.x - 1, strip.box.y, 1, strip.box.height + 1}, INK_GREY);
    draw_strip_range(canvas, panel->grid, &strip);
    draw_strip_mean(canvas, panel->grid, &strip);
    draw_strip_outliers(canvas, panel->grid, strip.box);
}

struct bar_painter {
    const struct scale *scale;
    double height;
};

static void paint_bar(void *context, uint32_t *line, size_t y, size_t width)
{
    const struct bar_painter *painter = context;
    const struct scale *scale = painter->scale;
    double value = scale->max - ((double)y + 0.5) / painter->height * (scale->max - scale->min);
    uint32_t colour = scale_colour(scale_level(scale, value));
    for (size_t x = 0; x < width; x++)
        line[x] = colour;
}

/* Returns the width of the label. */
static double label_bar(struct canvas *canvas, struct box bar, double share, const char *text)
{
    double y = bar.y + (1 - share) * bar.height;
    canvas_fill(canvas, (struct box){bar.x + bar.width, floor(y), TICK, 1}, INK_GREY);
    return canvas_text(canvas, PANEL_FONT, bar.x + bar.width + TICK + 4, y, ANCHOR_LEFT, INFINITY, text);
}

/* The measure's label and unit if there is room along the bar, else the unit, or EAR's column for a pure
 * number. */
static void name_bar(struct canvas *canvas, const struct panel *panel, double x, double y, double room)
{
    const struct measure *measure = &panel->grid->measure;
    struct phrase unit = value_unit(panel).name;
    char *name = quantity_heading(measure->label, unit.text);
    bool fits = canvas_text_width(canvas, PANEL_FONT, name) <= room;
    cairo_save(canvas->cairo);
    cairo_translate(canvas->cairo, round(x), round(y));
    cairo_rotate(canvas->cairo, -M_PI / 2);
    const char *brief = *unit.text || measure->scope != SCOPE_NODE || measure->combination != GPUS_APART
                            ? unit.text
                            : catalogue_at(measure->slots[0])->column;
    canvas_text(canvas, PANEL_FONT, 0, 0, ANCHOR_MIDDLE, room, fits ? name : brief);
    cairo_restore(canvas->cairo);
    free(name);
}

static void draw_bar(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    const struct scale *scale = &panel->scale;
    if (isnan(scale->max))
        return;
    double top = place->strip.y;
    double bottom = place->map.y + place->map.height;
    struct box bar = {place->map.x + place->map.width + BAR_GAP, top + BAR_TIP * scale->above, BAR_WIDTH, 0};
    bar.height = bottom - BAR_TIP * scale->below - bar.y;
    canvas_raster(canvas, bar, paint_bar, &(struct bar_painter){scale, bar.height});
    canvas_frame(canvas, bar, INK_GREY);
    if (scale->above)
        canvas_triangle(canvas, bar.x + bar.width / 2, bar.y - 2, bar.width + 2, BAR_TIP, PALETTE_ABOVE);
    if (scale->below)
        canvas_triangle(canvas, bar.x + bar.width / 2, bar.y + bar.height + 2, bar.width + 2, -BAR_TIP,
                        PALETTE_BELOW);
    double widest = 0;
    if (scale->max > scale->min) {
        struct axis axis =
            axis_of_values(scale->min, scale->max, (size_t)fmin(bar.height / 36 + 1, 11), value_unit(panel));
        for (size_t tick = 0; tick < axis.count; tick++) {
            double share = (axis_value(&axis, tick) - scale->min) / (scale->max - scale->min);
            widest = fmax(widest, label_bar(canvas, bar, share, axis_label(&axis, tick).text));
        }
    } else {
        widest = label_bar(canvas, bar, 0.5, plain_number(scale->max, value_unit(panel)).text);
    }
    name_bar(canvas, panel, bar.x + bar.width + TICK + widest + 26, (top + bottom) / 2, bottom - top + 30);
}

static void draw_heading(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    double x = place->map.x - place->left;
    double width = place->left + place->map.width;
    double y = place->strip.y - panel_top(canvas, panel, width) + 16;
    struct texts lines = wrap_heading(canvas, panel, width);
    for (size_t i = 0; i < lines.count; i++) {
        canvas_text(canvas, HEADING_FONT, x, y, ANCHOR_LEFT, width + HEADING_OVERHANG, lines.items[i]);
        y += HEADING_PITCH;
    }
    if (panel->heading && lines.count == 0)
        canvas_text(canvas, HEADING_FONT, x, y, ANCHOR_LEFT, width, panel->heading);
    texts_destroy(&lines);
    char *statistics = caption_statistics(panel->grid);
    double right =
        x + fmax(width, fmin(canvas_text_width(canvas, ASIDE_FONT, statistics), width + HEADING_OVERHANG));
    canvas_text(canvas, ASIDE_FONT, right, y, ANCHOR_RIGHT, right - x, statistics);
    free(statistics);
}

void panel_draw(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    draw_heading(canvas, panel, place);
    draw_strip(canvas, panel, place);
    draw_map(canvas, panel, place->map);
    draw_row_labels(canvas, panel->grid, place);
    draw_time_axis(canvas, panel, place);
    draw_bar(canvas, panel, place);
}
