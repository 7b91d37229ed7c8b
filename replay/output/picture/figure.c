#include "replay/output/picture/figure.h"

#include "replay/output/palette.h"
#include "replay/output/picture/marks.h"
#include "replay/output/picture/region_ribbon.h"

#include <math.h>

enum {
    MARGIN = 28,
    LINE = 29,
    TITLE_LINE = 42,
    STRIP_GAP = 24,
    PANEL_GAP = 22,
    LEGEND_WIDTH = 34,
    LEGEND_HEIGHT = 20,
    FINDING_INDENT = 42,
    MOST_FINDINGS = 9,
    MOST_NOTES = 100,
    MOST_TITLE_LINES = 200,
    USUAL_WIDTH = 1400,
};

const struct figure_shape FIGURE_SINGLE = {1, 1200, 1024, 120, 0, 0};
const struct figure_shape FIGURE_STACKED = {1, 1200, 384, 96, 0, 0};
const struct figure_shape FIGURE_PAIRED = {2, 840, 256, 80, 0, 0};

static const struct font TITLE_FONT = {30, true, INK_BLACK};
static const struct font NOTE_FONT = {20, false, INK_GREY};

/* The figure is laid out twice: to learn the height of the page, and then to draw on it. */
struct figure_layout {
    struct canvas canvas;
    const struct figure *figure;
    bool drawing;
    double left, width, y;
    struct panel_place places[FIGURE_MAX_PANELS];
};

static void put_paragraph(struct figure_layout *layout, struct font font, double indent, size_t most_lines,
                          const char *text)
{
    double room = layout->width - 2 * MARGIN - indent;
    double pitch = font.bold ? TITLE_LINE : LINE;
    struct texts lines = {0};
    canvas_wrap(&layout->canvas, font, room, most_lines * (size_t)ceil(USUAL_WIDTH / layout->width), text,
                &lines);
    for (size_t i = 0; i < lines.count; i++) {
        if (layout->drawing)
            canvas_text(&layout->canvas, font, MARGIN + indent, layout->y + pitch / 2, ANCHOR_LEFT, room,
                        lines.items[i]);
        layout->y += pitch;
    }
    texts_destroy(&lines);
}

static double panel_width(const struct figure_layout *layout)
{
    return layout->left + (double)layout->figure->shape->columns + PANEL_RIGHT;
}

/* Places the panels from `first` that stand side by side. */
static void place_panels(struct figure_layout *layout, size_t first)
{
    const struct figure *figure = layout->figure;
    const struct figure_shape *shape = figure->shape;
    size_t end = MIN_OF(first + shape->across, figure->panel_count);
    double top = 0;
    double height = 0;
    double gap = STRIP_GAP;
    for (size_t i = first; i < end; i++) {
        top =
            fmax(top, panel_top(&layout->canvas, &figure->panels[i], layout->left + (double)shape->columns));
        gap = fmax(gap, STRIP_GAP + region_ribbon_height(&figure->panels[i]));
        height = fmax(height, panel_map_height(&figure->panels[i], (double)shape->most_bands));
    }
    for (size_t i = first; i < end; i++) {
        struct box strip = {MARGIN + (double)(i - first) * panel_width(layout) + layout->left,
                            layout->y + top, (double)shape->columns, shape->strip_height};
        layout->places[i] =
            (struct panel_place){.strip = strip,
                                 .map = {strip.x, strip.y + strip.height + gap, strip.width, height},
                                 .left = layout->left,
                                 .names_time = i + shape->across >= figure->panel_count};
    }
    layout->y += top + shape->strip_height + gap + height + PANEL_BOTTOM + PANEL_GAP;
    layout->y += end == figure->panel_count ? PANEL_AXIS_TITLE : 0;
}

static size_t findings_shown(const struct figure *figure)
{
    return figure->findings ? MIN_OF(figure->findings->count, (size_t)MOST_FINDINGS) : 0;
}

