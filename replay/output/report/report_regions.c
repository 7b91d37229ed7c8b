#include "replay/output/report/report_regions.h"

#include "replay/analysis/regions/region_bands.h"

/* A band takes about 20 bytes of the page, and more if it has a label of its own. */
enum { MOST_BANDS = 10000, MOST_LABELS = 2000 };

void report_regions_write(struct json *json, const struct job *job)
{
    if (!job->regions)
        return;
    struct region_bands bands;
    region_bands_make(&bands, job, job->group.from_ms, job->group.to_ms,
                      job->regions->labels.count > MOST_LABELS ? MOST_LABELS : MOST_BANDS);
    size_t *places = memory_zeroed(job->regions->labels.count + 1, sizeof *places);
    size_t count = 0;
    json_open_object(json, "regions");
    json_text(json, "node", bands.node);
    json_flag(json, "reduced", bands.reduced);
    json_integer(json, "coloured", (int64_t)bands.coloured_count);
    json_open_array(json, "labels");
    for (size_t i = 0; i < bands.coloured_count + bands.bands.count; i++) {
        uint32_t region =
            i < bands.coloured_count ? bands.coloured[i] : bands.bands.items[i - bands.coloured_count].region;
        if (places[region] == 0) {
            places[region] = ++count;
            json_text(json, NULL, regions_label(job->regions, region));
        }
    }
    json_close(json);
    json_open_array(json, "bands");
    for (const struct region_band *band = bands.bands.items; band < bands.bands.items + bands.bands.count;
         band++) {
        json_open_array(json, NULL);
        json_integer(json, NULL, band->from_ms - job->group.from_ms);
        json_integer(json, NULL, band->to_ms - band->from_ms);
        json_integer(json, NULL, (int64_t)places[band->region] - 1);
        json_close(json);
    }
    json_close(json);
    json_close(json);
    free(places);
    region_bands_destroy(&bands);
}
