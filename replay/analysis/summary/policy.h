/* What EARL itself reported about a step: its policy's estimated savings, and the time by phase. */
#ifndef EARVIZ_POLICY_H
#define EARVIZ_POLICY_H

#include "replay/model/facts.h"
#include "replay/model/view.h"

/* Adds the est_* and phase_* keys, as far as the records have them. */
void policy_add_facts(const struct group *group, struct facts *facts);

#endif
