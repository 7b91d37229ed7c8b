/*
 * A frame: what the report page draws for a span of time. It holds the samples themselves if they are few
 * enough, and else bins that keep the mean and both extremes. web/report/unpack.js describes the layout.
 */
#ifndef EARVIZ_REPORT_FRAME_H
#define EARVIZ_REPORT_FRAME_H

#include "replay/analysis/bins/grid.h"

enum { FRAME_MAX_CHOSEN_NODES = 8 };

struct frame_request {
    const struct grid_tracks *tracks;
    const struct step *step; /* NULL: all */
    int64_t from_ms, to_ms;
    const struct measure *measures;
    size_t measure_count;
    size_t chosen_nodes[FRAME_MAX_CHOSEN_NODES]; /* in a reduced frame, these get finer bins of their own */
    size_t chosen_count;
    bool only_chosen;   /* leave out the samples of all but the first chosen node */
    size_t most_values; /* samples or bins, over all measures: it sets the frame's size */
    unsigned threads;
    struct reporter *reporter;
};

/* How many samples the frame is made from, were each lane's evenly spread. It reads none. */
double frame_estimate_samples(const struct frame_request *request);

/* Whether the frame would hold the samples themselves. It reads none. */
bool frame_is_exact(const struct frame_request *request);

/* Appends the frame as a JSON object. Its span must not be empty. */
void frame_write(struct buffer *json, const struct frame_request *request);

#endif
