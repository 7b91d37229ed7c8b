/* Darshan's counters added up into the keys that pytokio's summarize_job gives. For darshan.c. */
#ifndef EARVIZ_DARSHAN_TALLY_H
#define EARVIZ_DARSHAN_TALLY_H

#include "replay/base/text.h"
#include "replay/model/facts.h"

struct darshan_tally;

struct darshan_tally *darshan_tally_create(void);
void darshan_tally_destroy(struct darshan_tally *tally);

/* Mount points come before the counters. */
void darshan_tally_mount(struct darshan_tally *tally, const char *mount);

/* One counter of one file and rank, such as POSIX_OPENS of the module POSIX. False if its value is no number.
 */
MUST_CHECK bool darshan_tally_counter(struct darshan_tally *tally, const char *module, const char *counter,
                                      const char *value, const char *file);

/* One "name: value" line of the POSIX module's performance section. */
void darshan_tally_performance(struct darshan_tally *tally, const char *name, double value);

void darshan_tally_facts(const struct darshan_tally *tally, struct facts *facts);

#endif
