/* What a timeline holds that a new one, written from the records that were read, would lack. */
#ifndef EARVIZ_COPY_LOSS_H
#define EARVIZ_COPY_LOSS_H

#include "replay/model/lane.h"
#include "replay/model/selection.h"

/* Names what this release skips in the selected jobs and nodes of a file, or NULL. Reads headers only. */
const char *copy_loss_unknown(const char *path, const struct selection *selection, struct extras *extras);

/* Names anything that the new file of a job and node would lack of this one, or NULL. Decodes all of it. */
const char *copy_loss_any(const char *path, const struct lane_key *key, struct extras *extras);

#endif
