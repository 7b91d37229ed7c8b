/* A fleet for programs, for the terminal and for the browser. docs/fleet.md describes all three. */
#ifndef EARVIZ_FLEET_OUTPUT_H
#define EARVIZ_FLEET_OUTPUT_H

#include "replay/fleet/job_comparison.h"

#include <stdio.h>

struct fleet_report {
    const struct fleet *fleet;
    ARRAY(struct job_comparison) marks;
    const char *title;
};

/* The same bytes for the same jobs, wherever they came from and in whatever order. */
void fleet_write_json(const struct fleet_report *report, FILE *stream);

/* What the page needs: that JSON with the tree, and with the jobs as columns. For free(). */
NEVER_NULL char *fleet_page_data(const struct fleet_report *report);

/* The marked jobs if there are any, and else the rankings. */
void fleet_write_text(const struct fleet_report *report, FILE *stream);

/* Appends what is to say of a marked job, a sentence each. */
void fleet_tell_mark(const struct fleet *fleet, const struct job_comparison *mark, struct texts *sentences);

#endif
