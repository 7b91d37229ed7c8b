/* Jobs and steps as -j names them. */
#ifndef EARVIZ_JOB_SPEC_H
#define EARVIZ_JOB_SPEC_H

#include "common/error.h"
#include "common/record.h"
#include "replay/base/quantity.h"

/* JOB[.STEP], where JOB is an id, a range of ids (100-120), or tasks of an array (123_4, 123_[1-5], 123_*).
 */
struct job_spec {
    uint64_t job, task;
    uint32_t step;
    bool has_task, has_step;
    uint64_t further; /* how many ids or tasks after the first it takes too */
};

/* One job or task, and no range. */
MUST_CHECK bool job_spec_parse(const char *text, struct job_spec *spec, struct error *error);

/* Passes on each item of a list with commas. A list in brackets gives a spec for each of its items. */
MUST_CHECK bool job_spec_parse_list(const char *list,
                                    void (*receive)(void *context, const struct job_spec *spec),
                                    void *context, struct error *error);

struct phrase job_spec_name(const struct job_spec *spec);

/* Whether it takes a job id, or where it `has_task` a task's number. */
bool job_spec_takes(const struct job_spec *spec, uint64_t number);

/* A number, "batch" or "interactive", and back. */
MUST_CHECK bool step_parse(const char *text, uint32_t *step, struct error *error);
struct phrase step_name(uint32_t step);

#endif
