/* Holds a kind of work to a share of one core. The time of child processes counts once they have ended. */
#ifndef EARVIZ_CPU_BUDGET_H
#define EARVIZ_CPU_BUDGET_H

#include <stdbool.h>

/* Set the first three, and leave the rest zero. */
struct cpu_budget {
    double share;
    double most_saved_s;
    double left_s;
    double earned_until_s, began_s;
};

/* Whether any time is left. If so, what follows is charged by cpu_budget_end. */
bool cpu_budget_begin(struct cpu_budget *budget);
void cpu_budget_end(struct cpu_budget *budget);

#endif
