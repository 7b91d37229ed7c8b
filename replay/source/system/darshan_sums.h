/* Darshan's counters added up into the keys that pytokio's summarize_job gives. For darshan.c. */
#ifndef EARVIZ_DARSHAN_SUMS_H
#define EARVIZ_DARSHAN_SUMS_H

#include "replay/base/text.h"
#include "replay/model/facts.h"

struct darshan_sums;

struct darshan_sums *darshan_sums_create(void);
void darshan_sums_destroy(struct darshan_sums *sums);

/* Mount points come before the counters. */
void darshan_sums_mount(struct darshan_sums *sums, const char *mount);

/* One counter of one file and rank, such as POSIX_OPENS of the module POSIX. False if its value is no number.
 */
MUST_CHECK bool darshan_sums_counter(struct darshan_sums *sums, const char *module, const char *counter,
                                     const char *value, const char *file);

/* One "name: value" line of the POSIX module's performance section. */
void darshan_sums_performance(struct darshan_sums *sums, const char *name, double value);

void darshan_sums_facts(const struct darshan_sums *sums, struct facts *facts);

#endif
