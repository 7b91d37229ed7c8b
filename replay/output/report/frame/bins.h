/* The layers of a frame that hold bins, each with its mean and both extremes. */
#ifndef EARVIZ_FRAME_BINS_H
#define EARVIZ_FRAME_BINS_H

#include "replay/output/report/frame/channels.h"

/* The bins of all channels at one resolution. */
struct bin_layer {
    struct grid *grids; /* NULL if the frame lacks the layer. They borrow the channels' rows */
    size_t columns;
};

struct frame_bins {
    const struct frame_channels *channels;
    size_t finest; /* more columns than this show nothing more */
    struct bin_layer bands, rows, chosen[FRAME_MAX_CHOSEN_NODES];
};

/* Plans as many bins as the request has room for. There must be a channel. */
void frame_bins_plan(struct frame_bins *bins, const struct frame_channels *channels, struct pass *pass);

/* Plans only what frame_bins_outlier_limit needs, for a frame of samples. */
void frame_bins_plan_limits(struct frame_bins *bins, const struct frame_channels *channels,
                            struct pass *pass);

/* As frame_choose_nodes. */
void frame_bins_choose_nodes(struct frame_bins *bins, const size_t *nodes, size_t count, struct pass *pass);

float frame_bins_outlier_limit(const struct frame_bins *bins, size_t channel);

/* Describes the layers as items of an open array, and packs their values. */
void frame_bins_write(const struct frame_bins *bins, size_t reduction, struct json *json,
                      struct buffer *pack);
void frame_bins_destroy(struct frame_bins *bins);

#endif
