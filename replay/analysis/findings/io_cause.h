/* Tells an io-stall finding, once the rules have run, what state the file system was in. */
#ifndef EARVIZ_IO_CAUSE_H
#define EARVIZ_IO_CAUSE_H

#include "replay/analysis/summary/summary.h"

/* Adds the fs_ and fshealth_ keys that are known for a span of time. */
typedef void io_cause_source(void *context, int64_t from_ms, int64_t to_ms, struct facts *facts);

/* Adds sentences to the text of each io-stall finding. The steps should have their Darshan logs by now. */
void io_cause_explain(struct summary *summary, const struct thresholds *limits, io_cause_source *source,
                      void *context);

#endif
