/*
 * The samples of a coarse trace: one for each interval. Its values are means over the time that has data, and
 * it is as long as that time, so its energy is exact. They are gathered in the job's pass if they fit in
 * memory, and otherwise made while the trace is written.
 */
#ifndef EARVIZ_COARSE_SAMPLES_H
#define EARVIZ_COARSE_SAMPLES_H

#include "replay/analysis/pass/pass.h"
#include "replay/output/paraver/paraver_objects.h"

/* `slots` are those that the trace may hold. */
NEVER_NULL struct coarse_samples *coarse_samples_create(const struct job *job, const struct slotset *slots,
                                                        int64_t origin_ms, int64_t every_ms);
void coarse_samples_destroy(struct coarse_samples *samples);

/* For a trace of the whole job. Does nothing if the samples would take too much memory. */
void coarse_samples_add_to_pass(struct coarse_samples *samples, struct pass *pass);

/* As cursor.h, for a task. A sample's values are real: a mean for each slot, and then a total for each. */
NEVER_NULL struct coarse_cursor *coarse_cursor_open(const struct coarse_samples *samples,
                                                    const struct paraver_task *task, const uint16_t *slots,
                                                    size_t count);
const struct sample *coarse_cursor_next(struct coarse_cursor *cursor);
void coarse_cursor_close(struct coarse_cursor *cursor);

#endif
