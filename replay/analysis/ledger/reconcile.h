/*
 * Sets a node's claims against each other before they are read. The daemon's record of a step bounds what
 * EARL measured in it, and its record of the batch step bounds the job. What they leave goes to the time
 * between.
 */
#ifndef EARVIZ_RECONCILE_H
#define EARVIZ_RECONCILE_H

#include "replay/analysis/ledger/sharing.h"

/* It reads samples only where there is something to set them against. */
void reconcile(struct claims *claims, struct sharing *sharing, const struct thresholds *thresholds);

#endif
