/* A record has slots for a fixed number of GPUs and sockets. Sums over a node with more would be too low. */
#ifndef EARVIZ_DEVICE_LIMIT_H
#define EARVIZ_DEVICE_LIMIT_H

#include "replay/model/view.h"

/* False, naming the node and the limit, if a lane's records count more devices than they hold. */
MUST_CHECK bool device_limit_check(const struct view *view, struct error *error);

#endif
