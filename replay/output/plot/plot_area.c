#include "replay/output/plot/plot_area.h"

#include <math.h>

enum {
    MARK_RADIUS = 7,
    LABEL_HEIGHT = 24,
    MOST_LABELS = 40,
    CLEARANCE = 20,
    SIDES = 8,
    RINGS = 4,
    RING_DISTANCE = 26
};

const struct font PLOT_FONT = {22, false, INK_BLACK};

double plot_area_x(const struct plot_area *area, double value)
{
    return area->box.x + area->box.width * plot_scale_share(&area->x, value);
}

double plot_area_y(const struct plot_area *area, double value)
{
    return area->box.y + area->box.height * (1 - plot_scale_share(&area->y, value));
}

static uint32_t lightened(uint32_t colour)
{
    return 0xffffff - ((0xffffff - colour) >> 2 & 0x3f3f3f);
}

static void draw_mark(struct canvas *canvas, enum plot_mark mark, double x, double y, uint32_t colour)
{
    if (mark == MARK_NONE)
        return;
    cairo_new_path(canvas->cairo);
    if (mark == MARK_AT_LEAST) {
        cairo_move_to(canvas->cairo, x - MARK_RADIUS - 1, y + MARK_RADIUS - 2);
        cairo_line_to(canvas->cairo, x + MARK_RADIUS + 1, y + MARK_RADIUS - 2);
        cairo_line_to(canvas->cairo, x, y - MARK_RADIUS - 2);
    } else {
        cairo_arc(canvas->cairo, x, y, MARK_RADIUS - 1, 0, 2 * M_PI);
    }
    cairo_close_path(canvas->cairo);
    canvas_set_colour(canvas, mark == MARK_DOT ? colour : INK_WHITE);
    cairo_fill_preserve(canvas->cairo);
    canvas_stroke(canvas, 2, colour);
}

static void draw_dashes(struct canvas *canvas, struct box ends, uint32_t colour)
{
    cairo_set_dash(canvas->cairo, (const double[]){8, 6}, 2, 0);
    cairo_move_to(canvas->cairo, ends.x, ends.y);
    cairo_rel_line_to(canvas->cairo, ends.width, ends.height);
    canvas_stroke(canvas, 2, colour);
    cairo_set_dash(canvas->cairo, NULL, 0, 0);
}

/* Through points of which none breaks the line. */
static void draw_stretch(struct canvas *canvas, const struct plot_area *area,
                         const struct plot_series *series, const struct plot_point *points, size_t count)
{
    cairo_new_path(canvas->cairo);
    if (series->line == LINE_BAND) {
        for (size_t i = 0; i < 2 * count; i++) {
            const struct plot_point *point = &points[i < count ? i : 2 * count - 1 - i];
            cairo_line_to(canvas->cairo, plot_area_x(area, point->x),
                          plot_area_y(area, i < count ? point->y + point->above : point->y - point->below));
        }
        canvas_set_colour(canvas, lightened(series->colour));
        cairo_fill(canvas->cairo);
    }
    for (size_t i = 0; i < count; i++)
        cairo_line_to(canvas->cairo, plot_area_x(area, points[i].x), plot_area_y(area, points[i].y));
    canvas_stroke(canvas, 2.5, series->colour);
}

bool plot_area_shows(const struct plot_area *area, const struct plot_series *series)
{
    return series->points.count > 0 &&
           (series->line != LINE_LIMIT || series->points.items[0].x <= area->x.max);
}

/* The grid shows through. */
static void draw_tint(struct canvas *canvas, struct box box, uint32_t colour)
{
    cairo_set_source_rgba(canvas->cairo, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                          (colour & 255) / 255.0, 0.35);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(canvas->cairo);
}

static void draw_tints(struct canvas *canvas, const struct plot_area *area, const struct plot_series *series)
{
    for (size_t i = 0; series->line == LINE_TINT && i < series->points.count; i++) {
        const struct plot_point *point = &series->points.items[i];
        double left = fmax(area->box.x, plot_area_x(area, point->x));
        double right = fmin(area->box.x + area->box.width, plot_area_x(area, point->x + point->right));
        if (left < right)
            draw_tint(canvas, (struct box){left, area->box.y, right - left, area->box.height},
                      series->colour);
    }
}

static void draw_line(struct canvas *canvas, const struct plot_area *area, const struct plot_series *series)
{
    const struct plot_point *points = series->points.items;
    if (series->line == LINE_NONE || series->line == LINE_TINT || !plot_area_shows(area, series))
        return;
    if (series->line == LINE_LIMIT) {
        draw_dashes(canvas, (struct box){plot_area_x(area, points->x), area->box.y, 0, area->box.height},
                    series->colour);
        return;
    }
    for (size_t first = 0, end = 0; first < series->points.count; first = ++end) {
        while (end < series->points.count && isfinite(points[end].y))
            end++;
        draw_stretch(canvas, area, series, points + first, end - first);
    }
}

