/* The curves of total power, as the page gets them. */
#ifndef EARVIZ_FRAME_POWER_H
#define EARVIZ_FRAME_POWER_H

#include "replay/analysis/bins/total_power.h"
#include "replay/base/json.h"

/* Writes the member `power`: the PackedPower of web/report/types.d.ts. */
void frame_power_write(struct json *json, const struct total_power *power);

#endif
