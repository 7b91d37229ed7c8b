/* Rules that look at one node at a time. */
#ifndef EARVIZ_RULES_NODE_H
#define EARVIZ_RULES_NODE_H

#include "replay/analysis/findings/finding_builder.h"

void rule_idle_gpu(struct rule_input *input, struct finding_builder *builder);
void rule_weak_gpu(struct rule_input *input, struct finding_builder *builder);
void rule_mpi_wait(struct rule_input *input, struct finding_builder *builder);
void rule_busy_wait(struct rule_input *input, struct finding_builder *builder);
void rule_memory_bound(struct rule_input *input, struct finding_builder *builder);
void rule_io_stall(struct rule_input *input, struct finding_builder *builder);
void rule_unfinished(struct rule_input *input, struct finding_builder *builder);
void rule_sensor(struct rule_input *input, struct finding_builder *builder);

#endif
