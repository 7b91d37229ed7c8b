/* Writes a synthetic job's files directly, which is faster than a call and a write for each record. */
#ifndef EARVIZ_FILES_H
#define EARVIZ_FILES_H

#include "common/record.h"

/* These keep their state for one lane at a time, from its first record up to the close. */

/* EAR 5's CSV files: DIRECTORY/loops/job_NODE_loops.csv and DIRECTORY/apps/job_NODE_apps.csv. */
void csv_file_add(const char *directory, const struct lane_key *lane, int64_t start_ms, enum record_kind kind,
                  const struct record *record);
void csv_file_close(void);

/* A node's timeline, in blocks as large as the plug-in's. */
void sealed_file_add(const char *prefix, const struct lane_key *lane, enum record_kind kind,
                     const struct record *record);
void sealed_file_close(void);

#endif
