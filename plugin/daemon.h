/*
 * Recording inside eard, which serves all of a node's jobs for months. Memory is fixed at the start, and no
 * file stays open between calls.
 *
 * A period names only the step that started last, and none once any step has ended. So a step gets samples
 * at once while periods name it. The rest, and the first, come from memory when its application record has
 * told its start and end.
 */
#ifndef EARVIZ_DAEMON_H
#define EARVIZ_DAEMON_H

#include "plugin/periods.h"

struct daemon;

/*
 * `prefix` is borrowed. What EARL passes on through eard is kept only with `keeps_earl_records`, because a
 * copy of the plug-in inside EARL records the same. NULL when memory runs out. It is never freed.
 */
MUST_CHECK struct daemon *daemon_create(const char *prefix, bool keeps_earl_records);

/* Whether a loop, application or event is one to record. */
bool daemon_wants(const struct daemon *daemon, enum record_kind kind, const struct lane_key *lane,
                  const struct record *record);

/* Takes a record that is wanted, and may change it. */
void daemon_add(struct daemon *daemon, enum record_kind kind, const struct lane_key *lane,
                struct record *record);

void daemon_add_period(struct daemon *daemon, const struct ear_period *period);

/* eard may be stopping: writes what waits, the first samples of running steps included, uncut. */
void daemon_flush(struct daemon *daemon);

#endif