/* Thin and with a cap at either end, so that it is not taken for a line between points. */
static void draw_bar(struct canvas *canvas, struct box ends, uint32_t colour)
{
    enum { CAP = 10 };
    if (ends.width + ends.height <= 2 * MARK_RADIUS)
        return;
    double cap_x = ends.width == 0 ? CAP : 0;
    double cap_y = CAP - cap_x;
    cairo_move_to(canvas->cairo, ends.x, ends.y);
    cairo_rel_line_to(canvas->cairo, ends.width, ends.height);
    for (int end = 0; end < 2; end++) {
        cairo_move_to(canvas->cairo, ends.x + end * ends.width - cap_x / 2,
                      ends.y + end * ends.height - cap_y / 2);
        cairo_rel_line_to(canvas->cairo, cap_x, cap_y);
    }
    canvas_stroke(canvas, 1.25, colour);
}

static void draw_point(struct canvas *canvas, const struct plot_area *area, const struct plot_point *point,
                       uint32_t colour)
{
    double x = plot_area_x(area, point->x);
    double y = plot_area_y(area, point->y);
    double left = plot_area_x(area, point->x - point->left);
    double top = plot_area_y(area, point->y + point->above);
    draw_bar(canvas, (struct box){left, y, plot_area_x(area, point->x + point->right) - left, 0}, colour);
    draw_bar(canvas, (struct box){x, top, 0, plot_area_y(area, point->y - point->below) - top}, colour);
    draw_mark(canvas, point->mark, x, y, colour);
}

/* What labels keep clear of. */
struct obstacles {
    ARRAY(struct box) boxes; /* marks and labels */
    ARRAY(struct box) lines; /* dots along them; crossed only if there is no other place */
    size_t marks;            /* the first so many boxes */
    size_t labels;
};

static size_t count_overlaps(struct box box, const struct box *others, size_t count)
{
    size_t overlaps = 0;
    for (const struct box *other = others; other < others + count; other++)
        overlaps += box.x < other->x + other->width && other->x < box.x + box.width &&
                    box.y < other->y + other->height && other->y < box.y + box.height;
    return overlaps;
}

/* The places for a label are in rings around its point, and from the second on a line leads to them. */
static struct box label_box(const struct plot_area *area, const struct plot_point *point, double width,
                            size_t place)
{
    static const int sides[SIDES][2] = {{1, 0}, {-1, 0}, {1, -1}, {0, -1}, {0, 1}, {-1, 1}, {1, 1}, {-1, -1}};
    const int *side = sides[place % SIDES];
    size_t ring = place / SIDES;
    double gap = MARK_RADIUS + (side[0] && side[1] ? 1 : 6) + RING_DISTANCE * (double)ring;
    double x = plot_area_x(area, point->x) + side[0] * (width / 2 + gap) - width / 2;
    double y = plot_area_y(area, point->y) + side[1] * (LABEL_HEIGHT / 2.0 + gap) - LABEL_HEIGHT / 2.0;
    return (struct box){fmax(area->box.x + 4, fmin(x, area->box.x + area->box.width - width - 4)), y, width,
                        LABEL_HEIGHT};
}

static void add_line(struct obstacles *obstacles, struct box ends)
{
    enum { DOT_DISTANCE = 8 };
    size_t dots = 1 + (size_t)(hypot(ends.width, ends.height) / DOT_DISTANCE);
    for (size_t i = 0; i < dots; i++)
        *ARRAY_PUSH(&obstacles->lines) =
            (struct box){ends.x + ends.width * (double)i / (double)dots - 1,
                         ends.y + ends.height * (double)i / (double)dots - 1, 2, 2};
}

/* From a point to the nearest edge of its label. */
static struct box leader_of(const struct plot_area *area, const struct plot_point *point, struct box label)
{
    double x = plot_area_x(area, point->x);
    double y = plot_area_y(area, point->y);
    return (struct box){x, y, fmax(label.x, fmin(x, label.x + label.width)) - x,
                        fmax(label.y, fmin(y, label.y + label.height)) - y};
}

/* How much is in the way of a label, or SIZE_MAX if it has no room or would seem to be another mark's. */
static size_t cost_of_place(const struct plot_area *area, const struct plot_point *point, struct box label,
                            size_t ring, const struct obstacles *obstacles)
{
    const struct box *boxes = obstacles->boxes.items;
    struct box leader = leader_of(area, point, label);
    size_t own_marks = count_overlaps((struct box){leader.x, leader.y, 0, 0}, boxes, obstacles->marks);
    struct box passed = {fmin(leader.x, leader.x + leader.width), fmin(leader.y, leader.y + leader.height),
                         fabs(leader.width), fabs(leader.height)};
    struct box near = {label.x - CLEARANCE, label.y - CLEARANCE / 2.0, label.width + 2 * CLEARANCE,
                       label.height + CLEARANCE};
    if (label.y < area->box.y || label.y + label.height > area->box.y + area->box.height ||
        count_overlaps(label, boxes, obstacles->boxes.count) > 0 ||
        count_overlaps(passed, boxes, obstacles->boxes.count) > own_marks ||
        count_overlaps(near, boxes, obstacles->marks) > (ring > 0 ? 0 : own_marks))
        return SIZE_MAX;
    return count_overlaps(label, obstacles->lines.items, obstacles->lines.count) + 2 * ring;
}

