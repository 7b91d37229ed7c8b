/* Energy as power times covered time, with what it rests on. */
#ifndef EARVIZ_ENERGY_H
#define EARVIZ_ENERGY_H

#include "replay/analysis/pass/node_cursor.h"

enum { ENERGY_NODE, ENERGY_PACKAGE, ENERGY_DRAM, ENERGY_GPU, ENERGY_DOMAINS };

/* All zero bytes are no energy. Times are summed over nodes. */
struct energy {
    double total_j, domains_j[ENERGY_DOMAINS], loops_j, peak_w, gflop;
    double covered_s, loops_s, shared_s, bridged_s, gap_s;
    unsigned bases, domains; /* bits: the enum basis and the domains that went into total_j */
};

/* The slots that energy_add reads. */
struct slotset energy_slots(void);

/* Adds spans and gives the power of each: the node's DC power, else the sum of its parts, else 0. */
void energy_add(struct energy *energy, const struct span_block *spans, double power_w[SAMPLE_BLOCK_ROWS]);
void energy_merge(struct energy *energy, const struct energy *other);

/* The energy of one node's lanes, in a read of its own; see node_cursor_open. */
struct energy energy_of_lanes(struct lane *const *lanes, size_t count, bool applications_only,
                              const struct thresholds *thresholds);

/* Whether other steps ran on the same nodes at the same time, and whether EARL then shared the nodes out. */
enum overlap { OVERLAP_NONE, OVERLAP_ANY, OVERLAP_UNDER_EARL };

/* Adds the energy and power keys. */
void energy_add_facts(const struct energy *energy, size_t nodes, double duration_s, enum overlap overlap,
                      struct facts *facts);

#endif
