#include "replay/output/plot/plot_figure.h"

#include "replay/output/plot/plot_area.h"

#include <math.h>

enum {
    PAGE_WIDTH = 1400,
    NARROWEST_FOR_ROWS = 1100,
    MOST_ACROSS = 3,
    MARGIN = 14,
    LINE = 29,
    TICK_GAP = 8,
    COLUMN_GAP = 30,
    ROW_GAP = 20,
    KEY_WIDTH = 30,
    MOST_LINES = 200
};

static const struct font TITLE_FONT = {27, true, INK_BLACK};
static const struct font AXIS_FONT = {22, true, INK_BLACK};
static const struct font NOTE_FONT = {20, false, INK_GREY};

/* The figure is laid out twice: to learn the height of the page, and then to draw on it. */
struct plot_layout {
    struct canvas canvas;
    struct plot_figure *figure;
    double width, height; /* the latter is 0 until the second time */
    double y;
    double left; /* the room for numbers at the start of a row, so that the rows line up */
};

static void put_text(struct plot_layout *layout, struct font font, double x, double y, enum anchor anchor,
                     double room, const char *text)
{
    if (layout->height > 0)
        canvas_text(&layout->canvas, font, x, y, anchor, room, text);
}

static void put_paragraph(struct plot_layout *layout, struct font font, const char *text)
{
    double room = layout->width - 2 * MARGIN;
    struct texts lines = {0};
    if (text)
        canvas_wrap(&layout->canvas, font, room, MOST_LINES, text, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        put_text(layout, font, MARGIN, layout->y + 0.65 * font.size, ANCHOR_LEFT, room, lines.items[i]);
        layout->y += round(1.3 * font.size);
    }
    texts_destroy(&lines);
}

static void put_legend(struct plot_layout *layout, const struct plot_area *area)
{
    double x = MARGIN;
    for (size_t i = 0; i < area->plot->series.count; i++) {
        const struct plot_series *series = &area->plot->series.items[i];
        if (!series->name || !plot_area_shows(area, series))
            continue;
        double room = fmin(canvas_text_width(&layout->canvas, PLOT_FONT, series->name),
                           layout->width - 2 * MARGIN - KEY_WIDTH - TICK_GAP);
        if (x > MARGIN && x + KEY_WIDTH + TICK_GAP + room > layout->width - MARGIN) {
            x = MARGIN;
            layout->y += LINE;
        }
        if (layout->height > 0)
            plot_draw_key(&layout->canvas, series, (struct box){x, layout->y + 5, KEY_WIDTH, LINE - 10});
        put_text(layout, PLOT_FONT, x + KEY_WIDTH + TICK_GAP, layout->y + LINE / 2.0, ANCHOR_LEFT, room,
                 series->name);
        x += KEY_WIDTH + TICK_GAP + room + 24;
    }
    layout->y += x > MARGIN ? LINE : 0;
}

static double widest_tick(struct plot_layout *layout, const struct plot_scale *scale)
{
    double width = 0;
    for (size_t i = 0; i < scale->ticks.count; i++)
        width = fmax(width, canvas_text_width(&layout->canvas, PLOT_FONT, scale->ticks.items[i].name));
    return ceil(fmin(width, 0.45 * fmin(layout->width, NARROWEST_FOR_ROWS))) + TICK_GAP;
}

/* `left` is the room for the names of the y axis; with 0 they are left out. */
static void draw_axes(struct plot_layout *layout, const struct plot_area *area, double left)
{
    struct canvas *canvas = &layout->canvas;
    struct box box = area->box;
    for (size_t i = 0; i < area->y.ticks.count; i++) {
        double y = round(plot_area_y(area, area->y.ticks.items[i].value));
        canvas_fill(canvas, (struct box){box.x, y, box.width, 1}, INK_FAINT);
        if (left > 0)
            canvas_text(canvas, PLOT_FONT, box.x - TICK_GAP, y, ANCHOR_RIGHT, left - TICK_GAP,
                        area->y.ticks.items[i].name);
    }
    /* From the right, so that the last name is never the one without room. */
    double free_until = layout->width;
    for (size_t i = area->x.ticks.count; i-- > 0;) {
        const struct plot_tick *tick = &area->x.ticks.items[i];
        double x = round(plot_area_x(area, tick->value));
        double width = canvas_text_width(canvas, PLOT_FONT, tick->name);
        bool named = x + width / 2 <= free_until;
        canvas_fill(canvas, (struct box){x, box.y, 1, box.height}, INK_FAINT);
        if (!named)
            continue;
        canvas_fill(canvas, (struct box){x, box.y + box.height, 1, 6}, INK_GREY);
        canvas_text(canvas, PLOT_FONT, x, box.y + box.height + 20, ANCHOR_MIDDLE, width, tick->name);
        free_until = x - width / 2 - 10;
    }
    canvas_frame(canvas, box, INK_GREY);
    double title_width = fmin(canvas_text_width(canvas, PLOT_FONT, area->x.title), box.width + left);
    canvas_text(canvas, PLOT_FONT, box.x + fmin((box.width + title_width) / 2, box.width),
                box.y + box.height + 20 + LINE, ANCHOR_RIGHT, title_width, area->x.title);
}

