/*
 * The numbers of a report page, packed small: zigzag varints, deflated, in base64. web/report/unpack.js
 * reads them.
 */
#ifndef EARVIZ_REPORT_PACK_H
#define EARVIZ_REPORT_PACK_H

#include "replay/analysis/bins/grid.h"
#include "replay/base/text.h"

void pack_integer(struct buffer *pack, int64_t integer);

/*
 * A value rounded to `digits` significant decimal digits, at most 7, as an integer. Near values have near
 * codes, so their differences are small, and one outlier costs the others no precision. NaN is 0; what is
 * too small for a float is zero, and what is too large is infinite.
 */
int64_t pack_code(double value, int digits);

/* The means as differences from the one before, then the extremes as differences from their mean. */
void pack_cells(struct buffer *pack, const struct grid_cell *cells, size_t count, int digits);

/* The text of a pack, for free(). Leaves the pack empty. */
NEVER_NULL char *pack_finish(struct buffer *pack);

#endif
