#include "replay/output/report/frame/power.h"

#include "replay/output/report/report_pack.h"

/* The page adds up a window's energy from the means. */
enum { POWER_DIGITS = 6 };

void frame_power_write(struct json *json, const struct total_power *power)
{
    struct buffer pack = {0};
    json_open_object(json, "power");
    json_integer(json, "digits", POWER_DIGITS);
    json_open_array(json, "curves");
    for (size_t i = 0; i < power->curves.count; i++) {
        const struct power_curve *curve = &power->curves.items[i];
        json_open_object(json, NULL);
        if (curve->step)
            json_integer(json, "step", curve->step->id);
        json_integer(json, "from", curve->from_ms);
        json_integer(json, "to", curve->to_ms);
        json_integer(json, "bin", curve->bin_ms);
        json_close(json);
        struct grid_cell *cells = memory_zeroed(curve->bin_count, sizeof *cells);
        for (size_t at = 0; at < curve->bin_count; at++) {
            const struct power_bin *bin = &curve->bins[at];
            cells[at] = (struct grid_cell){{(float)bin->mean_w, (float)bin->min_w, (float)bin->max_w}};
        }
        pack_cells(&pack, cells, curve->bin_count, POWER_DIGITS);
        free(cells);
    }
    json_close(json);
    char *text = pack_finish(&pack);
    json_text(json, "pack", text);
    free(text);
    json_close(json);
}
