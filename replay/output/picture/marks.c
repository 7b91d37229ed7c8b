#include "replay/output/picture/marks.h"

#include <math.h>
#include <string.h>

enum { MOST_STOPS = 100, MOST_OUTLINES = 200, BADGE_RADIUS = 14, LEAST_OUTLINE = 8 };

static const struct font STEP_FONT = {18, false, INK_GREY};

void marks_draw_boundary(struct canvas *canvas, double x, double top, double bottom)
{
    canvas_fill(canvas, (struct box){x - 1, top, 2, bottom - top}, INK_WHITE);
    cairo_move_to(canvas->cairo, x, top);
    cairo_line_to(canvas->cairo, x, bottom);
    cairo_set_dash(canvas->cairo, (double[]){6}, 1, 0);
    canvas_stroke(canvas, 2, INK_BLACK);
    cairo_set_dash(canvas->cairo, NULL, 0, 0);
}

static int compare_starts(const void *a, const void *b)
{
    const struct step *x = *(const struct step *const *)a;
    const struct step *y = *(const struct step *const *)b;
    return x->group.from_ms != y->group.from_ms ? COMPARE(x->group.from_ms, y->group.from_ms)
                                                : COMPARE(x->id, y->id);
}

void marks_draw_steps(struct canvas *canvas, const struct grid *grid, const struct panel_place *place)
{
    const struct job *job = grid->tracks->job;
    if (!panel_shows_steps(job))
        return;
    const struct step *steps[PANEL_MOST_STEPS];
    size_t count = 0;
    for (size_t i = 0; i < job->step_count; i++)
        if (job->steps[i].group.loop_count > 0)
            steps[count++] = &job->steps[i];
    memory_sort(steps, count, sizeof(struct step *), compare_starts);
    struct box map = place->map;
    double free_from = 0;
    for (size_t i = 0; i < count; i++) {
        double x = panel_x(grid, map, steps[i]->group.from_ms);
        double end = panel_x(grid, map, steps[i]->group.to_ms);
        if (x > map.x) {
            marks_draw_boundary(canvas, x, place->strip.y - (x >= free_from ? 24 : 0), map.y - 1);
            marks_draw_boundary(canvas, x, map.y, map.y + map.height);
        }
        /* A label that has to make way must stay over its own step. */
        char *label = text_format(count <= 8 ? "step %s" : "%s", step_name(steps[i]->id).text);
        double width = canvas_text_width(canvas, STEP_FONT, label);
        if (x >= free_from || free_from + width < end) {
            x = fmin(fmax(x, free_from) + 6, map.x + map.width + 16 - width);
            free_from =
                x + 6 + canvas_text(canvas, STEP_FONT, x, place->strip.y - 16, ANCHOR_LEFT, width, label);
        }
        free(label);
    }
}

static bool stops_in_view(const struct lane *lane)
{
    return lane->unfinished && lane->loops.count > 0 && lane->to_ms == lane->end_ms;
}

bool marks_shows_stops(const struct job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->group.lane_count; i++)
        count += stops_in_view(job->group.lanes[i]);
    return count > 0 && count <= MOST_STOPS && count < job->group.lane_count;
}

void marks_draw_cross(struct canvas *canvas, double x, double y)
{
    for (int halo = 1; halo >= 0; halo--) {
        double arm = 7 + halo;
        cairo_move_to(canvas->cairo, x - arm, y - arm);
        cairo_line_to(canvas->cairo, x + arm, y + arm);
        cairo_move_to(canvas->cairo, x + arm, y - arm);
        cairo_line_to(canvas->cairo, x - arm, y + arm);
        canvas_stroke(canvas, halo ? 6 : 3, halo ? INK_WHITE : INK_BLACK);
    }
}

/* The part of the map that shows a lane, or one of its GPUs, for a time. */
static bool find_box(const struct grid *grid, struct box map, const struct finding_place *place,
                     struct box *box)
{
    size_t first;
    size_t end;
    if (!grid_find_rows(grid, place->lane, place->gpu, &first, &end))
        return false;
    box->x = panel_x(grid, map, place->from_ms);
    box->width = panel_x(grid, map, place->to_ms) - box->x;
    box->y = panel_y(grid, map, grid_row_band(grid, first));
    box->height = panel_y(grid, map, grid_row_band(grid, end - 1) + 1) - box->y;
    return true;
}

void marks_draw_stops(struct canvas *canvas, const struct grid *grid, struct box map)
{
    const struct job *job = grid->tracks->job;
    size_t count = marks_shows_stops(job) ? job->group.lane_count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct lane *lane = job->group.lanes[i];
        struct box box;
        if (stops_in_view(lane) &&
            find_box(grid, map,
                     &(struct finding_place){
                         .lane = lane, .gpu = -1, .from_ms = lane->end_ms, .to_ms = lane->end_ms},
                     &box))
            marks_draw_cross(canvas, box.x, box.y + box.height / 2);
    }
}

