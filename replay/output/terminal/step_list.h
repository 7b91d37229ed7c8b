/* A line for each step of any number of jobs, written as they come, and their total. */
#ifndef EARVIZ_STEP_LIST_H
#define EARVIZ_STEP_LIST_H

#include "replay/analysis/summary/summary.h"
#include "replay/output/terminal/text_lines.h"

/* Set `lines`, and leave the rest zero. */
struct step_list {
    const struct text_lines *lines;
    size_t jobs;
    struct energy energy;
    struct energy_extent extent;
    const char *selection; /* NULL while all the jobs are whole */
};

void step_list_add(struct step_list *list, const struct summary *summary);

/* Adds the keys of the energy of all the jobs. */
void step_list_add_facts(const struct step_list *list, struct facts *total);

void step_list_put_total(const struct step_list *list, const struct facts *total);

#endif
