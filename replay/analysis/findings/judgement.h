/* Says what the rules could and could not judge, so that "nothing was found" is said only of the first. */
#ifndef EARVIZ_JUDGEMENT_H
#define EARVIZ_JUDGEMENT_H

#include "replay/model/facts.h"

/* What keeps a rule from judging. */
enum limit {
    LIMIT_NONE,
    LIMIT_NO_LOOPS,
    LIMIT_NO_COUNTERS,
    LIMIT_NO_ARITHMETIC,
    LIMIT_NO_CLOCK,
    LIMIT_NO_MPI,
    LIMIT_NO_IO,
    LIMIT_PART_OF_IO,
    LIMIT_NO_CPU_UTIL,
    LIMIT_NO_GPU_UTIL,
    LIMIT_NO_GPU_GRANT,
    LIMIT_NO_ALLOCATION,
    LIMIT_NEIGHBOURS,
    LIMIT_NO_APPLICATIONS,
    LIMIT_COUNT
};

enum { MOST_SUBJECTS = 16 };

/* All zero bytes are a step that was judged in full. */
struct judgement {
    bool too_short, without_earl;
    bool only_holds_steps; /* a batch step in which EARL measured nothing but other steps */
    double shortest_s;
    struct {
        const char *subject; /* such as "throttling" */
        enum limit limit;
    } unjudged[MOST_SUBJECTS];
    size_t unjudged_count;
};

/* How a job's steps were judged. All zero bytes are no step. */
struct judgement_tally {
    size_t fully, partly, not_at_all;
    const char *first; /* the first step's sentence, which lasts as its row */
    bool differ;
};

/* Adds `judged` and `judgement` to a step's row, and counts the step. */
void judgement_add_facts(const struct judgement *judgement, struct facts *facts,
                         struct judgement_tally *tally);

/* Adds them to the job's row. */
void judgement_add_job_facts(const struct judgement_tally *tally, struct facts *facts);

/* One short sentence for a row that has no findings. */
const char *judgement_without_findings(const struct facts *facts);

#endif
