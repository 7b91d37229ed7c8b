/* The system around a job, as far as timelines have recorded it. docs/database.md lists the keys. */
#ifndef EARVIZ_RECORDED_SYSTEM_H
#define EARVIZ_RECORDED_SYSTEM_H

#include "replay/model/view.h"
#include "replay/source/system_window.h"

/* All jobs of some timelines. All zero bytes are a closed one, which must not move once it is open. */
struct recorded_system {
    struct selection everything;
    struct dataset *dataset;
    struct view view;
};

/* Reads the headers of the timelines, without a word on their damage. If that fails, it has no jobs. */
void recorded_system_open(struct recorded_system *system, const struct texts *timelines,
                          struct interval_rule rule);
void recorded_system_close(struct recorded_system *system);

/*
 * Appends the system_* keys that the timelines can give. False, with none, unless a job other than the
 * window's own reaches it: timelines cannot show that nothing else ran.
 */
bool recorded_system_add(const struct recorded_system *system, const struct system_window *window,
                         struct facts *facts);

#endif
