/* The table of rules, and the findings that they give. */
#ifndef EARVIZ_RULES_H
#define EARVIZ_RULES_H

#include "replay/analysis/findings/finding_builder.h"
#include "replay/analysis/findings/judgement.h"

/* Applies every rule to a step, and adds to its row what was judged and what to try. */
void findings_apply_rules(struct findings *findings, struct rule_input *input, struct facts *facts,
                          struct judgement_tally *tally);

/* When all steps are done: ranks the findings, and adds to the job's row what was judged. */
void findings_finish(struct findings *findings, const struct judgement_tally *tally, struct facts *facts);

#endif
