/*
 * The functions that the table in rules.c names. A rule_ function adds the places at which its fault shows.
 * A limit_ function says what keeps a rule from judging a node in full, or gives LIMIT_NONE.
 */
#ifndef EARVIZ_RULE_FUNCTIONS_H
#define EARVIZ_RULE_FUNCTIONS_H

#include "replay/analysis/findings/finding_builder.h"
#include "replay/analysis/findings/judgement.h"

typedef void rule_function(struct rule_input *input, struct finding_builder *builder);
typedef enum limit limit_function(const struct rule_input *input, const struct node_stats *node);

/* rules_node.c */
rule_function rule_mpi_wait, rule_busy_wait, rule_memory_bound, rule_io_stall;
limit_function limit_mpi, limit_busy_wait, limit_memory_bound, limit_io_stall;

/* rules_peers.c */
rule_function rule_throttle, rule_straggler;
limit_function limit_throttle;

/* rules_gpu.c */
rule_function rule_idle_gpu, rule_weak_gpu;
limit_function limit_gpus;

/* rules_allocation.c */
rule_function rule_underused_node, rule_idle_allocation;
limit_function limit_underused_node;

/* rules_records.c */
rule_function rule_gap, rule_unfinished, rule_sensor;
limit_function limit_unfinished;

#endif
