/* What a comparison says in words, the same in every output. */
#ifndef EARVIZ_ADVICE_H
#define EARVIZ_ADVICE_H

#include "replay/analysis/compare/run_comparison.h"

struct advice {
    char *scope; /* "6 runs of vasp on 2 nodes, in 6 settings" */
    struct {
        char *title;  /* "Least energy" */
        char *reason; /* what the best setting gains and loses, or why there is none */
    } goals[GOAL_COUNT];
    struct texts doubts; /* of the figures and their ranking */
    struct texts notes;  /* of the method and of srun */
};

/* The comparison has at least one setting. */
void advice_open(struct advice *advice, const struct run_comparison *comparison);
void advice_close(struct advice *advice);

#endif
