/* Suggests measuring a lower CPU clock. It is no finding, as only a second run can tell what it saves. */
#ifndef EARVIZ_CLOCK_SUGGESTION_H
#define EARVIZ_CLOCK_SUGGESTION_H

#include "replay/analysis/findings/finding_builder.h"

/* Adds `suggestion` to the row of a step that runs above its nominal clock, or waits for memory or MPI. */
void clock_suggestion_add(const struct rule_input *input, struct facts *facts);

#endif