static void place_label(struct canvas *canvas, const struct plot_area *area, const struct plot_point *point,
                        struct obstacles *obstacles)
{
    struct font font = PLOT_FONT;
    font.bold = point->strong;
    double width = fmin(canvas_text_width(canvas, font, point->label), 0.7 * area->box.width);
    size_t best = 0;
    size_t least_cost = SIZE_MAX;
    for (size_t place = 0; place < (size_t)SIDES * RINGS; place++) {
        size_t cost =
            cost_of_place(area, point, label_box(area, point, width, place), place / SIDES, obstacles);
        if (cost >= least_cost)
            continue;
        best = place;
        least_cost = cost;
    }
    if (least_cost == SIZE_MAX)
        return;
    struct box box = label_box(area, point, width, best);
    if (best >= SIDES) {
        struct box leader = leader_of(area, point, box);
        cairo_move_to(canvas->cairo, leader.x, leader.y);
        cairo_rel_line_to(canvas->cairo, leader.width, leader.height);
        canvas_stroke(canvas, 1, INK_GREY);
        add_line(obstacles, leader);
    }
    canvas_fill(canvas, (struct box){box.x, box.y + 2, box.width, box.height - 4}, INK_WHITE);
    canvas_text(canvas, font, box.x, box.y + box.height / 2, ANCHOR_LEFT, width, point->label);
    *ARRAY_PUSH(&obstacles->boxes) = (struct box){box.x - 6, box.y, box.width + 12, box.height};
}

static void find_obstacles(const struct plot_area *area, const struct plot_series *series,
                           struct obstacles *obstacles)
{
    for (size_t i = 0; i < series->points.count; i++) {
        const struct plot_point *point = &series->points.items[i];
        double x = plot_area_x(area, point->x);
        double y = plot_area_y(area, point->y);
        if (point->mark != MARK_NONE)
            *ARRAY_PUSH(&obstacles->boxes) =
                (struct box){x - MARK_RADIUS, y - MARK_RADIUS, 2 * MARK_RADIUS, 2 * MARK_RADIUS};
        if (series->line == LINE_LIMIT)
            add_line(obstacles, (struct box){x, area->box.y, 0, area->box.height});
        if (series->line == LINE_SOLID && i > 0 && isfinite(point->y + point[-1].y))
            add_line(obstacles, (struct box){x, y, plot_area_x(area, point[-1].x) - x,
                                             plot_area_y(area, point[-1].y) - y});
        if (point->label && point->left + point->right > 0) {
            double left = plot_area_x(area, point->x - point->left);
            add_line(obstacles, (struct box){left, y, plot_area_x(area, point->x + point->right) - left, 0});
        }
    }
}

static void draw_labels(struct canvas *canvas, const struct plot_area *area)
{
    const struct plot_series *first = area->plot->series.items;
    const struct plot_series *end = first + area->plot->series.count;
    struct obstacles obstacles = {0};
    for (const struct plot_series *series = first; series < end; series++)
        find_obstacles(area, series, &obstacles);
    obstacles.marks = obstacles.boxes.count;
    for (int strong = 1; strong >= 0; strong--)
        for (const struct plot_series *series = first; series < end; series++)
            for (size_t i = 0; i < series->points.count; i++)
                if (series->points.items[i].label && series->points.items[i].strong == strong &&
                    obstacles.labels++ < MOST_LABELS)
                    place_label(canvas, area, &series->points.items[i], &obstacles);
    free(obstacles.boxes.items);
    free(obstacles.lines.items);
}

void plot_area_draw(struct canvas *canvas, const struct plot_area *area)
{
    const struct plot_series *first = area->plot->series.items;
    const struct plot_series *end = first + area->plot->series.count;
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    for (const struct plot_series *series = first; series < end; series++)
        draw_tints(canvas, area, series);
    for (const struct plot_series *series = first; series < end; series++)
        draw_line(canvas, area, series);
    for (const struct plot_series *series = first; series < end; series++)
        for (size_t i = 0; i < series->points.count; i++)
            if (series->points.items[i].mark != MARK_NONE)
                draw_point(canvas, area, &series->points.items[i], series->colour);
    draw_labels(canvas, area);
}

void plot_draw_key(struct canvas *canvas, const struct plot_series *series, struct box box)
{
    double y = box.y + box.height / 2;
    if (series->line == LINE_BAND)
        canvas_fill(canvas, box, lightened(series->colour));
    if (series->line == LINE_NONE)
        draw_mark(canvas, series->points.items[0].mark, box.x + box.width / 2, y, series->colour);
    else if (series->line == LINE_TINT)
        draw_tint(canvas, box, series->colour);
    else if (series->line == LINE_LIMIT)
        draw_dashes(canvas, (struct box){box.x, y, box.width, 0}, series->colour);
    else
        canvas_fill(canvas, (struct box){box.x, y - 2, box.width, 4}, series->colour);
}