static void put_panels(struct figure_layout *layout)
{
    const struct figure *figure = layout->figure;
    for (size_t first = 0; first < figure->panel_count; first += figure->shape->across)
        place_panels(layout, first);
    if (!layout->drawing)
        return;
    for (size_t i = 0; i < figure->panel_count; i++) {
        panel_draw(&layout->canvas, &figure->panels[i], &layout->places[i]);
        region_ribbon_draw(&layout->canvas, &figure->panels[i], &layout->places[i]);
        marks_draw_steps(&layout->canvas, figure->panels[i].grid, &layout->places[i]);
        marks_draw_stops(&layout->canvas, figure->panels[i].grid, layout->places[i].map);
    }
    if (figure->findings)
        marks_draw_findings(&layout->canvas, figure->panels, layout->places, figure->panel_count,
                            figure->findings->items, findings_shown(figure));
}

enum legend_item {
    LEGEND_MEAN,
    LEGEND_RANGE,
    LEGEND_NO_DATA,
    LEGEND_ABOVE,
    LEGEND_BELOW,
    LEGEND_STEP,
    LEGEND_STOP,
    LEGEND_COUNT
};

static void draw_legend_item(struct canvas *canvas, enum legend_item item, struct box box)
{
    static const uint32_t colours[LEGEND_COUNT] = {
        [LEGEND_RANGE] = STRIP_RANGE_COLOUR, [LEGEND_ABOVE] = PALETTE_ABOVE, [LEGEND_BELOW] = PALETTE_BELOW};
    if (item == LEGEND_MEAN)
        canvas_fill(canvas, (struct box){box.x, box.y + box.height / 2 - 1, box.width, 2}, STRIP_MEAN_COLOUR);
    else if (item == LEGEND_NO_DATA)
        panel_draw_no_data(canvas, box);
    else if (item == LEGEND_STEP)
        marks_draw_boundary(canvas, box.x + box.width - 4, box.y, box.y + box.height);
    else if (item == LEGEND_STOP)
        marks_draw_cross(canvas, box.x + box.width - 8, box.y + box.height / 2);
    else
        canvas_fill(canvas, box, colours[item]);
}

/* The strip of one row with few samples is just a line through them, which needs no legend. */
static bool has_spread(const struct grid *grid)
{
    return grid->row_count > 1 || grid->sample_count > grid->window.columns / 8;
}

static void put_legend(struct figure_layout *layout)
{
    static const char *const names[LEGEND_COUNT] = {
        "mean of all rows", "lowest to highest sample",    "no data", "above the scale", "below the scale",
        "start of a step",  "last record, no end reported"};
    bool used[LEGEND_COUNT] = {[LEGEND_NO_DATA] = true};
    for (size_t i = 0; i < layout->figure->panel_count; i++) {
        const struct panel *panel = &layout->figure->panels[i];
        used[LEGEND_MEAN] = used[LEGEND_RANGE] |= has_spread(panel->grid);
        used[LEGEND_ABOVE] |= panel->scale.above;
        used[LEGEND_BELOW] |= panel->scale.below;
        used[LEGEND_STEP] |= panel_shows_steps(panel->grid->tracks->job);
        used[LEGEND_STOP] |= marks_shows_stops(panel->grid->tracks->job);
    }
    double x = MARGIN;
    for (enum legend_item item = 0; item < LEGEND_COUNT; item++) {
        if (!used[item])
            continue;
        double width = LEGEND_WIDTH + 10 + canvas_text_width(&layout->canvas, PANEL_FONT, names[item]);
        if (x + width > layout->width - MARGIN) {
            x = MARGIN;
            layout->y += LINE;
        }
        if (layout->drawing) {
            draw_legend_item(&layout->canvas, item,
                             (struct box){x, layout->y + 4, LEGEND_WIDTH, LEGEND_HEIGHT});
            canvas_text(&layout->canvas, PANEL_FONT, x + LEGEND_WIDTH + 10, layout->y + LINE / 2.0,
                        ANCHOR_LEFT, width, names[item]);
        }
        x += ceil(width) + 32;
    }
    layout->y += LINE + 8;
}

