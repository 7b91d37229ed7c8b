/* Rules that compare nodes. */
#ifndef EARVIZ_RULES_PEERS_H
#define EARVIZ_RULES_PEERS_H

#include "replay/analysis/findings/finding_builder.h"

void rule_throttle(struct rule_input *input, struct finding_builder *builder);
void rule_straggler(struct rule_input *input, struct finding_builder *builder);
void rule_gap(struct rule_input *input, struct finding_builder *builder);

#endif