static void add_spots(struct plot_layout *layout, const struct plot_area *area)
{
    for (size_t i = 0; i < area->plot->series.count; i++) {
        const struct plot_series *series = &area->plot->series.items[i];
        for (const struct plot_point *point = series->points.items;
             point < series->points.items + series->points.count; point++)
            if (point->item > 0)
                *ARRAY_PUSH(&layout->figure->spots) =
                    (struct plot_spot){plot_area_x(area, point->x) / layout->width,
                                       plot_area_y(area, point->y) / layout->height, point->item};
    }
}

static double row_height(const struct plot_layout *layout, const struct plot *plot)
{
    if (plot->y.ticks.count > 0)
        return 1.3 * LINE * (double)plot->y.ticks.count;
    return round(plot->has_labels ? 340 + 0.14 * layout->width : 150 + 0.1 * layout->width);
}

static void put_row(struct plot_layout *layout, const struct plot *plots, size_t count)
{
    struct plot_area areas[MOST_ACROSS];
    double lefts[MOST_ACROSS];
    double height = round(row_height(layout, plots));
    double width = layout->width - 2 * MARGIN - TICK_GAP - COLUMN_GAP * (double)(count - 1);
    bool named_rows = plots->y.ticks.count > 0;
    for (size_t i = 0; i < count; i++) {
        areas[i] = (struct plot_area){.plot = &plots[i]};
        plot_scale_fit(&areas[i].y, &plots[i], false, (size_t)(height / 70) + 3);
        lefts[i] = named_rows && i > 0 ? 0 : widest_tick(layout, &areas[i].y);
        if (i == 0 && !named_rows)
            lefts[i] = layout->left = fmax(layout->left, lefts[i]);
        width -= lefts[i];
    }
    width = floor(width / (double)count);
    /* A plot alone in its row may have a metric's long name. */
    if (count == 1 && !named_rows)
        put_paragraph(layout, AXIS_FONT, areas[0].y.title);
    layout->y += named_rows || count == 1 ? TICK_GAP : LINE + TICK_GAP;
    double x = MARGIN;
    for (size_t i = 0; i < count; i++) {
        areas[i].box = (struct box){x + lefts[i], layout->y, width, height};
        plot_scale_fit(&areas[i].x, &plots[i], true, (size_t)(width / 110) + 1);
        if (count > 1)
            put_text(layout, AXIS_FONT, x, layout->y - 22, ANCHOR_LEFT, lefts[i] + width, areas[i].y.title);
        if (layout->height > 0) {
            draw_axes(layout, &areas[i], lefts[i]);
            plot_area_draw(&layout->canvas, &areas[i]);
            add_spots(layout, &areas[i]);
        }
        x += lefts[i] + width + COLUMN_GAP;
    }
    layout->y += height + 2 * LINE + TICK_GAP;
    for (size_t i = 0; i < count; i++) {
        put_legend(layout, &areas[i]);
        plot_scale_destroy(&areas[i].x);
        plot_scale_destroy(&areas[i].y);
    }
}

static void put_all(struct plot_layout *layout)
{
    const struct plot_figure *figure = layout->figure;
    layout->y = MARGIN;
    put_paragraph(layout, TITLE_FONT, figure->title);
    for (size_t i = 0; i < figure->subtitles.count; i++)
        put_paragraph(layout, NOTE_FONT, figure->subtitles.items[i]);
    for (size_t first = 0, end = 1; first < figure->plots.count; first = end++) {
        while (end < figure->plots.count && figure->plots.items[end].joins_row && end - first < MOST_ACROSS &&
               layout->width >= NARROWEST_FOR_ROWS)
            end++;
        layout->y += layout->y > MARGIN ? ROW_GAP : 0;
        put_row(layout, figure->plots.items + first, end - first);
    }
    layout->y += figure->notes.count > 0 ? ROW_GAP : 0;
    for (size_t i = 0; i < figure->notes.count; i++)
        put_paragraph(layout, NOTE_FONT, figure->notes.items[i]);
    layout->y += MARGIN;
}

struct plot *plot_figure_add(struct plot_figure *figure, const char *x_label, const char *x_unit,
                             const char *y_label, const char *y_unit)
{
    struct plot *plot = ARRAY_PUSH(&figure->plots);
    *plot = (struct plot){.x = {.label = text_copy(x_label), .unit = x_unit},
                          .y = {.label = text_copy(y_label), .unit = y_unit}};
    return plot;
}

bool plot_figure_write(struct plot_figure *figure, enum canvas_format format, unsigned width, FILE *stream,
                       struct error *error)
{
    struct plot_layout layout = {.figure = figure, .width = width ? width : PAGE_WIDTH};
    figure->spots.count = 0;
    canvas_open(&layout.canvas);
    put_all(&layout);
    layout.height = ceil(layout.y);
    canvas_begin(&layout.canvas,
                 &(struct canvas_page){format, (int)layout.width, (int)layout.height,
                                       figure->title ? figure->title : "", figure->date_ms},
                 stream);
    put_all(&layout);
    bool done = canvas_finish(&layout.canvas, error);
    canvas_close(&layout.canvas);
    return done;
}

void plot_figure_destroy(struct plot_figure *figure)
{
    for (size_t i = 0; i < figure->plots.count; i++)
        plot_destroy(&figure->plots.items[i]);
    free(figure->plots.items);
    free(figure->spots.items);
    free(figure->title);
    texts_destroy(&figure->subtitles);
    texts_destroy(&figure->notes);
}
