#include "replay/output/plot/region_tints.h"

#include "replay/analysis/regions/region_bands.h"
#include "replay/output/palette.h"

#include <math.h>

/* More would only blur the plot. */
enum { MOST_TINTS = 200 };

static void add_tints(struct plot *plot, const struct job *job, const struct region_bands *bands, bool named)
{
    for (size_t colour = 0; colour < MIN_OF(bands->region_count, (size_t)REGION_COLOURS + 1); colour++) {
        const char *name = region_bands_name(bands, job, colour);
        struct plot_series *series =
            plot_add_series(plot, named ? name : NULL, palette_region_colour(colour), LINE_TINT);
        for (const struct region_band *band = bands->bands.items;
             band < bands->bands.items + bands->bands.count; band++)
            if (region_bands_colour(bands, band->region) == colour)
                *ARRAY_PUSH(&series->points) =
                    (struct plot_point){.x = (double)(band->from_ms - job->zero_ms),
                                        .y = NAN,
                                        .right = (double)(band->to_ms - band->from_ms)};
    }
}

void region_tints_add(struct plot_figure *figure, const struct job *job)
{
    if (!job->regions)
        return;
    struct region_bands bands;
    region_bands_make(&bands, job, job->group.from_ms, job->group.to_ms, MOST_TINTS);
    for (size_t i = 0; i < figure->plots.count && !bands.reduced; i++)
        add_tints(&figure->plots.items[i], job, &bands, i + 1 == figure->plots.count);
    if (bands.reduced)
        texts_add(&figure->notes, "The regions are too many to draw; --from and --to choose fewer.");
    else if (bands.node)
        *ARRAY_PUSH(&figure->notes) = text_format("The regions are those of %s.", bands.node);
    region_bands_destroy(&bands);
}
