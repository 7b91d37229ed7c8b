/* A job's regions over time, for pictures and pages. Where nodes differ, the first that has marks is shown.
 */
#ifndef EARVIZ_REGION_BANDS_H
#define EARVIZ_REGION_BANDS_H

#include "replay/model/job/regions.h"

/* So many regions get a colour of their own: those with the most time. */
enum { REGION_COLOURS = 7 };

struct region_band {
    int64_t from_ms, to_ms;
    uint32_t region;
};

struct region_bands {
    ARRAY(struct region_band) bands;   /* in order, without the unmarked time */
    uint32_t coloured[REGION_COLOURS]; /* in the order in which they first ran */
    size_t coloured_count, region_count;
    const char *node; /* NULL if the bands hold for all nodes */
    bool reduced;     /* each of `most` equal parts of the time has the region that held most of it */
};

/* The job has regions. */
void region_bands_make(struct region_bands *bands, const struct job *job, int64_t from_ms, int64_t to_ms,
                       size_t most);
void region_bands_destroy(struct region_bands *bands);

/* Its place in `coloured`, or REGION_COLOURS. */
size_t region_bands_colour(const struct region_bands *bands, uint32_t region);

/* What a legend calls that place. */
const char *region_bands_name(const struct region_bands *bands, const struct job *job, size_t colour);

#endif
