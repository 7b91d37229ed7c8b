/* The table of rules, and the findings that they give. */
#ifndef EARVIZ_RULES_H
#define EARVIZ_RULES_H

#include "replay/analysis/findings/finding_builder.h"

/* Applies every rule to a step. */
void findings_apply_rules(struct findings *findings, struct rule_input *input);
void findings_rank(struct findings *findings);
void findings_destroy(struct findings *findings);

#endif
