/* Something that went wrong in a job step, or that cost energy for nothing. */
#ifndef EARVIZ_FINDING_H
#define EARVIZ_FINDING_H

#include "replay/model/view.h"

/* Where and when a finding applies. */
struct finding_place {
    const struct lane *lane;
    int gpu;                /* -1: the node as a whole */
    int64_t from_ms, to_ms; /* Unix time, within the job's selected span */
    double energy_j;        /* its part of the finding's */
};

struct finding {
    const char *code;            /* stable, such as "idle-gpu" */
    unsigned number;             /* stable too, from 1: the value of its event in a trace */
    const char *title;           /* a few words, such as "Idle GPU" */
    const struct metric *metric; /* the one that shows it best, or NULL */
    uint32_t step;
    ARRAY(struct finding_place) places; /* at least one, in the order of the lanes */
    double energy_j;                    /* at stake; NaN where it cannot be priced */
    char *text;                         /* where, when, the evidence and the cost */
    char *method;                       /* how the energy was worked out, or why it was not */
    char *advice;                       /* what to try */
};

/* Those with the most energy at stake first. All zero bytes are an empty list. */
struct findings {
    struct finding *items;
    size_t count, capacity;
    struct finding **by_step; /* set by findings_rank */
};

/* Orders the list. Call it again after any change. */
void findings_rank(struct findings *findings);

/* One step's findings, costliest first. They last until the list changes. */
struct step_findings {
    struct finding *const *items;
    size_t count;
};

struct step_findings findings_of_step(const struct findings *findings, uint32_t step);

void finding_destroy(struct finding *finding);
void findings_destroy(struct findings *findings);

#endif
