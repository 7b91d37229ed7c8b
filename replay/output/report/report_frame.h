/*
 * A frame: what the report page draws for a span of time. It holds the samples themselves if they are few
 * enough, and else bins that keep the mean and both extremes. web/report/unpack.js describes the layout.
 */
#ifndef EARVIZ_REPORT_FRAME_H
#define EARVIZ_REPORT_FRAME_H

#include "replay/output/report/frame/channels.h"

/* Whether the frame would hold the samples themselves. It reads none. */
bool frame_is_exact(const struct frame_request *request);

/* Plans a frame, which the pass then fills. Its span must not be empty. */
NEVER_NULL struct frame *frame_open(const struct frame_request *request, struct pass *pass);
void frame_close(struct frame *frame);

/* Has a pass make finer bins for up to FRAME_MAX_CHOSEN_NODES nodes, if the frame's own are coarse. */
void frame_choose_nodes(struct frame *frame, const size_t *nodes, size_t count, struct pass *pass);

/* Writes the frame as an object. A `reduction` above 1 makes it smaller by merging up to so many bins. */
void frame_write(struct json *json, const struct frame *frame, size_t reduction);

/* All of that for one frame, in a pass of its own. A frame of all nodes gets their total power too. */
void frame_read_and_write(struct buffer *text, const struct frame_request *request,
                          struct pass_settings settings);

#endif
