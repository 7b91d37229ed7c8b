/* Which region a node is in at each instant: of those that are open, the one that opened last. */
#ifndef EARVIZ_REGION_TRACK_H
#define EARVIZ_REGION_TRACK_H

#include "replay/model/job/regions.h"

/* It lasts until the next one starts. */
struct region_segment {
    int64_t from_ms;
    uint32_t region;
};

/* The segments during which a region was open without a break, whether or not others were open in it. */
struct region_cover {
    size_t first, end;
    uint32_t region;
};

/* All zero bytes are one that has no node yet. */
struct region_track {
    ARRAY(struct region_segment) segments; /* from INT64_MIN on; the last starts at INT64_MAX */
    ARRAY(struct region_cover) covers;
    size_t *counts; /* by region: how many times it ran, where processes that run it together count once */
    bool has_own_spans;
};

/* Makes it the track of one of the job's nodes. That is quick from one node without own marks to the next. */
void region_track_move(struct region_track *track, const struct regions *regions, size_t node);
void region_track_destroy(struct region_track *track);

/* The part of a stretch of time that lies in one segment. */
struct region_piece {
    size_t segment;
    uint32_t region;
    int64_t from_ms, to_ms;
};

/* The first piece of a stretch of time, and the piece after one. One that has no length ends the stretch. */
struct region_piece region_track_first(const struct region_track *track, int64_t from_ms, int64_t to_ms);
struct region_piece region_track_next(const struct region_track *track, struct region_piece piece,
                                      int64_t to_ms);

struct main_region {
    uint32_t region;
    int64_t ms;
};

/* The region that has most of a stretch of time. `zeros` has one for each region, and is left so. */
struct main_region region_track_main(const struct region_track *track, int64_t from_ms, int64_t to_ms,
                                     int64_t *zeros);

#define REGION_TRACK_EACH(piece, track, from, to)                                                          \
    for (struct region_piece piece = region_track_first(track, from, to); (piece).from_ms < (piece).to_ms; \
         (piece) = region_track_next(track, piece, to))

#endif
