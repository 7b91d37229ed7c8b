/* The layer of a frame that holds the samples themselves. */
#ifndef EARVIZ_FRAME_SAMPLES_H
#define EARVIZ_FRAME_SAMPLES_H

#include "replay/output/report/frame/channels.h"

struct frame_samples {
    const struct frame_channels *channels; /* NULL if the frame has no such layer */
    struct buffer *packs;                  /* one for each lane of the tracks */
    size_t lane_count;
};

void frame_samples_plan(struct frame_samples *samples, const struct frame_channels *channels,
                        struct pass *pass);
void frame_samples_pack(const struct frame_samples *samples, struct buffer *pack);
void frame_samples_destroy(struct frame_samples *samples);

#endif