static void put_findings(struct figure_layout *layout)
{
    size_t shown = findings_shown(layout->figure);
    if (shown == 0)
        return;
    const struct findings *findings = layout->figure->findings;
    for (size_t i = 0; i < shown; i++) {
        layout->y += 6;
        if (layout->drawing)
            marks_draw_badge(&layout->canvas, MARGIN + 15, layout->y + LINE / 2.0, i + 1);
        char *text = text_format("%s: %s", findings->items[i].title, findings->items[i].text);
        put_paragraph(layout, PANEL_FONT, FINDING_INDENT, 3, text);
        free(text);
    }
    layout->y += 10;
    if (findings->count > shown) {
        char *text = text_format("The summary has %zu more finding%s.", findings->count - shown,
                                 text_plural(findings->count - shown));
        put_paragraph(layout, NOTE_FONT, 0, 1, text);
        free(text);
    }
}

static void put_all(struct figure_layout *layout)
{
    const struct figure *figure = layout->figure;
    layout->y = MARGIN - 8;
    if (figure->title)
        put_paragraph(layout, TITLE_FONT, 0, MOST_TITLE_LINES, figure->title);
    for (size_t i = 0; i < figure->subtitles.count && figure->title; i++)
        put_paragraph(layout, NOTE_FONT, 0, 2, figure->subtitles.items[i]);
    layout->y += figure->panels[0].heading && figure->title ? PANEL_GAP : 2;
    put_panels(layout);
    layout->y -= 8;
    put_legend(layout);
    layout->y +=
        region_ribbon_legend(&layout->canvas, figure->panels,
                             (struct box){MARGIN, layout->y, layout->width - 2 * MARGIN, 0}, layout->drawing);
    put_findings(layout);
    for (size_t i = 0; i < MIN_OF(figure->notes.count, (size_t)MOST_NOTES); i++)
        put_paragraph(layout, NOTE_FONT, 0, 3, figure->notes.items[i]);
    layout->y += MARGIN - 12;
}

struct figure_shape figure_shape_fit(const struct figure_shape *shape, unsigned width,
                                     const struct grid *grids, size_t count)
{
    struct figure_shape fitted = *shape;
    if (width == 0)
        return fitted;
    fitted.width = width;
    fitted.across = width < USUAL_WIDTH ? 1 : shape->across;
    double panel = floor((fitted.width - MARGIN) / (double)fitted.across);
    struct canvas canvas;
    canvas_open(&canvas);
    for (size_t i = 0; i < count; i++)
        fitted.left = fmax(fitted.left, panel_left(&canvas, &(struct panel){.grid = &grids[i]}));
    canvas_close(&canvas);
    fitted.left = fmin(fitted.left, floor(0.3 * panel));
    fitted.columns = (size_t)(panel - fitted.left - PANEL_RIGHT);
    fitted.most_bands = MIN_OF(shape->most_bands, MAX_OF(fitted.columns, FIGURE_PAIRED.most_bands));
    return fitted;
}

bool figure_write(const struct figure *figure, enum canvas_format format, FILE *stream, struct error *error)
{
    struct figure_layout layout = {.figure = figure};
    canvas_open(&layout.canvas);
    for (size_t i = 0; i < figure->panel_count; i++)
        layout.left = fmax(layout.left, panel_left(&layout.canvas, &figure->panels[i]));
    layout.width = MARGIN + (double)figure->shape->across * panel_width(&layout);
    if (figure->shape->width > 0) {
        layout.width = figure->shape->width;
        layout.left = figure->shape->left;
    }
    put_all(&layout);
    canvas_begin(&layout.canvas,
                 &(struct canvas_page){format, (int)layout.width, (int)layout.y,
                                       figure->title ? figure->title : "",
                                       figure->panels[0].grid->window.to_ms},
                 stream);
    layout.drawing = true;
    put_all(&layout);
    bool done = canvas_finish(&layout.canvas, error);
    canvas_close(&layout.canvas);
    return done;
}

void figure_destroy(struct figure *figure)
{
    for (size_t i = 0; i < figure->panel_count; i++)
        free(figure->panels[i].heading);
    free(figure->title);
    texts_destroy(&figure->subtitles);
    texts_destroy(&figure->notes);
}
