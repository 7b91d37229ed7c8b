#include "replay/output/picture/region_ribbon.h"

#include "replay/analysis/regions/region_bands.h"
#include "replay/output/palette.h"

#include <math.h>

enum {
    RIBBON_HEIGHT = 26,
    RIBBON_GAP = 8,
    KEY_WIDTH = 34,
    KEY_HEIGHT = 20,
    KEY_LINE = 29,
    LONGEST_NAME = 400
};

static const struct font BAND_FONT = {18, false, INK_BLACK};

static const struct job *job_of(const struct panel *panel)
{
    return panel->grid->tracks->job;
}

static void make_bands(struct region_bands *bands, const struct panel *panel)
{
    const struct grid_window *window = &panel->grid->window;
    region_bands_make(bands, job_of(panel), window->from_ms, window->to_ms, window->columns);
}

double region_ribbon_height(const struct panel *panel)
{
    return job_of(panel)->regions ? RIBBON_HEIGHT + RIBBON_GAP : 0;
}

void region_ribbon_draw(struct canvas *canvas, const struct panel *panel, const struct panel_place *place)
{
    const struct regions *regions = job_of(panel)->regions;
    if (!regions)
        return;
    struct region_bands bands;
    make_bands(&bands, panel);
    struct box ribbon = {place->map.x, place->map.y - RIBBON_GAP - RIBBON_HEIGHT, place->map.width,
                         RIBBON_HEIGHT};
    double middle = ribbon.y + ribbon.height / 2;
    for (const struct region_band *band = bands.bands.items; band < bands.bands.items + bands.bands.count;
         band++) {
        double x = panel_x(panel->grid, place->map, band->from_ms);
        double width = fmax(1, panel_x(panel->grid, place->map, band->to_ms) - x);
        size_t colour = region_bands_colour(&bands, band->region);
        /* A hairline parts the other regions, which have one colour. */
        width -= colour == REGION_COLOURS && width > 3;
        canvas_fill(canvas, (struct box){x, ribbon.y, width, ribbon.height}, palette_region_colour(colour));
        const char *label = regions_label(regions, band->region);
        if (width > ribbon.height && canvas_text_width(canvas, BAND_FONT, label) + 8 < width)
            canvas_text(canvas, BAND_FONT, x + width / 2, middle, ANCHOR_MIDDLE, width, label);
    }
    canvas_frame(canvas, ribbon, INK_FAINT);
    if (canvas_text_width(canvas, BAND_FONT, "region") + 10 <= place->left)
        canvas_text(canvas, BAND_FONT, ribbon.x - 10, middle, ANCHOR_RIGHT, place->left, "region");
    region_bands_destroy(&bands);
}

double region_ribbon_legend(struct canvas *canvas, const struct panel *panel, struct box room, bool drawing)
{
    if (!job_of(panel)->regions)
        return 0;
    struct region_bands bands;
    make_bands(&bands, panel);
    char *heading = text_format("Regions%s%s%s:", bands.node ? " on " : "", bands.node ? bands.node : "",
                                bands.reduced ? ", the main one in each pixel" : "");
    double x = canvas_text_width(canvas, PANEL_FONT, heading) + 16;
    double y = 0;
    if (drawing)
        canvas_text(canvas, PANEL_FONT, room.x, room.y + KEY_LINE / 2.0, ANCHOR_LEFT, room.width, heading);
    for (size_t i = 0; i < MIN_OF(bands.region_count, (size_t)REGION_COLOURS + 1); i++) {
        const char *name = region_bands_name(&bands, job_of(panel), i);
        double width = fmin(LONGEST_NAME, ceil(canvas_text_width(canvas, PANEL_FONT, name)));
        if (x + KEY_WIDTH + 10 + width > room.width) {
            x = 0;
            y += KEY_LINE;
        }
        if (drawing) {
            canvas_fill(canvas, (struct box){round(room.x + x), room.y + y + 4, KEY_WIDTH, KEY_HEIGHT},
                        palette_region_colour(i));
            canvas_text(canvas, PANEL_FONT, room.x + x + KEY_WIDTH + 10, room.y + y + KEY_LINE / 2.0,
                        ANCHOR_LEFT, width, name);
        }
        x += KEY_WIDTH + 10 + width + 32;
    }
    free(heading);
    region_bands_destroy(&bands);
    return y + KEY_LINE + 8;
}
