/* --by region. */
#ifndef EARVIZ_REGION_TOTALS_H
#define EARVIZ_REGION_TOTALS_H

#include "replay/cli/session.h"
#include "replay/output/export/summary_rows.h"
#include "replay/output/terminal/text_lines.h"

/* As totals_write. Each job that has marks gets rows of its own. */
MUST_CHECK bool region_totals_write(struct session *session, struct summary_rows *rows,
                                    const struct facts *shard, const struct text_lines *lines,
                                    struct error *error);

#endif
