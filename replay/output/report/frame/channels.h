/* What a frame is made of: its request, the lanes that it wants, and a channel for each measure and device.
 */
#ifndef EARVIZ_FRAME_CHANNELS_H
#define EARVIZ_FRAME_CHANNELS_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/pass/pass.h"
#include "replay/base/json.h"

enum { FRAME_MAX_CHOSEN_NODES = 8 };

struct frame_request {
    const struct grid_tracks *tracks;
    const struct step *step; /* NULL: all */
    int64_t from_ms, to_ms;
    const struct measure *measures;
    size_t measure_count;
    bool only_node; /* leave out the samples of all nodes but this one: */
    size_t node;
    bool only_metrics;  /* leave out the roofline, the phases and the total power */
    size_t most_values; /* samples or bins, over all measures: it sets the frame's size */
    int64_t held_ms;    /* for frame_read_and_write, as in struct ledger_request */
};

/* How many samples the frame is made from, were each lane's evenly spread. It reads none. */
double frame_estimate_samples(const struct frame_request *request);

enum { FINE_DIGITS = 5, COARSE_DIGITS = 3 };

/* A heatmap on the page is about so many pixels wide. */
enum { SCREEN_COLUMNS = 600 };

struct frame_channels {
    struct frame_request request;
    struct grid_tracks tracks; /* the request's, with places of its own that show the wanted lanes only */
    ARRAY(struct grid) grids;  /* a measure on one device each; never filled */
    size_t row_count;          /* in all of them */
};

/* They must not move afterwards. */
void frame_channels_open(struct frame_channels *channels, const struct frame_request *request);
void frame_channels_close(struct frame_channels *channels);

bool frame_wants_lane(const struct frame_request *request, const struct lane *lane);

/* The request's span, in at least one column. */
struct grid_window frame_window(const struct frame_request *request, size_t columns);

/* Adds an item to the frame's `layers`. `merged` of the `columns` make one bin; the last may be shorter. */
void frame_describe_layer(struct json *json, const char *use, size_t columns, size_t merged, int digits);

#endif
