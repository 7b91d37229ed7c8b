/* The runs in some jobs: whether they are whole jobs or steps, and which of them cannot be compared. */
#ifndef EARVIZ_COMPARED_RUNS_H
#define EARVIZ_COMPARED_RUNS_H

#include "replay/analysis/compare/run_setting.h"
#include "replay/analysis/ledger/energy.h"

enum run_figure { RUN_TIME, RUN_POWER, RUN_ENERGY, RUN_ENERGY_DELAY, RUN_FIGURES };

struct compared_run {
    const struct job *job;
    const struct step *step; /* NULL: the whole job */
    struct run_setting setting;
    double figures[RUN_FIGURES];               /* in s, W, J and J s */
    double work_gflop, mpi_percent, clock_khz; /* NaN where unknown; the last is the measured mean */
    enum energy_quality quality;
    char *method;
    char *set_aside; /* why it is not compared, or NULL */
    bool steps_overlap;
    bool has_one_setting; /* false for a job whose steps differ in EAR's settings; set when runs are chosen */
};

/* "7.0", or "7" for a whole job. */
struct phrase compared_run_name(const struct compared_run *run);

enum run_kind { RUNS_AS_FOUND, RUNS_ARE_JOBS, RUNS_ARE_STEPS };

/* All zero bytes are none. They last as long as the jobs' views. */
struct compared_runs {
    struct compared_run *items;
    size_t count, capacity;
};

/* Adds the job, and each step that did its work, as possible runs. */
void compared_runs_add(struct compared_runs *runs, const struct summary *summary);

/* Keeps either the job or its steps, for each job. Sets aside what ended early or has no energy. */
void compared_runs_choose(struct compared_runs *runs, enum run_kind kind);

void compared_runs_destroy(struct compared_runs *runs);

#endif