void marks_draw_badge(struct canvas *canvas, double x, double y, size_t number)
{
    cairo_arc(canvas->cairo, x, y, BADGE_RADIUS, 0, 2 * M_PI);
    canvas_set_colour(canvas, INK_BLACK);
    cairo_fill_preserve(canvas->cairo);
    canvas_stroke(canvas, 2, INK_WHITE);
    char text[24];
    snprintf(text, sizeof text, "%zu", number);
    canvas_text(canvas, (struct font){18, true, INK_WHITE}, x, y, ANCHOR_MIDDLE, INFINITY, text);
}

static bool has_rows_of(const struct panel *panel, const struct finding *finding)
{
    size_t first;
    size_t end;
    for (size_t i = 0; i < finding->places.count; i++)
        if (grid_find_rows(panel->grid, finding->places.items[i].lane, finding->places.items[i].gpu, &first,
                           &end))
            return true;
    return false;
}

/* The panel of the metric that is the finding's evidence, else the first of its scope, else any. */
static size_t choose_panel(const struct panel *panels, size_t count, const struct finding *finding)
{
    size_t best = 0;
    int best_score = 0;
    for (size_t i = 0; i < count; i++) {
        const struct measure *measure = &panels[i].grid->measure;
        if (!has_rows_of(&panels[i], finding))
            continue;
        bool same_scope = (measure->scope == SCOPE_GPU) == (finding->places.items[0].gpu >= 0);
        int score = catalogue_at(measure->slots[0]) == finding->metric ? 3 : 1 + same_scope;
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

/* Widens `box` to hold `next`, if that lies just under it and spans about the same time. */
static bool join_boxes(struct box *box, struct box next)
{
    double right = box->x + box->width;
    double bottom = box->y + box->height;
    if (next.y < box->y || next.y > bottom + LEAST_OUTLINE / 2.0 || fabs(next.x - box->x) > LEAST_OUTLINE ||
        fabs(next.x + next.width - right) > LEAST_OUTLINE)
        return false;
    box->x = fmin(box->x, next.x);
    box->width = fmax(right, next.x + next.width) - box->x;
    box->height = fmax(bottom, next.y + next.height) - box->y;
    return true;
}

static size_t list_boxes(const struct grid *grid, struct box map, const struct finding *finding,
                         struct box boxes[MOST_OUTLINES])
{
    size_t count = 0;
    for (size_t i = 0; i < finding->places.count; i++) {
        struct box box;
        if (!find_box(grid, map, &finding->places.items[i], &box))
            continue;
        size_t joined = 0;
        while (joined < count && !join_boxes(&boxes[joined], box))
            joined++;
        if (joined == count && count < MOST_OUTLINES)
            boxes[count++] = box;
    }
    return count;
}

/* The line keeps clear of thin rows, or it would hide what it points at. */
static void outline(struct canvas *canvas, struct box box)
{
    double wider = box.width < LEAST_OUTLINE ? 4 : 0;
    double higher = box.height < 2 * LEAST_OUTLINE ? 3 : 0;
    for (int halo = 1; halo >= 0; halo--) {
        cairo_rectangle(canvas->cairo, box.x - wider, box.y - higher, box.width + 2 * wider,
                        box.height + 2 * higher);
        canvas_stroke(canvas, halo ? 4 : 2, halo ? INK_WHITE : INK_BLACK);
    }
}

/* Moves a badge sideways until it covers none of the earlier ones. */
static struct box place_badge(struct box box, struct box map, const struct box *earlier, size_t count)
{
    const double pitch = 2 * BADGE_RADIUS + 4;
    double way = box.x < map.x + map.width / 2 ? 1 : -1;
    bool inside = box.width > 3 * pitch;
    struct box badge = {.x = inside || way > 0 ? box.x + (inside ? 0 : box.width) + pitch : box.x - pitch,
                        .y = box.y + box.height / 2};
    for (size_t i = 0; i < count;) {
        bool covers = fabs(earlier[i].x - badge.x) < pitch && fabs(earlier[i].y - badge.y) < pitch - 4;
        badge.x += covers ? way * pitch : 0;
        i = covers ? 0 : i + 1;
    }
    return badge;
}

void marks_draw_findings(struct canvas *canvas, const struct panel *panels, const struct panel_place *places,
                         size_t panel_count, const struct finding *findings, size_t count)
{
    struct box *badges = memory_zeroed(count, sizeof *badges);
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings[i];
        size_t panel = choose_panel(panels, panel_count, finding);
        struct box boxes[MOST_OUTLINES];
        size_t box_count = list_boxes(panels[panel].grid, places[panel].map, finding, boxes);
        bool has_crosses =
            strcmp(finding->code, "unfinished") == 0 && marks_shows_stops(panels[panel].grid->tracks->job);
        for (size_t box = 0; box < box_count && !has_crosses; box++)
            outline(canvas, boxes[box]);
        if (box_count > 0)
            badges[i] = place_badge(boxes[0], places[panel].map, badges, i);
    }
    for (size_t i = 0; i < count; i++)
        if (badges[i].y > 0)
            marks_draw_badge(canvas, badges[i].x, badges[i].y, i + 1);
    free(badges);
}
